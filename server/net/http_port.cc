#include "server/net/http_port.h"

#include <utility>

#include "core/base/status_macros.h"
#include "server/base/log.h"
#include "server/net/access.h"
#include "server/net/http_server.h"
#include "server/net/same_site.h"

namespace replan::server {
namespace {

void RespondForbidden(const HttpCall& call, const absl::Status& status) {
  call.RespondWithText(kHttpForbidden, std::string(status.message()));
}

}  // namespace

HttpPort::HttpPort(const Config& config, Sources sources, Address address)
    : config_(config),
      sources_(std::move(sources)),
      address_(std::move(address)),
      exposure_(AddErrorContext(CheckExposure(config, address_),
                                "the viewer is off")),
      server_(std::make_unique<HttpServer>(
          config, [this](HttpCall& call) { RouteRequest(call); })) {}

HttpPort::~HttpPort() = default;

absl::StatusOr<std::unique_ptr<HttpPort>> HttpPort::Open(
    const Config& config, const Sources& sources) {
  REPLAN_ASSIGN_OR_RETURN(const Address address,
                          Address::Parse("--http", config.http));
  REPLAN_RETURN_IF_ERROR(CheckHostNames(config));
  std::unique_ptr<HttpPort> port(new HttpPort(config, sources, address));
  if (!port->server_->Listen(port->address_)) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", config.http,
        "; is another server there? Choose another --http, or --http=off"));
  }
  if (port->exposure_.ok()) {
    Log(Severity::kInfo, "the viewer is at ",
        config.tls_cert.empty() ? "http://" : "https://",
        port->address_.ToString(), "/");
  } else {
    Log(Severity::kInfo, port->exposure_.message());
  }
  return port;
}

void HttpPort::RouteRequest(HttpCall& call) const {
  IsolateFromOtherSites(call.response);
  const std::string& path = call.request.path;
  if (path != "/metrics" && path != "/healthz" && path != "/readyz") {
    ServeViewer(call);
  } else if (call.request.method == "POST") {
    call.RespondWithText(kHttpMethodNotAllowed, "use GET");
  } else if (path == "/metrics") {
    ServeMetrics(call);
  } else if (path == "/readyz") {
    ServeReadiness(call);
  } else {
    call.RespondWithText(kHttpOk, "ok");
  }
}

// The texts are fixed, since a store's errors name maps, hosts and users.
void HttpPort::ServeReadiness(HttpCall& call) const {
  if (!sources_.readiness().ok()) {
    return call.RespondWithText(
        kHttpUnavailable,
        "this replica is cut off from the database; the log has the cause");
  }
  const absl::Status status = sources_.writability();
  if (status.ok()) return call.RespondWithText(kHttpOk, "ok");
  call.RespondWithText(kHttpOk,
                       absl::StrCat("read-only: the store cannot be written to",
                                    absl::IsResourceExhausted(status)
                                        ? ": the disk is full"
                                        : "; the log has the cause"));
}

void HttpPort::ServeMetrics(HttpCall& call) const {
  // On other addresses these endpoints are public, and scrapers use any host
  // name.
  if (address_.IsLoopback() && !config_.behind_proxy) {
    if (auto status = CheckHost(config_, call); !status.ok()) {
      return RespondForbidden(call, status);
    }
  }
  call.compress = true;
  call.response.set_content(sources_.metrics(), "text/plain; version=0.0.4");
}

void HttpPort::ServeViewer(HttpCall& call) const {
  if (!exposure_.ok()) return RespondForbidden(call, exposure_);
  if (!config_.tls_cert.empty() && !call.connection.encrypted()) {
    return call.RespondWithText(
        kHttpForbidden, "the viewer needs TLS: use https:// on this port");
  }
  if (!config_.tls_client_ca.empty() &&
      !call.connection.has_verified_certificate()) {
    return call.RespondWithText(kHttpForbidden,
                                "the viewer needs a client certificate");
  }
  absl::Status status = CheckHost(config_, call);
  status.Update(CheckSameSite(config_, call.request));
  if (!status.ok()) return RespondForbidden(call, status);
  sources_.viewer(call);
}

}  // namespace replan::server

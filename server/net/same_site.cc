#include "server/net/same_site.h"

#include <arpa/inet.h>

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"

namespace replan::server {
namespace {

// HOST[:PORT] without the port or brackets, in lower case.
std::string ParseHost(absl::string_view authority) {
  const char end = absl::ConsumePrefix(&authority, "[") ? ']' : ':';
  return absl::AsciiStrToLower(authority.substr(0, authority.find(end)));
}

// Whether `host` resolves without DNS.
bool IsLocalhostOrIpAddress(const std::string& host) {
  in6_addr address{};
  return host == "localhost" || absl::EndsWith(host, ".localhost") ||
         inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

bool IsListedHost(const Config& config, const std::string& host) {
  return std::ranges::any_of(config.http_hosts, [&](const std::string& name) {
    return !name.empty() && absl::EqualsIgnoreCase(name, host);
  });
}

// A proxy may have rewritten Host, so that the page's own origin differs.
bool IsOwnOrigin(const Config& config, const httplib::Request& request) {
  const std::string origin = request.get_header_value("Origin");
  absl::string_view authority = origin;
  if (!absl::ConsumePrefix(&authority, "http://") &&
      !absl::ConsumePrefix(&authority, "https://")) {
    return false;
  }
  const std::string host = ParseHost(authority);
  return absl::EqualsIgnoreCase(authority, request.get_header_value("Host")) ||
         IsListedHost(config, host) ||
         (IsLocalhostOrIpAddress(host) &&
          request.get_header_value("Sec-Fetch-Site") == "same-origin");
}

}  // namespace

absl::Status CheckHostNames(const Config& config) {
  const auto is_host_character = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  };
  for (const std::string& name : config.http_hosts) {
    if (std::ranges::all_of(name, is_host_character)) continue;
    return InvalidArgument(
        "--http-hosts takes whole names with no scheme or port, ",
        "such as fleet.example.com, not ", QuoteText(name));
  }
  return absl::OkStatus();
}

absl::Status CheckHost(const Config& config, const HttpCall& call) {
  // The browser has checked the name against this server's certificate.
  if (call.connection.encrypted()) return absl::OkStatus();
  const std::string host = ParseHost(call.request.get_header_value("Host"));
  // A browser always sends one.
  if (!call.request.has_header("Host")) return absl::OkStatus();
  if (IsLocalhostOrIpAddress(host) || IsListedHost(config, host))
    return absl::OkStatus();
  return absl::PermissionDeniedError(
      absl::StrCat("the server does not accept the Host ", QuoteText(host),
                   "; if that name is yours, add it to --http-hosts"));
}

absl::Status CheckSameSite(const Config& config,
                           const httplib::Request& request) {
  // Browsers send these two only over HTTPS or to loopback.
  const std::string site = request.get_header_value("Sec-Fetch-Site");
  const bool follows_link =
      request.method == "GET" &&
      request.get_header_value("Sec-Fetch-Dest") == "document";
  if (!site.empty() && site != "same-origin" && !follows_link) {
    return absl::PermissionDeniedError("the request came from another site");
  }
  // They send this one with every POST.
  if (!request.has_header("Origin") || IsOwnOrigin(config, request)) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(absl::StrCat(
      "the request came from ", QuoteText(request.get_header_value("Origin")),
      "; if that is a proxy of yours, add its name to --http-hosts"));
}

void IsolateFromOtherSites(httplib::Response& response) {
  response.headers.insert(
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; "
        "img-src 'self'; connect-src 'self'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"},
       {"Cross-Origin-Opener-Policy", "same-origin"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"},
       {"X-Frame-Options", "DENY"},
       {"Referrer-Policy", "same-origin"},
       {"Cache-Control", "no-store"}});
}

}  // namespace replan::server

#ifndef REPLAN_SERVER_NET_HTTP_PORT_H_
#define REPLAN_SERVER_NET_HTTP_PORT_H_

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/config.h"
#include "server/net/address.h"

namespace replan::server {

class HttpServer;
struct HttpCall;

// Serves /metrics, /healthz and /readyz without authentication: none reveals a
// name or a location. Any other request goes to the viewer, if its connection
// meets the gRPC port's requirements and it is not cross-site. The viewer
// checks tokens.
class HttpPort {
 public:
  // Called on several threads at once.
  struct Sources {
    std::function<std::string()> metrics;
    // The errors with which reads and writes currently fail, or OK.
    std::function<absl::Status()> readiness;
    std::function<absl::Status()> writability;
    std::function<void(HttpCall&)> viewer;
  };

  // `config` must outlive the port.
  static absl::StatusOr<std::unique_ptr<HttpPort>> Open(const Config& config,
                                                        const Sources& sources);
  ~HttpPort();

  const Address& address() const { return address_; }

 private:
  HttpPort(const Config& config, Sources sources, Address address);

  void RouteRequest(HttpCall& call) const;
  void ServeReadiness(HttpCall& call) const;
  void ServeMetrics(HttpCall& call) const;
  void ServeViewer(HttpCall& call) const;

  const Config& config_;
  const Sources sources_;
  Address address_;
  // The reason that the viewer is disabled, or OK.
  const absl::Status exposure_;
  const std::unique_ptr<HttpServer> server_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_NET_HTTP_PORT_H_

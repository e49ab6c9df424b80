#ifndef REPLAN_SERVER_NET_GRPC_PORT_H_
#define REPLAN_SERVER_NET_GRPC_PORT_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "server/net/address.h"
#include "server/net/admission_controller.h"
#include "server/service.h"

namespace grpc {
class CallbackGenericService;
class Channel;
class Server;
class Service;
}  // namespace grpc

namespace replan::server {

// Serves the API, health and reflection over gRPC.
class GrpcPort {
 public:
  static absl::StatusOr<std::unique_ptr<GrpcPort>> Open(
      Service& service, AdmissionController& admission_controller);
  // Reports NOT_SERVING, and cancels the calls that outlast a grace period.
  ~GrpcPort();

  const Address& address() const { return address_; }
  // The address of the plaintext health-check port, if there is one.
  const std::optional<Address>& health_address() const {
    return health_address_;
  }

  // Call at least twice a second. Each of gRPC's callback threads sleeps for
  // 100 ms after a second without an event, and a request that found them all
  // asleep would miss its budget. This gives one of them an event.
  void WakeCallbackThread();

 private:
  GrpcPort(Service& service, AdmissionController& admission_controller);
  absl::Status OpenApi(const Config& config);
  absl::Status OpenHealth(const Config& config);
  void ReportHealth(bool ready, bool writable);

  Service& service_;
  AdmissionController& admission_controller_;
  Address address_;
  std::optional<Address> health_address_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::CallbackGenericService> no_methods_;
  // The API's, and then any for health alone.
  std::vector<std::unique_ptr<grpc::Server>> servers_;
  std::shared_ptr<grpc::Channel> self_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_NET_GRPC_PORT_H_

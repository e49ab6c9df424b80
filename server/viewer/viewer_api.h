#ifndef REPLAN_SERVER_VIEWER_VIEWER_API_H_
#define REPLAN_SERVER_VIEWER_VIEWER_API_H_

#include <atomic>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "server/net/admission_controller.h"
#include "server/net/http_call.h"
#include "server/service.h"
#include "server/viewer/fleet_monitor.h"

namespace replan::server {

// The page's calls: a POST of a request in protobuf's JSON mapping, answered in
// the same way or with a replan.v1.Error. Thread-safe.
class ViewerApi {
 public:
  ViewerApi(Service& service, AdmissionController& admission_controller);

  // Blocks until the response is ready.
  void Serve(const std::string& method, HttpCall& call);
  // Removes the FleetMonitors that no viewer polls any more.
  void RunMaintenance();

 private:
  struct Method {
    Metrics::Method& metrics;
    Permission permission;
    AdmissionController::CallClass call_class;
    std::function<absl::Status(HttpCall&)> run;
  };
  struct MonitorEntry {
    std::shared_ptr<FleetMonitor> watch;
    Clock::time_point last_use;
  };

  // `grpc_method` is the gRPC method that requires the same permission.
  // `handler` takes the request and the HttpCall, and returns a StatusOr.
  template <typename Request, typename Handler>
  void Add(const char* name, const char* grpc_method, Handler handler,
           AdmissionController::CallClass call_class =
               AdmissionController::CallClass::kOrdinary);
  absl::Status Run(const Method& method, HttpCall& call);
  absl::StatusOr<std::shared_ptr<void>> AcquireCallSlot(
      AdmissionController::CallClass call_class);
  absl::StatusOr<viewer::UpdateResponse> UpdateCosts(
      const viewer::UpdateRequest& request);
  // Fails on a disconnected replica, whose costs may be stale.
  absl::StatusOr<std::shared_ptr<LiveMap>> GetCurrentMap(
      const std::string& name) const;
  std::shared_ptr<FleetMonitor> GetFleetMonitor(const std::string& name,
                                                const LiveMap& live);

  Service& service_;
  AdmissionController& admission_controller_;
  std::map<std::string, Method> methods_;
  std::atomic<size_t> ordinary_call_count_ = 0;
  std::atomic<size_t> cost_update_call_count_ = 0;

  std::mutex mutex_;
  std::map<std::string, MonitorEntry> monitors_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_VIEWER_VIEWER_API_H_

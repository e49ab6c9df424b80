#ifndef REPLAN_SERVER_SERVICE_H_
#define REPLAN_SERVER_SERVICE_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/config.h"
#include "server/maps/map_api.h"
#include "server/maps/map_table.h"
#include "server/planning/planner_api.h"
#include "server/runtime.h"
#include "server/sessions/session_reports.h"
#include "server/sessions/session_table.h"

namespace replan::server {

// The server without its network ports. Thread-safe. Destroy it only once every
// call has been answered and every stream finished.
class Service {
 public:
  // Opens the store and restores its maps and sessions.
  static absl::StatusOr<std::unique_ptr<Service>> Open(const Config& config);
  ~Service();

  Runtime& runtime() { return runtime_; }
  MapApi& maps() { return map_api_; }
  PlannerApi& planner() { return planner_api_; }
  // For the viewer, which reads sessions without sending them requests.
  const MapTable& map_table() const { return maps_; }
  const SessionTable& session_table() const { return sessions_; }

  // Call about once a second.
  void RunMaintenance();
  std::string RenderMetrics(size_t streams) const;

 private:
  Service(const Config& config, std::unique_ptr<Store> store)
      : runtime_(config, std::move(store)) {}

  Runtime runtime_;
  MapTable maps_{runtime_};
  SessionTable sessions_{runtime_, maps_};
  MapApi map_api_{runtime_, maps_,
                  std::bind_front(FindLayoutConflicts, std::ref(runtime_),
                                  std::cref(maps_))};
  PlannerApi planner_api_{runtime_, maps_, sessions_};
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_SERVICE_H_

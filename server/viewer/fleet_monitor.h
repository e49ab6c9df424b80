#ifndef REPLAN_SERVER_VIEWER_FLEET_MONITOR_H_
#define REPLAN_SERVER_VIEWER_FLEET_MONITOR_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/clock.h"
#include "core/map/map.h"
#include "server/sessions/session_table.h"
#include "server/viewer/position_encoder.h"
#include "server/viewer/vehicle_snapshot.h"
#include "server/viewer/viewer.pb.h"

namespace replan::server {

// The vehicles on one layout of a map, as all of its viewers see them. It looks
// at sessions between their slices and sends them nothing, so it keeps no
// session alive. The only search that it starts refreshes the diagnosis of a
// vehicle that is described singly. Thread-safe; calls may wait briefly.
class FleetMonitor {
 public:
  FleetMonitor(const SessionTable& sessions, std::string map_name,
               std::shared_ptr<const Map> map);

  const std::shared_ptr<const Map>& map() const { return encoder_->map(); }
  uint64_t id() const { return id_; }

  // All but the map's revision.
  viewer::FleetResponse Describe(const viewer::FleetRequest& request);
  absl::StatusOr<viewer::VehicleResponse> Describe(
      const viewer::VehicleRequest& request);

 private:
  struct Vehicle {
    std::string name;
    std::weak_ptr<Session> session;
    uint32_t id = 0;
    // The first frame with this plan; 0 until the vehicle has been seen.
    uint32_t plan_frame = 0;
    bool rerouted = false;
    VehicleSnapshot snapshot;
  };

  // Synchronizes `vehicles_` with the session table.
  void RefreshVehicleList();
  void CaptureSnapshots();

  const SessionTable& sessions_;
  const std::string map_name_;
  const std::shared_ptr<const PositionEncoder> encoder_;
  const uint64_t id_;

  // Only viewers lock it, so they never block a worker.
  std::mutex mutex_;
  // In order of name.
  std::vector<Vehicle> vehicles_;
  uint32_t last_id_ = 0;
  uint32_t frame_ = 0;
  Clock::time_point next_capture_time_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_VIEWER_FLEET_MONITOR_H_

#ifndef REPLAN_SERVER_VIEWER_VEHICLE_SNAPSHOT_H_
#define REPLAN_SERVER_VIEWER_VEHICLE_SNAPSHOT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/clock.h"
#include "core/map/map.h"
#include "server/sessions/session_state.h"
#include "server/viewer/position_encoder.h"
#include "server/viewer/viewer.pb.h"

// Read-only views of a session. Both functions return nullopt unless it is on
// the layout of `encoder`.
namespace replan::server {

// One vehicle's part of a FleetResponse.
struct VehicleSnapshot {
  EncodedPosition position;
  uint32_t ahead = 0;
  // These can change without a replan.
  std::optional<double> end_fraction;
  std::shared_ptr<const Diagnosis> diagnosis;
  bool commitment_lifted = false;

  // The rest changes only with this. Unset while there is no answer.
  std::optional<Clock::time_point> replanned_at;
  uint64_t serial = 0;
  v1::Outcome outcome = v1::OUTCOME_UNSPECIFIED;
  v1::Reason reason = v1::REASON_UNSPECIFIED;
  std::vector<uint32_t> encoded_path;
};

// Omits the path if the last replan is the `known` one.
std::optional<VehicleSnapshot> CaptureVehicleSnapshot(
    const SessionState& state, const PositionEncoder& encoder,
    std::optional<Clock::time_point> known);

std::optional<viewer::VehicleResponse> DescribeVehicle(
    const SessionState& state, const PositionEncoder& encoder,
    bool with_changes);

}  // namespace replan::server

#endif  // REPLAN_SERVER_VIEWER_VEHICLE_SNAPSHOT_H_

#ifndef REPLAN_CORE_PLANNER_STOP_H_
#define REPLAN_CORE_PLANNER_STOP_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/map/map.h"
#include "core/planner/lane_snapping.h"
#include "core/planner/waypoint.h"

namespace replan {

// A location as it was given, and resolved for one kind of vehicle.
struct Stop {
  double tolerance() const { return location.tolerance.value_or(0); }

  Location location;
  // Any one of these. Either all are on edges, or none is.
  Waypoints waypoints;
  std::optional<uint32_t> station;
  // Goals and via points: the cells or nodes within the tolerance, nearest
  // first.
  std::vector<NodeId> nearby_nodes;
};

absl::StatusOr<Stop> ResolvePosition(const Map& map, const VehicleKind& kind,
                                     const Location& location,
                                     const LanePreference& preference = {});
// For goals and via points. Errors name `field_name` and the index.
absl::StatusOr<std::vector<Stop>> ResolveTargets(
    const Map& map, const VehicleKind& kind,
    std::span<const Location> locations, const char* field_name);

// Whether a vehicle at `position` is at the stop, or within its tolerance.
bool HasReached(const Map& map, const Waypoint& position, const Stop& stop);

// The targets of a route to the stop on `field`: its waypoints or, if its cell
// is closed, the nearest open one within its tolerance. Empty if it is closed.
Waypoints SelectOpenWaypoints(const Field& field, const Stop& stop);

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_STOP_H_

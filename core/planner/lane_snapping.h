#ifndef REPLAN_CORE_PLANNER_LANE_SNAPPING_H_
#define REPLAN_CORE_PLANNER_LANE_SNAPPING_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "core/map/graph.h"
#include "core/planner/waypoint.h"

namespace replan {

// What a session knows of the lane that its vehicle is on.
struct LanePreference {
  // What the same point resolved to before, perhaps on another layout.
  std::optional<Waypoint> previous;
  std::span<const uint32_t> committed_edges;
  // Both are set, or neither.
  std::function<bool(uint32_t edge)> is_on_route;
  const Field* field = nullptr;
};

// Resolves `location`, a point, to a node or to the nearest point of a lane
// that `kind` may use. Closures and locks do not affect which lane that is.
absl::StatusOr<Waypoints> SnapToLane(const Graph& graph,
                                     const VehicleKind& kind,
                                     const Location& location,
                                     const LanePreference& preference);

// `waypoint`, followed by the same position on each other edge of its lane that
// `kind` may use or that is among `committed_edges`.
Waypoints AddLaneAlternatives(const Graph& graph, const VehicleKind& kind,
                              const Waypoint& waypoint,
                              std::span<const uint32_t> committed_edges);

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_LANE_SNAPPING_H_

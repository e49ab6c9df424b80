#ifndef REPLAN_CORE_PLANNER_WAYPOINT_H_
#define REPLAN_CORE_PLANNER_WAYPOINT_H_

#include <compare>
#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "core/costs/field.h"
#include "core/map/map.h"

namespace replan {

// A cell, a node, or a position on an edge.
struct Waypoint {
  static Waypoint AtNode(NodeId node) { return {kNoEdge, node, node}; }
  static Waypoint OnEdge(const GraphSpec& graph, uint32_t edge,
                         double fraction) {
    return {edge, graph.edges[edge].from, graph.edges[edge].to, fraction};
  }

  bool on_edge() const { return edge != kNoEdge; }
  auto operator<=>(const Waypoint&) const = default;

  uint32_t edge = kNoEdge;
  // The last node before it and the first after it; both are the node itself
  // unless it is on an edge.
  NodeId entry = kNoNode;
  NodeId exit = kNoNode;
  double fraction = 0;
};

using Waypoints = absl::InlinedVector<Waypoint, 2>;

// Whether `target` lies ahead of `origin` on the same edge.
inline bool IsAheadOnEdge(const Waypoint& origin, const Waypoint& target) {
  return origin.on_edge() && origin.edge == target.edge &&
         origin.fraction <= target.fraction;
}

// The part of an edge between two fractions of it.
struct PartialEdge {
  uint32_t edge = kNoEdge;
  double from = 0;
  double to = 1;
};

// From the waypoint to its exit node, and from its entry node to the waypoint.
// Empty at a node.
inline std::optional<PartialEdge> GetExitPart(const Waypoint& waypoint) {
  if (!waypoint.on_edge()) return std::nullopt;
  return PartialEdge{waypoint.edge, waypoint.fraction, 1};
}
inline std::optional<PartialEdge> GetEntryPart(const Waypoint& waypoint) {
  if (!waypoint.on_edge()) return std::nullopt;
  return PartialEdge{waypoint.edge, 0, waypoint.fraction};
}

// In the units of Field::GetCost; infinity if closed, and 0 for no part.
double GetExactCost(const Field& field, const std::optional<PartialEdge>& part);
// The same in fixed point; kInfinite if closed.
Cost GetFixedCost(const Field& field, const std::optional<PartialEdge>& part);

// The position in metres; (0, 0) on a graph without coordinates.
Point GetPoint(const Map& map, const Waypoint& waypoint);

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_WAYPOINT_H_

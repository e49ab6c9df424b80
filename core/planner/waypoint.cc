#include "core/planner/waypoint.h"

#include <algorithm>
#include <cmath>

#include "core/costs/graph_field.h"

namespace replan {

double GetExactCost(const Field& field,
                    const std::optional<PartialEdge>& part) {
  // A vehicle at the very end of an edge has nothing of it left to drive.
  if (!part || part->from == 1) return 0;
  return AsGraph(field).GetPartCost(part->edge, part->from, part->to);
}

Cost GetFixedCost(const Field& field, const std::optional<PartialEdge>& part) {
  const double cost = GetExactCost(field, part);
  if (cost == 0) return 0;
  if (std::isinf(cost)) return kInfinite;
  const Graph& graph = AsGraph(field).map();
  return std::llrint(std::min(cost, graph.max_edge_cost()) * graph.units());
}

Point GetPoint(const Map& map, const Waypoint& waypoint) {
  if (!waypoint.on_edge()) return map.GetNodePoint(waypoint.exit);
  return static_cast<const Graph&>(map).GetPointOnEdge(waypoint.edge,
                                                       waypoint.fraction);
}

}  // namespace replan

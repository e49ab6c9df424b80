#ifndef REPLAN_CORE_PLANNER_EXPANDED_POINTS_H_
#define REPLAN_CORE_PLANNER_EXPANDED_POINTS_H_

#include <span>
#include <vector>

#include "core/map/map.h"

namespace replan {

// Where the nodes of Planner::TakeExpandedNodes are. A block gives each of its
// cells but the walls, once however often it is listed.
std::vector<Point> GetExpandedPoints(const Map& map,
                                     std::span<const NodeId> expanded);

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_EXPANDED_POINTS_H_

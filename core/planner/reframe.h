#ifndef REPLAN_CORE_PLANNER_REFRAME_H_
#define REPLAN_CORE_PLANNER_REFRAME_H_

#include <string>
#include <vector>

#include "core/map/grid_frame.h"
#include "core/model/change.h"

namespace replan {

// Restates targets that are given in cells of `old` so that they keep their
// positions in metres on `next`: as cells where they line up, and otherwise as
// areas and points (see kCellsLevel). Drops nothing, so reframing back restores
// the costs. Appends to `notes` what users should know.
std::vector<Change> ReframeChanges(const GridFrame& old, const GridFrame& next,
                                   std::vector<Change> changes,
                                   std::vector<std::string>& notes);

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_REFRAME_H_

#ifndef REPLAN_CORE_PLANNER_VIA_PROGRESS_H_
#define REPLAN_CORE_PLANNER_VIA_PROGRESS_H_

#include <cstddef>
#include <span>

#include "core/planner/leg_chain.h"
#include "core/planner/resolved_trip.h"

namespace replan {

// How many of the via points of `before` a vehicle has gone past, though no
// position fell on them, if it is next reported at `position`.
//
// The answer follows from the two positions and the costs, so a restored
// planner gives it too. `incumbent_links`, the route through those via points,
// avoids searches, and counts as a cheapest route even if it is not one.
size_t CountSkippedVia(const PlanningContext& planning_context,
                       const ResolvedTrip& before,
                       std::span<const Waypoint> position,
                       std::span<const LegChain::Link* const> incumbent_links);

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_VIA_PROGRESS_H_

#ifndef REPLAN_CORE_PLANNER_LINK_BUILDER_H_
#define REPLAN_CORE_PLANNER_LINK_BUILDER_H_

#include <span>
#include <vector>

#include "core/planner/leg_chain.h"

namespace replan {

struct BuiltLinks {
  std::vector<LegChain::Link> links;
  // The links that continue the incumbent route, by stage; empty unless all do.
  std::vector<size_t> incumbent_indices;
};

// Makes the links for LegChain::RebuildLinks. Takes legs from `old_links` where
// reusable, and `old_incumbent` points into it, from the stage that is now the
// first.
BuiltLinks BuildLinks(const PlanningContext& planning_context,
                      std::span<const LegChain::Stage> stages,
                      const std::vector<NodeId>& fallback_goals,
                      std::span<LegChain::Link> old_links,
                      std::span<const LegChain::Link* const> old_incumbent,
                      std::span<const Run> approach);

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_LINK_BUILDER_H_

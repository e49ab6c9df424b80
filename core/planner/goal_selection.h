#ifndef REPLAN_CORE_PLANNER_GOAL_SELECTION_H_
#define REPLAN_CORE_PLANNER_GOAL_SELECTION_H_

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/planner/leg_chain.h"
#include "core/planner/stop.h"

namespace replan {

// The waypoints that a route may end at, and which goal each one belongs to.
// Where goals share one, it belongs to the first.
class GoalSelection {
 public:
  // `goals` must outlive its use.
  void SetGoals(std::span<const Stop> goals);

  // The stage for the costs of `planning_context`. A vehicle at
  // `arrival_positions`, which may be empty, has arrived if it has reached a
  // goal.
  LegChain::Stage Select(const PlanningContext& planning_context,
                         std::span<const Waypoint> arrival_positions);

  // Brings nearby_nodes up to date, and returns whether they may have changed.
  bool SelectNearbyNodes(const Field& field);
  // The cells or nodes within the tolerance of any goal but a closed station,
  // sorted and distinct.
  const std::vector<NodeId>& nearby_nodes() const { return nearby_nodes_; }
  // For a waypoint of the last Select; empty for any other.
  std::optional<uint32_t> FindGoalIndex(const Waypoint& end) const;
  // For one of nearby_nodes.
  uint32_t GetNearbyGoalIndex(NodeId end) const;

 private:
  std::span<const Stop> goals_;
  std::vector<std::pair<Waypoint, uint32_t>> selected_;
  // The goals that nearby_nodes_ was computed for.
  std::optional<std::vector<uint32_t>> nearby_goals_;
  std::vector<NodeId> nearby_nodes_;
  std::vector<uint32_t> nearby_indices_;
};

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_GOAL_SELECTION_H_

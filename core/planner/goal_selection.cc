#include "core/planner/goal_selection.h"

#include <algorithm>

namespace replan {
namespace {

// Sorts by key, and keeps the least index of each.
template <typename Key>
void KeepFirstOfEachKey(std::vector<std::pair<Key, uint32_t>>& entries) {
  std::ranges::sort(entries,
                    [](const auto& a, const auto& b) { return a < b; });
  const auto repeats =
      std::ranges::unique(entries, {}, &std::pair<Key, uint32_t>::first);
  entries.erase(repeats.begin(), repeats.end());
}

}  // namespace

void GoalSelection::SetGoals(std::span<const Stop> goals) {
  goals_ = goals;
  nearby_goals_.reset();
}

bool GoalSelection::SelectNearbyNodes(const Field& field) {
  std::vector<uint32_t> indices;
  for (uint32_t index = 0; index < goals_.size(); ++index) {
    const Stop& goal = goals_[index];
    if (!goal.nearby_nodes.empty() &&
        !(goal.station && SelectOpenWaypoints(field, goal).empty())) {
      indices.push_back(index);
    }
  }
  if (nearby_goals_ == indices) return false;
  std::vector<std::pair<NodeId, uint32_t>> nearby;
  for (const uint32_t index : indices) {
    for (const NodeId node : goals_[index].nearby_nodes)
      nearby.emplace_back(node, index);
  }
  KeepFirstOfEachKey(nearby);
  nearby_nodes_.clear();
  nearby_indices_.clear();
  for (const auto& [node, index] : nearby) {
    nearby_nodes_.push_back(node);
    nearby_indices_.push_back(index);
  }
  nearby_goals_ = std::move(indices);
  return true;
}

LegChain::Stage GoalSelection::Select(
    const PlanningContext& planning_context,
    std::span<const Waypoint> arrival_positions) {
  selected_.clear();
  for (uint32_t index = 0; index < goals_.size(); ++index) {
    const Stop& goal = goals_[index];
    const Waypoints open = SelectOpenWaypoints(*planning_context.field, goal);
    // A closed cell stays a goal, so that a repairing search keeps its tree.
    if (open.empty() && !goal.station)
      selected_.emplace_back(goal.waypoints[0], index);
    if (open.empty()) continue;
    for (const Waypoint& waypoint : open)
      selected_.emplace_back(waypoint, index);
    for (const Waypoint& position : arrival_positions) {
      if (HasReached(*planning_context.map, position, goal))
        selected_.emplace_back(position, index);
    }
  }
  LegChain::Stage stage{.closed = selected_.empty()};
  if (stage.closed) selected_.emplace_back(goals_[0].waypoints[0], 0);
  KeepFirstOfEachKey(selected_);
  stage.waypoints.reserve(selected_.size());
  for (const auto& [waypoint, index] : selected_)
    stage.waypoints.push_back(waypoint);
  return stage;
}

std::optional<uint32_t> GoalSelection::FindGoalIndex(
    const Waypoint& end) const {
  const auto found = std::ranges::partition_point(
      selected_, [&](const auto& entry) { return entry.first < end; });
  if (found == selected_.end() || found->first != end) return std::nullopt;
  return found->second;
}

uint32_t GoalSelection::GetNearbyGoalIndex(NodeId end) const {
  return nearby_indices_[std::ranges::lower_bound(nearby_nodes_, end) -
                         nearby_nodes_.begin()];
}

}  // namespace replan

#include "core/planner/trip_plan.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/status_macros.h"
#include "core/costs/graph_field.h"
#include "core/planner/via_progress.h"

namespace replan {
namespace {

bool IsDynamic(const Stop& stop) {
  return stop.station || stop.tolerance() > 0 || stop.waypoints[0].on_edge();
}

// A real-time search looks no further than the next stop, from one start, and
// targets the node before a position on an edge until the vehicle is there.
std::vector<LegChain::Stage> LimitToNextStop(
    const Field& field, std::span<const LegChain::Stage> all_stages) {
  std::vector<LegChain::Stage> stages(all_stages.begin(),
                                      all_stages.begin() + 2);
  std::vector<Waypoint>& starts = stages[0].waypoints;
  std::vector<Waypoint>& targets = stages[1].waypoints;
  for (const Waypoint& start : starts) {
    for (const Waypoint& target : targets) {
      if (IsAheadOnEdge(start, target) &&
          GetFixedCost(field, PartialEdge{start.edge, start.fraction,
                                          target.fraction}) < kInfinite) {
        return {{{start}}, {{target}}};
      }
    }
  }
  if (starts[0].on_edge()) {
    const auto open = std::ranges::find_if(starts, [&](const Waypoint& start) {
      return GetFixedCost(field, GetExitPart(start)) < kInfinite;
    });
    starts = {open == starts.end() ? starts[0] : *open};
  }
  std::vector<Waypoint> nodes;
  for (const Waypoint& target : targets) {
    if (GetFixedCost(field, GetEntryPart(target)) == kInfinite) continue;
    if (target.on_edge() && target.entry == starts[0].exit)
      return {{{starts[0]}}, {{target}}};
    nodes.push_back(Waypoint::AtNode(target.entry));
  }
  std::sort(nodes.begin(), nodes.end());
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  if (!nodes.empty()) targets = std::move(nodes);
  return stages;
}

}  // namespace

absl::StatusOr<ResolvedTrip> TripPlan::Resolve(
    const Trip& update, ResolvedTrip::Context context) const {
  if (!resolved_trip_.empty() &&
      planning_context_.map->graph_spec() != nullptr) {
    context.preference = {
        .is_on_route =
            [this](uint32_t edge) { return IsOnIncumbentRoute(edge); },
        .field = planning_context_.field};
  }
  ResolvedTrip resolved_trip = resolved_trip_;
  REPLAN_ASSIGN_OR_RETURN(const bool may_skip_via,
                          resolved_trip.Apply(update, context));
  size_t skipped_count = 0;
  if (may_skip_via) {
    // The incumbent links are of no use while fixed parts hide some of the
    // stages.
    skipped_count = CountSkippedVia(
        planning_context_, resolved_trip_, resolved_trip.positions(),
        fixed_via_count_ == 0 ? std::span(chain_.incumbent_links())
                              : std::span<const LegChain::Link* const>());
  }
  // Some of them may have been passed on the commitment already.
  const size_t committed_count =
      may_skip_via ? resolved_trip_.via().size() - resolved_trip.via().size()
                   : 0;
  // Nothing else passes one, so that a restored course is the stored one.
  if (!context.restoring && (update.position || !update.goals.empty())) {
    resolved_trip.PassVia(skipped_count -
                          std::min(skipped_count, committed_count));
  }
  return resolved_trip;
}

bool TripPlan::IsOnIncumbentRoute(uint32_t edge) const {
  return std::ranges::any_of(
      chain_.incumbent_links(), [&](const LegChain::Link* link) {
        const Path* path = link->leg->incumbent();
        return link->origin.edge == edge || link->target.edge == edge ||
               (path != nullptr &&
                std::ranges::count(path->runs, edge, &Run::arc) > 0);
      });
}

Waypoints TripPlan::SplitAtCommitment() {
  fixed_parts_.clear();
  fixed_via_count_ = 0;
  if (resolved_trip_.commitment().empty())
    return {resolved_trip_.positions().begin(),
            resolved_trip_.positions().end()};
  fixed_parts_ = resolved_trip_.GetCommittedParts();
  fixed_parts_.pop_back();
  fixed_via_count_ = resolved_trip_.CountViaAlong(fixed_parts_);
  return {Waypoint::OnEdge(*planning_context_.map->graph_spec(),
                           resolved_trip_.commitment().back(), 0)};
}

bool TripPlan::SelectStages() {
  std::vector<LegChain::Stage> stages = {{{starts_.begin(), starts_.end()}}};
  for (const Stop& stop : resolved_trip_.via().subspan(fixed_via_count_)) {
    const Waypoints open = SelectOpenWaypoints(*planning_context_.field, stop);
    const Waypoints& waypoints = open.empty() ? stop.waypoints : open;
    // A closed cell needs no mark, and without one nothing changes as it opens.
    stages.push_back(
        {{waypoints.begin(), waypoints.end()}, open.empty() && stop.station});
  }
  const bool may_arrive =
      resolved_trip_.via().empty() && resolved_trip_.commitment().empty();
  stages.push_back(goals_.Select(
      planning_context_,
      may_arrive ? resolved_trip_.positions() : std::span<const Waypoint>()));
  const bool changed = goals_.SelectNearbyNodes(*planning_context_.field) ||
                       stages_.empty() ||
                       !std::ranges::equal(std::span(stages).subspan(1),
                                           std::span(stages_).subspan(1));
  stages_ = std::move(stages);
  return changed;
}

void TripPlan::RebuildLinks(size_t passed, std::span<const Run> approach) {
  stages_[0].waypoints.assign(starts_.begin(), starts_.end());
  if (planning_context_.guarantee() != OptimalityGuarantee::kRealTime) {
    return chain_.RebuildLinks(stages_, goals_.nearby_nodes(), passed,
                               approach);
  }
  chain_.RebuildLinks(
      LimitToNextStop(*planning_context_.field, stages_),
      stages_.size() == 2 ? goals_.nearby_nodes() : std::vector<NodeId>(),
      passed, approach);
}

void TripPlan::Move(ResolvedTrip resolved_trip, bool rearrange) {
  // The edges that lead to the old start: a new start on them keeps the route.
  std::vector<Run> approach;
  if (!resolved_trip_.empty() &&
      planning_context_.map->graph_spec() != nullptr) {
    for (const PartialEdge& part : resolved_trip_.GetCommittedParts()) {
      approach.push_back(
          AsGraph(*planning_context_.field).GetEdgeRun(part.edge));
    }
  }
  const bool new_goals = resolved_trip.goals() != resolved_trip_.goals();
  resolved_trip_ = std::move(resolved_trip);
  starts_ = SplitAtCommitment();
  if (new_goals) {
    goals_.SetGoals(*resolved_trip_.goals());
    has_dynamic_stages_ =
        std::ranges::any_of(*resolved_trip_.goals(), IsDynamic) ||
        std::ranges::any_of(resolved_trip_.via(), IsDynamic);
  }
  const size_t old_stage_count = stages_.size();
  const size_t stage_count = resolved_trip_.via().size() - fixed_via_count_ + 2;
  rearrange |= new_goals || stage_count != old_stage_count;
  if (rearrange || has_dynamic_stages_) rearrange |= SelectStages();
  const bool real_time =
      planning_context_.guarantee() == OptimalityGuarantee::kRealTime;
  if (rearrange || starts_.size() > 1 || (real_time && has_dynamic_stages_) ||
      !chain_.MoveTo(starts_[0], approach)) {
    RebuildLinks(old_stage_count - std::min(stage_count, old_stage_count),
                 approach);
  }
  if (real_time) chain_.Reopen(/*keep_paths=*/false);
  CheckObstacles();
}

bool TripPlan::ApplyCostDelta(const Delta* delta) {
  bool changed = chain_.ApplyCostDelta(delta);
  const bool new_stages = has_dynamic_stages_ && SelectStages();
  if (new_stages ||
      (planning_context_.guarantee() == OptimalityGuarantee::kRealTime &&
       (has_dynamic_stages_ || starts_.size() > 1))) {
    RebuildLinks(0, {});
  }
  changed |= CheckObstacles();
  return changed || new_stages;
}

bool TripPlan::CheckObstacles() {
  const Field& field = *planning_context_.field;
  Cost fixed_cost = 0;
  for (const PartialEdge& part : fixed_parts_)
    fixed_cost = AddCosts(fixed_cost, GetFixedCost(field, part));
  bool changed = std::exchange(fixed_cost_, fixed_cost) != fixed_cost;
  changed |= chain_.Refresh(fixed_cost);

  const auto is_open = [&](const Waypoint& waypoint) {
    return field.IsNodeOpen(waypoint.exit);
  };
  std::optional<Outcome> obstacle;
  if (!is_open(starts_[0])) {
    obstacle = Outcome::kStartBlocked;
  } else if (fixed_cost == kInfinite ||
             (starts_[0].on_edge() && !chain_.CanLeaveStart())) {
    obstacle = Outcome::kCommitmentBlocked;
  } else if (stages_.back().closed ||
             std::ranges::none_of(stages_.back().waypoints, is_open)) {
    obstacle = Outcome::kGoalBlocked;
  } else if (FindClosedFixedVia()) {
    obstacle = Outcome::kNoRoute;
  }
  return std::exchange(obstacle_, obstacle) != obstacle || changed;
}

std::optional<uint32_t> TripPlan::FindClosedFixedVia() const {
  for (uint32_t index = 0; index < fixed_via_count_; ++index) {
    if (SelectOpenWaypoints(*planning_context_.field,
                            resolved_trip_.via()[index])
            .empty())
      return index;
  }
  return std::nullopt;
}

Outcome TripPlan::GetOutcome() const {
  if (obstacle_) return *obstacle_;
  const LegChain::RouteSelection selection = chain_.SelectRoute();
  if (!selection.links.empty()) return Outcome::kFound;
  return selection.lower_bound == kInfinite ? Outcome::kNoRoute
                                            : Outcome::kBudgetExhausted;
}

std::optional<uint32_t> TripPlan::FindUnreachableVia() const {
  if (obstacle_)
    return obstacle_ == Outcome::kNoRoute ? FindClosedFixedVia() : std::nullopt;
  const std::optional<size_t> stage = chain_.FindUnreachableStage();
  if (!stage || *stage + 1 >= stages_.size()) return std::nullopt;
  return static_cast<uint32_t>(fixed_via_count_ + *stage - 1);
}

std::span<const Waypoint> TripPlan::GetLastReachableWaypoints() const {
  const size_t stage = chain_.FindUnreachableStage().value_or(1) - 1;
  return stage == 0 ? std::span(starts_) : std::span(stages_[stage].waypoints);
}

void TripPlan::Trace(const LegChain::RouteSelection& selection,
                     RouteSummary& summary, Path& path) const {
  const Field& field = *planning_context_.field;
  const Waypoint& start = resolved_trip_.commitment().empty()
                              ? selection.links[0]->origin
                              : resolved_trip_.positions()[0];
  if (start.on_edge()) {
    summary.start_fraction = start.fraction;
  } else {
    path.start = start.exit;
  }
  // A via point divides its edge into two parts, which make one run.
  const auto add_part = [&](const std::optional<PartialEdge>& part,
                            bool ends_on_edge) {
    if (!part) return;
    if (!summary.end_fraction)
      path.runs.push_back(AsGraph(field).GetEdgeRun(part->edge));
    summary.cost += GetExactCost(field, part);
    summary.end_fraction =
        ends_on_edge ? std::optional(part->to) : std::nullopt;
  };
  for (const PartialEdge& part : fixed_parts_) add_part(part, false);
  for (size_t stage = 0; stage < selection.links.size(); ++stage) {
    const LegChain::Link& link = *selection.links[stage];
    add_part(link.GetHeadPart(), link.is_direct());
    const std::vector<Run>& runs = selection.path(stage).runs;
    path.runs.insert(path.runs.end(), runs.begin(), runs.end());
    summary.cost += field.GetCost(runs);
    add_part(link.GetTailPart(), true);
    if (link.leg->algorithm() == Algorithm::kAraStar)
      summary.algorithm = Algorithm::kAraStar;
  }
  if (const auto& vehicle = planning_context_.options.vehicle;
      vehicle && vehicle->max_speed > 0) {
    summary.cost /= vehicle->max_speed;
  }
}

void TripPlan::Compose(RouteSummary& summary, Path& path) const {
  summary = {.algorithm = chain_.algorithm(),
             .commitment_lifted = resolved_trip_.commitment_lifted()};
  path.start = kNoNode;
  path.runs.clear();
  const LegChain::RouteSelection selection =
      obstacle_ ? LegChain::RouteSelection() : chain_.SelectRoute();
  if (selection.links.empty()) {
    summary.outcome = GetOutcome();
    return;
  }
  Trace(selection, summary, path);

  const LegChain::Link& last = *selection.links.back();
  std::optional<uint32_t> goal_index;
  if (!last.leg->partial() && selection.links.size() + 1 == stages_.size()) {
    goal_index = last.is_fallback
                     ? goals_.GetNearbyGoalIndex(path.end())
                     : goals_.FindGoalIndex(last.target.on_edge()
                                                ? last.target
                                                : Waypoint::AtNode(path.end()));
  }
  summary.outcome = goal_index ? Outcome::kFound : Outcome::kPartial;
  if (!goal_index) return;
  summary.goal_index = *goal_index;
  if (std::isinf(planning_context_.slack())) return;
  if (selection.cost <= selection.lower_bound) {
    summary.bound = 1;
  } else if (selection.lower_bound > 0) {
    summary.bound =
        static_cast<double>(AddCosts(fixed_cost_, selection.cost)) /
        static_cast<double>(AddCosts(fixed_cost_, selection.lower_bound));
  }
}

}  // namespace replan

#include "core/planner/leg_chain.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/planner/link_builder.h"

namespace replan {
namespace {

Cost GetPathCost(const Path* path) {
  return path != nullptr ? path->cost() : kInfinite;
}
constexpr auto kBestCost = [](const Leg& leg) {
  return GetPathCost(leg.best());
};
constexpr auto kLowerBound = [](const Leg& leg) { return leg.lower_bound(); };

}  // namespace

void LegChain::RebuildLinks(std::span<const Stage> stages,
                            const std::vector<NodeId>& fallback_goals,
                            size_t passed, std::span<const Run> approach) {
  BuiltLinks built = BuildLinks(
      planning_context_, stages, fallback_goals, links_,
      std::span(incumbent_).subspan(std::min(passed, incumbent_.size())),
      approach);
  links_ = std::move(built.links);
  incumbent_.clear();
  for (const size_t index : built.incumbent_indices)
    incumbent_.push_back(&links_[index]);
  has_one_start_ = stages[0].waypoints.size() == 1;
  has_fallback_ = !fallback_goals.empty();
  active_link_ = nullptr;
}

bool LegChain::MoveTo(const Waypoint& start, std::span<const Run> approach) {
  if (!has_one_start_) return false;
  const std::span first_links(links_.begin(),
                              std::ranges::find(links_, 1, &Link::stage));
  for (const Link& link : first_links) {
    if (link.is_direct() != IsAheadOnEdge(start, link.target)) return false;
  }
  for (Link& link : first_links) {
    link.origin = start;
    link.leg->MoveTo(start.exit, approach);
  }
  return true;
}

bool LegChain::ApplyCostDelta(const Delta* delta) {
  bool changed = false;
  for (const Link& link : links_) changed |= link.leg->ApplyCostDelta(delta);
  return changed;
}

void LegChain::Reopen(bool keep_paths) {
  for (const Link& link : links_)
    keep_paths ? link.leg->Reopen() : link.leg->ResetPaths();
}

bool LegChain::Refresh(Cost fixed) {
  fixed_ = fixed;
  bool changed = false;
  for (Link& link : links_) {
    Cost cost = link.closed ? kInfinite : 0;
    if (!link.closed && (link.origin.on_edge() || link.target.on_edge())) {
      cost =
          AddCosts(GetFixedCost(*planning_context_.field, link.GetHeadPart()),
                   GetFixedCost(*planning_context_.field, link.GetTailPart()));
    }
    changed |= std::exchange(link.part_cost, cost) != cost;
  }
  SelectNextLeg();
  ReopenIfOverMargin();
  return changed;
}

template <typename GetLegCost>
LegChain::Junctions LegChain::ComputeDistances(GetLegCost get_leg_cost) const {
  Junctions junctions(links_.back().to + 1);
  junctions[0].cost = 0;
  for (const Link& link : links_) {
    if (!IsActive(link)) continue;
    const Cost cost =
        AddCosts(AddCosts(junctions[link.from].cost, link.part_cost),
                 get_leg_cost(*link.leg));
    if (cost < junctions[link.to].cost) junctions[link.to] = {cost, &link};
  }
  return junctions;
}

Cost LegChain::EstimateCost() {
  for (const Link& link : links_) {
    if (!link.is_fallback) link.leg->EstimateLowerBound();
  }
  return ComputeDistances(kLowerBound).back().cost;
}

bool LegChain::IsWithinMargin(Cost cost, Cost other, double slack) const {
  return cost <= other ||
         static_cast<double>(cost - other) <=
             (slack * (1 + planning_context_.options.switch_margin) - 1) *
                 static_cast<double>(AddCosts(fixed_, other));
}

LegChain::RouteSelection LegChain::SelectRoute() const {
  RouteSelection selection;
  const Junctions best = ComputeDistances(kBestCost);
  selection.cost = best.back().cost;
  for (const Link* link = best.back().by; link != nullptr;
       link = best[link->from].by) {
    selection.links.insert(selection.links.begin(), link);
  }
  selection.lower_bound = ComputeDistances(kLowerBound).back().cost;

  Cost incumbent = incumbent_.empty() ? kInfinite : 0;
  for (const Link* link : incumbent_) {
    incumbent = AddCosts(AddCosts(incumbent, link->part_cost),
                         GetPathCost(link->leg->incumbent()));
  }
  // A route that stops short is replaced by any that reaches a goal itself.
  if (incumbent == kInfinite ||
      (!IsActive(*incumbent_.back()) && selection.cost < kInfinite))
    return selection;
  // A leg may have dropped its best path, so in the end the bound decides.
  if (IsWithinMargin(incumbent, selection.cost, 1) &&
      (incumbent == selection.cost || !settled() ||
       std::isinf(planning_context_.slack()) ||
       IsWithinMargin(incumbent, selection.lower_bound,
                      planning_context_.slack()))) {
    return {incumbent_, true, incumbent, selection.lower_bound};
  }
  return selection;
}

// A leg discards the cheaper path that switch_margin rejected, and the margin
// shrinks as the route is driven.
void LegChain::ReopenIfOverMargin() {
  const double slack = planning_context_.slack();
  if (std::isinf(slack) ||
      (slack == 1 && planning_context_.options.switch_margin == 0))
    return;
  const RouteSelection selection = SelectRoute();
  if (selection.cost == kInfinite ||
      (selection.keeps_incumbent &&
       IsWithinMargin(selection.cost, selection.lower_bound, slack))) {
    return;
  }
  for (const Link& link : links_) {
    const Path* best = link.leg->best();
    if (best != nullptr && best->cost() > link.leg->lower_bound() &&
        static_cast<double>(best->cost()) >
            slack * static_cast<double>(link.leg->lower_bound())) {
      link.leg->Reopen();
    }
  }
  SelectNextLeg();
}

void LegChain::SetIncumbent(const RouteSelection& selection) {
  incumbent_ = selection.links;
  for (const Link& link : links_) {
    if (!selection.keeps_incumbent || incumbent_[link.stage] != &link)
      link.leg->SetBestAsIncumbent();
  }
}

bool LegChain::CanLeaveStart() const {
  return std::ranges::any_of(links_, [&](const Link& link) {
    return link.stage == 0 && (link.part_cost < kInfinite ||
                               GetFixedCost(*planning_context_.field,
                                            link.GetHeadPart()) < kInfinite);
  });
}

std::optional<size_t> LegChain::FindUnreachableStage() const {
  const Junctions bounds = ComputeDistances(kLowerBound);
  size_t reached_count = 0;
  for (const Link& link : links_) {
    if (bounds[link.to].cost < kInfinite) reached_count = link.stage + 1;
  }
  if (reached_count > links_.back().stage) return std::nullopt;
  return reached_count + 1;
}

void LegChain::SelectNextLeg() {
  active_link_ = nullptr;
  uses_fallback_ = false;
  if (links_.size() == 1) {
    if (!links_[0].leg->settled() && links_[0].part_cost < kInfinite)
      active_link_ = links_.data();
    return;
  }
  // A real-time search's partial paths say nothing about the whole.
  const bool prunes =
      links_.size() > links_.back().stage + 1 &&
      planning_context_.guarantee() != OptimalityGuarantee::kRealTime;
  if (prunes || has_fallback_)
    uses_fallback_ = EstimateCost() == kInfinite && has_fallback_;
  const Junctions bounds = ComputeDistances(kLowerBound);
  const Junctions best = ComputeDistances(kBestCost);
  absl::InlinedVector<Cost, 4> bounds_to_goal(bounds.size(), kInfinite);
  bounds_to_goal.back() = 0;
  // Each leg gets a path before any gets a second; then the least bound is
  // first.
  std::pair least_rank(true, kInfinite);
  for (auto link = links_.rbegin(); link != links_.rend(); ++link) {
    if (!IsActive(*link)) continue;
    const Leg& leg = *link->leg;
    const Cost rest = AddCosts(AddCosts(link->part_cost, leg.lower_bound()),
                               bounds_to_goal[link->to]);
    bounds_to_goal[link->from] = std::min(bounds_to_goal[link->from], rest);
    const Cost bound = AddCosts(bounds[link->from].cost, rest);
    // Without a route, search to find the last reachable stage.
    const bool needed = best.back().cost < kInfinite
                            ? !prunes || bound < best.back().cost
                            : best[link->to].cost == kInfinite &&
                                  AddCosts(bounds[link->from].cost,
                                           link->part_cost) < kInfinite;
    const std::pair rank(leg.best() != nullptr, bound);
    if (leg.settled() || !needed || rank > least_rank) continue;
    least_rank = rank;
    active_link_ = &*link;
  }
}

bool LegChain::RunSlice(SliceBudget& slice_budget) {
  if (!active_link_->leg->RunSlice(slice_budget)) return false;
  SelectNextLeg();
  return true;
}

size_t LegChain::CountSearchBytes() const {
  size_t bytes = 0;
  for (const Link& link : links_) bytes += link.leg->bytes();
  return bytes;
}

void LegChain::DropSearchState(bool keep_running_search) {
  for (const Link& link : links_) {
    if (!keep_running_search || &link != active_link_)
      link.leg->DropSearchState();
  }
}

}  // namespace replan

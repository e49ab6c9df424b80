#include "core/planner/link_builder.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace replan {
namespace {

class LinkBuilder {
 public:
  using Link = LegChain::Link;
  using Stage = LegChain::Stage;

  LinkBuilder(const PlanningContext& planning_context,
              std::span<const Stage> stages,
              const std::vector<NodeId>& fallback_goals,
              std::span<Link> old_links)
      : planning_context_(planning_context),
        fallback_goals_(fallback_goals),
        old_links_(old_links),
        has_one_start_(stages[0].waypoints.size() == 1) {
    for (const Waypoint& goal : stages.back().waypoints) {
      if (!goal.on_edge()) goal_nodes_.push_back(goal.exit);
    }
    size_t first_from = 0;
    size_t first_to = 1;
    for (size_t stage = 0; stage + 1 < stages.size(); ++stage) {
      const Stage& next = stages[stage + 1];
      const bool is_last = stage + 2 == stages.size();
      for (size_t i = 0; i < stages[stage].waypoints.size(); ++i) {
        const auto add = [&](size_t offset, const Waypoint& target,
                             bool is_fallback) {
          links_.push_back({stage, stage == 0 ? 0 : first_from + i,
                            first_to + offset, stages[stage].waypoints[i],
                            target, is_fallback, next.closed && !is_fallback});
        };
        if (is_last && !fallback_goals.empty()) add(0, {}, true);
        for (size_t j = 0; j < next.waypoints.size(); ++j) {
          const Waypoint& target = next.waypoints[j];
          if (!is_last || target.on_edge()) add(is_last ? 0 : j, target, false);
        }
        if (is_last && !goal_nodes_.empty()) add(0, {}, false);
      }
      first_from = std::exchange(first_to, first_to + next.waypoints.size());
    }
  }

  BuiltLinks Build(std::span<const Link* const> old_incumbent,
                   std::span<const Run> approach) && {
    BuiltLinks built;
    const size_t stage_count = links_.back().stage + 1;
    const Leg* first_incumbent =
        old_incumbent.empty() ? nullptr : old_incumbent[0]->leg.get();
    for (size_t i = 0; i < links_.size(); ++i) {
      const size_t stage = links_[i].stage;
      if (stage >= old_incumbent.size() ||
          !Continues(links_[i], *old_incumbent[stage], approach))
        continue;
      links_[i].leg =
          std::move(old_links_[old_incumbent[stage] - old_links_.data()].leg);
      built.incumbent_indices.push_back(i);
    }
    if (built.incumbent_indices.size() != stage_count)
      built.incumbent_indices.clear();

    TakeOldLegs(/*any_start=*/false);
    for (Link& link : links_) {
      // The incumbent path is likely to run through the other starts too.
      if (link.leg == nullptr && link.stage == 0 &&
          first_incumbent != nullptr &&
          std::ranges::equal(first_incumbent->goals(), GetGoals(link))) {
        link.leg = first_incumbent->CloneWithoutSearchState();
      }
    }
    TakeOldLegs(/*any_start=*/true);
    if (links_.size() == 1 && links_[0].leg == nullptr &&
        old_links_.size() == 1) {
      links_[0].leg = std::move(old_links_[0].leg);
    }
    for (Link& link : links_) {
      const std::span<const NodeId> goals = GetGoals(link);
      if (link.leg == nullptr) {
        link.leg =
            std::make_unique<Leg>(planning_context_, link.origin.exit,
                                  std::vector(goals.begin(), goals.end()));
      }
      link.leg->MoveTo(link.origin.exit, approach);
      if (!std::ranges::equal(link.leg->goals(), goals)) {
        link.leg->SetGoals({goals.begin(), goals.end()});
      }
    }
    built.links = std::move(links_);
    return built;
  }

 private:
  std::span<const NodeId> GetGoals(const Link& link) const {
    if (link.is_direct()) return {&link.origin.exit, 1};
    if (link.target.entry != kNoNode) return {&link.target.entry, 1};
    return link.is_fallback ? fallback_goals_ : goal_nodes_;
  }

  // Whether `link` is what is left of `incumbent`.
  bool Continues(const Link& link, const Link& incumbent,
                 std::span<const Run> approach) const {
    if (incumbent.leg == nullptr || link.target != incumbent.target ||
        link.is_fallback != incumbent.is_fallback) {
      return false;
    }
    if (link.stage > 0) return link.origin == incumbent.origin;
    if (has_one_start_) return true;
    if (!link.origin.on_edge())
      return link.origin.exit == incumbent.leg->start();
    const auto has_edge = [&](std::span<const Run> runs) {
      return std::ranges::count(runs, link.origin.edge, &Run::arc) > 0;
    };
    return link.origin.edge == incumbent.origin.edge || link.is_direct() ||
           has_edge(approach) ||
           (incumbent.leg->incumbent() != nullptr &&
            has_edge(incumbent.leg->incumbent()->runs));
  }

  // Gives links old legs with the same goals and the same start or, with
  // `any_start`, gives the first stage's links those of the old first stage.
  void TakeOldLegs(bool any_start) {
    const auto get_key = [&](NodeId start, std::span<const NodeId> goals) {
      return std::tuple(any_start ? kNoNode : start, goals[0], goals.size());
    };
    absl::flat_hash_map<std::tuple<NodeId, NodeId, size_t>, std::vector<Link*>>
        unused;
    for (Link& old : old_links_) {
      if (old.leg == nullptr || (any_start && old.stage > 0)) continue;
      unused[get_key(old.leg->start(), old.leg->goals())].push_back(&old);
    }
    for (Link& link : links_) {
      if (link.leg != nullptr || (any_start && link.stage > 0)) continue;
      const auto found = unused.find(get_key(link.origin.exit, GetGoals(link)));
      if (found == unused.end() || found->second.empty()) continue;
      link.leg = std::move(found->second.back()->leg);
      found->second.pop_back();
    }
  }

  const PlanningContext& planning_context_;
  const std::vector<NodeId>& fallback_goals_;
  std::span<Link> old_links_;
  bool has_one_start_;
  std::vector<NodeId> goal_nodes_;
  std::vector<Link> links_;
};

}  // namespace

BuiltLinks BuildLinks(const PlanningContext& planning_context,
                      std::span<const LegChain::Stage> stages,
                      const std::vector<NodeId>& fallback_goals,
                      std::span<LegChain::Link> old_links,
                      std::span<const LegChain::Link* const> old_incumbent,
                      std::span<const Run> approach) {
  return LinkBuilder(planning_context, stages, fallback_goals, old_links)
      .Build(old_incumbent, approach);
}

}  // namespace replan

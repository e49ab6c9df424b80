#ifndef REPLAN_CORE_PLANNER_LEG_CHAIN_H_
#define REPLAN_CORE_PLANNER_LEG_CHAIN_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/planner/leg.h"
#include "core/planner/waypoint.h"

namespace replan {

// The legs from any start, through one waypoint of each stop in order, to the
// nearest goal; and which of them the vehicle is to drive. Where there are
// alternatives, a leg is searched only if its bound could beat the best route.
class LegChain {
 public:
  // The waypoints of one stop, of which a route needs one.
  struct Stage {
    bool operator==(const Stage&) const = default;

    // Not empty. Those of the goals are sorted and distinct.
    std::vector<Waypoint> waypoints;
    // No route may use them at present.
    bool closed = false;
  };

  // The connection between two junctions, each a waypoint of one stage. All the
  // starts are junction 0, and all the goals the last.
  struct Link {
    // What is driven before and after the leg.
    std::optional<PartialEdge> GetHeadPart() const {
      if (is_direct())
        return PartialEdge{origin.edge, origin.fraction, target.fraction};
      return GetExitPart(origin);
    }
    std::optional<PartialEdge> GetTailPart() const {
      return is_direct() ? std::nullopt : GetEntryPart(target);
    }
    // The leg of a direct link has no runs.
    bool is_direct() const { return IsAheadOnEdge(origin, target); }

    // The index of its origin's stage.
    size_t stage = 0;
    size_t from = 0;
    size_t to = 0;
    Waypoint origin;
    // Has no nodes if the leg goes to the nearest of the goals' nodes.
    Waypoint target;
    bool is_fallback = false;
    bool closed = false;
    std::unique_ptr<Leg> leg;
    // Of the head and tail; kInfinite if the link is closed.
    Cost part_cost = 0;
  };
  using Links = absl::InlinedVector<const Link*, 2>;

  // What to drive. Valid until the chain next changes.
  struct RouteSelection {
    const Path& path(size_t stage) const {
      return keeps_incumbent ? *links[stage]->leg->incumbent()
                             : *links[stage]->leg->best();
    }

    // One for each stage but the last, or none if no route is known.
    Links links;
    // Whether the paths are the legs' incumbents, rather than their best.
    bool keeps_incumbent = false;
    Cost cost = kInfinite;
    // kInfinite if no route exists.
    Cost lower_bound = 0;
  };

  explicit LegChain(const PlanningContext& planning_context)
      : planning_context_(planning_context) {}

  // Call Refresh after any of the next four, and before anything else.

  // `stages` holds the starts, the via points and the goals. `fallback_goals`,
  // sorted and distinct, count only if no goal can be reached. `passed` stages
  // have been driven since the last call. Reuses what legs it can.
  void RebuildLinks(std::span<const Stage> stages,
                    const std::vector<NodeId>& fallback_goals, size_t passed,
                    std::span<const Run> approach);
  // A fast path for when only the one start is new. Returns false, having done
  // nothing, if that changes the links.
  bool MoveTo(const Waypoint& start, std::span<const Run> approach);
  // As Leg::ApplyCostDelta.
  bool ApplyCostDelta(const Delta* delta);
  // Marks every leg as needing a search.
  void Reopen(bool keep_paths);

  // Decides what needs searching. `fixed` is the cost of what comes before the
  // start; the margin is on the whole. Returns whether a part's cost changed.
  bool Refresh(Cost fixed);

  // A lower bound on the cost from the start, found without a search.
  Cost EstimateCost();
  RouteSelection SelectRoute() const;
  // Makes `selection` the route that later ones must beat.
  void SetIncumbent(const RouteSelection& selection);
  // Of the incumbent route, by stage.
  const Links& incumbent_links() const { return incumbent_; }

  // Whether some link from a start has an open head part.
  bool CanLeaveStart() const;
  // The index of the first stage that is proven to be unreachable, if any.
  std::optional<size_t> FindUnreachableStage() const;

  bool settled() const { return active_link_ == nullptr; }
  // Searches until `slice_budget` is exhausted. Returns true early if a leg
  // finds a path or proves that none exists.
  bool RunSlice(SliceBudget& slice_budget);

  size_t CountSearchBytes() const;
  void DropSearchState(bool keep_running_search);
  // What the last leg runs.
  Algorithm algorithm() const { return links_.back().leg->algorithm(); }

 private:
  struct Junction {
    Cost cost = kInfinite;
    const Link* by = nullptr;
  };
  using Junctions = absl::InlinedVector<Junction, 4>;

  // The least cost from the start to each junction.
  template <typename GetLegCost>
  Junctions ComputeDistances(GetLegCost get_leg_cost) const;
  bool IsActive(const Link& link) const {
    return !link.is_fallback || uses_fallback_;
  }
  bool IsWithinMargin(Cost cost, Cost other, double slack) const;
  void ReopenIfOverMargin();
  void SelectNextLeg();

  const PlanningContext& planning_context_;
  // By stage.
  std::vector<Link> links_;
  Links incumbent_;
  bool has_one_start_ = false;
  bool has_fallback_ = false;
  bool uses_fallback_ = false;
  Cost fixed_ = 0;
  // Null if no leg needs searching.
  const Link* active_link_ = nullptr;
};

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_LEG_CHAIN_H_

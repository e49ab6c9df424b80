#ifndef REPLAN_CORE_PLANNER_TRIP_PLAN_H_
#define REPLAN_CORE_PLANNER_TRIP_PLAN_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/model/route.h"
#include "core/planner/goal_selection.h"
#include "core/planner/leg_chain.h"
#include "core/planner/resolved_trip.h"

namespace replan {

// A ResolvedTrip with the legs that join its stops: what the vehicle is to
// drive.
class TripPlan {
 public:
  explicit TripPlan(const PlanningContext& planning_context)
      : planning_context_(planning_context),
        resolved_trip_(*planning_context.map),
        chain_(planning_context) {}

  const ResolvedTrip& resolved_trip() const { return resolved_trip_; }
  LegChain& chain() { return chain_; }
  const LegChain& chain() const { return chain_; }

  // The ResolvedTrip after `update`. The context's preference is filled in
  // here.
  absl::StatusOr<ResolvedTrip> Resolve(const Trip& update,
                                       ResolvedTrip::Context context) const;
  // Call before the costs change, if both do. `rearrange` if the algorithm has.
  void Move(ResolvedTrip resolved_trip, bool rearrange);
  // As Leg::ApplyCostDelta. Returns whether the answer has changed already.
  bool ApplyCostDelta(const Delta* delta);

  // Whether there is nothing to search for.
  bool settled() const { return obstacle_ || chain_.settled(); }
  // The outcome alone of what Compose gives, with kFound for any route.
  Outcome GetOutcome() const;
  // With kNoRoute: the first via point that cannot be reached, if any.
  std::optional<uint32_t> FindUnreachableVia() const;
  // With kNoRoute: those of the stop before the one that cannot be reached.
  std::span<const Waypoint> GetLastReachableWaypoints() const;

  // Fills in all but the revision, stats, serial and diagnosis. The path has
  // whole edges, and no start if the vehicle is on an edge.
  void Compose(RouteSummary& summary, Path& path) const;
  // Makes what Compose gives the route that later ones must beat.
  void SetIncumbent() { chain_.SetIncumbent(chain_.SelectRoute()); }

 private:
  bool IsOnIncumbentRoute(uint32_t edge) const;
  // Sets fixed_parts_, and returns where the searching begins after them.
  Waypoints SplitAtCommitment();
  // Sets stages_ for the present costs. Returns whether any but the first
  // changed.
  bool SelectStages();
  void RebuildLinks(size_t passed, std::span<const Run> approach);
  // Computes the edge parts' costs and `obstacle_`. Returns whether either
  // changed.
  bool CheckObstacles();
  // The first via point on the fixed parts that is a closed station.
  std::optional<uint32_t> FindClosedFixedVia() const;
  // Adds the cost of `selection` to the summary, and its runs to the path.
  void Trace(const LegChain::RouteSelection& selection, RouteSummary& summary,
             Path& path) const;

  const PlanningContext& planning_context_;
  ResolvedTrip resolved_trip_;
  LegChain chain_;
  // The commitment except its last edge, which a goal or via point may lie on.
  std::vector<PartialEdge> fixed_parts_;
  size_t fixed_via_count_ = 0;
  Cost fixed_cost_ = 0;
  Waypoints starts_;
  // The starts, the via points after the fixed parts, and the goals.
  std::vector<LegChain::Stage> stages_;
  GoalSelection goals_;
  // Whether stages_ depends on the costs or on the position.
  bool has_dynamic_stages_ = false;
  std::optional<Outcome> obstacle_;
};

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_TRIP_PLAN_H_

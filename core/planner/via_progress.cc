#include "core/planner/via_progress.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/costs/graph_field.h"
#include "core/costs/grid_field.h"

namespace replan {
namespace {

// The path through the via points may cost this many times the cheapest path
// between the two positions, plus kTurnCells on a grid.
constexpr double kMaxDetour = 3;
constexpr double kTurnCells = 8;
// The same, for the straight lines between them.
constexpr double kMaxStraightDetour = 6;
// Within this, the via point lies between the positions whatever the costs say.
constexpr double kBetweenDetour = 2;
// A via point's default tolerance on a grid is the greater of these.
constexpr double kDefaultToleranceCells = 1.5;
constexpr double kDefaultToleranceMetres = 0.5;
// A move whose cosine with the line from the via point is above this backs
// away.
constexpr double kBackingCosine = 0.95;
// In fixed point: covers the rounding of the parts of edges.
constexpr double kRoundingCost = 8;
// The searches for one position stop after this many expansions, and the via
// point stays.
constexpr uint64_t kMaxProbeExpansions = 300'000;

// Each of the waypoints that a stop or a position may be at.
using Alternatives = std::span<const Waypoint>;

class ViaProgress {
 public:
  ViaProgress(const PlanningContext& planning_context,
              const ResolvedTrip& before, Alternatives position,
              std::span<const LegChain::Link* const> incumbent_links)
      : probe_context_{planning_context.map, planning_context.field,
                       planning_context.landmark_heuristic},
        field_(*planning_context.field),
        map_(*planning_context.map),
        resolved_trip_(before),
        from_(before.positions()),
        to_(position),
        incumbent_links_(incumbent_links) {}

  size_t CountSkipped() const {
    const size_t count = CompareCosts();
    return slice_budget_.expansions_left > 0 ? count : 0;
  }

 private:
  size_t CompareCosts() const {
    if (IsDepartingNearVia()) return 1;
    if (!SharesLaneWithVia() && (StaysOnEdge() || IsOnIncumbentLink(0)))
      return 0;
    if (!IsViaNearby(kMaxStraightDetour) || MayHaveCrossedClosure()) return 0;
    const double direct = ComputeCost(from_, to_);
    // On one-way lanes, a position error backwards looks like a whole lap.
    const double backward_limit = direct / kMaxDetour;
    const bool is_between =
        GetPoint(map_, from_[0]) != GetPoint(map_, to_[0]) &&
        IsViaNearby(kBetweenDetour);
    if (map_.graph_spec() != nullptr && !is_between &&
        ComputeCost(to_, from_, backward_limit) < backward_limit)
      return 0;
    if (LeavesViaNode()) return 1;
    if (std::isinf(direct)) return 0;
    size_t between_count = 0;
    double via_cost = 0;
    double first_cost = 0;
    std::vector<Waypoint> previous(from_.begin(), from_.end());
    const std::vector<Waypoint> first = GetTargets(0);
    for (size_t index = 0; index < resolved_trip_.via().size(); ++index) {
      const std::vector<Waypoint> via = GetTargets(index);
      if (via.empty()) break;
      const double cell_cost = GetCellCost(via[0]);
      const double limit =
          kMaxDetour * direct + kTurnCells * cell_cost + kRoundingCost;
      via_cost += ComputeCost(previous, via, limit - via_cost);
      if (via_cost > limit) break;
      if (index == 0) first_cost = via_cost;
      previous = via;
      const double onward = ComputeCost(via, to_, limit - via_cost);
      if (via_cost + onward > limit) continue;

      // How far the position is off the path to the first via point, and off
      // the path onward from this one.
      const double inbound_detour =
          direct + ComputeCost(to_, first) - first_cost;
      if (inbound_detour <= kRoundingCost && onward > kRoundingCost) break;
      const double slack =
          2 * GetToleranceCells(index) * cell_cost + kRoundingCost;
      const bool backed_up =
          ComputeCost(via, from_) + direct <= onward + kRoundingCost;
      const bool is_plain =
          first_cost <= direct || inbound_detour > slack || onward <= slack / 2;
      if (!backed_up && is_plain &&
          IsOnPathToNextStop(index, via, onward,
                             std::min(slack, inbound_detour - 1))) {
        return index + 1;
      }
      // On lanes, it is enough to lie on the cheapest path between the
      // positions.
      if (cell_cost == 0 && via_cost + onward <= direct + kRoundingCost)
        between_count = index + 1;
    }
    return between_count;
  }

  bool StaysOnEdge() const {
    return to_[0].on_edge() &&
           std::ranges::count(from_, to_[0].edge, &Waypoint::edge) > 0;
  }
  bool SharesLaneWithVia() const {
    const Waypoint& via = resolved_trip_.via()[0].waypoints[0];
    return via.on_edge() && std::minmax(via.entry, via.exit) ==
                                std::minmax(to_[0].entry, to_[0].exit);
  }

  // By straight lines, which spares searches and does not depend on closures.
  bool IsViaNearby(double max_detour) const {
    const Point from = GetPoint(map_, from_[0]);
    const Point to = GetPoint(map_, to_[0]);
    const GridSpec* grid = map_.grid_spec();
    const double limit = max_detour * Distance(from, to) +
                         (grid != nullptr ? kTurnCells * grid->resolution : 0) +
                         2 * resolved_trip_.via()[0].tolerance();
    return std::ranges::any_of(
        resolved_trip_.via()[0].waypoints, [&](const Waypoint& waypoint) {
          const Point via = GetPoint(map_, waypoint);
          return Distance(from, via) + Distance(via, to) <= limit;
        });
  }

  // Whether one edge, which may have closed behind the vehicle, joins the two
  // positions and avoids the via point.
  bool MayHaveCrossedClosure() const {
    if (map_.graph_spec() == nullptr ||
        std::ranges::count(resolved_trip_.via()[0].waypoints,
                           Waypoint::AtNode(to_[0].entry)) > 0) {
      return false;
    }
    const GraphField& field = AsGraph(field_);
    return std::ranges::any_of(
        field.map().GetArcs<Direction::kForward>(from_[0].exit),
        [&](const Graph::Arc& arc) {
          return arc.node == to_[0].entry &&
                 field.GetEdgeRun(arc.edge).cost == kInfinite &&
                 !std::isinf(field.map().GetMapCost(arc.edge));
        });
  }

  // An edge that only the via point leads to.
  bool LeavesViaNode() const {
    return to_.size() == 1 && to_[0].on_edge() &&
           std::ranges::count(resolved_trip_.via()[0].waypoints,
                              Waypoint::AtNode(to_[0].entry)) > 0;
  }

  // The vehicle was beside the via point, and now moves from it towards the
  // next stop.
  bool IsDepartingNearVia() const {
    const Stop& stop = resolved_trip_.via()[0];
    if (map_.grid_spec() == nullptr || stop.location.tolerance) return false;
    const Point via = GetPoint(map_, stop.waypoints[0]);
    const Point from = GetPoint(map_, from_[0]);
    const Point to = GetPoint(map_, to_[0]);
    const double gap = Distance(from, via);
    const double outward =
        (from.x - via.x) * (to.x - from.x) + (from.y - via.y) * (to.y - from.y);
    if (gap > GetToleranceCells(0) * map_.grid_spec()->resolution ||
        Distance(to, via) <= gap ||
        outward > kBackingCosine * gap * Distance(from, to) ||
        AsGrid(field_).GetLineCost(from_[0].exit, stop.waypoints[0].exit) ==
            kInfinite) {
      return false;
    }
    const std::vector<Waypoint> next = GetTargets(1);
    return ComputeCost(to_, next) < ComputeCost(from_, next);
  }

  // Whether the position is within `slack` of a cheapest path from `via`, which
  // costs `onward` to leave for it, to the next stop.
  bool IsOnPathToNextStop(size_t index, Alternatives via, double onward,
                          double slack) const {
    if (IsOnIncumbentLink(index + 1)) return true;
    const std::vector<Waypoint> next = GetTargets(index + 1);
    return onward + ComputeCost(to_, next) - ComputeCost(via, next) <= slack;
  }

  bool IsOnIncumbentLink(size_t stage) const {
    if (stage >= incumbent_links_.size() ||
        incumbent_links_[stage]->leg->incumbent() == nullptr)
      return false;
    Path path = *incumbent_links_[stage]->leg->incumbent();
    return std::ranges::any_of(to_, [&](const Waypoint& position) {
      return position.on_edge()
                 ? std::ranges::count(path.runs, position.edge, &Run::arc) > 0
                 : position.exit != path.end() &&
                       field_.Advance(path, position.exit).has_value();
    });
  }

  // The open waypoints of via point `index` or, after the last, of the goals.
  std::vector<Waypoint> GetTargets(size_t index) const {
    std::vector<Waypoint> targets;
    for (const Stop& stop : index < resolved_trip_.via().size()
                                ? resolved_trip_.via().subspan(index, 1)
                                : std::span(*resolved_trip_.goals())) {
      const Waypoints open = SelectOpenWaypoints(field_, stop);
      targets.insert(targets.end(), open.begin(), open.end());
    }
    return targets;
  }

  // Of a step at the waypoint; 0 on a graph.
  double GetCellCost(const Waypoint& waypoint) const {
    if (map_.grid_spec() == nullptr) return 0;
    const Weight weight = AsGrid(field_).weight(waypoint.exit);
    return static_cast<double>(GetStepCost(weight, weight, /*diagonal=*/false));
  }
  double GetToleranceCells(size_t index) const {
    if (map_.grid_spec() == nullptr) return 0;
    const double resolution = map_.grid_spec()->resolution;
    return resolved_trip_.via()[index].location.tolerance.value_or(std::max(
               kDefaultToleranceCells * resolution, kDefaultToleranceMetres)) /
           resolution;
  }

  // The least cost, in fixed point. Infinity if there is no path, or if a bound
  // shows the cost to be over `limit`.
  double ComputeCost(Alternatives from, Alternatives to,
                     double limit = kClosed) const {
    if (from.empty() || to.empty()) return kClosed;
    std::vector<LegChain::Stage> stages = {{{from.begin(), from.end()}},
                                           {{to.begin(), to.end()}}};
    std::vector<Waypoint>& goals = stages[1].waypoints;
    std::sort(goals.begin(), goals.end());
    goals.erase(std::unique(goals.begin(), goals.end()), goals.end());
    LegChain chain(probe_context_);
    chain.RebuildLinks(stages, {}, 0, {});
    chain.Refresh(0);
    if (static_cast<double>(chain.EstimateCost()) > limit) return kClosed;
    while (!chain.settled()) {
      if (!chain.RunSlice(slice_budget_)) return kClosed;
    }
    const Cost cost = chain.SelectRoute().cost;
    return cost == kInfinite ? kClosed : static_cast<double>(cost);
  }

  const PlanningContext probe_context_;
  const Field& field_;
  const Map& map_;
  const ResolvedTrip& resolved_trip_;
  Alternatives from_;
  Alternatives to_;
  std::span<const LegChain::Link* const> incumbent_links_;
  mutable SliceBudget slice_budget_{.expansions_left = kMaxProbeExpansions};
};

}  // namespace

size_t CountSkippedVia(const PlanningContext& planning_context,
                       const ResolvedTrip& before,
                       std::span<const Waypoint> position,
                       std::span<const LegChain::Link* const> incumbent_links) {
  const bool is_station = position.size() > 1 && !position[0].on_edge();
  if (is_station || std::ranges::equal(position, before.positions())) return 0;
  return ViaProgress(planning_context, before, position, incumbent_links)
      .CountSkipped();
}

}  // namespace replan

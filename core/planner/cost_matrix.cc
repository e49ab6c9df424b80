#include "core/planner/cost_matrix.h"

#include <algorithm>
#include <limits>
#include <type_traits>
#include <utility>

#include "core/base/budget.h"
#include "core/base/status_macros.h"
#include "core/heuristics/estimator.h"
#include "core/kernels/distances.h"
#include "core/model/limits.h"
#include "core/planner/catalog.h"
#include "core/planner/stop.h"

namespace replan {
namespace {

constexpr double kNoRouteCost = std::numeric_limits<double>::infinity();

// One way to leave a start, or to reach a goal.
struct Access {
  // Of the start or goal.
  size_t index = 0;
  // Any one of these.
  std::vector<NodeId> nodes;
  // Of the part of an edge between the nodes and the location.
  double part_cost = 0;
  // It ends within the goal's tolerance, and counts only if the goal itself
  // cannot be reached.
  bool is_fallback = false;
};

struct MatrixJob {
  // Keeps the snapshot's map alive.
  std::shared_ptr<const Map> map;
  std::shared_ptr<const Snapshot> snapshot;
  std::vector<Access> starts;
  std::vector<Access> goals;
  size_t goal_count = 0;
  // One row per start: what is known without a search.
  std::vector<double> costs;
  double speed = 1;
};

// Searches in `kDirection` from each access on one side to every node on the
// other. An estimate to their groups as a whole stays consistent.
template <typename F, Direction kDirection, typename Distances>
class MatrixSearch final : public CostMatrix {
 public:
  explicit MatrixSearch(MatrixJob job)
      : job_(std::move(job)),
        field_(static_cast<const F&>(*job_.snapshot->field)) {
    if (std::ranges::any_of(job_.goals, &Access::is_fallback)) {
      fallback_costs_.assign(job_.costs.size(), kNoRouteCost);
    }
    std::vector<NodeId> nodes;
    for (const Access& target : targets()) {
      for (const NodeId node : target.nodes) {
        if (!field_.IsNodeOpen(node)) continue;
        ends_.push_back({node, &target});
        nodes.push_back(node);
      }
    }
    std::ranges::sort(nodes);
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    // With targets all over the map, an estimate costs more than it saves.
    if (nodes.size() > kMaxEstimatedTargets) return;
    estimate_.emplace().SetTargets(field_, job_.snapshot->landmark_heuristic,
                                   Heuristic::kDefault, nodes, kDirection);
  }

  bool Run(Clock::time_point pause_at) override {
    Budget budget(pause_at);
    while (source_ < sources().size() && Search(budget)) {
      ++source_;
      begun_ = false;
      if (budget.IsDeadlineReached()) break;
    }
    expansions_ += budget.spent();
    if (source_ < sources().size()) return false;
    for (size_t i = 0; i < fallback_costs_.size(); ++i) {
      if (job_.costs[i] == kNoRouteCost) job_.costs[i] = fallback_costs_[i];
    }
    return true;
  }

  const std::vector<double>& costs() const override { return job_.costs; }
  uint64_t map_revision() const override { return job_.snapshot->revision; }
  uint64_t searches() const override { return source_; }
  uint64_t expansions() const override { return expansions_; }
  size_t GetSearchStateBytes() const override {
    return distances_.bytes() + ends_.size() * sizeof(End) +
           (job_.costs.size() + fallback_costs_.size()) * sizeof(double);
  }

 private:
  static constexpr bool kForward = kDirection == Direction::kForward;
  static constexpr size_t kMaxEstimatedTargets = 8;

  // An open node of a target.
  struct End {
    NodeId node;
    const Access* target;
  };

  const std::vector<Access>& sources() const {
    return kForward ? job_.starts : job_.goals;
  }
  const std::vector<Access>& targets() const {
    return kForward ? job_.goals : job_.starts;
  }

  bool Search(Budget& budget) {
    if (!std::exchange(begun_, true)) {
      distances_.SetSources(field_, estimate_ ? &*estimate_ : nullptr,
                            sources()[source_].nodes);
      end_ = 0;
    }
    for (; end_ < ends_.size(); ++end_) {
      const std::optional<Cost> cost =
          distances_.GetDistanceTo(ends_[end_].node, budget);
      if (!cost) return false;
      if (*cost < kInfinite) Record(ends_[end_], *cost);
    }
    return true;
  }

  void Record(const End& end, Cost cost) {
    const Access& start = kForward ? sources()[source_] : *end.target;
    const Access& goal = kForward ? *end.target : sources()[source_];
    double& minimum =
        (goal.is_fallback
             ? fallback_costs_
             : job_.costs)[start.index * job_.goal_count + goal.index];
    minimum = std::min(minimum, (start.part_cost + ToUserUnits(end.node, cost) +
                                 goal.part_cost) /
                                    job_.speed);
  }

  double ToUserUnits(NodeId node, Cost cost) const {
    if constexpr (std::is_same_v<F, GridField>) {
      return static_cast<double>(cost) / GetUnitsPerCell(0) *
             field_.map().resolution();
    } else {
      // Each edge is rounded, to one unit at least, which shows in a small sum.
      constexpr Cost kMinUntracedCost = 1 << 22;
      if (cost < kMinUntracedCost)
        return field_.GetCost(distances_.TracePath(node).runs);
      return static_cast<double>(cost) / field_.map().units();
    }
  }

  MatrixJob job_;
  const F& field_;
  // Empty unless a goal has a tolerance.
  std::vector<double> fallback_costs_;
  std::vector<End> ends_;
  std::optional<Estimator<F>> estimate_;
  Distances distances_;
  size_t source_ = 0;
  bool begun_ = false;
  size_t end_ = 0;
  uint64_t expansions_ = 0;
};

template <typename F, Direction kDirection>
std::unique_ptr<CostMatrix> MakeMatrixSearch(MatrixJob job) {
  if constexpr (std::is_same_v<F, GridField>) {
    // Each target costs a block, which is worthwhile unless they are this
    // dense.
    constexpr size_t kMinCellsPerTarget = 16;
    if (static_cast<const F&>(*job.snapshot->field).divides_into_blocks() &&
        std::max(job.starts.size(), job.goals.size()) * kMinCellsPerTarget <=
            job.map->grid_spec()->cells.size()) {
      return std::make_unique<MatrixSearch<F, kDirection, DistancesByBlocks>>(
          std::move(job));
    }
  }
  return std::make_unique<
      MatrixSearch<F, kDirection, DistancesByNodes<F, kDirection>>>(
      std::move(job));
}

template <typename F>
std::unique_ptr<CostMatrix> MakeSearchFromSmallerSide(MatrixJob job) {
  return job.starts.size() <= job.goals.size()
             ? MakeMatrixSearch<F, Direction::kForward>(std::move(job))
             : MakeMatrixSearch<F, Direction::kBackward>(std::move(job));
}

void AddAccesses(const Field& field, size_t index, const Waypoints& waypoints,
                 bool is_start, std::vector<Access>& accesses) {
  Access at_nodes{index};
  for (const Waypoint& waypoint : waypoints) {
    if (!waypoint.on_edge()) {
      at_nodes.nodes.push_back(waypoint.exit);
      continue;
    }
    const double cost = GetExactCost(
        field, is_start ? GetExitPart(waypoint) : GetEntryPart(waypoint));
    if (cost < kNoRouteCost)
      accesses.push_back(
          {index, {is_start ? waypoint.exit : waypoint.entry}, cost});
  }
  if (!at_nodes.nodes.empty()) accesses.push_back(std::move(at_nodes));
}

// For a start that has reached the goal, or has it ahead on the same edge.
double GetDirectCost(const Map& map, const Field& field, const Stop& start,
                     const Stop& goal) {
  double minimum = kNoRouteCost;
  for (const Waypoint& origin : start.waypoints) {
    if (field.IsNodeOpen(origin.exit) && HasReached(map, origin, goal)) {
      minimum = std::min(
          minimum,
          origin.on_edge()
              ? GetExactCost(field, PartialEdge{origin.edge, origin.fraction,
                                                origin.fraction})
              : 0);
    }
    for (const Waypoint& target : goal.waypoints) {
      if (!IsAheadOnEdge(origin, target)) continue;
      minimum = std::min(
          minimum, GetExactCost(field, PartialEdge{origin.edge, origin.fraction,
                                                   target.fraction}));
    }
  }
  return minimum;
}

void SetLocations(std::span<const Stop> starts, std::span<const Stop> goals,
                  MatrixJob& job) {
  const Field& field = *job.snapshot->field;
  job.goal_count = goals.size();
  job.costs.assign(starts.size() * goals.size(), kNoRouteCost);
  for (size_t row = 0; row < starts.size(); ++row) {
    AddAccesses(field, row, starts[row].waypoints, /*is_start=*/true,
                job.starts);
  }
  for (size_t column = 0; column < goals.size(); ++column) {
    const Stop& goal = goals[column];
    const Waypoints open = SelectOpenWaypoints(field, goal);
    if (open.empty() && goal.station) continue;
    AddAccesses(field, column, open.empty() ? goal.waypoints : open,
                /*is_start=*/false, job.goals);
    if (!goal.nearby_nodes.empty())
      job.goals.push_back({column, goal.nearby_nodes, 0, true});
    if (goal.tolerance() == 0 && !goal.waypoints[0].on_edge()) continue;
    for (size_t row = 0; row < starts.size(); ++row) {
      job.costs[row * goals.size() + column] =
          GetDirectCost(*job.map, field, starts[row], goal) / job.speed;
    }
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<CostMatrix>> CostMatrix::Create(
    LiveMap& map, std::span<const Location> starts,
    std::span<const Location> goals, const std::optional<Vehicle>& vehicle) {
  if (starts.size() * goals.size() > limits::kMatrixEntries) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "a matrix of ", starts.size(), " x ", goals.size(),
        " is over the limit of ", limits::kMatrixEntries, " entries"));
  }
  MatrixJob job{map.map()};
  const bool on_grid = job.map->grid_spec() != nullptr;
  REPLAN_RETURN_IF_ERROR(CheckOptions({.vehicle = vehicle}, on_grid));
  if (starts.empty()) return InvalidArgument("starts must not be empty");
  if (goals.empty()) return InvalidArgument("goals must not be empty");
  const absl::StatusOr<VehicleKind> kind =
      vehicle ? job.map->GetVehicleKind(*vehicle) : VehicleKind();
  if (!kind.ok()) return AddErrorContext(kind.status(), "vehicle");
  std::vector<Stop> start_stops;
  for (const Location& start : starts) {
    absl::StatusOr<Stop> stop = ResolvePosition(*job.map, *kind, start);
    if (!stop.ok())
      return AddErrorContext(stop.status(), "starts[", start_stops.size(), "]");
    start_stops.push_back(*std::move(stop));
  }
  REPLAN_ASSIGN_OR_RETURN(const std::vector<Stop> goal_stops,
                          ResolveTargets(*job.map, *kind, goals, "goals"));
  REPLAN_ASSIGN_OR_RETURN(const auto cost_cache, map.GetCostCache(vehicle));
  job.snapshot = cost_cache->GetLatestSnapshot();
  if (vehicle && vehicle->max_speed > 0) job.speed = vehicle->max_speed;
  SetLocations(start_stops, goal_stops, job);
  return on_grid ? MakeSearchFromSmallerSide<GridField>(std::move(job))
                 : MakeSearchFromSmallerSide<GraphField>(std::move(job));
}

}  // namespace replan

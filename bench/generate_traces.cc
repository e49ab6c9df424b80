#include "bench/generate_traces.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <span>
#include <utility>

#include "bench/baseline.h"

namespace replan::bench {
namespace {

Trip MakeTrip(Location start, Location goal) {
  return {.position = std::move(start), .goals = {std::move(goal)}};
}

// Temporary changes, oldest first.
class ChangeWindow {
 public:
  explicit ChangeWindow(size_t max_size) : max_size_(max_size) {}

  void Add(const Target& target, Effect effect, std::vector<Change>& changes) {
    if (targets_.size() == max_size_) {
      changes.push_back({.target = targets_[0], .effect = Effect::Clear()});
      targets_.pop_front();
    }
    targets_.push_back(target);
    changes.push_back({.target = target, .effect = effect});
  }

 private:
  size_t max_size_;
  std::deque<Target> targets_;
};

// Returns a step's changes, given its index and the remaining route.
using ChangesAhead =
    std::function<std::vector<Change>(int, std::span<const uint32_t>)>;

// Drives about three quarters of the route in `steps` equal moves.
TraceTrip GenerateTraceTrip(Baseline& baseline, Trip update, int steps,
                            const ChangesAhead& changes_ahead) {
  constexpr size_t kMinStepsAhead = 4;
  const Location goal = update.goals[0];
  TraceTrip trip;
  std::vector<uint32_t> route;
  size_t stride = 0;
  baseline.ClearChanges();
  for (int step = 1;; ++step) {
    baseline.Apply(update.changes);
    Baseline::Answer answer = baseline.Plan(*update.position, goal);
    trip.steps.push_back({std::move(update), answer.cost});
    if (answer.cost) route = std::move(answer.vertices);
    if (step == 1) stride = route.size() * 3 / 4 / steps + 1;
    // Without a route the vehicle waits.
    const size_t moved = answer.cost ? stride : 0;
    if (step > steps || route.size() < moved + kMinStepsAhead) return trip;
    route.erase(route.begin(), route.begin() + moved);
    update = {.position = baseline.GetLocation(route[0]),
              .changes = changes_ahead(step, route)};
  }
}

CellRect GenerateRect(const GridSpec& spec, Cell centre, int max_side,
                      Random& random) {
  const int width = random.DrawInteger(1, max_side);
  const int height = random.DrawInteger(1, max_side);
  return {std::clamp<int>(centre.x - width / 2, 0, spec.width - width),
          std::clamp<int>(centre.y - height / 2, 0, spec.height - height),
          static_cast<uint32_t>(width), static_cast<uint32_t>(height)};
}

bool IsNear(const CellRect& rect, Cell cell, int margin) {
  return cell.x >= rect.x - margin && cell.y >= rect.y - margin &&
         cell.x < rect.x + static_cast<int>(rect.width) + margin &&
         cell.y < rect.y + static_cast<int>(rect.height) + margin;
}

Trip MakeLongestTrip(std::span<const Cell> cells) {
  const Cell start = cells[0];
  return MakeTrip({start}, {std::ranges::max(cells, {}, [&](Cell cell) {
                    return std::abs(cell.x - start.x) +
                           std::abs(cell.y - start.y);
                  })});
}

}  // namespace

Trace GenerateGridTrace(const Map& grid, Incidents incidents, Random& random,
                        const std::optional<Vehicle>& vehicle) {
  constexpr int kTrips = 4;
  constexpr int kSteps = 30;
  constexpr int kCandidates = 6;
  const GridSpec& spec = *grid.grid_spec();
  const auto baseline = Baseline::Create(grid, vehicle);
  const std::vector<Cell> ends =
      SampleCells(spec, kTrips * kCandidates, random, vehicle);
  const bool traffic = incidents == Incidents::kTraffic;
  const bool near = incidents == Incidents::kNear;
  const int max_side = traffic ? 24 : 8;
  const int clearance =
      vehicle ? static_cast<int>(vehicle->radius / spec.resolution) + 1 : 0;
  const auto cell_of = [&](uint32_t vertex) {
    return std::get<Cell>(baseline->GetLocation(vertex).place);
  };

  Trace trace;
  for (int i = 0; i < kTrips; ++i) {
    ChangeWindow change_window(near ? 8 : 40);
    const auto changes_ahead = [&](int step, std::span<const uint32_t> route) {
      std::vector<Change> changes;
      const auto drop = [&](Cell centre) {
        const CellRect rect = GenerateRect(spec, centre, max_side, random);
        if (traffic) {
          change_window.Add(rect, Effect::Factor(random.DrawInteger(2, 8)),
                            changes);
        } else if (!IsNear(rect, cell_of(route.front()), clearance) &&
                   !IsNear(rect, cell_of(route.back()), clearance)) {
          change_window.Add(rect, Effect::Blocked(), changes);
        }
      };
      const int last = static_cast<int>(route.size()) - 1;
      if (near) {
        drop(cell_of(
            route[std::min(clearance + random.DrawInteger(8, 24), last)]));
        return changes;
      }
      if (step % 2 == 1) drop(cell_of(route[random.DrawInteger(0, last)]));
      while (changes.size() < 5) {
        drop({random.DrawInteger(0, spec.width - 1),
              random.DrawInteger(0, spec.height - 1)});
      }
      return changes;
    };
    const auto candidates =
        std::span(ends).subspan(i * kCandidates, kCandidates);
    trace.trips.push_back(GenerateTraceTrip(
        *baseline, MakeLongestTrip(candidates), kSteps, changes_ahead));
  }
  return trace;
}

Trace GenerateLaneTrace(const Map& graph, Random& random) {
  constexpr int kTrips = 25;
  constexpr int kSteps = 8;
  const GraphSpec& spec = *graph.graph_spec();
  const auto baseline = Baseline::Create(graph);
  const auto lane = [&](uint32_t from, uint32_t to) {
    return Step{baseline->GetLocation(from), baseline->GetLocation(to)};
  };
  const auto any_node = [&] {
    return baseline->GetLocation(
        random.DrawInteger(0, spec.node_ids.size() - 1));
  };

  Trace trace;
  for (int i = 0; i < kTrips; ++i) {
    ChangeWindow closures(3);
    ChangeWindow jams(200);
    const auto jam = [&](const Step& step, std::vector<Change>& changes) {
      jams.Add(step, Effect::Factor(random.DrawInteger(2, 8)), changes);
    };
    const auto jam_anywhere = [&](int count, std::vector<Change>& changes) {
      while (count-- > 0) {
        const GraphSpec::Edge& edge = random.DrawItem(spec.edges);
        jam(lane(edge.from, edge.to), changes);
      }
    };
    const auto changes_ahead = [&](int, std::span<const uint32_t> route) {
      const int last = static_cast<int>(route.size()) - 2;
      const int closed = random.DrawInteger(1, std::min(last, 20));
      const int jammed = random.DrawInteger(0, last);
      std::vector<Change> changes;
      jam_anywhere(5, changes);
      jam(lane(route[jammed], route[jammed + 1]), changes);
      closures.Add(lane(route[closed], route[closed + 1]), Effect::Blocked(),
                   changes);
      return changes;
    };
    Trip first{.position = any_node(), .goals = {any_node()}};
    jam_anywhere(200, first.changes);
    trace.trips.push_back(
        GenerateTraceTrip(*baseline, std::move(first), kSteps, changes_ahead));
  }
  return trace;
}

Trace GenerateProblems(const Map& grid, int count, Random& random) {
  const auto baseline = Baseline::Create(grid);
  const auto ends = SampleCells(*grid.grid_spec(), 2 * count, random);
  Trace trace;
  for (int i = 0; i < count; ++i) {
    const Location start{ends[2 * i]};
    const Location goal{ends[2 * i + 1]};
    trace.trips.push_back(
        {{{MakeTrip(start, goal), baseline->Plan(start, goal).cost}}});
  }
  return trace;
}

FleetWorkload GenerateFleet(const Map& grid, int vehicles, Random random) {
  constexpr int kClosures = 12;
  const GridSpec& spec = *grid.grid_spec();
  const auto baseline = Baseline::Create(grid);
  const std::vector<Cell> ends = SampleCells(spec, 2 * vehicles, random);
  FleetWorkload fleet;
  for (int i = 0; i < vehicles; ++i) {
    fleet.trips.push_back(MakeTrip({ends[2 * i]}, {ends[2 * i + 1]}));
  }
  ChangeWindow closures(4);
  for (int i = 0; i < kClosures; ++i) {
    const Trip& trip = random.DrawItem(fleet.trips);
    const Location location = baseline->GetLocation(random.DrawItem(
        baseline->Plan(*trip.position, trip.goals[0]).vertices));
    closures.Add(GenerateRect(spec, std::get<Cell>(location.place), 8, random),
                 Effect::Blocked(), fleet.changes);
  }
  return fleet;
}

}  // namespace replan::bench

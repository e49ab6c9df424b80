#ifndef REPLAN_BENCH_BASELINE_H_
#define REPLAN_BENCH_BASELINE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/map/map.h"
#include "core/model/change.h"
#include "core/model/options.h"

namespace replan::bench {

// Boost.Graph on a compressed sparse row graph, searching from scratch each
// time: astar_search with the octile distance on an 8-connected grid, and
// dijkstra_shortest_paths on a lane graph. Both stop at the goal. It also
// supplies the optimal costs in generated workloads.
class Baseline {
 public:
  struct Answer {
    // Unset if there is no route.
    std::optional<double> cost;
    // From the start to the goal.
    std::vector<uint32_t> vertices;
  };

  // The map must outlive it.
  static std::unique_ptr<Baseline> Create(
      const Map& map, const std::optional<Vehicle>& vehicle = {});
  virtual ~Baseline() = default;

  virtual std::string name() const = 0;
  // Locations are Cells on a grid and NodeRefs on a graph.
  virtual Answer Plan(const Location& start, const Location& goal) = 0;
  virtual Location GetLocation(uint32_t vertex) const = 0;

  // One layer that blocks, scales or clears: CellRects on a grid, Steps on a
  // graph.
  void Apply(std::span<const Change> changes);
  void ClearChanges();

 private:
  virtual void Set(const Target& target, const Effect& effect) = 0;

  std::vector<Target> changed_;
};

}  // namespace replan::bench

#endif  // REPLAN_BENCH_BASELINE_H_

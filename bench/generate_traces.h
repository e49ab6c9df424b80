#ifndef REPLAN_BENCH_GENERATE_TRACES_H_
#define REPLAN_BENCH_GENERATE_TRACES_H_

#include <optional>
#include <vector>

#include "bench/generate_maps.h"
#include "core/formats/trace.h"

// Workloads whose routes and costs come from the baseline, so that they do not
// depend on the planner under test.
namespace replan::bench {

enum class Incidents {
  // Each step adds an obstacle just ahead and removes an old one.
  kNear,
  // Obstacles are added and removed anywhere; on the route every other step.
  kFar,
  // The same, with larger zones that cost 2 to 8 times as much.
  kTraffic,
};

Trace GenerateGridTrace(const Map& grid, Incidents incidents, Random& random,
                        const std::optional<Vehicle>& vehicle = {});

// Each trip starts among 200 congested lanes. At each step a lane ahead closes
// and an old one opens, one on the route congests, and so do five anywhere.
Trace GenerateLaneTrace(const Map& graph, Random& random);

// Trips of one step, with no changes.
Trace GenerateProblems(const Map& grid, int count, Random& random);

struct FleetWorkload {
  std::vector<Trip> trips;
  // Each closes a location on some vehicle's route, or reopens an earlier one.
  std::vector<Change> changes;
};
FleetWorkload GenerateFleet(const Map& grid, int vehicles, Random random);

}  // namespace replan::bench

#endif  // REPLAN_BENCH_GENERATE_TRACES_H_

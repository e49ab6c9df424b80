#ifndef REPLAN_BENCH_REPLAY_H_
#define REPLAN_BENCH_REPLAY_H_

#include <memory>
#include <string>

#include "bench/inputs.h"
#include "bench/measure.h"
#include "core/planner/planner.h"

namespace replan::bench {

// In microseconds. A trip's first plan is recorded apart from its replans.
struct ReplayTimes {
  Samples first_plans;
  Samples replans;
  Samples first_expansions;
  Samples replan_expansions;
  // Each found route's cost divided by the optimal cost.
  Samples cost_ratios;
};

// Times a workload on Replan and on the baseline, and fails on a wrong cost.
class Replayer {
 public:
  // Loads the input and prepares its map, neither of which is timed.
  explicit Replayer(const Input& input);

  const Workload& workload() const { return workload_; }
  const std::shared_ptr<LiveMap>& live_map() const { return live_map_; }

  // A first plan is Planner::Create and Plan; a replan is Update and Plan.
  ReplayTimes RunOnReplan(Algorithm algorithm, int repeat) const;
  // Only the searches are timed: at most `searches` replans and as many first
  // plans, evenly spread.
  ReplayTimes RunOnBaseline(int searches) const;

 private:
  void Check(Algorithm algorithm, const RouteSummary& route,
             const TraceTrip& trip, const TraceStep& step) const;

  std::string name_;
  Workload workload_;
  std::shared_ptr<LiveMap> live_map_;
  // Keeps the map's data for this kind of vehicle alive between trips.
  std::unique_ptr<Planner> resident_;
};

}  // namespace replan::bench

#endif  // REPLAN_BENCH_REPLAY_H_

#include <memory>

#include "absl/strings/match.h"
#include "bench/replay.h"
#include "bench/suites.h"
#include "bench/table.h"
#include "core/planner/catalog.h"

namespace replan::bench {
namespace {

struct AnytimeTimes {
  Samples to_first_route;
  Samples first_bounds;
  Samples to_optimum;
};

void TimeAnytimeTrip(const Replayer& replayer, const TraceStep& step,
                     Algorithm algorithm, AnytimeTimes& times) {
  Trip trip = step.update;
  trip.options = {.algorithm = algorithm, .epsilon = 3, .epsilon_step = 0.5};
  std::unique_ptr<Planner> planner;
  Route route;
  auto progress = Planner::Progress::kWorking;
  const double first = MeasureMicros([&] {
    planner = CheckOk(Planner::Create(replayer.live_map(), trip));
    planner->StartAnswer(kNoDeadline);
    while (progress == Planner::Progress::kWorking) {
      progress = planner->Run(kNoDeadline);
    }
    route = planner->TakeRoute();
  });
  // The first route has the same guarantee as weighted A*.
  CheckOk(CheckGuarantee(Algorithm::kWeightedAStar, route, step.cost));
  times.to_first_route.Add(first);
  times.first_bounds.Add(route.bound.value_or(1));

  times.to_optimum.Add(first + MeasureMicros([&] {
                         while (progress != Planner::Progress::kSettled) {
                           progress = planner->Run(kNoDeadline);
                         }
                         route = planner->TakeRoute();
                       }));
  CheckOk(CheckGuarantee(algorithm, route, step.cost));
}

}  // namespace

void MeasureAnytime(Run& run) {
  const Table table(
      "Mean microseconds from a trip's start, with epsilon falling from 3 by "
      "0.5.",
      {{"Input", 28}, {"Algorithm", 12}, "First route", "Its bound", "Optimum"},
      2);
  for (const Input& input : ListGridTraces(run.data)) {
    if (!absl::StartsWith(input.name, "far-") ||
        !run.MatchesFilter(input.name)) {
      continue;
    }
    const Replayer replayer(input);
    for (const Algorithm algorithm :
         run.GetAlgorithmsOr({Algorithm::kAraStar})) {
      AnytimeTimes times;
      for (int pass = 0; pass < run.repeat; ++pass) {
        for (const TraceTrip& trip : replayer.workload().trace.trips) {
          TimeAnytimeTrip(replayer, trip.steps[0], algorithm, times);
        }
      }
      run.Record("first-route", input.name, algorithm,
                 times.to_first_route.Mean());
      run.Record("optimum", input.name, algorithm, times.to_optimum.Mean());
      table.PrintRow({input.name,
                      std::string(GetAlgorithmInfo(algorithm).title),
                      FormatNumber(times.to_first_route.Mean()),
                      FormatNumber(times.first_bounds.Mean()),
                      FormatNumber(times.to_optimum.Mean())});
    }
  }
}

}  // namespace replan::bench

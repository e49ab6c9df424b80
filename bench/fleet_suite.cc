#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bench/baseline.h"
#include "bench/generate_traces.h"
#include "bench/inputs.h"
#include "bench/measure.h"
#include "bench/suites.h"
#include "bench/table.h"
#include "core/planner/catalog.h"
#include "core/planner/planner.h"

namespace replan::bench {
namespace {

constexpr int kVehicles = 1000;

struct FleetTimes {
  Samples changes;
  Samples sessions_replanned;
  Samples baseline_searches;
};

// After each change, runs the baseline for a sample of the vehicles, which both
// times it and checks their routes.
void SampleBaseline(const Map& map, const FleetWorkload& fleet,
                    const std::vector<std::vector<RouteSummary>>& answers,
                    Algorithm algorithm, int searches, FleetTimes& times) {
  const auto baseline = Baseline::Create(map);
  size_t applied = 0;
  for (int i = 0; i < searches; ++i) {
    const size_t round = i * fleet.changes.size() / searches;
    while (applied <= round) baseline->Apply({&fleet.changes[applied++], 1});
    const Trip& trip = fleet.trips[i % kVehicles];
    Baseline::Answer answer;
    times.baseline_searches.Add(MeasureMicros(
        [&] { answer = baseline->Plan(*trip.position, trip.goals[0]); }));
    CheckOk(
        CheckGuarantee(algorithm, answers[round][i % kVehicles], answer.cost));
  }
}

FleetTimes TimeFleet(const std::shared_ptr<const Map>& map,
                     const FleetWorkload& fleet, Algorithm algorithm,
                     int baseline_searches) {
  const auto live_map = std::make_shared<LiveMap>(map);
  std::vector<std::unique_ptr<Planner>> planners;
  for (Trip trip : fleet.trips) {
    trip.options = {.algorithm = algorithm};
    planners.push_back(CheckOk(Planner::Create(live_map, trip)));
  }
  live_map->Prepare();
  for (const auto& planner : planners) planner->Plan();

  FleetTimes times;
  std::vector<std::vector<RouteSummary>> answers;
  for (const Change& change : fleet.changes) {
    int replanned = 0;
    times.changes.Add(MeasureMicros([&] {
      CheckOk(live_map->Update({&change, 1}));
      for (const auto& planner : planners) {
        if (!planner->Sync()) continue;
        planner->Plan();
        ++replanned;
      }
    }));
    times.sessions_replanned.Add(replanned);
    answers.emplace_back();
    for (const auto& planner : planners) {
      answers.back().push_back(planner->summary());
    }
  }
  SampleBaseline(*map, fleet, answers, algorithm, baseline_searches, times);
  return times;
}

}  // namespace

void MeasureFleet(Run& run) {
  const Table table(
      absl::StrCat("Microseconds from one shared change until all 1,000 "
                   "sessions are up to date. Boost's is 1,000 times its mean "
                   "of ",
                   run.baseline_searches, " searches."),
      {{"Input", 28},
       {"Algorithm", 12},
       "Mean",
       "p50",
       "Longest",
       "Replanned",
       {"Boost", 10},
       "Ratio"},
      2);
  for (const Input& input : ListFleetMaps(run.data)) {
    if (!run.MatchesFilter(input.name)) continue;
    const std::shared_ptr<const Map> map = input.load().map;
    const FleetWorkload fleet = GenerateFleet(*map, kVehicles, Random(1));
    for (const Algorithm algorithm :
         run.GetAlgorithmsOr({Algorithm::kDefault})) {
      const FleetTimes times =
          TimeFleet(map, fleet, algorithm, run.baseline_searches);
      const double boost = kVehicles * times.baseline_searches.Mean();
      run.Record("fleet", input.name, algorithm, times.changes.Mean());
      run.Record("fleet", input.name, "boost-a-star", boost);
      table.PrintRow(
          {input.name, std::string(GetAlgorithmInfo(algorithm).title),
           FormatNumber(times.changes.Mean()),
           FormatNumber(times.changes.Percentile(50)),
           FormatNumber(times.changes.Percentile(100)),
           FormatNumber(times.sessions_replanned.Mean()), FormatNumber(boost),
           FormatNumber(boost / times.changes.Mean())});
    }
  }
}

}  // namespace replan::bench

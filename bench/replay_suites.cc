// The suites that replay workloads and differ only in what they report.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "bench/replay.h"
#include "bench/suites.h"
#include "bench/table.h"
#include "core/planner/catalog.h"

namespace replan::bench {
namespace {

struct Comparison {
  std::string caption;
  std::vector<Input> inputs;
  std::vector<Algorithm> algorithms;
  std::string baseline;
  // The names of the results. With no replans, the table shows first plans.
  std::string replan_benchmark;
  std::string first_plan_benchmark;
};

void Compare(const Comparison& comparison, Run& run) {
  const bool replans = !comparison.replan_benchmark.empty();
  std::vector<Table::Column> columns = {
      {"Input", 28}, {"Algorithm", 12}, "Mean",  "p50",
      "p99",         "Expansions",      "Boost", "Ratio"};
  if (replans) columns.insert(columns.end(), {"First plan", "Boost's"});
  const Table table(
      absl::StrCat(comparison.caption, " Boost's mean is of at most ",
                   run.baseline_searches, " of them per input, evenly spread."),
      columns, 2);

  struct Means {
    Samples times;
    Samples ratios;
  };
  std::map<Algorithm, Means> means;
  const auto record = [&](const Input& input, const auto& implementation,
                          const ReplayTimes& times) {
    run.Record(comparison.replan_benchmark, input.name, implementation,
               times.replans.Mean());
    run.Record(comparison.first_plan_benchmark, input.name, implementation,
               times.first_plans.Mean());
  };
  for (const Input& input : comparison.inputs) {
    if (!run.MatchesFilter(input.name)) continue;
    const Replayer replayer(input);
    const ReplayTimes boost = replayer.RunOnBaseline(run.baseline_searches);
    const double boost_mean =
        (replans ? boost.replans : boost.first_plans).Mean();
    record(input, comparison.baseline, boost);
    for (const Algorithm algorithm :
         run.GetAlgorithmsOr(comparison.algorithms)) {
      const ReplayTimes own = replayer.RunOnReplan(algorithm, run.repeat);
      record(input, algorithm, own);
      const Samples& times = replans ? own.replans : own.first_plans;
      const double ratio = boost_mean / times.Mean();
      means[algorithm].times.Add(times.Mean());
      means[algorithm].ratios.Add(ratio);
      table.PrintRow(
          {input.name, std::string(GetAlgorithmInfo(algorithm).title),
           FormatNumber(times.Mean()), FormatNumber(times.Percentile(50)),
           FormatNumber(times.Percentile(99)),
           FormatNumber(
               (replans ? own.replan_expansions : own.first_expansions).Mean()),
           FormatNumber(boost_mean), FormatNumber(ratio),
           FormatNumber(own.first_plans.Mean()),
           FormatNumber(boost.first_plans.Mean())});
    }
  }
  for (const auto& [algorithm, mean] : means) {
    table.PrintRow({"Geometric mean",
                    std::string(GetAlgorithmInfo(algorithm).title),
                    FormatNumber(mean.times.GeometricMean()), "", "", "", "",
                    FormatNumber(mean.ratios.GeometricMean())});
  }
}

}  // namespace

void MeasureTraces(Run& run) {
  std::vector<Input> inputs = ListGridTraces(run.data);
  inputs.push_back(MakeInflatedTrace(run.data));
  Compare({"Microseconds per replan.",
           inputs,
           {Algorithm::kDefault, Algorithm::kDStarLite},
           "boost-a-star",
           "replan",
           "trip-start"},
          run);
}

void MeasureFirstPlans(Run& run) {
  Compare({"Microseconds per first plan, on every tenth problem.",
           ListProblemSets(run.data, 10),
           {Algorithm::kDefault, Algorithm::kAStar},
           "boost-a-star",
           "",
           "first-plan"},
          run);
}

void MeasureLanes(Run& run) {
  Compare({"Microseconds per replan on a lane graph; Boost runs Dijkstra.",
           ListLaneTraces(run.data),
           {Algorithm::kDefault, Algorithm::kDStarLite},
           "boost-dijkstra",
           "lane-replan",
           "lane-route"},
          run);
}

void MeasureAlgorithms(Run& run) {
  std::vector<Algorithm> all;
  for (const AlgorithmInfo& info : ListAlgorithms())
    all.push_back(info.algorithm);
  const char* usual_map =
      run.data.empty() ? "generated_warehouse" : "warehouse_large";
  for (const Input& input : ListGridTraces(run.data)) {
    if (run.only.empty() ? !absl::EndsWith(input.name, usual_map)
                         : !run.MatchesFilter(input.name)) {
      continue;
    }
    const Replayer replayer(input);
    const Table table(
        absl::StrCat("Means on ", input.name,
                     ", in microseconds. Cost is over the optimum, for whole "
                     "routes; a real-time search gives the next few moves."),
        {{"Algorithm", 18},
         "First plan",
         "Expansions",
         "Replan",
         "p99",
         "Expansions",
         "Cost",
         "Worst cost"});
    for (const Algorithm algorithm : run.GetAlgorithmsOr(all)) {
      const ReplayTimes times = replayer.RunOnReplan(algorithm, run.repeat);
      table.PrintRow({std::string(GetAlgorithmInfo(algorithm).title),
                      FormatNumber(times.first_plans.Mean()),
                      FormatNumber(times.first_expansions.Mean()),
                      FormatNumber(times.replans.Mean()),
                      FormatNumber(times.replans.Percentile(99)),
                      FormatNumber(times.replan_expansions.Mean()),
                      FormatNumber(times.cost_ratios.Mean()),
                      FormatNumber(times.cost_ratios.Percentile(100))});
    }
  }
}

}  // namespace replan::bench

#include "bench/targets.h"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "bench/measure.h"
#include "bench/table.h"
#include "core/planner/catalog.h"

namespace replan::bench {
namespace {

enum class Inputs { kAll, kRecorded, kUniform, kWeighted };

constexpr const char* kFastest = "fastest peer";

// Met when the peer's result divided by Replan's is at least `ratio` as a
// geometric mean over the inputs, and at least `each` on every input.
struct SpeedTarget {
  const char* title;
  const char* benchmark;
  Inputs inputs;
  const char* algorithm;
  const char* peer;
  double ratio;
  double each = 0;
};

// clang-format off
constexpr SpeedTarget kSpeedTargets[] = {
    {"D* Lite, all traces", "replan", Inputs::kRecorded, "d-star-lite", "sbpl-ad-star", 50},
    {"Default, uniform traces", "replan", Inputs::kUniform, "default", "warthog-jps", 2, 1},
    {"Default, traffic and inflated", "replan", Inputs::kWeighted, "default", kFastest, 20},
    {"First plan, default", "first-plan", Inputs::kAll, "default", "warthog-jps", 2},
    {"First plan, A*", "first-plan", Inputs::kAll, "a-star", "warthog-a-star", 5},
    {"ARA* to the first route", "first-route", Inputs::kAll, "ara-star", "sbpl-ara-star", 20},
    {"ARA* to the optimum", "optimum", Inputs::kAll, "ara-star", "sbpl-ara-star", 20},
    {"One change, 1,000 sessions", "fleet", Inputs::kAll, "default", kFastest, 10},
    {"Lane graph, replan", "lane-replan", Inputs::kAll, "default", "boost-dijkstra", 50},
    {"Lane graph, new route", "lane-route", Inputs::kAll, "default", "boost-dijkstra", 50},
    {"Small replan over gRPC", "round-trip", Inputs::kAll, "default", "echo", 1 / 1.5},
    {"Time per update with SQLite", "throughput", Inputs::kAll, "sqlite", "memory", 0.8},
};
// clang-format on

using ByImplementation = std::map<std::string, double>;
using ByInput = std::map<std::string, ByImplementation>;

bool MatchesInputs(const std::string& input, Inputs inputs) {
  const bool inflated = absl::StartsWith(input, "inflated-");
  const bool weighted = inflated || absl::StartsWith(input, "traffic-");
  switch (inputs) {
    case Inputs::kAll:
      return true;
    case Inputs::kRecorded:
      return !inflated;
    case Inputs::kUniform:
      return !weighted;
    case Inputs::kWeighted:
      return weighted;
  }
  return false;
}

// `peer` may be a prefix of a name.
std::optional<double> FindPeerResult(const ByImplementation& results,
                                     const std::string& peer) {
  std::optional<double> least;
  for (const auto& [implementation, value] : results) {
    if (peer == kFastest ? !ParseAlgorithm(implementation).ok()
                         : absl::StartsWith(implementation, peer)) {
      least = std::min(least.value_or(value), value);
    }
  }
  return least;
}

// Empty if Replan has no results for the target.
std::vector<std::string> MakeTargetRow(const SpeedTarget& target,
                                       const ByInput& inputs) {
  size_t count = 0;
  Samples ratios;
  Samples boost_ratios;
  bool only_boost = true;
  for (const auto& [input, results] : inputs) {
    const auto own = results.find(target.algorithm);
    if (own == results.end() || !MatchesInputs(input, target.inputs)) continue;
    ++count;
    const std::optional<double> peer = FindPeerResult(results, target.peer);
    const std::optional<double> boost = FindPeerResult(results, "boost-");
    if (peer) ratios.Add(*peer / own->second);
    if (boost) boost_ratios.Add(*boost / own->second);
    only_boost &= peer == boost;
  }
  if (count == 0) return {};
  const bool met = ratios.GeometricMean() >= target.ratio &&
                   ratios.Percentile(0) >= target.each;
  std::string verdict = met ? "met" : "short";
  const bool fastest = target.peer == std::string(kFastest);
  if (ratios.size() < count || (fastest && only_boost)) verdict = "no peer";
  return {target.title,
          target.peer,
          absl::StrCat(ratios.size(), " of ", count),
          absl::StrCat(absl::SixDigits(std::round(target.ratio * 100) / 100)),
          FormatNumber(ratios.GeometricMean()),
          FormatNumber(ratios.Percentile(0)),
          FormatNumber(boost_ratios.GeometricMean()),
          verdict};
}

void PrintLoadTarget(const std::string& input, ByImplementation load) {
  const bool held = load["backlog-growing"] == 0 &&
                    load["updates-per-second"] >= 0.99 * 20'000 &&
                    load["server-peak-mib"] < 1024;
  const char* verdict = load["seconds"] >= 60 ? "met" : "not run long enough";
  if (!held) verdict = "short";
  std::cout << "\n2,000 sessions on " << input
            << " for a minute, with no growing queue, in under 1 GiB: "
            << verdict << ". Ran " << load["seconds"] << " s; p50 "
            << FormatNumber(load["update-p50-us"]) << " us, p99 "
            << FormatNumber(load["update-p99-us"]) << " us, "
            << FormatNumber(load["server-peak-mib"]) << " MiB.\n";
}

void PrintRatioTargets(std::map<std::string, ByInput>& by_benchmark) {
  std::vector<std::vector<std::string>> rows;
  for (const SpeedTarget& target : kSpeedTargets) {
    std::vector<std::string> row =
        MakeTargetRow(target, by_benchmark[target.benchmark]);
    if (!row.empty()) rows.push_back(std::move(row));
  }
  if (rows.empty()) return;
  const Table table(
      "Targets: how many times as fast as the peer, as a geometric mean of "
      "mean times.",
      {{"Work", 30},
       {"Peer", 14},
       "Inputs",
       "Target",
       "Reached",
       "Lowest",
       "To Boost",
       "Verdict"},
      2);
  for (const auto& row : rows) table.PrintRow(row);
}

}  // namespace

void PrintTargets(const std::vector<BenchmarkResult>& results) {
  std::map<std::string, ByInput> by_benchmark;
  for (const BenchmarkResult& result : results) {
    by_benchmark[result.benchmark][result.input][result.implementation] =
        result.value;
  }
  PrintRatioTargets(by_benchmark);
  for (const auto& [input, load] : by_benchmark["load"])
    PrintLoadTarget(input, load);
}

}  // namespace replan::bench

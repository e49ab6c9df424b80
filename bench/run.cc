#include "bench/run.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "bench/measure.h"
#include "bench/targets.h"
#include "core/planner/catalog.h"

namespace replan::bench {

bool Run::MatchesFilter(const std::string& input) {
  const bool matches =
      only.empty() || std::ranges::any_of(only, [&](const auto& part) {
        return absl::StrContains(input, part);
      });
  matched_any |= matches;
  return matches;
}

std::vector<Algorithm> Run::GetAlgorithmsOr(
    std::vector<Algorithm> usual) const {
  if (algorithms.empty()) return usual;
  return algorithms;
}

void Run::Record(const std::string& benchmark, const std::string& input,
                 const std::string& implementation, double value) {
  if (!std::isnan(value))
    results.push_back({benchmark, input, implementation, value});
}

void Run::Record(const std::string& benchmark, const std::string& input,
                 Algorithm algorithm, double value) {
  Record(benchmark, input, std::string(GetAlgorithmInfo(algorithm).name),
         value);
}

int RunSuites(int argc, char** argv, const std::string& description,
              std::span<const Suite> suites) {
  Run run;
  std::vector<std::string> algorithms;
  std::vector<std::string> result_files;
  std::string data;
  std::string save;
  bool generated = false;

  CLI::App app(description);
  app.require_subcommand(1, 0)->fallthrough();
  app.add_option("--data", data, "Directory of public maps and traces")
      ->envname("REPLAN_DATA")
      ->check(CLI::ExistingDirectory);
  app.add_flag("--generated", generated,
               "Use generated inputs, as when there is no such directory");
  const auto add_list = [&](const char* name, auto& list, const char* help) {
    app.add_option(name, list, help)->delimiter(',')->allow_extra_args(false);
  };
  add_list("-o,--only", run.only,
           "Only inputs whose names contain one of these");
  add_list("-a,--algorithm", algorithms, "These instead of the suite's own");
  add_list("--figures", result_files, "Files of results measured elsewhere");
  app.add_option("--baseline", run.baseline_searches,
                 "The most Boost searches to time per input; 0 skips Boost")
      ->capture_default_str()
      ->check(CLI::Range(0, 1'000'000));
  app.add_option("--repeat", run.repeat, "Passes over each input")
      ->capture_default_str()
      ->check(CLI::Range(1, 1'000'000));
  app.add_option("--seconds", run.seconds, "How long to hold a steady load")
      ->capture_default_str()
      ->check(CLI::Range(1, 3600));
  app.add_option("--save", save, "Write the results to this file");
  for (const Suite& suite : suites) {
    app.add_subcommand(suite.name, suite.description);
  }
  CLI11_PARSE(app, argc, argv);

  if (!generated) run.data = data;
  for (const std::string& name : algorithms) {
    run.algorithms.push_back(CheckOk(ParseAlgorithm(name)));
  }
  std::vector<BenchmarkResult> results;
  for (const std::string& file : result_files) {
    std::ranges::move(ReadResults(file), std::back_inserter(results));
  }
  for (const Suite& suite : suites) {
    if (app.got_subcommand(suite.name)) suite.measure(run);
  }
  if (!run.only.empty() && !run.matched_any) Fail("--only matched no input");
  if (!save.empty()) WriteResults(run.results, save);
  results.insert(results.end(), run.results.begin(), run.results.end());
  PrintTargets(results);
  return 0;
}

}  // namespace replan::bench

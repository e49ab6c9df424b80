#ifndef REPLAN_BENCH_RUN_H_
#define REPLAN_BENCH_RUN_H_

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "bench/benchmark_result.h"
#include "core/model/options.h"

namespace replan::bench {

// The command-line options, and the results so far.
struct Run {
  // Whether the input's name passes --only.
  bool MatchesFilter(const std::string& input);
  std::vector<Algorithm> GetAlgorithmsOr(std::vector<Algorithm> usual) const;
  // Ignores NaN, which stands for what was not measured.
  void Record(const std::string& benchmark, const std::string& input,
              const std::string& implementation, double value);
  void Record(const std::string& benchmark, const std::string& input,
              Algorithm algorithm, double value);

  // Empty means generated inputs.
  std::filesystem::path data;
  std::vector<std::string> only;
  std::vector<Algorithm> algorithms;
  // The maximum number of Boost searches per input, evenly spaced.
  int baseline_searches = 100;
  int repeat = 1;
  int seconds = 60;

  std::vector<BenchmarkResult> results;
  bool matched_any = false;
};

struct Suite {
  const char* name;
  const char* description;
  void (*measure)(Run&);
};

// A benchmark program's main(): runs the suites that the command line names,
// then prints the targets that have results.
int RunSuites(int argc, char** argv, const std::string& description,
              std::span<const Suite> suites);

}  // namespace replan::bench

#endif  // REPLAN_BENCH_RUN_H_

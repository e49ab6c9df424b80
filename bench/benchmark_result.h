#ifndef REPLAN_BENCH_BENCHMARK_RESULT_H_
#define REPLAN_BENCH_BENCHMARK_RESULT_H_

#include <filesystem>
#include <string>
#include <vector>

namespace replan::bench {

// One result: mean microseconds, unless `benchmark` has another unit. In a file
// it is a line of these four fields, and # starts a comment:
//
//   replan near-brc202d warthog-jps 29.8
struct BenchmarkResult {
  // replan, first-plan, first-route, optimum, fleet, lane-replan, lane-route,
  // round-trip (a median), load or throughput.
  std::string benchmark;
  std::string input;
  // The name of one of Replan's algorithms, or of a peer.
  std::string implementation;
  double value = 0;
};

std::vector<BenchmarkResult> ReadResults(const std::filesystem::path& path);
void WriteResults(const std::vector<BenchmarkResult>& results,
                  const std::filesystem::path& path);

}  // namespace replan::bench

#endif  // REPLAN_BENCH_BENCHMARK_RESULT_H_

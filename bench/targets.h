#ifndef REPLAN_BENCH_TARGETS_H_
#define REPLAN_BENCH_TARGETS_H_

#include <vector>

#include "bench/benchmark_result.h"

namespace replan::bench {

// Prints each speed target for which Replan has results. A later result
// overrides an earlier one of the same measurement.
void PrintTargets(const std::vector<BenchmarkResult>& results);

}  // namespace replan::bench

#endif  // REPLAN_BENCH_TARGETS_H_

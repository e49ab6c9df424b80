#ifndef REPLAN_BENCH_SUITES_H_
#define REPLAN_BENCH_SUITES_H_

#include "bench/run.h"

// The suites of replan-bench; main.cc says what each one measures.
namespace replan::bench {

void MeasureTraces(Run& run);
void MeasureFirstPlans(Run& run);
void MeasureLanes(Run& run);
void MeasureAlgorithms(Run& run);
void MeasureAnytime(Run& run);
void MeasureFleet(Run& run);
void MeasureSizes(Run& run);

}  // namespace replan::bench

#endif  // REPLAN_BENCH_SUITES_H_

#ifndef REPLAN_BENCH_GRPC_SUITES_H_
#define REPLAN_BENCH_GRPC_SUITES_H_

#include "bench/run.h"

// The suites of replan-bench-grpc; main.cc says what each one measures.
namespace replan::bench {

void MeasureRoundTrip(Run& run);
void MeasureCalls(Run& run);
void MeasureLoad(Run& run);
void MeasureThroughput(Run& run);

// The round trip's baseline runs as this program with this one argument. It
// prints its address, and serves one stream.
inline constexpr char kEchoArgument[] = "--serve-echo";
int ServeEcho();

}  // namespace replan::bench

#endif  // REPLAN_BENCH_GRPC_SUITES_H_

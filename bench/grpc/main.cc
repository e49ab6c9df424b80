#include <string_view>

#include "bench/grpc/suites.h"
#include "bench/run.h"

namespace replan::bench {
namespace {

constexpr Suite kGrpcSuites[] = {
    {"round-trip", "A small replan, beside a bare echo", MeasureRoundTrip},
    {"calls", "Each call and command on small, usual and large inputs",
     MeasureCalls},
    {"throughput", "A fleet at full speed, in memory and on SQLite",
     MeasureThroughput},
    {"load", "2,000 vehicles that report ten times a second", MeasureLoad},
};

}  // namespace
}  // namespace replan::bench

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == replan::bench::kEchoArgument) {
    return replan::bench::ServeEcho();
  }
  return replan::bench::RunSuites(
      argc, argv, "Times replan-server, as a process of its own on loopback.",
      replan::bench::kGrpcSuites);
}

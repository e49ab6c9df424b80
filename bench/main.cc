#include "bench/run.h"
#include "bench/suites.h"

namespace replan::bench {
namespace {

constexpr Suite kSuites[] = {
    {"traces", "Replans under changes, beside Boost's A*", MeasureTraces},
    {"first-plans", "First plans on the .scen sets", MeasureFirstPlans},
    {"anytime", "ARA* to its first route and to the optimum", MeasureAnytime},
    {"fleet", "One shared change, 1,000 sessions", MeasureFleet},
    {"lanes", "A large lane graph, beside Boost's Dijkstra", MeasureLanes},
    {"algorithms", "Every algorithm on the same traces", MeasureAlgorithms},
    {"sizes", "Each operation on small, usual and large inputs", MeasureSizes},
};

}  // namespace
}  // namespace replan::bench

int main(int argc, char** argv) {
  return replan::bench::RunSuites(
      argc, argv,
      "Times the planning library on one thread, and checks its answers.",
      replan::bench::kSuites);
}

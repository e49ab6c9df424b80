// Seeded random histories against real servers, checked by an independent
// model.
//
// REPLAN_HISTORY_OPERATIONS is the number of operations over all
// configurations. REPLAN_HISTORY_SEED is the seed of each configuration's first
// history; the next ones count up from it. Ties between routes can depend on
// timing, so a seed usually, but not always, repeats a history.

#include <array>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "tests/server/harness.h"
#include "tests/server/history_driver.h"

namespace replan::server_test::history {
namespace {

struct Configuration {
  const char* name;
  const char* store;
  int replica_count;
};

constexpr std::array<Configuration, 4> kConfigurations = {{
    {"Memory", "Memory", 1},
    {"Sqlite", "Sqlite", 1},
    {"Postgres", "Postgres", 1},
    {"TwoReplicas", "Postgres", 2},
}};

constexpr int kDefaultOperationCount = 8000;
constexpr int kOperationsPerHistory = 80;
constexpr int kMaxFailureCount = 10;

uint64_t GetEnvironmentNumber(const char* name, uint64_t default_value) {
  const char* const value = std::getenv(name);
  return value != nullptr ? std::stoull(value) : default_value;
}

// What a run of the default length must exercise.
std::vector<std::string> GetRequiredCoverage(const Cluster& cluster) {
  std::vector<std::string> names = {
      // Operations.
      "plan", "cost matrix", "listings", "streamed update", "unary update",
      "reconnect", "replace", "rollback", "replace that shifts a grid",
      "refused map update", "refused replace", "refused session update",
      "shared expiry", "private expiry", "shared renewal", "private renewal",
      "clear of a dormant change", "change that matches nothing",
      // Targets and effects.
      "grid target cells", "grid target area", "grid target step",
      "grid target layer", "graph target edge", "graph target step",
      "graph target node", "graph target area", "graph target station",
      "graph target layer", "shared blocked", "shared factor", "shared cost",
      "shared open", "shared clear", "private blocked", "private factor",
      "private cost", "private open", "private clear",
      // Outcomes and events.
      "OUTCOME_FOUND", "OUTCOME_NO_ROUTE", "OUTCOME_START_BLOCKED",
      "OUTCOME_GOAL_BLOCKED", "OUTCOME_COMMITMENT_BLOCKED",
      "diagnosis with layers", "diagnosis without layers",
      "diagnosis with via_index", "push", "unchanged", "error event",
      "session that does not fit", "via point passed", "commitment lifted",
      // Routes.
      "ALGORITHM_UNSPECIFIED", "ALGORITHM_DIJKSTRA", "ALGORITHM_A_STAR",
      "ALGORITHM_BIDIRECTIONAL_A_STAR", "ALGORITHM_LPA_STAR",
      "ALGORITHM_D_STAR", "ALGORITHM_D_STAR_LITE", "ALGORITHM_JPS",
      "route from cell", "route from node", "route from point",
      "route from on_edge", "route to cell", "route to node", "route to point",
      "route to on_edge", "route to station", "route with radius",
      "route with inflation", "route with allow_unknown",
      "route with vehicle type", "route with load", "route with via points",
      "route with commitment", "route with a repeated committed edge",
      "route that needs tolerance", "route kept by switch_margin"};
  if (cluster.IsDurable()) names.insert(names.end(), {"SIGTERM", "SIGKILL"});
  if (cluster.replica_count() > 1) {
    names.emplace_back("move to another replica");
  }
  return names;
}

// The parameter is an index into kConfigurations.
class History : public ServerTest,
                public ::testing::WithParamInterface<size_t> {};

INSTANTIATE_TEST_SUITE_P(, History,
                         ::testing::Range<size_t>(0, kConfigurations.size()),
                         [](const auto& test) {
                           return kConfigurations[test.param].name;
                         });

TEST_P(History, MatchesTheReferenceModel) {
  const Configuration& configuration = kConfigurations[GetParam()];
  const uint64_t operation_count =
      GetEnvironmentNumber("REPLAN_HISTORY_OPERATIONS", kDefaultOperationCount);
  uint64_t seed = GetEnvironmentNumber("REPLAN_HISTORY_SEED", 1);
  Cluster cluster(GetStoreFlag(configuration.store),
                  configuration.replica_count);
  Coverage coverage;
  int failure_count = 0;
  for (uint64_t started = 0; started < operation_count / kConfigurations.size();
       started += kOperationsPerHistory, ++seed) {
    HistoryDriver driver(cluster, seed * kConfigurations.size() + GetParam(),
                         coverage);
    try {
      driver.CreateMap();
      for (int i = 0; i < kOperationsPerHistory; ++i) driver.RunOperation();
    } catch (const std::exception& error) {
      ADD_FAILURE() << driver.FormatHistory() << configuration.name
                    << " with REPLAN_HISTORY_SEED=" << seed << ": "
                    << error.what();
      ASSERT_LT(++failure_count, kMaxFailureCount);
    }
    driver.DeleteMap();
  }
  std::cout << absl::StrJoin(coverage, ", ", absl::PairFormatter(": ")) << "\n";
  if (operation_count < kDefaultOperationCount || failure_count > 0) return;
  for (const std::string& name : GetRequiredCoverage(cluster)) {
    EXPECT_GT(coverage[name], 0) << "never exercised: " << name;
  }
}

}  // namespace
}  // namespace replan::server_test::history

// Checks every algorithm's guarantee against the oracle, on random maps under
// random changes. REPLAN_SEEDS sets the number of maps.

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "core/planner/catalog.h"
#include "core/planner/cost_matrix.h"
#include "core/planner/planner.h"
#include "gtest/gtest.h"
#include "tests/core/oracle.h"

namespace replan {
namespace {

constexpr double kWeight = 2.5;

uint32_t GetSeedCount() {
  const char* text = std::getenv("REPLAN_SEEDS");
  uint32_t count = 0;
  return text != nullptr && absl::SimpleAtoi(text, &count) ? count : 25;
}

double GetTolerance(double cost) { return 1e-4 * cost + 1e-6; }

struct TestCase {
  AlgorithmInfo info;
  bool on_grid;
  int scale = 1;
};

void PrintTo(const TestCase& test_case, std::ostream* out) {
  *out << test_case.info.name
       << (test_case.on_grid ? " on grids" : " on graphs");
}

std::vector<TestCase> ListTestCases() {
  std::vector<TestCase> test_cases;
  for (const AlgorithmInfo& info : ListAlgorithms()) {
    test_cases.push_back({info, true});
    if (!info.grids_only) test_cases.push_back({info, false});
    // These search by blocks, of which the usual maps have few.
    if (info.algorithm == Algorithm::kDefault ||
        info.algorithm == Algorithm::kDStarLite) {
      test_cases.push_back({info, true, 3});
    }
  }
  return test_cases;
}

class GuaranteeTest : public testing::TestWithParam<TestCase> {
 protected:
  static OptimalityGuarantee GetGuarantee() {
    return GetParam().info.guarantee;
  }

  void InitializeMap(uint32_t seed) {
    planner_.reset();
    oracle_ = GetParam().on_grid ? Oracle::RandomGrid(seed, GetParam().scale)
                                 : Oracle::RandomGraph(seed);
    map_ = std::make_shared<LiveMap>(oracle_->MakeMap());
    options_ = {.algorithm = GetParam().info.algorithm,
                .heuristic = static_cast<Heuristic>(oracle_->DrawBelow(2) *
                                                    oracle_->DrawBelow(7)),
                .epsilon = kWeight,
                .lookahead = static_cast<uint32_t>(oracle_->DrawBelow(2) * 9)};
    if (oracle_->DrawOneIn(3)) options_.vehicle = oracle_->RandomVehicle();
    at_ = oracle_->RandomOpenNode();
    via_.clear();
    evaluation_ = {};
  }

  void PickGoals(Trip& trip, bool with_via) {
    goals_.resize(oracle_->DrawOneIn(4) ? 1 + oracle_->DrawBelow(12) : 1);
    for (int& goal : goals_) {
      trip.goals.push_back(
          oracle_->GetLocation(goal = oracle_->RandomOpenNode()));
    }
    via_.resize(with_via ? 1 + oracle_->DrawBelow(2) : 0);
    for (int& via : via_) {
      trip.via.push_back(oracle_->GetLocation(via = oracle_->RandomOpenNode()));
    }
  }

  void Create(bool with_via = false) {
    Trip trip{.position = oracle_->GetLocation(at_), .options = options_};
    PickGoals(trip, with_via);
    planner_ = *Planner::Create(map_, trip);
    if (!oracle_->DrawOneIn(3)) map_->Prepare();
  }

  // Makes shared and private changes, mostly on the route.
  void MakeRandomChanges(Trip& update) {
    for (int count = oracle_->DrawBelow(4); count > 0; --count) {
      const int near = evaluation_.nodes.empty() || oracle_->DrawOneIn(2)
                           ? oracle_->DrawBelow(oracle_->size())
                           : evaluation_.nodes[oracle_->DrawBelow(
                                 static_cast<int>(evaluation_.nodes.size()))];
      if (oracle_->DrawOneIn(3)) {
        update.changes.push_back(oracle_->RandomChange("private", near));
      } else {
        ASSERT_TRUE(
            map_->Update({{oracle_->RandomChange("shared", near)}}).ok());
      }
    }
    if (oracle_->DrawOneIn(8)) map_->Prepare();
  }

  void Move(Trip& update) {
    if (oracle_->DrawOneIn(8)) {
      at_ = oracle_->RandomOpenNode();
    } else if (!evaluation_.nodes.empty()) {
      at_ = evaluation_.nodes[std::min<size_t>(oracle_->DrawBelow(4),
                                               evaluation_.nodes.size() - 1)];
    }
    update.position = oracle_->GetLocation(at_);
  }

  double ComputeOptimum() const {
    double cost = 0;
    int from = at_;
    for (const int via : via_)
      cost += oracle_->ComputeDistances(std::exchange(from, via))[via];
    const std::vector<double> distances = oracle_->ComputeDistances(from);
    double rest = kInfiniteCost;
    for (const int goal : goals_) rest = std::min(rest, distances[goal]);
    return cost + rest;
  }

  // What must hold of any answer, finished or not.
  void ExpectValidRoute(const Route& route, double optimum) {
    evaluation_ = {};
    const auto open = [&](int node) { return oracle_->IsOpen(node); };
    ASSERT_EQ(route.outcome == Outcome::kStartBlocked, !open(at_));
    ASSERT_EQ(route.outcome == Outcome::kGoalBlocked,
              open(at_) && std::ranges::none_of(goals_, open));
    ASSERT_EQ(route.map_revision, map_->revision());
    if (route.outcome == Outcome::kNoRoute) {
      ASSERT_EQ(optimum, kInfiniteCost);
    }
    if (route.outcome != Outcome::kFound && route.outcome != Outcome::kPartial)
      return;
    evaluation_ = oracle_->EvaluateRoute(route);
    ASSERT_EQ(evaluation_.nodes.front(), at_);
    ASSERT_NEAR(route.cost, evaluation_.cost, GetTolerance(route.cost));
    if (route.outcome == Outcome::kPartial) return;
    ASSERT_EQ(evaluation_.nodes.back(), goals_.at(route.goal_index));
    auto passed = evaluation_.nodes.begin();
    for (const int via : via_)
      passed = std::find(passed, evaluation_.nodes.end(), via);
    ASSERT_NE(passed, evaluation_.nodes.end());
    if (route.bound) {
      ASSERT_LE(route.cost, *route.bound * optimum + GetTolerance(route.cost));
    }
  }

  void ExpectGuaranteeMet(const Route& route) {
    const double optimum = ComputeOptimum();
    ASSERT_NO_FATAL_FAILURE(ExpectValidRoute(route, optimum));
    ASSERT_NE(route.outcome, Outcome::kBudgetExhausted);
    if (GetGuarantee() == OptimalityGuarantee::kRealTime ||
        optimum == kInfiniteCost)
      return;
    ASSERT_EQ(route.outcome, Outcome::kFound);
    ASSERT_EQ(route.bound.has_value(),
              GetGuarantee() != OptimalityGuarantee::kAnyRoute &&
                  GetGuarantee() != OptimalityGuarantee::kAnyAngle);
    if (GetGuarantee() == OptimalityGuarantee::kAnyRoute) return;
    const double allowed =
        (GetGuarantee() == OptimalityGuarantee::kBounded ? kWeight : 1) *
        (1 + options_.switch_margin);
    if (GetGuarantee() == OptimalityGuarantee::kAnyAngle &&
        route.stats.expansions == 0)
      return;
    ASSERT_LE(route.cost, allowed * optimum + GetTolerance(route.cost));
    ASSERT_LE(route.bound.value_or(1), allowed + 1e-6);
  }

  std::unique_ptr<Oracle> oracle_;
  std::shared_ptr<LiveMap> map_;
  std::unique_ptr<Planner> planner_;
  PlanOptions options_;
  int at_ = 0;
  std::vector<int> via_;
  std::vector<int> goals_;
  Oracle::RouteEvaluation evaluation_;
};

TEST_P(GuaranteeTest, HoldsAsTheVehicleMovesAndCostsChange) {
  for (uint32_t seed = 0; seed < GetSeedCount(); ++seed) {
    InitializeMap(seed);
    if (oracle_->DrawOneIn(5)) options_.switch_margin = 0.1;
    Create();
    for (int step = 0; step < 25; ++step) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", step " << step);
      ASSERT_NO_FATAL_FAILURE(ExpectGuaranteeMet(planner_->Plan()));
      Trip update;
      if (oracle_->DrawOneIn(2)) Move(update);
      if (oracle_->DrawOneIn(12)) PickGoals(update, false);
      if (oracle_->DrawOneIn(25)) {
        options_.vehicle = oracle_->RandomVehicle();
        update.options = options_;
      }
      if (oracle_->DrawOneIn(25)) planner_->DropSearchState();
      MakeRandomChanges(update);
      // Otherwise Plan applies the shared changes itself.
      if (update.position || update.options || !update.goals.empty() ||
          !update.changes.empty()) {
        ASSERT_TRUE(planner_->Update(update).ok());
      }
    }
  }
}

TEST_P(GuaranteeTest, HoldsThroughViaPoints) {
  for (uint32_t seed = 0; seed < GetSeedCount() / 2; ++seed) {
    InitializeMap(seed);
    if (oracle_->DrawOneIn(3)) options_.switch_margin = 0.1;
    Create(true);
    for (int step = 0; step < 8; ++step) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", step " << step);
      while (!via_.empty() && via_[0] == at_) via_.erase(via_.begin());
      ASSERT_NO_FATAL_FAILURE(ExpectGuaranteeMet(planner_->Plan()));
      Trip update;
      // Drives up to the next via point at most.
      const auto stop = via_.empty()
                            ? evaluation_.nodes.end()
                            : std::ranges::find(evaluation_.nodes, via_[0]);
      if (stop != evaluation_.nodes.end()) {
        at_ = *(evaluation_.nodes.begin() +
                std::min<ptrdiff_t>(stop - evaluation_.nodes.begin(), 9));
        update.position = oracle_->GetLocation(at_);
      }
      MakeRandomChanges(update);
      ASSERT_TRUE(planner_->Update(update).ok());
    }
  }
}

// Interrupts after each expansion count, with or without changes, then
// finishes.
TEST_P(GuaranteeTest, HoldsWhenInterruptedAtEveryBudget) {
  for (uint32_t seed = 0; seed < GetSeedCount() / 4; ++seed) {
    for (const bool disturbed : {false, true}) {
      InitializeMap(seed);
      options_.max_expansions = 1;
      Create();
      double optimum = ComputeOptimum();
      for (int step = 0;; ++step) {
        SCOPED_TRACE(testing::Message()
                     << "seed " << seed << ", step " << step);
        const Route route = planner_->Plan();
        ASSERT_LE(route.stats.expansions, 1U);
        ASSERT_NO_FATAL_FAILURE(ExpectValidRoute(route, optimum));
        if (!planner_->Sync() && !(disturbed && step < 300)) break;
        if (!disturbed || step >= 300 || !oracle_->DrawOneIn(15)) continue;
        Trip update;
        if (oracle_->DrawOneIn(2)) Move(update);
        if (oracle_->DrawOneIn(2)) MakeRandomChanges(update);
        ASSERT_TRUE(planner_->Update(update).ok());
        optimum = ComputeOptimum();
      }
      ASSERT_NO_FATAL_FAILURE(ExpectGuaranteeMet(planner_->Plan()));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Every, GuaranteeTest,
                         testing::ValuesIn(ListTestCases()),
                         [](const auto& test_case) {
                           std::string name(test_case.param.info.name);
                           std::ranges::replace(name, '-', '_');
                           if (test_case.param.scale > 1)
                             return name + "_on_large_grids";
                           return name + (test_case.param.on_grid
                                              ? "_on_grids"
                                              : "_on_graphs");
                         });

class RealTimeTest : public GuaranteeTest {
 protected:
  // Drives to a goal, and returns what that cost; infinity at a dead end.
  double RunTrial(int start) {
    double cost = 0;
    at_ = start;
    for (int moves = 0; moves < 1'000'000; ++moves) {
      EXPECT_TRUE(
          planner_->Update({.position = oracle_->GetLocation(at_)}).ok());
      const Route route = planner_->Plan();
      if (route.outcome == Outcome::kFound) return cost + route.cost;
      if (route.outcome != Outcome::kPartial) return kInfiniteCost;
      if (GetParam().on_grid) {
        EXPECT_LE(route.stats.expansions, options_.lookahead);
      }
      cost += route.cost;
      at_ = oracle_->EvaluateRoute(route).nodes.back();
    }
    ADD_FAILURE() << "the trial never ended";
    return kInfiniteCost;
  }
};

TEST_P(RealTimeTest, ReachesTheOptimumOverTrialsEvenAfterCostsFall) {
  for (uint32_t seed = 0; seed < GetSeedCount() / 3; ++seed) {
    SCOPED_TRACE(seed);
    InitializeMap(seed);
    options_.heuristic = Heuristic::kDefault;
    options_.lookahead = oracle_->DrawOneIn(2) ? 1 : 12;
    Create();
    const int start = at_;
    for (int round = 0; round < 3; ++round) {
      at_ = start;
      const double optimum = ComputeOptimum();
      double cost = RunTrial(start);
      for (int trials = 0; cost > optimum + GetTolerance(optimum); ++trials) {
        ASSERT_LT(trials, 3000) << cost << " is not " << optimum;
        cost = RunTrial(start);
      }
      ASSERT_EQ(cost == kInfiniteCost, optimum == kInfiniteCost);
      Trip update;
      for (int i = 0; i < 4; ++i) MakeRandomChanges(update);
      ASSERT_TRUE(planner_->Update(update).ok());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Both, RealTimeTest,
    testing::Values(TestCase{GetAlgorithmInfo(Algorithm::kLrtaStar), true},
                    TestCase{GetAlgorithmInfo(Algorithm::kLrtaStar), false},
                    TestCase{GetAlgorithmInfo(Algorithm::kRtaaStar), true},
                    TestCase{GetAlgorithmInfo(Algorithm::kRtaaStar), false}));

class SharedCostsTest : public GuaranteeTest {
 protected:
  void InitializeChangedMap(uint32_t seed) {
    InitializeMap(seed);
    for (int i = 0; i < 25; ++i) {
      const Change change =
          oracle_->RandomChange("shared", oracle_->DrawBelow(oracle_->size()));
      ASSERT_TRUE(map_->Update({{change}}).ok());
    }
  }

  void ExpectMatrixAgrees(LiveMap& map) {
    std::vector<int> starts(1 + oracle_->DrawBelow(12));
    std::vector<int> goals(1 + oracle_->DrawBelow(12));
    const auto pick = [&](std::vector<int>& nodes) {
      std::vector<Location> locations;
      locations.reserve(nodes.size());
      for (int& node : nodes) {
        locations.push_back(
            oracle_->GetLocation(node = oracle_->DrawBelow(oracle_->size())));
      }
      return locations;
    };
    const auto from = pick(starts);
    const auto matrix =
        *CostMatrix::Create(map, from, pick(goals), options_.vehicle);
    while (!matrix->Run(Clock::now())) {
    }
    EXPECT_EQ(matrix->searches(), std::min(starts.size(), goals.size()));
    auto cost = matrix->costs().begin();
    for (const int start : starts) {
      const std::vector<double> distances = oracle_->ComputeDistances(start);
      for (const int goal : goals) {
        ASSERT_TRUE(*cost == distances[goal] ||
                    std::abs(*cost - distances[goal]) < GetTolerance(*cost))
            << *cost << " is not " << distances[goal];
        ++cost;
      }
    }
  }
};

TEST_P(SharedCostsTest, TheMatrixHasTheOptimalCosts) {
  for (uint32_t seed = 0; seed < GetSeedCount(); ++seed) {
    SCOPED_TRACE(seed);
    InitializeChangedMap(seed);
    if (oracle_->DrawOneIn(2)) map_->Prepare();
    ASSERT_NO_FATAL_FAILURE(ExpectMatrixAgrees(*map_));
  }
}

TEST_P(SharedCostsTest, TheListedChangesGiveTheSameCosts) {
  for (uint32_t seed = 0; seed < GetSeedCount(); ++seed) {
    SCOPED_TRACE(seed);
    InitializeChangedMap(seed);
    LiveMap copy(map_->map());
    ASSERT_TRUE(copy.Update(map_->ListChanges().changes).ok());
    ASSERT_NO_FATAL_FAILURE(ExpectMatrixAgrees(copy));
    EXPECT_EQ(copy.ListChanges().changes, map_->ListChanges().changes);
  }
}

INSTANTIATE_TEST_SUITE_P(Both, SharedCostsTest,
                         testing::Values(TestCase{ListAlgorithms()[0], true},
                                         TestCase{ListAlgorithms()[0], true, 3},
                                         TestCase{ListAlgorithms()[0], false}));

}  // namespace
}  // namespace replan

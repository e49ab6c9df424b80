// Small inputs for the kinds of fault that planners are known for, each for
// every algorithm that it applies to.

#include "core/map/graph_builder.h"
#include "core/planner/catalog.h"
#include "gmock/gmock.h"
#include "tests/core/small_maps.h"

namespace replan {
namespace {

using ::testing::ElementsAre;

class KnownFaultTest : public testing::TestWithParam<Algorithm> {
 protected:
  // With epsilon = 1 and a long lookahead, all but two algorithms are optimal.
  static PlanOptions MakeOptions() {
    return {.algorithm = GetParam(), .epsilon = 1, .lookahead = 1000};
  }
  static bool HasGuarantee(OptimalityGuarantee guarantee) {
    return GetAlgorithmInfo(GetParam()).guarantee == guarantee;
  }

  void CreatePlanner(LiveMapPtr map, Trip trip) {
    map_ = std::move(map);
    map_->Prepare();
    if (!trip.options) trip.options = MakeOptions();
    planner_ = MakePlanner(map_, trip);
  }
  Route ReplanAfter(const std::vector<Change>& changes) {
    Apply(map_, changes);
    return planner_->Plan();
  }
  static void ExpectCost(const Route& route, double cost) {
    ASSERT_EQ(route.outcome, Outcome::kFound);
    if (HasGuarantee(OptimalityGuarantee::kAnyRoute)) {
      EXPECT_GE(route.cost, cost - 1e-9);
    } else if (HasGuarantee(OptimalityGuarantee::kAnyAngle)) {
      EXPECT_LE(route.cost, cost + 1e-6);
    } else {
      EXPECT_NEAR(route.cost, cost, 1e-9);
    }
  }

  LiveMapPtr map_;
  std::unique_ptr<Planner> planner_;
};

using GraphFaultTest = KnownFaultTest;
using GridFaultTest = KnownFaultTest;

TEST_P(GraphFaultTest, FloatingPointTiesDoNotEndARepairEarly) {
  CreatePlanner(
      MakeLiveGraph(
          "S>A 0.1, A>B 0.1, B>G 0.4, S>G 5",
          {{"S", {0, 0}}, {"A", {0.1, 0}}, {"B", {0.2, 0}}, {"G", {0.6, 0}}}),
      {At("S"), {At("G")}});
  ExpectCost(planner_->Plan(), 0.6);
  ExpectCost(ReplanAfter({Block(EdgeRef{"B>G"})}), 5);
}

TEST_P(GraphFaultTest, AZeroCostCycleKeepsNoStaleCost) {
  CreatePlanner(MakeLiveGraph("S>A 1, A>B 0, B>A 0, B>G 5, S>G 20"),
                {At("S"), {At("G")}});
  ExpectCost(planner_->Plan(), 6);
  ExpectCost(ReplanAfter({Block(EdgeRef{"B>G"})}), 20);
}

TEST_P(GridFaultTest, ASessionOutlivesAnUnreachableGoal) {
  CreatePlanner(MakeLiveGrid(ParseGrid("...../...../.....")),
                {At(0, 1), {At(4, 1)}});
  ExpectCost(ReplanAfter({Block(CellRect{2, 1})}), 6);
  ExpectCost(ReplanAfter({Block(CellRect{2, 0})}), 6);
  EXPECT_EQ(ReplanAfter({Block(CellRect{2, 2})}).outcome, Outcome::kNoRoute);
  ExpectCost(ReplanAfter({Clear(CellRect{2, 1})}), 4);
}

TEST_P(GridFaultTest, AnExhaustedBudgetIsNotNoRoute) {
  PlanOptions options = MakeOptions();
  options.heuristic = Heuristic::kZero;
  // One jump can cover a whole row.
  options.max_expansions =
      GetParam() == Algorithm::kJps || GetParam() == Algorithm::kDefault ? 1
                                                                         : 3;
  // One block can cover the whole map.
  const int side = GetParam() == Algorithm::kDStarLite ? 60 : 4;
  const std::string wall(side, '#');
  const std::string floor(side + 1, '.');
  CreatePlanner(MakeLiveGrid(ParseGrid(floor + "/" + wall + "./" + floor +
                                       "/." + wall + "/" + floor)),
                {At(0, 0), {At(side, 4)}, {}, {}, options});
  EXPECT_EQ(planner_->Plan().outcome, Outcome::kBudgetExhausted);
  ExpectCost(UpdateAndPlan(*planner_, {.options = MakeOptions()}),
             3 * side + 4);
}

TEST_P(GraphFaultTest, ACostMayFallBelowTheStraightLine) {
  CreatePlanner(MakeLiveGraph("S>G 10, S>A 20, A>G 23",
                              {{"S", {0, 0}}, {"G", {10, 0}}, {"A", {0, 20}}}),
                {At("S"), {At("G")}});
  ExpectCost(planner_->Plan(), 10);
  ExpectCost(
      ReplanAfter({SetCost(EdgeRef{"S>A"}, 1), SetCost(EdgeRef{"A>G"}, 1)}), 2);
}

TEST_P(GraphFaultTest, AnInterruptedSearchGivesAValidRouteOrNone) {
  int route_count = 0;
  for (uint64_t budget = 1; budget < 12; ++budget) {
    CreatePlanner(
        MakeLiveGraph("S>A 1, A>G 10, S>B 3, B>G 3"),
        {At("S"),
         {At("G")},
         {},
         {},
         PlanOptions{
             GetParam(), Heuristic::kZero, {}, {}, budget, 3, {}, 1000}});
    for (const double optimum : {6, 11}) {
      const Route route = planner_->Plan();
      Apply(map_, {Block(EdgeRef{"B>G"})});
      if (route.outcome == Outcome::kBudgetExhausted) continue;
      ++route_count;
      ASSERT_EQ(route.outcome, Outcome::kFound);
      EXPECT_EQ(route.cost, route.nodes[1] == "A" ? 11 : 6);
      EXPECT_GE(route.cost, optimum);
      EXPECT_LE(route.cost, route.bound.value_or(2) * optimum);
    }
  }
  EXPECT_GT(route_count, 0) << "every search exhausted its budget";
}

TEST_P(GraphFaultTest, NearEqualRoutesDoNotFlip) {
  if (HasGuarantee(OptimalityGuarantee::kRealTime) ||
      HasGuarantee(OptimalityGuarantee::kAnyRoute)) {
    GTEST_SKIP() << "the test requires an algorithm with a cost bound";
  }
  PlanOptions options = MakeOptions();
  options.switch_margin = 0.05;
  CreatePlanner(MakeLiveGraph("S>L 100, L>G 0, S>R 101, R>G 0"),
                {At("S"), {At("G")}, {}, {}, options});
  const uint64_t serial = planner_->Plan().serial;
  for (int i = 0; i < 50; ++i) {
    const Route more_expensive = ReplanAfter({SetCost(EdgeRef{"S>L"}, 102)});
    EXPECT_EQ(more_expensive.serial, serial);
    EXPECT_NEAR(more_expensive.bound.value_or(0), 102.0 / 101, 1e-7);
    EXPECT_EQ(ReplanAfter({SetCost(EdgeRef{"S>L"}, 100)}).serial, serial);
  }
  const Route switched = ReplanAfter({SetCost(EdgeRef{"S>L"}, 120)});
  EXPECT_NE(switched.serial, serial);
  EXPECT_THAT(switched.nodes, ElementsAre("S", "R", "G"));
}

TEST_P(GridFaultTest, AVehicleTooNearAWallCanEscape) {
  PlanOptions options = MakeOptions();
  options.vehicle = Vehicle{.radius = 1};
  CreatePlanner(
      MakeLiveGrid(ParseGrid("#....../#....../#....../#....../#......")),
      {At(1, 2), {At(5, 2)}, {}, {}, options});
  EXPECT_EQ(planner_->Plan().outcome, Outcome::kStartBlocked);
  options.allow_escape = true;
  ExpectCost(UpdateAndPlan(*planner_, {.options = options}), 4);
  EXPECT_EQ(UpdateAndPlan(*planner_, {At(0, 2)}).outcome,
            Outcome::kStartBlocked);
  // Escaping does not allow entering the same cells.
  EXPECT_EQ(UpdateAndPlan(*planner_, {At(4, 2), {At(1, 2)}}).outcome,
            Outcome::kGoalBlocked);
}

TEST_P(GridFaultTest, LiveObstaclesRespectTheVehiclesSize) {
  GridSpec spec = MakeOpenGrid(30, 30);
  spec.resolution = 0.1;
  for (int y = 0; y < 30; ++y)
    spec.cells[y * 30 + 15] = y >= 10 && y < 20 ? 1 : 0;
  PlanOptions options = MakeOptions();
  options.vehicle = Vehicle{.radius = 0.3};
  CreatePlanner(MakeLiveGrid(spec), {At(3, 15), {At(26, 15)}, {}, {}, options});
  ExpectCost(planner_->Plan(), 2.3);
  const std::vector<Change> narrow = {Block(CellRect{15, 10, 1, 3}, "boxes"),
                                      Block(CellRect{15, 17, 1, 3}, "boxes")};
  EXPECT_EQ(ReplanAfter(narrow).outcome, Outcome::kNoRoute);
  ExpectCost(ReplanAfter({Clear({}, "boxes")}), 2.3);
  EXPECT_EQ(UpdateAndPlan(*planner_, {.changes = narrow}).outcome,
            Outcome::kNoRoute);
  ExpectCost(UpdateAndPlan(*planner_, {.changes = {Clear({}, "boxes")}}), 2.3);
}

TEST_P(GridFaultTest, UnknownSpaceIsCrossedOnlyIfAllowed) {
  CreatePlanner(MakeLiveGrid(ParseGrid(".?.")), {At(0, 0), {At(2, 0)}});
  EXPECT_EQ(ReplanAfter({{"", CellRect{1, 0}, Effect::Factor(2)}}).outcome,
            Outcome::kNoRoute);
  PlanOptions options = MakeOptions();
  options.vehicle = Vehicle{.allow_unknown = true};
  EXPECT_NEAR(UpdateAndPlan(*planner_, {.options = options}).cost,
              1 + 2 * (1 + 255.0 / 252), 1e-6);
}

TEST_P(GraphFaultTest, ReleasedEdgesAreNeverRevoked) {
  CreatePlanner(
      MakeLiveGraph("A>B 1, B>C 1, C>G 1, B>D 2, D>G 2, C>E 5, E>G 5"),
      {.position = At("A"),
       .goals = {At("G")},
       .commitment = {{"A>B", "B>C"}}});
  const Route route = ReplanAfter({Block(EdgeRef{"C>G"})});
  EXPECT_THAT(route.nodes, ElementsAre("A", "B", "C", "E", "G"));
  ExpectCost(route, 12);
  EXPECT_EQ(ReplanAfter({Block(EdgeRef{"B>C"})}).outcome,
            Outcome::kCommitmentBlocked);
  ExpectCost(
      UpdateAndPlan(*planner_, {.commitment = std::vector<std::string>()}), 5);
}

TEST_P(GraphFaultTest, ALaneMayCloseUnderTheVehicle) {
  CreatePlanner(MakeLiveGraph("A>B 10, B>A 10, B>G 1, A>G 30"),
                {Location{EdgePosition{"A>B", 0.4}}, {At("G")}});
  const Route route = planner_->Plan();
  ExpectCost(route, 7);
  EXPECT_THAT(route.edges, ElementsAre("A>B", "B>G"));
  EXPECT_THAT(route.nodes, ElementsAre("B", "G"));
  EXPECT_EQ(ReplanAfter({Block(EdgeRef{"A>B"})}).outcome,
            Outcome::kCommitmentBlocked);
}

TEST_P(GraphFaultTest, LoadCounts) {
  GraphBuilder builder;
  for (const char* id : {"S", "A", "G"})
    ASSERT_TRUE(builder.AddNode({id}).ok());
  ASSERT_TRUE(builder.AddEdge({"", "S", "A", 1, {}, {{.loaded = false}}}).ok());
  ASSERT_TRUE(builder.AddEdge({"", "A", "G", 1}).ok());
  ASSERT_TRUE(builder.AddEdge({"", "S", "G", 5}).ok());
  CreatePlanner(std::make_shared<LiveMap>(*std::move(builder).Build()),
                {At("S"), {At("G")}});
  ExpectCost(planner_->Plan(), 2);
  PlanOptions options = MakeOptions();
  options.vehicle = Vehicle{.loaded = true};
  ExpectCost(UpdateAndPlan(*planner_, {.options = options}), 5);
}

TEST_P(GraphFaultTest, OneUnreachableGoalHidesNoOther) {
  CreatePlanner(MakeLiveGraph("P1>S 1, S>P2 7, S>P3 9"),
                {At("S"), {At("P1"), At("P2"), At("P3")}});
  ExpectCost(planner_->Plan(), 7);
  const Route route = ReplanAfter({Block(NodeRef{"P2"})});
  ExpectCost(route, 9);
  EXPECT_EQ(route.goal_index, 2);
}

std::vector<Algorithm> ListAlgorithmsFor(bool grids) {
  std::vector<Algorithm> algorithms;
  for (const AlgorithmInfo& info : ListAlgorithms()) {
    if (grids || !info.grids_only) algorithms.push_back(info.algorithm);
  }
  return algorithms;
}

INSTANTIATE_TEST_SUITE_P(Every, GraphFaultTest,
                         testing::ValuesIn(ListAlgorithmsFor(false)));
INSTANTIATE_TEST_SUITE_P(Every, GridFaultTest,
                         testing::ValuesIn(ListAlgorithmsFor(true)));

}  // namespace
}  // namespace replan

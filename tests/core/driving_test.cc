// The routes that a vehicle receives as it drives, and the work that they take.

#include <random>

#include "core/costs/grid_field.h"
#include "core/planner/catalog.h"
#include "core/planner/session_costs.h"
#include "gmock/gmock.h"
#include "tests/core/small_maps.h"

namespace replan {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

// With random obstacles, and a free border.
GridSpec MakeClutteredGrid(int side, uint32_t seed) {
  GridSpec spec = MakeOpenGrid(side, side);
  std::mt19937 random(seed);
  for (int blocks = side * side / 60; blocks > 0; --blocks) {
    const size_t corner =
        (2 + random() % (side - 8)) * side + 2 + random() % (side - 8);
    for (size_t i = 0; i < 16; ++i)
      spec.cells[corner + i / 4 * side + i % 4] = 0;
  }
  return spec;
}

TEST(DrivingTest, MovingAlongTheRouteNeedsNoSearch) {
  const auto planner = MakePlanner(
      MakeLiveGrid(MakeClutteredGrid(80, 1)),
      {At(0, 0), {At(79, 79)}, {}, {}, PlanOptions{.every_cell = true}});
  const Route first = planner->Plan();
  for (const Cell cell : first.cells) {
    const Route rest = UpdateAndPlan(*planner, {Location{cell}});
    ASSERT_EQ(rest.serial, first.serial);
    ASSERT_EQ(rest.stats.expansions, 0);
  }
  EXPECT_NE(UpdateAndPlan(*planner, {At(0, 0)}).serial, first.serial);
}

TEST(DrivingTest, ChangesThatCannotMatterAreNotEvenSearched) {
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(100, 100));
  const auto planner = MakePlanner(map, {At(5, 5), {At(90, 5)}});
  planner->Plan();
  for (const Change& change :
       {Block(CellRect{40, 6, 5, 5}), Block(CellRect{40, 60}),
        Clear(CellRect{40, 60})}) {
    Apply(map, {change});
    EXPECT_FALSE(planner->Sync());
    EXPECT_EQ(planner->summary().map_revision, map->revision());
  }
  Apply(map, {Block(CellRect{40, 5})});
  EXPECT_TRUE(planner->Sync());
  EXPECT_EQ(planner->summary().outcome, Outcome::kBudgetExhausted);
}

TEST(DrivingTest, ATieKeepsTheRoute) {
  const LiveMapPtr map = MakeLiveGraph("S>L 1, L>G 1, S>R 1, R>G 1");
  const auto planner = MakePlanner(map, {At("S"), {At("G")}});
  for (const std::string closed : {"S>L", "S>R"}) {
    Apply(map, {Block(EdgeRef{closed})});
    const Route route = planner->Plan();
    Apply(map, {Clear({})});
    EXPECT_EQ(planner->Plan().edges, route.edges);
    EXPECT_EQ(
        UpdateAndPlan(*planner, {.commitment = {{route.edges[0]}}}).serial,
        route.serial);
    EXPECT_EQ(
        UpdateAndPlan(*planner, {.commitment = std::vector<std::string>()})
            .serial,
        route.serial);
    EXPECT_EQ(UpdateAndPlan(*planner, {.goals = {At("G")}}).serial,
              route.serial);
  }
}

TEST(DrivingTest, OpenFloorGivesFewCorners) {
  for (const AlgorithmInfo& info : ListAlgorithms()) {
    if (info.guarantee != OptimalityGuarantee::kOptimal) continue;
    for (const Moves moves : {Moves::kFour, Moves::kEight}) {
      GridSpec spec = MakeOpenGrid(90, 90);
      spec.moves = moves;
      const Trip trip{
          At(3, 4), {At(85, 41)}, {}, {}, PlanOptions{info.algorithm}};
      EXPECT_THAT(MakePlanner(MakeLiveGrid(spec), trip)->Plan().cells,
                  SizeIs(3))
          << info.name;
    }
  }
}

TEST(DrivingTest, AViaPointIsPassedEvenIfNoReportFallsOnIt) {
  const auto planner = MakePlanner(MakeLiveGrid(MakeOpenGrid(20, 20)),
                                   {At(0, 0), {At(9, 9)}, {At(9, 0)}});
  EXPECT_EQ(planner->Plan().cost, 18);
  EXPECT_EQ(UpdateAndPlan(*planner, {At(8, 0)}).cost, 10);
  EXPECT_EQ(UpdateAndPlan(*planner, {At(9, 2)}).cost, 7);
  EXPECT_THAT(planner->trip(false).via, IsEmpty());
}

TEST(DrivingTest, DeviatingOntoTheReturnLegDoesNotPassAViaPoint) {
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(40, 2));
  // One-way rows: out along y = 0, and back along y = 1.
  for (int x = 0; x < 39; ++x) {
    Apply(map, {Block(Step{At(x + 1, 0), At(x, 0)}),
                Block(Step{At(x, 1), At(x + 1, 1)})});
  }
  const auto planner = MakePlanner(map, {At(0, 0), {At(0, 1)}, {At(39, 0)}});
  planner->Plan();
  UpdateAndPlan(*planner, {At(3, 0)});
  EXPECT_GT(UpdateAndPlan(*planner, {At(3, 1)}).cost, 70);
  UpdateAndPlan(*planner, {At(38, 0)});
  EXPECT_EQ(UpdateAndPlan(*planner, {At(37, 1)}).cost, 37);
}

TEST(DrivingTest, ACostIncreaseThatExposesACheapStepIsDetected) {
  GridSpec spec = MakeOpenGrid(4, 2);
  spec.cells = {3, 3, 3, 3, 2, 2, 2, 2};
  const LiveMapPtr map = MakeLiveGrid(spec);
  Apply(map, {{"step", Step{At(1, 0), At(2, 0)}, Effect::Cost(0.01)},
              {"cells", CellRect{1, 0, 2, 1}, Effect::Cost(2.9)}});
  const Trip trip{At(0, 0), {At(3, 0)}};
  const auto planner = MakePlanner(map, trip);
  EXPECT_GT(planner->Plan().cost, 7);
  Apply(map, {Clear({}, "cells")});
  EXPECT_NEAR(planner->Plan().cost, 6.01, 1e-4);
}

TEST(DrivingTest, ReversingDoesNotPassAViaPoint) {
  const auto planner = MakePlanner(MakeLiveGrid(MakeOpenGrid(10, 1)),
                                   {At(1, 0), {At(0, 0)}, {At(9, 0)}});
  planner->Plan();
  EXPECT_EQ(UpdateAndPlan(*planner, {At(5, 0)}).cost, 13);
  EXPECT_EQ(UpdateAndPlan(*planner, {At(4, 0)}).cost, 14);
  EXPECT_EQ(UpdateAndPlan(*planner, {At(9, 0)}).cost, 9);
  EXPECT_EQ(UpdateAndPlan(*planner, {At(8, 0)}).cost, 8);
}

TEST(DrivingTest, ACommitmentIsConsumedAndItsViaPointsCount) {
  const auto planner =
      MakePlanner(MakeLiveGraph("A>B 1, B>C 1, C>G 9, B>G 1, C>B 1"),
                  {.position = At("A"),
                   .goals = {At("G")},
                   .via = {At("B")},
                   .commitment = {{"A>B", "B>C"}}});
  const Route first = planner->Plan();
  EXPECT_THAT(first.nodes, ElementsAre("A", "B", "C", "B", "G"));
  const Route later =
      UpdateAndPlan(*planner, {Location{EdgePosition{"B>C", 0.25}}});
  EXPECT_EQ(later.cost, 2.75);
  EXPECT_EQ(later.serial, first.serial);
  EXPECT_THAT(planner->trip(false).via, IsEmpty());
  EXPECT_EQ(UpdateAndPlan(*planner, {At("C")}).cost, 2);
  EXPECT_EQ(planner->trip(false).commitment, std::nullopt);
}

TEST(DrivingTest, ARestoredTripPlansTheSame) {
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(20, 20));
  const auto planner = MakePlanner(
      map,
      {At(0, 0), {At(19, 0)}, {At(5, 5)}, {Block(CellRect{10, 0, 1, 19})}});
  EXPECT_EQ((*Planner::Restore(map, planner->trip(true)))->Plan().cells,
            planner->Plan().cells);
}

TEST(SearchCostTest, AnEnclosedRegionIsProvenWithoutAFullSearch) {
  const LiveMapPtr map = MakeLiveGrid(MakeClutteredGrid(600, 2));
  Apply(map, {Block(CellRect{0, 590, 10, 1}), Block(CellRect{9, 590, 1, 10})});
  for (const AlgorithmInfo& info : ListAlgorithms()) {
    if (info.guarantee == OptimalityGuarantee::kRealTime) continue;
    for (const auto& [start, goal] : {std::pair(At(599, 0), At(0, 599)),
                                      std::pair(At(0, 599), At(599, 0))}) {
      const Route route =
          MakePlanner(map, {start, {goal}, {}, {}, PlanOptions{info.algorithm}})
              ->Plan();
      EXPECT_EQ(route.outcome, Outcome::kNoRoute) << info.name;
      EXPECT_LT(route.stats.expansions, 3000) << info.name;
    }
  }
}

TEST(SearchCostTest,
     LandmarksProveSeparatePartsAtOnceAndRecoverWhenAWallOpens) {
  GridSpec spec = MakeClutteredGrid(200, 3);
  for (int y = 0; y < 200; ++y) spec.cells[y * 200 + 80] = 0;
  const LiveMapPtr map = MakeLiveGrid(spec);
  map->Prepare();
  const Trip trip{
      At(0, 199), {At(199, 199)}, {}, {}, PlanOptions{Algorithm::kAStar}};
  EXPECT_EQ(MakePlanner(map, trip)->Plan().stats.expansions, 0);
  Apply(map, {{"", CellRect{80, 0}, Effect::OpenAtCost(1)}});
  EXPECT_FALSE(map->prepared());
  const Route blind = MakePlanner(map, trip)->Plan();
  map->Prepare();
  EXPECT_TRUE(map->prepared());
  const Route guided = MakePlanner(map, trip)->Plan();
  EXPECT_NEAR(guided.cost, blind.cost, 1e-9);
  EXPECT_LT(guided.stats.expansions, blind.stats.expansions / 2);
}

TEST(SearchCostTest, AfterASmallChangeRepairCostsLessThanAFullSearch) {
  for (const Algorithm algorithm :
       {Algorithm::kLpaStar, Algorithm::kDStar, Algorithm::kDStarLite,
        Algorithm::kAnytimeDStar}) {
    const LiveMapPtr map = MakeLiveGrid(MakeClutteredGrid(120, 4));
    const Trip trip{At(0, 20),
                    {At(119, 100)},
                    {},
                    {},
                    PlanOptions{.algorithm = algorithm, .every_cell = true}};
    const auto planner = MakePlanner(map, trip);
    const std::vector<Cell> cells = planner->Plan().cells;
    // Near the end that the search reaches last.
    const Cell cell =
        cells[algorithm == Algorithm::kLpaStar ? cells.size() - 9 : 8];
    Apply(map, {Block(CellRect{cell.x - 1, cell.y - 1, 3, 3})});
    const Route repaired = planner->Plan();
    const Route fresh = MakePlanner(map, trip)->Plan();
    EXPECT_NEAR(repaired.cost, fresh.cost, 1e-9);
    EXPECT_GT(repaired.stats.expansions, 0);
    EXPECT_LT(repaired.stats.expansions, fresh.stats.expansions / 3)
        << GetAlgorithmInfo(algorithm).name;
  }
}

TEST(SearchCostTest, AraStarDoesLessThanWeightedAStarAtEachWeight) {
  const LiveMapPtr map = MakeLiveGrid(MakeClutteredGrid(200, 5));
  const auto expansions = [&](Algorithm algorithm, double epsilon) {
    const PlanOptions options{
        .algorithm = algorithm, .epsilon = epsilon, .epsilon_step = 0.02};
    return MakePlanner(map, {At(0, 0), {At(199, 199)}, {}, {}, options})
        ->Plan()
        .stats.expansions;
  };
  uint64_t repeated = 0;
  for (int step = 10; step >= 0; --step)
    repeated += expansions(Algorithm::kWeightedAStar, 1 + 0.02 * step);
  EXPECT_LT(expansions(Algorithm::kAraStar, 1.2), repeated / 2);
}

TEST(SearchCostTest, ShortOfBudgetTheDefaultGivesABoundedRouteAndThenTheBest) {
  GridSpec spec = MakeOpenGrid(900, 900);
  std::mt19937 random(6);
  for (char& cell : spec.cells) cell = static_cast<char>(1 + random() % 3);
  const LiveMapPtr map = MakeLiveGrid(spec);
  const double optimum =
      MakePlanner(map, {At(0, 0), {At(899, 899)}})->Plan().cost;
  const auto planner = MakePlanner(
      map,
      {At(0, 0), {At(899, 899)}, {}, {}, PlanOptions{.max_expansions = 3000}});
  const Route early = planner->Plan();
  ASSERT_EQ(early.outcome, Outcome::kFound);
  EXPECT_EQ(early.algorithm, Algorithm::kAraStar);
  EXPECT_LE(early.stats.expansions, 3000);
  EXPECT_LE(early.cost, early.bound.value_or(0) * optimum);
  planner->ClearBudget();
  while (planner->Run(kNoDeadline) != Planner::Progress::kSettled) {
  }
  const Route best = planner->TakeRoute();
  EXPECT_EQ(best.algorithm, Algorithm::kDStarLite);
  EXPECT_EQ(best.bound, 1);
  EXPECT_NEAR(best.cost, optimum, 1e-6);
}

TEST(SearchCostTest, APrivatePageIsFreedWhenItsChangeIsRemoved) {
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(200, 200));
  for (const double radius : {0.0, 2.0}) {
    const auto kind = *map->GetCostCache(Vehicle{.radius = radius});
    SessionCosts costs;
    costs.SetKind(kind);
    const auto shares_after = [&](const Change& change) {
      ChangeCoverage change_coverage;
      EXPECT_TRUE(change_coverage.Resolve(*map->map(), {&change, 1}).ok());
      costs.Update({&change, 1}, change_coverage, kNoNode);
      const auto page = [](const Field& field) {
        return static_cast<const GridField&>(field)
            .GetSquareWeights({99, 99})
            .pages[0];
      };
      return page(costs.field()) == page(*kind->GetLatestSnapshot()->field);
    };
    EXPECT_TRUE(shares_after(Block(CellRect{5, 5})));
    EXPECT_FALSE(shares_after(Block(CellRect{99, 99})));
    EXPECT_TRUE(shares_after(Clear(CellRect{99, 99})));
  }
}

TEST(SearchCostTest, RecordsEachExpansion) {
  const auto planner = MakePlanner(
      MakeLiveGrid(MakeClutteredGrid(60, 7)),
      {At(0, 0), {At(59, 59)}, {}, {}, PlanOptions{Algorithm::kAStar}});
  planner->RecordExpansions();
  const Route route = planner->Plan();
  const std::vector<Point> expanded = planner->TakeExpanded();
  ASSERT_THAT(expanded, SizeIs(route.stats.expansions));
  EXPECT_EQ(expanded[0], (Point{0.5, 0.5}));
}

TEST(SearchCostTest, RecordsTheCellsOfEachBlockOnce) {
  for (const int width : {29, 30, 31}) {
    const auto planner =
        MakePlanner(MakeLiveGrid(ParseGrid(std::string(width - 1, '.') + "#/" +
                                           std::string(width, '.'))),
                    {At(0, 0),
                     {At(width - 1, 1)},
                     {},
                     {},
                     PlanOptions{Algorithm::kDStarLite}});
    planner->RecordExpansions();
    EXPECT_LT(planner->Plan().stats.expansions, 6);
    EXPECT_THAT(planner->TakeExpanded(), SizeIs(2 * width - 1)) << width;
  }
}

}  // namespace
}  // namespace replan

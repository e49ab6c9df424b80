// Coordinates, targets, layers and bad input.

#include <cmath>
#include <numbers>

#include "core/map/graph_builder.h"
#include "core/model/limits.h"
#include "core/planner/cost_matrix.h"
#include "gmock/gmock.h"
#include "tests/core/small_maps.h"

namespace replan {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Route PlanOnce(const LiveMapPtr& map, const Trip& trip) {
  return MakePlanner(map, trip)->Plan();
}

std::string GetErrorMessage(const LiveMapPtr& map, const Trip& trip) {
  return std::string(Planner::Create(map, trip).status().message());
}

TEST(CoordinatesTest, TheMapsRotationCounts) {
  GridSpec spec = MakeOpenGrid(3, 1);
  spec.yaw = std::numbers::pi / 2;
  const Route route =
      PlanOnce(MakeLiveGrid(spec), {At(0, 0), {{Point{-0.5, 2.5}}}});
  EXPECT_EQ(route.cells.back(), (Cell{2, 0}));
  EXPECT_NEAR(route.points.back().x, -0.5, 1e-12);
  EXPECT_NEAR(route.points.back().y, 2.5, 1e-12);
}

TEST(CoordinatesTest, EveryCellRoundTrips) {
  GridSpec spec = MakeOpenGrid(40, 35);
  spec.resolution = 0.05;
  spec.origin = {-1, -1};
  const LiveMapPtr map = MakeLiveGrid(spec);
  EXPECT_NEAR(PlanOnce(map, {At(0, 0), {At(0, 0)}}).points[0].x, -0.975, 1e-12);
  for (int i = 0; i < 40 * 35; ++i) {
    const Location cell = At(i % 40, i / 40);
    const Location point{PlanOnce(map, {cell, {cell}}).points[0]};
    ASSERT_THAT(PlanOnce(map, {point, {point}}).cells,
                ElementsAre(Cell{i % 40, i / 40}));
  }
  for (const double x : {-1.01, 1.0, 1e300, std::nan("")}) {
    EXPECT_THAT(GetErrorMessage(map, {Location{Point{x, 0}}, {At(0, 0)}}),
                HasSubstr("off the map"));
  }
}

TEST(AreaTest, CoversEveryCellThatItOverlapsAndNoOther) {
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(40, 40));
  // A diamond, and a square exactly on cell borders.
  Apply(map, {Block(Area{{{20, 10.5}, {29.5, 20}, {20, 29.5}, {10.5, 20}}}),
              Block(Area{{{1, 1}, {3, 1}, {3, 3}, {1, 3}}})});
  for (int i = 0; i < 1600; ++i) {
    const int x = i % 40;
    const int y = i / 40;
    const bool covered = std::abs(x - 19.5) + std::abs(y - 19.5) - 1 < 9.5 ||
                         (x >= 1 && x < 3 && y >= 1 && y < 3);
    ASSERT_EQ(
        PlanOnce(map, {At(x, y), {At(x, y)}}).outcome == Outcome::kStartBlocked,
        covered)
        << x << ", " << y;
  }
}

// Two floors, one above the other, joined by a lift at A.
LiveMapPtr MakeTwoLevelGraph() {
  GraphBuilder builder;
  absl::Status status;
  for (const std::string level : {"1", "2"}) {
    status.Update(builder.AddNode({"A" + level, Point{0, 0}, level}));
    status.Update(builder.AddNode({"B" + level, Point{20, 0}, level}));
    status.Update(builder.AddEdge({.from = "A" + level,
                                   .to = "B" + level,
                                   .rules = {{.speed_limit = 1}}}));
    status.Update(builder.AddEdge({.from = "B" + level,
                                   .to = "A" + level,
                                   .curves = {{{20, 0}, {10, 10}, {0, 0}}}}));
  }
  status.Update(
      builder.AddEdge({.from = "A1", .to = "A2", .cost = 4, .delay = 9}));
  status.Update(builder.AddStation("dock", {{"B1", "A2"}}));
  EXPECT_TRUE(status.ok()) << status;
  return std::make_shared<LiveMap>(*std::move(builder).Build());
}

TEST(GraphLocationsTest, AnAreaClosesTheCurvesThatItTouchesOnItsFloor) {
  const LiveMapPtr map = MakeTwoLevelGraph();
  Apply(map, {Block(Area{{{9, 9}, {11, 9}, {10, 12}}, "2"})});
  EXPECT_EQ(PlanOnce(map, {At("B2"), {At("A2")}}).outcome, Outcome::kNoRoute);
  EXPECT_EQ(PlanOnce(map, {At("A2"), {At("B2")}}).cost, 20);
  EXPECT_EQ(PlanOnce(map, {At("B1"), {At("A1")}}).cost, 20);
}

TEST(GraphLocationsTest, AStationIsReachedAtWhicheverNodeSuitsTheWholeTrip) {
  const LiveMapPtr map = MakeTwoLevelGraph();
  const Location dock{StationRef{"dock"}};
  EXPECT_THAT(PlanOnce(map, {At("A1"), {dock}}).nodes, ElementsAre("A1", "A2"));
  EXPECT_THAT(PlanOnce(map, {At("A1"), {At("A1")}, {dock}}).nodes,
              ElementsAre("A1", "B1", "A1"));
  EXPECT_THAT(PlanOnce(map, {dock, {At("B2")}}).nodes, ElementsAre("A2", "B2"));
}

TEST(GraphLocationsTest, WithASpeedCostsAreSecondsInPlansAndMatrices) {
  const LiveMapPtr map = MakeTwoLevelGraph();
  const Vehicle vehicle{.max_speed = 2};
  const Location start{EdgePosition{"B1>A1", 0.5}};
  const Route route = PlanOnce(
      map, {start, {At("B2")}, {}, {}, PlanOptions{.vehicle = vehicle}});
  EXPECT_DOUBLE_EQ(route.cost, 10.0 / 2 + (4.0 / 2 + 9) + 20.0 / 1);
  EXPECT_DOUBLE_EQ(route.length, 30);
  const auto matrix =
      *CostMatrix::Create(*map, {{start}}, {{At("B2")}}, vehicle);
  ASSERT_TRUE(matrix->Run(kNoDeadline));
  EXPECT_NEAR(matrix->costs()[0], route.cost, 1e-6);
}

TEST(LayersTest, WritersDoNotUndoEachOther) {
  const LiveMapPtr map = MakeLiveGraph("S>A 1, A>G 1, S>G 5");
  const Change closed = Block(EdgeRef{"A>G"}, "operator");
  const Change doubled{"sensor", EdgeRef{"S>G"}, Effect::Factor(2)};
  Apply(map, {closed, Block(EdgeRef{"A>G"}, "sensor"), doubled});
  Apply(map, {Clear(EdgeRef{"A>G"}, "sensor"), doubled});
  // Nor does a session undo the map's, even with a layer of the same name.
  EXPECT_EQ(PlanOnce(map, {At("S"),
                           {At("G")},
                           {},
                           {Clear({}, "operator"), SetCost(EdgeRef{"A>G"}, 0)}})
                .cost,
            10);
  EXPECT_THAT(map->ListChanges().changes, ElementsAre(closed, doubled));
}

TEST(LayersTest, APartlyClearedChangeIsListedAsWhatIsLeft) {
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(64, 64));
  Apply(map, {Block(CellRect{10, 10, 30, 30}), Clear(CellRect{0, 0, 64, 35})});
  EXPECT_THAT(map->ListChanges().changes,
              ElementsAre(Block(CellRect{10, 35, 30, 5})));
}

TEST(LayersTest, ALaterExpiryRenewsTheWholeLayer) {
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(4, 4));
  const absl::Time first = absl::FromUnixSeconds(100);
  const absl::Time second = absl::FromUnixSeconds(200);
  Apply(map, {{"spill", CellRect{1, 1}, Effect::Blocked(), first},
              {"spill", CellRect{2, 2}, Effect::Blocked(), second}});
  EXPECT_EQ(map->GetNextExpiry(), second);
  EXPECT_THAT(map->ListExpiredChanges(first), IsEmpty());
  Apply(map, map->ListExpiredChanges(second));
  EXPECT_THAT(map->ListChanges().changes, IsEmpty());
  EXPECT_EQ(map->GetNextExpiry(), std::nullopt);
}

TEST(LayersTest, WhatNoLongerFitsANewLayoutIsReported) {
  std::vector<std::string> notes;
  NoteUnresolvedChanges(
      *MakeLiveGrid(MakeOpenGrid(10, 10))->map(),
      {{Block(CellRect{8, 8, 5, 1}), Block(CellRect{20, 0}, "far"),
        Block(CellRect{1, 1})}},
      notes);
  EXPECT_THAT(notes,
              ElementsAre(HasSubstr("only 2 x 1 cells"), HasSubstr("\"far\"")));
}

TEST(BadInputTest, ABadChangeNamesItsCauseAndNoneIsApplied) {
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(8, 8));
  const std::vector<std::pair<Change, std::string>> refusals = {
      {Block(CellRect{7, 7, 2, 1}), "off the map"},
      {Block(CellRect{1, 1, UINT32_MAX, 1}), "off the map"},
      {Block({}), "needs a target"},
      {Block(EdgeRef{"e"}), "this map is a grid"},
      {Block(Area{{{0, 0}, {1, 1}}}), "3 corners"},
      {Block(Area{{{50, 50}, {51, 50}, {51, 51}}}), "covers no cell"},
      {Block(Step{At(0, 0), At(2, 0)}), "not neighbours"},
      {Block(Step{At(0, 0), At(0, 0)}), "not neighbours"},
      {SetCost(CellRect{}, 0.5), "at least 1"},
      {SetCost(CellRect{}, 1e9), "limit"},
      {SetCost(CellRect{}, std::nan("")), "finite"},
      {{"", CellRect{}, Effect::Factor(0)}, "above 0"},
      {{"", CellRect{}, Effect::Blocked(), absl::Now()}, "named layer"}};
  for (const auto& [change, cause] : refusals) {
    const std::string message(
        map->Update({{Block(CellRect{3, 3}), change}}).status().message());
    EXPECT_THAT(message,
                testing::AllOf(HasSubstr("changes[1]"), HasSubstr(cause)));
  }
  EXPECT_EQ(map->revision(), 1);
  EXPECT_THAT(map->ListChanges().changes, IsEmpty());
}

TEST(BadInputTest, ARefusedUpdateLeavesTheTripAsItWas) {
  const auto planner =
      MakePlanner(MakeLiveGraph("A>B 1, B>G 1, A>G 5"), {At("A"), {At("G")}});
  const std::vector<std::pair<Trip, std::string>> refusals = {
      {{At("B"), {At("X")}}, "goals[0]: the map has no node \"X\""},
      {{At("B"), {}, {At("B")}}, "must come with goals"},
      {{At("B"), {}, {}, {SetCost(EdgeRef{"A>B"}, 1e300)}}, "limit"},
      {{.position = At("B"), .options = PlanOptions{Algorithm::kJps}},
       "only on grids"},
      {{.position = At("B"), .options = PlanOptions{.epsilon = 0.5}},
       "epsilon"},
      {{.commitment = {{"A>G", "B>G"}}}, "does not start where"},
      {{.commitment = {{std::string("B>G")}}}, "neither on these edges"}};
  for (const auto& [update, cause] : refusals) {
    EXPECT_THAT(std::string(planner->Update(update).message()),
                HasSubstr(cause));
    EXPECT_THAT(planner->Plan().nodes, ElementsAre("A", "B", "G"));
  }
}

TEST(BadInputTest, OnlyKindsInUseCountAgainstTheLimit) {
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(8, 8));
  const auto trip = [](size_t radius) {
    return Trip{At(0, 0),
                {At(1, 1)},
                {},
                {},
                PlanOptions{.vehicle = Vehicle{static_cast<double>(radius)}}};
  };
  std::vector<std::unique_ptr<Planner>> planners;
  for (size_t radius = 1; radius <= limits::kVehicleKinds; ++radius) {
    planners.push_back(MakePlanner(map, trip(radius)));
  }
  EXPECT_TRUE(Planner::Create(map, trip(3)).ok());
  EXPECT_THAT(GetErrorMessage(map, trip(99)), HasSubstr("limit of 16 kinds"));
  planners.pop_back();
  EXPECT_TRUE(Planner::Create(map, trip(99)).ok());
}

TEST(BadInputTest, AtTheLimitOfLayersClearingStillWorks) {
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(320, 320));
  std::vector<Change> changes;
  changes.reserve(limits::kLayers);
  for (int i = 0; i < static_cast<int>(limits::kLayers); ++i) {
    changes.push_back(
        Block(CellRect{i % 100 * 3, i / 100 * 3}, std::to_string(i)));
  }
  Apply(map, changes);
  EXPECT_EQ(map->Check({{Block(CellRect{}, "more")}}).code(),
            absl::StatusCode::kResourceExhausted);
  Apply(map, {Block(CellRect{}, "7"), Clear({}, "8")});
  Apply(map, {Block(CellRect{}, "more")});
  EXPECT_THAT(map->ListChanges().changes, Contains(Block(CellRect{}, "more")));
}

}  // namespace
}  // namespace replan

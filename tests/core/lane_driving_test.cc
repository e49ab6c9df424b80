// Vehicles that report points as they drive two-way lanes.

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/map/graph_builder.h"
#include "core/planner/catalog.h"
#include "gmock/gmock.h"
#include "tests/core/small_maps.h"

namespace replan {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// A square lattice of two-way lanes, each 10 m long.
LiveMapPtr MakeLattice(int side) {
  GraphBuilder builder;
  absl::Status status;
  for (int node = 0; node < side * side; ++node) {
    const int row = node / side;
    const std::string id = absl::StrCat(node);
    status.Update(
        builder.AddNode({id, Point{10.0 * (node % side), 10.0 * row}}));
    for (const int neighbour : {node % side > 0 ? node - 1 : -1, node - side}) {
      if (neighbour < 0) continue;
      const std::string other = absl::StrCat(neighbour);
      status.Update(builder.AddEdge({.from = id, .to = other}));
      status.Update(builder.AddEdge({.from = other, .to = id}));
    }
  }
  EXPECT_TRUE(status.ok()) << status;
  return std::make_shared<LiveMap>(*std::move(builder).Build());
}

Location AtPoint(double x, double y) { return {Point{x, y}}; }

TEST(LaneDrivingTest, PointsAlongTheRouteKeepItWithoutASearch) {
  const auto planner = MakePlanner(MakeLattice(8), {AtPoint(0, 0), {At("63")}});
  const Route first = planner->Plan();
  for (size_t i = 1; i < first.points.size(); ++i) {
    for (const double share : {0.2, 0.7, 1.0}) {
      const Route rest = UpdateAndPlan(
          *planner,
          {AtPoint(
              std::lerp(first.points[i - 1].x, first.points[i].x, share),
              std::lerp(first.points[i - 1].y, first.points[i].y, share))});
      ASSERT_NEAR(rest.cost, 140 - 10 * (static_cast<double>(i) - 1 + share),
                  1e-9);
      ASSERT_EQ(rest.serial, first.serial);
      ASSERT_EQ(rest.stats.expansions, 0);
    }
  }
}

// Two metres at a time along whatever the last answer was.
TEST(LaneDrivingTest, EveryAlgorithmArrivesInMidLaneByAViaPointInMidLane) {
  const LiveMapPtr map = MakeLattice(4);
  for (const AlgorithmInfo& info : ListAlgorithms()) {
    if (info.grids_only) continue;
    const auto planner = MakePlanner(map, {AtPoint(4, 0),
                                           {AtPoint(0, 24)},
                                           {AtPoint(30, 15)},
                                           {},
                                           PlanOptions{info.algorithm}});
    Route route = planner->Plan();
    double easternmost = 0;
    for (int step = 0; route.outcome != Outcome::kFound || route.cost > 1e-9;
         ++step) {
      ASSERT_LT(step, 500) << info.name;
      ASSERT_TRUE(HasRoute(route.outcome) && !route.edges.empty()) << info.name;
      const GraphSpec& spec = *map->map()->graph_spec();
      const GraphSpec::Edge& edge =
          spec.edges[*spec.edge_ids.Find(route.edges[0])];
      const double share = route.start_fraction.value_or(0) + 0.2;
      const double x = std::round(
          std::lerp(spec.points[edge.from].x, spec.points[edge.to].x, share));
      const double y = std::round(
          std::lerp(spec.points[edge.from].y, spec.points[edge.to].y, share));
      easternmost = std::max(easternmost, x);
      route = UpdateAndPlan(*planner, {AtPoint(x, y)});
    }
    EXPECT_EQ(easternmost, 30) << info.name;
    EXPECT_EQ(planner->trip(false).position, AtPoint(0, 24)) << info.name;
  }
}

TEST(LaneDrivingTest, OfManyGoalsInMidLaneOnlyTheNearestAreSearched) {
  Trip trip{AtPoint(0, 0)};
  for (int i = 0; i < 3000; ++i) {
    const int row = i / 50;
    trip.goals.push_back(AtPoint(595 - 10 * (i % 50), 10 * row));
  }
  const Route route = MakePlanner(MakeLattice(61), trip)->Plan();
  EXPECT_NEAR(route.cost, 105, 1e-9);
  EXPECT_EQ(route.goal_index, 49);
  EXPECT_LT(route.stats.expansions, 1000);
}

TEST(LaneDrivingTest, ARestoredPlannerPassesTheSameViaPoints) {
  const LiveMapPtr map = MakeLattice(4);
  const auto planner =
      MakePlanner(map, {At("0"), {At("15")}, {At("1"), At("3")}});
  const auto restored = *Planner::Restore(map, planner->trip(true));
  planner->Plan();
  for (Planner* each : {planner.get(), restored.get()}) {
    ASSERT_TRUE(each->Update({AtPoint(24, 0)}).ok());
    EXPECT_THAT(each->trip(false).via, ElementsAre(At("3")));
    ASSERT_TRUE(each->Update({At("11")}).ok());
    EXPECT_THAT(each->trip(false).via, IsEmpty());
  }
}

}  // namespace
}  // namespace replan

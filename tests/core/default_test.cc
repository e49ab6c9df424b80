// Which search the default algorithm runs, and what it saves.

#include <random>
#include <set>

#include "absl/strings/str_cat.h"
#include "core/base/open_list.h"
#include "core/map/graph_builder.h"
#include "gtest/gtest.h"
#include "tests/core/small_maps.h"

namespace replan {
namespace {

Location MakeNodeLocation(uint32_t node) {
  return {NodeRef{absl::StrCat(node)}};
}

// A square of two-way lanes, and some more between any two nodes.
LiveMapPtr MakeLaneGraph(uint32_t side, int random_edge_count) {
  std::mt19937 random(side);
  std::vector<GraphSpec::Edge> edges;
  const auto join = [&](uint32_t a, uint32_t b) {
    edges.push_back({a, b, 10.0 + static_cast<double>(random() % 90)});
    edges.push_back({b, a, 10.0 + static_cast<double>(random() % 90)});
  };
  const uint32_t nodes = side * side;
  for (uint32_t node = 0; node < nodes; ++node) {
    if (node % side > 0) join(node, node - 1);
    if (node >= side) join(node, node - side);
  }
  // Every other one ends at the same hub.
  for (int i = 0; i < random_edge_count; ++i) {
    const uint32_t from = random() % nodes;
    join(from, i % 2 == 0 ? 0 : random() % nodes);
  }
  return std::make_shared<LiveMap>(
      *GraphBuilder::BuildNumbered(0, nodes, {}, std::move(edges)));
}

double GetDijkstraCost(const LiveMapPtr& map, Trip trip) {
  trip.options = PlanOptions{Algorithm::kDijkstra};
  return MakePlanner(map, trip)->Plan().cost;
}

TEST(DefaultTest, OnAPreparedGraphItExpandsLittleButTheRoute) {
  const LiveMapPtr map = MakeLaneGraph(40, 0);
  const Trip trip{MakeNodeLocation(0), {MakeNodeLocation(1599)}};
  EXPECT_EQ(MakePlanner(map, trip)->Plan().algorithm, Algorithm::kDStarLite);
  map->Prepare();
  const auto planner = MakePlanner(map, trip);
  const Route first = planner->Plan();
  EXPECT_EQ(first.algorithm, Algorithm::kAStar);
  EXPECT_EQ(first.stats.expansions, first.edges.size());

  Apply(map, {Block(EdgeRef{first.edges[3]})});
  const Route rejoined = planner->Plan();
  EXPECT_EQ(rejoined.cost, GetDijkstraCost(map, trip));
  EXPECT_LT(rejoined.stats.expansions,
            MakePlanner(map, trip)->Plan().stats.expansions);
}

TEST(DefaultTest, StaysOptimalOnPartlyContractedGraphs) {
  for (const int random_edge_count : {200, 3000}) {
    const LiveMapPtr map = MakeLaneGraph(20, random_edge_count);
    map->Prepare();
    EXPECT_TRUE(map->prepared());
    // Slightly below the costs that were prepared for.
    Apply(map, {{"", NodeRef{"7"}, Effect::Factor(0.97)}});
    for (uint32_t goal = 0; goal < 400; goal += 13) {
      const Trip trip{MakeNodeLocation(399 - goal / 2),
                      {MakeNodeLocation(goal)}};
      EXPECT_NEAR(MakePlanner(map, trip)->Plan().cost,
                  GetDijkstraCost(map, trip), 1e-6);
    }
  }
}

// Factors of 1 to 9, on patches of 2 x 2 cells.
std::vector<Change> MakeRandomFactors(int side) {
  std::mt19937 random(8);
  std::vector<Change> changes;
  for (int y = 0; y < side; y += 2) {
    for (int x = 0; x < side; x += 2) {
      changes.push_back(
          {"", CellRect{x, y, 2, 2},
           Effect::Factor(1.0 + static_cast<double>(random() % 9))});
    }
  }
  return changes;
}

TEST(DefaultTest, RepairsWhereJumpPointSearchIsSlower) {
  // With a changed step, the repair goes by cells.
  for (const bool one_way : {false, true}) {
    const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(150, 150));
    Apply(map, MakeRandomFactors(150));
    if (one_way) Apply(map, {Block(Step{At(9, 99), At(9, 100)})});
    const Trip trip{
        At(0, 0), {At(149, 149)}, {}, {}, PlanOptions{.every_cell = true}};
    const auto planner = MakePlanner(map, trip);
    Route route = planner->Plan();
    // The search switches to blocks during the first plan.
    EXPECT_EQ(route.algorithm,
              one_way ? Algorithm::kJps : Algorithm::kDStarLite);
    const uint64_t from_scratch = route.stats.expansions;
    for (int i = 0; i < 2; ++i) {
      Apply(map, {Block(CellRect{route.cells[6].x, route.cells[6].y})});
      route = planner->Plan();
      EXPECT_EQ(route.algorithm, Algorithm::kDStarLite);
      EXPECT_NEAR(route.cost, GetDijkstraCost(map, trip), 1e-6);
    }
    EXPECT_LT(route.stats.expansions, from_scratch / 5);
  }
}

TEST(DefaultTest, PausesDoNotChangeWhatABudgetOfExpansionsFinds) {
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(300, 300));
  Apply(map, MakeRandomFactors(300));
  for (const uint64_t limit : {3000, 9000, 12000}) {
    const Trip trip{
        At(0, 0), {At(299, 299)}, {}, {}, PlanOptions{.max_expansions = limit}};
    const Route whole = MakePlanner(map, trip)->Plan();
    const auto sliced = MakePlanner(map, trip);
    sliced->StartAnswer(kNoDeadline);
    for (auto progress = Planner::Progress::kWorking;
         progress == Planner::Progress::kWorking ||
         progress == Planner::Progress::kImproved;) {
      progress = sliced->Run(Clock::now());
    }
    const Route route = sliced->TakeRoute();
    EXPECT_EQ(route.outcome, whole.outcome) << limit;
    EXPECT_EQ(route.cells, whole.cells) << limit;
    EXPECT_EQ(route.stats.expansions, whole.stats.expansions) << limit;
  }
}

TEST(DefaultTest, OnAGradedMapItRepairsFirstAndRestartsAfterALargeChange) {
  GridSpec spec = MakeOpenGrid(900, 900);
  std::mt19937 random(8);
  for (char& cell : spec.cells) cell = static_cast<char>(1 + random() % 9);
  const LiveMapPtr map = MakeLiveGrid(spec);
  const Trip trip{At(0, 0), {At(99, 99)}};
  const auto planner = MakePlanner(map, trip);
  EXPECT_EQ(planner->Plan().algorithm, Algorithm::kDStarLite);

  Apply(map, {{"", CellRect{70, 70, 800, 800}, Effect::Factor(2)}});
  EXPECT_EQ(planner->Plan().stats.expansions,
            MakePlanner(map, trip)->Plan().stats.expansions);
}

TEST(OpenListTest, PopsKeysInOrderForAnyPushOrder) {
  std::mt19937 random(9);
  for (const uint32_t spread : {1U, 40U, 1U << 30}) {
    OpenList open;
    std::multiset<Key> expected;
    for (NodeId step = 0; step < 6000 || !expected.empty(); ++step) {
      if (expected.empty() || (step < 6000 && random() % 5 < 3)) {
        const auto f = static_cast<Cost>(random() % spread);
        const Key key(f, random() % 50, step);
        open.Push(key);
        expected.insert(key);
      } else {
        ASSERT_EQ(open.top().node(), expected.begin()->node());
        open.Pop();
        expected.erase(expected.begin());
      }
      ASSERT_EQ(open.size(), expected.size());
    }
  }
}

}  // namespace
}  // namespace replan

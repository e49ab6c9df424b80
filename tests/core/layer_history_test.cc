// A listing, replayed on any layout, against the history that it came from.

#include <algorithm>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "core/costs/graph_field.h"
#include "core/costs/grid_field.h"
#include "core/map/graph_builder.h"
#include "core/planner/reframe.h"
#include "gmock/gmock.h"
#include "tests/core/small_maps.h"

namespace replan {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Changes = std::vector<Change>;

Area MakeBox(double x0, double y0, double x1, double y1) {
  return {{{x0, y0}, {x1, y0}, {x1, y1}, {x0, y1}}};
}

LiveMapPtr ReplayOn(const LiveMapPtr& layout, const Changes& changes) {
  auto map = std::make_shared<LiveMap>(layout->map());
  EXPECT_EQ(map->Replay(changes, 2), absl::OkStatus());
  return map;
}

// Each cell's weight, or the cost of each edge and of each tenth of it.
std::vector<double> SampleCosts(const LiveMapPtr& map) {
  const auto snapshot = (*map->GetCostCache(std::nullopt))->GetLatestSnapshot();
  std::vector<double> costs;
  if (const GraphSpec* graph = map->map()->graph_spec()) {
    const GraphField& field = AsGraph(*snapshot->field);
    for (uint32_t edge = 0; edge < graph->edges.size(); ++edge) {
      costs.push_back(field.GetPartCost(edge, 0, 1));
      for (int i = 0; i < 10; ++i) {
        costs.push_back(field.GetPartCost(edge, i / 10.0, (i + 1) / 10.0));
      }
    }
    return costs;
  }
  const GridField& field = AsGrid(*snapshot->field);
  for (int y = 0; y < field.shape().bounds().height(); ++y) {
    for (int x = 0; x < field.shape().bounds().width(); ++x) {
      const NodeId node = field.shape().GetNode({x, y});
      costs.push_back(field.IsNodeOpen(node) ? field.weight(node) : kClosed);
    }
  }
  return costs;
}

class HistoryGenerator {
 public:
  explicit HistoryGenerator(uint32_t seed) : random_(seed) {}

  int GetBelow(int limit) { return static_cast<int>(random_() % limit); }

  LiveMapPtr MakeRandomGrid() {
    GridSpec spec = MakeOpenGrid(8 + GetBelow(16), 8 + GetBelow(16));
    for (char& cell : spec.cells) cell = static_cast<char>(GetBelow(4));
    return MakeLiveGrid(spec);
  }

  // Layouts share their ids, but not which nodes an edge joins.
  LiveMapPtr MakeRandomGraph() {
    GraphBuilder builder;
    absl::Status status;
    for (int i = 0; i < kNodeCount; ++i) {
      status.Update(
          builder.AddNode({std::to_string(i),
                           Point{GetBelow(200) * 0.1, GetBelow(200) * 0.1}}));
    }
    for (int i = 0; i < kEdgeCount; ++i) {
      if (i > 0 && GetBelow(4) == 0) continue;
      const std::string id = "e" + std::to_string(i);
      const std::string from = std::to_string(GetBelow(kNodeCount));
      const std::string to = std::to_string(GetBelow(kNodeCount));
      status.Update(builder.AddEdge({.id = id,
                                     .from = from,
                                     .to = to,
                                     .cost = 10,
                                     .locked = GetBelow(5) == 0}));
      if (GetBelow(2) == 0) {
        status.Update(builder.AddEdge({id + kReverseSuffix, to, from, 10}));
      }
    }
    EXPECT_EQ(status, absl::OkStatus());
    return std::make_shared<LiveMap>(*std::move(builder).Build());
  }

  Change MakeRandomChange(bool for_graph, const Changes& history) {
    const std::vector<Effect> effects = {
        Effect::Blocked(),    Effect::Blocked(), Effect::Clear(),
        Effect::Clear(),      Effect::Factor(3), Effect::Cost(2),
        Effect::OpenAtCost(5)};
    Change change{GetBelow(4) == 0 ? "a" : "b", MakeRandomTarget(for_graph),
                  effects[GetBelow(7)]};
    if (!history.empty() && GetBelow(3) == 0) {
      change.target =
          history[GetBelow(static_cast<int>(history.size()))].target;
    }
    if (GetBelow(60) == 0 ||
        std::holds_alternative<std::monostate>(change.target)) {
      return Clear({}, change.layer);
    }
    return change;
  }

 private:
  static constexpr int kNodeCount = 5;
  static constexpr int kEdgeCount = 6;

  Target MakeRandomTarget(bool for_graph) {
    const auto make_node = [&] {
      return NodeRef{std::to_string(GetBelow(kNodeCount))};
    };
    if (GetBelow(3) < area_share_) {
      const double x = GetBelow(60) * 0.31;
      const double y = GetBelow(60) * 0.31;
      return MakeBox(x, y, x + 0.2 + GetBelow(9), y + 0.2 + GetBelow(9));
    }
    if (!for_graph) {
      return CellRect{GetBelow(16), GetBelow(16), 1U + GetBelow(7),
                      1U + GetBelow(7)};
    }
    if (GetBelow(5) == 0) return make_node();
    if (GetBelow(5) == 0) return Step{{make_node()}, {make_node()}};
    const std::vector<std::string> suffixes = {"", "", kForwardSuffix,
                                               kReverseSuffix};
    return EdgeRef{"e" + std::to_string(GetBelow(kEdgeCount)) +
                   suffixes[GetBelow(4)]};
  }

  std::mt19937 random_;
  // In thirds of the targets.
  int area_share_ = GetBelow(4);
};

TEST(LayerHistoryTest, ListingsReplayLikeTheHistoryOnEveryLayout) {
  for (uint32_t seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    HistoryGenerator generator(seed);
    const bool for_graph = seed % 2 == 0;
    const auto make_layout = [&] {
      return for_graph ? generator.MakeRandomGraph()
                       : generator.MakeRandomGrid();
    };
    Changes history;
    LiveMapPtr map = make_layout();
    for (int replace = 0; replace < 4; ++replace) {
      for (int i = 0; i < 12; ++i) {
        const Changes update = {generator.MakeRandomChange(for_graph, history)};
        if (map->Update(update).ok()) history.push_back(update[0]);
      }
      const Changes listing = map->ListChanges().changes;
      ASSERT_EQ(SampleCosts(ReplayOn(map, listing)), SampleCosts(map));
      // Replay discards changes, but only after applying each one.
      map = ReplayOn(make_layout(), listing);
      ASSERT_EQ(SampleCosts(map), SampleCosts(ReplayOn(map, history)));
    }
  }
}

TEST(LayerHistoryTest, ReframingKeepsClosuresAndRestoresCosts) {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    HistoryGenerator generator(seed);
    const LiveMapPtr original = generator.MakeRandomGrid();
    for (int i = 0; i < 20; ++i) {
      original->Update({{generator.MakeRandomChange(false, {})}}).IgnoreError();
    }
    LiveMapPtr map = original;
    for (int replace = 0; replace < 3; ++replace) {
      GridSpec spec = MakeOpenGrid(20, 20);
      spec.resolution = 0.25 * (1 + generator.GetBelow(4));
      spec.origin = {generator.GetBelow(8) * 0.25,
                     -1.0 * generator.GetBelow(3)};
      spec.yaw = generator.GetBelow(3) == 0 ? 0.3 : 0;
      const LiveMapPtr next = replace == 2 ? original : MakeLiveGrid(spec);
      std::vector<std::string> notes;
      map = ReplayOn(next, ReframeChanges(*GetGridFrame(*map->map()),
                                          *GetGridFrame(*next->map()),
                                          map->ListChanges().changes, notes));
    }
    ASSERT_EQ(SampleCosts(map), SampleCosts(original));
  }
}

TEST(LayerHistoryTest, PartlyCoveredCellsStayClosedAfterReframing) {
  // Cells of 2 m over cells of 1 m. The last two are walls.
  GridSpec coarse = ParseGrid("..##");
  coarse.resolution = 2;
  const Changes changes = {Block(CellRect{0, 0, 1, 2}),
                           Block(MakeBox(2.1, 0.1, 3.9, 1.9)),
                           SetCost(CellRect{1, 0, 1, 2}, 3),
                           Clear(CellRect{3, 0, 1, 2}),
                           {"", CellRect{4, 0, 3, 2}, Effect::OpenAtCost(1)}};
  std::vector<std::string> notes;
  const Changes reframed = ReframeChanges({1}, {2}, changes, notes);
  EXPECT_THAT(SampleCosts(ReplayOn(MakeLiveGrid(coarse), reframed)),
              ElementsAre(kClosed, kClosed, kUnitWeight, kClosed));
  EXPECT_THAT(notes, ElementsAre(testing::HasSubstr("opens only")));
}

TEST(LayerHistoryTest, MissingTargetsAreDormantUntilClearedOrBack) {
  const LiveMapPtr first = MakeLiveGraph("S>A 1, A>G 1");
  Change closure = Block(EdgeRef{"A>G"}, "works");
  closure.expires_at = absl::FromUnixSeconds(100);
  const LiveMapPtr second = ReplayOn(MakeLiveGraph("S>G 1"), {closure});
  Change dormant = closure;
  dormant.dormant = true;
  EXPECT_THAT(second->ListChanges().changes, ElementsAre(dormant));
  EXPECT_EQ(second->GetNextExpiry(), closure.expires_at);
  EXPECT_THAT(ReplayOn(first, {dormant})->ListChanges().changes,
              ElementsAre(closure));
  for (const Change& refused : {closure, Clear(EdgeRef{"A>G"}, "other"),
                                Clear(EdgeRef{"S>A"}, "works")}) {
    EXPECT_EQ(second->Check({{refused}}).code(), absl::StatusCode::kNotFound);
  }
  Apply(second, {Clear(EdgeRef{"A>G"}, "works")});
  EXPECT_THAT(second->ListChanges().changes, IsEmpty());
}

TEST(LayerHistoryTest, ReplayClipsRectanglesAndClampsCosts) {
  const Changes changes = {Block(CellRect{-1, 0, 2, 9}),
                           SetCost(CellRect{1, 0}, 1e30),
                           {"", CellRect{2, 0}, Effect::Factor(1e300)}};
  const LiveMapPtr map = ReplayOn(MakeLiveGrid(MakeOpenGrid(4, 1)), changes);
  const double max_weight = 100'000.0 * kUnitWeight;
  EXPECT_THAT(SampleCosts(map),
              ElementsAre(kClosed, max_weight, max_weight, kUnitWeight));
  EXPECT_EQ(map->ListChanges().changes, changes);
  Apply(map, {Clear(CellRect{-1, 0, 2, 9})});
  EXPECT_EQ(SampleCosts(map)[0], kUnitWeight);
}

TEST(LayerHistoryTest, AStepGivenByPointsKeepsItsNodes) {
  const LiveMapPtr map = MakeLiveGraph("A>B 1", {{"A", {0, 0}}, {"B", {9, 0}}});
  Apply(map, {Block(Step{{Point{0, 1}}, {Point{9, 1}}})});
  const LiveMapPtr next = MakeLiveGraph(
      "A>B 1, A>X 1", {{"A", {0, 0}}, {"B", {9, 0}}, {"X", {9, 1}}});
  const auto costs = SampleCosts(ReplayOn(next, map->ListChanges().changes));
  EXPECT_EQ(costs[0], kClosed);
  EXPECT_EQ(costs[11], 1);
}

TEST(LayerHistoryTest, EitherUnicodeFormClearsAChange) {
  const LiveMapPtr map = MakeLiveGraph("A>T\u00FCr 1");
  Apply(map, {Block(EdgeRef{"A>T\u00FCr"}), Clear(EdgeRef{"A>Tu\u0308r"})});
  EXPECT_THAT(map->ListChanges().changes, IsEmpty());
}

TEST(LayerHistoryTest, RepeatedAndMovingChangesDoNotAccumulate) {
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(64, 64));
  const Change permanent = Block(MakeBox(60, 60, 62, 62));
  Apply(map, {permanent});
  for (int i = 0; i < 2000; ++i) {
    const double x = i * 0.02;
    const CellRect rect{i % 50, i % 31, 3, 3};
    Apply(map, {permanent, Block(rect), Block(MakeBox(x, 40, x + 2, 42))});
    Apply(map, {Clear(rect), Clear(MakeBox(x - i % 2, 40, x + 2, 42))});
    ASSERT_THAT(map->ListChanges().changes, ElementsAre(permanent));
  }
}

TEST(LayerHistoryTest, SlidingAreasAreCompactedWithoutChangingCosts) {
  for (const bool for_graph : {false, true}) {
    HistoryGenerator generator(7);
    const LiveMapPtr map =
        for_graph ? generator.MakeRandomGraph() : generator.MakeRandomGrid();
    Apply(map,
          {for_graph ? Block(EdgeRef{"e0"}) : Block(CellRect{0, 0, 8, 8})});
    Changes changes;
    for (int i = 0; i < 12'000; ++i) {
      const double x = generator.GetBelow(7000) * 1e-3;
      const double y = generator.GetBelow(7000) * 1e-3;
      const Area area = MakeBox(x, y, x + 2, y + 2);
      changes.push_back(i % 2 == 0 ? Block(area) : Clear(area));
    }
    Apply(map, changes);
    EXPECT_LE(map->GetUsage().change_count, 2048);
    EXPECT_EQ(SampleCosts(ReplayOn(map, map->ListChanges().changes)),
              SampleCosts(map));
  }
}

TEST(LayerHistoryTest, AFineMaskSurvivesACoarseGrid) {
  Changes mask;
  for (int i = 0; i < 3000; ++i) {
    const int row = i / 60;
    const double x = i % 60 * 0.1;
    mask.push_back(Block(MakeBox(x, row * 0.1, x + 0.1, row * 0.1 + 0.1)));
  }
  EXPECT_EQ(
      ReplayOn(MakeLiveGrid(MakeOpenGrid(6, 6)), mask)->ListChanges().changes,
      mask);
}

}  // namespace
}  // namespace replan

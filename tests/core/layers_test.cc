// Opening, parts of edges, paged listings, limits and removing layers.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/costs/graph_field.h"
#include "core/costs/grid_field.h"
#include "core/map/graph_builder.h"
#include "core/model/limits.h"
#include "core/planner/layer_removal.h"
#include "gmock/gmock.h"
#include "tests/core/small_maps.h"

namespace replan {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A session's costs, without a planner.
class SessionView {
 public:
  explicit SessionView(LiveMapPtr map,
                       const std::optional<Vehicle>& vehicle = {})
      : map_(std::move(map)) {
    costs_.SetKind(*map_->GetCostCache(vehicle));
  }

  // Also applies the shared changes.
  const SessionCosts& Update(const std::vector<Change>& changes = {}) {
    ChangeCoverage change_coverage;
    EXPECT_EQ(change_coverage.Resolve(*map_->map(), changes), absl::OkStatus());
    costs_.Update(changes, change_coverage, kNoNode);
    return costs_;
  }
  double GetPartCost(double from, double to) {
    return AsGraph(Update().field()).GetPartCost(0, from, to);
  }

 private:
  LiveMapPtr map_;
  SessionCosts costs_;
};

// One edge of 100 m along x, for any vehicle at up to 1 m/s, and two stations.
LiveMapPtr MakeLane(bool locked = false) {
  GraphBuilder builder;
  absl::Status status = builder.AddNode({"A", Point{0, 0}});
  status.Update(builder.AddNode({"B", Point{100, 0}}));
  status.Update(builder.AddEdge({.from = "A",
                                 .to = "B",
                                 .rules = {{.speed_limit = 1}},
                                 .locked = locked}));
  status.Update(builder.AddStation("free", {{"A"}}));
  status.Update(builder.AddStation("locked", {{"B"}}, true));
  EXPECT_EQ(status, absl::OkStatus());
  return std::make_shared<LiveMap>(*std::move(builder).Build());
}

Area MakeStretch(double from_x, double to_x) {
  return {{{from_x, -1}, {to_x, -1}, {to_x, 1}, {from_x, 1}}};
}

TEST(OpenTest, CombinesAcrossSharedAndPrivateLayers) {
  const CellRect all{0, 0, 3, 1};
  const Change slow{"slow", all, Effect::Factor(4)};
  const Change door{"door", all, Effect::OpenAtCost(2)};
  const auto get_costs = [](const std::vector<Change>& shared,
                            const std::vector<Change>& own) {
    const LiveMapPtr map = MakeLiveGrid(ParseGrid(".#?"));
    Apply(map, shared);
    SessionView session(map);
    const GridField& field = AsGrid(session.Update(own).field());
    std::vector<double> costs;
    for (int x = 0; x < 3; ++x) {
      const Weight weight = field.weight(field.shape().GetNode({x, 0}));
      costs.push_back(IsOpen(weight) ? 1.0 * weight / kUnitWeight : kClosed);
    }
    return costs;
  };
  EXPECT_THAT(get_costs({slow}, {SetCost(all, 2)}),
              ElementsAre(4, kClosed, kClosed));
  EXPECT_THAT(get_costs({door}, {}), ElementsAre(2, 2, 2));
  // Unknown space has a cost of its own, which the factor multiplies.
  const auto slowed =
      ElementsAre(4, 4, 4.0 * GetCostmapWeight(255) / kUnitWeight);
  EXPECT_THAT(get_costs({slow}, {door}), slowed);
  EXPECT_THAT(get_costs({door}, {slow}), slowed);
  EXPECT_THAT(get_costs({Block(CellRect{1, 0})}, {door}),
              ElementsAre(2, kClosed, 2));
}

TEST(OpenTest, IsRefusedWithBlockedClearAndGridSteps) {
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(2, 1));
  for (const Change& change : std::vector<Change>{
           {"", CellRect{}, {Effect::Kind::kBlocked, 0, true}},
           {"", CellRect{}, {Effect::Kind::kClear, 0, true}},
           {"", Step{At(0, 0), At(1, 0)}, Effect::OpenAtCost(1)}}) {
    const absl::Status status = map->Check({{change}});
    EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
    EXPECT_THAT(std::string(status.message()), HasSubstr("open"));
  }
}

TEST(OpenTest, EveryVehicleKindFollowsStations) {
  for (const double speed : {0.0, 2.0}) {
    const LiveMapPtr map = MakeLane();
    SessionView session(map, Vehicle{.max_speed = speed});
    const auto get_open = [&](const std::vector<Change>& own = {}) {
      const GraphField& field = AsGraph(session.Update(own).field());
      return std::pair(field.IsStationOpen(0), field.IsStationOpen(1));
    };
    Apply(map, {SetCost(StationRef{"locked"}, 1)});
    EXPECT_EQ(get_open(), std::pair(true, false));
    Apply(map, {{"", StationRef{"locked"}, Effect::OpenAtCost(1)}});
    EXPECT_EQ(get_open(), std::pair(true, true));
    EXPECT_EQ(get_open({Block(StationRef{"free"})}), std::pair(false, true));
    Apply(map, {Clear({})});
    EXPECT_EQ(get_open(), std::pair(false, false));
  }
}

TEST(EdgePartTest, EveryVehicleKindFollowsAnAreaThatMovesAlongAnEdge) {
  for (const double speed : {0.0, 2.0}) {
    const double slowness = std::max(speed, 1.0);
    const LiveMapPtr map = MakeLane();
    SessionView session(map, Vehicle{.max_speed = speed});
    Apply(map, {Block(MakeStretch(9, 11))});
    EXPECT_EQ(session.GetPartCost(0, 1), kClosed);
    EXPECT_EQ(session.GetPartCost(0.1, 0.1), kClosed);
    EXPECT_EQ(session.GetPartCost(0.5, 1), 50 * slowness);
    Apply(map, {Clear({}), Block(MakeStretch(89, 91))});
    EXPECT_EQ(session.GetPartCost(0.5, 1), kClosed);
    session.Update({{"", MakeStretch(0, 20), Effect::Factor(3)}});
    EXPECT_EQ(session.GetPartCost(0, 0.5), 150 * slowness);
    EXPECT_EQ(session.GetPartCost(0.25, 0.5), 25 * slowness);
    Apply(map, {Clear({}), Block(MakeStretch(39, 41))});
    EXPECT_EQ(session.GetPartCost(0.25, 0.5), kClosed);
    EXPECT_EQ(session.GetPartCost(0.5, 1), 50 * slowness);
  }
}

TEST(EdgePartTest, AnAreaReplacesAreasInPartAndEdgeChangesWhole) {
  const LiveMapPtr map = MakeLane();
  SessionView session(map);
  Apply(map, {Block(MakeStretch(-1, 101)), Clear(MakeStretch(40, 101))});
  EXPECT_EQ(session.GetPartCost(0.25, 0.25), kClosed);
  EXPECT_EQ(session.GetPartCost(0.5, 1), 50);
  Apply(map, {SetCost(EdgeRef{"A>B"}, 200), Block(MakeStretch(9, 11))});
  EXPECT_EQ(session.GetPartCost(0.5, 1), 100);
  Apply(map, {Clear(MakeStretch(9, 11))});
  EXPECT_EQ(session.GetPartCost(0, 1), 100);
}

TEST(EdgePartTest, AnOpeningAreaUnlocksTheWholeEdge) {
  const LiveMapPtr map = MakeLane(true);
  Apply(map, {{"", MakeStretch(9, 11), Effect::OpenAtCost(200)}});
  EXPECT_EQ(SessionView(map).GetPartCost(0, 1), 200);
  EXPECT_EQ(SessionView(map).GetPartCost(0.5, 1), 50);
}

TEST(ListingTest, PagesShowOneRevisionDuringUpdates) {
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(40, 40));
  Apply(map, {Block(CellRect{0, 0, 40, 40}, "b"), Block(MakeStretch(1, 2), "d"),
              Block(CellRect{9, 9}, "d"), Block(CellRect{}, "f")});
  for (int i = 0; i < 20; ++i) Apply(map, {Clear(CellRect{2 * i, i}, "b")});
  const LiveMap::Listing expected = map->ListChanges();
  const auto listing = map->OpenListing(std::nullopt);
  const auto one_layer = map->OpenListing("d");
  std::vector<Change> actual;
  for (int page = 0;; ++page) {
    const std::vector<Change> changes =
        map->ReadListing(*listing, actual.size(), 4);
    actual.insert(actual.end(), changes.begin(),
                  changes.end() - (changes.size() == 4 ? 1 : 0));
    if (changes.size() < 4) break;
    const std::string layer(1, static_cast<char>('a' + page % 5));
    Apply(map, {Clear({}, layer), Block(CellRect{page, 0}, layer + "x")});
  }
  EXPECT_EQ(actual, expected.changes);
  EXPECT_EQ(listing->revision(), expected.revision);
  EXPECT_THAT(map->ReadListing(*one_layer, 1, 9),
              ElementsAre(Block(CellRect{9, 9}, "d")));
  EXPECT_THAT(map->ReadListing(*map->OpenListing("c"), 0, 9), ElementsAre());
}

TEST(LayerLimitsTest, CountWhatAnUpdateWouldLeave) {
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(8, 8));
  std::vector<Change> changes;
  changes.reserve(limits::kLayers);
  for (size_t i = 0; i < limits::kLayers; ++i) {
    changes.push_back(Block(CellRect{1, 1, 2, 1}, std::to_string(i)));
  }
  Apply(map, changes);
  const Change added = Block(CellRect{}, "added");
  EXPECT_EQ(map->Check({{added, Clear({}, "7")}}), absl::OkStatus());
  EXPECT_EQ(map->Check({{added, Clear(CellRect{1, 1, 2, 1}, "7")}}),
            absl::OkStatus());
  EXPECT_EQ(map->Check({{added, Clear(CellRect{1, 1}, "7")}}).code(),
            absl::StatusCode::kResourceExhausted);
  EXPECT_EQ(map->GetUsage().layer_count, limits::kLayers);
}

TEST(LayerLimitsTest, PartsOfEdgesCountAsPages) {
  const LiveMapPtr map = MakeLane();
  for (int i = 0; i < 32; ++i)
    Apply(map, {Block(MakeStretch(2 * i, 2 * i + 1))});
  EXPECT_EQ(map->GetUsage().page_count, 3);
  Apply(map, {Block(EdgeRef{"A>B"})});
  EXPECT_EQ(map->GetUsage().page_count, 1);
}

TEST(LayerRemovalTest, BuildsTheCostsWithoutSharedAndPrivateLayers) {
  const Vehicle vehicle{.radius = 1.5};
  const std::vector<Change> shared = {Block(CellRect{10, 10}, "a"),
                                      Block(CellRect{12, 10, 9, 1}, "b"),
                                      SetCost(CellRect{5, 5, 20, 20}, 2)};
  const std::vector<Change> own = {Block(CellRect{10, 12}, "b"),
                                   Block(CellRect{30, 30}, "c")};
  const LiveMapPtr map = MakeLiveGrid(MakeOpenGrid(40, 40));
  Apply(map, shared);
  SessionView session(map, vehicle);
  const SessionCosts& costs = session.Update(own);
  EXPECT_THAT(ListBlockingLayers(*map, costs),
              ElementsAre(testing::Field(&BlockingLayer::name, "a"),
                          testing::Field(&BlockingLayer::page_count, 3),
                          testing::Field(&BlockingLayer::name, "c")));
  EXPECT_TRUE(IsBlockingLayer(*map, costs, "a"));
  EXPECT_TRUE(IsBlockingLayer(*map, costs, "c"));
  EXPECT_FALSE(IsBlockingLayer(*map, costs, ""));
  const auto variant =
      BuildCostsWithoutLayers(*map, costs, std::vector<std::string>{"b"});

  const uint64_t version = GetClosureVersion(*map, costs);
  Apply(map, {SetCost(CellRect{5, 5, 20, 20}, 2)});
  EXPECT_EQ(GetClosureVersion(*map, costs), version);
  Apply(map, {Clear({}, "b")});
  const uint64_t shared_version = GetClosureVersion(*map, costs);
  EXPECT_GT(shared_version, version);
  session.Update({Clear({}, "b")});
  EXPECT_GT(GetClosureVersion(*map, costs), shared_version);

  Delta difference;
  variant.field->Diff(costs.field(), difference);
  EXPECT_TRUE(difference.empty());
}

}  // namespace
}  // namespace replan

#include "core/base/memory_budget.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/costs/field_size.h"
#include "core/heuristics/landmarks.h"
#include "tests/core/small_maps.h"

namespace replan {
namespace {

class MemoryBudgetTest : public ::testing::Test {
 protected:
  // 254 x 254 cells, with a pillar on each page.
  static LiveMapPtr MakePillarGrid() {
    GridSpec spec = MakeOpenGrid(254, 254);
    for (size_t y = 7; y < 254; y += 16) {
      for (size_t x = 7; x < 254; x += 16) spec.cells[y * 254 + x] = 0;
    }
    return MakeLiveGrid(std::move(spec));
  }

  static Trip MakeTrip(double radius) {
    return {.position = At(15, 15),
            .goals = {At(239, 239)},
            .options = PlanOptions{.vehicle = Vehicle{.radius = radius}}};
  }

  void SetCap(size_t cap) {
    budget_ = std::make_unique<MemoryBudget>(cap);
    map_->kinds().SetBudget(*budget_, map_, [this] { on_dropped_(); });
  }
  // Enough memory to build one set of landmarks, but not to keep two.
  void SetCapForOneLandmarkSet() {
    SetCap(Landmarks::CountBytes(*map_->map()) * 5 / 2);
  }

  const LandmarkHeuristic& GetGuide(double radius) {
    snapshot_ = map_->GetCostCache(Vehicle{.radius = radius})
                    .value()
                    ->GetLatestSnapshot();
    return snapshot_->landmark_heuristic;
  }

  std::unique_ptr<MemoryBudget> budget_;
  std::function<void()> on_dropped_ = [] {};
  LiveMapPtr map_ = MakePillarGrid();
  std::shared_ptr<const Snapshot> snapshot_;
};

TEST_F(MemoryBudgetTest, SkipsLandmarksThatDoNotFitAndBuildsThemLater) {
  SetCapForOneLandmarkSet();
  MemoryBudget::Reservation other_map(*budget_, MemoryUse::kFields);
  other_map.Set(budget_->cap() / 2);
  const auto planner = MakePlanner(map_, MakeTrip(0));
  map_->Prepare();
  EXPECT_TRUE(map_->prepared());
  EXPECT_EQ(GetGuide(0).landmarks(), nullptr);
  const double cost = planner->Plan().cost;
  budget_->Rebalance();
  EXPECT_TRUE(map_->prepared());

  other_map.Set(0);
  budget_->Rebalance();
  EXPECT_FALSE(map_->prepared());
  map_->Prepare();
  EXPECT_NE(GetGuide(0).landmarks(), nullptr);
  EXPECT_EQ(MakePlanner(map_, MakeTrip(0))->Plan().cost, cost);
  EXPECT_EQ(budget_->GetBytes(MemoryUse::kTransient), 0);
}

TEST_F(MemoryBudgetTest, AKindInUseEvictsTheUnusedDefaultKindsLandmarks) {
  SetCapForOneLandmarkSet();
  map_->Prepare();
  ASSERT_GT(budget_->GetBytes(MemoryUse::kHeuristics), 0);
  const auto planner = MakePlanner(map_, MakeTrip(2));
  map_->Prepare();
  EXPECT_TRUE(map_->prepared());
  EXPECT_NE(GetGuide(2).landmarks(), nullptr);
  EXPECT_EQ(GetGuide(0).landmarks(), nullptr);
}

TEST_F(MemoryBudgetTest, RefusesAKindUntilAnUnreferencedOneCanBeEvicted) {
  const Map& map = *map_->map();
  SetCap(2 *
         EstimateFieldBytes(map, map.GetVehicleKind({.radius = 2}).value()));
  auto planner = MakePlanner(map_, MakeTrip(2));
  const absl::Status status = Planner::Create(map_, MakeTrip(3)).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kResourceExhausted);
  EXPECT_THAT(std::string(status.message()),
              ::testing::HasSubstr("--search-memory-mb"));
  planner.reset();
  EXPECT_EQ(MakePlanner(map_, MakeTrip(3))->Plan().outcome, Outcome::kFound);
  EXPECT_LE(budget_->GetBytes(MemoryUse::kFields), budget_->GetFieldLimit());
  map_.reset();
  EXPECT_EQ(budget_->GetBytes(MemoryUse::kFields), 0);
}

TEST_F(MemoryBudgetTest, AFieldIsChargedOnlyForThePagesThatDiffer) {
  map_ = MakeLiveGrid(MakeOpenGrid(1000, 1000));
  // A whole field would take over 4 MB.
  SetCap(1 << 20);
  const auto planner = MakePlanner(map_, MakeTrip(2));
  const size_t initial_bytes = budget_->GetBytes(MemoryUse::kFields);
  Apply(map_, {SetCost(CellRect{0, 0, 300, 300}, 5)});
  planner->Sync();
  EXPECT_GT(budget_->GetBytes(MemoryUse::kFields),
            initial_bytes + 300 * 300 * 3);
}

TEST_F(MemoryBudgetTest, EvictedLandmarksAreFreedOnceThePlannersSync) {
  SetCapForOneLandmarkSet();
  int drop_count = 0;
  on_dropped_ = [&] { ++drop_count; };
  const auto planner = MakePlanner(map_, MakeTrip(2));
  map_->Prepare();
  planner->Plan();
  EXPECT_TRUE(budget_->EvictHeuristics(0));
  EXPECT_EQ(drop_count, 1);
  EXPECT_GT(budget_->GetBytes(MemoryUse::kTransient), 0);
  EXPECT_FALSE(planner->Sync());
  EXPECT_EQ(budget_->GetBytes(MemoryUse::kTransient), 0);

  const Change wall = Block(CellRect{0, 100, 230, 1});
  const LiveMapPtr unlimited_map = MakePillarGrid();
  Apply(map_, {wall});
  Apply(unlimited_map, {wall});
  EXPECT_DOUBLE_EQ(planner->Plan().cost,
                   MakePlanner(unlimited_map, MakeTrip(2))->Plan().cost);
}

TEST_F(MemoryBudgetTest, SkipsAHierarchyThatDoesNotFitAndBuildsItLater) {
  std::string edges = "0>1 1";
  for (int i = 1; i < 1000; ++i) {
    absl::StrAppendFormat(&edges, ", %d>%d 1", i, i + 1);
  }
  map_ = MakeLiveGraph(edges);
  SetCap(1 << 20);
  MemoryBudget::Reservation other_build(*budget_, MemoryUse::kTransient);
  other_build.Set(budget_->GetFieldLimit() - 150'000);
  map_->Prepare();
  EXPECT_TRUE(map_->prepared());
  ASSERT_NE(GetGuide(0).landmarks(), nullptr);
  EXPECT_EQ(GetGuide(0).hierarchy(), nullptr);

  other_build.Set(0);
  budget_->Rebalance();
  map_->Prepare();
  EXPECT_NE(GetGuide(0).hierarchy(), nullptr);
  EXPECT_GT(budget_->GetBytes(MemoryUse::kHeuristics),
            Landmarks::CountBytes(*map_->map()));
}

TEST_F(MemoryBudgetTest, ARebuildRequestDuringABuildIsNotLost) {
  SetCap(64 << 20);
  const auto open_pillar = [&](int x) {
    Apply(map_, {{"doors", CellRect{x, 7, 1, 1}, Effect::OpenAtCost(1)}});
  };
  map_->Prepare();
  open_pillar(7);
  // This runs once the new landmarks are published, before Prepare ends.
  on_dropped_ = [&] { open_pillar(23); };
  map_->Prepare();
  EXPECT_FALSE(map_->prepared());
  map_->Prepare();
  EXPECT_TRUE(map_->prepared());
  EXPECT_FALSE(GetGuide(0).weak());
}

TEST_F(MemoryBudgetTest, ANonBlockingScopeDoesNotInflate) {
  const auto view = map_->GetCostCache(Vehicle{.radius = 2}).value();
  const uint64_t revision = view->GetLatestSnapshot()->revision;
  Apply(map_, {Block(CellRect{20, 20, 1, 1})});
  {
    const VehicleCostCache::NonBlockingScope scope;
    EXPECT_EQ(view->GetLatestSnapshot()->revision, revision);
  }
  EXPECT_EQ(view->GetLatestSnapshot()->revision, revision + 1);
}

}  // namespace
}  // namespace replan

#include <atomic>
#include <future>
#include <set>

#include "core/map/graph_builder.h"
#include "server/maps/map_sequencer.h"
#include "server/maps/work_estimate.h"
#include "tests/server/replicas.h"

// Writes to maps that run at the same time.
namespace replan::server_test {
namespace {

constexpr int kLayerLimit = 10'000;

// One factor per layer, each on the same square of the map "m".
v1::UpdateCostsRequest MakeOverlappingLayers(int layer_count, int side,
                                             const std::string& prefix = "") {
  v1::UpdateCostsRequest request;
  request.set_map("m");
  for (int i = 0; i < layer_count; ++i) {
    v1::Change& change = *request.add_changes();
    change.set_layer(absl::StrCat(prefix, i));
    change.mutable_cells()->set_width(side);
    change.mutable_cells()->set_height(side);
    change.set_factor(2);
  }
  return request;
}

template <typename Result>
bool HasCompleted(const std::future<Result>& future) {
  return future.wait_for(milliseconds(0)) == std::future_status::ready;
}

TEST(UpdateWorkEstimate, ATargetThatMayBuildASpatialIndexNeedsAWorker) {
  GraphBuilder builder;
  for (int i = 0; i < 5'000; ++i) {
    const std::string id = absl::StrCat(i);
    ASSERT_THAT(builder.AddNode({.id = id, .point = Point{1.0 * i, 0}}),
                Succeeds());
    if (i == 0) continue;
    ASSERT_THAT(builder.AddEdge({.from = "0", .to = id}), Succeeds());
  }
  const LiveMap live(std::move(builder).Build().value());
  const auto needs_worker = [&](Target target) {
    const Change change{.target = std::move(target)};
    return server::EstimateUpdateWork(live, {&change, 1}, server::kInlineWork) >
           server::kInlineWork;
  };
  EXPECT_FALSE(needs_worker(Step{{NodeRef{"0"}}, {NodeRef{"1"}}}));
  EXPECT_TRUE(needs_worker(Step{{NodeRef{"0"}}, {Point{1, 0}}}));
  EXPECT_TRUE(needs_worker(Area{.corners = {{0, -1}, {1, -1}, {1, 1}}}));
}

// With PostgreSQL, `peer()` is a second replica.
class MapConcurrency : public ServerTest,
                       public ::testing::WithParamInterface<const char*> {
 protected:
  void StartServers(const v1::CreateMapRequest& map) {
    StartWith(map, {GetStoreFlag(GetParam()), kLongStoreTimeout});
    if (postgres_) replica_.emplace(postgres_->GetUri());
  }
  Api& peer() { return replica_ ? *replica_ : *api_; }
  void TearDown() override {
    replica_.reset();
    ServerTest::TearDown();
  }

  // Runs `function(index, api)` on `thread_count` threads, half on each server.
  void RunInParallel(int thread_count,
                     const std::function<void(int, Api&)>& function) {
    std::vector<std::jthread> threads;
    threads.reserve(thread_count);
    for (int i = 0; i < thread_count; ++i) {
      threads.emplace_back(function, i, std::ref(i % 2 == 0 ? *api_ : peer()));
    }
  }

  std::optional<Node> replica_;
};

std::string GetStoreName(const ::testing::TestParamInfo<const char*>& info) {
  return info.param;
}

INSTANTIATE_TEST_SUITE_P(, MapConcurrency, ::testing::ValuesIn(kStores),
                         GetStoreName);

using MapWriteIsolation = MapConcurrency;
// The memory store has no commit to observe.
INSTANTIATE_TEST_SUITE_P(, MapWriteIsolation,
                         ::testing::Values("Sqlite", "Postgres"), GetStoreName);

// The closure is sent after the heavy update has been committed, so it can
// complete first only if it does not queue behind that update. A busy machine
// may delay the test itself, so the update is repeated until that is seen.
TEST_P(MapWriteIsolation, AClosureOvertakesAHeavyUpdateOfAnotherMap) {
  StartServers(MakeRandomCostMap(200));
  ASSERT_THAT(api_->CreateMap(MakeGraphMap(kShortcut, "other")), Succeeds());
  const auto count_commits = [&] {
    return GetMetric("replan_store_commit_seconds_count");
  };
  const std::string other_session =
      "session: 'v' map: 'other' position { node: 'S' } goals { node: 'G' }";
  bool overtook = false;
  for (int attempt = 0; attempt < 10 && !overtook; ++attempt) {
    // A new map, so that the next commit is not a snapshot of the last attempt.
    ASSERT_THAT(api_->DeleteMap("name: 'm'"), Succeeds());
    ASSERT_THAT(api_->CreateMap(MakeRandomCostMap(200)), Succeeds());
    const double commit_count = count_commits();
    auto heavy = std::async(std::launch::async, [&] {
      const auto response =
          api_->UpdateCosts(MakeOverlappingLayers(1'000, 200));
      EXPECT_THAT(response, Succeeds());
      EXPECT_EQ(peer().GetMap("name: 'm'").value().map().revision(),
                response.value().revision());
    });
    ASSERT_TRUE(WaitUntil([&] { return count_commits() > commit_count; }));
    EXPECT_THAT(peer().Update(other_session), Succeeds());
    for (Api* api : {&peer(), api_.get()}) {
      ASSERT_THAT(api->UpdateCosts(
                      "map: 'other' changes { edge: 'A>G' blocked: true }"),
                  Succeeds());
    }
    EXPECT_THAT(
        peer()
            .Plan("map: 'other' start { node: 'S' } goals { node: 'G' }")
            .value(),
        Costs(5));
    overtook = !HasCompleted(heavy);
  }
  EXPECT_TRUE(overtook);
}

using ReplicaWrites = MapConcurrency;
INSTANTIATE_TEST_SUITE_P(, ReplicaWrites, ::testing::Values("Postgres"),
                         GetStoreName);

TEST_P(ReplicaWrites, AClosureDoesNotStarveBehindAnotherReplicasHeavyUpdates) {
  constexpr int kMaxUpdateCount = 200;
  StartServers(MakeRandomCostMap(200));
  Node third_replica(postgres_->GetUri());
  std::atomic<int> update_count = 0;
  std::atomic<bool> stopped = false;
  const auto write_heavy_updates = [&](Api* api) {
    while (!stopped && ++update_count < kMaxUpdateCount) {
      EXPECT_THAT(api->UpdateCosts(MakeOverlappingLayers(30, 200)), Succeeds());
    }
  };
  const std::jthread first_writer(write_heavy_updates, api_.get());
  const std::jthread second_writer(write_heavy_updates, &third_replica);
  EXPECT_TRUE(WaitUntil([&] { return update_count > 4; }));
  for (int x = 0; x < 3; ++x) {
    peer().Change(absl::StrCat("cells { x: ", x, " } blocked: true"));
  }
  EXPECT_LT(update_count, kMaxUpdateCount);
  stopped = true;
}

TEST_P(MapConcurrency, AnAcknowledgedHeavyUpdateShowsInEveryKindOfRead) {
  StartServers(MakeRandomCostMap(200));
  const std::string goals = " goals { cell { x: 1 } }";
  const auto update = [&] {
    return api_->UpdateCosts(MakeOverlappingLayers(30, 200)).value().revision();
  };
  uint64_t revision = update();
  EXPECT_EQ(peer().Route("start { cell {} }" + goals).map_revision(), revision);
  revision = update();
  EXPECT_EQ(peer().ListMaps("").value().maps(0).revision(), revision);
  revision = update();
  EXPECT_EQ(peer()
                .Update("session: 'v' map: 'm' position { cell {} }" + goals)
                .value()
                .route()
                .map_revision(),
            revision);
  revision = update();
  EXPECT_EQ(peer().GetSession("name: 'v'").value().route().map_revision(),
            revision);
}

TEST_P(MapConcurrency, ConcurrentUpdatesCannotExceedTheLayerLimit) {
  constexpr int kFreeLayerCount = 3;
  StartServers(MakeGraphMap(kShortcut));
  v1::UpdateCostsRequest fill;
  fill.set_map("m");
  for (int i = 0; i < kLayerLimit - kFreeLayerCount; ++i) {
    *fill.add_changes() =
        *Text<v1::Change>(absl::StrCat("layer: '", i, "' edge: 'S>G' cost: 6"));
  }
  ASSERT_THAT(api_->UpdateCosts(fill), Succeeds());
  std::atomic<int> accepted_count = 0;
  RunInParallel(16, [&](int index, Api& api) {
    const auto response = api.UpdateCosts(absl::StrCat(
        "map: 'm' changes { layer: 'new", index, "' edge: 'S>A' cost: 2 }"));
    if (response.ok()) {
      ++accepted_count;
    } else {
      EXPECT_THAT(response, Fails(Code::kResourceExhausted, "10000 layers"));
    }
  });
  EXPECT_EQ(accepted_count, kFreeLayerCount);
}

// Light and heavy updates, replacements and the snapshots that they cause.
TEST_P(MapConcurrency, MixedWritesGetDistinctRevisionsAndNoneIsLost) {
  constexpr int kThreadCount = 6;
  constexpr int kRoundCount = 8;
  StartServers(MakeRandomCostMap(100));
  v1::CreateMapRequest replace = MakeRandomCostMap(100);
  replace.set_replace(true);
  std::mutex mutex;
  std::set<uint64_t> revisions;
  RunInParallel(kThreadCount, [&](int index, Api& api) {
    for (int round = 0; round < kRoundCount; ++round) {
      v1::UpdateCostsRequest request = *Text<v1::UpdateCostsRequest>(
          absl::StrFormat("map: 'm' changes { layer: 'closures' cells { x: %d "
                          "y: %d } blocked: true }",
                          index, round));
      for (int i = 0; index < 2 && i < 3'000; ++i) {
        v1::Change& change = *request.add_changes();
        change.set_layer("sensor");
        change.mutable_cells()->set_x(i % 100);
        change.mutable_cells()->set_y(50 + i / 100);
        change.set_factor(2);
      }
      if (index == 2) {
        EXPECT_THAT(api.CreateMap(replace), Succeeds());
      }
      const auto response = api.UpdateCosts(request);
      ASSERT_THAT(response, Succeeds());
      const std::lock_guard lock(mutex);
      revisions.insert(response->revision());
    }
  });
  EXPECT_EQ(revisions.size(), kThreadCount * kRoundCount);
  const auto expect_all_closures = [&](Api& api) {
    const auto listing = api.ListChanges("map: 'm' layer: 'closures'").value();
    EXPECT_EQ(listing.changes_size(), kThreadCount * kRoundCount);
    EXPECT_EQ(listing.revision(), *revisions.rbegin());
  };
  expect_all_closures(*api_);
  expect_all_closures(peer());
  if (std::string_view(GetParam()) == "Memory") return;
  server_->Stop(SIGKILL);
  Start({GetStoreFlag(GetParam()), kLongStoreTimeout});
  expect_all_closures(*api_);
}

TEST_P(MapConcurrency, OneOfSeveralWritesAtTheSameRevisionSucceeds) {
  StartServers(MakeGraphMap(kShortcut));
  for (int round = 0; round < 5; ++round) {
    const uint64_t revision = api_->Route().map_revision();
    v1::CreateMapRequest replace = MakeGraphMap(kShortcut);
    replace.set_replace(true);
    replace.set_if_revision(revision);
    std::atomic<int> accepted_count = 0;
    RunInParallel(8, [&](int index, Api& api) {
      const absl::Status status =
          index < 4 + round
              ? api.CreateMap(replace).status()
              : api.UpdateCosts(
                       absl::StrCat("map: 'm' if_revision: ", revision,
                                    " changes { edge: 'S>G' cost: 6 }"))
                    .status();
      if (status.ok()) {
        ++accepted_count;
      } else {
        EXPECT_THAT(status, Fails(Code::kAborted, "if_revision"));
      }
    });
    EXPECT_EQ(accepted_count, 1);
    EXPECT_EQ(peer().Route().map_revision(), revision + 1);
  }
}

TEST_P(MapConcurrency, CreationsAndDeletionsOfOneNameNeverRepeatARevision) {
  StartServers(MakeGraphMap(kShortcut));
  v1::CreateMapRequest replace = MakeGraphMap(kShortcut);
  replace.set_replace(true);
  std::mutex mutex;
  std::set<uint64_t> revisions;
  RunInParallel(4, [&](int /*index*/, Api& api) {
    for (int round = 0; round < 10; ++round) {
      const auto created = api.CreateMap(replace);
      ASSERT_THAT(created, Succeeds());
      EXPECT_THAT(
          api.DeleteMap("name: 'm'"),
          ::testing::AnyOf(Succeeds(), Fails(Code::kNotFound, "\"m\"")));
      const std::lock_guard lock(mutex);
      EXPECT_TRUE(revisions.insert(created->map().revision()).second);
    }
  });
}

}  // namespace
}  // namespace replan::server_test

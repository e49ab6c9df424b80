// Long work on one map delays nothing on another, and no update's answer is cut
// short by another's deadline. The tests assert the order of completion.

#include <chrono>
#include <memory>
#include <string>

#include "tests/server/harness.h"
#include "tests/server/warehouse_map.h"

namespace replan::server_test {
namespace {

// The parameter is the worker count. Inflating all of the map "m" for kVehicle
// takes hundreds of times as long as a call on the map "small".
class MapIsolation : public ServerTest,
                     public ::testing::WithParamInterface<int> {
 protected:
  static constexpr int kSessionCount = 5;
  static constexpr const char* kVehicle =
      "options { vehicle { inflation_radius: 12.5 cost_scaling: 0.1 } }";
  static constexpr const char* kWholeMapChange =
      "cells { width: 2000 height: 2000 } factor: 3";

  void SetUp() override {
    // The cap rules out landmarks, whose build would compete for the cores.
    StartWith(MakeWarehouseMap(2000), {absl::StrCat("--workers=", GetParam()),
                                       "--search-memory-mb=128"});
    ASSERT_THAT(api_->CreateMap(MakeGraphMap(kShortcut, "small")), Succeeds());
    large_stream_ = api_->Navigate();
    small_stream_ = api_->Navigate();
    ASSERT_THAT(small_stream_->SendAndReceive(R"(session: "s" map: "small"
                    position { node: "S" } goals { node: "G" })"),
                Costs(2));
  }
  void TearDown() override {
    large_stream_.reset();
    small_stream_.reset();
    ServerTest::TearDown();
  }

  // Enough of them to occupy every worker.
  void SendToLargeSessions(const std::string& fields) {
    for (int i = 0; i < kSessionCount; ++i) {
      large_stream_->Send(absl::StrCat("session: 'v", i, "' ", fields));
    }
  }
  void StartLargeSessions() {
    SendToLargeSessions(absl::StrCat(
        "map: 'm' position { cell {} } goals { cell { x: 9 } }", kVehicle));
  }
  void ReadLargeRoutes() {
    for (int i = 0; i < kSessionCount; ++i) {
      EXPECT_EQ(large_stream_->Next().route().outcome(), v1::OUTCOME_FOUND);
    }
  }

  void ExpectSmallMapToBeServedFirst() {
    const std::string plan =
        "map: 'small' start { node: 'S' } goals { node: 'G' }";
    EXPECT_THAT(
        api_->Plan(plan + "options { time_budget { nanos: 10000000 } }"),
        Succeeds());
    EXPECT_THAT(api_->Plan(plan).value(), Costs(2));
    EXPECT_THAT(
        api_->UpdateCosts("map: 'small' changes { edge: 'A>G' blocked: true }"),
        Succeeds());
    EXPECT_THAT(small_stream_->Next(), Costs(5));
    ASSERT_FALSE(large_stream_->Poll(milliseconds(0)).has_value());
  }

  std::unique_ptr<Stream> large_stream_;
  std::unique_ptr<Stream> small_stream_;
};

TEST_P(MapIsolation, ANewVehiclesFirstFieldDelaysNoOtherMap) {
  StartLargeSessions();
  ExpectSmallMapToBeServedFirst();
  ReadLargeRoutes();
}

TEST_P(MapIsolation, InflationAfterASharedChangeDelaysNoOtherMap) {
  StartLargeSessions();
  ReadLargeRoutes();
  api_->Change(kWholeMapChange);
  SendToLargeSessions("position { cell { x: 1 } }");
  // It follows them on one stream, so it would wait if they blocked its thread.
  const auto event = large_stream_->SendAndReceive("session: 's'");
  EXPECT_EQ(event.session(), "s");
  small_stream_->SendAndReceive("session: 's'");
  ExpectSmallMapToBeServedFirst();
}

TEST_P(MapIsolation, InflationAfterAPrivateChangeDelaysNoOtherMap) {
  StartLargeSessions();
  ReadLargeRoutes();
  // Few cells, but each is inflated over 500 x 500.
  std::string changes;
  for (int i = 0; i < 64; ++i) {
    absl::StrAppendFormat(&changes,
                          "changes { cells { x: %d y: %d } blocked: true }",
                          30 + i % 8 * 250, 30 + i / 8 * 250);
  }
  large_stream_->Send("session: 'v0'" + changes);
  EXPECT_EQ(large_stream_->SendAndReceive("session: 's'").session(), "s");
  small_stream_->SendAndReceive("session: 's'");
  ExpectSmallMapToBeServedFirst();
}

INSTANTIATE_TEST_SUITE_P(Workers, MapIsolation, ::testing::Values(1, 3));

using PreparationIsolation = ServerTest;

TEST_F(PreparationIsolation, ALargeMapDelaysNoOtherMapsLandmarks) {
  StartWith(MakeRandomCostMap(2000), {"--search-memory-mb=512"});
  ASSERT_THAT(api_->CreateMap(MakeGraphMap(kShortcut, "small")), Succeeds());
  EXPECT_TRUE(WaitUntil(
      [&] { return api_->GetMap("name: 'small'").value().map().prepared(); }));
  EXPECT_FALSE(api_->GetMap("name: 'm'").value().map().prepared());
}

class UpdateDeadline : public ServerTest {
 protected:
  void SetUp() override { StartWith(MakeRandomCostMap(1000), {"--workers=1"}); }

  bool WaitUntilSearching() const {
    return WaitUntil(
        [&] { return GetMetric("replan_search_memory_bytes") > 0; });
  }
};

TEST_F(UpdateDeadline, AnUpdateDoesNotInheritAnEarlierOnes) {
  const auto stream = api_->Navigate();
  stream->Send("session: 'v' map: 'm' sequence: 1 position { cell {} }" +
               MakeLongTrip());
  ASSERT_TRUE(WaitUntilSearching());
  stream->SendAll(*Text<v1::NavigateRequest>(R"(
      updates { session: "v" sequence: 2 options {
        algorithm: ALGORITHM_DIJKSTRA time_budget { nanos: 1000000 } } }
      updates { session: "v" sequence: 3 goals { cell { x: 500 y: 500 } }
        options { algorithm: ALGORITHM_DIJKSTRA } })"));
  v1::SessionEvent event = stream->Next();
  ASSERT_EQ(event.sequence(), 2);
  EXPECT_EQ(event.route().outcome(), v1::OUTCOME_BUDGET_EXHAUSTED);
  event = stream->Next();
  EXPECT_EQ(event.sequence(), 3);
  EXPECT_EQ(event.route().outcome(), v1::OUTCOME_FOUND);
}

TEST_F(UpdateDeadline, AReadsDeadlineDoesNotEndTheSearch) {
  const auto stream = api_->Navigate();
  std::string update = R"(session: "v" map: "m" position { cell {} }
      goals { cell {} } options { algorithm: ALGORITHM_DIJKSTRA })";
  for (int i = 0; i < 3; ++i) {
    absl::StrAppend(&update, "via { cell { x: 999 y: 999 } } via { cell {} }");
  }
  stream->Send(update);
  ASSERT_TRUE(WaitUntilSearching());
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + milliseconds(200));
  v1::GetSessionResponse response;
  // On a loaded machine the call may time out instead.
  api_->planner().GetSession(
      &context, *Text<v1::GetSessionRequest>("name: 'v'"), &response);
  v1::SessionEvent event = stream->Next();
  if (event.route().outcome() == v1::OUTCOME_BUDGET_EXHAUSTED) {
    event = stream->Next();
  }
  EXPECT_EQ(event.route().outcome(), v1::OUTCOME_FOUND);
}

}  // namespace
}  // namespace replan::server_test

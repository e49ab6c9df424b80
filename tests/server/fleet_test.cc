#include <map>

#include "tests/server/harness.h"

namespace replan::server_test {
namespace {

using Fleet = ServerTest;

TEST_F(Fleet, OnlyAffectedSessionsAreNotifiedOfAChange) {
  StartWith(MakeGraphMap("S>A 1, A>G 1, S>G 5, X>Y 1"));
  const auto stream = api_->Navigate();
  stream->SendAndReceive(FormatNewSession("near") + "sequence: 4");
  stream->SendAndReceive(FormatNewSession("far", "X", "Y"));

  api_->Change(R"(edge: "S>G" factor: 2)");
  EXPECT_TRUE(stream->ExpectNoEvent());

  const uint64_t revision = api_->Change(R"(edge: "S>A" cost: 2)");
  const auto more_expensive = stream->Next();
  EXPECT_EQ(more_expensive.session(), "near");
  EXPECT_EQ(more_expensive.sequence(), 4);
  EXPECT_EQ(more_expensive.reason(), v1::REASON_COSTS_CHANGED);
  EXPECT_NEAR(more_expensive.unchanged().cost(), 3, 1e-4);
  EXPECT_EQ(more_expensive.unchanged().map_revision(), revision);

  api_->Change(R"(edge: "S>G" cost: 1)");
  EXPECT_THAT(stream->Next(), Costs(1));
  api_->Change(R"(layer: "all" node: "G" blocked: true)");
  EXPECT_NE(stream->Next().route().outcome(), v1::OUTCOME_FOUND);
  api_->Change(R"(layer: "all" clear: true)");
  EXPECT_THAT(stream->Next(), Costs(1));
  EXPECT_TRUE(stream->ExpectNoEvent());
}

TEST_F(Fleet, ALayerExpiresUnlessItIsRenewed) {
  StartWith(MakeGraphMap(kShortcut));
  const auto stream = api_->Navigate();
  stream->SendAndReceive(FormatNewSession("v"));
  const std::string spill = R"(layer: "spill" edge: "A>G" blocked: true )";
  api_->Change(spill + "ttl { seconds: 1 }");
  api_->Change(spill + "ttl { seconds: 1000 }");
  EXPECT_THAT(stream->Next(), Costs(5));
  EXPECT_EQ(stream->Poll(milliseconds(1200)), std::nullopt);
  EXPECT_NEAR(api_->ListChanges("map: 'm'").value().changes(0).ttl().seconds(),
              970, 29);

  const uint64_t revision = api_->Change(spill + "ttl { nanos: 50000000 }");
  const auto push = stream->Next();
  EXPECT_THAT(push, Costs(2));
  EXPECT_EQ(push.route().map_revision(), revision + 1);
}

TEST_F(Fleet, NearlyEqualRoutesDoNotFlip) {
  StartWith(MakeGraphMap("S>G 100, S>R 100, R>G 1"));
  const auto stream = api_->Navigate();
  stream->SendAndReceive(FormatNewSession("v") +
                         "options { switch_margin: 0.05 }");
  for (int i = 0; i < 50; ++i) {
    api_->Change(R"(edge: "S>G" cost: 102)");
    EXPECT_GE(stream->Next().unchanged().bound(), 102.0 / 101 - 1e-6);
    api_->Change(R"(edge: "S>G" cost: 100)");
    EXPECT_TRUE(stream->Next().has_unchanged());
  }
  api_->Change(R"(edge: "S>G" cost: 120)");
  EXPECT_THAT(stream->Next(), Costs(101));
}

TEST_F(Fleet, ABoundThatOnlyTightensIsNotPushed) {
  StartWith(MakeGraphMap("S>G 100, S>R 100, R>G 1"));
  const auto stream = api_->Navigate();
  stream->SendAndReceive(FormatNewSession("v") +
                         "options { switch_margin: 0.05 }");
  api_->Change(R"(edge: "S>R" cost: 96)");
  EXPECT_NEAR(stream->Next().unchanged().bound(), 100.0 / 97, 1e-6);
  api_->Change(R"(edge: "S>R" cost: 98)");
  api_->Change(R"(edge: "R>G" cost: 0.5)");
  EXPECT_LT(api_->GetSession(R"(name: "v")").value().route().bound(),
            100.0 / 97 + 1e-6);
  api_->Change(R"(edge: "S>G" blocked: true)");
  EXPECT_THAT(stream->Next(), Costs(98.5));
}

TEST_F(Fleet, AnUnreachableGoalDoesNotHideTheOthers) {
  StartWith(MakeGraphMap("P1>S 1, S>P2 7, S>P3 9"));
  const auto stream = api_->Navigate();
  EXPECT_EQ(stream
                ->SendAndReceive(FormatNewSession("v", "S", "P1") +
                                 R"(goals { node: "P2" } goals { node: "P3" })")
                .route()
                .goal_index(),
            1);
  api_->Change(R"(node: "P2" blocked: true)");
  EXPECT_EQ(stream->Next().route().goal_index(), 2);
}

TEST_F(Fleet, ALiveObstacleCountsTheVehiclesSize) {
  std::string rows;
  for (int y = 0; y < 20; ++y) {
    const bool door = y >= 5 && y < 15;
    absl::StrAppend(&rows, y > 0 ? "/" : "", "..........", door ? "." : "#",
                    "..........");
  }
  v1::CreateMapRequest map = MakeGridMap(rows);
  map.mutable_grid()->set_resolution(0.1);
  StartWith(map);
  const auto stream = api_->Navigate();
  EXPECT_THAT(stream->SendAndReceive(
                  R"(session: "v" map: "m" options { vehicle { radius: 0.3 } }
      position { cell { x: 4 y: 10 } } goals { cell { x: 16 y: 10 } })"),
              Costs(1.2));
  api_->Change("layer: 'pallet' cells { x: 10 y: 5 height: 6 } blocked: true");
  EXPECT_EQ(stream->Next().route().outcome(), v1::OUTCOME_NO_ROUTE);
  api_->Change("layer: 'pallet' clear: true");
  EXPECT_THAT(stream->Next(), Costs(1.2));
}

TEST_F(Fleet, AVehicleNearAWallMayEscape) {
  StartWith(MakeGridMap("#....../#....../#....../#....../#......"));
  const std::string trip =
      "start { cell { x: 1 y: 2 } } goals { cell { x: 5 y: 2 } } "
      "options { vehicle { radius: 1 } ";
  EXPECT_EQ(api_->Route(trip + "}").outcome(), v1::OUTCOME_START_BLOCKED);
  EXPECT_EQ(api_->Route(trip + "allow_escape: true }").outcome(),
            v1::OUTCOME_FOUND);
}

TEST_F(Fleet, AnAnytimeSessionAnswersEarlyAndKeepsImproving) {
  StartWith(MakeRandomCostMap(100));
  const auto stream = api_->Navigate();
  const std::string goal = "goals { cell { x: 99 y: 99 } }";
  const double best = api_->Route("start { cell {} }" + goal).cost();
  // An answer that waits for the transport is replaced by a better one.
  v1::SessionEvent event;
  for (int i = 0; i < 20 && event.route().bound() <= 1; ++i) {
    event = stream->SendAndReceive(absl::StrCat(
        "session: 'v", i, "' map: 'm' position { cell {} }", goal,
        "options { algorithm: ALGORITHM_ARA_STAR heuristic: HEURISTIC_OCTILE "
        "epsilon: 10 max_expansions: 1000 }"));
  }
  double cost = event.route().cost();
  double bound = event.route().bound();
  EXPECT_GT(bound, 1);
  while (bound > 1) {
    EXPECT_LE(cost, bound * best * 1.0001);
    event = stream->Next();
    EXPECT_EQ(event.reason(), v1::REASON_IMPROVED);
    cost = event.has_route() ? event.route().cost() : event.unchanged().cost();
    bound =
        event.has_route() ? event.route().bound() : event.unchanged().bound();
  }
  EXPECT_NEAR(cost, best, best * 1e-4);
}

TEST_F(Fleet, ASlowReaderGetsTheNewestRoutesAndDelaysNoOtherStream) {
  constexpr int kSessions = 50;
  constexpr int kRounds = 100;
  const std::string row(1000, '.');
  StartWith(MakeGridMap(row + "/" + row));
  const auto trip = [](int i) {
    return absl::StrFormat(
        "session: 'v%d' map: 'm' position { cell {} } goals { cell { x: 999 } "
        "} "
        "options { every_cell: true }",
        i);
  };
  Api slow_api(server_->address());
  const auto slow = slow_api.Navigate(/*stalled=*/true);
  for (int i = 0; i < kSessions; ++i) slow->Send(trip(i));
  ASSERT_TRUE(WaitUntil([&] {
    return GetMetric(R"(replan_events_total{reason="update"})") == kSessions;
  }));
  slow->Send("session: 'nobody' sequence: 1");
  const auto quick = api_->Navigate();
  quick->SendAndReceive(trip(kSessions));

  for (int round = 0; round < kRounds; ++round) {
    api_->Change(round % 2 == 1 ? "cells { x: 500 } blocked: true"
                                : "cells { x: 500 } factor: 2");
    quick->Next();
  }

  // A new cost even for a session that has skipped some of the rounds.
  const uint64_t revision = api_->Change("cells { x: 999 } blocked: true");

  slow->Resume();
  std::map<std::string, bool> current;
  int events = 0;
  int errors = 0;
  while (std::ranges::count(current, true, [](const auto& entry) {
           return entry.second;
         }) < kSessions) {
    const v1::SessionEvent event = slow->Next();
    ++events;
    errors += event.has_error() ? 1 : 0;
    current[event.session()] = event.route().map_revision() == revision;
  }
  while (const auto event = slow->Poll(milliseconds(100)))
    errors += event->has_error() ? 1 : 0;
  EXPECT_EQ(errors, 1);
  EXPECT_LT(events, kSessions * kRounds / 10);
}

TEST_F(Fleet, ABurstOfSessionsDoesNotBeginAllOfItsSearchesAtOnce) {
  constexpr int kSessions = 200;
  StartWith(MakeRandomCostMap(150), {"--search-memory-mb=1", "--workers=1"});
  std::string burst;
  for (int i = 0; i < kSessions; ++i) {
    absl::StrAppend(&burst, "updates { session: '", i, "' map: 'm' ",
                    "position { cell {} } goals { cell { x: 149 y: 149 } } "
                    "options { algorithm: ALGORITHM_DIJKSTRA } }");
  }
  const auto stream = api_->Navigate();
  stream->SendAll(*Text<v1::NavigateRequest>(burst));
  double peak = 0;
  for (int i = 0; i < kSessions; ++i) {
    EXPECT_TRUE(stream->Next().has_route());
    if (i % 10 == 0)
      peak = std::max(peak, GetMetric("replan_search_memory_bytes"));
  }
  EXPECT_LT(peak, 4 << 20);
}

TEST_F(Fleet, ARouteTooLargeForAStreamEndsNothing) {
  // A snake of 200,000 cells.
  std::string rows;
  for (int y = 0; y < 399; ++y) {
    std::string row(1000, y % 2 == 0 ? '.' : '#');
    row[y % 4 == 1 ? 999 : 0] = '.';
    absl::StrAppend(&rows, y > 0 ? "/" : "", row);
  }
  StartWith(MakeGridMap(rows));
  const auto stream = api_->Navigate();
  EXPECT_THAT(stream->SendAndReceive(
                  R"(session: "v" map: "m" options { every_cell: true }
                             position { cell {} } goals { cell { y: 398 } })"),
              Fails(Code::kResourceExhausted, "every_cell"));
  EXPECT_THAT(stream->SendAndReceive(R"(session: "v" options {})"),
              Costs(200'198));
}

TEST_F(Fleet, AShutdownEndsStreamsSoThatClientsReconnect) {
  StartWith(MakeGraphMap(kShortcut));
  const auto stream = api_->Navigate();
  stream->SendAndReceive(FormatNewSession("v"));
  EXPECT_EQ(server_->Stop(), 0);
  EXPECT_THAT(stream->End(), Fails(Code::kUnavailable, "shutting down"));
}

}  // namespace
}  // namespace replan::server_test

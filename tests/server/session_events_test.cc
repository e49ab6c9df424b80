#include <cmath>
#include <string>

#include "tests/server/store_fixture.h"

// The events on a stream when a session has no route, or loses its commitment.
namespace replan::server_test {
namespace {

class SessionEvents : public StoreFixture {};

INSTANTIATE_TEST_SUITE_P(, SessionEvents, ::testing::ValuesIn(kStores),
                         [](const auto& run) { return run.param; });

constexpr const char* kFork = "S>A 1, A>G 1, S>B 1, B>G 3";

TEST_P(SessionEvents, UnchangedWithoutARouteHasInfiniteCost) {
  StartServer(MakeGridMap("..#../..#../..#.."));
  const auto stream = api_->Navigate();
  stream->SendAndReceive(R"(session: "v" map: "m" position { cell { y: 1 } }
                 goals { cell { x: 4 y: 1 } })");
  const auto event =
      stream->SendAndReceive("session: 'v' position { cell { x: 1 } }");
  ASSERT_TRUE(event.has_unchanged());
  EXPECT_TRUE(std::isinf(event.unchanged().cost()));
  EXPECT_EQ(event.unchanged().outcome(), v1::OUTCOME_NO_ROUTE);
}

TEST_P(SessionEvents, AnOversizeRouteIsNotARefusal) {
  constexpr int kWidth = 30'000;
  StartServer(MakeGridMap(std::string(kWidth, '.')));
  const auto stream = api_->Navigate();
  std::string update = R"(session: "v" sequence: 5 map: "m"
      position { cell {} } goals { cell {} } options { every_cell: true })";
  for (int i = 1; i <= 9; ++i) {
    absl::StrAppendFormat(&update, " via { cell { x: %d } }",
                          i % 2 * (kWidth - 1));
  }
  const auto event = stream->SendAndReceive(update);
  EXPECT_THAT(event, Fails(Code::kResourceExhausted, "4 MiB"));
  EXPECT_EQ(event.reason(), v1::REASON_COSTS_CHANGED);
  EXPECT_EQ(event.sequence(), 5);
  EXPECT_THAT(stream->SendAndReceive("session: 'v' options {}"),
              Costs(10 * (kWidth - 1)));
}

TEST_P(SessionEvents, AnUpdateWhoseMapIsDeletedInMidSearchIsNotRefused) {
  StartServer(MakeRandomCostMap(1000));
  const auto stream = api_->Navigate();
  stream->Send("session: 'v' sequence: 3 map: 'm' position { cell {} } " +
               MakeLongTrip());
  ASSERT_TRUE(WaitUntil(
      [&] { return api_->ListSessions("").value().sessions_size() == 1; }));
  ASSERT_THAT(api_->DeleteMap("name: 'm' force: true"), Succeeds());
  const auto event = stream->Next();
  EXPECT_THAT(event, Fails(Code::kNotFound, "was deleted"));
  EXPECT_EQ(event.reason(), v1::REASON_COSTS_CHANGED);
  EXPECT_EQ(event.sequence(), 3);
}

TEST_P(SessionEvents, ASessionPastTheLimitOfVehicleKindsRecovers) {
  constexpr int kSessionCount = 17;
  // Speeds make distinct kinds only on a map with delays.
  StartServer(MakeGraphMap("S>G 1"));
  const auto stream = api_->Navigate();
  for (int i = 1; i <= kSessionCount; ++i) {
    stream->SendAndReceive(absl::StrCat(FormatNewSession(absl::StrCat(i)),
                                        "options { vehicle { max_speed: ", i,
                                        " } }"));
  }
  v1::CreateMapRequest delayed = MakeGraphMap("S>G 1");
  delayed.mutable_graph()->mutable_edges(0)->set_delay(1);
  ReplaceMap(delayed);
  std::string served;
  std::string waiting;
  for (int i = 0; i < kSessionCount; ++i) {
    const auto event = stream->Next();
    if (event.has_error()) {
      EXPECT_THAT(event, Fails(Code::kResourceExhausted, "kinds of vehicle"));
    }
    (event.has_error() ? waiting : served) = event.session();
  }
  ASSERT_FALSE(waiting.empty());

  ASSERT_THAT(api_->DeleteSession("name: '" + served + "'"), Succeeds());
  const auto push = stream->Next();
  EXPECT_EQ(push.session(), waiting);
  EXPECT_THAT(push, Costs(1 + 1 / std::stod(waiting)));
}

TEST_P(SessionEvents, ALiftedCommitmentIsAWholeRoute) {
  StartServer(MakeGraphMap(kFork));
  const auto stream = api_->Navigate();
  stream->SendAndReceive(FormatNewSession("v") + "commitment { edges: 'S>A' }");
  EXPECT_TRUE(stream->SendAndReceive("session: 'v' position { node: 'B' }")
                  .route()
                  .commitment_lifted());
  const auto next = stream->SendAndReceive("session: 'v' goals { node: 'B' }");
  ASSERT_TRUE(next.has_route());
  EXPECT_FALSE(next.route().commitment_lifted());
}

TEST_P(SessionEvents, NewGoalsInTheSameBurstDoNotHideALiftedCommitment) {
  StartServer(MakeGraphMap(kFork));
  const auto stream = api_->Navigate();
  stream->SendAndReceive(FormatNewSession("v") + "commitment { edges: 'S>A' }");
  stream->SendAll(*Text<v1::NavigateRequest>(R"(
      updates { session: "v" sequence: 1 position { node: "B" } }
      updates { session: "v" sequence: 2 goals { node: "B" } }
      updates { session: "v" sequence: 3 position { node: "B" } })"));
  bool lifted = false;
  for (v1::SessionEvent event; event.sequence() < 3;) {
    event = stream->Next();
    lifted |= event.route().commitment_lifted();
  }
  EXPECT_TRUE(lifted);
  const auto next = stream->SendAndReceive("session: 'v' goals { node: 'G' }");
  ASSERT_TRUE(next.has_route());
  EXPECT_FALSE(next.route().commitment_lifted());
}

TEST_P(SessionEvents, ASlowReaderIsNotifiedOfALiftedCommitment) {
  StartServer(MakeGraphMap(kFork));
  v1::CreateMapRequest row = MakeGridMap(std::string(30'000, '.'));
  row.set_name("row");
  ASSERT_THAT(api_->CreateMap(row), Succeeds());
  Api stalled_api(server_->address());
  const auto stream = stalled_api.Navigate(/*stalled=*/true);
  const auto send_and_wait = [&](const std::string& name,
                                 const std::string& fields,
                                 const auto& is_applied) {
    stream->Send("session: '" + name + "' " + fields);
    ASSERT_TRUE(WaitUntil([&] {
      const auto response = api_->GetSession("name: '" + name + "'");
      return response.ok() && is_applied(response->session());
    }));
  };
  // These routes fill the transport's buffers, so later events stay queued.
  for (const char* name : {"a", "b", "c", "d"}) {
    send_and_wait(name, R"(map: "row" position { cell {} }
        goals { cell { x: 29999 } } options { every_cell: true })",
                  [](const v1::Session&) { return true; });
  }
  send_and_wait("v", R"(map: "m" position { node: "S" } goals { node: "G" }
                        commitment { edges: "S>A" })",
                [](const v1::Session&) { return true; });
  send_and_wait("v", "position { node: 'B' }", [](const v1::Session& session) {
    return session.position().node() == "B";
  });
  for (const std::string goal : {"B", "G"}) {
    send_and_wait("v", "goals { node: '" + goal + "' }",
                  [&](const v1::Session& session) {
                    return session.goals(0).node() == goal;
                  });
  }
  stream->Resume();
  v1::SessionEvent event = stream->Next();
  while (event.session() != "v") event = stream->Next();
  EXPECT_THAT(event, Costs(3));
  EXPECT_TRUE(event.route().commitment_lifted());
}

}  // namespace
}  // namespace replan::server_test

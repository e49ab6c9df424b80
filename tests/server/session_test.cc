#include "tests/server/harness.h"

namespace replan::server_test {
namespace {

// With a store, most updates take another path.
class Sessions : public ServerTest,
                 public ::testing::WithParamInterface<const char*> {
 protected:
  void Open(const Text<v1::CreateMapRequest>& map) {
    StartWith(map, {GetStoreFlag(GetParam()), kLongStoreTimeout});
    stream_ = api_->Navigate();
  }
  void TearDown() override {
    stream_.reset();
    ServerTest::TearDown();
  }

  std::unique_ptr<Stream> stream_;
};

INSTANTIATE_TEST_SUITE_P(, Sessions, ::testing::ValuesIn(kStores),
                         [](const auto& run) { return run.param; });

TEST_P(Sessions, AMoveAlongTheRouteIsAnsweredUnchanged) {
  Open(MakeGraphMap(kShortcut));
  const auto first =
      stream_->SendAndReceive(FormatNewSession("v") + "sequence: 7");
  EXPECT_THAT(first, Costs(2));
  EXPECT_EQ(first.sequence(), 7);
  EXPECT_EQ(first.reason(), v1::REASON_UPDATE);
  const auto moved = stream_->SendAndReceive(
      R"(session: "v" sequence: 8 position { node: "A" })");
  ASSERT_TRUE(moved.has_unchanged());
  EXPECT_NEAR(moved.unchanged().cost(), 1, 1e-4);
  EXPECT_EQ(moved.sequence(), 8);
}

TEST_P(Sessions, OutliveAStreamAndFollowTheLastOne) {
  Open(MakeGraphMap(kShortcut));
  stream_->SendAndReceive(FormatNewSession("v"));
  const auto second = api_->Navigate();
  EXPECT_THAT(second->SendAndReceive(R"(session: "v")"), Costs(2));
  api_->Change(R"(edge: "A>G" blocked: true)");
  EXPECT_THAT(second->Next(), Costs(5));
  EXPECT_TRUE(stream_->ExpectNoEvent());

  second->HalfClose();
  EXPECT_THAT(second->End(), Succeeds());
  api_->Change(R"(edge: "A>G" clear: true)");
  const auto got = api_->GetSession(R"(name: "v")").value();
  EXPECT_THAT(got, Costs(2));
  EXPECT_EQ(got.session().goals(0).node(), "G");
}

TEST_P(Sessions, AUnaryUpdateReachesTheStreamToo) {
  Open(MakeGraphMap(kShortcut));
  stream_->SendAndReceive(FormatNewSession("v"));
  EXPECT_THAT(api_->Update(R"(session: "v" goals { node: "A" })").value(),
              Costs(1));
  EXPECT_THAT(stream_->Next(), Costs(1));
}

TEST_P(Sessions, ARefusedUpdateChangesNothingAndEndsNothing) {
  Open(MakeGraphMap(kShortcut));
  EXPECT_THAT(stream_->SendAndReceive(R"(session: "v" position { node: "S" })"),
              Fails(Code::kNotFound, "to create it"));
  EXPECT_THAT(stream_->SendAndReceive(FormatNewSession("v", "S", "Z")),
              Fails(Code::kNotFound, "\"Z\""));
  EXPECT_THAT(stream_->SendAndReceive(FormatNewSession("")),
              Fails(Code::kInvalidArgument, "name"));
  EXPECT_TRUE(WaitUntil([&] { return GetMetric("replan_sessions") == 0; }));

  stream_->SendAndReceive(FormatNewSession("v"));
  const auto refused =
      stream_->SendAndReceive(R"(session: "v" sequence: 3 position { node: "A" }
      changes { edge: "S>A" blocked: true } changes { edge: "X" blocked: true })");
  EXPECT_THAT(refused, Fails(Code::kNotFound, "\"X\""));
  EXPECT_EQ(refused.sequence(), 3);
  EXPECT_THAT(api_->GetSession(R"(name: "v")").value(), Costs(2));
}

TEST_P(Sessions, ABurstKeepsEveryErrorAndItsOrder) {
  Open(MakeGraphMap(kShortcut));
  constexpr uint64_t kLast = 301;
  std::string burst = "updates {" + FormatNewSession("v") + "sequence: 1 }";
  for (uint64_t i = 2; i <= kLast; ++i) {
    absl::StrAppendFormat(&burst, "updates { session: 'v' sequence: %d %s }", i,
                          i % 10 == 0  ? "position { node: 'Z' }"
                          : i % 3 == 0 ? "goals { node: 'G' }"
                                       : "position { node: 'A' }");
  }
  stream_->SendAll(*Text<v1::NavigateRequest>(burst));
  stream_->HalfClose();
  uint64_t errors = 0;
  for (uint64_t answered = 0; answered < kLast;) {
    const v1::SessionEvent event = stream_->Next();
    if (event.has_error()) {
      EXPECT_EQ(event.sequence(), 10 * ++errors);
    } else {
      answered = event.sequence();
      EXPECT_GE(errors, answered / 10);
    }
  }
  EXPECT_THAT(stream_->End(), Succeeds());
}

TEST_P(Sessions, AreListedAndDeleted) {
  Open(MakeGraphMap(kShortcut));
  ASSERT_THAT(api_->CreateMap(MakeGraphMap(kShortcut, "other")), Succeeds());
  for (const char* name : {"c", "a", "b", "d"})
    stream_->SendAndReceive(FormatNewSession(name));
  EXPECT_THAT(
      stream_->SendAndReceive(
          R"(session: "a" map: "other" position { node: "A" } goals { node: "G" })"),
      Costs(1));
  const auto first = api_->ListSessions(R"(map: "m" page_size: 2)").value();
  ASSERT_EQ(first.sessions_size(), 2);
  EXPECT_EQ(first.sessions(0).name(), "b");
  const auto rest = api_->ListSessions("map: 'm' page_token: '" +
                                       first.next_page_token() + "'")
                        .value();
  ASSERT_EQ(rest.sessions_size(), 1);
  EXPECT_EQ(rest.sessions(0).name(), "d");

  EXPECT_THAT(api_->DeleteMap(R"(name: "other")"),
              Fails(Code::kFailedPrecondition, "force"));
  EXPECT_THAT(api_->DeleteSession(R"(name: "a")"), Succeeds());
  EXPECT_THAT(api_->DeleteSession(R"(name: "a")"),
              Fails(Code::kNotFound, "\"a\""));
  EXPECT_THAT(api_->DeleteMap(R"(name: "other")"), Succeeds());

  EXPECT_THAT(api_->DeleteMap(R"(name: "m" force: true)"), Succeeds());
  EXPECT_EQ(api_->ListSessions("").value().sessions_size(), 0);
  for (int i = 0; i < 3; ++i) {
    EXPECT_THAT(stream_->Next(), Fails(Code::kNotFound, "was deleted"));
  }
  EXPECT_THAT(api_->GetSession(R"(name: "b")"),
              Fails(Code::kNotFound, "\"b\""));
}

TEST_P(Sessions, SurviveAnUnreachableGoal) {
  Open(MakeGridMap("...../...../....."));
  stream_->SendAndReceive(
      R"(session: "v" map: "m" position { cell { y: 1 } } goals { cell { x: 4 y: 1 } })");
  const auto change = [&](int y, const char* effect) {
    return api_
        ->Update(absl::StrFormat(
            "session: 'v' changes { cells { x: 2 y: %d } %s: true }", y,
            effect))
        .value()
        .route();
  };
  EXPECT_THAT(change(1, "blocked"), Costs(6));
  EXPECT_THAT(change(0, "blocked"), Costs(6));
  EXPECT_EQ(change(2, "blocked").outcome(), v1::OUTCOME_NO_ROUTE);
  EXPECT_THAT(change(1, "clear"), Costs(4));
}

TEST_P(Sessions, APrivateLayerExpires) {
  Open(MakeGraphMap(kShortcut));
  stream_->SendAndReceive(FormatNewSession("other"));
  EXPECT_THAT(stream_->SendAndReceive(FormatNewSession("v") + R"(changes {
      layer: "seen" edge: "A>G" blocked: true ttl { nanos: 500000000 } })"),
              Costs(5));
  const auto push = stream_->Next();
  EXPECT_THAT(push, Costs(2));
  EXPECT_EQ(push.session(), "v");
  EXPECT_EQ(push.reason(), v1::REASON_COSTS_CHANGED);
}

TEST_P(Sessions, LoadCanChange) {
  v1::CreateMapRequest map = MakeGraphMap(kShortcut);
  map.mutable_graph()->mutable_edges(0)->add_rules()->set_load(
      v1::LOAD_UNLOADED);
  Open(map);
  EXPECT_THAT(
      stream_->SendAndReceive(FormatNewSession("v") + "options { vehicle {} }"),
      Costs(2));
  EXPECT_THAT(stream_->SendAndReceive(
                  R"(session: "v" options { vehicle { loaded: true } })"),
              Costs(5));
}

TEST_P(Sessions, CommittedEdgesAreNotRevoked) {
  Open(MakeGraphMap("A>B 1, B>C 1, C>G 1, B>D 2, D>G 2, C>E 5, E>G 5"));
  stream_->SendAndReceive(FormatNewSession("v", "A") +
                          R"(commitment { edges: ["A>B", "B>C"] })");
  api_->Change(R"(edge: "C>G" blocked: true)");
  EXPECT_THAT(stream_->Next().route().nodes(),
              ElementsAre("A", "B", "C", "E", "G"));
  api_->Change(R"(edge: "B>C" blocked: true)");
  EXPECT_EQ(stream_->Next().route().outcome(), v1::OUTCOME_COMMITMENT_BLOCKED);
  EXPECT_THAT(stream_->SendAndReceive(R"(session: "v" commitment {})"),
              Costs(5));
}

TEST_P(Sessions, ALaneClosesUnderTheVehicle) {
  Open(MakeGraphMap("A>B 10, B>A 10, B>G 1, A>G 30"));
  EXPECT_THAT(
      stream_->SendAndReceive(R"(session: "v" map: "m" goals { node: "G" }
                              position { on_edge { edge: "A>B" fraction: 0.4 } })"),
      Costs(7));
  api_->Change(R"(edge: "A>B" blocked: true)");
  EXPECT_EQ(stream_->Next().route().outcome(), v1::OUTCOME_COMMITMENT_BLOCKED);
}

TEST_P(Sessions, ANewLayoutKeepsClosuresAndNotesWhatDoesNotFit) {
  Open(MakeGraphMap(kShortcut));
  api_->Change(R"(edge: "A>G" blocked: true)");
  stream_->SendAndReceive(FormatNewSession("v") +
                          R"(changes { edge: "S>G" factor: 2 })");
  const auto replace = [&](const char* edges) {
    v1::CreateMapRequest request = MakeGraphMap(edges);
    request.set_replace(true);
    return api_->CreateMap(request).value();
  };
  EXPECT_THAT(replace("S>G 5, A>G 1, S>A 1").notes(), ElementsAre());
  EXPECT_THAT(stream_->Next(), Costs(10));

  EXPECT_THAT(replace("S>A 1").notes(),
              ElementsAre(HasSubstr("A>G"), HasSubstr("\"G\"")));
  const auto names_the_goal = Fails(Code::kFailedPrecondition, "\"G\"");
  EXPECT_THAT(stream_->Next(), names_the_goal);
  EXPECT_THAT(api_->GetSession(R"(name: "v")"), names_the_goal);
  EXPECT_THAT(stream_->SendAndReceive(R"(session: "v" position { node: "S" })"),
              names_the_goal);

  replace(kShortcut);
  EXPECT_THAT(stream_->Next(), Costs(10));
  EXPECT_THAT(replace("S>A 1, A>G 1, A>B 1, B>G 1").notes(),
              ElementsAre(::testing::AllOf(HasSubstr("session \"v\""),
                                           HasSubstr("S>G"))));
  EXPECT_THAT(stream_->Next(), Costs(3));
  replace("S>A 3");
  EXPECT_THAT(stream_->Next(), names_the_goal);
  EXPECT_THAT(stream_->SendAndReceive(R"(session: "v" goals { node: "A" })"),
              Costs(3));
}

}  // namespace
}  // namespace replan::server_test

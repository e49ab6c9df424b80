#include <chrono>
#include <string>
#include <thread>

#include "tests/server/replicas.h"
#include "tests/server/store_fixture.h"

// A session that is loaded from the store equals one that stayed in memory.
namespace replan::server_test {
namespace {

class StoredState : public StoreFixture {
 protected:
  void UpdateSession(const std::string& fields) {
    ASSERT_THAT(api_->Update("session: 'v' " + fields), Succeeds());
  }

  // Checks the live session, another replica's copy, and the restarted one.
  void ExpectSession(
      const ::testing::Matcher<const v1::GetSessionResponse&>& expected) {
    EXPECT_THAT(GetSession(), expected) << "live";
    if (postgres_) {
      EXPECT_THAT(Node(postgres_->GetUri()).GetSession("name: 'v'").value(),
                  expected)
          << "on a second replica";
    }
    KillAndRestart();
    EXPECT_THAT(GetSession(), expected) << "after a restart";
  }

  static v1::CreateMapRequest MakeFreeGrid(int width, int height,
                                           double origin_x,
                                           double resolution = 1) {
    v1::CreateMapRequest map = MakeGridMap(std::string(width * height, '.'));
    v1::Grid& grid = *map.mutable_grid();
    grid.set_width(width);
    grid.set_height(height);
    grid.set_resolution(resolution);
    grid.mutable_origin()->set_x(origin_x);
    return map;
  }

  // The route costs 4 along y = 0.5, or 6 round the cell that is blocked.
  static constexpr const char* kBlockedCellTrip = R"(map: "m"
      position { point { x: 0.6 y: 0.6 } } goals { point { x: 4.6 y: 0.6 } }
      changes { layer: "seen" cells { x: 2 } blocked: true })";
};

INSTANTIATE_TEST_SUITE_P(, StoredState, ::testing::ValuesIn(kStores),
                         [](const auto& run) { return run.param; });

MATCHER(HasLiftedCommitment, "") { return arg.route().commitment_lifted(); }

TEST_P(StoredState, ASkippedViaPointStaysPassed) {
  StartServer(MakeGridMap(".........."));
  UpdateSession(R"(map: "m" position { cell {} } via { cell { x: 3 } }
                   goals { cell { x: 9 } })");
  UpdateSession("position { cell { x: 4 } }");
  ExpectSession(Costs(5));
  EXPECT_EQ(api_->ListSessions("").value().sessions(0).via_size(), 0);
}

TEST_P(StoredState, ARepeatedCommittedEdgeIsKept) {
  StartServer(MakeGraphMap("A>B 1, B>A 1, B>G 1"));
  ASSERT_THAT(api_->Update(FormatNewSession("v", "A") + R"(commitment {
                  edges: ["A>B", "B>A", "A>B", "B>G"] })"),
              Succeeds());
  UpdateSession("position { on_edge { edge: 'A>B' fraction: 0.3 } }");
  UpdateSession("position { on_edge { edge: 'A>B' fraction: 0.5 } }");
  ExpectSession(Costs(3.5));
  ReplaceMap(MakeGraphMap("B>G 1, B>A 1, A>B 1"));
  ExpectSession(Costs(3.5));
}

TEST_P(StoredState, APointKeepsTheDirectionThatItResolvedTo) {
  StartServer(R"(name: "m" graph {
      nodes { id: "A" point {} } nodes { id: "B" point { x: 10 } }
      edges { from: "A" to: "B" } edges { from: "B" to: "A" } })");
  ASSERT_THAT(api_->Update(FormatNewSession("v", "A", "A") +
                           "commitment { edges: 'A>B' }"),
              Succeeds());
  UpdateSession("position { point { x: 4 } }");
  ExpectSession(Costs(16));
}

TEST_P(StoredState, APointIsResolvedAgainIfItsEdgeIsRenamed) {
  const auto make_map = [](const char* edge_id) {
    return *Text<v1::CreateMapRequest>(absl::StrFormat(
        R"(name: "m" graph {
            nodes { id: "A" point {} } nodes { id: "B" point { x: 10 } }
            edges { id: "%s" from: "A" to: "B" } })",
        edge_id));
  };
  StartServer(make_map("old"));
  UpdateSession("map: 'm' position { point { x: 4 } } goals { node: 'B' }");
  ReplaceMap(make_map("new"));
  ExpectSession(Costs(6));
}

TEST_P(StoredState, AStepBetweenPointsKeepsItsNodes) {
  const auto make_map = [](int a_y, int b_y) {
    v1::CreateMapRequest map = MakeGraphMap("S>A 1, A>G 1, S>B 2, B>G 2");
    for (v1::Node& node : *map.mutable_graph()->mutable_nodes()) {
      v1::Point& point = *node.mutable_point();
      if (node.id() == "A") point.set_y(a_y);
      if (node.id() == "B") point.set_y(b_y);
      if (node.id() == "G") point.set_x(20);
    }
    return map;
  };
  StartServer(make_map(10, -10));
  ASSERT_THAT(api_->Update(FormatNewSession("v")), Succeeds());
  UpdateSession(R"(changes { blocked: true
      step { from { point {} } to { point { y: 10 } } } })");
  ReplaceMap(make_map(-10, 10));
  ExpectSession(Costs(4));
}

TEST_P(StoredState, ALiftedCommitmentStaysReported) {
  StartServer(MakeGraphMap("S>A 1, A>G 1, S>B 1, B>G 3"));
  ASSERT_THAT(
      api_->Update(FormatNewSession("v") + "commitment { edges: 'S>A' }"),
      Succeeds());
  UpdateSession("position { node: 'B' }");
  ExpectSession(HasLiftedCommitment());
  UpdateSession("commitment {}");
  ExpectSession(::testing::Not(HasLiftedCommitment()));
}

TEST_P(StoredState, ADormantChangeStillRenewsItsLayer) {
  StartServer(MakeGraphMap("S>A 1, A>G 1, S>G 5, G>S 1"));
  const Clock::time_point expiry = Clock::now() + std::chrono::seconds(3);
  ASSERT_THAT(api_->Update(FormatNewSession("v") + R"(changes {
      layer: "seen" edge: "A>G" blocked: true ttl { seconds: 3 } })"),
              Succeeds());
  UpdateSession(R"(changes {
      layer: "seen" edge: "G>S" blocked: true ttl { seconds: 1000 } })");
  ReplaceMap(MakeGraphMap(kShortcut));
  KillAndRestart();
  std::this_thread::sleep_until(expiry + milliseconds(500));
  ExpectSession(Costs(5));
}

TEST_P(StoredState, AnEmptiedLayerHasNoExpiry) {
  StartServer(MakeGraphMap("S>A 1, A>G 1, S>G 5, G>S 1"));
  ASSERT_THAT(api_->Update(FormatNewSession("v") + R"(
      changes { layer: "seen" edge: "G>S" blocked: true ttl { nanos: 1000 } }
      changes { layer: "seen" edge: "G>S" clear: true }
      changes { layer: "seen" edge: "A>G" blocked: true })"),
              Succeeds());
  UpdateSession(R"(
      changes { layer: "next" edge: "G>S" blocked: true ttl { nanos: 1000 } }
      changes { layer: "next" edge: "G>S" clear: true }
      changes { layer: "next" edge: "S>G" factor: 2 })");
  ReplaceMap(MakeGraphMap(kShortcut));
  ExpectSession(Costs(10));
}

TEST_P(StoredState, AChangeDoesNotJoinALayerThatExpiredWhileStranded) {
  StartServer(MakeGraphMap("S>A 1, A>G 1, S>G 5, G>T 1"));
  ASSERT_THAT(api_->Update(FormatNewSession("v", "S", "T") + R"(changes {
      layer: "seen" edge: "S>G" factor: 2 ttl { seconds: 1 } })"),
              Succeeds());
  ReplaceMap(MakeGraphMap(kShortcut));
  KillAndRestart();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  UpdateSession(R"(goals { node: "G" }
                   changes { layer: "seen" edge: "A>G" blocked: true })");
  ExpectSession(Costs(5));
}

TEST_P(StoredState, AChangeDoesNotJoinALayerWhoseTimerIsQueued) {
  StartServer(MakeGraphMap(kShortcut));
  ASSERT_THAT(api_->Update(FormatNewSession("v")), Succeeds());
  const auto stream = api_->Navigate();
  stream->SendAll(*Text<v1::NavigateRequest>(R"(
      updates { session: "v" sequence: 1 changes {
          layer: "seen" edge: "S>G" factor: 2 ttl { nanos: 1 } } })"));
  stream->Send(R"(session: "v" sequence: 2 changes {
      layer: "seen" edge: "A>G" blocked: true })");
  while (stream->Next().sequence() < 2) {
  }
  ExpectSession(Costs(5));
}

TEST_P(StoredState, AStrandedSessionKeepsEverything) {
  constexpr const char* kEdges = "S>A 1, A>B 1, B>G 1, B>C 2, C>G 2, S>G 1";
  StartServer(MakeGraphMap(kEdges));
  ASSERT_THAT(api_->Update(FormatNewSession("v") + R"(via { node: "B" }
                  commitment { edges: "S>A" }
                  changes { edge: "B>G" blocked: true })"),
              Succeeds());
  ReplaceMap(MakeGridMap("..."));
  KillAndRestart();
  EXPECT_THAT(api_->GetSession("name: 'v'"),
              Fails(Code::kFailedPrecondition, "does not fit"));
  ReplaceMap(MakeGraphMap(kEdges));
  ExpectSession(Costs(6));
  EXPECT_THAT(GetSession().session().commitment().edges(), ElementsAre("S>A"));
}

TEST_P(StoredState, ARepairKeepsDormantChanges) {
  StartServer(MakeGraphMap(kShortcut));
  ASSERT_THAT(api_->Update(FormatNewSession("v") +
                           "changes { edge: 'A>G' blocked: true }"),
              Succeeds());
  ReplaceMap(MakeGraphMap("B>A 3"));
  EXPECT_THAT(api_->Update("session: 'v' position { node: 'B' } "
                           "goals { node: 'A' } changes { edge: 'X' cost: 1 }"),
              Fails(Code::kFailedPrecondition, "\"X\""));
  UpdateSession("position { node: 'B' } goals { node: 'A' }");
  ExpectSession(Costs(3));
  ReplaceMap(MakeGraphMap("B>A 3, A>G 1, B>G 9"));
  UpdateSession("goals { node: 'G' }");
  ExpectSession(Costs(9));
}

TEST_P(StoredState, PrivateCellsKeepTheirPositionInMetres) {
  StartServer(MakeFreeGrid(5, 2, 0));
  UpdateSession(kBlockedCellTrip);
  ReplaceMap(MakeFreeGrid(9, 2, -4));
  ExpectSession(Costs(6));
  // From y = 0.75 to 1.25 and back, in cells of 0.5 m.
  ReplaceMap(MakeFreeGrid(10, 4, 0, 0.5));
  ExpectSession(Costs(5));
  ReplaceMap(MakeGraphMap(kShortcut));
  ReplaceMap(MakeFreeGrid(9, 2, -4));
  ExpectSession(Costs(6));
}

TEST_P(StoredState, ChangesFromTwoFramesCombine) {
  StartServer(MakeFreeGrid(5, 3, 0));
  UpdateSession(kBlockedCellTrip);
  UpdateSession("changes { layer: 'seen' cells { x: 2 y: 2 } blocked: true }");
  UpdateSession("changes { layer: 'seen' cells { x: 2 y: 2 } clear: true }");
  ReplaceMap(MakeFreeGrid(9, 3, -4));
  UpdateSession("options { switch_margin: 0.01 }");
  KillAndRestart();
  UpdateSession("changes { layer: 'seen' cells { x: 6 y: 1 } blocked: true }");
  ExpectSession(Costs(8));
  ReplaceMap(MakeFreeGrid(5, 3, 0));
  ExpectSession(Costs(8));
}

TEST_P(StoredState, AReplaceStoresALatePosition) {
  StartServer(MakeGraphMap(kShortcut));
  ASSERT_THAT(api_->Update(FormatNewSession("v")), Succeeds());
  UpdateSession("position { node: 'A' }");
  ReplaceMap(MakeGraphMap("A>G 7"));
  ExpectSession(Costs(7));
}

}  // namespace
}  // namespace replan::server_test

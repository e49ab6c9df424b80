// How a session tracks the positions of a vehicle that drives its route.

#include <numbers>

#include "tests/server/routing_fixture.h"

namespace replan::server_test {
namespace {

using Progress = RoutingFixture;

TEST_F(Progress, AViaPointMissedByOneCellIsPassed) {
  ForEachAlgorithm(MakeOpenGrid(20, 5), [&] {
    v1::Route route = UpdateSession("position " + FormatCell(0, 2) + "via " +
                                    FormatCell(10, 2) + "goals " +
                                    FormatCell(19, 2) + FormatOptions());
    for (int x = 1; x <= 13; ++x) {
      route = ReportPosition(FormatCell(x, 3));
      EXPECT_EQ(api_->GetSession("name: 's'")->session().via_size(),
                x <= 10 ? 1 : 0)
          << x;
    }
    EXPECT_THAT(route, Costs(5 + std::numbers::sqrt2));
  });
}

TEST_F(Progress, APointOnACommittedEdgeKeepsTheCommitment) {
  ForEachAlgorithm(
      MakeLaneMap("A>B 10, B>A 10, A>C 10",
                  {{"A", {0, 0}}, {"B", {10, 0}}, {"C", {0, 10}}}),
      [&] {
        UpdateSession("position " + FormatNode("A") + "goals " +
                      FormatNode("C") + "commitment { edges: 'A>B' }" +
                      FormatOptions());
        for (const double x : {4.0, 0.6, 0.4, 6.0}) {
          const v1::Route route = ReportPosition(FormatPoint(x, 0));
          EXPECT_THAT(route.edges(), ElementsAre("A>B", "B>A", "A>C")) << x;
          EXPECT_FALSE(route.commitment_lifted());
        }
        EXPECT_THAT(ReportPosition(FormatPoint(10, 0)), Costs(20));
        EXPECT_FALSE(ReportPosition(FormatPoint(0, 5)).commitment_lifted());
      });
}

TEST_F(Progress, LiftingACommitmentSendsAFullRouteWithTheFlag) {
  StartWith(MakeGraphMap("S>A 1, A>B 1, B>G 1"));
  const auto stream = api_->Navigate();
  stream->SendAndReceive(FormatNewSession("s") + "commitment { edges: 'S>A' }");
  const v1::SessionEvent event =
      stream->SendAndReceive("session: 's' position { node: 'B' }");
  EXPECT_THAT(event, Costs(1));
  EXPECT_TRUE(event.route().commitment_lifted());
  EXPECT_TRUE(stream->SendAndReceive("session: 's' position { node: 'G' }")
                  .has_unchanged());
  EXPECT_FALSE(UpdateSession("goals { node: 'G' }").commitment_lifted());
}

TEST_F(Progress, TheSwitchMarginShrinksAsTheRouteIsDriven) {
  v1::CreateMapRequest map = MakeGraphMap("S>A 1000, A>G 10, A>G 20, G>U 1");
  map.mutable_graph()->mutable_edges(1)->set_id("x");
  map.mutable_graph()->mutable_edges(2)->set_id("y");
  ForEachAlgorithm(map, [&] {
    const auto stream = api_->Navigate();
    stream->SendAndReceive(
        "session: 's' map: 'm' position " + FormatEdgePosition("S>A", 0) +
        "goals " + FormatNode("G") + FormatOptions("switch_margin: 0.1"));
    api_->Change("edge: 'x' cost: 100");
    EXPECT_THAT(UpdateSession(""), Costs(is_real_time_ ? 1020 : 1100));
    api_->Change("edge: 'G>U' cost: 2");
    const v1::Route route = ReportPosition(FormatNode("A"));
    EXPECT_THAT(route, Costs(20));
    EXPECT_THAT(route.edges(), ElementsAre("y"));
  });
}

TEST_F(Progress, APositionErrorBackwardsIsNoLap) {
  StartWith(MakeLaneMap("A>B 100, B>C 100, C>D 100, D>A 100, B>G 10",
                        {{"A", {0, 0}},
                         {"B", {100, 0}},
                         {"C", {100, 100}},
                         {"D", {0, 100}},
                         {"G", {110, 0}}}));
  UpdateSession("position " + FormatPoint(50, 0) +
                "via { node: 'C' } via { node: 'D' } goals { node: 'G' }");
  EXPECT_THAT(ReportPosition(FormatPoint(49.99, 0)), Costs(460.01));
  UpdateSession("position " + FormatPoint(99.6, 0) +
                "via { node: 'A' } goals { node: 'G' }");
  EXPECT_THAT(ReportPosition(FormatPoint(99.4, 0)), Costs(410.6));
  UpdateSession("position " + FormatPoint(50, 0) + "via " + FormatPoint(20, 0) +
                "goals { node: 'G' }");
  EXPECT_THAT(ReportPosition(FormatPoint(49, 0)), Costs(461));
}

TEST_F(Progress, AClosureBehindTheVehiclePassesNoViaPoint) {
  StartWith(MakeGraphMap("A>B 10, B>V 50, V>B 50, A>V 70, B>G 10"));
  UpdateSession("position { node: 'A' } via { node: 'V' } goals { node: 'G' }");
  api_->Change("edge: 'A>B' blocked: true");
  EXPECT_THAT(ReportPosition(FormatNode("B")), Costs(110));
}

TEST_F(Progress, ARouteThatLosesALoopIsSentWhole) {
  StartWith(MakeGraphMap("A>B 10, B>A 10, B>G 10"));
  const auto stream = api_->Navigate();
  EXPECT_THAT(
      stream->SendAndReceive(FormatNewSession("s", "B") + "via { node: 'A' }"),
      Costs(30));
  EXPECT_THAT(stream->SendAndReceive("session: 's' goals { node: 'G' }"),
              Costs(10));
}

TEST_F(Progress, ACommitmentOutAndBackAdvancesByPoints) {
  StartWith(MakeLaneMap("A>B 10, B>A 10", {{"A", {0, 0}}, {"B", {10, 0}}}));
  UpdateSession(
      "position { node: 'A' } goals { node: 'A' } commitment { edges: ['A>B', "
      "'B>A'] }");
  for (const auto& [x, cost] : {std::pair(3.0, 17.0),
                                {2.9, 17.1},
                                {9.0, 11.0},
                                {7.0, 7.0},
                                {3.0, 3.0}}) {
    EXPECT_THAT(ReportPosition(FormatPoint(x, 0)), Costs(cost)) << x;
  }
}

TEST_F(Progress, ViaPointsOnACompletedCommitmentArePassed) {
  StartWith(MakeGraphMap("A>B 10, B>C 10, C>G 10, G>A 30, A>C 1"));
  UpdateSession(
      "position { node: 'A' } via { node: 'B' } goals { node: 'G' } commitment "
      "{ edges: ['A>B', 'B>C'] }");
  EXPECT_THAT(ReportPosition(FormatEdgePosition("C>G", 0.1)), Costs(9));
}

TEST_F(Progress, TheListedCommitmentCanBeSentBack) {
  StartWith(MakeGraphMap("A>B 10, B>A 10, B>G 10"));
  UpdateSession(
      "position " + FormatEdgePosition("A>B", 0.3) +
      "goals { node: 'G' } commitment { edges: ['A>B', 'B>A', 'A>B', 'B>G'] }");
  const v1::Commitment listed =
      api_->GetSession("name: 's'")->session().commitment();
  EXPECT_THAT(UpdateSession("commitment {" + listed.ShortDebugString() + "}"),
              Costs(37));
}

TEST_F(Progress, ManyViaPointsMayBeStations) {
  v1::CreateMapRequest map =
      MakeGraphMap("S>A 1, A>B 1, B>C 1, C>D 1, D>A 1, D>G 1");
  *map.mutable_graph()->add_stations() =
      *Text<v1::Station>("id: 'dock' nodes: ['A', 'B', 'C', 'D']");
  StartWith(map);
  std::string via;
  for (int i = 0; i < 100; ++i) via += "via { station: 'dock' } ";
  EXPECT_THAT(api_->Route("start { node: 'S' } goals { node: 'G' } " + via),
              Costs(5));
}

}  // namespace
}  // namespace replan::server_test

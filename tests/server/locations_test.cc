// A vehicle's size, and what points, edge positions and tolerances mean.

#include <cmath>

#include "tests/server/routing_fixture.h"

namespace replan::server_test {
namespace {

using Radius = RoutingFixture;
using Locations = RoutingFixture;
using ::testing::DoubleNear;

TEST_F(Radius, HoldsAgainstTheEdgesOfWalls) {
  v1::CreateMapRequest map = MakeOpenGrid(15, 15, 0.1);
  AddWall(map, 7, 0, 5);
  AddWall(map, 7, 9, 14);
  ForEachAlgorithm(map, [&] {
    EXPECT_THAT(
        Plan(FormatCell(3, 7), FormatCell(11, 7), "vehicle { radius: 0.15 }"),
        Costs(0.8));
    const v1::Route route =
        Plan(FormatCell(3, 7), FormatCell(11, 7), "vehicle { radius: 0.19 }");
    EXPECT_THAT(route, HasOutcome(v1::OUTCOME_NO_ROUTE));
    EXPECT_THAT(route.diagnosis().message(),
                HasSubstr("too narrow for the vehicle's radius of 0.19 m"));
  });
}

TEST_F(Radius, HoldsAgainstTheBorder) {
  v1::CreateMapRequest map = MakeOpenGrid(15, 15, 0.1);
  AddWall(map, 7, 0, 12);
  ForEachAlgorithm(map, [&] {
    EXPECT_THAT(
        Plan(FormatCell(3, 7), FormatCell(11, 7), "vehicle { radius: 0.05 }"),
        HasOutcome(v1::OUTCOME_FOUND));
    EXPECT_THAT(
        Plan(FormatCell(3, 7), FormatCell(11, 7), "vehicle { radius: 0.14 }"),
        HasOutcome(v1::OUTCOME_NO_ROUTE));
  });
}

TEST_F(Locations, APointSkipsNodesThatTheVehicleCannotUse) {
  v1::CreateMapRequest map = MakeLaneMap(
      "A>B 40, B>A 40, Y>B 1",
      {{"A", {0, 0}}, {"B", {40, 0}}, {"X", {0.2, 0.1}}, {"Y", {0.15, 0.1}}});
  map.mutable_graph()->mutable_edges(2)->add_rules()->set_load(
      v1::LOAD_UNLOADED);
  ForEachAlgorithm(map, [&] {
    EXPECT_THAT(Plan(FormatPoint(0.15, 0.1), FormatNode("B"),
                     "vehicle { loaded: true }"),
                Costs(40));
    EXPECT_THAT(Plan(FormatPoint(0.15, 0.1), FormatNode("B")), Costs(1));
  });
}

TEST_F(Locations, APointInMidLaneStaysOnItsLane) {
  ForEachAlgorithm(
      MakeLaneMap(
          "A>B 40, B>A 40, C>D 6, D>C 6",
          {{"A", {0, 0}}, {"B", {40, 0}}, {"C", {18, 3}}, {"D", {18, 9}}}),
      [&] {
        // A real-time search keeps to the lane's first direction.
        if (!is_real_time_) {
          EXPECT_THAT(Plan(FormatPoint(18, 0), FormatNode("A")), Costs(18));
          EXPECT_THAT(Plan(FormatNode("B"), FormatPoint(30, 1)), Costs(10));
        }
        EXPECT_THAT(UpdateSession("position " + FormatPoint(18, 0) + "goals " +
                                  FormatNode("B") + FormatOptions()),
                    Costs(22));
        const v1::Route route = ReportPosition(FormatPoint(30, 0));
        EXPECT_THAT(route, Costs(10));
        EXPECT_EQ(route.start_fraction(), 0.75);
        api_->Change(
            "edge: 'A>B' blocked: true } changes { edge: 'B>A' blocked: true");
        EXPECT_THAT(ReportPosition(FormatPoint(18, 1)),
                    HasOutcome(v1::OUTCOME_COMMITMENT_BLOCKED));
      });
  ASSERT_THAT(
      api_->CreateMap(MakeLaneMap("A>B 1", {{"A", {0, 0}}, {"B", {9, 0}}})),
      Succeeds());
  EXPECT_THAT(api_->Plan("map: 'm' start " + FormatPoint(4, 6) + "goals " +
                         FormatNode("B")),
              Fails(Code::kInvalidArgument, "snap_distance of 5 m"));
}

TEST_F(Locations, GoalsAndViaPointsMayBeOnEdges) {
  ForEachAlgorithm(MakeGraphMap("A>B 10, B>C 10, C>A 10"), [&] {
    const std::string start = FormatEdgePosition("A>B", 0.7);
    const v1::Route ahead = Plan(start, FormatEdgePosition("A>B", 0.9));
    EXPECT_THAT(ahead, Costs(2));
    EXPECT_THAT(ahead.edges(), ElementsAre("A>B"));
    EXPECT_THAT(ahead.nodes(), ElementsAre());
    EXPECT_EQ(ahead.end_fraction(), 0.9);
    const v1::Route behind = Plan(start, FormatEdgePosition("A>B", 0.3));
    if (is_real_time_) {
      EXPECT_THAT(behind, HasOutcome(v1::OUTCOME_PARTIAL));
      EXPECT_THAT(Plan(FormatNode("A"), FormatEdgePosition("A>B", 0.3)),
                  Costs(3));
      return;
    }
    EXPECT_THAT(behind, Costs(26));
    EXPECT_THAT(behind.edges(), ElementsAre("A>B", "B>C", "C>A", "A>B"));
    EXPECT_THAT(ComputeMatrix("starts " + start + "goals " +
                              FormatEdgePosition("A>B", 0.9) + "goals " +
                              FormatEdgePosition("A>B", 0.3)),
                ElementsAre(DoubleNear(2, 1e-6), DoubleNear(26, 1e-6)));
    const v1::Route by_via = UpdateSession(
        "position " + start + "via " + FormatEdgePosition("A>B", 0.3) +
        "goals " + FormatNode("C") + FormatOptions());
    EXPECT_THAT(by_via, Costs(43));
    EXPECT_THAT(by_via.edges(), ElementsAre("A>B", "B>C", "C>A", "A>B", "B>C"));
    EXPECT_THAT(ReportPosition(FormatNode("C")), Costs(30));
    EXPECT_THAT(ReportPosition(FormatEdgePosition("A>B", 0.2)), Costs(18));
    EXPECT_THAT(ReportPosition(FormatEdgePosition("A>B", 0.4)), Costs(16));
  });
}

TEST_F(Locations, AGoalInsideTheMarginMovesToTheNearestOpenCell) {
  v1::CreateMapRequest map = MakeOpenGrid(30, 15, 0.1);
  AddWall(map, 25, 0, 14);
  ForEachAlgorithm(map, [&] {
    const std::string vehicle = "vehicle { radius: 0.3 }";
    const v1::Route refused =
        Plan(FormatCell(5, 7), FormatPoint(2.3, 0.75), vehicle);
    EXPECT_THAT(refused, HasOutcome(v1::OUTCOME_GOAL_BLOCKED));
    EXPECT_THAT(refused.diagnosis().message(), HasSubstr("radius of 0.3 m"));
    const std::string goal = FormatPoint(2.3, 0.75, "tolerance: 0.25");
    EXPECT_THAT(Plan(FormatCell(5, 7), goal, vehicle), Costs(1.6));
    EXPECT_THAT(
        ComputeMatrix("starts " + FormatCell(5, 7) + "goals " + goal + vehicle),
        ElementsAre(DoubleNear(1.6, 1e-6)));
  });
}

TEST_F(Locations, AToleranceAppliesOnlyIfTheGoalIsUnreachable) {
  ForEachAlgorithm(MakeOpenGrid(12, 1), [&] {
    EXPECT_THAT(
        UpdateSession("position " + FormatCell(0, 0) + "goals " +
                      FormatCell(10, 0, "tolerance: 3") + FormatOptions()),
        Costs(10));
    api_->Change("layer: 'gate' cells { x: 9 } blocked: true");
    EXPECT_THAT(ReportPosition(FormatCell(1, 0)), Costs(6));
    api_->Change("layer: 'gate' clear: true");
    EXPECT_THAT(ReportPosition(FormatCell(2, 0)), Costs(8));
    EXPECT_THAT(ReportPosition(FormatCell(7, 0)), Costs(0));
  });
}

TEST_F(Locations, ABlockedStepHoldsAtAnyResolution) {
  StartWith(MakeOpenGrid(4, 1));
  api_->Change(
      "step { from { cell { x: 1 } } to { cell { x: 2 } } } blocked: true");
  for (const int scale : {2, 3, 1}) {
    v1::CreateMapRequest map = MakeOpenGrid(4 * scale, scale, 1.0 / scale);
    map.set_replace(true);
    ASSERT_THAT(api_->CreateMap(map), Succeeds());
    const std::string east = FormatCell(4 * scale - 1, 0);
    EXPECT_THAT(Plan(FormatCell(0, 0), east), HasOutcome(v1::OUTCOME_NO_ROUTE))
        << scale;
    EXPECT_THAT(Plan(east, FormatCell(0, 0)), Costs(4 - 1.0 / scale)) << scale;
  }
}

TEST_F(Locations, ABadToleranceIsRefused) {
  StartWith(MakeOpenGrid(4, 4));
  for (const std::string tolerance : {"-1", "nan", "inf", "251"}) {
    EXPECT_THAT(api_->Plan("map: 'm' start { cell {} } goals " +
                           FormatCell(1, 1, "tolerance: " + tolerance)),
                Fails(Code::kInvalidArgument, "goals[0]: tolerance"));
  }
}

TEST_F(Locations, TheMatrixKeepsSmallCosts) {
  StartWith(MakeGraphMap("A>B 0.003, C>D 1000000"));
  EXPECT_THAT(ComputeMatrix("starts { node: 'A' } goals { node: 'B' }"),
              ElementsAre(0.003));
}

}  // namespace
}  // namespace replan::server_test

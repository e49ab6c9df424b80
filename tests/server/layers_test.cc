// What opens a wall, an edge or a station, and what an area touches.

#include <string>

#include "tests/server/harness.h"

namespace replan::server_test {
namespace {

using LayerEffectsTest = ServerTest;

// An area of all y from -1 to 1, between two values of x.
std::string FormatArea(double from_x, double to_x,
                       const std::string& level = "") {
  return absl::StrFormat(
      "area { corners { x: %1$f y: -1 } corners { x: %2$f y: -1 } "
      "corners { x: %2$f y: 1 } corners { x: %1$f y: 1 } level: '%3$s' } ",
      from_x, to_x, level);
}

std::string FormatPrivateChange(const std::string& change) {
  return "changes { " + change + " } ";
}

TEST_F(LayerEffectsTest, OnlyOpenOpensAWall) {
  StartWith(MakeGridMap("..#../..#../..#.."));
  const std::string trip =
      "start { cell { y: 1 } } goals { cell { x: 4 y: 1 } }";
  const std::string slow = "cells { x: 1 width: 3 height: 3 } cost: 5 ";
  EXPECT_EQ(api_->Route(trip + FormatPrivateChange(slow)).outcome(),
            v1::OUTCOME_NO_ROUTE);
  api_->Change(slow);
  EXPECT_EQ(api_->Route(trip).outcome(), v1::OUTCOME_NO_ROUTE);
  EXPECT_THAT(api_->Route(trip + FormatPrivateChange(slow + "open: true")),
              Costs(16));
  api_->Change(slow + "open: true");
  EXPECT_THAT(api_->Route(trip), Costs(16));
  EXPECT_THAT(api_->UpdateCosts(
                  "map: 'm' changes { cells {} blocked: true open: true }"),
              Fails(Code::kInvalidArgument, "open"));
}

TEST_F(LayerEffectsTest, OnlyOpenUnlocksAnEdge) {
  StartWith(R"(name: "m" graph {
      nodes { id: "S" point {} }
      nodes { id: "A" point { x: 10 } }
      nodes { id: "G" point { y: 50 } }
      edges { from: "S" to: "A" cost: 1 locked: true }
      edges { from: "A" to: "G" cost: 1 }
      edges { from: "S" to: "G" cost: 50 } })");
  const std::string trip = "start { node: 'S' } goals { node: 'G' }";
  for (const std::string& target :
       {std::string("node: 'A' "), std::string("edge: 'S>A' "),
        FormatArea(4, 6)}) {
    SCOPED_TRACE(target);
    const std::string cost = target + "cost: 9 ";
    EXPECT_THAT(api_->Route(trip + FormatPrivateChange(cost)), Costs(50));
    EXPECT_THAT(api_->Route(absl::StrCat(trip, FormatPrivateChange(absl::StrCat(
                                                   cost, "open: true")))),
                Costs(10));
    api_->Change(cost);
    EXPECT_THAT(api_->Route(), Costs(50));
    api_->Change(cost + "open: true");
    EXPECT_THAT(api_->Route(), Costs(10));
    api_->Change("clear: true");
  }
}

TEST_F(LayerEffectsTest, ALockedStationIsNoGoalUntilItIsOpened) {
  StartWith(R"(name: "m" graph {
      nodes { id: "S" } nodes { id: "G" }
      edges { from: "S" to: "G" cost: 3 }
      stations { id: "dock" nodes: "G" locked: true } })");
  const auto stream = api_->Navigate();
  EXPECT_EQ(stream
                ->SendAndReceive("session: 'v' map: 'm' position { node: 'S' } "
                                 "goals { station: 'dock' }")
                .route()
                .outcome(),
            v1::OUTCOME_GOAL_BLOCKED);
  EXPECT_THAT(api_->Route(), Costs(3));
  api_->Change("station: 'dock' factor: 1 open: true");
  EXPECT_THAT(stream->Next(), Costs(3));
  api_->Change("layer: 'works' station: 'dock' blocked: true");
  EXPECT_EQ(stream->Next().route().outcome(), v1::OUTCOME_GOAL_BLOCKED);
}

TEST_F(LayerEffectsTest, AnAreaBehindTheVehicleDoesNotStopIt) {
  StartWith(R"(name: "m" graph {
      nodes { id: "A" point {} } nodes { id: "B" point { x: 100 } }
      edges { from: "A" to: "B" } })");
  api_->Change(FormatArea(9, 11) + "blocked: true");
  EXPECT_EQ(api_->Route("start { node: 'A' } goals { node: 'B' }").outcome(),
            v1::OUTCOME_NO_ROUTE);
  const auto stream = api_->Navigate();
  EXPECT_THAT(stream->SendAndReceive(
                  "session: 'v' map: 'm' goals { node: 'B' } "
                  "position { on_edge { edge: 'A>B' fraction: 0.5 } }"),
              Costs(50));
  api_->Change(FormatArea(89, 91) + "blocked: true");
  EXPECT_EQ(stream->Next().route().outcome(), v1::OUTCOME_COMMITMENT_BLOCKED);
  api_->Change(FormatArea(89, 91) + "clear: true");
  EXPECT_THAT(stream->Next(), Costs(50));
}

TEST_F(LayerEffectsTest, AnAreaLeavesALiftThatPassesItsLevel) {
  v1::CreateMapRequest map;
  map.set_name("m");
  v1::MapFile& file = *map.mutable_files()->add_files();
  file.set_name("0.yaml");
  std::string content = "building_name: site\nlevels:\n";
  for (const char* level : {"L1", "L2", "L3"}) {
    absl::StrAppendFormat(&content,
                          "  %1$s:\n"
                          "    vertices:\n"
                          "    - [0, 0, {name: lift_%1$s, lift: lift}]\n"
                          "    - [5, 0, {name: room_%1$s}]\n"
                          "    lanes: [[0, 1, {}], [1, 0, {}]]\n",
                          level);
  }
  file.set_content(content);
  StartWith(map);
  const auto plan_to = [&](const std::string& goal) {
    return api_->Route("start { node: 'room_L1' } goals { node: '" + goal +
                       "' }");
  };
  api_->Change(FormatArea(-1, 6, "L2") + "blocked: true");
  EXPECT_THAT(plan_to("room_L3"), Costs(10));
  EXPECT_EQ(plan_to("room_L2").outcome(), v1::OUTCOME_NO_ROUTE);
  api_->Change(FormatArea(-1, 6, "L3") + "blocked: true");
  EXPECT_EQ(plan_to("lift_L3").outcome(), v1::OUTCOME_NO_ROUTE);
}

}  // namespace
}  // namespace replan::server_test

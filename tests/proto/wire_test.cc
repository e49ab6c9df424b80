#include "proto/wire.h"

#include "tests/server/harness.h"

namespace replan::server_test {
namespace {

TEST(Wire, AnUpdateRoundTrips) {
  const Text<v1::SessionUpdate> update(R"(
    position { on_edge { edge: "e" fraction: 0.5 } }
    goals { point { x: 1 y: 2 } level: "L1" snap_distance: 0 }
    goals { station: "dock" } via { node: "n" } via { cell { x: 3 y: 4 } }
    changes { layer: "a" cells { x: 1 y: 2 width: 3 height: 4 } blocked: true
              ttl { seconds: 5 nanos: 6 } }
    changes { area { corners { x: 1 } corners { y: 1 } level: "L1" } factor: 2 }
    changes { edge: "e" cost: 0 } changes { node: "n" clear: true }
    changes { step { from { node: "a" } to { node: "b" } } blocked: true }
    changes { layer: "a" clear: true }
    options { algorithm: ALGORITHM_RTAA_STAR heuristic: HEURISTIC_LANDMARKS
      vehicle { radius: 1 inflation_radius: 2 cost_scaling: 0 allow_unknown: true
                type: "tug" loaded: true max_speed: 3 }
      time_budget { nanos: 7 } max_expansions: 8 epsilon: 2 epsilon_step: 0.1
      lookahead: 9 switch_margin: 0.2 allow_escape: true every_cell: true }
    commitment {})");
  const absl::Time now = absl::FromUnixSeconds(1000);
  const Trip trip = wire::FromProto(*update, now).value();
  EXPECT_EQ(trip.options->algorithm, Algorithm::kRtaaStar);
  EXPECT_EQ(trip.changes[0].expires_at, absl::FromUnixNanos(1'005'000'000'006));
  v1::SessionUpdate back;
  wire::ToProto(trip, now, &back);
  EXPECT_EQ(back.DebugString(), (*update).DebugString());
}

TEST(Wire, ARouteRoundTrips) {
  const Text<v1::Route> message(R"(
    outcome: OUTCOME_COMMITMENT_BLOCKED cost: 1 length: 2 bound: 3 cells { x: 4 y: 5 }
    nodes: "n" edges: "e" points { x: 6 y: 7 } goal_index: 8 map_revision: 9
    algorithm: ALGORITHM_JPS stats { expansions: 10 search_time { seconds: 1 nanos: 2 } })");
  const Route route = wire::FromProto(*message).value();
  EXPECT_EQ(route.outcome, Outcome::kCommitmentBlocked);
  v1::Route back;
  wire::ToProto(route, &back);
  EXPECT_EQ(back.DebugString(), (*message).DebugString());
}

TEST(Wire, LayoutsRoundTrip) {
  for (
      const char* text : {
          R"(grid { width: 2 height: 1 cells: "\001\377" encoding: CELL_ENCODING_COSTMAP
                     resolution: 0.5 origin { x: 1 y: 2 } yaw: 3 } moves: MOVES_FOUR)",
          R"(graph {
             nodes { id: "a" point {} level: "L1" } nodes { id: "b" point { x: 1 } level: "L2" }
             edges { id: "e" from: "a" to: "b" cost: 2 length: 3 delay: 4 locked: true
               rules { vehicle_types: "tug" load: LOAD_LOADED speed_limit: 5 stretch: 2 }
               rules { vehicle_types: "" load: LOAD_UNLOADED } rules { load: LOAD_NEITHER }
               curves { points {} points { y: 1 } points { x: 1 } } }
             stations { id: "s" nodes: "b" } })"}) {
    const Text<v1::GetMapResponse> layout(text);
    v1::GetMapResponse back;
    wire::ToProto(*wire::MakeMap(*layout).value(), &back);
    EXPECT_EQ(back.DebugString(), (*layout).DebugString());
  }
}

TEST(Wire, AnUnsetSideOfARectangleIsOne) {
  const Change change =
      wire::FromProto(*Text<v1::Change>("cells { width: 2 } blocked: true"), {})
          .value();
  EXPECT_EQ(std::get<CellRect>(change.target), (CellRect{0, 0, 2, 1}));
}

TEST(Wire, ErrorsNameTheField) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"changes { blocked: false }", "changes[0]: blocked must be true"},
      {"changes { clear: false }", "clear must be true"},
      {"changes { edge: 'e' }", "needs one of"},
      {"changes { clear: true ttl {} }", "ttl must be positive"},
      {"changes { clear: true ttl { seconds: 1 nanos: -1 } }",
       "ttl: must not be negative"},
      {"changes { clear: true ttl { nanos: 1000000000 } }", "ttl: nanos"},
      {"options { time_budget { seconds: 9000000000000000000 } }",
       "options: time_budget: is over"},
      {"options { heuristic: -1 }", "heuristic: unknown value -1"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(wire::FromProto(*Text<v1::SessionUpdate>(text), {}).status(),
                Fails(Code::kInvalidArgument, cause));
  }
}

}  // namespace
}  // namespace replan::server_test

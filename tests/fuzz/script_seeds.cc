#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "replan/v1/types.pb.h"
#include "tests/core/formats/samples.h"
#include "tests/fuzz/script.h"

namespace replan::fuzz {
namespace {

// Shelves on a floor that is wider than a machine word and than a page.
std::string MakeShelfGrid() {
  constexpr int kWidth = 70;
  constexpr int kHeight = 6;
  std::string cells;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      cells += x % 9 == 4 && (y + x / 9) % kHeight > 1 ? "\\0" : "\\1";
    }
  }
  return absl::StrFormat(
      R"(CreateMap name: "m" grid { width: %d height: %d cells: "%s" encoding: CELL_ENCODING_COST })",
      kWidth, kHeight, cells);
}

constexpr char kYard[] =
    R"(CreateMap name: "m" moves: MOVES_EIGHT_CUTTING_CORNERS grid { width: 6 height: 4 cells: "\0\0\0\0\0\0\0\376\376\377\100\0\0\0\0\376\0\0\0\0\0\0\0\0" encoding: CELL_ENCODING_COSTMAP resolution: 0.5 origin { x: -1 } yaw: 0.1 })";

constexpr char kLanes[] =
    R"(CreateMap name: "m" graph { nodes { id: "S" point {} } nodes { id: "A" point { x: 1 } } nodes { id: "B" point { x: 1 y: 2 } } nodes { id: "G" point { x: 3 } } edges { id: "sa" from: "S" to: "A" speed_limit: 1 } edges { id: "ag" from: "A" to: "G" rules { vehicle_types: "tug" load: LOAD_UNLOADED stretch: 2 } rules { vehicle_types: "" } } edges { id: "ab" from: "A" to: "B" cost: 0 } edges { id: "ba" from: "B" to: "A" cost: 0 } edges { id: "bg" from: "B" to: "G" length: 4 delay: 1 curves { points { x: 1 y: 2 } points { x: 3 y: 2 } points { x: 3 } } } edges { id: "sg" from: "S" to: "G" locked: true } edges { from: "G" to: "S" } stations { id: "dock" nodes: "G" nodes: "B" } })";

// $A stands for the algorithm.
constexpr char kOnShelves[] = R"(
UpdateSession update { session: "v" map: "m" position { cell {} } goals { cell { x: 69 y: 5 } } options { algorithm: $A } }
UpdateCosts map: "m" changes { layer: "a" cells { x: 30 y: 1 width: 2 height: 2 } blocked: true }
UpdateSession update { session: "v" position { cell { x: 2 y: 1 } } changes { cells { x: 4 y: 3 } cost: 1 } }
UpdateCosts map: "m" changes { layer: "b" cells { x: 60 width: 6 height: 3 } factor: 3 } changes { layer: "a" clear: true }
GetSession name: "v"
Plan map: "m" start { point { x: 1 y: 1 } } via { cell { x: 20 } } goals { cell { x: 68 } } goals { cell { x: 6 y: 4 } } options { algorithm: $A epsilon: 2 every_cell: true }
)";

constexpr char kOnLanes[] = R"(
UpdateSession update { session: "v" map: "m" position { node: "S" } goals { node: "G" } options { algorithm: $A switch_margin: 0.1 } }
UpdateCosts map: "m" changes { edge: "ag" blocked: true }
UpdateSession update { session: "v" position { on_edge { edge: "sa" fraction: 0.5 } } }
UpdateCosts map: "m" changes { edge: "ag" cost: 0.5 } changes { layer: "a" node: "B" factor: 2 }
GetSession name: "v"
)";

constexpr char kVehicles[] = R"(
UpdateSession update { session: "v" map: "m" position { cell { y: 1 } } goals { cell { x: 5 y: 3 } } options { vehicle { radius: 0.5 inflation_radius: 1 cost_scaling: 2 allow_unknown: true } allow_escape: true } }
UpdateCosts map: "m" changes { layer: "a" area { corners { y: 1.5 } corners { x: 0.2 y: 1.6 } corners { y: 1.9 } } blocked: true ttl { seconds: 100 } } changes { step { from { cell {} } to { cell { x: 1 } } } cost: 3 }
GetSession name: "v"
StreamPlan plan { map: "m" start { cell {} } goals { cell { x: 5 y: 3 } } changes { cells { x: 4 } factor: 2 } options { algorithm: ALGORITHM_ARA_STAR heuristic: HEURISTIC_OCTILE epsilon: 3 epsilon_step: 1 max_expansions: 100 time_budget { seconds: 1 } } }
CostMatrix map: "m" starts { cell {} } starts { cell { y: 3 } } goals { cell { x: 5 } } vehicle { max_speed: 2 }
ListChanges map: "m" page_size: 1 layer: "a"
GetMap name: "m" with_layout: true
)";

constexpr char kFleet[] = R"(
Navigate updates { session: "v" sequence: 1 map: "m" position { point { y: 0.1 } snap_distance: 1 } via { station: "dock" } goals { node: "S" } commitment { edges: "sa" edges: "ab" } options { vehicle { type: "tug" loaded: true max_speed: 2 } } } updates { session: "w" map: "m" position { node: "A" } goals { station: "dock" } options { algorithm: ALGORITHM_LRTA_STAR lookahead: 2 } }
UpdateCosts map: "m" changes { layer: "a" edge: "sg" cost: 1 ttl { nanos: 1000 } } changes { step { from { node: "A" } to { node: "B" } } blocked: true }
Navigate updates { session: "v" sequence: 2 commitment {} changes { layer: "p" edge: "bg" factor: 2 ttl { seconds: 50 } } }
CostMatrix map: "m" starts { node: "S" } goals { node: "G" } goals { station: "dock" }
ListSessions map: "m" page_size: 1
DeleteSession name: "w"
)";

constexpr char kLifetime[] = R"(
GetSession name: "v"
ListMaps page_size: 1
DeleteSession name: "v"
DeleteMap name: "m" force: true
)";

std::string WithAlgorithm(const char* script, int algorithm) {
  return absl::StrReplaceAll(script, {{"$A", absl::StrCat(algorithm)}});
}

}  // namespace

std::vector<std::string> ListSeedScripts() {
  std::vector<std::string> seeds = {
      absl::StrCat(kYard, kVehicles, kYard, " replace: true", kLifetime),
      absl::StrCat(kYard, kVehicles, "Restart", kLifetime),
      absl::StrCat(kLanes, kFleet, kLanes, " replace: true", kLifetime),
      absl::StrCat(kLanes, kFleet, "Restart", kLifetime),
      absl::StrCat(
          R"(CreateMap name: "m" files { files { name: "a.json" content: ")",
          absl::CEscape(samples::kLif), "\" } }\n",
          R"(Plan map: "m" start { point { x: 2 } level: "0" } goals { node: "C" } options { vehicle { type: "fork" } })")};
  for (int algorithm = 0; algorithm <= v1::Algorithm_MAX; ++algorithm) {
    seeds.push_back(MakeShelfGrid() + WithAlgorithm(kOnShelves, algorithm));
    if (algorithm == v1::ALGORITHM_JPS) continue;
    if (algorithm == v1::ALGORITHM_THETA_STAR) continue;
    seeds.push_back(kLanes + WithAlgorithm(kOnLanes, algorithm));
  }
  return seeds;
}

}  // namespace replan::fuzz

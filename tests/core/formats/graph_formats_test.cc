#include <array>
#include <cmath>
#include <numbers>

#include "core/formats/nurbs.h"
#include "core/planner/live_map.h"
#include "tests/core/formats/import_support.h"

namespace replan {
namespace {

using samples::kDimacsCoordinates;
using samples::kDimacsGraph;
using samples::kLif;
using samples::kOpenTcs;
using samples::kRmf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr double kCostTolerance = 1e-3;

// Each edit is {text, its replacement, the message that this causes}.
void ExpectImportErrors(const std::string& sample,
                        const std::vector<std::array<std::string, 3>>& edits) {
  for (const auto& [from, to, cause] : edits) {
    EXPECT_THAT(GetErrorMessage({{"site", ReplaceText(sample, from, to)}}),
                HasSubstr("site: " + cause));
  }
}

TEST(Lif, HonoursTypesLoadsSpeedsAndCurves) {
  const ImportedMap lif = ImportOrThrow({{"a.lif", kLif}});
  EXPECT_NEAR(GetOptimalCost(lif, "A", "B", {.type = "tug"}), std::numbers::pi,
              1e-4);
  EXPECT_EQ(GetOptimalCost(lif, "A", "B", {.type = "tug", .loaded = true}), -1);
  EXPECT_NEAR(GetOptimalCost(lif, "A", "B", {.type = "fork", .max_speed = 2}),
              std::sqrt(8) / 0.5, kCostTolerance);
  // C lacks the tug, and the reverse edge lists no type.
  EXPECT_EQ(GetOptimalCost(lif, "B", "C", {.type = "tug"}), -1);
  EXPECT_NEAR(GetOptimalCost(lif, "B", "C", {.type = "fork"}), 1,
              kCostTolerance);
  EXPECT_EQ(GetOptimalCost(lif, "B", "A", {.type = "fork"}), -1);
  EXPECT_NEAR(GetOptimalCost(lif, "B", "A"), std::sqrt(8), kCostTolerance);
  EXPECT_THAT(JoinNotes(lif), HasSubstr("rotation rules are not honoured"));

  const GraphSpec& spec = *lif.map->graph_spec();
  EXPECT_EQ(spec.levels.GetName(spec.node_levels[2]), "1");
  EXPECT_THAT(spec.station_nodes, ElementsAre(ElementsAre(0, 2)));
}

TEST(Lif, AClosureOnACurveClosesItsEdge) {
  ImportedMap lif = ImportOrThrow({{"a.lif", kLif}});
  lif.changes = {{.target = Area{{{1.3, 1.3}, {1.6, 1.3}, {1.6, 1.6}}, "0"}}};
  EXPECT_EQ(GetOptimalCost(lif, "A", "B", {.type = "tug"}), -1);
}

TEST(Lif, FallsBackFromInvalidTrajectories) {
  for (const auto& [from, to, note] : std::vector<std::array<std::string, 3>>{
           {"[0, 0, 0, 1, 1, 1]", "[0, 1, 2]", "invalid trajectories"},
           {"[{\"x\": 2, \"y\": 0}", "[{\"x\": 2, \"y\": 2}",
            "miss their nodes"}}) {
    const ImportedMap lif = ImportOrThrow({{"a", ReplaceText(kLif, from, to)}});
    EXPECT_NEAR(GetOptimalCost(lif, "A", "B", {.type = "tug"}), std::sqrt(8),
                kCostTolerance);
    EXPECT_THAT(JoinNotes(lif), HasSubstr(note));
  }
}

TEST(Lif, ReadsTheDraftOfVersionTwo) {
  const ImportedMap lif =
      ImportOrThrow({{"a", R"({"origins": [{"layouts": [{"nodes": [
      {"nodeId": 1, "nodePosition": {"x": 0, "y": 0}, "vehicleTypeNodeProperties":
        [{"vehicleTypeIds": ["M.S"], "loadRestriction": {"loaded": false}}]},
      {"nodeId": 2, "nodePosition": {"x": 4, "y": 0}, "vehicleTypeNodeProperties":
        [{"vehicleTypeIds": ["other", "M.S"]}]}],
    "edges": [{"edgeId": "e", "startNodeId": 1, "endNodeId": 2,
      "mobileRobotTypeEdgeProperties": [{"maximumSpeed": 0.5,
        "mobileRobotTypes": [{"manufacturer": "M", "seriesName": "S"}]}]}]}]}]})"}});
  EXPECT_NEAR(GetOptimalCost(lif, "1", "2", {.type = "M.S", .max_speed = 1}), 8,
              kCostTolerance);
  EXPECT_EQ(GetOptimalCost(lif, "1", "2", {.type = "M.S", .loaded = true}), -1);
}

TEST(Lif, NamesTheJsonPathAndCause) {
  ExpectImportErrors(
      kLif,
      {{"\"endNodeId\": \"C\"", "\"endNodeId\": \"D\"",
        "layouts[0].edges[2]: edge \"lift\": there is no node \"D\""},
       {"\"y\": 3", "\"z\": 3",
        "layouts[1].nodes[0].nodePosition.y: is missing"},
       {"\"back\"", "\"bend\"",
        "layouts[0].edges[1]: edge \"bend\": the id is used"},
       {"\"False\"", "\"never\"",
        "layouts[0].edges[0].vehicleTypeEdgeProperties[1].loadRestriction."
        "loaded"},
       {"\"edges\": []", "\"edges\": [", "bad JSON: parse error at line"}});
}

TEST(Nurbs, MeasuresACircleOfSeveralSpans) {
  const double w = std::sqrt(0.5);
  const Nurbs half{2,
                   {0, 0, 0, 1, 1, 2, 2, 2},
                   {{{1, 0}}, {{1, 1}, w}, {{0, 1}}, {{-1, 1}, w}, {{-1, 0}}}};
  ASSERT_TRUE(half.IsValid());
  const Curve curve = half.Flatten();
  EXPECT_NEAR(curve.length, std::numbers::pi, 1e-7);
  for (const Point p : curve.points) EXPECT_NEAR(Distance(p, {}), 1, 1e-12);
}

TEST(GeoJson, CostsAreThoseOfNav2) {
  const ImportedMap graph = ImportOrThrow({{"a", samples::kGeoJson}});
  EXPECT_THAT(FormatMapLines(graph),
              ElementsAre("7: 1 > 2 = 10", "7#2: 2 > 1 = 3", "8: 2 > 1 = 5"));
  EXPECT_THAT(JoinNotes(graph), HasSubstr("\"7#2\""));
  EXPECT_EQ(graph.map->graph_spec()->edge_details.at(2).rules[0].speed_limit,
            0.25);
  ExpectImportErrors(
      samples::kGeoJson,
      {{"\"endid\": 2", "\"endid\": 9", "features[0]: there is no node"},
       {"\"cost\": 3", "\"cost\": 0", "features[1].properties.cost: must"}});
}

TEST(OpenTcs, ALockedPathOpensByItsName) {
  ImportedMap plant = ImportOrThrow({{"a", kOpenTcs}});
  EXPECT_THAT(
      FormatMapLines(plant),
      ElementsAre("main: Gate 1 > Bay = 4", "main:reverse: Bay > Gate 1 = 4",
                  "short: Gate 1 > Bay = 1.5"));
  EXPECT_EQ(plant.map->graph_spec()->points[1], (Point{3, -4}));
  EXPECT_EQ(plant.map->graph_spec()->station_ids.size(), 1);
  EXPECT_NEAR(GetOptimalCost(plant, "Gate 1", "Bay"), 4, kCostTolerance);
  EXPECT_NEAR(GetOptimalCost(plant, "Bay", "Gate 1", {.max_speed = 2}), 8,
              kCostTolerance);
  plant.changes = {{.target = EdgeRef{"short"}, .effect = Effect::Cost(1.5)}};
  EXPECT_NEAR(GetOptimalCost(plant, "Gate 1", "Bay"), 4, kCostTolerance);
  plant.changes[0].effect.open = true;
  EXPECT_NEAR(GetOptimalCost(plant, "Gate 1", "Bay"), 1.5, kCostTolerance);
}

TEST(OpenTcs, APathsNameClosesBothDirections) {
  ImportedMap plant = ImportOrThrow({{"a", kOpenTcs}});
  const auto open_ways = [&](std::vector<Change> changes) {
    plant.changes = std::move(changes);
    return std::pair(GetOptimalCost(plant, "Gate 1", "Bay") > 0,
                     GetOptimalCost(plant, "Bay", "Gate 1") > 0);
  };
  const auto block = [](const char* id) {
    return Change{"", EdgeRef{id}, Effect::Blocked()};
  };
  EXPECT_EQ(open_ways({block("main")}), std::pair(false, false));
  EXPECT_EQ(open_ways({block("main:forward")}), std::pair(false, true));
  EXPECT_EQ(open_ways({block("main:reverse")}), std::pair(true, false));

  // What is left of a closure is listed so that it closes no more.
  LiveMap live(plant.map);
  const std::vector<Change> changes = {
      block("main"), {"", EdgeRef{"main:reverse"}, Effect::Clear()}};
  ASSERT_TRUE(live.Update(changes).ok());
  EXPECT_THAT(live.ListChanges().changes, ElementsAre(block("main:forward")));
}

TEST(OpenTcs, ReadsTheOldestSchema) {
  const ImportedMap plant =
      ImportOrThrow({{"a", R"(<model version="0.0.2" name="old">
      <point name="A" xPosition="0" yPosition="0" type="REPORT_POSITION"/>
      <point name="B" xPosition="0" yPosition="2500" type="HALT_POSITION"/>
      <path name="p" sourcePoint="A" destinationPoint="B" routingCost="9"
       maxVelocity="0" maxReverseVelocity="10" locked="false"/></model>)"}});
  EXPECT_THAT(FormatMapLines(plant), ElementsAre("p: B > A = 2.5"));
  EXPECT_THAT(JoinNotes(plant), HasSubstr("explicit routing costs"));
  ExpectImportErrors(kOpenTcs,
                     {{"\"true\"", "\"shut\"", "line 7: locked must be"},
                      {"\"3000\"", "\"3 m\"", "line 4: positionX must be"},
                      {"</location>", "", "line 11: bad XML"}});
}

TEST(Rmf, JoinsFloorsByLiftAndCountsDelays) {
  const ImportedMap graph = ImportOrThrow({{"a", kRmf}});
  EXPECT_THAT(
      FormatMapLines(graph),
      ElementsAre("gate>L1:1: gate > L1:1 = 5", "L1:1>L1:2: L1:1 > L1:2 = 2",
                  "L2:1>charger: L2:1 > charger = 1",
                  "charger>L2:1: charger > L2:1 = 1",
                  "L1:2>L2:1: L1:2 > L2:1 = 0", "L2:1>L1:2: L2:1 > L1:2 = 0"));
  // Slow lane and door, into the lift, up, then out of it and docking.
  EXPECT_NEAR(GetOptimalCost(graph, "gate", "charger", {.max_speed = 1}),
              (10 + 8) + (2 + 4) + 1 + (1 + 4 + 5), kCostTolerance);
  EXPECT_THAT(
      JoinNotes(ImportOrThrow({{"a", ReplaceText(kRmf, "-5.98", "-5")}})),
      HasSubstr("over 0.1 m apart"));
  ExpectImportErrors(
      kRmf,
      {{"[1, 0,", "[2, 0,", "levels.L2.lanes[0][0]: there is no vertex \"2\""},
       {"name: gate", "name: charger",
        "levels.L2.vertices[0]: node \"charger\""},
       {"[0, 0, {name: gate}]", "[0, 0, 0, gate]",
        "levels.L1.vertices[0]: this looks like a traffic editor's"},
       {"door_name", "orientation_constraint",
        "levels.L1.lanes[0][2].orientation_constraint: must be"}});
}

TEST(Dimacs, ReadsPlainOrGzippedFilesInAnyOrder) {
  const std::string text = kDimacsGraph;
  const ImportedMap graph =
      ImportOrThrow({{"b", kDimacsCoordinates},
                     {"a.gz", samples::Gzip(text.substr(0, 20)) +
                                  samples::Gzip(text.substr(20))}});
  EXPECT_THAT(FormatMapLines(graph),
              ElementsAre("1: 1 > 2 = 5", "2: 2 > 3 = 0", "3: 3 > 1 = 7"));
  EXPECT_EQ(graph.map->graph_spec()->points[1], (Point{3, 4}));
  EXPECT_THAT(FormatMapLines(ImportOrThrow({{"a", "a 2 0 4"}})),
              ElementsAre("1: 2 > 0 = 4"));
}

TEST(Dimacs, TurnsDegreesIntoMetres) {
  const ImportedMap graph =
      ImportOrThrow({{"a", "a 1 2 4"},
                     {"b", "v 1 10000000 60000000\nv 2 10001000 60001000"}});
  EXPECT_NEAR(graph.map->graph_spec()->points[1].x, 55.6, 0.1);
  EXPECT_NEAR(graph.map->graph_spec()->points[1].y, 111.2, 0.1);
}

TEST(Dimacs, NamesTheLineAndCause) {
  ExpectImportErrors(
      kDimacsGraph,
      {{"a 3 1 7", "", "the file ends after 2 of the 3 arcs"},
       {"a 3 1 7", "a 3 4 7", "line 6: node 4 is over"},
       {"a 3 1 7", "a 3 1 -7", "line 6: the weight is negative"},
       {"a 3 1 7", "a 3 1 7 7", "line 6: expected"},
       {"sp 3 3", "sp 9999999 3", "the graph is over the limit"}});
  EXPECT_EQ(
      GetErrorMessage({{"a", kDimacsGraph},
                       {"b", ReplaceText(kDimacsCoordinates, "v 3 0 4", "")}}),
      "b: node 3 has no coordinates");
}

}  // namespace
}  // namespace replan

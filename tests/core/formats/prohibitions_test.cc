// Where the graph formats forbid a vehicle to be, and where their edges run.

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/core/formats/import_support.h"

namespace replan {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A two-way path "p" from A (0, 0) to B (8, 4), at 100 mm by 200 mm to a layout
// unit.
std::string MakePlantModel(const std::string& path_children,
                           const std::string& model_children = "") {
  return absl::StrCat(
      R"(<model version="7.0.0" name="yard">
      <point name="A" positionX="0" positionY="0"/>
      <point name="B" positionX="8000" positionY="4000"/>
      <path name="p" sourcePoint="A" destinationPoint="B" length="9000"
       maxVelocity="1000" maxReverseVelocity="1000">)",
      path_children, "</path>", model_children,
      R"(<visualLayout scaleX="100.0" scaleY="200.0"/></model>)");
}

std::string MakePathLayout(const std::string& type,
                           const std::vector<Point>& controls = {}) {
  std::string xml = absl::StrCat("<pathLayout connectionType=\"", type, "\">");
  for (const auto [x, y] : controls) {
    absl::StrAppend(&xml, "<controlPoint x=\"", x, "\" y=\"", y, "\"/>");
  }
  return xml + "</pathLayout>";
}

std::string MakeRoutingCost(const std::string& key, const std::string& value) {
  return absl::StrCat("<property name=\"tcs:routingCost", key, "\" value=\"",
                      value, "\"/>");
}

std::vector<std::vector<Point>> LoadCurves(const std::string& text,
                                           uint32_t edge = 0) {
  return ImportOrThrow({{"a", text}})
      .map->graph_spec()
      ->edge_details.at(edge)
      .curves;
}

MATCHER_P2(IsNearPoint, x, y, "") {
  return Distance(arg, {static_cast<double>(x), static_cast<double>(y)}) < 1e-9;
}

TEST(OpenTcsCurves, ABezierPathHasItsCurveAndThenItsChord) {
  const std::string model =
      MakePlantModel(MakePathLayout("BEZIER", {{0, -20}, {40, -20}}));
  const auto curves = LoadCurves(model);
  ASSERT_EQ(curves.size(), 2);
  // (A + 3 (0, 4) + 3 (4, 4) + B) / 8.
  EXPECT_THAT(curves[0][curves[0].size() / 2], IsNearPoint(2.5, 3.5));
  EXPECT_THAT(curves[1], ElementsAre(Point{0, 0}, Point{8, 4}));
  const std::vector<Point> reverse = LoadCurves(model, 1)[0];
  EXPECT_EQ(std::vector(reverse.rbegin(), reverse.rend()), curves[0]);
}

TEST(OpenTcsCurves, EachConnectionTypeHasItsShape) {
  const auto load_shapes = [](const std::string& type,
                              const std::vector<Point>& controls) {
    return LoadCurves(MakePlantModel(MakePathLayout(type, controls)));
  };
  EXPECT_THAT(load_shapes("DIRECT", {}), ElementsAre());
  EXPECT_THAT(load_shapes("POLYPATH", {{10, -15}, {70, 5}})[0],
              ElementsAre(IsNearPoint(0, 0), IsNearPoint(1, 3),
                          IsNearPoint(7, -1), IsNearPoint(8, 4)));
  const std::vector<Point> double_bezier = load_shapes(
      "BEZIER_3", {{0, -10}, {20, -40}, {40, -40}, {60, -40}, {80, -30}})[0];
  EXPECT_THAT(double_bezier[double_bezier.size() / 4], IsNearPoint(1.25, 4.75));
  EXPECT_THAT(double_bezier[double_bezier.size() / 2], IsNearPoint(4, 8));
  const auto elbows = load_shapes("ELBOW", {});
  EXPECT_THAT(elbows[0],
              ElementsAre(Point{0, 0}, Point{4, 0}, Point{4, 4}, Point{8, 4}));
  EXPECT_THAT(elbows[1],
              ElementsAre(Point{0, 0}, Point{0, 2}, Point{8, 2}, Point{8, 4}));
  EXPECT_THAT(load_shapes("SLANTED", {})[0],
              ElementsAre(Point{0, 0}, Point{2, 0}, Point{6, 4}, Point{8, 4}));
  EXPECT_THAT(
      GetErrorMessage({{"a", MakePlantModel(MakePathLayout("SPIRAL"))}}),
      HasSubstr("connectionType \"SPIRAL\" is unknown"));
}

TEST(OpenTcsCurves, FollowTheModelWhereTheDrawingIsElsewhere) {
  // Drawn at twice the size, from (10, 0) to (18, 0).
  EXPECT_THAT(LoadCurves(R"(<model version="0.0.3">
      <point name="A" xPosition="0" yPosition="0"/>
      <point name="B" xPosition="4000" yPosition="0"/>
      <path name="p" sourcePoint="A" destinationPoint="B" maxVelocity="1"
       maxReverseVelocity="0"/>
      <visualLayout scaleX="50.0" scaleY="50.0">
       <modelLayoutElement visualizedObjectName="A">
        <property name="POSITION_X" value="10000"/></modelLayoutElement>
       <modelLayoutElement visualizedObjectName="B">
        <property name="POSITION_X" value="18000"/></modelLayoutElement>
       <modelLayoutElement visualizedObjectName="p">
        <property name="CONN_TYPE" value="POLYPATH"/>
        <property name="CONTROL_POINTS" value="240,-40;320,40;"/>
       </modelLayoutElement></visualLayout></model>)")[0],
              ElementsAre(IsNearPoint(0, 0), IsNearPoint(1, 1),
                          IsNearPoint(3, -1), IsNearPoint(4, 0)));
}

TEST(OpenTcsRules, ForbiddenDirectionsAreNotUsed) {
  const Change open_path{.target = EdgeRef{"p"},
                         .effect = {Effect::Kind::kFactor, 1, /*open=*/true}};
  const std::string infinite = MakeRoutingCost("Forward", "Infinity");
  // The children of the path, and whether `open` makes it usable.
  for (const auto& [children, can_open] :
       std::vector<std::pair<std::string, bool>>{
           {infinite, false},
           {MakeRoutingCost("Forward", "-1"), false},
           {infinite + MakeRoutingCost("Forwardlight", "5"), true},
           {MakeRoutingCost("Forwardheavy", "Infinity"), true},
           {R"(<typeMaxVelocity vehicleType="t" velocity="0"/>)", true}}) {
    SCOPED_TRACE(children);
    ImportedMap plant = ImportOrThrow({{"a", MakePlantModel(children)}});
    EXPECT_EQ(GetOptimalCost(plant, "A", "B"), -1);
    EXPECT_NEAR(GetOptimalCost(plant, "B", "A"), 9, 1e-3);
    plant.changes = {open_path};
    EXPECT_NEAR(GetOptimalCost(plant, "A", "B"), can_open ? 9 : -1, 1e-3);
  }
  for (const std::string& children :
       {MakeRoutingCost("Reverse", "Infinity"),
        std::string(R"(<typeLock vehicleType="t" locked="true"/>)")}) {
    EXPECT_EQ(GetOptimalCost(ImportOrThrow({{"a", MakePlantModel(children)}}),
                             "B", "A"),
              -1);
  }
}

TEST(OpenTcsRules, StationsAreLockedAndAvoidReportPoints) {
  const ImportedMap plant = ImportOrThrow({{"a", MakePlantModel("", R"(
      <point name="R" positionX="1" positionY="1" type="REPORT_POSITION"/>
      <location name="locked" locked="true"><link point="A"/></location>
      <location name="mixed"><link point="R"/><link point="B">
       <allowedOperation name="load"/></link></location>
      <location name="reporting"><link point="R"/></location>)")}});
  const GraphSpec& spec = *plant.map->graph_spec();
  EXPECT_THAT(spec.station_locked, ElementsAre(true, false, true));
  EXPECT_THAT(spec.station_nodes[1], ElementsAre(1));
  EXPECT_THAT(JoinNotes(plant), HasSubstr("links allow different operations"));
}

TEST(GeoJsonRules, ASpeedLimitAboveOneIsAPercentage) {
  for (const auto& [limit, cost] : std::vector<std::pair<std::string, double>>{
           {"1", 5}, {"25", 20}, {"100", 5}, {"250", 5}}) {
    EXPECT_NEAR(GetOptimalCost(
                    ImportOrThrow(
                        {{"a", ReplaceText(samples::kGeoJson, "0.5", limit)}}),
                    "1", "2"),
                cost, 1e-3);
  }
}

TEST(GeoJsonRules, FlagsLockEdgesAndOtherKeysAreListed) {
  for (const auto& [from, to] : std::vector<std::array<std::string, 2>>{
           {"\"speed_limit\": 0.5", "\"disabled\": true"},
           {"\"speed_limit\": 0.5", "\"penalty\": \"Infinity\""},
           {"\"id\": 7", "\"id\": 7, \"enabled\": 0"},
           {"{\"id\": 2", "{\"id\": 2, \"metadata\": {\"closed\": true}"}}) {
    const ImportedMap graph =
        ImportOrThrow({{"a", ReplaceText(samples::kGeoJson, from, to)}});
    EXPECT_EQ(GetOptimalCost(graph, "1", "2"), -1) << to;
    EXPECT_NEAR(GetOptimalCost(graph, "2", "1"), 3, 1e-3) << to;
  }
  EXPECT_THAT(
      JoinNotes(ImportOrThrow(
          {{"a", ReplaceText(samples::kGeoJson, "speed_limit", "aisle")}})),
      HasSubstr("keys that are ignored: \"aisle\""));
}

TEST(GeoJsonRules, AChangeToARepeatedIdCoversEveryEdgeWithIt) {
  ImportedMap graph = ImportOrThrow({{"a", samples::kGeoJson}});
  graph.changes = {{.target = EdgeRef{"7"}, .effect = Effect::Blocked()}};
  EXPECT_EQ(GetOptimalCost(graph, "1", "2"), -1);
  EXPECT_NEAR(GetOptimalCost(graph, "2", "1"), 5, 1e-3);
  graph.changes[0].target = EdgeRef{"7:forward"};
  EXPECT_NEAR(GetOptimalCost(graph, "2", "1"), 3, 1e-3);
}

TEST(RmfRules, FlagsLockLanesAndVertices) {
  for (const auto& [from, to] : std::vector<std::array<std::string, 2>>{
           {"door_name: front", "is_closed: true"},
           {"{lift: cabin}", "{lift: cabin, disabled: true}"}}) {
    const ImportedMap graph =
        ImportOrThrow({{"a", ReplaceText(samples::kRmf, from, to)}});
    EXPECT_EQ(GetOptimalCost(graph, "gate", "charger"), -1) << to;
    EXPECT_THAT(JoinNotes(graph), HasSubstr("ignored: \"is_charger\""));
  }
}

TEST(LifRules, AMaxSpeedOfZeroForbidsTheEdgeToItsType) {
  const ImportedMap lif =
      ImportOrThrow({{"a", ReplaceText(samples::kLif, "\"maxSpeed\": 0.5",
                                       "\"maxSpeed\": 0")}});
  EXPECT_EQ(GetOptimalCost(lif, "A", "B", {.type = "fork"}), -1);
  EXPECT_GT(GetOptimalCost(lif, "A", "B", {.type = "tug"}), 0);
}

TEST(LifRules, ANodesLoadRestrictionHoldsForVehiclesWithoutAType) {
  const ImportedMap lif = ImportOrThrow(
      {{"a", ReplaceText(samples::kLif, R"([{"vehicleTypeId": "fork"}]}],)",
                         R"([{"vehicleTypeId": "fork",
                         "loadRestriction": {"loaded": false}}]}],)")}});
  EXPECT_EQ(GetOptimalCost(lif, "B", "C", {.loaded = true}), -1);
  EXPECT_NEAR(GetOptimalCost(lif, "B", "C"), 1, 1e-3);
}

TEST(LifRules, AnAreaOnAnUnusableTrajectoryClosesItsEdge) {
  for (const auto& [from, to] : std::vector<std::array<std::string, 2>>{
           {"[0, 0, 0, 1, 1, 1]", "[0, 1, 2]"},
           {"[{\"x\": 2, \"y\": 0}", "[{\"x\": 2, \"y\": 2}"}}) {
    ImportedMap lif =
        ImportOrThrow({{"a", ReplaceText(samples::kLif, from, to)}});
    lif.changes = {{.target = Area{{{1.5, 1.5}, {3, 1.5}, {1.5, 3}}, "0"}}};
    EXPECT_EQ(GetOptimalCost(lif, "A", "B", {.type = "tug"}), -1) << to;
  }
}

}  // namespace
}  // namespace replan

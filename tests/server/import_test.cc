// A file's prohibitions, ids and units, through gRPC.

#include "core/formats/import.h"

#include <array>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "server/store/sqlite.h"
#include "tests/server/harness.h"

namespace replan::server_test {
namespace {

class Imports : public ServerTest {
 protected:
  void SetUp() override { Start(); }

  // Creates or replaces the map "m".
  static v1::CreateMapRequest MakeRequest(const std::vector<MapFile>& files) {
    v1::CreateMapRequest request;
    request.set_name("m");
    request.set_replace(true);
    for (const MapFile& file : files) {
      v1::MapFile& message = *request.mutable_files()->add_files();
      message.set_name(file.name);
      message.set_content(file.content);
    }
    return request;
  }

  absl::StatusOr<v1::CreateMapResponse> UploadFiles(
      const std::vector<MapFile>& files) {
    return api_->CreateMap(MakeRequest(files));
  }

  absl::StatusOr<v1::CreateMapResponse> UploadCsv(const std::string& text) {
    return UploadFiles({{"edges.csv", text}});
  }

  // "FROM>TO COST" for each edge.
  std::vector<std::string> ListEdges() {
    const auto map = api_->GetMap(R"(name: "m" with_layout: true)").value();
    std::vector<std::string> edges;
    for (const v1::Edge& edge : map.graph().edges()) {
      edges.push_back(
          absl::StrCat(edge.from(), ">", edge.to(), " ", edge.cost()));
    }
    return edges;
  }

  v1::Route PlanBetween(const std::string& from, const std::string& to,
                        const std::string& options = "") {
    return api_->Route(absl::StrCat("start { node: '", from,
                                    "' } goals { node: '", to, "' }", options));
  }

  void BlockSquare(double x, double y, double side) {
    std::string corners;
    for (const auto& [dx, dy] : {std::array{-1, -1}, std::array{1, -1},
                                 std::array{1, 1}, std::array{-1, 1}}) {
      absl::StrAppend(&corners, "corners { x: ", x + dx * side / 2,
                      " y: ", y + dy * side / 2, " }");
    }
    api_->Change("layer: 'square' area {" + corners + "} blocked: true");
  }
};

class PublicImports : public Imports {
 protected:
  void SetUp() override {
    if (std::getenv("REPLAN_DATA") == nullptr) {
      GTEST_SKIP() << "REPLAN_DATA is not set";
    }
    Imports::SetUp();
  }

  static MapFile ReadPublicFile(const std::string& name) {
    return ReadFile(std::filesystem::path(std::getenv("REPLAN_DATA")) / name)
        .value();
  }
};

// "bend" passes through (4, 3), and "direct" is forbidden from S to G.
constexpr char kCurvedPlantModel[] = R"(<model version="7.0.0" name="yard">
 <point name="S" positionX="0" positionY="0"/>
 <point name="G" positionX="8000" positionY="0"/>
 <path name="bend" sourcePoint="S" destinationPoint="G" length="11000"
  maxVelocity="1000" maxReverseVelocity="0">
  <pathLayout connectionType="BEZIER">
   <controlPoint x="0" y="-80"/><controlPoint x="160" y="-80"/></pathLayout></path>
 <path name="direct" sourcePoint="S" destinationPoint="G" length="8000"
  maxVelocity="1000" maxReverseVelocity="1000">
  <property name="tcs:routingCostForward" value="Infinity"/></path>
 <location name="Rack" locked="true"><link point="G"/></location>
 <visualLayout scaleX="50.0" scaleY="50.0"/>
</model>)";

TEST_F(Imports, AnAreaOnTheCurveOrTheChordClosesAPath) {
  ASSERT_THAT(UploadFiles({{"a.xml", kCurvedPlantModel}}), Succeeds());
  for (const double y : {3.0, 0.0, 1.5}) {
    BlockSquare(4, y, 1);
    EXPECT_EQ(api_->Route().outcome(),
              y == 1.5 ? v1::OUTCOME_FOUND : v1::OUTCOME_NO_ROUTE)
        << y;
    api_->Change("layer: 'square' clear: true");
  }
}

TEST_F(PublicImports, AnAreaOnACurveOfTheOpenTcsDemoClosesItsPath) {
  for (const char* name :
       {"opentcs/v7.0.0_demo.xml", "opentcs/v0.0.4_demo.xml"}) {
    ASSERT_THAT(UploadFiles({ReadPublicFile(name)}), Succeeds());
    EXPECT_THAT(PlanBetween("Point-0033", "Point-0001"), Costs(6.922));
    BlockSquare(29.38, 14.5, 1);
    EXPECT_EQ(PlanBetween("Point-0033", "Point-0001").outcome(),
              v1::OUTCOME_NO_ROUTE);
    api_->Change("layer: 'square' clear: true");
  }
}

TEST_F(Imports, AnInfiniteRoutingCostForbidsItsDirection) {
  ASSERT_THAT(UploadFiles({{"a.xml", kCurvedPlantModel}}), Succeeds());
  EXPECT_THAT(PlanBetween("S", "G"), Costs(11));
  EXPECT_THAT(PlanBetween("G", "S"), Costs(8));
  api_->Change("edge: 'direct' cost: 1 open: true");
  EXPECT_THAT(PlanBetween("S", "G"), Costs(11));
}

TEST_F(Imports, ALockedLocationIsNoGoalUntilItIsOpened) {
  ASSERT_THAT(UploadFiles({{"a.xml", kCurvedPlantModel}}), Succeeds());
  const std::string trip = "start { node: 'S' } goals { station: 'Rack' }";
  EXPECT_EQ(api_->Route(trip).outcome(), v1::OUTCOME_GOAL_BLOCKED);
  api_->Change("station: 'Rack' factor: 1 open: true");
  EXPECT_THAT(api_->Route(trip), Costs(11));
}

TEST_F(Imports, AStreetListedBothWaysIsNotDoubled) {
  ASSERT_THAT(UploadCsv("id,u,v,length,oneway\n1,A,B,3,False\n2,B,A,3,False"),
              Succeeds());
  EXPECT_THAT(ListEdges(), ElementsAre("A>B 3", "B>A 3"));
  api_->Change("edge: '1' blocked: true");
  EXPECT_EQ(PlanBetween("A", "B").outcome(), v1::OUTCOME_NO_ROUTE);
}

TEST_F(Imports, AStoredSourceIsReadByTheRulesThatAcceptedIt) {
  const std::string rows = "id,u,v,length,oneway,status\n1,A,B,3,False\n";
  const std::string doubled = rows + "2,B,A,3,False";
  Start({GetSqliteFlag()});
  ASSERT_THAT(UploadCsv(rows + "2,B,A,3,True"), Succeeds());
  api_->Change("edge: '1:reverse' blocked: true");
  api_->Change("edge: '2' blocked: true");
  ASSERT_EQ(server_->Stop(), 0);
  // Version 1 stored the request as it came, and ignored the column "status".
  const std::string source =
      MakeRequest({{"edges.csv", doubled + ",paved"}}).SerializeAsString();
  ASSERT_THAT(server::Sqlite::Open(directory_ / "db")
                  .value()
                  ->RunScript("UPDATE maps SET source = X'" +
                              absl::BytesToHexString(source) + "'"),
              Succeeds());
  Start({GetSqliteFlag()});
  EXPECT_THAT(ListEdges(), ElementsAre("A>B 3", "B>A 3", "B>A 3", "A>B 3"));
  EXPECT_EQ(PlanBetween("B", "A").outcome(), v1::OUTCOME_NO_ROUTE);

  ASSERT_THAT(UploadCsv(doubled), Succeeds());
  ASSERT_EQ(server_->Stop(), 0);
  Start({GetSqliteFlag()});
  EXPECT_THAT(ListEdges(), ElementsAre("A>B 3", "B>A 3"));
  EXPECT_EQ(PlanBetween("B", "A").outcome(), v1::OUTCOME_NO_ROUTE);
  EXPECT_THAT(PlanBetween("A", "B"), Costs(3));
}

TEST_F(Imports, ReverseCostGivesTheOppositeEdge) {
  ASSERT_THAT(
      UploadCsv("source,target,cost,reverse_cost\nA,B,3,4\nB,C,5,-1\nC,D,-1,2"),
      Succeeds());
  EXPECT_THAT(ListEdges(), ElementsAre("A>B 3", "B>A 4", "B>C 5", "D>C 2"));
}

TEST_F(Imports, UnicodeFormsOfAnIdAreOneNode) {
  const auto created = UploadCsv("from,to,cost\nA,T\u00FCr,1\nTu\u0308r,B,2");
  EXPECT_EQ(created.value().map().node_count(), 3);
  for (const std::string door : {"T\u00FCr", "Tu\u0308r"}) {
    EXPECT_THAT(PlanBetween("A", "B"), Costs(3));
    EXPECT_THAT(PlanBetween(door, "B").nodes(), ElementsAre("T\u00FCr", "B"));
    api_->Change("layer: 'door' edge: 'A>" + door + "' blocked: true");
    EXPECT_EQ(PlanBetween("A", "B").outcome(), v1::OUTCOME_NO_ROUTE);
    api_->Change("layer: 'door' clear: true");
  }
}

TEST_F(Imports, LevelsStationsAndTypesMatchInEitherUnicodeForm) {
  ASSERT_THAT(
      api_->CreateMap(
          "name: 'm' graph {"
          " nodes { id: 'A' point {} level: 'a\u0308' }"
          " nodes { id: 'B' point { x: 2 } level: '\u00E4' }"
          " nodes { id: 'C' point {} level: 'upper' }"
          " edges { from: 'A' to: 'B' rules { vehicle_types: 'o\u0308' } }"
          " stations { id: '\u00FC' nodes: 'B' } }"),
      Succeeds());
  EXPECT_THAT(api_->Route("start { point {} level: '\u00E4' }"
                          "goals { station: 'u\u0308' }"
                          "options { vehicle { type: '\u00F6' } }"),
              Costs(2));
}

TEST_F(Imports, RowsOfUnitsAndTotalsAreNoEdges) {
  for (const std::string column : {"cost", "length"}) {
    ASSERT_THAT(
        UploadCsv("from,to," + column + "\n,,m\nA,B,1\nB,C,2\nTotal,,3"),
        Succeeds());
    EXPECT_THAT(ListEdges(), ElementsAre("A>B 1", "B>C 2"));
  }
}

std::string MakeRosYaml(const std::string& image) {
  return "image: " + image +
         "\nresolution: 1\norigin: [0, 0, 0]\nnegate: 0\n"
         "occupied_thresh: 0.65\nfree_thresh: 0.25\n";
}

TEST_F(Imports, PartOfAWordDoesNotMarkAMask) {
  for (const char* name : {"speedway.yaml", "housekeeping.yaml"}) {
    const auto created = UploadFiles({{name, MakeRosYaml("a.pgm")},
                                      {"zones.yaml", MakeRosYaml("b.pgm")},
                                      {"a.pgm", "P2 4 1 255 255 255 255 255"},
                                      {"b.pgm", "P2 2 1 255 255 0"}});
    EXPECT_EQ(created.value().map().free_cells(), 4);
    EXPECT_EQ(
        api_->Route("start { cell {} } goals { cell { x: 3 } }").outcome(),
        v1::OUTCOME_NO_ROUTE);
  }
}

TEST_F(Imports, AMaskAlsoHoldsOnALaterLayoutThatReachesFurther) {
  const MapFile mask_yaml{"keepout.yaml", MakeRosYaml("b.pgm")};
  const MapFile mask_image{"b.pgm", "P2 4 1 255 255 255 0 255"};
  const MapFile grid_yaml{"a.yaml", MakeRosYaml("a.pgm")};
  const std::string header = "from,to,x1,y1,x2,y2\n";
  // The first layout of each pair ends before the masked cell.
  for (const auto& [before, after] :
       std::vector<std::array<std::vector<MapFile>, 2>>{
           {{{grid_yaml, {"a.pgm", "P2 2 1 255 255 255"}},
             {grid_yaml, {"a.pgm", "P2 4 1 255 255 255 255 255"}}}},
           {{{{"a.csv", header + "A,B,0.5,0.5,1.5,0.5"}},
             {{"a.csv", header + "A,B,0.5,0.5,3.5,0.5"}}}}}) {
    std::vector<MapFile> files = before;
    files.insert(files.end(), {mask_yaml, mask_image});
    ASSERT_THAT(UploadFiles(files), Succeeds());
    ASSERT_THAT(UploadFiles(after), Succeeds());
    EXPECT_EQ(api_->Route("start { point { x: 0.5 y: 0.5 } }"
                          "goals { point { x: 3.5 y: 0.5 } }")
                  .outcome(),
              v1::OUTCOME_NO_ROUTE);
    ASSERT_THAT(api_->DeleteMap("name: 'm'"), Succeeds());
  }
}

TEST_F(Imports, AGeoJsonSpeedLimitIsAPercentage) {
  ASSERT_THAT(UploadFiles({{"a.geojson", R"({"features": [
      {"properties": {"id": 1}, "geometry": {"type": "Point", "coordinates": [0, 0]}},
      {"properties": {"id": 2}, "geometry": {"type": "Point", "coordinates": [100, 0]}},
      {"properties": {"id": 3, "startid": 1, "endid": 2,
        "metadata": {"speed_limit": 50}}, "geometry": {"type": "LineString"}}]})"}}),
              Succeeds());
  EXPECT_THAT(PlanBetween("1", "2", "options { vehicle { max_speed: 1 } }"),
              Costs(200));
}

TEST_F(Imports, LengthsBecomeMetres) {
  ASSERT_THAT(UploadCsv("from,to,length_ft\nS,G,100"), Succeeds());
  EXPECT_THAT(api_->Route(), Costs(30.48));
  ASSERT_THAT(UploadCsv("from,to,length (mm)\nS,G,2500"), Succeeds());
  EXPECT_THAT(api_->Route(), Costs(2.5));
}

TEST_F(PublicImports, AGmnsTableNeedsTheUnitOfItsLengths) {
  std::string text = ReadPublicFile("csv/gmns_arlington/link.csv").content;
  EXPECT_THAT(UploadCsv(text), Fails(Code::kInvalidArgument, "config.csv"));
  text.replace(text.find("length"), 6, "length (mi)");
  ASSERT_THAT(UploadCsv(text), Succeeds());
  EXPECT_THAT(PlanBetween("2", "6"), Costs(0.125 * 1609.344));
  EXPECT_EQ(
      PlanBetween("1", "6", "options { vehicle { type: 'AUTO' } }").outcome(),
      v1::OUTCOME_NO_ROUTE);
}

}  // namespace
}  // namespace replan::server_test

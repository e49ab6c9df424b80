// What a CSV file says about directions, access and units.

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

ImportedMap LoadCsv(const std::string& text) {
  return ImportOrThrow({{"a.csv", text}});
}

TEST(CsvDirections, ALaneListedBothWaysHasOneEdgeForEachRow) {
  const ImportedMap graph = LoadCsv(
      "id,u,v,length,oneway\n1,A,B,30.004,False\n2,B,C,4,False\n"
      "3,A,B,50,False\n4,B,A,50,False\n5,B,A,30.0041,False");
  EXPECT_THAT(
      FormatMapLines(graph),
      ElementsAre("1: A > B = 30.004", "2: B > C = 4", "2:reverse: C > B = 4",
                  "3: A > B = 50", "4: B > A = 50", "5: B > A = 30.0041"));
  EXPECT_THAT(JoinNotes(graph), HasSubstr("listed in both directions"));
}

TEST(CsvDirections, DistinctLanesBetweenTwoNodesStayTwoWay) {
  for (const char* rows :
       {"A,B,10,yes,\nB,A,25,yes,", "A,B,10,yes,\nA,B,10,yes,",
        "A,B,10,yes,tug\nB,A,10,yes,fork"}) {
    const std::string header = "from,to,length,two_way,vehicle_types\n";
    EXPECT_EQ(FormatMapLines(LoadCsv(header + rows)).size(), 4) << rows;
  }
}

TEST(CsvDirections, ALockOnEitherRowLocksTheLane) {
  const ImportedMap graph =
      LoadCsv("from,to,cost,two_way,locked\nA,B,1,yes,yes\nB,A,1,yes,no");
  EXPECT_EQ(GetOptimalCost(graph, "A", "B"), -1);
  EXPECT_EQ(GetOptimalCost(graph, "B", "A"), -1);
}

TEST(CsvDirections, ANegativeCostRemovesItsDirection) {
  const ImportedMap graph = LoadCsv(
      "id,source,target,cost,reverse_cost,oneway\n"
      "1,A,B,3,4\n2,B,C,5,-1\n3,C,D,-1,2\n4,D,E,-1,-1\n5,E,F,6,7,yes");
  EXPECT_THAT(FormatMapLines(graph),
              ElementsAre("1: A > B = 3", "1:reverse: B > A = 4",
                          "2: B > C = 5", "3: D > C = 2", "5: E > F = 6"));
  EXPECT_THAT(JoinNotes(graph), HasSubstr("neither direction"));
}

TEST(CsvDirections, ARowMayRunAgainstItsColumns) {
  for (const char* text : {"from,to,cost,oneway\nA,B,1,-1",
                           "from,to,cost,oneway,two_way\nA,B,1,reverse,no",
                           "from,to,cost,direction\nA,B,1,Backward"}) {
    EXPECT_THAT(FormatMapLines(LoadCsv(text)), ElementsAre("B>A: B > A = 1"))
        << text;
  }
}

TEST(CsvAccess, ColumnsThatCloseAnEdgeLockIt) {
  for (const auto& [heading, open_value, closed_value] :
       std::vector<std::array<std::string, 3>>{
           {"access", "yes", "no"},
           {"access", "", "private"},
           {"access", "permissive", "\"['yes', 'no']\""},
           {"Status", "Active", "Out of service"},
           {"enabled", "1", "0"},
           {"is_closed", "no", "x"},
           {"disabled", "", "TRUE"},
           {"allowed_uses", "ALL", "none"}}) {
    SCOPED_TRACE(absl::StrCat(heading, " ", closed_value));
    const ImportedMap graph =
        LoadCsv(absl::StrCat("from,to,cost,", heading, "\nA,B,1,", closed_value,
                             "\nA,B,5,", open_value));
    EXPECT_NEAR(GetOptimalCost(graph, "A", "B"), 5, 1e-3);
  }
}

TEST(CsvAccess, AllowedUsesAreVehicleTypes) {
  const ImportedMap graph =
      LoadCsv("from,to,cost,allowed_uses\nA,B,1,\"WALK, BIKE\"\nA,B,5,ALL");
  EXPECT_NEAR(GetOptimalCost(graph, "A", "B", {.type = "BIKE"}), 1, 1e-3);
  EXPECT_NEAR(GetOptimalCost(graph, "A", "B", {.type = "AUTO"}), 5, 1e-3);
}

TEST(CsvUnits, LengthsBecomeMetres) {
  for (const auto& [text, metres] : std::vector<std::pair<std::string, double>>{
           {"length_ft\nA,B,10", 3.048},
           {"Length (mm)\nA,B,1500", 1.5},
           {"distance in km\nA,B,2", 2000},
           {"length_in\nA,B,100", 2.54},
           {"length [mi]\nA,B,0.5", 804.672},
           {"length\n,,cm\nA,B,250", 2.5},
           {"length (km)\nA,B,12.5\u00A0ft", 3.81},
           {"length_ft,length_m\nA,B,10,3", 3},
           {"x1_mm,y1_mm,x2 (cm),y2 (cm)\nA,B,3000,0,0,400", 5}}) {
    EXPECT_NEAR(LoadCsv("from,to," + text).map->graph_spec()->edges[0].length,
                metres, 1e-9)
        << text;
  }
}

TEST(CsvUnits, SpeedsAndDelaysBecomeSi) {
  for (const auto& [text, seconds] :
       std::vector<std::pair<std::string, double>>{
           {"max speed (km/h)\nA,B,100,3.6", 100},
           {"speed_limit_mph\nA,B,44.704,1", 100},
           {"speed_limit\nA,B,100,500 mm/s", 200},
           {"maxspeed,highway\nA,B,100,18,service", 20},
           {"maxspeed,osmid\nA,B,100,none,7", 10},
           {"maxspeed\nA,B,44.704,\"['20 mph', '10 mph']\"", 10},
           {"delay_min\nA,B,100,2", 130}}) {
    EXPECT_NEAR(GetOptimalCost(LoadCsv("from,to,length," + text), "A", "B",
                               {.max_speed = 10}),
                seconds, 1e-2)
        << text;
  }
}

TEST(CsvRows, TitlesUnitsAndTotalsAreNotedAndAreNoEdges) {
  for (const auto& [text, note] : std::vector<std::array<std::string, 2>>{
           {"Hall 2\nfrom,to,cost\nA,B,1\nB,C,2", "above the table"},
           {"from,to,cost\n,,m\nA,B,1\nB,C,2", "read as units"},
           {"from,to,cost\n,,$\nA,B,1\nB,C,2", "read as units"},
           {"from,to,length\n-,-,[m]\nA,B,1\nB,C,2", "read as units"},
           {"from,to,cost\nA,B,1\nSubtotal:,,1\nB,C,2\n,Total,3", "totals"},
           {"from,to,cost\nA,B,1\nB,C,2\n,,3", "totals"},
           {"from,to,cost,a,b\nA,B,1\nB,C,2", R"(ignored: "a", "b")"}}) {
    SCOPED_TRACE(text);
    const ImportedMap graph = LoadCsv(text);
    EXPECT_THAT(FormatMapLines(graph),
                ElementsAre("A>B: A > B = 1", "B>C: B > C = 2"));
    EXPECT_THAT(JoinNotes(graph), HasSubstr(note));
  }
  EXPECT_THAT(FormatMapLines(LoadCsv("from,to,cost\nTotal,Sum,3")),
              ElementsAre("Total>Sum: Total > Sum = 3"));
}

TEST(CsvRows, AmbiguousValuesAreRefused) {
  for (const auto& [text, cause] : std::vector<std::array<std::string, 2>>{
           {"length (px)\nA,B,1", "unknown unit \"(px)\"; use m, mm"},
           {"length (\u00B5m)\nA,B,1", "unknown unit"},
           {"length (m)\n,,ft\nA,B,1", "a second unit"},
           {"length\nA,B,3 kg", "row 2: length: \"3 kg\" is not a number"},
           {"cost\nA,B,-1", "the cost is -1"},
           {"cost\n,,3\nA,B,1", "row 2: from is empty"},
           {"cost,status\nA,B,1,0", "status: \"0\" is not open or closed"},
           {"cost,direction\nA,B,1,N", "direction: \"N\" is not forward"},
           {"cost,oneway,direction\nA,B,1,yes,both", "contradict each other"},
           {"cost,speed_limit\nA,B,1,0", "speed_limit is 0"},
           {"cost,from_level,to_level\nA,B,1,1,1\nB,A,1,2,1",
            "node \"B\" is on level \"2\""}}) {
    EXPECT_THAT(GetErrorMessage({{"a.csv", "from,to," + text}}),
                HasSubstr(cause));
  }
}

}  // namespace
}  // namespace replan

#include "tests/core/formats/import_support.h"

namespace replan {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Csv, ReadsOptionalColumns) {
  const ImportedMap graph = ImportOrThrow({{"a.csv", samples::kCsv}});
  EXPECT_THAT(FormatMapLines(graph),
              ElementsAre("main: Gate > Bay, north = 1.5",
                          "main:reverse: Bay, north > Gate = 1.5",
                          "Bay, north>Dock: Bay, north > Dock = 1200",
                          "short: Gate > Dock = 2"));
  EXPECT_NEAR(GetOptimalCost(graph, "Gate", "Dock"), 1201.5, 0.1);

  const ImportedMap placed = ImportOrThrow(
      {{"a.csv",
        "from,to,x1,y1,x2,y2,Speed limit (m/s),delay,vehicle types,colour\n"
        "A,B,0,0,3,4,0.5,2,tug|fork,red\nB,A,,,,,,,cart"}});
  EXPECT_NEAR(
      GetOptimalCost(placed, "A", "B", {.type = "fork", .max_speed = 1}), 12,
      1e-3);
  EXPECT_EQ(GetOptimalCost(placed, "A", "B", {.type = "cart"}), -1);
  EXPECT_EQ(JoinNotes(placed), "columns that are ignored: \"colour\"");
}

TEST(Csv, ReadsWhatSpreadsheetsSave) {
  for (const char* text : {
           "from;to;cost\nA;B;1,5\nB;C;1.200\n",
           "sep=;\nHall 2, east;;\n;;\nfrom;to;cost\nA;B;1,5\nB;C;1 200,0",
           ";Weight;Source;Target;;\n;1,5;A;B\n;1200;B;C",
           "FROM\tTO\tCOST (s)\n A \t B\u00A0\t1.5\nB\tC\t1,200\n",
           "\"from\",\"to\",\"cost\"\r\"A\",\"B\",\"1,5\"\rB,C,1.2E+03\r,,\r",
           "Lanes\nA;B;1,5\nB;C;1200",
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(FormatMapLines(ImportOrThrow({{"a.txt", text}})),
                ElementsAre("A>B: A > B = 1.5", "B>C: B > C = 1200"));
  }
}

TEST(Csv, NotesLikelyInputErrors) {
  const std::string notes = JoinNotes(ImportOrThrow(
      {{"a.csv", "from,to,cost,length\nBay 1,A,1\nA,bay\u00A01.,,7\nA,a,1"}}));
  EXPECT_THAT(notes, HasSubstr("different nodes: \"bay\u00A01.\" and 1 more"));
  EXPECT_THAT(notes, HasSubstr("an empty cost is taken as the length"));
}

TEST(Csv, RefusesWhatIsAmbiguousOrBroken) {
  for (const auto& [text, cause] :
       std::vector<std::pair<const char*, const char*>>{
           {"from;to;cost\r\n\r\nA;B;1.234", "row 3: cost: \"1.234\" could be"},
           {"from,to,cost\nA,B,\"1,234\"", "row 2: cost: \"1,234\" could be"},
           {"from,to,cost\nA,B,1,5", "row 2: it has 4 cells"},
           {"from,to,cost\nA,B,1.2.3",
            "row 2: cost: \"1.2.3\" is not a number"},
           {"from,to,cost\nA,B,",
            "row 2: edge from \"A\" to \"B\": it needs a cost"},
           {"from,to,cost\nTotal station,,7", "row 2: to is empty"},
           {"from,to,cost,note\nA,B,1,\"x\nB,C,1,", "row 2: a quotation mark"},
           {"from,to,cost\nT\xFCr,B,1", R"(row 2: "T\xfcr" is not UTF-8)"},
           {"from,to,cost\nA\x01,B,1",
            R"(row 2: "A\x01" has a line end or control)"},
           {"from,to,cost,weight\n",
            "the columns \"cost\" and \"weight\" both"},
           {"from,to,cost,locked\nA,B,1,ja", "row 2: locked: \"ja\" is not"},
           {"von,nach,kosten\nA,B,1", "no header was found"}}) {
    EXPECT_THAT(GetErrorMessage({{"a.csv", text}}),
                HasSubstr(std::string("a.csv: ") + cause));
  }
}

}  // namespace
}  // namespace replan

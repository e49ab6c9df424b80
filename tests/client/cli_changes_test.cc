#include <string>

#include "tests/client/harness.h"

namespace replan::client_test {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

// What the commands that change a map report, and what they open.
class ChangeCli : public CliTestFixture {
 protected:
  // A wall lies between 0,0 and 4,0.
  std::string WriteWalledRow() const {
    return WriteFile("row.map", "type octile\nheight 1\nwidth 5\nmap\n..@..\n");
  }
  void StartWith(const std::string& file) {
    StartServer();
    RunCliJson({"map", "create", "m", file});
  }
};

TEST_F(ChangeCli, ReportsTheClosedCountAndFailsIfItIsZero) {
  StartWith(WriteGraph());
  EXPECT_THAT(RunCli({"block", "m", "node:3"}).out,
              HasSubstr("node:3: closed 3 edges\n"));
  const std::string missing_area = "area:20,20,21,20,21,21";
  const ProcessResult missed = RunCli({"block", "m", missing_area});
  EXPECT_THAT(missed, FailsWith(1, "nothing was closed by " + missing_area));
  EXPECT_THAT(missed.out, Not(HasSubstr("closed")));
  EXPECT_THAT(RunCli({"cost", "m", missing_area, "--factor", "2"}),
              FailsWith(1, "nothing was repriced"));

  const ProcessResult mixed =
      RunCli({"block", "m", "edge:12", missing_area, "--json"});
  EXPECT_THAT(mixed, FailsWith(1, "nothing was closed by " + missing_area));
  EXPECT_EQ(mixed.Json()["matched_counts"], nlohmann::json({"1", "0"}));
  EXPECT_EQ(RunCli({"clear", "m", missing_area}).exit_code, 0);

  RunCliJson({"map", "create", "grid", kWarehouse});
  EXPECT_THAT(RunCli({"block", "grid", "30,8,3,1"}).out,
              HasSubstr("closed 3 cells\n"));
}

TEST_F(ChangeCli, OnlyOpenOpensAWall) {
  const std::string file = WriteWalledRow();
  StartWith(file);
  const StringList plan = {"plan", "m", "--from", "0,0", "--to", "4,0"};
  RunCliJson({"cost", "m", "2,0", "--cost", "5"});
  EXPECT_EQ(RunCli(plan).exit_code, 3);
  EXPECT_THAT(RunCli({"cost", "m", "2,0", "--cost", "5", "--open"}).out,
              HasSubstr("opened 1 cell\n"));
  EXPECT_NEAR(RunCliJson(plan)["cost"], 8, 1e-3);
  EXPECT_THAT(RunCli({"changes", "m"}).out, HasSubstr("open, cost 5"));
  RunCliJson({"cost", "m", "2,0", "--open"});
  EXPECT_NEAR(RunCliJson(plan)["cost"], 4, 1e-3);
  EXPECT_THAT(RunCli({"cost", "m", "2,0"}), FailsWith(2, "--open"));

  StringList what_if = {"plan", file,  "--from", "0,0",
                        "--to", "4,0", "--cost", "2,0=5"};
  EXPECT_EQ(RunCli(what_if).exit_code, 3);
  what_if.insert(what_if.end(), {"--open", "2,0"});
  EXPECT_NEAR(RunCliJson(what_if)["cost"], 8, 1e-3);
  what_if.insert(what_if.end(), {"--block", "2,0"});
  EXPECT_EQ(RunCli(what_if).exit_code, 3);
}

TEST_F(ChangeCli, ClosesAStation) {
  StartWith(WriteFile("plant.json", R"({"layouts": [{"nodes": [
      {"nodeId": "A", "nodePosition": {"x": 0, "y": 0}},
      {"nodeId": "B", "nodePosition": {"x": 10, "y": 0}}],
    "edges": [{"edgeId": "e", "startNodeId": "A", "endNodeId": "B",
               "vehicleTypeEdgeProperties": [{"vehicleTypeId": "t"}]}],
    "stations": [{"stationId": "wrap", "interactionNodeIds": ["B"]}]}]})"));
  EXPECT_THAT(RunCli({"block", "m", "station:wrap"}).out,
              HasSubstr("closed 1 station\n"));
  EXPECT_THAT(RunCli({"changes", "m"}).out,
              ContainsRegex("blocked +- +station:wrap"));
  EXPECT_THAT(RunCli({"plan", "m", "--from", "A", "--to", "station:wrap"}).out,
              HasSubstr("goal blocked"));
  EXPECT_EQ(RunCli({"plan", "m", "--from", "A", "--to", "B"}).exit_code, 0);
}

TEST_F(ChangeCli, ListsAndClearsADormantChange) {
  StartWith(WriteGraph());
  RunCliJson({"block", "m", "edge:13"});
  RunCliJson(
      {"map", "replace", "m", WriteFile("other.csv", "from,to,cost\na,b,1\n")});
  EXPECT_THAT(RunCli({"changes", "m"}).out,
              ContainsRegex("blocked \\(dormant\\) +- +edge:13"));
  // This copies the listing into a local map.
  EXPECT_EQ(RunCli({"compare", "m", "--from", "a", "--to", "b"}).exit_code, 0);
  RunCliJson({"clear", "m", "edge:13"});
  EXPECT_EQ(RunCliJson({"changes", "m"})["changes"].size(), 0);
}

TEST_F(ChangeCli, DrawsWhatIsLeftOfAPartlyClearedLayer) {
  StartWith(WriteFile("free.map",
                      "type octile\nheight 2\nwidth 5\nmap\n.....\n.....\n"));
  RunCliJson({"block", "m", "0,1,5,1", "--layer", "spill"});
  RunCliJson({"block", "m", "3,1", "--layer", "works"});
  RunCliJson({"clear", "m", "area:1.2,1.2,3.8,1.2,3.8,1.8,1.2,1.8", "--layer",
              "spill"});
  EXPECT_THAT(
      RunCli({"plan", "m", "--from", "0,0", "--to", "4,0", "--draw"}).out,
      EndsWith("S***G\nX  XX\n"));
}

TEST_F(ChangeCli, ReplacesOnlyAtTheGivenRevision) {
  StartWith(WriteGraph());
  const std::string revision = RunCliJson({"map", "get", "m"})["revision"];
  RunCliJson(
      {"map", "replace", "m", WriteWalledRow(), "--if-revision", revision});
  EXPECT_THAT(
      RunCli({"map", "replace", "m", WriteGraph(), "--if-revision", revision}),
      FailsWith(1, "revision"));
  EXPECT_EQ(RunCliJson({"map", "get", "m"})["width"], 5);
}

}  // namespace
}  // namespace replan::client_test

#include <string>

#include "tests/client/harness.h"

namespace replan::client_test {
namespace {

// How the commands show routes, and the lack of one.
class RouteCli : public CliTestFixture {
 protected:
  static auto HasMatch(const std::string& regex) {
    return testing::ContainsRegex(regex);
  }

  // One-way edges "ab", "bc" and "ca" of cost 10. "ab" is 10 m long.
  std::string WriteRing() const {
    return WriteFile("ring.csv",
                     "id,from,to,cost,x1,y1,x2,y2\nab,A,B,10,0,0,10,0\n"
                     "bc,B,C,10,10,0,5,3\nca,C,A,10,5,3,0,0\n");
  }
  ProcessResult DriveRing(const std::string& lines) const {
    return RunCli({"session", "drive", "--session", "v", "--map", "m"}, lines);
  }
};

TEST_F(RouteCli, EveryCommandShowsTheDiagnosis) {
  StartServer();
  RunCliJson({"map", "create", "m", WriteRing()});
  RunCliJson({"block", "m", "edge:bc", "--layer", "spill"});
  StringList trip = {"plan", "m",     "--from", "A",    "--via",
                     "B",    "--via", "C",      "--to", "A"};
  const std::string table = "Cause +[^\n]+\nLayers +\"spill\"\nVia index +1\n";
  const std::string line =
      R"(no route: .+ \[layers: "spill"\] \[via index: 1\])";
  EXPECT_THAT(RunCli(trip).out, HasMatch(table));
  trip[0] = "compare";
  EXPECT_THAT(RunCli(trip).out, HasMatch(line));
  trip.emplace_back("--json");
  const auto comparison = RunCli(trip).Json();
  trip[0] = "plan";
  const auto diagnosis = RunCli(trip).Json()["diagnosis"];
  EXPECT_EQ(diagnosis["layers"], nlohmann::json::array({"spill"}));
  for (const auto& row : comparison["algorithms"]) {
    // A real-time search may run out of time first.
    if (row["outcome"] == "partial") continue;
    EXPECT_EQ(row["diagnosis"]["layers"], diagnosis["layers"]) << row;
  }

  const ProcessResult driven = DriveRing(
      R"({"position": {"node": "A"}, "via": [{"node": "B"}, {"node": "C"}], "goals": [{"node": "A"}]})"
      "\n"
      R"({"position": {"node": "A"}})");
  EXPECT_THAT(driven.out, HasMatch("v #1: " + line));
  EXPECT_THAT(driven.out, HasMatch("v #2: unchanged, no route\n"));
  EXPECT_THAT(RunCli({"session", "get", "v"}).out, HasMatch(table));
}

TEST_F(RouteCli, ShowsTheDiagnosisWithoutAServer) {
  EXPECT_THAT(RunCli({"plan", WriteRing(), "--from", "A", "--to", "C",
                      "--block", "edge:bc"})
                  .out,
              HasMatch("Cause +[^\n]+\nLayers +\\(unnamed\\)\n"));
  const std::string trace = WriteFile(
      "cut.trace",
      "map warehouse.map\ntrip 2 8 73 8\ncells 40 1 1 15 blocked\nplan 71\n");
  EXPECT_THAT(RunCli({"replay", trace, "--map", kWarehouse}),
              FailsWith(1, "step 1: no route: "));
}

TEST_F(RouteCli, ShowsARouteThatStartsAndEndsInMidLane) {
  const auto plan = [&](const char* start, const char* goal) {
    return RunCli(
               {"plan", WriteRing(), "--from", start, "--to", goal, "--draw"})
        .out;
  };
  const std::string ahead = plan("edge:ab@0.25", "edge:ab@0.75");
  EXPECT_THAT(ahead, HasMatch("cost 5,"));
  EXPECT_THAT(ahead, HasMatch("Route +edge:ab@0.25 > edge:ab@0.75\n"));
  EXPECT_THAT(ahead, HasMatch(":+S[*]+G:+"));
  EXPECT_THAT(plan("point:2.5,0", "point:7.5,0"), HasMatch(":+S[*]+G:+"));

  const std::string behind = plan("edge:ab@0.75", "edge:ab@0.25");
  EXPECT_THAT(behind,
              HasMatch("Route +edge:ab@0.75 > B > C > A > edge:ab@0.25\n"));
  EXPECT_THAT(behind, HasMatch("[*]G:+S[*]"));

  const auto comparison = RunCliJson({"compare", WriteRing(), "--from",
                                      "edge:ab@0.75", "--to", "edge:ab@0.25"});
  for (const auto& row : comparison["algorithms"]) {
    EXPECT_NEAR(row["cost"], 25, 1e-2) << row;
  }
}

TEST_F(RouteCli, ToleranceAppliesToGoalsAndViaPoints) {
  const std::string map = WriteFile(
      "row.map", "type octile\nheight 2\nwidth 5\nmap\n....@\n@@@@@\n");
  for (StringList plan :
       {StringList{"plan", map, "--from", "0,0", "--to", "4,0"},
        StringList{"plan", map, "--from", "0,0", "--via", "2,1", "--to",
                   "3,0"}}) {
    EXPECT_EQ(RunCli(plan).exit_code, 3);
    plan.insert(plan.end(), {"--tolerance", "1.2"});
    EXPECT_NEAR(RunCliJson(plan)["cost"], 3, 1e-3);
  }
}

TEST_F(RouteCli, ReportsALiftedCommitment) {
  StartServer();
  RunCliJson({"map", "create", "m", WriteRing()});
  const ProcessResult driven = DriveRing(
      R"({"position": {"node": "A"}, "goals": [{"node": "B"}], "commitment": {"edges": ["ab"]}})"
      "\n"
      R"({"position": {"node": "C"}})");
  EXPECT_THAT(driven.out,
              HasMatch("#1: cost 10.*\nv #2: commitment lifted; cost 20"));
  EXPECT_THAT(RunCli({"session", "get", "v"}).out,
              HasMatch("Commitment +lifted"));
}

TEST_F(RouteCli, SimulatesAFleetWhoseRadiusClosesMostCells) {
  std::string map = "type octile\nheight 20\nwidth 22\nmap\n";
  for (int row = 0; row < 20; ++row) map += "......................\n";
  StartServer();
  // Only 2 x 4 cells are 9 m or more from the border.
  const auto report = RunCliJson(
      {"simulate", WriteFile("free.map", map), "--radius", "9", "--vehicles",
       "5", "--report-rate", "50", "--change-rate", "0", "--duration", "1s"});
  EXPECT_EQ(report["errors"], 0);
  EXPECT_GT(report["jobs_done"], 0) << report;
}

}  // namespace
}  // namespace replan::client_test

#include <csignal>

#include "absl/time/clock.h"
#include "tests/client/harness.h"

namespace replan::client_test {
namespace {

constexpr char kJobLine[] =
    R"({"position": {"cell": {"x": 2, "y": 8}}, "goals": [{"cell": {"x": 73, "y": 8}}]})";
constexpr char kMoveLine[] = R"({"position": {"cell": {"x": 5, "y": 8}}})";

// With the warehouse uploaded as "depot".
class ServerCli : public CliTestFixture {
 protected:
  void Start(const StringList& flags = {}) {
    StartServer(flags);
    RunCliJson({"map", "create", "depot", kWarehouse});
  }

  double GetAisleCost() const {
    return RunCliJson(
        {"plan", "depot", "--from", "2,8", "--to", "73,8"})["cost"];
  }

  static StringList MakeDriveArguments() {
    return {"session", "drive", "--session", "agv", "--map", "depot", "--json"};
  }

  void ExpectNoLeakedState() const {
    EXPECT_EQ(RunCliJson({"map", "list"})["maps"].size(), 1);
    EXPECT_EQ(RunCliJson({"session", "list"})["sessions"].size(), 0);
    EXPECT_EQ(RunCliJson({"changes", "depot"})["changes"].size(), 0);
  }
};

TEST_F(ServerCli, ManagesMaps) {
  Start();
  EXPECT_EQ(RunCliJson({"map", "get", "depot"})["width"], 76);
  EXPECT_THAT(RunCli({"map", "list"}).out, testing::HasSubstr("76 x 17 cells"));
  EXPECT_THAT(RunCli({"map", "create", "depot", kWarehouse}),
              FailsWith(1, "depot"));
  RunCliJson({"map", "replace", "depot", WriteGraph()});
  EXPECT_EQ(RunCliJson({"map", "inspect", "depot"})["node_count"], 4);
  RunCliJson({"map", "delete", "depot"});
  EXPECT_THAT(RunCli({"map", "get", "depot"}), FailsWith(2, "depot"));
  EXPECT_THAT(RunCli({"map", "replace", "depot", kWarehouse}).out,
              testing::StartsWith("Created"));
}

TEST_F(ServerCli, BlocksSetsCostsAndClearsByLayer) {
  Start();
  RunCliJson({"cost", "depot", "30,8", "--factor", "2"});
  EXPECT_NEAR(GetAisleCost(), 72, 1e-2);
  RunCliJson(
      {"block", "depot", "40,1,1,15", "--layer", "spill", "--ttl", "1h"});
  const StringList plan = {"plan", "depot", "--from", "2,8",
                           "--to", "73,8",  "--draw"};
  EXPECT_EQ(RunCli(plan).exit_code, 3);
  EXPECT_THAT(RunCli(plan).out, testing::HasSubstr("~         X"));
  EXPECT_THAT(RunCli({"changes", "depot", "--layer", "spill"}).out,
              testing::ContainsRegex("\nspill +blocked +[0-9hms]+ +40,1,1,15"));

  EXPECT_THAT(RunCli({"clear", "depot"}), FailsWith(2, "--layer"));
  EXPECT_EQ(RunCli({"clear", "depot", "--layer", "spill", "--if-revision", "0"})
                .exit_code,
            1);
  EXPECT_THAT(RunCli({"clear", "depot", "--layer", "spil"}),
              FailsWith(0, "nothing to clear"));
  EXPECT_EQ(RunCli({"clear", "depot", "--layer", "spill"}).err, "");
  RunCliJson({"clear", "depot", "30,8"});
  EXPECT_NEAR(GetAisleCost(), 71, 1e-2);
}

TEST_F(ServerCli, AFileAndItsUploadGiveTheSameAnswers) {
  Start();
  const auto ask = [&](const char* command, const char* map, StringList flags) {
    flags.insert(flags.begin(), {command, map, "--json", "--from", "2,2",
                                 "--to", "73,14", "--to", "70,1"});
    return RunCli(flags).ParseJsonLines().at(0);
  };
  const StringList plan = {"--via",     "37,15",       "--block",
                           "50,14,1,2", "--max-speed", "2"};
  EXPECT_EQ(ask("plan", "depot", plan)["cost"],
            ask("plan", kWarehouse, plan)["cost"]);
  EXPECT_EQ(ask("plan", "depot", {"--stream"})["cost"],
            ask("plan", kWarehouse, {})["cost"]);
  EXPECT_EQ(ask("matrix", "depot", {})["costs"],
            ask("matrix", kWarehouse, {})["costs"]);
}

TEST_F(ServerCli, DrivesASessionFromLinesAsEditorsSaveThem) {
  Start();
  const ProcessResult driven =
      RunCli(MakeDriveArguments(), std::string("\xEF\xBB\xBF") + kJobLine +
                                       "\r\n\r\n# moving on\r  " + kMoveLine);
  const auto events = driven.ParseJsonLines();
  ASSERT_EQ(events.size(), 2) << driven.err;
  EXPECT_NEAR(events[0]["route"]["cost"], 71, 1e-2);
  EXPECT_NEAR(events[1]["unchanged"]["cost"], 68, 1e-2);

  EXPECT_THAT(RunCli({"session", "list"}).out,
              testing::ContainsRegex("agv +depot +5,8 +73,8"));
  EXPECT_NEAR(RunCliJson({"session", "get", "agv"})["route"]["cost"], 68, 1e-2);
  RunCliJson({"session", "delete", "agv"});
  ExpectNoLeakedState();
}

TEST_F(ServerCli, ABadLineStopsTheDriveAndARefusalFailsIt) {
  Start();
  const std::string job = std::string(kJobLine) + "\n";
  const ProcessResult stopped =
      RunCli(MakeDriveArguments(), job + "{\"postion\": {}}\n" + kMoveLine);
  EXPECT_THAT(stopped, FailsWith(2, "line 2"));
  EXPECT_THAT(stopped, FailsWith(2, "postion"));
  EXPECT_EQ(stopped.ParseJsonLines().size(), 1);
  EXPECT_THAT(RunCli(MakeDriveArguments(),
                     R"({"position": {"cell": {"x": null, "y": 8}}})"),
              FailsWith(2, "x is null"));

  const ProcessResult refused =
      RunCli(MakeDriveArguments(), R"({"position": {"cell": {"x": 500}}})"
                                   "\n" +
                                       job);
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_TRUE(refused.ParseJsonLines().at(0).contains("error"));
  EXPECT_TRUE(refused.ParseJsonLines().at(1).contains("route"));
}

TEST_F(ServerCli, ADriveOutlivesARestartAndGetsPushedRoutes) {
  Start(GetDurableStoreFlags());
  const auto drive = LaunchCli(MakeDriveArguments());
  drive->WriteInput(std::string(kJobLine) + "\n");
  ASSERT_TRUE(drive->WaitForOutput(R"("sequence":"1")"));
  server_->Stop(SIGKILL);
  drive->WriteInput(std::string(kMoveLine) + "\n");
  StartServer(GetDurableStoreFlags());
  ASSERT_TRUE(drive->WaitForOutput(R"("sequence":"2")"));
  RunCliJson({"block", "depot", "40,1,1,15"});
  ASSERT_TRUE(drive->WaitForOutput("OUTCOME_NO_ROUTE"));
  const ProcessResult finished = drive->Wait();
  EXPECT_EQ(finished.exit_code, 0);
  EXPECT_THAT(finished.err, testing::HasSubstr("reconnected"));
}

TEST_F(ServerCli, ADriveWithoutAServerFailsAtOnce) {
  EXPECT_THAT(RunCli(MakeDriveArguments(), kJobLine),
              FailsWith(4, "unavailable"));
}

TEST_F(ServerCli, ReplaysATraceThroughTheServer) {
  Start();
  const std::string trip = "trip 2 8 73 8\nplan 71\nat 9 8\nplan 64\n";
  const std::string trace = WriteFile(
      "aisle.trace", "map warehouse.map\n" + trip +
                         "cells 40 1 1 15 blocked\nplan none\n" + trip);
  EXPECT_EQ(RunCliJson({"replay", trace, "--map", "depot"})["steps"], 5);
  EXPECT_EQ(
      RunCliJson({"replay", trace, "--map", kWarehouse, "--remote"})["steps"],
      5);
  ExpectNoLeakedState();

  RunCliJson({"block", "depot", "30,8"});
  EXPECT_THAT(RunCli({"replay", trace, "--map", "depot"}),
              FailsWith(1, "trip 1, step 1"));
}

TEST_F(ServerCli, SimulatesFleetsOnGridsAndGraphs) {
  Start();
  for (const std::string& map : StringList{kWarehouse, "depot", WriteGraph()}) {
    const auto report = RunCliJson(
        {"simulate", map, "--vehicles", "20", "--report-rate", "50", "--stride",
         "3", "--change-rate", "10", "--incidents", "2", "--duration", "1s"});
    EXPECT_EQ(report["updates"], 1'000) << report;
    EXPECT_EQ(report["errors"], 0);
    EXPECT_GT(report["jobs_done"], 0);
    EXPECT_GT(report["changes"], 0);
    EXPECT_LE(report["latency"]["p50_us"], report["latency"]["p99_us"]);
  }
  EXPECT_GT(RunCliJson({"simulate", "depot", "--flat-out", "--duration",
                        "200ms"})["updates"],
            0);
  ExpectNoLeakedState();
}

TEST_F(ServerCli, ASimulationShowsTheBacklogOfAStalledServer) {
  Start();
  const auto simulation = LaunchCli({"simulate", "depot", "--duration", "3s",
                                     "--change-rate", "20", "--json"});
  ASSERT_TRUE(WaitUntil([&] {
    return !RunCliJson({"changes", "depot"})["changes"].empty();
  }));
  kill(server_->pid(), SIGSTOP);
  absl::SleepFor(absl::Seconds(3));
  kill(server_->pid(), SIGCONT);
  const auto report = simulation->Wait().Json();
  EXPECT_EQ(report["backlog"]["growing"], true) << report;
  EXPECT_GT(report["latency"]["p99_us"], 1e6);
}

TEST_F(ServerCli, AnInterruptedSimulationReopensWhatItClosed) {
  Start();
  const auto simulation = LaunchCli(
      {"simulate", "depot", "--duration", "1h", "--change-rate", "50"});
  ASSERT_TRUE(WaitUntil([&] {
    return !RunCliJson({"changes", "depot"})["changes"].empty();
  }));
  EXPECT_THAT(RunCli({"simulate", "depot"}), FailsWith(1, "--force"));
  simulation->Signal(SIGINT);
  EXPECT_EQ(simulation->Wait().exit_code, 130);
  ExpectNoLeakedState();
}

TEST_F(ServerCli, TheDemoReroutesOnlyTheVehiclesInTheClosedAisle) {
  Start();
  const ProcessResult demo =
      RunCli({"demo", kWarehouse, "--trip", "2,8..73,8", "--fleet", "2,1..73,1",
              "--fleet", "2,8..73,8", "--close", "39,8,12,1"});
  EXPECT_EQ(demo.exit_code, 0) << demo.err;
  EXPECT_THAT(demo.out, testing::HasSubstr("First route: cost 71, optimal"));
  EXPECT_THAT(demo.out, testing::HasSubstr("Obstacle 3:"));
  EXPECT_THAT(demo.out, testing::HasSubstr("B is rerouted"));
  EXPECT_THAT(demo.out, testing::HasSubstr("sent nothing: A\n"));
  EXPECT_THAT(demo.out, testing::Not(testing::HasSubstr("\x1b")));
  ExpectNoLeakedState();
}

}  // namespace
}  // namespace replan::client_test

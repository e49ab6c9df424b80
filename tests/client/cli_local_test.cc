#include <cairo.h>

#include <cmath>
#include <numbers>

#include "core/planner/catalog.h"
#include "tests/client/harness.h"

namespace replan::client_test {
namespace {

using testing::HasSubstr;

class LocalCli : public CliTestFixture {
 protected:
  // Three routes from 0,0 to 4,0; the straight one costs 4.
  std::string WriteGrid() const {
    return WriteFile(
        "small.map",
        "type octile\nheight 3\nwidth 5\nmap\n.....\n.@@@.\n.....\n");
  }

  double GetPlannedCost(const std::string& map, const StringList& flags) const {
    StringList arguments = {"plan", map};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return RunCliJson(arguments)["cost"];
  }

  // How many of the picture's pixels have exactly this colour.
  static int CountPixels(const std::string& path, uint32_t rgb) {
    cairo_surface_t* image = cairo_image_surface_create_from_png(path.c_str());
    const auto* pixels =
        reinterpret_cast<const uint32_t*>(cairo_image_surface_get_data(image));
    const int count = cairo_image_surface_get_width(image) *
                      cairo_image_surface_get_height(image);
    const auto matching =
        std::count_if(pixels, pixels + count,
                      [&](auto pixel) { return (pixel & 0xFFFFFF) == rgb; });
    cairo_surface_destroy(image);
    return static_cast<int>(matching);
  }
};

TEST_F(LocalCli, EveryCommandsHelpHasAnExample) {
  for (StringList command : std::vector<StringList>{{},
                                                    {"map"},
                                                    {"map", "create"},
                                                    {"map", "inspect"},
                                                    {"plan"},
                                                    {"matrix"},
                                                    {"block"},
                                                    {"cost"},
                                                    {"clear"},
                                                    {"changes"},
                                                    {"session", "drive"},
                                                    {"replay"},
                                                    {"compare"},
                                                    {"simulate"}}) {
    command.emplace_back("--help");
    const ProcessResult help = RunCli(command);
    EXPECT_EQ(help.exit_code, 0);
    EXPECT_THAT(help.out, HasSubstr("Example")) << command[0];
  }
  EXPECT_THAT(RunCli({"--version"}).out,
              testing::MatchesRegex("replan [0-9.]+\n"));
}

TEST_F(LocalCli, BadInputNamesItsCause) {
  const std::string map = WriteGrid();
  const auto plan = [&](const std::string& flag, const std::string& value) {
    return RunCli({"plan", map, "--from", "0,0", "--to", "4,0", flag, value});
  };
  EXPECT_THAT(plan("--to", "1.5,2"), FailsWith(2, "point:X,Y"));
  EXPECT_THAT(plan("--to", "99,0"), FailsWith(2, "99"));
  EXPECT_THAT(plan("--budget", "5"), FailsWith(2, "5ms"));
  EXPECT_THAT(plan("--algorithm", "bfs"), FailsWith(2, "d-star-lite"));
  EXPECT_THAT(plan("--block", "1,1,0,1"), FailsWith(2, "--block"));
  EXPECT_THAT(plan("--factor", "1,1"), FailsWith(2, "TARGET=NUMBER"));
  EXPECT_THAT(plan("--radius", "nan"), FailsWith(2, "not a number"));
  EXPECT_THAT(plan("--picture", GetPath("no/such.png")),
              FailsWith(2, "such.png"));
  EXPECT_THAT(RunCli({"plot"}), FailsWith(2, "plot"));
  EXPECT_THAT(RunCli({"map"}), FailsWith(2, "choose one"));
  EXPECT_THAT(RunCli({"plan", "typo.map", "--from", "0,0", "--to", "1,1"}),
              FailsWith(4, "there is no file"));
}

TEST_F(LocalCli, ErrorsAreJsonWhenAsked) {
  const ProcessResult finished = RunCli({"--json", "map", "list"});
  EXPECT_EQ(finished.exit_code, 4);
  EXPECT_EQ(nlohmann::json::parse(finished.err)["error"]["code"], 14);
}

TEST_F(LocalCli, PlansOnAGridFile) {
  const std::string map = WriteGrid();
  const auto cost = [&](StringList flags) {
    flags.insert(flags.end(), {"--from", "0,0", "--to", "4,0"});
    return GetPlannedCost(map, flags);
  };
  EXPECT_NEAR(cost({}), 4, 1e-3);
  EXPECT_NEAR(cost({"--to", "point:0.5,2.5"}), 2, 1e-3);
  EXPECT_NEAR(cost({"--via", "2,2"}), 8, 1e-3);
  EXPECT_NEAR(cost({"--block", "2,0"}), 8, 1e-3);
  EXPECT_NEAR(cost({"--block", "step:1,0..2,0"}), 8, 1e-3);
  EXPECT_NEAR(cost({"--block", "area:2.2,0.2,2.8,0.2,2.5,0.8"}), 8, 1e-3);
  EXPECT_NEAR(cost({"--factor", "2,0=3"}), 6, 1e-3);
  EXPECT_NEAR(cost({"--block", "2,0", "--cost", "2,0=1"}), 8, 1e-3);
  EXPECT_NEAR(cost({"--block", "2,0", "--moves", "cut-corners"}),
              4 + 2 * std::numbers::sqrt2, 1e-3);
}

TEST_F(LocalCli, PlansOnAGraphFile) {
  const std::string map = WriteGraph();
  EXPECT_NEAR(GetPlannedCost(map, {"--from", "1", "--to", "node:3"}), 5, 1e-3);
  EXPECT_NEAR(GetPlannedCost(map, {"--from", "edge:13@0.4", "--to", "3"}), 3,
              1e-3);
  EXPECT_NEAR(
      GetPlannedCost(map, {"--from", "1", "--to", "3", "--block", "edge:13"}),
      7, 1e-3);
  EXPECT_THAT(
      RunCli({"plan", map, "--from", "point:-2,0", "--to", "3", "--snap", "1"}),
      FailsWith(2, "1 m"));
}

TEST_F(LocalCli, NoRouteHasItsOwnExitCode) {
  const ProcessResult finished = RunCli({"plan", WriteGrid(), "--from", "0,0",
                                         "--to", "4,0", "--block", "2,0,1,3"});
  EXPECT_EQ(finished.exit_code, 3);
  EXPECT_THAT(finished.out, HasSubstr("no route"));
}

TEST_F(LocalCli, StreamsDecreasingBounds) {
  const auto routes =
      RunCli({"plan", kWarehouse, "--from", "2,2", "--to", "73,14", "--stream",
              "--algorithm", "ARA*", "--json"})
          .ParseJsonLines();
  ASSERT_GE(routes.size(), 2);
  EXPECT_GT(routes.front()["bound"], 1);
  EXPECT_EQ(routes.back()["bound"], 1);
}

TEST_F(LocalCli, DrawsTheRouteAsText) {
  EXPECT_THAT(RunCli({"plan", WriteGrid(), "--from", "0,0", "--to", "4,0",
                      "--block", "2,0", "--draw"})
                  .out,
              testing::EndsWith("S X G\n*###*\n*****\n"));
}

TEST_F(LocalCli, DrawsARosMapInImageOrientationForAnyYaw) {
  WriteFile("site.pgm", "P2\n3 2\n255\n0 254 205\n254 254 254\n");
  const std::string map =
      WriteFile("site.yaml",
                "image: site.pgm\nresolution: 0.5\norigin: [1, 1, 1.5707963]\n"
                "negate: 0\nfree_thresh: 0.196\noccupied_thresh: 0.65\n");
  EXPECT_THAT(
      RunCli(
          {"plan", map, "--from", "0,0", "--to", "point:0.75,2.25", "--draw"})
          .out,
      testing::EndsWith("In metres  0.75,1.25 > 0.75,2.25\n# ?\nS*G\n"));
}

TEST_F(LocalCli, DrawsALaneAlongItsCurve) {
  const std::string map = WriteFile("bend.json", R"({"layouts": [{"nodes": [
      {"nodeId": "A", "nodePosition": {"x": 0, "y": 0}},
      {"nodeId": "B", "nodePosition": {"x": 10, "y": 0}}],
    "edges": [{"edgeId": "e", "startNodeId": "A", "endNodeId": "B",
      "vehicleTypeEdgeProperties": [{"vehicleTypeId": "t", "trajectory": {
        "knotVector": [0, 0, 0.5, 1, 1], "controlPoints":
          [{"x": 0, "y": 0}, {"x": 5, "y": 5}, {"x": 10, "y": 0}]}}]}]}]})");
  // From the top of the bend, with the part behind left as a bare lane.
  EXPECT_THAT(
      RunCli({"plan", map, "--from", "edge:e@0.5", "--to", "B", "--draw"}).out,
      testing::ContainsRegex(
          "S[*]*\n(.*\n)* *:+ +[*]+\n(.*\n)* *[+]:* +[*]*G\n"));
}

TEST_F(LocalCli, DrawsALockedEdgeAsClosedUntilItIsOpened) {
  const std::string map =
      WriteFile("gate.csv", "from,to,x1,y1,x2,y2,locked\nA,B,0,0,9,0,yes\n");
  EXPECT_THAT(RunCli({"map", "inspect", map, "--draw"}).out, HasSubstr("XXX"));
  StringList plan = {"plan", map,      "--from",     "B",     "--to",
                     "B",    "--cost", "edge:A>B=9", "--draw"};
  EXPECT_THAT(RunCli(plan).out, HasSubstr("XXX"));
  plan.insert(plan.end(), {"--open", "edge:A>B"});
  EXPECT_THAT(RunCli(plan).out, HasSubstr("~~~"));
}

TEST_F(LocalCli, PicturesShowTheRouteAndTheClosure) {
  constexpr uint32_t kRoute = 0x1560E0;
  const std::string picture = GetPath("out.png");
  for (const StringList& trip : std::vector<StringList>{
           {WriteGrid(), "0,0", "4,0", "2,0,1,3"},
           {WriteGraph(), "1", "3", "area:2,3,4,3,4,5,2,5"}}) {
    StringList plan = {"plan", trip[0], "--from",    trip[1],
                       "--to", trip[2], "--picture", picture};
    ASSERT_EQ(RunCli(plan).exit_code, 0);
    const int with_route = CountPixels(picture, kRoute);
    plan.insert(plan.end(), {"--block", trip[3]});
    ASSERT_EQ(RunCli(plan).exit_code, 3);
    // The legend has the colour too.
    EXPECT_GT(with_route, CountPixels(picture, kRoute) + 200);
  }
}

TEST_F(LocalCli, InspectsAMap) {
  const auto grid = RunCliJson({"map", "inspect", WriteGrid()});
  EXPECT_EQ(grid["free_cells"], 12);
  EXPECT_EQ(grid["parts"].size(), 1);
  const auto graph = RunCliJson({"map", "inspect", WriteGraph()});
  EXPECT_EQ(graph["edge_count"], 9);
  EXPECT_EQ(graph["extent"]["max_y"], 4);
}

TEST_F(LocalCli, EscapesControlCharactersInNames) {
  const std::string map = WriteFile("edges.csv", "from,to,cost\na,\x1b[2J,1\n");
  const ProcessResult finished =
      RunCli({"plan", map, "--from", "a", "--to", "\x1b[2J"});
  EXPECT_THAT(finished.out + finished.err, HasSubstr("\\x1b[2J"));
  EXPECT_THAT(finished.out + finished.err, testing::Not(HasSubstr("\x1b")));
}

TEST_F(LocalCli, MatrixReadsLocationsFromAFile) {
  const ProcessResult finished = RunCli(
      {"matrix", WriteGrid(), "--to", "4,0", "--to", "2,1", "--from-file",
       WriteFile("starts", "0,0\r\n\r\n;;\r\n\"0\";\"2\";\r\n")});
  EXPECT_EQ(finished.out,
            "FROM \\ TO  4,0  2,1\n"
            "0,0          4    -\n"
            "0,2          6    -\n");
  EXPECT_THAT(RunCli({"matrix", WriteGrid(), "--to", "4,0", "--from-file",
                      WriteFile("starts", "#N/A,0\n0,2\n")}),
              FailsWith(2, R"(#N/A,0": starts[0])"));
}

TEST_F(LocalCli, ComparesEveryAlgorithmThatSuitsTheMap) {
  const auto rows = RunCliJson({"compare", kWarehouse, "--from", "2,8", "--to",
                                "73,8", "--picture", GetPath("all.png")});
  ASSERT_EQ(rows["algorithms"].size(), ListAlgorithms().size());
  for (const auto& row : rows["algorithms"]) {
    EXPECT_NEAR(row["cost"], 71, 1e-2) << row;
  }
  EXPECT_GT(CountPixels(GetPath("all.png"), 0x1560E0), 15 * 100);

  const StringList on_graph = {"compare", WriteGraph(), "--from",
                               "1",       "--to",       "3"};
  EXPECT_EQ(
      RunCliJson(on_graph)["algorithms"].size(),
      std::ranges::count(ListAlgorithms(), false, &AlgorithmInfo::grids_only));
}

TEST_F(LocalCli, ReplayChecksEveryCost) {
  const std::string map = WriteGrid();
  const std::string trip = "map small.map\ntrip 0 0 4 0\nplan 4\n";
  const std::string good = WriteFile(
      "good.trace",
      trip +
          "cells 2 0 1 1 blocked\nplan 8\ncells 2 2 1 1 blocked\nplan none\n");
  EXPECT_EQ(RunCliJson({"replay", good})["steps"], 3);
  const auto compared =
      RunCliJson({"compare", map, "--trace", good, "-a", "a-star,d-star-lite"});
  EXPECT_EQ(compared["algorithms"][1]["algorithm"], "d-star-lite");
  EXPECT_NEAR(compared["algorithms"][1]["cost_ratio"], 1, 1e-4);

  for (const std::string wrong : {"plan 3.99", "plan 4.01", "plan none"}) {
    EXPECT_THAT(RunCli({"replay", WriteFile("bad.trace", trip + wrong)}),
                FailsWith(1, "trip 1, step 2"));
  }
}

}  // namespace
}  // namespace replan::client_test

#include <cmath>

#include "core/planner/catalog.h"
#include "tests/server/harness.h"

namespace replan::server_test {
namespace {

using Plans = ServerTest;

TEST_F(Plans, EveryAlgorithmAnswersOnceAndInASession) {
  v1::CreateMapRequest map = MakeGridMap("...../####./...../.####/.....");
  map.clear_moves();
  StartWith(map);
  const auto stream = api_->Navigate();
  for (const AlgorithmInfo& info : ListAlgorithms()) {
    SCOPED_TRACE(info.name);
    const int number = static_cast<int>(info.algorithm);
    const std::string trip = absl::StrCat(
        "goals { cell { x: 4 y: 4 } } options { algorithm: ", number, " }");
    const v1::Route once = api_->Route("start { cell {} }" + trip);
    const v1::SessionEvent event = stream->SendAndReceive(absl::StrCat(
        "session: '", number, "' map: 'm' position { cell {} }", trip));
    for (const v1::Route& route : {once, event.route()}) {
      if (number != 0) {
        EXPECT_EQ(route.algorithm(), number);
      }
      if (info.guarantee == OptimalityGuarantee::kRealTime) {
        EXPECT_GE(route.cells_size(), 2);
      } else if (info.guarantee == OptimalityGuarantee::kAnyAngle) {
        EXPECT_NEAR(route.cost(), 15, 1.01);
      } else {
        EXPECT_THAT(route, Costs(16));
      }
    }
  }
}

TEST_F(Plans, BadRequestsAreRefusedWithTheCause) {
  StartWith(MakeGraphMap(kShortcut));
  const std::string trip =
      R"(map: "m" start { node: "S" } goals { node: "G" })";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"(map: "m" goals { node: "G" })", "start"},
      {R"(map: "m" start { node: "S" })", "goal"},
      {R"(map: "m" start { cell {} } goals { node: "G" })", "start: "},
      {trip + "options { algorithm: ALGORITHM_JPS }", "only on grids"},
      {trip + "options { algorithm: 256 }", "algorithm: unknown value 256"},
      {trip + "options { time_budget { seconds: -1 } }", "time_budget"},
      {trip + "options { epsilon: 0.5 }", "epsilon"},
  };
  for (const auto& [request, cause] : cases) {
    EXPECT_THAT(api_->Plan(request), Fails(Code::kInvalidArgument, cause));
  }
  EXPECT_THAT(api_->Plan(trip + R"(goals { node: "Z" })"),
              Fails(Code::kNotFound, "\"Z\""));
}

TEST_F(Plans, AnExhaustedBudgetIsNotNoRoute) {
  StartWith(MakeGridMap("...../####./...../.####/....."));
  const std::string trip =
      "start { cell {} } goals { cell { x: 4 y: 4 } } options { algorithm: "
      "ALGORITHM_A_STAR heuristic: HEURISTIC_ZERO ";
  EXPECT_EQ(api_->Route(trip + "max_expansions: 3 }").outcome(),
            v1::OUTCOME_BUDGET_EXHAUSTED);
  EXPECT_THAT(api_->Route(trip + "}"), Costs(16));
}

TEST_F(Plans, WhatIfChangesDoNotModifyTheMap) {
  StartWith(MakeGraphMap(kShortcut));
  EXPECT_THAT(api_->Route(R"(start { node: "S" } goals { node: "G" }
                             changes { node: "A" blocked: true })"),
              Costs(5));
  EXPECT_THAT(api_->Route(), Costs(2));
}

TEST_F(Plans, PointsAreInTheMapsFrame) {
  v1::CreateMapRequest map = MakeGridMap("...");
  map.mutable_grid()->set_yaw(M_PI / 2);
  StartWith(map);
  const v1::Route route =
      api_->Route("start { cell {} } goals { point { x: -0.5 y: 2.5 } }");
  ASSERT_EQ(route.points_size(), 2);
  EXPECT_EQ(route.cells(1).x(), 2);
  EXPECT_NEAR(route.points(1).x(), -0.5, 1e-9);
  EXPECT_NEAR(route.points(1).y(), 2.5, 1e-9);
  EXPECT_THAT(
      api_->Plan(R"(map: "m" start { cell {} } goals { point { x: 0.01 } })"),
      Fails(Code::kInvalidArgument, "off the map"));
}

TEST_F(Plans, InlineGraphsCarryRulesStationsAndPositions) {
  StartWith(R"(name: "m" graph {
    nodes { id: "S" point {} } nodes { id: "G" point { x: 10 } }
    edges { id: "slow" from: "S" to: "G" speed_limit: 1 }
    edges { id: "tugs" from: "S" to: "G" length: 12 delay: 1
            rules { vehicle_types: "tug" speed_limit: 3 } }
    stations { id: "dock" nodes: "G" } })");
  const std::string trip = R"(start { node: "S" } goals { station: "dock" })";
  EXPECT_THAT(
      api_->Route(trip +
                  R"(options { vehicle { max_speed: 4 type: "cart" } })"),
      Costs(10));
  EXPECT_THAT(
      api_->Route(trip + R"(options { vehicle { max_speed: 4 type: "tug" } })"),
      Costs(5));
  const std::string far =
      R"(map: "m" goals { node: "G" } start { point { y: 7 } )";
  EXPECT_THAT(api_->Plan(far + "}"), ::testing::Not(Succeeds()));
  EXPECT_THAT(api_->Plan(far + "snap_distance: 8 }"), Succeeds());
}

TEST_F(Plans, EdgesCanBeLockedStretchedAndCurved) {
  StartWith(R"(name: "m" graph {
    nodes { id: "S" point {} } nodes { id: "G" point { x: 10 } }
    edges { id: "gate" from: "S" to: "G" locked: true }
    edges { id: "nobody" from: "S" to: "G" cost: 1 rules { load: LOAD_NEITHER } }
    edges { id: "bend" from: "S" to: "G"
            rules { vehicle_types: "tug" load: LOAD_LOADED stretch: 2 }
            curves { points {} points { x: 5 y: 8 } points { x: 10 } } } })");
  const std::string trip = R"(start { node: "S" } goals { node: "G" })";
  const std::string loaded =
      trip + "options { vehicle { type: 'tug' loaded: true } }";
  EXPECT_EQ(api_->Route(trip + "options { vehicle { type: 'tug' } }").outcome(),
            v1::OUTCOME_NO_ROUTE);
  EXPECT_THAT(api_->Route(loaded), Costs(20));
  api_->Change(R"(blocked: true area { corners { x: 4 y: 7 }
                  corners { x: 6 y: 7 } corners { x: 5 y: 9 } })");
  EXPECT_EQ(api_->Route(loaded).outcome(), v1::OUTCOME_NO_ROUTE);
  api_->Change("edge: 'gate' cost: 7 open: true");
  EXPECT_THAT(api_->Route(loaded), Costs(7));

  ASSERT_THAT(api_->Update(FormatNewSession("v")), Succeeds());
  const v1::MapInfo info = api_->GetMap("name: 'm'").value().map();
  EXPECT_EQ(info.format(), "inline graph");
  EXPECT_EQ(info.node_count(), 2);
  EXPECT_EQ(info.edge_count(), 3);
  EXPECT_EQ(info.session_count(), 1);
}

TEST_F(Plans, RosEncodingsGiveWallsCostsAndUnknownSpace) {
  Start();
  const std::string trip = "start { cell {} } goals { cell { x: 2 } }";
  for (const char* cells :
       {R"(encoding: CELL_ENCODING_OCCUPANCY cells: "\0\62\0\377\144")",
        R"(encoding: CELL_ENCODING_COSTMAP cells: "\0\177\0\377\375")"}) {
    const v1::MapInfo info =
        api_->CreateMap(absl::StrCat("name: 'm' replace: true grid { width: 5 "
                                     "height: 1 origin { x: 4 } ",
                                     cells, "}"))
            .value()
            .map();
    EXPECT_EQ(info.unknown_cells(), 1);
    EXPECT_EQ(info.blocked_cells(), 1);
    EXPECT_EQ(info.origin().x(), 4);
    EXPECT_THAT(api_->Route(trip), Costs(2 + 127.0 / 252));
  }
}

TEST_F(Plans, CornersAreCutOnlyIfTheMapAllowsIt) {
  v1::CreateMapRequest map = MakeGridMap(".#/..");
  map.clear_moves();
  StartWith(map);
  const std::string trip = "start { cell {} } goals { cell { x: 1 y: 1 } }";
  EXPECT_THAT(api_->Route(trip), Costs(2));
  map.set_moves(v1::MOVES_EIGHT_CUTTING_CORNERS);
  map.set_replace(true);
  ASSERT_THAT(api_->CreateMap(map), Succeeds());
  EXPECT_THAT(api_->Route(trip), Costs(M_SQRT2));
}

TEST_F(Plans, InflationDecaysWithCostScaling) {
  StartWith(MakeGridMap("#.."));
  const auto level = [](double metres) {
    return 1 + std::floor(252 * std::exp(-0.5 * metres)) / 252;
  };
  EXPECT_THAT(api_->Route(R"(start { cell { x: 1 } } goals { cell { x: 2 } }
      options { vehicle { inflation_radius: 2 cost_scaling: 0.5 } })"),
              Costs((level(1) + level(2)) / 2));
}

TEST_F(Plans, OptionsConfigureTheSearch) {
  StartWith(MakeRandomCostMap(40));
  const auto with = [&](const std::string& options) {
    return api_->Route(
        "start { cell {} } goals { cell { x: 39 y: 39 } }"
        "options {" +
        options + "}");
  };
  const v1::Route blind = with("algorithm: ALGORITHM_DIJKSTRA");
  EXPECT_GT(blind.stats().search_time().nanos(), 0);
  for (int heuristic = 0; heuristic <= v1::Heuristic_MAX; ++heuristic) {
    const v1::Route route = with(
        absl::StrCat("algorithm: ALGORITHM_A_STAR heuristic: ", heuristic));
    EXPECT_THAT(route, Costs(blind.cost()));
    EXPECT_LE(route.stats().expansions(), blind.stats().expansions());
  }

  const v1::Route glance = with("algorithm: ALGORITHM_RTAA_STAR lookahead: 5");
  EXPECT_EQ(glance.outcome(), v1::OUTCOME_PARTIAL);
  EXPECT_EQ(glance.stats().expansions(), 5);

  const std::string anytime =
      "algorithm: ALGORITHM_ARA_STAR heuristic: HEURISTIC_OCTILE epsilon: 9 "
      "epsilon_step: ";
  EXPECT_GT(with(anytime + "0.5").stats().expansions(),
            with(anytime + "8").stats().expansions());
}

TEST_F(Plans, StreamPlanSendsEachBetterRoute) {
  StartWith(MakeRandomCostMap(100));
  const std::string trip = "start { cell {} } goals { cell { x: 99 y: 99 } }";
  const auto context = api_->MakeClientContext();
  const auto reader = api_->planner().StreamPlan(
      context.get(), *Text<v1::StreamPlanRequest>(
                         "plan { map: 'm' " + trip +
                         "options { algorithm: ALGORITHM_ARA_STAR epsilon: 5 "
                         "heuristic: HEURISTIC_OCTILE } }"));
  std::vector<v1::Route> routes;
  for (v1::StreamPlanResponse response; reader->Read(&response);) {
    routes.push_back(response.route());
  }
  EXPECT_THAT(reader->Finish(), Succeeds());
  ASSERT_GE(routes.size(), 2);
  const double best = api_->Route(trip).cost();
  for (size_t i = 1; i < routes.size(); ++i) {
    EXPECT_LE(routes[i - 1].cost(), routes[i - 1].bound() * best * 1.0001);
    EXPECT_LT(std::pair(routes[i].cost(), routes[i].bound()),
              std::pair(routes[i - 1].cost(), routes[i - 1].bound()));
  }
  EXPECT_THAT(routes.back(), Costs(best));
  EXPECT_EQ(routes.back().bound(), 1);
}

TEST_F(Plans, ALargeMatrixTakesFewSearchesAndAgreesWithPlan) {
  StartWith(MakeRandomCostMap(50));
  api_->Change("cells { x: 49 y: 49 } blocked: true");
  const auto format_cell = [](int x, int y) {
    return absl::StrFormat("{ cell { x: %d y: %d } }", x, y);
  };
  std::string request = "map: 'm'";
  for (int i = 0; i < 2000; ++i)
    request += " starts" + format_cell(i % 50, i / 50);
  for (int i = 0; i < 50; ++i) request += " goals" + format_cell(i, 49);
  const auto matrix = api_->CostMatrix(request).value();
  ASSERT_EQ(matrix.costs_size(), 2000 * 50);
  EXPECT_LE(matrix.searches(), 50);
  EXPECT_TRUE(std::isinf(matrix.costs(49)));
  for (int start = 0, goal = 0; start < 2000; start += 199, goal += 4) {
    EXPECT_THAT(api_->Route("start" + format_cell(start % 50, start / 50) +
                            "goals" + format_cell(goal, 49)),
                Costs(matrix.costs(start * 50 + goal)));
  }
}

}  // namespace
}  // namespace replan::server_test

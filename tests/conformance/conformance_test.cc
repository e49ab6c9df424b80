// Checks the real server against the published lengths of Moving AI's problems
// and the optimal costs of recorded traces, in the directory REPLAN_DATA. Runs
// a sample, or everything if REPLAN_CONFORMANCE=all.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bench/cell_costs.h"
#include "bench/measure.h"
#include "client/client.h"
#include "client/navigator.h"
#include "core/formats/scenario.h"
#include "core/formats/trace.h"
#include "core/planner/catalog.h"
#include "proto/wire.h"
#include "tests/support/server_process.h"

namespace replan {
namespace {

namespace fs = std::filesystem;
using bench::CellCosts;
using bench::CheckOk;

constexpr Algorithm kConformingAlgorithms[] = {
    Algorithm::kDefault, Algorithm::kAStar, Algorithm::kDStarLite,
    Algorithm::kAraStar};
constexpr size_t kSampledProblems = 5;
constexpr size_t kSampledSteps = 10;

// Lists every cell of a route, from its corners.
std::vector<Cell> ExpandCorners(const std::vector<Cell>& corners) {
  std::vector<Cell> cells;
  for (const Cell corner : corners) {
    if (cells.empty()) cells.push_back(corner);
    while (cells.back() != corner) {
      const auto [x, y] = cells.back();
      cells.push_back({x + std::clamp(corner.x - x, -1, 1),
                       y + std::clamp(corner.y - y, -1, 1)});
    }
  }
  return cells;
}

// Infinite if the cells include a closed one, or cut its corner.
double ComputePathCost(std::span<const Cell> cells, const CellCosts& costs) {
  double sum = 0;
  for (size_t i = 1; i < cells.size(); ++i) {
    const Cell a = cells[i - 1];
    const Cell b = cells[i];
    if (std::isinf(costs.at(a.x, b.y) + costs.at(b.x, a.y))) return INFINITY;
    sum += (costs.at(a.x, a.y) + costs.at(b.x, b.y)) / 2 *
           std::hypot(a.x - b.x, a.y - b.y);
  }
  return sum;
}

// Both the stated cost and that of driving the route must be the optimum.
void ExpectOptimal(const Route& route, Cell start, Cell goal,
                   const CellCosts& costs, std::optional<double> optimum) {
  ASSERT_EQ(bench::CheckGuarantee(Algorithm::kAStar, route, optimum),
            absl::OkStatus());
  if (!optimum) return;
  const std::vector<Cell> cells = ExpandCorners(route.cells);
  const auto here = std::ranges::find(cells, start);
  ASSERT_TRUE(here != cells.end()) << "the vehicle is not on its route";
  ASSERT_EQ(cells.back(), goal);
  ASSERT_NEAR(ComputePathCost({here, cells.end()}, costs), *optimum,
              1e-4 * *optimum);
}

// Updates `route` from the session's events, until one is final.
void WaitForFinalRoute(client::Navigator& navigator, uint64_t sequence,
                       Route& route) {
  while (true) {
    const v1::SessionEvent event = CheckOk(navigator.Next(absl::Minutes(2)));
    ASSERT_FALSE(event.has_error()) << event.error().message();
    if (event.has_route()) {
      route = CheckOk(wire::FromProto(event.route()));
    } else {
      route.cost = event.unchanged().cost();
      route.bound = event.unchanged().bound();
    }
    const bool improving = route.outcome == Outcome::kFound && route.bound > 1;
    if (event.sequence() == sequence && !improving) return;
  }
}

class Conformance : public testing::Test {
 protected:
  void SetUp() override {
    const char* data = std::getenv("REPLAN_DATA");
    if (data == nullptr) GTEST_SKIP() << "REPLAN_DATA is not set";
    data_ = data;
    const char* scope = std::getenv("REPLAN_CONFORMANCE");
    checks_all_ = scope != nullptr && std::string(scope) == "all";
    // A busy machine must not cut a search short.
    server_ = CheckOk(ServerProcess::Start({"--max-search-seconds=600"}));
    connection_.address = server_->address();
    client_ = CheckOk(client::Client::Open(connection_));
  }

  void TearDown() override {
    if (server_ == nullptr) return;
    RecordProperty("routes_checked", checked_);
    EXPECT_GT(checked_, 0);
    EXPECT_EQ(server_->Stop(), 0);
  }

  std::vector<MapFile> ReadAll(const char* directory, const char* extension) {
    std::vector<MapFile> files;
    for (const auto& entry : fs::directory_iterator(data_ / directory)) {
      if (entry.path().extension() != extension) continue;
      files.push_back(CheckOk(ReadFile(entry.path())));
    }
    std::ranges::sort(files, {}, &MapFile::name);
    return files;
  }

  // Sends the file unless the server has it. Does not wait for the map to be
  // prepared: answers must be right before, meanwhile and after.
  CellCosts Upload(const std::string& name) {
    const MapFile file = CheckOk(ReadFile(data_ / "movingai" / name));
    if (!client_->GetMap(name).ok()) {
      v1::CreateMapRequest request;
      request.set_name(name);
      v1::MapFile* upload = request.mutable_files()->add_files();
      upload->set_name(file.name);
      upload->set_content(file.content);
      CheckOk(client_->CreateMap(request));
    }
    return CellCosts(*CheckOk(ImportMap({&file, 1})).map->grid_spec());
  }

  void CheckProblem(const std::string& map, const CellCosts& costs,
                    const ScenarioProblem& problem, Algorithm algorithm) {
    v1::PlanRequest request;
    wire::ToProto(Trip{.position = Location{problem.start},
                       .goals = {{problem.goal}},
                       .options = PlanOptions{algorithm}},
                  absl::Now(), &request);
    request.set_map(map);
    ExpectOptimal(CheckOk(wire::FromProto(CheckOk(client_->Plan(request)))),
                  problem.start, problem.goal, costs, problem.optimal_length);
    ++checked_;
  }

  void CheckTrip(const std::string& map, CellCosts costs, const TraceTrip& trip,
                 Algorithm algorithm) {
    const auto navigator = CheckOk(client::Navigator::Open(connection_));
    const Cell goal = std::get<Cell>(trip.steps[0].update.goals[0].place);
    Cell position;
    Route route;
    for (size_t i = 0; i < trip.steps.size(); ++i) {
      if (!checks_all_ && i == kSampledSteps) break;
      SCOPED_TRACE(testing::Message() << "step " << i + 1);
      Trip update = trip.steps[i].update;
      if (update.position) position = std::get<Cell>(update.position->place);
      for (const Change& change : update.changes) {
        costs.Apply(std::get<CellRect>(change.target), change.effect);
      }
      if (i == 0) update.options = PlanOptions{algorithm};
      v1::SessionUpdate message;
      wire::ToProto(update, absl::Now(), &message);
      message.set_session("vehicle");
      if (i == 0) message.set_map(map);
      ASSERT_NO_FATAL_FAILURE(WaitForFinalRoute(
          *navigator, CheckOk(navigator->Send(message)), route));
      ASSERT_NO_FATAL_FAILURE(
          ExpectOptimal(route, position, goal, costs, trip.steps[i].cost));
      ++checked_;
    }
    CheckOk(client_->DeleteSession("vehicle"));
  }

  fs::path data_;
  bool checks_all_ = false;
  int checked_ = 0;
  std::unique_ptr<ServerProcess> server_;
  client::Connection connection_;
  std::optional<client::Client> client_;
};

TEST_F(Conformance, PlansHaveThePublishedLengths) {
  for (const MapFile& file : ReadAll("movingai", ".scen")) {
    const std::vector<ScenarioProblem> problems = CheckOk(ParseScenario(file));
    const std::string map = fs::path(problems.at(0).map).filename();
    const CellCosts costs = Upload(map);
    // In a sample, each algorithm has problems of its own.
    const size_t stride =
        checks_all_ ? 1 : problems.size() / kSampledProblems + 1;
    size_t offset = 0;
    for (const Algorithm algorithm : kConformingAlgorithms) {
      for (size_t i = offset % stride; i < problems.size(); i += stride) {
        SCOPED_TRACE(testing::Message()
                     << GetAlgorithmInfo(algorithm).title << " on " << file.name
                     << ", problem " << i + 1);
        ASSERT_NO_FATAL_FAILURE(
            CheckProblem(map, costs, problems[i], algorithm));
      }
      offset += stride / std::size(kConformingAlgorithms);
    }
  }
}

TEST_F(Conformance, SessionsFollowTheTracesOptimally) {
  for (const MapFile& file : ReadAll("traces", ".trace")) {
    const Trace trace = CheckOk(ParseTrace(file));
    const CellCosts costs = Upload(trace.map);
    // In a sample, each algorithm has the start of one trip.
    size_t sampled = 0;
    for (const Algorithm algorithm : kConformingAlgorithms) {
      for (size_t i = 0; i < trace.trips.size(); ++i) {
        if (!checks_all_ && i != sampled % trace.trips.size()) continue;
        SCOPED_TRACE(testing::Message()
                     << GetAlgorithmInfo(algorithm).title << " on " << file.name
                     << ", trip " << i + 1);
        ASSERT_NO_FATAL_FAILURE(
            CheckTrip(trace.map, costs, trace.trips[i], algorithm));
      }
      ++sampled;
    }
  }
}

}  // namespace
}  // namespace replan

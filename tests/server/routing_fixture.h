#ifndef REPLAN_TESTS_SERVER_ROUTING_FIXTURE_H_
#define REPLAN_TESTS_SERVER_ROUTING_FIXTURE_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/model/geometry.h"
#include "core/planner/catalog.h"
#include "tests/server/harness.h"

namespace replan::server_test {

MATCHER_P(HasOutcome, outcome, "") {
  *result_listener << arg.ShortDebugString();
  return arg.outcome() == outcome;
}

// Runs checks on the map "m" with each algorithm that finds optimal routes.
class RoutingFixture : public ServerTest {
 protected:
  // As MakeGraphMap, with a point for each node. A node needs no edge.
  static v1::CreateMapRequest MakeLaneMap(
      const std::string& edges, const std::map<std::string, Point>& points) {
    v1::CreateMapRequest request = MakeGraphMap(edges);
    request.mutable_graph()->clear_nodes();
    for (const auto& [id, point] : points) {
      v1::Node& node = *request.mutable_graph()->add_nodes();
      node.set_id(id);
      node.mutable_point()->set_x(point.x);
      node.mutable_point()->set_y(point.y);
    }
    return request;
  }
  static v1::CreateMapRequest MakeOpenGrid(int width, int height,
                                           double resolution = 1) {
    v1::CreateMapRequest request = MakeGridMap(std::string(width, '.'));
    request.clear_moves();
    request.mutable_grid()->set_height(height);
    request.mutable_grid()->set_resolution(resolution);
    request.mutable_grid()->mutable_cells()->resize(size_t{1} * width * height,
                                                    1);
    return request;
  }
  static void AddWall(v1::CreateMapRequest& map, int x, int first_y,
                      int last_y) {
    v1::Grid& grid = *map.mutable_grid();
    for (int y = first_y; y <= last_y; ++y)
      (*grid.mutable_cells())[y * grid.width() + x] = 0;
  }

  static std::string FormatCell(int x, int y,
                                const std::string& more_fields = "") {
    return absl::StrFormat("{ cell { x: %d y: %d } %s } ", x, y, more_fields);
  }
  static std::string FormatPoint(double x, double y,
                                 const std::string& more_fields = "") {
    return absl::StrFormat("{ point { x: %g y: %g } %s } ", x, y, more_fields);
  }
  static std::string FormatNode(const std::string& id) {
    return "{ node: '" + id + "' } ";
  }
  static std::string FormatEdgePosition(const std::string& edge,
                                        double fraction) {
    return absl::StrFormat("{ on_edge { edge: '%s' fraction: %g } } ", edge,
                           fraction);
  }

  // Each call of `check` gets a new map, with no layers or sessions.
  void ForEachAlgorithm(const v1::CreateMapRequest& map,
                        const std::function<void()>& check) {
    if (server_ == nullptr) Start();
    for (const AlgorithmInfo& info : ListAlgorithms()) {
      if (info.guarantee == OptimalityGuarantee::kAnyRoute ||
          info.guarantee == OptimalityGuarantee::kAnyAngle ||
          (info.grids_only && !map.has_grid())) {
        continue;
      }
      SCOPED_TRACE(info.name);
      is_real_time_ = info.guarantee == OptimalityGuarantee::kRealTime;
      algorithm_ = absl::StrCat("algorithm: ", static_cast<int>(info.algorithm),
                                " epsilon: 1 lookahead: 100000 ");
      ASSERT_THAT(api_->CreateMap(map), Succeeds());
      check();
      ASSERT_THAT(api_->DeleteMap("name: 'm' force: true"), Succeeds());
    }
  }

  std::string FormatOptions(const std::string& more_fields = "") const {
    return " options { " + algorithm_ + more_fields + " } ";
  }
  v1::Route Plan(const std::string& start, const std::string& goal,
                 const std::string& option_fields = "") {
    return api_->Route("start " + start + "goals " + goal +
                       FormatOptions(option_fields));
  }
  // Updates the session "s", and fails the test if that is refused.
  v1::Route UpdateSession(const std::string& fields) {
    const auto response = api_->Update("session: 's' map: 'm' " + fields);
    EXPECT_THAT(response, Succeeds());
    return response.ok() ? response->route() : v1::Route();
  }
  v1::Route ReportPosition(const std::string& position) {
    return UpdateSession("position " + position);
  }
  std::vector<double> ComputeMatrix(const std::string& fields) {
    const auto response = api_->CostMatrix("map: 'm' " + fields);
    EXPECT_THAT(response, Succeeds());
    if (!response.ok()) return {};
    return {response->costs().begin(), response->costs().end()};
  }

  // Such an algorithm plans only as far as the next via point or edge position.
  bool is_real_time_ = false;

 private:
  std::string algorithm_;
};

}  // namespace replan::server_test

#endif  // REPLAN_TESTS_SERVER_ROUTING_FIXTURE_H_

#include <algorithm>
#include <cmath>

#include "core/map/graph_builder.h"
#include "tests/core/oracle.h"

namespace replan {
namespace {

// With parallel edges, loops, edges that cost nothing or less than the straight
// line, locked ones, and some with rules.
class GraphOracle final : public Oracle {
 public:
  explicit GraphOracle(uint32_t seed) : Oracle(seed) {
    const int nodes = DrawOneIn(4) ? 300 : 5 + DrawBelow(60);
    located_ = !DrawOneIn(4);
    const bool orderly = DrawOneIn(2);
    for (int node = 0; node < nodes; ++node) {
      points_.push_back(
          {node % 8 + DrawBelow(5) * 0.1, std::floor(node / 8.0)});
    }
    out_.resize(nodes);
    for (int count = nodes * (2 + DrawBelow(3)); count > 0; --count) {
      const int from = DrawBelow(nodes);
      const int to = DrawOneIn(15)
                         ? DrawBelow(nodes)
                         : std::clamp(from + DrawBelow(19) - 9, 0, nodes - 1);
      const double length = std::hypot(points_[from].x - points_[to].x,
                                       points_[from].y - points_[to].y);
      out_[from].push_back(static_cast<int>(lanes_.size()));
      lanes_.push_back(
          {from, to, length * (orderly ? 1 + DrawBelow(2) : DrawBelow(6) * 0.5),
           DrawOneIn(25), DrawOneIn(10), DrawOneIn(8) ? 0.5 : 0});
    }
  }

  std::shared_ptr<const Map> MakeMap() const override {
    GraphBuilder builder;
    absl::Status status;
    for (int node = 0; node < size(); ++node) {
      status.Update(builder.AddNode(
          {std::to_string(node),
           located_ ? std::optional(points_[node]) : std::nullopt}));
    }
    for (size_t i = 0; i < lanes_.size(); ++i) {
      const Lane& lane = lanes_[i];
      status.Update(builder.AddEdge(
          {.id = std::to_string(i),
           .from = std::to_string(lane.from),
           .to = std::to_string(lane.to),
           .cost = lane.cost,
           .rules = {{.loaded = !lane.light, .speed_limit = lane.speed_limit}},
           .locked = lane.locked}));
    }
    return status.ok() ? *std::move(builder).Build() : nullptr;
  }
  int size() const override { return static_cast<int>(points_.size()); }
  Location GetLocation(int node) const override {
    return {NodeRef{std::to_string(node)}};
  }
  bool IsOpen(int /*node*/) const override { return true; }

  std::optional<Vehicle> RandomVehicle() override {
    return vehicle_ = {.loaded = DrawOneIn(2), .max_speed = DrawBelow(2) * 2.0};
  }

  RouteEvaluation EvaluateRoute(const Route& route) const override {
    RouteEvaluation evaluation{{std::stoi(route.nodes[0])}};
    for (size_t i = 0; i < route.edges.size(); ++i) {
      const int id = std::stoi(route.edges[i]);
      const bool joins = lanes_[id].from == evaluation.nodes.back() &&
                         lanes_[id].to == std::stoi(route.nodes.at(i + 1));
      evaluation.cost += joins ? GetEdgeCost(id) : kInfiniteCost;
      evaluation.nodes.push_back(lanes_[id].to);
    }
    return evaluation;
  }

 private:
  struct Lane {
    int from;
    int to;
    double cost;
    bool locked;
    // For unloaded vehicles only.
    bool light;
    double speed_limit;
  };

  double GetEdgeCost(int id) const {
    const Lane& lane = lanes_[id];
    if (lane.light && vehicle_.loaded) return kInfiniteCost;
    const double own = lane.locked ? kInfiniteCost : lane.cost;
    const double cost = GetOverriddenCost(id, own, lane.cost).value_or(own);
    if (vehicle_.max_speed == 0) return cost;
    return cost /
           (lane.speed_limit > 0 ? lane.speed_limit : vehicle_.max_speed);
  }

  std::vector<std::pair<int, double>> GetMovesFrom(int node) const override {
    std::vector<std::pair<int, double>> moves;
    for (const int id : out_[node])
      moves.emplace_back(lanes_[id].to, GetEdgeCost(id));
    return moves;
  }

  std::vector<int> GenerateTargetAndEffect(Change& change, int near) override {
    const std::vector<Effect> effects = {Effect::Blocked(),   Effect::Blocked(),
                                         Effect::Clear(),     Effect::Factor(5),
                                         Effect::Factor(0.3), Effect::Cost(0),
                                         Effect::Cost(2.2)};
    change.effect = effects[DrawBelow(static_cast<int>(effects.size()))];
    const std::vector<int>& out = out_[near];
    const int id =
        out.empty() ? 0 : out[DrawBelow(static_cast<int>(out.size()))];
    const Lane& lane = lanes_[id];
    const int kind = DrawBelow(4);
    change.target = EdgeRef{std::to_string(id)};
    if (kind == 0) change.target = NodeRef{std::to_string(lane.to)};
    if (kind == 1)
      change.target = Step{GetLocation(lane.from), GetLocation(lane.to)};
    std::vector<int> covered = {id};
    for (int other = 0; kind < 2 && other < std::ssize(lanes_); ++other) {
      if (lanes_[other].to == lane.to &&
          (kind == 0 || lanes_[other].from == lane.from)) {
        covered.push_back(other);
      }
    }
    return covered;
  }

  bool located_;
  std::vector<Point> points_;
  std::vector<Lane> lanes_;
  std::vector<std::vector<int>> out_;
  Vehicle vehicle_;
};

}  // namespace

std::unique_ptr<Oracle> Oracle::RandomGraph(uint32_t seed) {
  return std::make_unique<GraphOracle>(seed);
}

}  // namespace replan

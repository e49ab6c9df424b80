#include "bench/baseline.h"

#include <algorithm>
#include <boost/graph/astar_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/dijkstra_shortest_paths.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "bench/cell_costs.h"

namespace replan::bench {
namespace {

constexpr double kClosed = std::numeric_limits<double>::infinity();

struct Arc {
  double cost = 0;
};

using CsrGraph =
    boost::compressed_sparse_row_graph<boost::directedS, boost::no_property,
                                       Arc, boost::no_property, uint32_t,
                                       uint32_t>;
using ArcList = std::vector<std::pair<uint32_t, uint32_t>>;

template <typename T>
auto MakeVertexPropertyMap(std::vector<T>& values) {
  return boost::make_iterator_property_map(
      values.data(), boost::typed_identity_property_map<uint32_t>());
}

// Throwing from the visitor is Boost's way to end a search.
struct SearchOver {};

template <typename Visitor>
class StopAtGoal : public Visitor {
 public:
  StopAtGoal(uint32_t goal, const double* distances)
      : goal_(goal), distances_(distances) {}

  void examine_vertex(uint32_t vertex, const CsrGraph& /*graph*/) const {
    if (vertex == goal_ || distances_[vertex] == kClosed) throw SearchOver();
  }

 private:
  uint32_t goal_;
  const double* distances_;
};

// The graph, and the arrays that its searches reuse.
class CsrSearch {
 public:
  CsrSearch() = default;
  // The arcs are sorted by source, and keep their order.
  CsrSearch(const ArcList& arcs, uint32_t vertices)
      : graph_(boost::edges_are_sorted, arcs.begin(), arcs.end(), vertices),
        distances_(vertices),
        ranks_(vertices),
        parents_(vertices),
        colors_(vertices) {}

  // Calls visit(target, arc's index, cost&) for each arc from the vertex.
  template <typename Visit>
  void ForEachArc(uint32_t vertex, Visit visit) {
    for (auto [arc, end] = out_edges(vertex, graph_); arc != end; ++arc) {
      visit(target(*arc, graph_), arc->idx, graph_[*arc].cost);
    }
  }

  template <typename Estimate>
  Baseline::Answer AStar(uint32_t start, uint32_t goal, Estimate estimate) {
    return Search(start, goal, [&] {
      boost::astar_search(
          graph_, start, estimate,
          StopAtGoal<boost::default_astar_visitor>(goal, distances_.data()),
          MakeVertexPropertyMap(parents_), MakeVertexPropertyMap(ranks_),
          MakeVertexPropertyMap(distances_), get(&Arc::cost, graph_),
          get(boost::vertex_index, graph_), MakeVertexPropertyMap(colors_),
          std::less<>(), std::plus<>(), kClosed, 0.0);
    });
  }

  Baseline::Answer Dijkstra(uint32_t start, uint32_t goal) {
    return Search(start, goal, [&] {
      boost::dijkstra_shortest_paths(
          graph_, start, MakeVertexPropertyMap(parents_),
          MakeVertexPropertyMap(distances_), get(&Arc::cost, graph_),
          get(boost::vertex_index, graph_), std::less<>(), std::plus<>(),
          kClosed, 0.0,
          StopAtGoal<boost::default_dijkstra_visitor>(goal, distances_.data()),
          MakeVertexPropertyMap(colors_));
    });
  }

 private:
  template <typename Algorithm>
  Baseline::Answer Search(uint32_t start, uint32_t goal, Algorithm algorithm) {
    try {
      algorithm();
    } catch (const SearchOver&) {  // NOLINT(bugprone-empty-catch)
    }
    if (distances_[goal] == kClosed) return {};
    Baseline::Answer answer{distances_[goal], {goal}};
    while (answer.vertices.back() != start) {
      answer.vertices.push_back(parents_[answer.vertices.back()]);
    }
    std::ranges::reverse(answer.vertices);
    return answer;
  }

  CsrGraph graph_;
  std::vector<double> distances_;
  std::vector<double> ranks_;
  std::vector<uint32_t> parents_;
  std::vector<boost::default_color_type> colors_;
};

// Has a vertex for each cell that is open on the unchanged map.
class GridBaseline final : public Baseline {
 public:
  GridBaseline(const GridSpec& spec, const std::optional<Vehicle>& vehicle)
      : costs_(spec, vehicle),
        resolution_(spec.resolution),
        vertices_(spec.cells.size(), kNoVertex) {
    for (int y = 0; y < costs_.height(); ++y) {
      for (int x = 0; x < costs_.width(); ++x) {
        if (costs_.at(x, y) == kClosed) continue;
        GetCellVertex({x, y}) = cells_.size();
        cells_.push_back({x, y});
      }
    }
    ArcList arcs;
    for (const Cell from : cells_) {
      for (int i = 0; i < 9; ++i) {
        const Cell to{from.x + i % 3 - 1, from.y + i / 3 - 1};
        if (to == from || GetStepCost(from, to) == kClosed) continue;
        arcs.emplace_back(GetCellVertex(from), GetCellVertex(to));
      }
    }
    search_ = CsrSearch(arcs, cells_.size());
    UpdateArcCosts({0, 0, costs_.width(), costs_.height()});
  }

  std::string name() const override { return "boost-a-star"; }
  Location GetLocation(uint32_t vertex) const override {
    return {cells_[vertex]};
  }

  Answer Plan(const Location& start, const Location& goal) override {
    const Cell from = std::get<Cell>(start.place);
    const Cell to = std::get<Cell>(goal.place);
    if (costs_.at(from.x, from.y) + costs_.at(to.x, to.y) == kClosed) return {};
    return search_.AStar(
        GetCellVertex(from), GetCellVertex(to), [&](uint32_t vertex) {
          const int dx = std::abs(cells_[vertex].x - to.x);
          const int dy = std::abs(cells_[vertex].y - to.y);
          return resolution_ * (std::max(dx, dy) +
                                (std::numbers::sqrt2 - 1) * std::min(dx, dy));
        });
  }

 private:
  static constexpr uint32_t kNoVertex = UINT32_MAX;

  void Set(const Target& target, const Effect& effect) override {
    UpdateArcCosts(costs_.ExpandWindow(
        costs_.Apply(std::get<CellRect>(target), effect), 1));
  }

  uint32_t& GetCellVertex(Cell cell) {
    return vertices_[cell.y * costs_.width() + cell.x];
  }

  double GetStepCost(Cell from, Cell to) const {
    if (costs_.at(from.x, to.y) + costs_.at(to.x, from.y) == kClosed) {
      return kClosed;
    }
    const bool diagonal = from.x != to.x && from.y != to.y;
    return (costs_.at(from.x, from.y) + costs_.at(to.x, to.y)) / 2 *
           resolution_ * (diagonal ? std::numbers::sqrt2 : 1);
  }

  void UpdateArcCosts(const CellCosts::Window& window) {
    for (int y = window.y0; y < window.y1; ++y) {
      for (int x = window.x0; x < window.x1; ++x) {
        const uint32_t vertex = GetCellVertex({x, y});
        if (vertex == kNoVertex) continue;
        search_.ForEachArc(vertex, [&](uint32_t to, uint32_t, double& cost) {
          cost = GetStepCost({x, y}, cells_[to]);
        });
      }
    }
  }

  CellCosts costs_;
  double resolution_;
  std::vector<uint32_t> vertices_;
  std::vector<Cell> cells_;
  CsrSearch search_;
};

class GraphBaseline final : public Baseline {
 public:
  explicit GraphBaseline(const GraphSpec& spec)
      : ids_(spec.node_ids), edges_(spec.edges) {
    std::ranges::stable_sort(edges_, {}, &GraphSpec::Edge::from);
    ArcList arcs;
    for (const auto& edge : edges_) arcs.emplace_back(edge.from, edge.to);
    search_ = CsrSearch(arcs, ids_.size());
    for (uint32_t vertex = 0; vertex < ids_.size(); ++vertex) {
      search_.ForEachArc(vertex, [&](uint32_t, uint32_t arc, double& cost) {
        cost = edges_[arc].cost;
      });
    }
  }

  std::string name() const override { return "boost-dijkstra"; }
  Location GetLocation(uint32_t vertex) const override {
    return {NodeRef{ids_.GetName(vertex)}};
  }
  Answer Plan(const Location& start, const Location& goal) override {
    return search_.Dijkstra(GetVertex(start), GetVertex(goal));
  }

 private:
  void Set(const Target& target, const Effect& effect) override {
    const Step& step = std::get<Step>(target);
    const uint32_t end = GetVertex(step.to);
    const double factor =
        effect.kind == Effect::Kind::kFactor ? effect.value : 1;
    search_.ForEachArc(GetVertex(step.from), [&](uint32_t to, uint32_t arc,
                                                 double& cost) {
      if (to != end) return;
      cost = effect.kind == Effect::Kind::kBlocked ? kClosed
                                                   : edges_[arc].cost * factor;
    });
  }

  uint32_t GetVertex(const Location& location) const {
    return ids_.Find(std::get<NodeRef>(location.place).id).value();
  }

  const IdTable& ids_;
  // In the order of the arcs.
  std::vector<GraphSpec::Edge> edges_;
  CsrSearch search_;
};

}  // namespace

std::unique_ptr<Baseline> Baseline::Create(
    const Map& map, const std::optional<Vehicle>& vehicle) {
  if (map.grid_spec() != nullptr) {
    return std::make_unique<GridBaseline>(*map.grid_spec(), vehicle);
  }
  return std::make_unique<GraphBaseline>(*map.graph_spec());
}

void Baseline::Apply(std::span<const Change> changes) {
  for (const Change& change : changes) {
    Set(change.target, change.effect);
    changed_.push_back(change.target);
  }
}

void Baseline::ClearChanges() {
  for (const Target& target : changed_) Set(target, Effect::Clear());
  changed_.clear();
}

}  // namespace replan::bench

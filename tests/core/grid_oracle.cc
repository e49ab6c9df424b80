#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/core/oracle.h"

namespace replan {
namespace {

class GridOracle final : public Oracle {
 public:
  GridOracle(uint32_t seed, int scale) : Oracle(seed), scale_(scale) {
    // Some are wider or higher than a word of bits.
    width_ = DrawOneIn(4) ? 60 + DrawBelow(80) : 5 + DrawBelow(35);
    height_ = std::max(3, (300 + DrawBelow(600)) / width_);
    width_ *= scale;
    height_ *= scale;
    if (DrawOneIn(2)) std::swap(width_, height_);
    moves_ = DrawOneIn(2) ? Moves::kEight : static_cast<Moves>(DrawBelow(3));
    resolution_ = DrawOneIn(2) ? 1 : 0.25;
    targets_steps_ = DrawOneIn(3);
    own_.assign(size(), DrawOneIn(6) ? 3 : 1);
    const bool weighted = DrawOneIn(2);
    for (int blocks = DrawBelow(size() / 15); blocks > 0; --blocks) {
      const double cost =
          weighted && DrawOneIn(2) ? 3 + DrawBelow(4) : kInfiniteCost;
      for (const int cell : GetCells(RandomRect(DrawBelow(size()), 3)))
        own_[cell] = cost;
    }
    GridOracle::Refresh();
  }

  std::shared_ptr<const Map> MakeMap() const override {
    GridSpec spec{static_cast<uint32_t>(width_),
                  static_cast<uint32_t>(height_),
                  "",
                  CellEncoding::kCost,
                  moves_,
                  resolution_};
    for (const double cost : own_) {
      spec.cells.push_back(static_cast<char>(cost == kInfiniteCost ? 0 : cost));
    }
    return *MakeGrid(spec);
  }
  int size() const override { return width_ * height_; }
  Location GetLocation(int node) const override {
    return {Cell{node % width_, node / width_}};
  }
  bool IsOpen(int node) const override { return live_[node] < kInfiniteCost; }

  std::optional<Vehicle> RandomVehicle() override {
    vehicle_ = {.radius = DrawBelow(5) * 0.375 * resolution_,
                .inflation_radius = DrawBelow(4) * resolution_,
                .cost_scaling = 0.7 / resolution_,
                .max_speed = DrawBelow(2) * 1.5};
    Refresh();
    return vehicle_;
  }

  RouteEvaluation EvaluateRoute(const Route& route) const override {
    RouteEvaluation evaluation{{route.cells[0].y * width_ + route.cells[0].x}};
    for (size_t i = 1; i < route.cells.size(); ++i) {
      const Cell to = route.cells[i];
      if (route.algorithm == Algorithm::kThetaStar &&
          !IsStep(route.cells[i - 1], to)) {
        evaluation.cost += GetLineCost(route.cells[i - 1], to);
        evaluation.nodes.push_back(to.y * width_ + to.x);
      }
      for (int at = evaluation.nodes.back(); at != to.y * width_ + to.x;) {
        const int dx = std::clamp(to.x - at % width_, -1, 1);
        const int dy = std::clamp(to.y - at / width_, -1, 1);
        evaluation.cost += GetStepCost(at, dx, dy);
        evaluation.nodes.push_back(at += dy * width_ + dx);
      }
    }
    return evaluation;
  }

 private:
  double speed() const {
    return vehicle_.max_speed > 0 ? vehicle_.max_speed : 1;
  }
  bool CutsCorners() const {
    return moves_ == Moves::kEightCuttingCorners && vehicle_.radius == 0;
  }
  double GetLiveCost(int x, int y) const {
    const bool on_map = x >= 0 && y >= 0 && x < width_ && y < height_;
    return on_map ? live_[y * width_ + x] : kInfiniteCost;
  }
  int GetStepElement(int from, int dx, int dy) const {
    return size() + from * 9 + (dy + 1) * 3 + dx + 1;
  }

  double GetStepCost(int from, int dx, int dy) const {
    const int x = from % width_;
    const int y = from / width_;
    const bool diagonal = dx != 0 && dy != 0;
    if (diagonal && !CutsCorners() &&
        (moves_ == Moves::kFour ||
         GetLiveCost(x + dx, y) + GetLiveCost(x, y + dy) == kInfiniteCost)) {
      return kInfiniteCost;
    }
    const double length = (diagonal ? std::numbers::sqrt2 : 1) * resolution_;
    const double cost =
        length * (GetLiveCost(x, y) + GetLiveCost(x + dx, y + dy)) / 2;
    if (cost == kInfiniteCost || !targets_steps_) return cost / speed();
    const int to = from + dy * width_ + dx;
    const auto get_own_cost = [&](int cell) {
      return own_[cell] == kInfiniteCost ? 1 : own_[cell];
    };
    const auto given =
        GetOverriddenCost(GetStepElement(from, dx, dy),
                          length * (get_own_cost(from) + get_own_cost(to)) / 2);
    if (!given) return cost / speed();
    const bool as_mapped = live_[from] == own_[from] && live_[to] == own_[to];
    return (as_mapped ? *given : std::max(*given, cost)) / speed();
  }

  // Whether Theta* drove between these as grid steps, whose own changes count.
  bool IsStep(Cell a, Cell b) const {
    const int dx = std::abs(b.x - a.x);
    const int dy = std::abs(b.y - a.y);
    return dx == 0 || dy == 0 || (dx == dy && moves_ != Moves::kFour);
  }

  // Clips the line to each cell in turn.
  double GetLineCost(Cell a, Cell b) const {
    const auto inside = [](int from, int to, int cell) {
      const double first = (cell - 0.5 - from) / (to - from);
      const double second = (cell + 0.5 - from) / (to - from);
      return std::pair(std::min(first, second), std::max(first, second));
    };
    double cost = 0;
    for (int y = std::min(a.y, b.y); y <= std::max(a.y, b.y); ++y) {
      for (int x = std::min(a.x, b.x); x <= std::max(a.x, b.x); ++x) {
        const auto columns = inside(a.x, b.x, x);
        const auto rows = inside(a.y, b.y, y);
        const double share = std::min({columns.second, rows.second, 1.0}) -
                             std::max({columns.first, rows.first, 0.0});
        const bool grazes = share > -1e-9 && !CutsCorners();
        if (grazes && GetLiveCost(x, y) == kInfiniteCost) return kInfiniteCost;
        if (share > 1e-9) cost += share * GetLiveCost(x, y);
      }
    }
    return cost * std::hypot(b.x - a.x, b.y - a.y) * resolution_ / speed();
  }

  std::vector<std::pair<int, double>> GetMovesFrom(int node) const override {
    std::vector<std::pair<int, double>> moves;
    for (int offset_index = 0; offset_index < 9; ++offset_index) {
      const int dx = offset_index % 3 - 1;
      const int dy = offset_index / 3 - 1;
      const double cost =
          offset_index == 4 ? kInfiniteCost : GetStepCost(node, dx, dy);
      if (cost < kInfiniteCost)
        moves.emplace_back(node + dy * width_ + dx, cost);
    }
    return moves;
  }

  CellRect RandomRect(int near, int max_side) {
    const int x = std::clamp(near % width_ - DrawBelow(3), 0, width_ - 1);
    const int y = std::clamp(near / width_ - DrawBelow(3), 0, height_ - 1);
    return {
        x, y,
        static_cast<uint32_t>(std::min(1 + DrawBelow(max_side), width_ - x)),
        static_cast<uint32_t>(std::min(1 + DrawBelow(max_side), height_ - y))};
  }
  std::vector<int> GetCells(const CellRect& rect) const {
    std::vector<int> cells;
    cells.reserve(size_t{rect.width} * rect.height);
    for (uint32_t i = 0; i < rect.width * rect.height; ++i) {
      cells.push_back(static_cast<int>((rect.y + i / rect.width) * width_ +
                                       rect.x + i % rect.width));
    }
    return cells;
  }

  std::vector<int> GenerateTargetAndEffect(Change& change, int near) override {
    const std::vector<Effect> effects = {
        Effect::Blocked(),   Effect::Blocked(), Effect::Clear(),
        Effect::Clear(),     Effect::Factor(4), Effect::Factor(1.1),
        Effect::Factor(0.5), Effect::Cost(1),   Effect::Cost(2.5)};
    change.effect = effects[DrawBelow(static_cast<int>(effects.size()))];
    if (const auto moves = GetMovesFrom(near);
        targets_steps_ && !moves.empty() && DrawOneIn(2)) {
      const int to = moves[DrawBelow(static_cast<int>(moves.size()))].first;
      change.target = Step{GetLocation(near), GetLocation(to)};
      return {GetStepElement(near, to % width_ - near % width_,
                             to / width_ - near / width_)};
    }
    const CellRect rect = RandomRect(near, DrawOneIn(5) ? 12 * scale_ : 4);
    change.target = rect;
    return GetCells(rect);
  }

  void Refresh() override {
    std::vector<double> base_costs;
    base_costs.reserve(size());
    for (int cell = 0; cell < size(); ++cell) {
      base_costs.push_back(std::max(
          1.0, GetOverriddenCost(cell, own_[cell]).value_or(own_[cell])));
    }
    live_ = base_costs;
    if (vehicle_ == Vehicle()) return;
    for (int cell = 0; cell < size(); ++cell) {
      const int x = cell % width_;
      const int y = cell / width_;
      const int cells_to_border =
          std::min({x, y, width_ - 1 - x, height_ - 1 - y});
      if ((cells_to_border + 0.5) * resolution_ < vehicle_.radius)
        live_[cell] = kInfiniteCost;
    }
    for (int wall = 0; wall < size(); ++wall) {
      for (int offset_index = 0;
           base_costs[wall] == kInfiniteCost && offset_index < 49;
           ++offset_index) {
        const int dx = offset_index % 7 - 3;
        const int dy = offset_index / 7 - 3;
        if (GetLiveCost(wall % width_ + dx, wall / width_ + dy) ==
            kInfiniteCost)
          continue;
        double& cost = live_[wall + dy * width_ + dx];
        const double metres = std::hypot(dx, dy) * resolution_;
        const double edge_metres =
            resolution_ * std::hypot(std::max(std::abs(dx) - 0.5, 0.0),
                                     std::max(std::abs(dy) - 0.5, 0.0));
        if (edge_metres < vehicle_.radius) {
          cost = kInfiniteCost;
        } else if (metres <= vehicle_.inflation_radius) {
          const double level =
              std::floor(252 * std::exp(-*vehicle_.cost_scaling *
                                        (metres - vehicle_.radius)));
          cost = std::max(cost, 1 + level / 252);
        }
      }
    }
  }

  int scale_;
  int width_;
  int height_;
  Moves moves_;
  double resolution_;
  bool targets_steps_;
  Vehicle vehicle_;
  std::vector<double> own_;
  std::vector<double> live_;
};

}  // namespace

std::unique_ptr<Oracle> Oracle::RandomGrid(uint32_t seed, int scale) {
  return std::make_unique<GridOracle>(seed, scale);
}

}  // namespace replan

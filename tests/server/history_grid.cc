// The reference model of a grid.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <numbers>
#include <optional>
#include <utility>
#include <vector>

#include "tests/server/history_model.h"

namespace replan::server_test::history {
namespace {

// Converts between cell indices, columns and rows, and metres. The yaw is 0.
struct GridGeometry {
  explicit GridGeometry(const v1::Grid& grid)
      : width(static_cast<int>(grid.width())),
        height(static_cast<int>(grid.height())),
        resolution(grid.resolution()),
        origin(ToVector(grid.origin())) {}

  // -1 if the cell is off the grid.
  int GetIndex(int x, int y) const {
    return x >= 0 && x < width && y >= 0 && y < height ? y * width + x : -1;
  }
  Vector2 GetCentre(int cell) const {
    const int row = cell / width;
    return {origin.x + (cell % width + 0.5) * resolution,
            origin.y + (row + 0.5) * resolution};
  }
  int FindCell(Vector2 point) const {
    return GetIndex(
        static_cast<int>(std::floor((point.x - origin.x) / resolution)),
        static_cast<int>(std::floor((point.y - origin.y) / resolution)));
  }
  // The cell that was at (x, y) when the grid's origin was `stated_origin`.
  int FindStatedCell(int x, int y, Vector2 stated_origin) const {
    return FindCell({stated_origin.x + (x + 0.5) * resolution,
                     stated_origin.y + (y + 0.5) * resolution});
  }
  int FindLocation(const v1::Location& location, Vector2 stated_origin) const {
    if (location.has_point()) return FindCell(ToVector(location.point()));
    if (!location.has_cell()) return -1;
    return FindStatedCell(location.cell().x(), location.cell().y(),
                          stated_origin);
  }

  // Whether the polygon overlaps the cell's interior.
  bool OverlapsCell(const std::vector<Vector2>& polygon, int cell) const {
    const Vector2 centre = GetCentre(cell);
    const double half = resolution * (0.5 - kEpsilon);
    const std::vector<Vector2> square = {{centre.x - half, centre.y - half},
                                         {centre.x + half, centre.y - half},
                                         {centre.x + half, centre.y + half},
                                         {centre.x - half, centre.y + half}};
    for (size_t i = 0; i < polygon.size(); ++i) {
      if (ClipSegment(polygon[i], polygon[(i + 1) % polygon.size()], square)) {
        return true;
      }
    }
    return ClipSegment(centre, centre, polygon).has_value();
  }

  std::vector<int> GetCoveredCells(const v1::Change& change,
                                   Vector2 stated_origin) const {
    std::vector<int> cells;
    if (change.has_cells()) {
      const v1::CellRect& rect = change.cells();
      for (int y = 0; std::cmp_less(y, std::max(rect.height(), 1U)); ++y) {
        for (int x = 0; std::cmp_less(x, std::max(rect.width(), 1U)); ++x) {
          const int cell =
              FindStatedCell(rect.x() + x, rect.y() + y, stated_origin);
          if (cell >= 0) cells.push_back(cell);
        }
      }
    } else if (change.has_area()) {
      const std::vector<Vector2> polygon = GetCorners(change.area());
      const auto [left, right] = std::ranges::minmax(polygon, {}, &Vector2::x);
      const auto [bottom, top] = std::ranges::minmax(polygon, {}, &Vector2::y);
      for (int cell = 0; cell < width * height; ++cell) {
        const Vector2 centre = GetCentre(cell);
        if (centre.x > left.x - resolution && centre.x < right.x + resolution &&
            centre.y > bottom.y - resolution && centre.y < top.y + resolution &&
            OverlapsCell(polygon, cell)) {
          cells.push_back(cell);
        }
      }
    }
    return cells;
  }

  // The step's two cells, if both are on the grid.
  std::optional<std::pair<int, int>> FindStep(const v1::Step& step,
                                              Vector2 stated_origin) const {
    const int from = FindLocation(step.from(), stated_origin);
    const int to = FindLocation(step.to(), stated_origin);
    if (from < 0 || to < 0) return std::nullopt;
    return std::pair(from, to);
  }

  int width;
  int height;
  double resolution;
  Vector2 origin;
};

struct CellState {
  double own_cost = 1;
  double cost = 1;
  // A wall or a blocked cell, from which inflation spreads.
  bool is_obstacle = false;
  // An obstacle, or unknown space that the vehicle may not enter.
  bool is_closed = false;
  // Whether the vehicle's centre may be here, given its radius.
  bool is_drivable = false;
};

class GridModel final : public CostModel {
 public:
  GridModel(const Layout& layout, const Layers& layers,
            const v1::Vehicle& vehicle)
      : CostModel(static_cast<int>(layout.grid().cells().size())),
        geometry_(layout.grid()),
        radius_(vehicle.radius()),
        cells_(node_count()) {
    EvaluateCells(layout.grid(), layers, vehicle.allow_unknown());
    ApplyRadius();
    ApplyInflation(vehicle);
    AddMoves(layout.moves(), layers, vehicle);
  }

  bool IsGrid() const override { return true; }
  bool IsNodeOpen(int node) const override { return cells_[node].is_drivable; }

  Positions ResolveLocation(const v1::Location& location) const override {
    const int cell = geometry_.FindLocation(location, geometry_.origin);
    return cell < 0 ? Positions() : Positions{{.node = cell}};
  }

  v1::Location ToLocation(const Position& position) const override {
    v1::Location location;
    location.mutable_cell()->set_x(position.node % geometry_.width);
    location.mutable_cell()->set_y(position.node / geometry_.width);
    return location;
  }

  Vector2 GetCoordinates(const Position& position) const override {
    return geometry_.GetCentre(position.node);
  }

  Path ParseRoute(const v1::Route& route) const override {
    RequireThat(route.cells_size() > 0, "the route has no cells");
    int x = route.cells(0).x();
    int y = route.cells(0).y();
    Path path{{.node = geometry_.GetIndex(x, y)}, {}};
    for (const v1::Cell& corner : route.cells()) {
      const int dx = corner.x() - x;
      const int dy = corner.y() - y;
      RequireThat(geometry_.GetIndex(corner.x(), corner.y()) >= 0 &&
                      (dx == 0 || dy == 0 || std::abs(dx) == std::abs(dy)),
                  "no straight run leads to (", corner.x(), ", ", corner.y(),
                  ")");
      while (x != corner.x() || y != corner.y()) {
        const std::vector<int>& moves = outgoing_arcs(geometry_.GetIndex(x, y));
        x += std::clamp(dx, -1, 1);
        y += std::clamp(dy, -1, 1);
        const auto move =
            std::ranges::find(moves, geometry_.GetIndex(x, y),
                              [&](int arc) { return arcs()[arc].to; });
        RequireThat(move != moves.end(), "no move leads to (", x, ", ", y, ")");
        path.traversals.push_back({*move, {}});
      }
    }
    return path;
  }

  void CheckClearance(const Path& path) const override {
    constexpr int kSamplesPerMove = 4;
    if (radius_ == 0) return;
    CheckPointClearance(GetCoordinates(path.start));
    for (const Traversal& traversal : path.traversals) {
      const Arc& arc = arcs()[traversal.arc];
      for (double sample = 1; sample <= kSamplesPerMove; ++sample) {
        CheckPointClearance(InterpolatePoint(geometry_.GetCentre(arc.from),
                                             geometry_.GetCentre(arc.to),
                                             sample / kSamplesPerMove));
      }
    }
  }

 private:
  void EvaluateCells(const v1::Grid& grid, const Layers& layers,
                     bool allow_unknown) {
    const bool is_costmap = grid.encoding() == v1::CELL_ENCODING_COSTMAP;
    const auto get_byte = [&](int cell) {
      return static_cast<uint8_t>(grid.cells()[cell]);
    };
    const auto is_wall = [&](int cell) {
      return is_costmap ? get_byte(cell) == 253 || get_byte(cell) == 254
                        : get_byte(cell) == 0;
    };
    for (int cell = 0; cell < node_count(); ++cell) {
      if (is_wall(cell)) continue;
      cells_[cell].own_cost =
          is_costmap ? 1 + get_byte(cell) / 252.0 : get_byte(cell);
    }
    std::vector<CombinedEffect> effects(node_count());
    for (const auto& [key, changes] : layers) {
      std::map<int, const v1::Change*> last_changes;
      for (const StatedChange* stated : changes) {
        for (const int cell :
             geometry_.GetCoveredCells(stated->change, stated->origin)) {
          last_changes[cell] = &stated->change;
        }
      }
      for (const auto& [cell, change] : last_changes) {
        effects[cell].AddChange(*change, cells_[cell].own_cost);
      }
    }
    for (int cell = 0; cell < node_count(); ++cell) {
      CellState& state = cells_[cell];
      const bool is_unknown = is_costmap && get_byte(cell) == 255;
      state.cost = std::max(1.0, effects[cell].GetCost(state.own_cost));
      state.is_obstacle = !effects[cell].IsOpen(!is_wall(cell));
      state.is_closed = state.is_obstacle ||
                        !effects[cell].IsOpen(!is_unknown || allow_unknown);
    }
  }

  // Calls `visit(neighbour, dx, dy)` for each cell within `range` columns and
  // rows. `neighbour` is -1 off the grid.
  template <typename Visit>
  void ForEachNeighbour(int cell, int range, const Visit& visit) const {
    for (int dy = -range; dy <= range; ++dy) {
      for (int dx = -range; dx <= range; ++dx) {
        visit(geometry_.GetIndex(cell % geometry_.width + dx,
                                 cell / geometry_.width + dy),
              dx, dy);
      }
    }
  }

  void ApplyRadius() {
    const double radius = radius_ / geometry_.resolution;
    const int range = static_cast<int>(std::lround(radius));
    for (int cell = 0; cell < node_count(); ++cell) {
      bool& is_drivable = cells_[cell].is_drivable;
      is_drivable = !cells_[cell].is_closed;
      ForEachNeighbour(cell, range, [&](int neighbour, int dx, int dy) {
        if ((neighbour < 0 || cells_[neighbour].is_closed) &&
            std::hypot(std::max(0.0, std::abs(dx) - 0.5),
                       std::max(0.0, std::abs(dy) - 0.5)) < radius - kEpsilon) {
          is_drivable = false;
        }
      });
    }
  }

  void ApplyInflation(const v1::Vehicle& vehicle) {
    if (vehicle.inflation_radius() <= radius_) return;
    const int range = static_cast<int>(std::ceil(
        vehicle.inflation_radius() / geometry_.resolution - kEpsilon));
    const double scaling =
        vehicle.has_cost_scaling() ? vehicle.cost_scaling() : 10;
    for (int cell = 0; cell < node_count(); ++cell) {
      if (!cells_[cell].is_obstacle) continue;
      ForEachNeighbour(cell, range, [&](int neighbour, int dx, int dy) {
        if (neighbour < 0 || dx * dx + dy * dy > range * range) return;
        const double gap = std::hypot(dx, dy) * geometry_.resolution - radius_;
        const double level = std::floor(252 * std::exp(-scaling * gap));
        cells_[neighbour].cost =
            std::max(cells_[neighbour].cost, 1 + level / 252);
      });
    }
  }

  double GetMoveCost(int from, int to, double CellState::*cost) const {
    const bool is_diagonal = from % geometry_.width != to % geometry_.width &&
                             from / geometry_.width != to / geometry_.width;
    return (is_diagonal ? std::numbers::sqrt2 : 1) * geometry_.resolution *
           (cells_[from].*cost + cells_[to].*cost) / 2;
  }

  // The cost that changes give to each step, by its two cells.
  std::map<std::pair<int, int>, double> EvaluateSteps(
      const Layers& layers) const {
    std::map<std::pair<int, int>, double> costs;
    for (const auto& [key, changes] : layers) {
      std::map<std::pair<int, int>, const v1::Change*> last_changes;
      for (const StatedChange* stated : changes) {
        if (!stated->change.has_step()) continue;
        if (const auto step =
                geometry_.FindStep(stated->change.step(), stated->origin)) {
          last_changes[*step] = &stated->change;
        }
      }
      for (const auto& [step, change] : last_changes) {
        if (change->clear()) continue;
        CombinedEffect effect;
        effect.AddChange(*change, GetMoveCost(step.first, step.second,
                                              &CellState::own_cost));
        costs[step] = std::max(
            costs[step], effect.IsBlocked() ? kInfinity : effect.GetCost(0));
      }
    }
    return costs;
  }

  void AddMoves(v1::Moves moves, const Layers& layers,
                const v1::Vehicle& vehicle) {
    const auto step_costs = EvaluateSteps(layers);
    const bool cuts_corners =
        moves == v1::MOVES_EIGHT_CUTTING_CORNERS && radius_ == 0;
    const double speed = vehicle.max_speed() > 0 ? vehicle.max_speed() : 1;
    const auto is_repriced = [&](int cell) {
      return std::abs(cells_[cell].cost - cells_[cell].own_cost) > kEpsilon;
    };
    for (int from = 0; from < node_count(); ++from) {
      ForEachNeighbour(from, 1, [&](int to, int dx, int dy) {
        const bool is_diagonal = dx != 0 && dy != 0;
        if (to < 0 || to == from || (is_diagonal && moves == v1::MOVES_FOUR)) {
          return;
        }
        double cost = GetMoveCost(from, to, &CellState::cost);
        if (const auto step = step_costs.find({from, to});
            step != step_costs.end()) {
          // A change to either cell counts as another layer.
          cost = is_repriced(from) || is_repriced(to)
                     ? std::max(cost, step->second)
                     : step->second;
        }
        const bool is_open = IsNodeOpen(from) && IsNodeOpen(to) &&
                             (!is_diagonal || cuts_corners ||
                              (IsNodeOpen(from + dx) && IsNodeOpen(to - dx)));
        AddArc({from, to, is_open ? cost / speed : kInfinity});
      });
    }
  }

  void CheckPointClearance(Vector2 point) const {
    const double side = geometry_.resolution;
    const double x = point.x - geometry_.origin.x;
    const double y = point.y - geometry_.origin.y;
    double clearance = std::min(
        {x, y, geometry_.width * side - x, geometry_.height * side - y});
    const int range = static_cast<int>(radius_ / side) + 2;
    ForEachNeighbour(geometry_.FindCell(point), range, [&](int cell, int, int) {
      if (cell < 0 || !cells_[cell].is_closed) return;
      const Vector2 centre = geometry_.GetCentre(cell);
      const Vector2 nearest = {
          std::clamp(point.x, centre.x - side / 2, centre.x + side / 2),
          std::clamp(point.y, centre.y - side / 2, centre.y + side / 2)};
      clearance = std::min(clearance, GetDistance(point, nearest));
    });
    RequireThat(clearance >= radius_ - kEpsilon, "the point (", point.x, ", ",
                point.y, ") has a clearance of ", clearance,
                " m, less than the radius of ", radius_);
  }

  GridGeometry geometry_;
  double radius_;
  std::vector<CellState> cells_;
};

}  // namespace

std::unique_ptr<CostModel> EvaluateGrid(const Layout& layout,
                                        const Layers& layers,
                                        const v1::PlanOptions& options) {
  return std::make_unique<GridModel>(layout, layers, options.vehicle());
}

TargetMatch MatchGridTarget(const Layout& layout, const v1::Change& change) {
  const GridGeometry geometry(layout.grid());
  if (change.has_step()) {
    const auto step = geometry.FindStep(change.step(), geometry.origin);
    if (!step) return {};
    // A shift of the grid can separate a cell from a point that was beside it.
    const double length = GetDistance(geometry.GetCentre(step->first),
                                      geometry.GetCentre(step->second)) /
                          geometry.resolution;
    const bool exists =
        length > 0 && length < (layout.moves() == v1::MOVES_FOUR ? 1.1 : 1.5);
    return {exists ? 1 : 0, exists};
  }
  const size_t count = geometry.GetCoveredCells(change, geometry.origin).size();
  const size_t required_count = size_t{std::max(change.cells().width(), 1U)} *
                                std::max(change.cells().height(), 1U);
  return {static_cast<int>(count), count >= required_count};
}

}  // namespace replan::server_test::history

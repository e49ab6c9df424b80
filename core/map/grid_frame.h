#ifndef REPLAN_CORE_MAP_GRID_FRAME_H_
#define REPLAN_CORE_MAP_GRID_FRAME_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/map/map.h"
#include "core/model/geometry.h"

namespace replan {

// The level of an area, or of a step's points, that represents cells of an
// earlier frame of the grid. Such an area neither opens a cell that it covers
// only partly, nor clears a closure from it.
inline constexpr char kCellsLevel[] = "(cells)";

// The transform from a grid's cell coordinates to metres. Cell coordinates
// count from the outer corner of cell (0, 0).
struct GridFrame {
  Point ConvertToMetres(Point cells) const {
    const double cos = resolution * std::cos(yaw);
    const double sin = resolution * std::sin(yaw);
    return {origin.x + cos * cells.x - sin * cells.y,
            origin.y + sin * cells.x + cos * cells.y};
  }
  Point ConvertToCells(Point metres) const {
    const double x = (metres.x - origin.x) / resolution;
    const double y = (metres.y - origin.y) / resolution;
    return {x * std::cos(yaw) + y * std::sin(yaw),
            y * std::cos(yaw) - x * std::sin(yaw)};
  }
  bool operator==(const GridFrame&) const = default;

  double resolution = 1;
  Point origin;
  double yaw = 0;
};

// Unset for a graph.
inline std::optional<GridFrame> GetGridFrame(const Map& map) {
  const GridSpec* grid = map.grid_spec();
  if (grid == nullptr) return std::nullopt;
  return GridFrame{grid->resolution, grid->origin, grid->yaw};
}

// One past the last column, and row. A size of 0 means 1.
inline int64_t GetEndX(const CellRect& rect) {
  return int64_t{rect.x} + std::max(rect.width, 1U);
}
inline int64_t GetEndY(const CellRect& rect) {
  return int64_t{rect.y} + std::max(rect.height, 1U);
}

// In cell coordinates.
inline std::vector<Point> GetCorners(const CellRect& rect) {
  const auto left = static_cast<double>(rect.x);
  const auto bottom = static_cast<double>(rect.y);
  const auto right = static_cast<double>(GetEndX(rect));
  const auto top = static_cast<double>(GetEndY(rect));
  return {{left, bottom}, {right, bottom}, {right, top}, {left, top}};
}

// Unset if they share no cell.
inline std::optional<CellRect> IntersectRects(const CellRect& a,
                                              const CellRect& b) {
  const int32_t x = std::max(a.x, b.x);
  const int32_t y = std::max(a.y, b.y);
  const int64_t width = std::min(GetEndX(a), GetEndX(b)) - x;
  const int64_t height = std::min(GetEndY(a), GetEndY(b)) - y;
  if (width <= 0 || height <= 0) return std::nullopt;
  return CellRect{x, y, static_cast<uint32_t>(width),
                  static_cast<uint32_t>(height)};
}

// These two take null for a graph, which has no cells.
inline std::optional<CellRect> ClipRect(const CellRect& rect,
                                        const GridSpec* grid) {
  if (grid == nullptr) return std::nullopt;
  return IntersectRects(rect, {0, 0, grid->width, grid->height});
}
inline bool IsWithinGrid(const CellRect& rect, const GridSpec* grid) {
  return grid != nullptr && rect.x >= 0 && rect.y >= 0 &&
         GetEndX(rect) <= grid->width && GetEndY(rect) <= grid->height;
}

}  // namespace replan

#endif  // REPLAN_CORE_MAP_GRID_FRAME_H_

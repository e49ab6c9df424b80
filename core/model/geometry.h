#ifndef REPLAN_CORE_MODEL_GEOMETRY_H_
#define REPLAN_CORE_MODEL_GEOMETRY_H_

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace replan {

// Column x and row y of a grid, from 0.
struct Cell {
  int32_t x = 0;
  int32_t y = 0;
  bool operator==(const Cell&) const = default;
};

// Metres in the map's frame. A cell's position is its centre.
struct Point {
  double x = 0;
  double y = 0;
  bool operator==(const Point&) const = default;
};

inline double Distance(Point a, Point b) {
  return std::sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

struct CellRect {
  int32_t x = 0;
  int32_t y = 0;
  uint32_t width = 1;
  uint32_t height = 1;
  bool operator==(const CellRect&) const = default;
};

// Every cell, or every edge, that the polygon touches.
struct Area {
  std::vector<Point> corners;
  std::string level;
  bool operator==(const Area&) const = default;
};

}  // namespace replan

#endif  // REPLAN_CORE_MODEL_GEOMETRY_H_

#ifndef REPLAN_CORE_MAP_GRID_SPEC_H_
#define REPLAN_CORE_MAP_GRID_SPEC_H_

#include <cstdint>
#include <string>

#include "core/model/geometry.h"

namespace replan {

// Numbered as in the gRPC API.
enum class CellEncoding : uint8_t {
  kUnspecified = 0,
  // 0 is a wall; 1 to 255 is the cell's cost.
  kCost,
  // 0 free, 1 to 98 costly, 99 and 100 a wall, 255 unknown.
  kOccupancy,
  // 0 free, 1 to 252 costly, 253 and 254 a wall, 255 unknown.
  kCostmap,
};

// Numbered as in the gRPC API.
enum class Moves : uint8_t {
  // A diagonal needs both cells beside it to be passable.
  kEight = 0,
  kFour,
  kEightCuttingCorners,
};

struct GridSpec {
  uint32_t width = 0;
  uint32_t height = 0;
  // width * height bytes, row by row from y = 0.
  std::string cells;
  CellEncoding encoding = CellEncoding::kUnspecified;
  Moves moves = Moves::kEight;
  // Metres per cell.
  double resolution = 1;
  // The outer corner of cell (0, 0), and the rotation about it in radians.
  Point origin;
  double yaw = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_MAP_GRID_SPEC_H_

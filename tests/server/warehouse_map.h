#ifndef REPLAN_TESTS_SERVER_WAREHOUSE_MAP_H_
#define REPLAN_TESTS_SERVER_WAREHOUSE_MAP_H_

#include <cstddef>
#include <string>

#include "tests/server/harness.h"

namespace replan::server_test {

// A square grid of 5 cm cells: shelves of 9 x 0.5 m between aisles of 2 m,
// inside an open margin of 4 m.
inline v1::CreateMapRequest MakeWarehouseMap(size_t side) {
  constexpr size_t kMargin = 80;
  v1::CreateMapRequest request = MakeGridMap(".");
  request.clear_moves();
  v1::Grid& grid = *request.mutable_grid();
  grid.set_width(side);
  grid.set_height(side);
  grid.set_resolution(0.05);
  std::string& cells = *grid.mutable_cells();
  cells.assign(side * side, 1);
  for (size_t y = kMargin; y < side - kMargin; ++y) {
    for (size_t x = kMargin; y % 50 < 10 && x < side - kMargin; ++x) {
      if (x % 220 < 180) cells[y * side + x] = 0;
    }
  }
  return request;
}

}  // namespace replan::server_test

#endif  // REPLAN_TESTS_SERVER_WAREHOUSE_MAP_H_

#include "bench/sizes.h"

#include <cmath>

namespace replan::bench {

Site::Site(const InputSize& size)
    : corner{Cell{5, 5}},
      far_corner{Cell{size.grid_side - 6, size.grid_side - 6}},
      nearby{Cell{25, 5}} {
  Random random(1);
  grid = GenerateWarehouse(size.grid_side, size.grid_side, 10, random);
  const std::vector<Cell> cells =
      SampleCells(grid, 2 * size.count + size.matrix_goals, random);
  auto cell = cells.begin();
  for (int i = 0; i < size.count; ++i, ++cell) {
    scattered.push_back(
        {"scattered", CellRect{cell->x, cell->y}, Effect::Factor(3)});
  }
  for (int i = 0; i < size.count; ++i) starts.push_back({*cell++});
  while (cell != cells.end()) goals.push_back({*cell++});
  const auto side = static_cast<uint32_t>(size.grid_side / std::sqrt(10));
  const int offset = (size.grid_side - static_cast<int>(side)) / 2;
  tenth = {offset, offset, side, side};
}

}  // namespace replan::bench

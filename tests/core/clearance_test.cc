#include <algorithm>
#include <random>
#include <vector>

#include "core/costs/inflation.h"
#include "core/model/limits.h"
#include "gtest/gtest.h"

namespace replan {
namespace {

// The largest reaches need all 16 bits of a stored squared distance.
TEST(ClearanceTest, IsExactUpToAnyReach) {
  std::mt19937 random(4);
  const GridShape shape(330, 290);
  for (const int reach : {0, 1, 23, 181, limits::kInflationCells}) {
    PagedArray<Weight> base_weights(shape.node_limit(), kUnitWeight);
    std::vector<Cell> walls(3);
    for (Cell& wall : walls) {
      wall = {static_cast<int>(random() % 70), static_cast<int>(random() % 70)};
      base_weights.Mutable(shape.GetNode(wall)) = kWall;
    }
    const Box box{7, 3, 329, 280};
    const Clearance clearance(shape, base_weights, box, reach);
    for (int y = box.y0; y <= box.y1; ++y) {
      for (int x = box.x0; x <= box.x1; ++x) {
        int least = (reach + 1) * (reach + 1);
        for (const Cell wall : walls) {
          least = std::min(
              least, (wall.x - x) * (wall.x - x) + (wall.y - y) * (wall.y - y));
        }
        ASSERT_EQ(clearance.GetSquaredDistance({x, y}), least)
            << "reach " << reach << " at " << x << ", " << y;
      }
    }
  }
}

}  // namespace
}  // namespace replan

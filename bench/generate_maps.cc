#include "bench/generate_maps.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "bench/cell_costs.h"
#include "bench/measure.h"
#include "core/map/graph_builder.h"

namespace replan::bench {
namespace {

GridSpec MakeOpenGrid(int width, int height) {
  return {.width = static_cast<uint32_t>(width),
          .height = static_cast<uint32_t>(height),
          .cells = std::string(static_cast<size_t>(width) * height, 1),
          .encoding = CellEncoding::kCost};
}

void AddWall(GridSpec& spec, int x, int y, int width, int height) {
  width = std::min<int>(width, spec.width - x);
  for (int row = y; row < std::min<int>(y + height, spec.height); ++row) {
    std::fill_n(&spec.cells[row * spec.width + x], width, 0);
  }
}

}  // namespace

GridSpec GenerateWarehouse(int width, int height, int aisle, Random& random) {
  GridSpec spec = MakeOpenGrid(width, height);
  spec.resolution = 2.0 / aisle;
  AddWall(spec, 0, 0, width, 1);
  AddWall(spec, 0, height - 1, width, 1);
  AddWall(spec, 0, 0, 1, height);
  AddWall(spec, width - 1, 0, 1, height);
  const int margin = aisle + 1;
  const int pallet = std::max(aisle / 3, 1);
  for (int y = margin; y + 2 * aisle < height - margin; y += 2 * aisle) {
    for (int x = margin; x < width - margin - aisle;) {
      const int length = std::min(random.DrawInteger(4 * aisle, 12 * aisle),
                                  width - margin - x);
      AddWall(spec, x, y, length, aisle);
      if (random.DrawInteger(0, 2) == 0) {
        AddWall(spec, x + random.DrawInteger(0, length - pallet), y + aisle,
                pallet, pallet);
      }
      x += length + aisle;
    }
  }
  return spec;
}

GridSpec GenerateHall(int width, int height, Random& random) {
  GridSpec spec = MakeOpenGrid(width, height);
  const int largest = std::max(std::min(width, height) / 16, 1);
  for (int covered = 0; covered < width * height / 4;) {
    const int block_width = random.DrawInteger(1, largest);
    const int block_height = random.DrawInteger(1, largest);
    const int x = random.DrawInteger(0, width - 1);
    AddWall(spec, x, random.DrawInteger(0, height - 1), block_width,
            block_height);
    covered += block_width * block_height;
  }
  return spec;
}

std::shared_ptr<const Map> GenerateLanes(int side, Random& random) {
  std::vector<Point> points;
  points.reserve(side * side);
  for (int i = 0; i < side * side; ++i) {
    const int x = i % side * 100 + random.DrawInteger(-30, 30);
    const int y = i / side * 100 + random.DrawInteger(-30, 30);
    points.push_back({x / 10.0, y / 10.0});
  }
  std::vector<GraphSpec::Edge> edges;
  const auto join = [&](uint32_t a, uint32_t b, int street) {
    const bool fast = street % 10 == 0 || street == side - 1;
    const double cost =
        std::hypot(points[a].x - points[b].x, points[a].y - points[b].y) *
        (fast ? 1 : random.DrawInteger(150, 250) / 100.0);
    if (fast || street % 2 == 0) edges.push_back({a, b, cost});
    if (fast || street % 2 == 1) edges.push_back({b, a, cost});
  };
  for (int i = 0; i < side * side; ++i) {
    if (i % side + 1 < side) join(i, i + 1, i / side);
    if (i / side + 1 < side) join(i, i + side, i % side);
  }
  return CheckOk(GraphBuilder::BuildNumbered(0, side * side, std::move(points),
                                             std::move(edges)));
}

std::vector<Cell> SampleCells(const GridSpec& spec, int count, Random& random,
                              const std::optional<Vehicle>& vehicle) {
  const CellCosts costs(spec, vehicle);
  std::vector<bool> seen(spec.cells.size());
  std::vector<Cell> largest;
  std::vector<Cell> part;
  const auto reach = [&](int x, int y) {
    if (std::isinf(costs.at(x, y)) || seen[y * spec.width + x]) return;
    seen[y * spec.width + x] = true;
    part.push_back({x, y});
  };
  for (int i = 0; i < costs.width() * costs.height(); ++i) {
    part.clear();
    reach(i % costs.width(), i / costs.width());
    // The loop appends to the component as it iterates.
    for (size_t next = 0; next < part.size(); ++next) {
      const auto [x, y] = part[next];
      reach(x - 1, y);
      reach(x + 1, y);
      reach(x, y - 1);
      reach(x, y + 1);
    }
    if (part.size() > largest.size()) largest.swap(part);
  }
  if (largest.empty()) Fail("the map has no floor");
  std::vector<Cell> cells(count);
  for (Cell& cell : cells) cell = random.DrawItem(largest);
  return cells;
}

}  // namespace replan::bench

// Measures routes against the squares of obstacle cells.

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "core/planner/catalog.h"
#include "gtest/gtest.h"
#include "tests/core/small_maps.h"

namespace replan {
namespace {

struct RandomObstacles {
  RandomObstacles(int width, int height, int count, std::mt19937& random)
      : spec(MakeOpenGrid(width, height)) {
    spec.encoding = CellEncoding::kOccupancy;
    std::ranges::fill(spec.cells, 0);
    for (int i = 0; i < count; ++i) {
      const Cell cell{static_cast<int>(random() % width),
                      static_cast<int>(random() % height)};
      spec.cells[cell.y * width + cell.x] =
          static_cast<char>(i % 3 == 2 ? 255 : 100);
      cells.push_back(cell);
    }
  }

  // To the nearest wall, unknown cell or border.
  double MeasureClearance(Point point) const {
    double least = std::min(
        {point.x, point.y, spec.width - point.x, spec.height - point.y});
    for (const Cell cell : cells) {
      least = std::min(
          least,
          Distance(point, {std::clamp<double>(point.x, cell.x, cell.x + 1),
                           std::clamp<double>(point.y, cell.y, cell.y + 1)}));
    }
    return least;
  }

  GridSpec spec;
  std::vector<Cell> cells;
};

TEST(RadiusTest, ClosesExactlyTheCellsThatAreTooNear) {
  std::mt19937 random(1);
  for (const double radius :
       {0.2, 0.5, 0.51, 0.71, 1.5, 2.2, 9.0, 33.3, 70.5}) {
    const RandomObstacles obstacles(330, 290, radius < 20 ? 40 : 3, random);
    const LiveMapPtr map = MakeLiveGrid(obstacles.spec);
    const auto snapshot =
        (*map->GetCostCache(Vehicle{.radius = radius}))->GetLatestSnapshot();
    for (int y = 0; y < 290; ++y) {
      for (int x = 0; x < 330; ++x) {
        ASSERT_EQ(
            snapshot->field->IsNodeOpen(map->map()->Locate(At(x, y))->nodes[0]),
            obstacles.MeasureClearance({x + 0.5, y + 0.5}) >= radius)
            << "radius " << radius << " at " << x << ", " << y;
      }
    }
  }
}

TEST(RadiusTest, NoPointOfAnyRouteIsTooNear) {
  std::mt19937 random(2);
  int route_count = 0;
  for (int trial = 0; trial < 60; ++trial) {
    RandomObstacles obstacles(30, 30, 25, random);
    obstacles.spec.moves = static_cast<Moves>(trial % 3);
    const LiveMapPtr map = MakeLiveGrid(obstacles.spec);
    const Vehicle vehicle{.radius =
                              0.1 + static_cast<double>(random() % 14) / 10};
    for (const AlgorithmInfo& info : ListAlgorithms()) {
      const Route route =
          MakePlanner(map, {At(2, 3),
                            {At(27, 22)},
                            {},
                            {},
                            PlanOptions{.algorithm = info.algorithm,
                                        .vehicle = vehicle}})
              ->Plan();
      route_count += route.outcome == Outcome::kFound ? 1 : 0;
      for (size_t i = 1; i < route.points.size(); ++i) {
        const Point from = route.points[i - 1];
        const Point to = route.points[i];
        const int sample_count =
            8 * static_cast<int>(
                    std::max(std::abs(to.x - from.x), std::abs(to.y - from.y)));
        for (int sample = 0; sample <= sample_count; ++sample) {
          const double share = 1.0 * sample / sample_count;
          ASSERT_GE(
              obstacles.MeasureClearance({std::lerp(from.x, to.x, share),
                                          std::lerp(from.y, to.y, share)}),
              vehicle.radius - 1e-9)
              << info.name << " in trial " << trial;
        }
      }
    }
  }
  EXPECT_GT(route_count, 300);
}

}  // namespace
}  // namespace replan

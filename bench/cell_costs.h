#ifndef REPLAN_BENCH_CELL_COSTS_H_
#define REPLAN_BENCH_CELL_COSTS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/map/grid_spec.h"
#include "core/model/change.h"
#include "core/model/options.h"

namespace replan::bench {

// Each cell's cost for a vehicle under one layer of changes, computed in
// floating point and independently of the planning library, to verify it.
// Supports cost grids, and occupancy grids of free, wall and unknown cells.
class CellCosts {
 public:
  // The half-open rectangle [x0, x1) x [y0, y1).
  struct Window {
    int x0, y0, x1, y1;
  };

  explicit CellCosts(const GridSpec& spec,
                     const std::optional<Vehicle>& vehicle = {});

  int width() const { return width_; }
  int height() const { return height_; }
  // Infinity if the cell is impassable or outside the map.
  double at(int x, int y) const;

  // Blocks, scales or clears cells. Returns those whose cost may have changed.
  Window Apply(const CellRect& rect, const Effect& effect);
  Window ExpandWindow(const Window& window, int margin) const;

 private:
  bool IsObstacle(int x, int y) const;
  void Refresh(const Window& window);
  // By the distance to the edge of a wall, of unknown space or of the map.
  void CloseCellsWithinRadius(const Window& window);
  void InflateAround(int x, int y, const Window& window);

  int width_;
  int height_;
  // Infinity for a wall, and NaN for unknown space.
  std::vector<float> own_;
  std::vector<float> changed_;
  std::vector<float> costs_;
  // How many cells an obstacle's influence extends, and the cost that it gives
  // at each squared distance.
  int reach_ = 0;
  std::vector<float> inflation_;
  // In cells.
  double radius_ = 0;
};

}  // namespace replan::bench

#endif  // REPLAN_BENCH_CELL_COSTS_H_

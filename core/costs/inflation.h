#ifndef REPLAN_CORE_COSTS_INFLATION_H_
#define REPLAN_CORE_COSTS_INFLATION_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/paged_array.h"
#include "core/map/map.h"
#include "core/map/weight.h"

namespace replan {

// How far each cell of a box is from the nearest wall or blocked cell, centre
// to centre. Neither unknown space nor the map's edge counts as one.
class Clearance {
 public:
  // Exact up to `reach` cells; greater distances are only known to exceed it.
  Clearance(const GridShape& shape, const PagedArray<Weight>& base_weights,
            const Box& box, int reach);

  int GetSquaredDistance(Cell cell) const {
    return squared_[(cell.y - box_.y0) * stride_ + cell.x - box_.x0] -
           INT16_MIN;
  }

 private:
  // Squares need all 16 bits, and only signed integers have a fast minimum.
  static int16_t AddBias(int square) {
    return static_cast<int16_t>(square + INT16_MIN);
  }

  Box box_;
  ptrdiff_t stride_;
  std::vector<int16_t> squared_;
};

// A cell's cost for one vehicle kind. The radius closes cells by their distance
// from an obstacle's edge; other cells cost more near a wall, as in Nav2's
// inflation layer.
class Inflation {
 public:
  explicit Inflation(const VehicleKind& kind);

  // Obstacles further than this many cells have no effect.
  int reach() const { return std::max(cost_reach_, radius_reach()); }
  bool has_radius() const { return clearance_squared_ > 0; }

  // Visits (patch, page) for the cells of `box`, with their inflated weights.
  void ForEachPage(
      const GridShape& shape, const PagedArray<Weight>& base_weights,
      const Box& box,
      absl::FunctionRef<void(const Patch&, const PagedArray<Weight>::Page&)>
          visit) const;

  // The cells within the radius of an obstacle through which a vehicle at
  // `start` can reach an open cell without reducing its clearance. Empty if
  // there is no such path.
  std::vector<NodeId> FindEscapeCells(const GridShape& shape,
                                      const PagedArray<Weight>& base_weights,
                                      NodeId start) const;
  // The weight of an escape cell.
  Weight GetEscapeWeight(Weight base_weight) const {
    return MaxWeight(ApplyUnknownPolicy(base_weight, unknown_opens_),
                     inscribed_);
  }

 private:
  static Weight ApplyUnknownPolicy(Weight base_weight, Weight unknown_opens) {
    return base_weight & ~(base_weight != kWall ? unknown_opens : 0);
  }
  int radius_reach() const { return static_cast<int>(half_widths_.size()) - 1; }

  // kClosedBit if the vehicle may cross unknown space.
  Weight unknown_opens_;
  // As in VehicleKind.
  int clearance_squared_;
  // An obstacle closes cells up to half_widths_[dy] columns away in the rows at
  // distance dy.
  std::vector<int> half_widths_;
  int cost_reach_;
  Weight inscribed_;
  // Indexed by squared clearance, up to the maximum that Clearance returns.
  std::vector<Weight> min_weights_;
};

}  // namespace replan

#endif  // REPLAN_CORE_COSTS_INFLATION_H_

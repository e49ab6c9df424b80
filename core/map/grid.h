#ifndef REPLAN_CORE_MAP_GRID_H_
#define REPLAN_CORE_MAP_GRID_H_

#include <optional>
#include <span>
#include <vector>

#include "core/base/paged_array.h"
#include "core/map/grid_shape.h"
#include "core/map/map.h"
#include "core/map/weight.h"

namespace replan {

// Directed steps are elements too, on pages from this number up.
inline constexpr uint32_t kStepPages = 1U << 23;

constexpr uint32_t GetStepIndex(NodeId from, uint32_t heading) {
  return from * kHeadings + heading;
}
constexpr uint32_t GetSlotStepIndex(const Patch& patch, uint32_t slot) {
  return (patch.page - kStepPages) << kPageBits | slot;
}

class Grid final : public Map {
 public:
  // The spec must have passed MakeGrid's checks.
  explicit Grid(GridSpec spec);

  const GridShape& shape() const { return shape_; }
  Moves moves() const { return spec_.moves; }
  double resolution() const { return spec_.resolution; }
  // Cells outside the map are walls.
  const PagedArray<Weight>& weights() const { return weights_; }
  Weight min_weight() const { return min_weight_; }
  double max_cell_cost() const { return max_cell_cost_; }
  // A step's base cost in user units. A wall counts as a cell of cost 1.
  double GetMapStepCost(NodeId from, uint32_t heading) const;

  MapCounts counts() const override { return counts_; }
  const GridSpec* grid_spec() const override { return &spec_; }
  NodeId node_limit() const override { return shape_.node_limit(); }
  Point GetNodePoint(NodeId node) const override {
    return GetCellCentre(shape_.GetCell(node));
  }
  absl::StatusOr<ResolvedLocation> Locate(
      const Location& location) const override;
  absl::StatusOr<VehicleKind> GetVehicleKind(
      const Vehicle& vehicle) const override;
  absl::Status AddCoverage(const Change& change, bool stored,
                           Coverage& coverage) const override;
  Step ResolveStep(const Step& step) const override;
  double GetAreaMargin() const override;
  void FillRouteGeometry(const Path& path, bool every_cell,
                         Route& route) const override;

 private:
  Point GetCellCentre(Cell cell) const;
  // In cells from the outer corner of cell (0, 0).
  Point ConvertToCells(Point point) const;
  absl::Status MakeOffMapError(const std::string& what) const;

  absl::StatusOr<NodeId> LocateStepEnd(Location end) const;
  absl::Status CoverStep(const Step& step, const Effect& effect, bool stored,
                         std::vector<Patch>& patches) const;
  absl::Status CoverArea(const Area& area, Coverage& coverage) const;
  absl::Status CheckCellCosts(const Effect& effect,
                              std::span<const Patch> patches) const;

  GridSpec spec_;
  GridShape shape_;
  double cos_yaw_;
  double sin_yaw_;
  double max_cell_cost_;
  MapCounts counts_;
  PagedArray<Weight> weights_;
  Weight min_weight_ = kUnitWeight;
  Weight max_weight_ = kUnitWeight;
};

}  // namespace replan

#endif  // REPLAN_CORE_MAP_GRID_H_

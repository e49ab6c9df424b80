#ifndef REPLAN_CORE_MAP_MAP_H_
#define REPLAN_CORE_MAP_MAP_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/base/cost.h"
#include "core/base/patch.h"
#include "core/map/coverage.h"
#include "core/map/graph_spec.h"
#include "core/map/grid_spec.h"
#include "core/map/path.h"
#include "core/model/change.h"
#include "core/model/location.h"
#include "core/model/route.h"

namespace replan {

struct MapCounts {
  uint32_t width = 0;
  uint32_t height = 0;
  uint64_t free_cells = 0;
  uint64_t blocked_cells = 0;
  uint64_t unknown_cells = 0;
  uint64_t node_count = 0;
  uint64_t edge_count = 0;
};

inline constexpr uint32_t kNoEdge = UINT32_MAX;

// A Location resolved on a map.
struct ResolvedLocation {
  // Any one of these. On an edge, the edge's end.
  absl::InlinedVector<NodeId, 2> nodes;
  uint32_t edge = kNoEdge;
  double fraction = 0;
};

// The properties of a Vehicle that affect costs on one map. Vehicles of one
// kind share their costs and landmarks. The default is an unrestricted point.
struct VehicleKind {
  // Grids: a cell is closed if the squared distance from its centre to an
  // obstacle's edge, in half cells, is less than this.
  int clearance_squared = 0;
  // Grids, in cells: those up to `reach` from a wall cost more.
  int reach = 0;
  double radius = 0;
  double decay = 0;
  bool allow_unknown = false;
  // Graphs.
  std::optional<uint32_t> type;
  std::optional<bool> loaded;
  double max_speed = 0;

  bool operator==(const VehicleKind&) const = default;
};

// An immutable layout: a grid or a lane graph. Thread-safe.
class Map {
 public:
  virtual ~Map() = default;

  virtual MapCounts counts() const = 0;
  // The spec that the map was built from. Exactly one of these is not null.
  virtual const GridSpec* grid_spec() const { return nullptr; }
  virtual const GraphSpec* graph_spec() const { return nullptr; }

  // The remaining methods convert between model types and internal indices.

  // Every NodeId is below this.
  virtual NodeId node_limit() const = 0;
  virtual Point GetNodePoint(NodeId node) const = 0;
  virtual absl::StatusOr<ResolvedLocation> Locate(
      const Location& location) const = 0;
  virtual absl::StatusOr<VehicleKind> GetVehicleKind(
      const Vehicle& vehicle) const = 0;
  // Appends the elements that a change targets; nothing if it fails. Unless the
  // change was `stored`, a rectangle must be wholly on the grid, and the
  // resulting costs in range.
  virtual absl::Status AddCoverage(const Change& change, bool stored,
                                   Coverage& coverage) const = 0;
  // Appends only the cells, steps or edges that a stored change touches.
  absl::Status AppendCoveredPatches(const Change& change,
                                    std::vector<Patch>& patches) const;
  // Replaces the points of a step that is valid on the map by the cells or
  // nodes that they resolve to, so that it targets no others on another layout.
  virtual Step ResolveStep(const Step& step) const = 0;
  // In metres. Areas that are farther apart share no cell or part of an edge.
  virtual double GetAreaMargin() const = 0;
  // Sets the route's cells or nodes, edges and points.
  virtual void FillRouteGeometry(const Path& path, bool every_cell,
                                 Route& route) const = 0;
};

absl::StatusOr<std::shared_ptr<const Map>> MakeGrid(GridSpec spec);
absl::StatusOr<std::shared_ptr<const Map>> MakeGraph(GraphSpec spec);

}  // namespace replan

#endif  // REPLAN_CORE_MAP_MAP_H_

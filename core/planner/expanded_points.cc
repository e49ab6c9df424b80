#include "core/planner/expanded_points.h"

#include "absl/container/flat_hash_set.h"
#include "core/map/blocks.h"
#include "core/map/grid.h"

namespace replan {

std::vector<Point> GetExpandedPoints(const Map& map,
                                     std::span<const NodeId> expanded) {
  std::vector<Point> points;
  absl::flat_hash_set<NodeId> blocks_seen;
  for (const NodeId node : expanded) {
    if ((node & blocks::kBlockMarkerBit) == 0) {
      points.push_back(map.GetNodePoint(node));
    } else if (blocks_seen.insert(node).second) {
      const auto& grid = static_cast<const Grid&>(map);
      const GridShape& shape = grid.shape();
      shape.ForEachPatch(blocks::GetMarkedCells(shape, node),
                         [&](const Patch& patch) {
                           patch.ForEachSlot([&](uint32_t slot) {
                             const NodeId cell = patch.GetElement(slot);
                             if (grid.weights()[cell] != kWall)
                               points.push_back(map.GetNodePoint(cell));
                           });
                         });
    }
  }
  return points;
}

}  // namespace replan

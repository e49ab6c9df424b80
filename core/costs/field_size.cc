#include "core/costs/field_size.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/base/page_rows.h"
#include "core/costs/inflation.h"
#include "core/map/graph_spec.h"
#include "core/map/grid.h"

namespace replan {
namespace {

// Counts the pages that have a closed cell, or the border, within reach.
size_t CountInflatedPages(const Grid& grid, const VehicleKind& kind) {
  const GridShape& shape = grid.shape();
  const int reach = Inflation(kind).reach();
  std::vector<bool> is_inflated(GetPageIndex(shape.node_limit()) + 1);
  std::vector<uint32_t> usable_pages;
  shape.ForEachPatch(shape.bounds(), [&](const Patch& patch) {
    const auto& page = grid.weights().page(patch.page);
    Patch closed{patch.page};
    bool is_usable = false;
    ForEachRow(patch, [&](uint32_t slot, uint32_t bits) {
      const Weight* row = &page[slot];
      const uint32_t open =
          ComputeRowBits([&](size_t i) { return IsOpen(row[i]); });
      AddRow(closed, slot, bits & ~open);
      is_usable = is_usable || open != 0 ||
                  (kind.allow_unknown && ComputeRowBits([&](size_t i) {
                                           return row[i] != kWall;
                                         }) != 0);
    });
    if (is_usable) usable_pages.push_back(patch.page);
    const Box dilated_box = shape.GetBoundingBox(patch).Dilate(reach);
    if (!shape.bounds().Contains({dilated_box.x0, dilated_box.y0}) ||
        !shape.bounds().Contains({dilated_box.x1, dilated_box.y1})) {
      is_inflated[patch.page] = true;
    }
    if (closed.empty()) return;
    const Box box =
        shape.GetBoundingBox(closed).Dilate(reach).Intersect(shape.bounds());
    for (int y = box.y0; y <= box.y1; y = GridShape::GetTileEnd(y) + 1) {
      for (int x = box.x0; x <= box.x1; x = GridShape::GetTileEnd(x) + 1) {
        is_inflated[GetPageIndex(shape.GetNode({x, y}))] = true;
      }
    }
  });
  return std::ranges::count_if(
      usable_pages, [&](uint32_t page) -> bool { return is_inflated[page]; });
}

}  // namespace

size_t EstimateFieldBytes(const Map& map, const VehicleKind& kind) {
  if (const GraphSpec* graph = map.graph_spec()) {
    return graph->edges.size() * sizeof(Cost);
  }
  // The weights, and two bit planes of two bits a cell.
  constexpr size_t kBytesPerPage = kPageSize * sizeof(Weight) + kPageSize / 2;
  return CountInflatedPages(static_cast<const Grid&>(map), kind) *
         kBytesPerPage;
}

}  // namespace replan

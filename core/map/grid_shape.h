#ifndef REPLAN_CORE_MAP_GRID_SHAPE_H_
#define REPLAN_CORE_MAP_GRID_SHAPE_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "core/base/cost.h"
#include "core/base/patch.h"
#include "core/model/geometry.h"

namespace replan {

// Headings: east, north, west and south, then at 4 + i the diagonal between i
// and the next. The opposite of h is h ^ 2.
inline constexpr uint32_t kHeadings = 8;
// The heading of a run at any other angle.
inline constexpr uint32_t kAnyAngle = kHeadings;
inline constexpr std::array<int, kHeadings> kDx = {1, 0, -1, 0, 1, -1, -1, 1};
inline constexpr std::array<int, kHeadings> kDy = {0, 1, 0, -1, 1, 1, -1, -1};

constexpr bool IsDiagonal(uint32_t heading) { return heading >= 4; }

// The heading with the signs of (dx, dy), which are not both 0.
constexpr uint32_t GetHeading(int dx, int dy) {
  constexpr std::array<uint32_t, 9> kBySigns = {6, 3, 7, 2, 0, 0, 5, 1, 4};
  return kBySigns[(std::clamp(dy, -1, 1) + 1) * 3 + std::clamp(dx, -1, 1) + 1];
}

// The square of the distance, in half cells along one axis, from a cell's
// centre to the edge of the cell at `offset`.
constexpr int GetSquaredGap(int offset) {
  const int gap = offset == 0 ? 0 : 2 * std::max(offset, -offset) - 1;
  return gap * gap;
}

// Cells from (x0, y0) to (x1, y1), both included.
struct Box {
  static Box FromCorners(Cell a, Cell b) {
    return {std::min(a.x, b.x), std::min(a.y, b.y), std::max(a.x, b.x),
            std::max(a.y, b.y)};
  }
  Box Dilate(int by) const { return {x0 - by, y0 - by, x1 + by, y1 + by}; }
  Box Intersect(const Box& other) const {
    return {std::max(x0, other.x0), std::max(y0, other.y0),
            std::min(x1, other.x1), std::min(y1, other.y1)};
  }
  Box Union(const Box& other) const {
    return {std::min(x0, other.x0), std::min(y0, other.y0),
            std::max(x1, other.x1), std::max(y1, other.y1)};
  }
  bool empty() const { return x0 > x1 || y0 > y1; }
  bool Contains(Cell c) const {
    return c.x >= x0 && c.x <= x1 && c.y >= y0 && c.y <= y1;
  }
  int width() const { return x1 - x0 + 1; }
  int height() const { return y1 - y0 + 1; }

  int x0 = 0;
  int y0 = 0;
  int x1 = -1;
  int y1 = -1;
};

// Numbers a grid's cells so that each page is a tile of 16 x 16. A ring of
// cells around the map has numbers too, so no move needs a bounds check.
class GridShape {
 public:
  static constexpr int kTile = 16;

  GridShape(int width, int height)
      : bounds_{0, 0, width - 1, height - 1},
        tile_columns_((width + 1) / kTile + 1),
        tile_rows_((height + 1) / kTile + 1),
        row_shift_(kPageBits + std::bit_width(tile_columns_ - 1)),
        x_mask_(((1U << row_shift_) - 1) & ~0xF0U) {}

  const Box& bounds() const { return bounds_; }
  NodeId node_limit() const { return tile_rows_ << row_shift_; }
  // With the ring, and rounded up to whole tiles.
  uint32_t padded_width() const { return tile_columns_ * kTile; }
  uint32_t padded_height() const { return tile_rows_ * kTile; }

  NodeId GetNode(Cell cell) const {
    const auto x = static_cast<uint32_t>(cell.x + 1);
    const auto y = static_cast<uint32_t>(cell.y + 1);
    return (y >> 4) << row_shift_ | (x >> 4) << kPageBits | (y & 15) << 4 |
           (x & 15);
  }
  Cell GetCell(NodeId node) const {
    const uint32_t x = (node & x_mask_) >> kPageBits << 4 | (node & 15);
    const uint32_t y = node >> row_shift_ << 4 | (node >> 4 & 15);
    return {static_cast<int>(x) - 1, static_cast<int>(y) - 1};
  }

  // Carries propagate through the other coordinate's bits.
  NodeId OffsetNode(NodeId node, int dx, int dy) const {
    return Add(node, x_mask_, dx) | Add(node, ~x_mask_, dy);
  }
  NodeId GetNeighbour(NodeId node, uint32_t heading) const {
    return OffsetNode(node, kDx[heading], kDy[heading]);
  }

  // The smallest box around a patch that is not empty.
  Box GetBoundingBox(const Patch& patch) const {
    uint64_t columns = 0;
    int first = 0;
    int last = -1;
    for (int i = 0; i < 4; ++i) {
      const uint64_t word = patch.words[i];
      if (word == 0) continue;
      if (last < 0) first = 4 * i + std::countr_zero(word) / kTile;
      last = 4 * i + (63 - std::countl_zero(word)) / kTile;
      columns |= word;
    }
    columns |= columns >> 32;
    const auto row = static_cast<uint16_t>(columns | columns >> 16);
    const Cell corner = GetCell(patch.GetElement(0));
    return {corner.x + std::countr_zero(row), corner.y + first,
            corner.x + 15 - std::countl_zero(row), corner.y + last};
  }

  // Visits the patches that make up a box within the bounds.
  template <typename Visit>
  void ForEachPatch(const Box& box, Visit visit) const {
    for (int y = box.y0; y <= box.y1; y = GetTileEnd(y) + 1) {
      const int last_y = std::min(GetTileEnd(y), box.y1);
      for (int x = box.x0; x <= box.x1; x = GetTileEnd(x) + 1) {
        const int columns = std::min(GetTileEnd(x), box.x1) - x + 1;
        const uint64_t bits = ((1ULL << columns) - 1) << ((x + 1) % kTile);
        Patch patch{GetPageIndex(GetNode({x, y}))};
        for (int row = (y + 1) % kTile; row <= (last_y + 1) % kTile; ++row) {
          patch.words[row / 4] |= bits << (row % 4 * kTile);
        }
        visit(patch);
      }
    }
  }

  // The last column or row of the tile that holds this one.
  static int GetTileEnd(int at) { return ((at + 1) | (kTile - 1)) - 1; }

 private:
  static NodeId Add(NodeId node, uint32_t mask, int by) {
    if (by > 0) return ((node | ~mask) + 1) & mask;
    return ((node & mask) + static_cast<uint32_t>(by)) & mask;
  }

  Box bounds_;
  uint32_t tile_columns_;
  uint32_t tile_rows_;
  uint32_t row_shift_;
  uint32_t x_mask_;
};

}  // namespace replan

#endif  // REPLAN_CORE_MAP_GRID_SHAPE_H_

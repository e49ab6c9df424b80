#ifndef REPLAN_CORE_MAP_BLOCKS_H_
#define REPLAN_CORE_MAP_BLOCKS_H_

#include <array>
#include <bit>
#include <cstdint>

#include "core/map/grid_shape.h"

// A grid divided into overlapping blocks of 16 x 16 cells: each shares the
// cells of its rim with its neighbours. So every step, with the cells that it
// passes, lies within some block, and a path can only leave a block at its rim.
//
// The first block begins on the ring around the map, and the last reaches it,
// so each open rim cell has blocks on all sides.
namespace replan::blocks {

inline constexpr int kSide = GridShape::kTile;
inline constexpr int kStride = kSide - 1;
inline constexpr uint32_t kRimSize = 4 * kStride;

// A bit for each rim index.
using RimSet = uint64_t;
inline constexpr RimSet kWholeRim = (RimSet{1} << kRimSize) - 1;

template <typename Visit>
[[gnu::always_inline]] inline void ForEachRimIndex(RimSet rim_set,
                                                   Visit visit) {
  for (; rim_set != 0; rim_set &= rim_set - 1) {
    visit(static_cast<uint32_t>(std::countr_zero(rim_set)));
  }
}

// Numbers the blocks as if each were a cell.
inline GridShape GetBlockShape(const GridShape& cells) {
  return {cells.bounds().width() / kStride + 1,
          cells.bounds().height() / kStride + 1};
}

// The blocks that have any of these cells of the map.
constexpr Box GetCoveringBlocks(const Box& cells) {
  return {cells.x0 / kStride, cells.y0 / kStride, (cells.x1 + 1) / kStride,
          (cells.y1 + 1) / kStride};
}

constexpr Cell GetCorner(Cell block) {
  return {block.x * kStride - 1, block.y * kStride - 1};
}

// In a record of expansions, a cell with this bit represents a whole block: the
// kStride x kStride cells starting there that are on the map, if any.
inline constexpr NodeId kBlockMarkerBit = 1U << 31;

inline NodeId MakeBlockMarker(const GridShape& shape, Cell corner) {
  return kBlockMarkerBit | shape.GetNode({corner.x + 1, corner.y + 1});
}
inline Box GetMarkedCells(const GridShape& shape, NodeId mark) {
  const Cell first = shape.GetCell(mark & ~kBlockMarkerBit);
  return shape.bounds().Intersect(
      {first.x, first.y, first.x + kStride - 1, first.y + kStride - 1});
}

// Below, a cell's coordinates are relative to its block's corner.
constexpr bool IsWithin(Cell at) {
  return at.x >= 0 && at.x < kSide && at.y >= 0 && at.y < kSide;
}
constexpr bool IsOnRim(Cell at) {
  return at.x % kStride == 0 || at.y % kStride == 0;
}
constexpr uint32_t GetSlot(Cell at) { return at.y * kSide + at.x; }
constexpr Cell GetSlotCell(uint32_t slot) {
  return {static_cast<int>(slot) % kSide, static_cast<int>(slot) / kSide};
}

// The low and high rows come first, and then what is left of the columns.
constexpr uint32_t GetRimIndex(Cell at) {
  if (at.y % kStride == 0) return at.y / kStride * kSide + at.x;
  return 2 * kSide + at.x / kStride * (kSide - 2) + at.y - 1;
}

inline constexpr std::array<Cell, kRimSize> kRim = [] {
  std::array<Cell, kRimSize> rim{};
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      if (IsOnRim({x, y})) rim[GetRimIndex({x, y})] = {x, y};
    }
  }
  return rim;
}();

// Visits (rim_index, slot), unrolled so that both are compile-time constants.
template <typename Visit>
[[gnu::always_inline]] inline void ForEachRimCell(Visit visit) {
#pragma GCC unroll 64
  for (uint32_t rim_index = 0; rim_index < kRimSize; ++rim_index) {
    visit(rim_index, GetSlot(kRim[rim_index]));
  }
}

// The rim cells that a block shares with its neighbour along a heading.
struct Overlap {
  RimSet rim_set = 0;
  // Each shared cell's index on the neighbour's rim.
  std::array<uint8_t, kRimSize> neighbour_rim{};
};
inline constexpr std::array<Overlap, kHeadings> kOverlaps = [] {
  std::array<Overlap, kHeadings> overlaps{};
  for (uint32_t h = 0; h < kHeadings; ++h) {
    for (uint32_t rim_index = 0; rim_index < kRimSize; ++rim_index) {
      const Cell at{kRim[rim_index].x - kDx[h] * kStride,
                    kRim[rim_index].y - kDy[h] * kStride};
      if (!IsWithin(at)) continue;
      overlaps[h].rim_set |= RimSet{1} << rim_index;
      overlaps[h].neighbour_rim[rim_index] = GetRimIndex(at);
    }
  }
  return overlaps;
}();

}  // namespace replan::blocks

#endif  // REPLAN_CORE_MAP_BLOCKS_H_

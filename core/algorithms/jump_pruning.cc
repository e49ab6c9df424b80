#include "core/algorithms/jump_pruning.h"

#include <algorithm>
#include <array>

namespace replan {
namespace {

// The headings in order round a cell, and each one's index in that order.
constexpr std::array<uint32_t, kHeadings> kRing = {0, 4, 1, 5, 2, 6, 3, 7};
constexpr std::array<uint32_t, kHeadings> kRingIndex = {0, 2, 4, 6, 1, 3, 5, 7};

// Works on the ring as seen from the cell before, which is at index 0.
template <bool kFromCorner>
uint32_t GetUnprunedHeadingsFrom(const GridField::Neighbourhood& around,
                                 uint32_t entry, Moves moves) {
  // A closed cell costs more than any path around the ring.
  constexpr Cost kClosedWeight = Cost{1} << 44;
  std::array<Cost, kHeadings> weights;
#pragma GCC unroll 8
  for (uint32_t i = 0; i < kHeadings; ++i) {
    const Weight weight = around.weights[kRing[(entry + i) % kHeadings]];
    weights[i] = IsOpen(weight) ? weight : kClosedWeight;
  }
  const auto is_corner = [](uint32_t i) { return (i % 2 == 0) == kFromCorner; };
  const Cost worst_corner = moves == Moves::kFour    ? 0
                            : moves == Moves::kEight ? kClosedWeight - 1
                                                     : kClosedWeight;
  // The cheapest path to each neighbour, round the ring.
  std::array<Cost, kHeadings> detour;
  detour.fill(kInfinite);
  detour[0] = 0;
#pragma GCC unroll 8
  for (uint32_t i = 0; i < kHeadings; ++i) {
    const uint32_t turn = i < 4 ? 1 : kHeadings - 1;
    const uint32_t from = i % 4 * turn % kHeadings;
    const uint32_t next = (from + turn) % kHeadings;
    const uint32_t after = (next + turn) % kHeadings;
    detour[next] =
        std::min(detour[next],
                 detour[from] + (weights[from] + weights[next]) * kStraight);
    if (is_corner(from) || i % 4 == 3) continue;
    const Cost across =
        detour[from] + (weights[from] + weights[after]) * kDiagonal;
    detour[after] = std::min(
        detour[after], weights[next] <= worst_corner ? across : kInfinite);
  }
  const Cost in =
      (weights[0] + around.centre) * (kFromCorner ? kDiagonal : kStraight);
  uint32_t headings = 0;
#pragma GCC unroll 8
  for (uint32_t i = 1; i < kHeadings; ++i) {
    const uint32_t heading = kRing[(entry + i) % kHeadings];
    const Cost through = in + (around.centre + weights[i]) *
                                  (is_corner(i) ? kDiagonal : kStraight);
    headings |=
        (through + (IsSweep(heading, moves) ? 1 : 0) <= detour[i] ? 1U : 0U)
        << heading;
  }
  return headings;
}

uint32_t GetUnprunedHeadings(const GridField::Neighbourhood& around,
                             uint32_t arrival, Moves moves) {
  const uint32_t entry = kRingIndex[arrival ^ 2];
  return (IsDiagonal(arrival)
              ? GetUnprunedHeadingsFrom<true>(around, entry, moves)
              : GetUnprunedHeadingsFrom<false>(around, entry, moves)) &
         GridField::GetLegalHeadings(GridField::GetOpenHeadings(around), moves);
}

// The results for uniform weights, indexed by moves, arrival and the open
// neighbours.
using UniformTable =
    std::array<std::array<std::array<uint8_t, 256>, kHeadings>, 3>;

UniformTable BuildUniformTable() {
  UniformTable table{};
  for (uint32_t open = 0; open < 256; ++open) {
    GridField::Neighbourhood around{.centre = kUnitWeight};
    for (uint32_t h = 0; h < kHeadings; ++h) {
      around.weights[h] = (open >> h & 1) != 0 ? kUnitWeight : kWall;
    }
    for (size_t moves = 0; moves < table.size(); ++moves) {
      for (uint32_t arrival = 0; arrival < kHeadings; ++arrival) {
        table[moves][arrival][open] =
            GetUnprunedHeadings(around, arrival, static_cast<Moves>(moves));
      }
    }
  }
  return table;
}

}  // namespace

uint32_t GetSuccessorHeadings(const GridField::Neighbourhood& around,
                              uint32_t arrival, Moves moves) {
  static const UniformTable kUniformTable = BuildUniformTable();
  Weight difference = 0;
  for (const Weight weight : around.weights) {
    difference |= (weight ^ around.centre) & (IsOpen(weight) ? ~0U : 0);
  }
  if (difference != 0) return GetUnprunedHeadings(around, arrival, moves);
  return kUniformTable[static_cast<size_t>(moves)][arrival]
                      [GridField::GetOpenHeadings(around)];
}

}  // namespace replan

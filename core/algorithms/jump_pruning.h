#ifndef REPLAN_CORE_ALGORITHMS_JUMP_PRUNING_H_
#define REPLAN_CORE_ALGORITHMS_JUMP_PRUNING_H_

#include <cstdint>

#include "core/costs/grid_field.h"

// Which moves jump point search needs to try from a cell.
//
// Moves are "sweeps" (diagonals or, with four neighbours, north and south) or
// "scans" (the rest). A move is pruned if the cell before can get there round
// this one more cheaply, or, for a sweep, as cheaply. Such a detour ends in a
// scan, and no tie prunes a scan, so every cell keeps one optimal incoming move
// however the search breaks its own ties. The rule holds for any weights.
namespace replan {

constexpr bool IsSweep(uint32_t heading, Moves moves) {
  return moves == Moves::kFour ? heading % 2 == 1 : IsDiagonal(heading);
}

// A bit for each heading to try from an open cell that was entered along
// `arrival`. No step in the neighbourhood may have a change of its own.
uint32_t GetSuccessorHeadings(const GridField::Neighbourhood& around,
                              uint32_t arrival, Moves moves);

}  // namespace replan

#endif  // REPLAN_CORE_ALGORITHMS_JUMP_PRUNING_H_

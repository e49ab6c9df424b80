#ifndef REPLAN_CORE_COSTS_SWEEPS_H_
#define REPLAN_CORE_COSTS_SWEEPS_H_

#include <array>
#include <cstdint>
#include <span>

#include "core/base/cost.h"
#include "core/base/patch.h"
#include "core/map/grid_spec.h"
#include "core/map/weight.h"

// Shortest paths within a square of 16 x 16 cells, computed a row at a time
// with vector instructions. No queue is needed: vertical and horizontal sweeps
// alternate until one lowers no cost, usually the third.
namespace replan {

// No path is known. Three of these can be added without overflow.
inline constexpr Cost kFar = kMaxCost + 1;

// Row-major, as on a page.
struct alignas(64) SquareCosts : std::array<Cost, kPageSize> {};

// A square that spans four pages.
struct SquareWeights {
  // The pages at low y and then at high y, each pair by x.
  std::array<const Weight*, 4> pages;
  // The square's offset in the first page.
  uint32_t column;
  uint32_t row;
  // Counts costs in kUnitWeights, with each cell's share of a step rounded
  // down. That is exact for cells of whole cost, up to 256.
  bool coarse = false;
};

// Lowers each cost, which is at most kFar, to the minimum over all cells of
// that cell's cost plus the path cost from it.
using Sweeper = void (*)(const SquareWeights&, Moves, SquareCosts&);

// One for each vector width that the processor supports, fastest first.
std::span<const Sweeper> GetSweepers();

}  // namespace replan

#endif  // REPLAN_CORE_COSTS_SWEEPS_H_

#ifndef REPLAN_CORE_MAP_WEIGHT_H_
#define REPLAN_CORE_MAP_WEIGHT_H_

#include <algorithm>
#include <cstdint>
#include <numbers>

#include "core/base/cost.h"
#include "core/map/grid_shape.h"

namespace replan {

// A cell's cost in fixed point. The top bit closes the cell; alone, it marks
// unknown space, which keeps a weight for the vehicles that may cross it.
using Weight = uint32_t;

// A multiple of Nav2's 252 levels, and of 10.
inline constexpr Weight kUnitWeight = 252 * 80;
inline constexpr Weight kClosedBit = 1U << 31;
inline constexpr Weight kWall = UINT32_MAX;

constexpr bool IsOpen(Weight weight) { return weight < kClosedBit; }
constexpr Weight GetMagnitude(Weight weight) { return weight & ~kClosedBit; }
constexpr Weight GetCostmapWeight(uint32_t level) {
  return kUnitWeight + level * (kUnitWeight / 252);
}

// An override is the layers' value for a cell: 0 for none, kWall if one blocks
// it, and otherwise a magnitude, with this bit if one opens it.
inline constexpr Weight kOpensBit = kClosedBit;

// The higher magnitude, with the top bit of either. Combines two weights, or
// two overrides.
constexpr Weight MaxWeight(Weight a, Weight b) {
  return std::max(GetMagnitude(a), GetMagnitude(b)) | ((a | b) & kOpensBit);
}

// Has no branch, so that a row of them is vectorised.
constexpr Weight ApplyOverride(Weight own, Weight given) {
  const Weight own_closure = (own == kWall ? kWall : 0) | (own & kClosedBit);
  const Weight closure = (given == kWall ? kWall : 0) |
                         ((given & kOpensBit) != 0 ? 0 : own_closure);
  return (given == 0 ? own : 0) | GetMagnitude(given) | closure;
}

// The weight that a factor multiplies.
constexpr Weight GetBaseWeight(Weight own) {
  return own == kWall ? kUnitWeight : GetMagnitude(own);
}

// No cell costs less than 1. The result must be in range.
inline Weight RoundToWeight(double cost_in_weights) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative.
  return std::max<int32_t>(static_cast<int32_t>(cost_in_weights + 0.5),
                           kUnitWeight);
}

// A step costs the sum of its two weights times one of these, whose ratio is
// within 2e-6 of the square root of 2.
inline constexpr Cost kStraight = 408;
inline constexpr Cost kDiagonal = 577;

constexpr Cost GetStepCost(Weight a, Weight b, bool diagonal) {
  return (Cost{a} + b) * (diagonal ? kDiagonal : kStraight);
}

// The fixed-point cost of one cell length along `heading`. Reported costs are
// divided by it, which undoes the rounding of the diagonal.
constexpr double GetUnitsPerCell(uint32_t heading) {
  const bool diagonal = IsDiagonal(heading) && heading != kAnyAngle;
  return static_cast<double>(GetStepCost(kUnitWeight, kUnitWeight, diagonal)) /
         (diagonal ? std::numbers::sqrt2 : 1);
}

}  // namespace replan

#endif  // REPLAN_CORE_MAP_WEIGHT_H_

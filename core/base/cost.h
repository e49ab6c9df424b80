#ifndef REPLAN_CORE_BASE_COST_H_
#define REPLAN_CORE_BASE_COST_H_

#include <algorithm>
#include <cstdint>
#include <span>

namespace replan {

// Fixed point, so that ties are exact. Every move costs at least 1.
using Cost = int64_t;

// Each map limits its moves' costs so that no simple path costs more. A cost
// plus an estimate, or kInfinite plus either, therefore cannot overflow.
inline constexpr Cost kMaxCost = (Cost{1} << 61) - 1;
inline constexpr Cost kInfinite = Cost{1} << 62;

// For operands that may both be kInfinite, or that sum several paths.
inline Cost AddCosts(Cost a, Cost b) {
  if (a >= kInfinite || b >= kInfinite) return kInfinite;
  return std::min(a + b, kInfinite - 1);
}

inline Cost Inflate(Cost estimate, double epsilon) {
  if (epsilon == 1) return estimate;
  return static_cast<Cost>(std::min(static_cast<double>(estimate) * epsilon,
                                    static_cast<double>(kMaxCost)));
}

// A lower bound on the optimum, given that cost <= epsilon * optimum.
inline Cost Deflate(Cost cost, double epsilon) {
  return std::min(cost,
                  static_cast<Cost>(static_cast<double>(cost) / epsilon) + 1);
}

// A cell or a graph node.
using NodeId = uint32_t;
inline constexpr NodeId kNoNode = UINT32_MAX;

// The nodes are sorted, and most often just one.
inline bool ContainsNode(std::span<const NodeId> nodes, NodeId node) {
  return nodes.size() == 1 ? node == nodes[0]
                           : std::ranges::binary_search(nodes, node);
}

// Whether a search follows moves forward, or in reverse from the goal.
enum class Direction : uint8_t { kForward, kBackward };

constexpr Direction Reverse(Direction direction) {
  return direction == Direction::kForward ? Direction::kBackward
                                          : Direction::kForward;
}

}  // namespace replan

#endif  // REPLAN_CORE_BASE_COST_H_

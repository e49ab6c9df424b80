#ifndef REPLAN_CORE_COSTS_TARGET_KEY_H_
#define REPLAN_CORE_COSTS_TARGET_KEY_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/map/graph_spec.h"
#include "core/model/change.h"

// Compares targets as they are stated.
namespace replan {

enum class TargetKind : uint8_t {
  kRect,
  kArea,
  kEdge,
  kNode,
  kStation,
  // Between two nodes, two cells, or anything else.
  kNodeStep,
  kCellStep,
  kOtherStep,
};
inline constexpr size_t kTargetKindCount = 8;

// `target` must not be the whole layer.
TargetKind GetTargetKind(const Target& target);

// Equal for targets that are stated identically. Not for rectangles. Unicode
// forms of an id are equal, unless `graph` (nullable) distinguishes them.
std::string GetTargetKey(const Target& target, const GraphSpec* graph);
// The common prefix of the keys of the steps into `to`.
std::string GetStepKeyPrefix(const NodeRef& to, const GraphSpec* graph);
// The common prefix of the keys of ID, ID#2 and so on, and their directions.
std::string GetEdgeKeyPrefix(const EdgeRef& edge, const GraphSpec* graph);

// An edge id, split before ":forward" or ":reverse".
struct DirectedLane {
  std::string lane;
  // Empty for both directions.
  std::string suffix;
};
DirectedLane SplitEdgeId(const std::string& id);

}  // namespace replan

#endif  // REPLAN_CORE_COSTS_TARGET_KEY_H_

#ifndef REPLAN_CORE_MODEL_CHANGE_H_
#define REPLAN_CORE_MODEL_CHANGE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/time/time.h"
#include "core/model/geometry.h"
#include "core/model/location.h"

namespace replan {

struct EdgeRef {
  std::string id;
  bool operator==(const EdgeRef&) const = default;
};

// Every edge from one node, or cell, straight to another. One direction only.
struct Step {
  Location from;
  Location to;
  bool operator==(const Step&) const = default;
};

// A NodeRef means every edge into the node, and a StationRef the station as a
// goal or via point. No target means the whole layer, and is valid only with
// Effect::Clear().
using Target = std::variant<std::monostate, CellRect, Area, EdgeRef, Step,
                            NodeRef, StationRef>;

struct Effect {
  enum class Kind : uint8_t { kBlocked, kFactor, kCost, kClear };

  static Effect Blocked() { return {Kind::kBlocked}; }
  // Multiplies the map's own cost. A cell never costs less than 1.
  static Effect Factor(double factor) { return {Kind::kFactor, factor}; }
  // Replaces the map's own cost.
  static Effect Cost(double cost) { return {Kind::kCost, cost}; }
  // Replaces the map's own cost, and opens what the map has closed.
  static Effect OpenAtCost(double cost) { return {Kind::kCost, cost, true}; }
  // Removes the target from the layer.
  static Effect Clear() { return {Kind::kClear}; }

  Kind kind = Kind::kBlocked;
  double value = 0;
  // With kFactor or kCost: also opens a wall, unknown space, or a locked edge
  // or station. Nothing else does.
  bool open = false;
  bool operator==(const Effect&) const = default;
};

// Within a layer the last change to a cell or edge replaces earlier ones.
// Between layers the highest resulting cost wins.
struct Change {
  std::string layer;
  Target target;
  Effect effect;
  // When the whole (named) layer expires. A later value replaces it.
  std::optional<absl::Time> expires_at;
  // Set in listings only: the layout lacks the target, so it has no effect.
  bool dormant = false;
  bool operator==(const Change&) const = default;
};

}  // namespace replan

#endif  // REPLAN_CORE_MODEL_CHANGE_H_

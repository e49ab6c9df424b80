#ifndef REPLAN_CORE_MODEL_LOCATION_H_
#define REPLAN_CORE_MODEL_LOCATION_H_

#include <optional>
#include <string>
#include <variant>

#include "core/model/geometry.h"

namespace replan {

struct NodeRef {
  std::string id;
  bool operator==(const NodeRef&) const = default;
};

// Reached at any of its nodes.
struct StationRef {
  std::string id;
  bool operator==(const StationRef&) const = default;
};

// A vehicle on an edge continues in the edge's direction.
struct EdgePosition {
  std::string edge;
  double fraction = 0;
  bool operator==(const EdgePosition&) const = default;
};

inline constexpr double kDefaultSnapDistance = 5;

// A location on a map.
struct Location {
  std::variant<std::monostate, Cell, Point, NodeRef, StationRef, EdgePosition>
      place;
  // Which floor a point is on; required where the map has several.
  std::string level;
  // Graphs: how many metres a point may lie from the nearest lane.
  // kDefaultSnapDistance if unset.
  std::optional<double> snap_distance;
  // Goals and via points: reached within this many metres.
  std::optional<double> tolerance;
  bool operator==(const Location&) const = default;
};

}  // namespace replan

#endif  // REPLAN_CORE_MODEL_LOCATION_H_

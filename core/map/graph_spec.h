#ifndef REPLAN_CORE_MAP_GRAPH_SPEC_H_
#define REPLAN_CORE_MAP_GRAPH_SPEC_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/map/id_table.h"
#include "core/model/geometry.h"

namespace replan {

// One permitted use of an edge.
struct EdgeRule {
  static constexpr uint32_t kAnyType = UINT32_MAX;
  // Only for vehicles that name no type.
  static constexpr uint32_t kNoType = UINT32_MAX - 1;

  // An index into GraphSpec::vehicle_types, or one of the above.
  uint32_t type = kAnyType;
  bool loaded = true;
  bool unloaded = true;
  // Metres per second; 0 means no limit.
  double speed_limit = 0;
  // Scales the edge's cost and length, for a type that drives its own curve.
  double stretch = 1;
};

// Optional attributes, which few edges have.
struct EdgeDetails {
  // A vehicle needs one matching rule. No rules means no restriction.
  std::vector<EdgeRule> rules;
  // Seconds added when costs are times, as for a door or a lift.
  double delay = 0;
  // Closed until a change with Effect::open covers it.
  bool locked = false;
  // Polylines that vehicles drive along it, where it is not straight.
  std::vector<std::vector<Point>> curves;
};

// A directed graph with its references resolved to indices and its numbers
// checked. GraphBuilder makes one.
struct GraphSpec {
  struct Edge {
    uint32_t from = 0;
    uint32_t to = 0;
    // Finite, and zero or more.
    double cost = 0;
    // Metres; 0 where unknown.
    double length = 0;
  };

  IdTable node_ids;
  // One per node, or empty if the map has no coordinates.
  std::vector<Point> points;
  IdTable levels;
  // One index into `levels` per node, or empty if the map names no level.
  std::vector<uint32_t> node_levels;

  IdTable edge_ids;
  std::vector<Edge> edges;
  absl::flat_hash_map<uint32_t, EdgeDetails> edge_details;
  // For an edge whose id the file repeats, the later edges with that id, which
  // are named ID#2 and so on. A change to ID covers them too.
  absl::flat_hash_map<uint32_t, std::vector<uint32_t>> edges_sharing_id;
  IdTable vehicle_types;

  IdTable station_ids;
  // At least one node each.
  std::vector<std::vector<uint32_t>> station_nodes;
  // One per station. As EdgeDetails::locked.
  std::vector<bool> station_locked;
};

}  // namespace replan

#endif  // REPLAN_CORE_MAP_GRAPH_SPEC_H_

#include "core/planner/stop.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/status_macros.h"
#include "core/costs/graph_field.h"
#include "core/map/grid.h"
#include "core/model/limits.h"

namespace replan {
namespace {

// In metres. Keeps a distance that equals the tolerance within it.
constexpr double kToleranceSlack = 1e-9;
// Fractions that differ by less are one position, projected in two ways.
constexpr double kFractionSlack = 1e-9;

bool IsSamePosition(const Waypoint& position, const Waypoint& target) {
  if (position.edge == target.edge) {
    return position.exit == target.exit &&
           std::abs(position.fraction - target.fraction) <= kFractionSlack;
  }
  return !position.on_edge() &&
         ((target.fraction == 0 && position.exit == target.entry) ||
          (target.fraction == 1 && position.exit == target.exit));
}

// In metres; infinity between levels. On a grid it is from the exact point
// given.
double GetDistanceToTarget(const Map& map, const Waypoint& position,
                           const Stop& stop, const Waypoint& target) {
  const GraphSpec* graph = map.graph_spec();
  if (graph != nullptr && !graph->node_levels.empty() &&
      graph->node_levels[position.exit] != graph->node_levels[target.exit]) {
    return kClosed;
  }
  const auto* point =
      graph == nullptr ? std::get_if<Point>(&stop.location.place) : nullptr;
  return Distance(GetPoint(map, position),
                  point != nullptr ? *point : GetPoint(map, target));
}

absl::Status FindNearbyNodes(const Map& map, Stop& stop) {
  const double tolerance = stop.tolerance();
  if (!(tolerance >= 0 && std::isfinite(tolerance))) {
    return InvalidArgument("tolerance must be finite and not negative, not ",
                           tolerance);
  }
  if (tolerance == 0) return absl::OkStatus();
  Waypoint target = stop.waypoints[0];
  std::vector<std::pair<double, NodeId>> nearby;
  const auto consider = [&](NodeId node) {
    const double distance =
        GetDistanceToTarget(map, Waypoint::AtNode(node), stop, target);
    if (distance <= tolerance + kToleranceSlack)
      nearby.emplace_back(distance, node);
  };
  if (const GridSpec* grid = map.grid_spec()) {
    const double limit = limits::kToleranceCells * grid->resolution;
    if (tolerance > limit) {
      return InvalidArgument("tolerance is limited to ",
                             limits::kToleranceCells,
                             " cells, which on this map is ", limit, " m");
    }
    const GridShape& shape = static_cast<const Grid&>(map).shape();
    const Cell cell = shape.GetCell(target.exit);
    const Box box =
        Box::FromCorners(cell, cell)
            .Dilate(static_cast<int>(tolerance / grid->resolution) + 2)
            .Intersect(shape.bounds());
    shape.ForEachPatch(box, [&](const Patch& patch) {
      patch.ForEachSlot(
          [&](uint32_t slot) { consider(patch.GetElement(slot)); });
    });
  } else if (map.graph_spec()->points.empty()) {
    return InvalidArgument("tolerance needs a map with coordinates");
  } else {
    for (const Waypoint& waypoint : stop.waypoints) {
      target = waypoint;
      const Point centre = GetPoint(map, target);
      const double reach = tolerance + kToleranceSlack;
      static_cast<const Graph&>(map).SearchNodes(
          {{centre.x - reach, centre.y - reach},
           {centre.x + reach, centre.y + reach}},
          consider);
    }
  }
  std::ranges::sort(nearby);
  stop.nearby_nodes.reserve(nearby.size());
  for (const auto& [distance, node] : nearby) stop.nearby_nodes.push_back(node);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Stop> ResolvePosition(const Map& map, const VehicleKind& kind,
                                     const Location& location,
                                     const LanePreference& preference) {
  Stop stop{location};
  const GraphSpec* graph = map.graph_spec();
  if (graph != nullptr && std::holds_alternative<Point>(location.place)) {
    REPLAN_ASSIGN_OR_RETURN(
        stop.waypoints,
        SnapToLane(static_cast<const Graph&>(map), kind, location, preference));
    return stop;
  }
  REPLAN_ASSIGN_OR_RETURN(const ResolvedLocation resolved,
                          map.Locate(location));
  if (resolved.edge != kNoEdge) {
    stop.waypoints = {
        Waypoint::OnEdge(*graph, resolved.edge, resolved.fraction)};
    return stop;
  }
  for (const NodeId node : resolved.nodes)
    stop.waypoints.push_back(Waypoint::AtNode(node));
  if (const auto* station = std::get_if<StationRef>(&location.place)) {
    stop.station = graph->station_ids.Find(station->id);
  }
  return stop;
}

absl::StatusOr<std::vector<Stop>> ResolveTargets(
    const Map& map, const VehicleKind& kind,
    std::span<const Location> locations, const char* field_name) {
  std::vector<Stop> stops;
  stops.reserve(locations.size());
  size_t nearby_count = 0;
  for (const Location& location : locations) {
    absl::StatusOr<Stop> stop = ResolvePosition(map, kind, location);
    const absl::Status status =
        stop.ok() ? FindNearbyNodes(map, *stop) : stop.status();
    if (!status.ok())
      return AddErrorContext(status, field_name, "[", stops.size(), "]");
    nearby_count += stop->nearby_nodes.size();
    if (nearby_count > limits::kToleranceNodes) {
      return absl::ResourceExhaustedError(absl::StrCat(
          field_name, ": the tolerances cover more than the limit of ",
          limits::kToleranceNodes, " cells or nodes"));
    }
    stops.push_back(*std::move(stop));
  }
  return stops;
}

bool HasReached(const Map& map, const Waypoint& position, const Stop& stop) {
  return std::ranges::any_of(stop.waypoints, [&](const Waypoint& target) {
    return IsSamePosition(position, target) ||
           (stop.tolerance() > 0 &&
            GetDistanceToTarget(map, position, stop, target) <=
                stop.tolerance() + kToleranceSlack);
  });
}

Waypoints SelectOpenWaypoints(const Field& field, const Stop& stop) {
  if (stop.station && !AsGraph(field).IsStationOpen(*stop.station)) return {};
  if (field.IsNodeOpen(stop.waypoints[0].exit)) return stop.waypoints;
  const auto open = std::ranges::find_if(
      stop.nearby_nodes, [&](NodeId node) { return field.IsNodeOpen(node); });
  if (open == stop.nearby_nodes.end()) return {};
  return {Waypoint::AtNode(*open)};
}

}  // namespace replan

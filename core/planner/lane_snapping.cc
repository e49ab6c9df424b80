#include "core/planner/lane_snapping.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"

namespace replan {
namespace {

// In metres. A point this near a node is at the node.
constexpr double kNodeRadius = 0.5;
// How much further than the nearest lane a preferred one may be.
constexpr double kRouteMargin = 0.5;
constexpr double kCommitmentMargin = 1;
// Edges between the same nodes are one lane where they are this near together.
constexpr double kSameLaneDistance = 0.05;

struct Projection {
  double distance = std::numeric_limits<double>::infinity();
  uint32_t edge = kNoEdge;
  double fraction = 0;
};

Projection ProjectOntoEdge(const Graph& graph, uint32_t edge, Point point) {
  Projection nearest{.edge = edge};
  graph.ForEachSegment(edge, [&](const Graph::Segment& segment) {
    const double dx = segment.to.x - segment.from.x;
    const double dy = segment.to.y - segment.from.y;
    if (dx == 0 && dy == 0) return;
    const double share = std::clamp(
        ((point.x - segment.from.x) * dx + (point.y - segment.from.y) * dy) /
            (dx * dx + dy * dy),
        0.0, 1.0);
    const double distance =
        Distance(point, {std::lerp(segment.from.x, segment.to.x, share),
                         std::lerp(segment.from.y, segment.to.y, share)});
    if (distance >= nearest.distance) return;
    nearest.distance = distance;
    nearest.fraction =
        std::lerp(segment.from_fraction, segment.to_fraction, share);
  });
  return nearest;
}

// The lanes near one point.
class LaneCandidates {
 public:
  LaneCandidates(const Graph& graph, Point point, std::optional<uint32_t> level,
                 double reach)
      : graph_(graph), point_(point), level_(level), reach_(reach) {
    graph.SearchEdges(
        {{point.x - reach, point.y - reach},
         {point.x + reach, point.y + reach}},
        [&](uint32_t edge) {
          const GraphSpec::Edge& ends = graph.spec().edges[edge];
          if (IsOnLevel(ends.from) || IsOnLevel(ends.to)) {
            projections_.push_back(ProjectOntoEdge(graph, edge, point));
          }
        });
    std::ranges::sort(projections_, {}, [](const Projection& projection) {
      return std::pair(projection.distance, projection.edge);
    });
  }

  // The nearest waypoint on an edge that `accept` accepts; a node if the point
  // is at one, or if the edge comes no nearer than its end.
  template <typename Accept>
  std::optional<Waypoint> FindNearest(Accept accept) const {
    std::pair<double, NodeId> node(reach_, kNoNode);
    const Projection* lane = nullptr;
    for (const Projection& projection : projections_) {
      if (!accept(projection.edge)) continue;
      const GraphSpec::Edge& ends = graph_.spec().edges[projection.edge];
      for (const NodeId end : {ends.from, ends.to}) {
        if (IsOnLevel(end))
          node =
              std::min(node, {Distance(point_, graph_.GetNodePoint(end)), end});
      }
      if (lane == nullptr && projection.distance <= reach_ && !IsLift(ends))
        lane = &projection;
    }
    if (node.second != kNoNode &&
        (lane == nullptr ||
         node.first <= std::max(kNodeRadius, lane->distance))) {
      return Waypoint::AtNode(node.second);
    }
    if (lane == nullptr) return std::nullopt;
    return Waypoint::OnEdge(graph_.spec(), lane->edge, lane->fraction);
  }

  // For a node, or what FindNearest gave.
  double GetDistance(const Waypoint& waypoint) const {
    if (!waypoint.on_edge())
      return Distance(point_, graph_.GetNodePoint(waypoint.exit));
    return std::ranges::find(projections_, waypoint.edge, &Projection::edge)
        ->distance;
  }

 private:
  bool IsOnLevel(NodeId node) const {
    return !level_ || graph_.spec().node_levels[node] == *level_;
  }
  bool IsLift(const GraphSpec::Edge& ends) const {
    return IsOnLevel(ends.from) != IsOnLevel(ends.to) &&
           Distance(graph_.GetNodePoint(ends.from),
                    graph_.GetNodePoint(ends.to)) <= kNodeRadius;
  }

  const Graph& graph_;
  Point point_;
  std::optional<uint32_t> level_;
  double reach_;
  // Nearest first.
  std::vector<Projection> projections_;
};

bool IsClosedAt(const Field& field, const Waypoint& waypoint) {
  return waypoint.on_edge() &&
         GetFixedCost(field, PartialEdge{waypoint.edge, waypoint.fraction,
                                         waypoint.fraction}) == kInfinite;
}

}  // namespace

absl::StatusOr<Waypoints> SnapToLane(const Graph& graph,
                                     const VehicleKind& kind,
                                     const Location& location,
                                     const LanePreference& preference) {
  const Point point = std::get<Point>(location.place);
  REPLAN_ASSIGN_OR_RETURN(const auto level, graph.FindLevel(location.level));
  const double reach = location.snap_distance.value_or(kDefaultSnapDistance);
  if (!(reach >= 0))
    return InvalidArgument("snap_distance must be zero or more");
  if (!std::isfinite(std::hypot(point.x, point.y))) {
    return InvalidArgument("point (", point.x, ", ", point.y,
                           ") must be finite");
  }
  const LaneCandidates candidates(graph, point, level, reach);
  const std::optional<Waypoint> nearest = candidates.FindNearest(
      [&](uint32_t edge) { return graph.GetEdgeUsage(edge, kind).allowed; });
  // The vehicle may well be on a preferred lane that it should not use.
  std::optional<Waypoint> chosen;
  const auto prefer = [&](const std::optional<Waypoint>& waypoint,
                          double margin) {
    if (chosen || !waypoint) return;
    const double limit =
        nearest ? std::min(reach, candidates.GetDistance(*nearest) + margin)
                : reach;
    if (candidates.GetDistance(*waypoint) <= limit) chosen = waypoint;
  };
  if (const std::optional<Waypoint>& previous = preference.previous) {
    prefer(previous->on_edge() ? candidates.FindNearest([&](uint32_t edge) {
      return edge == previous->edge;
    })
                               : previous,
           reach);
  }
  prefer(candidates.FindNearest([&](uint32_t edge) {
    return std::ranges::count(preference.committed_edges, edge) > 0;
  }),
         kCommitmentMargin);
  // A route must not move a vehicle off the closed lane that it stands on.
  if (nearest && preference.is_on_route &&
      !IsClosedAt(*preference.field, *nearest)) {
    prefer(candidates.FindNearest([&](uint32_t edge) {
      return graph.GetEdgeUsage(edge, kind).allowed &&
             preference.is_on_route(edge);
    }),
           kRouteMargin);
  }
  prefer(nearest, 0);
  if (chosen)
    return AddLaneAlternatives(graph, kind, *chosen,
                               preference.committed_edges);
  return InvalidArgument(
      "no lane that the vehicle can use is within the snap_distance of ", reach,
      " m from point (", point.x, ", ", point.y, ")");
}

Waypoints AddLaneAlternatives(const Graph& graph, const VehicleKind& kind,
                              const Waypoint& waypoint,
                              std::span<const uint32_t> committed_edges) {
  Waypoints waypoints = {waypoint};
  if (!waypoint.on_edge()) return waypoints;
  const Point point = graph.GetPointOnEdge(waypoint.edge, waypoint.fraction);
  const auto add_edges = [&](NodeId from, NodeId to) {
    for (const Graph::Arc& arc : graph.GetArcs<Direction::kForward>(from)) {
      if (arc.node != to || arc.edge == waypoint.edge ||
          (!graph.GetEdgeUsage(arc.edge, kind).allowed &&
           std::ranges::count(committed_edges, arc.edge) == 0)) {
        continue;
      }
      const Projection projection = ProjectOntoEdge(graph, arc.edge, point);
      if (projection.distance <= kSameLaneDistance) {
        waypoints.push_back(
            Waypoint::OnEdge(graph.spec(), arc.edge, projection.fraction));
      }
    }
  };
  add_edges(waypoint.entry, waypoint.exit);
  if (waypoint.entry != waypoint.exit) add_edges(waypoint.exit, waypoint.entry);
  return waypoints;
}

}  // namespace replan

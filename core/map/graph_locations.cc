// Looks up a graph's nodes and edges by id and by position.

#include <algorithm>
#include <cmath>

#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/map/graph.h"

namespace replan {
namespace {

absl::StatusOr<uint32_t> FindId(const IdTable& table, const char* kind,
                                const std::string& id) {
  if (const std::optional<uint32_t> found = table.Find(id)) return *found;
  return absl::NotFoundError(
      absl::StrCat("the map has no ", kind, " ", QuoteText(id)));
}

// Visits the segments of `curve`, starting from its end nearer to `start`.
void ForEachCurveSegment(
    std::span<const Point> curve, Point start,
    const std::function<void(const Graph::Segment&)>& visit) {
  const bool reversed =
      Distance(curve.back(), start) < Distance(curve.front(), start);
  const auto get_point = [&](size_t index) {
    return curve[reversed ? curve.size() - 1 - index : index];
  };
  double length = 0;
  for (size_t i = 1; i < curve.size(); ++i) {
    length += Distance(get_point(i - 1), get_point(i));
  }
  if (length == 0) return visit({curve[0], curve[0], 0, 1});
  double driven = 0;
  for (size_t i = 1; i < curve.size(); ++i) {
    const double before = driven;
    driven += Distance(get_point(i - 1), get_point(i));
    visit({get_point(i - 1), get_point(i), before / length, driven / length});
  }
}

}  // namespace

void Graph::ForEachSegment(
    uint32_t edge, const std::function<void(const Segment&)>& visit) const {
  const Point from = GetNodePoint(spec_.edges[edge].from);
  const EdgeDetails* details = FindEdgeDetails(edge);
  if (details == nullptr || details->curves.empty()) {
    return visit({from, GetNodePoint(spec_.edges[edge].to), 0, 1});
  }
  for (const std::vector<Point>& curve : details->curves) {
    if (!curve.empty()) ForEachCurveSegment(curve, from, visit);
  }
}

Point Graph::GetPointOnEdge(uint32_t edge, double fraction) const {
  std::optional<Point> point;
  ForEachSegment(edge, [&](const Segment& segment) {
    if (point || fraction > segment.to_fraction) return;
    const double span = segment.to_fraction - segment.from_fraction;
    const double share =
        span > 0 ? (fraction - segment.from_fraction) / span : 0;
    point = {std::lerp(segment.from.x, segment.to.x, share),
             std::lerp(segment.from.y, segment.to.y, share)};
  });
  return point.value_or(GetNodePoint(spec_.edges[edge].to));
}

void Graph::SearchNodes(const Extent& extent,
                        const std::function<void(NodeId)>& visit) const {
  std::call_once(node_tree_.once, [&] {
    node_tree_.tree.emplace(node_limit(), [&](NodeId node) {
      return Extent{spec_.points[node], spec_.points[node]};
    });
  });
  node_tree_.tree->Search(extent, visit);
}

void Graph::SearchEdges(const Extent& extent,
                        const std::function<void(uint32_t)>& visit) const {
  std::call_once(edge_tree_.once, [&] {
    edge_tree_.tree.emplace(spec_.edges.size(), [&](uint32_t edge) {
      Extent edge_extent;
      ForEachSegment(edge, [&](const Segment& segment) {
        edge_extent.Include(segment.from);
        edge_extent.Include(segment.to);
      });
      return edge_extent;
    });
  });
  edge_tree_.tree->Search(extent, visit);
}

absl::StatusOr<uint32_t> Graph::FindEdge(const std::string& id) const {
  return FindId(spec_.edge_ids, "edge", id);
}

absl::StatusOr<NodeId> Graph::FindNode(const std::string& id) const {
  return FindId(spec_.node_ids, "node", id);
}

absl::StatusOr<uint32_t> Graph::FindStation(const std::string& id) const {
  return FindId(spec_.station_ids, "station", id);
}

absl::StatusOr<std::optional<uint32_t>> Graph::FindLevel(
    const std::string& name) const {
  if (spec_.points.empty()) {
    return InvalidArgument(
        "this map has no coordinates, so name its nodes or edges");
  }
  if (name.empty() && spec_.levels.size() <= 1)
    return std::optional<uint32_t>();
  if (name.empty() && !spec_.levels.Find(name)) {
    return InvalidArgument("level is required, as the map has ",
                           spec_.levels.size(), " of them, such as ",
                           QuoteText(spec_.levels.GetName(0)));
  }
  REPLAN_ASSIGN_OR_RETURN(const uint32_t level,
                          FindId(spec_.levels, "level", name));
  return std::optional(level);
}

absl::StatusOr<ResolvedLocation> Graph::Snap(Point point,
                                             const Location& location) const {
  REPLAN_ASSIGN_OR_RETURN(const auto level, FindLevel(location.level));
  const double reach = location.snap_distance.value_or(kDefaultSnapDistance);
  if (!(reach >= 0))
    return InvalidArgument("snap_distance must be zero or more");
  std::pair<double, NodeId> nearest(reach, kNoNode);
  SearchNodes(
      {{point.x - reach, point.y - reach}, {point.x + reach, point.y + reach}},
      [&](NodeId node) {
        if (level && spec_.node_levels[node] != *level) return;
        const Point at = spec_.points[node];
        const double distance = std::hypot(at.x - point.x, at.y - point.y);
        if (std::isfinite(distance))
          nearest = std::min(nearest, {distance, node});
      });
  if (nearest.second != kNoNode) return ResolvedLocation{{nearest.second}};
  return InvalidArgument("no node is within the snap_distance of ", reach,
                         " m from point (", point.x, ", ", point.y, ")");
}

absl::StatusOr<ResolvedLocation> Graph::Locate(const Location& location) const {
  if (const auto* node = std::get_if<NodeRef>(&location.place)) {
    REPLAN_ASSIGN_OR_RETURN(const NodeId id, FindNode(node->id));
    return ResolvedLocation{{id}};
  }
  if (const auto* point = std::get_if<Point>(&location.place)) {
    return Snap(*point, location);
  }
  if (const auto* station = std::get_if<StationRef>(&location.place)) {
    REPLAN_ASSIGN_OR_RETURN(const uint32_t id, FindStation(station->id));
    const std::vector<uint32_t>& nodes = spec_.station_nodes[id];
    return ResolvedLocation{{nodes.begin(), nodes.end()}};
  }
  if (const auto* on = std::get_if<EdgePosition>(&location.place)) {
    REPLAN_ASSIGN_OR_RETURN(const uint32_t edge, FindEdge(on->edge));
    if (!(on->fraction >= 0 && on->fraction <= 1)) {
      return InvalidArgument("fraction must be between 0 and 1, not ",
                             on->fraction);
    }
    return ResolvedLocation{{spec_.edges[edge].to}, edge, on->fraction};
  }
  return InvalidArgument(
      "this map is a graph, so a location must be a node, a station, a point "
      "or a "
      "position on an edge");
}

}  // namespace replan

// Resolves a change's target to the edges of a graph.

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/strip.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/map/graph.h"
#include "core/map/graph_builder.h"
#include "core/map/polygon.h"

namespace replan {
namespace {

// The other direction, if the edge is the first of a two-way lane.
std::optional<uint32_t> FindReverseEdge(const GraphSpec& spec, uint32_t edge) {
  const std::string id = spec.edge_ids.GetName(edge);
  const std::optional<uint32_t> back = spec.edge_ids.Find(id + kReverseSuffix);
  if (!back || spec.edges[*back].from != spec.edges[edge].to ||
      spec.edges[*back].to != spec.edges[edge].from ||
      spec.edge_ids.Find(id + kForwardSuffix)) {
    return std::nullopt;
  }
  return back;
}

absl::StatusOr<std::vector<uint32_t>> FindEdgesById(const Graph& graph,
                                                    const std::string& id) {
  const GraphSpec& spec = graph.spec();
  if (const std::optional<uint32_t> edge = spec.edge_ids.Find(id)) {
    std::vector<uint32_t> edges = {*edge};
    if (const auto shared = spec.edges_sharing_id.find(*edge);
        shared != spec.edges_sharing_id.end()) {
      edges.insert(edges.end(), shared->second.begin(), shared->second.end());
    }
    if (const auto back = FindReverseEdge(spec, *edge)) edges.push_back(*back);
    return edges;
  }
  const std::string lane(absl::StripSuffix(id, kForwardSuffix));
  REPLAN_ASSIGN_OR_RETURN(const uint32_t edge, graph.FindEdge(lane));
  return std::vector{edge};
}

// The ends of a lift's hop are at most this many metres apart in x and y.
constexpr double kMaxHopOffset = 1;

bool IsLiftHop(const GraphSpec& spec, NodeId from, NodeId to) {
  return !spec.node_levels.empty() &&
         spec.node_levels[from] != spec.node_levels[to] &&
         Distance(spec.points[from], spec.points[to]) <= kMaxHopOffset;
}

// Whether a lift must pass through `stop` to get from one level to another.
bool IsIntermediateStop(const Graph& graph, NodeId stop) {
  const GraphSpec& spec = graph.spec();
  for (const Graph::Arc& in : graph.GetArcs<Direction::kBackward>(stop)) {
    if (!IsLiftHop(spec, in.node, stop)) continue;
    for (const Graph::Arc& out : graph.GetArcs<Direction::kForward>(stop)) {
      if (IsLiftHop(spec, stop, out.node) &&
          spec.node_levels[in.node] != spec.node_levels[out.node] &&
          std::ranges::count(graph.GetArcs<Direction::kForward>(in.node),
                             out.node, &Graph::Arc::node) == 0) {
        return true;
      }
    }
  }
  return false;
}

// Sets `intervals` to what the polygon touches of an edge, disjoint and sorted.
void FindTouchedIntervals(const Graph& graph, uint32_t edge,
                          std::span<const Point> corners,
                          std::vector<EdgeInterval>& intervals) {
  intervals.clear();
  graph.ForEachSegment(edge, [&](const Graph::Segment& segment) {
    ForEachTouchedInterval(
        corners, segment.from, segment.to, [&](double from, double to) {
          intervals.push_back(EdgeInterval::FromFractions(
              std::lerp(segment.from_fraction, segment.to_fraction, from),
              std::lerp(segment.from_fraction, segment.to_fraction, to)));
        });
  });
  std::ranges::sort(intervals);
  size_t count = 0;
  for (const EdgeInterval interval : intervals) {
    if (count > 0 && interval.first <= intervals[count - 1].last + 1) {
      EdgeInterval& previous = intervals[count - 1];
      previous.last = std::max(previous.last, interval.last);
    } else {
      intervals[count++] = interval;
    }
  }
  intervals.resize(count);
}

// Adds to `parts` what it touches of the edges that it covers only partly.
absl::StatusOr<std::vector<uint32_t>> FindEdgesInArea(
    const Graph& graph, const Area& area, std::vector<EdgePart>& parts) {
  REPLAN_ASSIGN_OR_RETURN(const auto level, graph.FindLevel(area.level));
  REPLAN_RETURN_IF_ERROR(CheckPolygon(area.corners));
  const GraphSpec& spec = graph.spec();
  Extent extent;
  for (const Point& corner : area.corners) extent.Include(corner);
  std::vector<uint32_t> edges;
  std::vector<EdgeInterval> intervals;
  graph.SearchEdges(extent, [&](uint32_t edge) {
    const GraphSpec::Edge& ends = spec.edges[edge];
    const bool is_hop = IsLiftHop(spec, ends.from, ends.to);
    if (level) {
      const NodeId end =
          spec.node_levels[ends.from] == *level ? ends.from : ends.to;
      if (spec.node_levels[end] != *level) return;
      if (is_hop && IsIntermediateStop(graph, end)) return;
    }
    FindTouchedIntervals(graph, edge, area.corners, intervals);
    if (intervals.empty()) return;
    edges.push_back(edge);
    if (is_hop || intervals[0] == EdgeInterval()) return;
    for (const EdgeInterval& interval : intervals) {
      parts.push_back({edge, interval});
    }
  });
  std::ranges::stable_sort(parts, {}, &EdgePart::edge);
  return edges;
}

// A point resolves to the nearest node, even if a lane is nearer.
absl::StatusOr<std::vector<NodeId>> FindStepEnd(const Graph& graph,
                                                const Location& end) {
  if (std::holds_alternative<EdgePosition>(end.place)) {
    return InvalidArgument("a step joins nodes, not positions on edges");
  }
  const auto* point = std::get_if<Point>(&end.place);
  if (point == nullptr) {
    REPLAN_ASSIGN_OR_RETURN(const ResolvedLocation located, graph.Locate(end));
    return std::vector(located.nodes.begin(), located.nodes.end());
  }
  REPLAN_ASSIGN_OR_RETURN(const auto level, graph.FindLevel(end.level));
  const double radius = end.snap_distance.value_or(kDefaultSnapDistance);
  if (!(radius >= 0))
    return InvalidArgument("snap_distance must be zero or more");
  std::pair<double, NodeId> nearest(radius, kNoNode);
  graph.SearchNodes(
      {{point->x - radius, point->y - radius},
       {point->x + radius, point->y + radius}},
      [&](NodeId node) {
        const double distance = Distance(graph.GetNodePoint(node), *point);
        if (std::isfinite(distance) &&
            (!level || graph.spec().node_levels[node] == *level)) {
          nearest = std::min(nearest, {distance, node});
        }
      });
  if (nearest.second != kNoNode) return std::vector{nearest.second};
  return InvalidArgument("no node is within the snap_distance of ", radius,
                         " m from point (", point->x, ", ", point->y, ")");
}

absl::StatusOr<std::vector<uint32_t>> FindEdgesOfStep(const Graph& graph,
                                                      const Step& step) {
  REPLAN_ASSIGN_OR_RETURN(const auto from, FindStepEnd(graph, step.from));
  REPLAN_ASSIGN_OR_RETURN(const auto to, FindStepEnd(graph, step.to));
  std::vector<uint32_t> edges;
  for (const NodeId start : from) {
    for (const Graph::Arc& arc : graph.GetArcs<Direction::kForward>(start)) {
      if (std::ranges::count(to, arc.node) > 0) edges.push_back(arc.edge);
    }
  }
  if (!edges.empty()) return edges;
  const IdTable& ids = graph.spec().node_ids;
  return absl::NotFoundError(
      absl::StrCat("no edge leads from ", QuoteText(ids.GetName(from[0])),
                   " to ", QuoteText(ids.GetName(to[0]))));
}

absl::StatusOr<std::vector<uint32_t>> FindTargetEdges(
    const Graph& graph, const Target& target, std::vector<EdgePart>& parts) {
  if (const auto* area = std::get_if<Area>(&target)) {
    return FindEdgesInArea(graph, *area, parts);
  }
  if (const auto* edge = std::get_if<EdgeRef>(&target)) {
    return FindEdgesById(graph, edge->id);
  }
  if (const auto* step = std::get_if<Step>(&target)) {
    return FindEdgesOfStep(graph, *step);
  }
  const auto* node = std::get_if<NodeRef>(&target);
  if (node == nullptr) {
    return InvalidArgument(
        "this map is a graph, so a target must be an edge, a step, a node, a "
        "station or an area");
  }
  REPLAN_ASSIGN_OR_RETURN(const NodeId id, graph.FindNode(node->id));
  std::vector<uint32_t> edges;
  for (const Graph::Arc& arc : graph.GetArcs<Direction::kBackward>(id)) {
    edges.push_back(arc.edge);
  }
  return edges;
}

absl::Status CheckEdgeCosts(const Graph& graph, const Effect& effect,
                            std::span<const uint32_t> edges) {
  for (const uint32_t edge : edges) {
    double cost = effect.value;
    if (effect.kind == Effect::Kind::kFactor) {
      cost *= graph.spec().edges[edge].cost;
    }
    if (cost > graph.max_edge_cost()) {
      return InvalidArgument("an edge's cost of ", cost,
                             " is over this map's limit of ",
                             graph.max_edge_cost(), "; block the edge instead");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Graph::AddCoverage(const Change& change, bool stored,
                                Coverage& coverage) const {
  std::vector<Patch>& patches = coverage.patches;
  if (const auto* station = std::get_if<StationRef>(&change.target)) {
    REPLAN_ASSIGN_OR_RETURN(const uint32_t id, FindStation(station->id));
    patches.push_back(Patch::FromElement(GetStationElement(id)));
    return absl::OkStatus();
  }
  std::vector<EdgePart> parts;
  REPLAN_ASSIGN_OR_RETURN(std::vector<uint32_t> edges,
                          FindTargetEdges(*this, change.target, parts));
  if (!stored) {
    REPLAN_RETURN_IF_ERROR(CheckEdgeCosts(*this, change.effect, edges));
  }
  std::ranges::sort(edges);
  const size_t first = patches.size();
  for (const uint32_t edge : edges) {
    if (patches.size() == first || patches.back().page != GetPageIndex(edge)) {
      patches.push_back({GetPageIndex(edge)});
    }
    patches.back().Add(GetSlotIndex(edge));
  }
  coverage.parts.insert(coverage.parts.end(), parts.begin(), parts.end());
  return absl::OkStatus();
}

bool Graph::IsUnionOfDirections(const std::string& id) const {
  if (spec_.edge_ids.Find(id + kForwardSuffix)) return false;
  const std::optional<uint32_t> edge = spec_.edge_ids.Find(id);
  if (edge && spec_.edges_sharing_id.contains(*edge)) return false;
  return !spec_.edge_ids.Find(id + kReverseSuffix) ||
         (edge && FindReverseEdge(spec_, *edge));
}

Step Graph::ResolveStep(const Step& step) const {
  const auto resolve_end = [&](const Location& end) -> Location {
    if (!std::holds_alternative<Point>(end.place)) return end;
    // A point without a node within its snap_distance stays a point.
    const auto nodes = FindStepEnd(*this, end);
    if (!nodes.ok()) return end;
    return {NodeRef{spec_.node_ids.GetName(nodes->front())}};
  };
  return {resolve_end(step.from), resolve_end(step.to)};
}

}  // namespace replan

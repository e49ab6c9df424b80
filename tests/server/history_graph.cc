// The reference model of a graph.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/strip.h"
#include "tests/server/history_model.h"

namespace replan::server_test::history {
namespace {

constexpr double kNodeSnapDistance = 0.5;

template <typename Items>
std::optional<int> FindIndexById(const Items& items, const std::string& id) {
  for (int i = 0; i < items.size(); ++i) {
    if (items[i].id() == id) return i;
  }
  return std::nullopt;
}

// A straight part of an edge.
struct LaneSegment {
  double GetEdgeFraction(double segment_fraction) const {
    return std::lerp(part.from, part.to, segment_fraction);
  }

  Vector2 from;
  Vector2 to;
  Interval part;
};

// An edge has at most one curve, whose points are in driving order.
std::vector<LaneSegment> GetLaneSegments(const v1::Graph& graph,
                                         const v1::Edge& edge) {
  if (edge.curves().empty()) {
    const auto get_point = [&](const std::string& id) {
      return ToVector(graph.nodes(*FindIndexById(graph.nodes(), id)).point());
    };
    return {{get_point(edge.from()), get_point(edge.to()), {}}};
  }
  std::vector<LaneSegment> segments;
  const auto& points = edge.curves(0).points();
  double length = 0;
  for (int i = 1; i < points.size(); ++i) {
    const Vector2 from = ToVector(points[i - 1]);
    const Vector2 to = ToVector(points[i]);
    segments.push_back({from, to, {length, length + GetDistance(from, to)}});
    length = segments.back().part.to;
  }
  for (LaneSegment& segment : segments) {
    segment.part = {segment.part.from / length, segment.part.to / length};
  }
  return segments;
}

std::vector<Interval> GetTouchedParts(const std::vector<LaneSegment>& segments,
                                      const std::vector<Vector2>& polygon) {
  std::vector<Interval> parts;
  for (const LaneSegment& segment : segments) {
    if (const auto inside = ClipSegment(segment.from, segment.to, polygon)) {
      parts.push_back({segment.GetEdgeFraction(inside->from),
                       segment.GetEdgeFraction(inside->to)});
    }
  }
  return parts;
}

// The edges of an `edge`, `step` or `node` target.
std::vector<int> GetNamedEdges(const v1::Graph& graph,
                               const v1::Change& change) {
  std::vector<int> edges;
  if (change.has_edge()) {
    const auto edge = FindIndexById(
        graph.edges(),
        std::string(absl::StripSuffix(change.edge(), ":forward")));
    if (!edge) return {};
    edges.push_back(*edge);
    const auto back = FindIndexById(graph.edges(), change.edge() + ":reverse");
    if (back && graph.edges(*back).from() == graph.edges(*edge).to() &&
        graph.edges(*back).to() == graph.edges(*edge).from()) {
      edges.push_back(*back);
    }
    return edges;
  }
  for (int i = 0; i < graph.edges_size(); ++i) {
    const v1::Edge& edge = graph.edges(i);
    if (edge.to() == change.node() ||
        (edge.from() == change.step().from().node() &&
         edge.to() == change.step().to().node())) {
      edges.push_back(i);
    }
  }
  return edges;
}

bool IsEdgeUsable(const v1::Edge& edge, const v1::PlanOptions& options) {
  const v1::Vehicle& vehicle = options.vehicle();
  const auto fits_vehicle = [&](const v1::EdgeRule& rule) {
    const v1::Load load =
        vehicle.loaded() ? v1::LOAD_LOADED : v1::LOAD_UNLOADED;
    return (rule.load() == v1::LOAD_UNSPECIFIED || rule.load() == load) &&
           (vehicle.type().empty() || rule.vehicle_types().empty() ||
            std::ranges::count(rule.vehicle_types(), vehicle.type()) > 0);
  };
  return !options.has_vehicle() || edge.rules().empty() ||
         std::ranges::any_of(edge.rules(), fits_vehicle);
}

// A change in force on a part of an edge.
struct ChangedPart {
  Interval part;
  v1::Change change;
};

// Adds an area's change to what one layer has on one edge.
void ApplyAreaChange(const v1::Change& change, Interval touched,
                     std::vector<ChangedPart>& parts) {
  std::vector<ChangedPart> remaining;
  for (const ChangedPart& earlier : parts) {
    if (!earlier.change.has_area()) {
      if (change.blocked()) remaining.push_back(earlier);
      continue;
    }
    const auto [from, to] = earlier.part;
    for (const Interval rest : {Interval{from, std::min(to, touched.from)},
                                Interval{std::max(from, touched.to), to}}) {
      if (rest.to - rest.from > kEpsilon) {
        remaining.push_back({rest, earlier.change});
      }
    }
  }
  if (!change.clear()) remaining.push_back({touched, change});
  parts = std::move(remaining);
}

struct EdgeState {
  std::vector<LaneSegment> segments;
  bool is_usable = true;
  double own_cost = 0;
  // Of all layers.
  std::vector<ChangedPart> changed_parts;
};

class GraphModel final : public CostModel {
 public:
  GraphModel(const v1::Graph& graph, const Layers& layers,
             const v1::PlanOptions& options)
      : CostModel(graph.nodes_size()),
        graph_(graph),
        speed_(options.vehicle().max_speed() > 0 ? options.vehicle().max_speed()
                                                 : 1) {
    for (const v1::Edge& edge : graph.edges()) {
      const std::vector<LaneSegment> segments = GetLaneSegments(graph, edge);
      edges_.push_back({segments,
                        IsEdgeUsable(edge, options),
                        edge.has_cost() ? edge.cost()
                                        : GetDistance(segments.front().from,
                                                      segments.back().to),
                        {}});
    }
    for (const auto& [key, changes] : layers) ApplyLayer(changes);
    for (int i = 0; i < graph.edges_size(); ++i) {
      AddArc({*FindIndexById(graph.nodes(), graph.edges(i).from()),
              *FindIndexById(graph.nodes(), graph.edges(i).to()),
              GetPartCost({i, {}})});
    }
  }

  bool IsGrid() const override { return false; }

  double GetPartCost(const Traversal& traversal) const override {
    const EdgeState& edge = edges_[traversal.arc];
    const auto [from, to] = traversal.part;
    // A vehicle at the end of an edge has none of it left to drive.
    if (from == 1) return 0;
    CombinedEffect effect;
    bool is_unlocked = !graph_.edges(traversal.arc).locked();
    for (const auto& [part, change] : edge.changed_parts) {
      // `open` on any part unlocks the whole edge.
      is_unlocked |= change.open();
      if (part.from <= to && part.to >= from) {
        effect.AddChange(change, edge.own_cost);
      }
    }
    if (!edge.is_usable || !effect.IsOpen(is_unlocked)) {
      return kInfinity;
    }
    return effect.GetCost(edge.own_cost) * (to - from) / speed_;
  }

  bool IsStationOpen(const std::string& id) const override {
    const bool is_locked =
        graph_.stations(*FindIndexById(graph_.stations(), id)).locked();
    const auto effect = station_effects_.find(id);
    return effect == station_effects_.end() ? !is_locked
                                            : effect->second.IsOpen(!is_locked);
  }

  std::optional<int> FindEdge(const std::string& id) const override {
    return FindIndexById(graph_.edges(), id);
  }

  Positions ResolveLocation(const v1::Location& location) const override {
    if (location.has_point()) {
      return SnapPoint(location, /*on_any_lane=*/false);
    }
    Positions positions;
    if (const auto edge = FindEdge(location.on_edge().edge())) {
      positions.push_back(
          {.arc = *edge, .fraction = location.on_edge().fraction()});
    } else if (const auto node =
                   FindIndexById(graph_.nodes(), location.node())) {
      positions.push_back({.node = *node});
    } else if (const auto station =
                   FindIndexById(graph_.stations(), location.station())) {
      for (const std::string& id : graph_.stations(*station).nodes()) {
        positions.push_back({.node = *FindIndexById(graph_.nodes(), id)});
      }
    }
    return positions;
  }

  Positions ResolveOnAnyLane(const v1::Location& location) const override {
    return location.has_point() ? SnapPoint(location, /*on_any_lane=*/true)
                                : ResolveLocation(location);
  }

  v1::Location ToLocation(const Position& position) const override {
    v1::Location location;
    if (position.IsOnArc()) {
      location.mutable_on_edge()->set_edge(graph_.edges(position.arc).id());
      location.mutable_on_edge()->set_fraction(position.fraction);
    } else {
      location.set_node(graph_.nodes(position.node).id());
    }
    return location;
  }

  Vector2 GetCoordinates(const Position& position) const override {
    if (!position.IsOnArc()) {
      return ToVector(graph_.nodes(position.node).point());
    }
    const std::vector<LaneSegment>& segments = edges_[position.arc].segments;
    for (const auto& [from, to, part] : segments) {
      if (position.fraction <= part.to) {
        return InterpolatePoint(
            from, to, (position.fraction - part.from) / (part.to - part.from));
      }
    }
    return segments.back().to;
  }

  Path ParseRoute(const v1::Route& route) const override {
    Path path;
    std::vector<std::string> expected_nodes;
    for (const std::string& id : route.edges()) {
      const std::optional<int> edge = FindEdge(id);
      RequireThat(edge.has_value(), "the layout has no edge ", id);
      if (expected_nodes.empty()) {
        expected_nodes.push_back(graph_.edges(*edge).from());
      }
      RequireThat(graph_.edges(*edge).from() == expected_nodes.back(), "edge ",
                  id, " does not start at ", expected_nodes.back());
      expected_nodes.push_back(graph_.edges(*edge).to());
      path.traversals.push_back({*edge, {}});
    }
    if (path.traversals.empty()) {
      RequireThat(route.nodes_size() == 1, "a route without edges has ",
                  route.nodes_size(), " nodes");
      const auto node = FindIndexById(graph_.nodes(), route.nodes(0));
      RequireThat(node.has_value(), "the layout has no node ", route.nodes(0));
      return {{.node = *node}, {}};
    }
    Traversal& first = path.traversals.front();
    path.start = {.node = arcs()[first.arc].from};
    if (route.has_start_fraction()) {
      first.part.from = route.start_fraction();
      path.start = {.arc = first.arc, .fraction = first.part.from};
      expected_nodes.erase(expected_nodes.begin());
    }
    if (route.has_end_fraction()) {
      path.traversals.back().part.to = route.end_fraction();
      expected_nodes.pop_back();
    }
    RequireThat(first.part.from <= first.part.to + kEpsilon,
                "end_fraction is less than start_fraction on one edge");
    RequireThat(std::ranges::equal(route.nodes(), expected_nodes),
                "the route's nodes do not match its edges");
    return path;
  }

 private:
  void ApplyLayer(const std::vector<const StatedChange*>& changes) {
    std::vector<std::vector<ChangedPart>> parts(edges_.size());
    std::map<std::string, const v1::Change*> station_changes;
    for (const StatedChange* stated : changes) {
      const v1::Change& change = stated->change;
      if (change.has_station()) {
        station_changes[change.station()] = &change;
      } else if (change.has_area()) {
        const std::vector<Vector2> polygon = GetCorners(change.area());
        for (size_t i = 0; i < edges_.size(); ++i) {
          for (const Interval touched :
               GetTouchedParts(edges_[i].segments, polygon)) {
            ApplyAreaChange(change, touched, parts[i]);
          }
        }
      } else {
        for (const int edge : GetNamedEdges(graph_, change)) {
          parts[edge] = {{{}, change}};
        }
      }
    }
    for (size_t i = 0; i < edges_.size(); ++i) {
      std::vector<ChangedPart>& all = edges_[i].changed_parts;
      all.insert(all.end(), parts[i].begin(), parts[i].end());
    }
    for (const auto& [id, change] : station_changes) {
      station_effects_[id].AddChange(*change, 0);
    }
  }

  Positions SnapPoint(const v1::Location& location, bool on_any_lane) const {
    const Vector2 point = ToVector(location.point());
    for (int node = 0; node < node_count(); ++node) {
      bool is_usable = on_any_lane;
      for (size_t edge = 0; edge < edges_.size(); ++edge) {
        is_usable |= edges_[edge].is_usable &&
                     (arcs()[edge].from == node || arcs()[edge].to == node);
      }
      if (is_usable && GetDistance(point, GetCoordinates({.node = node})) <=
                           kNodeSnapDistance)
        return {{.node = node}};
    }
    Positions nearest;
    double least_distance = location.snap_distance();
    for (int edge = 0; edge < graph_.edges_size(); ++edge) {
      if (!edges_[edge].is_usable && !on_any_lane) continue;
      for (const LaneSegment& segment : edges_[edge].segments) {
        const double along =
            ProjectOntoSegment(point, segment.from, segment.to);
        const double distance = GetDistance(
            point, InterpolatePoint(segment.from, segment.to, along));
        if (distance > least_distance + kEpsilon) continue;
        if (distance < least_distance - kEpsilon) nearest.clear();
        least_distance = distance;
        nearest.push_back(
            {.arc = edge, .fraction = segment.GetEdgeFraction(along)});
      }
    }
    return nearest;
  }

  v1::Graph graph_;
  double speed_;
  std::vector<EdgeState> edges_;
  std::map<std::string, CombinedEffect> station_effects_;
};

}  // namespace

std::unique_ptr<CostModel> EvaluateGraph(const Layout& layout,
                                         const Layers& layers,
                                         const v1::PlanOptions& options) {
  return std::make_unique<GraphModel>(layout.graph(), layers, options);
}

TargetMatch MatchGraphTarget(const Layout& layout, const v1::Change& change) {
  const v1::Graph& graph = layout.graph();
  if (change.has_station()) {
    const bool exists =
        FindIndexById(graph.stations(), change.station()).has_value();
    return {exists ? 1 : 0, exists};
  }
  if (change.has_area()) {
    const std::vector<Vector2> polygon = GetCorners(change.area());
    const auto is_touched = [&](const v1::Edge& edge) {
      return !GetTouchedParts(GetLaneSegments(graph, edge), polygon).empty();
    };
    return {static_cast<int>(std::ranges::count_if(graph.edges(), is_touched)),
            true};
  }
  const int count = static_cast<int>(GetNamedEdges(graph, change).size());
  return {count,
          count > 0 || FindIndexById(graph.nodes(), change.node()).has_value()};
}

}  // namespace replan::server_test::history

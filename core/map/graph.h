#ifndef REPLAN_CORE_MAP_GRAPH_H_
#define REPLAN_CORE_MAP_GRAPH_H_

#include <array>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/map/box_tree.h"
#include "core/map/map.h"

namespace replan {

class Graph final : public Map {
 public:
  struct Arc {
    NodeId node;
    uint32_t edge;
  };
  // How one kind of vehicle drives an edge. It costs the edge's cost times
  // `factor`, plus `extra`, in the map's units at the vehicle's top speed.
  struct Usage {
    bool allowed = true;
    double factor = 1;
    double extra = 0;
    double stretch = 1;
  };

  Graph(GraphSpec spec, double units, double typical_cost,
        double max_edge_cost);

  const GraphSpec& spec() const { return spec_; }
  // Fixed-point units in a cost of 1.
  double units() const { return units_; }
  double typical_cost() const { return typical_cost_; }
  double max_edge_cost() const { return max_edge_cost_; }

  // The edges out of a node or, backward, into it, each with its other end.
  template <Direction kDirection>
  std::span<const Arc> GetArcs(NodeId node) const {
    const Adjacency& side = sides_[static_cast<size_t>(kDirection)];
    return {side.arcs.data() + side.first[node],
            side.arcs.data() + side.first[node + 1]};
  }

  // Stations are elements too, on the pages after those of the edges.
  uint32_t GetStationElement(uint32_t station) const {
    return (GetPageIndex(static_cast<uint32_t>(spec_.edges.size())) + 1) *
               kPageSize +
           station;
  }

  // Infinity if it is locked.
  double GetMapCost(uint32_t edge) const;
  Usage GetEdgeUsage(uint32_t edge, const VehicleKind& kind) const;
  absl::StatusOr<uint32_t> FindEdge(const std::string& id) const;
  absl::StatusOr<NodeId> FindNode(const std::string& id) const;
  absl::StatusOr<uint32_t> FindStation(const std::string& id) const;
  // Whether the edge id ID, as a target, means ID:forward and ID:reverse, each
  // as far as it exists, and nothing else.
  bool IsUnionOfDirections(const std::string& id) const;
  // The level of a point or an area; nullopt if the map has only one. Fails on
  // a map without coordinates.
  absl::StatusOr<std::optional<uint32_t>> FindLevel(
      const std::string& name) const;

  // The rest of this section needs coordinates.

  // A straight piece of an edge, with the fractions of the edge at its ends.
  struct Segment {
    Point from;
    Point to;
    double from_fraction;
    double to_fraction;
  };
  // Visits the pieces of each of the edge's curves or, if it has none, its
  // chord. Fractions are by distance along each curve.
  void ForEachSegment(uint32_t edge,
                      const std::function<void(const Segment&)>& visit) const;
  // The point at `fraction` of the edge's first curve, or of its chord.
  Point GetPointOnEdge(uint32_t edge, double fraction) const;
  // These visit every node or edge that intersects `extent`, with some false
  // positives.
  void SearchNodes(const Extent& extent,
                   const std::function<void(NodeId)>& visit) const;
  void SearchEdges(const Extent& extent,
                   const std::function<void(uint32_t)>& visit) const;

  MapCounts counts() const override {
    return {.node_count = node_limit(), .edge_count = spec_.edges.size()};
  }
  const GraphSpec* graph_spec() const override { return &spec_; }
  NodeId node_limit() const override { return spec_.node_ids.size(); }
  Point GetNodePoint(NodeId node) const override {
    return spec_.points.empty() ? Point{} : spec_.points[node];
  }
  absl::StatusOr<ResolvedLocation> Locate(
      const Location& location) const override;
  absl::StatusOr<VehicleKind> GetVehicleKind(
      const Vehicle& vehicle) const override;
  absl::Status AddCoverage(const Change& change, bool stored,
                           Coverage& coverage) const override;
  Step ResolveStep(const Step& step) const override;
  double GetAreaMargin() const override { return area_margin_; }
  void FillRouteGeometry(const Path& path, bool every_cell,
                         Route& route) const override;

 private:
  struct Adjacency {
    std::vector<uint32_t> first;
    std::vector<Arc> arcs;
  };
  // Built on first use: many maps never receive a point or area query.
  struct LazyTree {
    std::once_flag once;
    std::optional<BoxTree> tree;
  };

  const EdgeDetails* FindEdgeDetails(uint32_t edge) const;
  absl::StatusOr<ResolvedLocation> Snap(Point point,
                                        const Location& location) const;

  GraphSpec spec_;
  double units_;
  double typical_cost_;
  double max_edge_cost_;
  std::array<Adjacency, 2> sides_;
  bool has_load_rules_ = false;
  // The lowest speed limit, if any, and the longest delay.
  std::optional<double> min_speed_limit_;
  double max_delay_ = 0;
  double area_margin_ = 0;
  mutable LazyTree node_tree_;
  mutable LazyTree edge_tree_;
};

}  // namespace replan

#endif  // REPLAN_CORE_MAP_GRAPH_H_

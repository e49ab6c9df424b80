#ifndef REPLAN_CORE_COSTS_GRAPH_FIELD_H_
#define REPLAN_CORE_COSTS_GRAPH_FIELD_H_

#include <algorithm>
#include <bitset>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/base/paged_array.h"
#include "core/costs/field.h"
#include "core/costs/overrides.h"
#include "core/map/graph.h"

namespace replan {

class GraphField final : public Field {
 public:
  // Whether moves cost the same in both directions, apart from step changes.
  static constexpr bool kSymmetric = false;

  explicit GraphField(const Graph& graph);

  const Graph& map() const { return *graph_; }
  // A lower bound on an edge's cost per metre between its nodes.
  double min_cost_rate() const { return rate_.value(); }

  // Visits (neighbour, cost) for each open move out of a node or, backward,
  // into it.
  template <Direction kDirection, typename Visit>
  void ForEachArc(NodeId node, Visit visit) const {
    for (const Graph::Arc& arc : graph_->GetArcs<kDirection>(node)) {
      const Cost cost = costs_[arc.edge];
      if (cost < kInfinite) visit(arc.node, cost);
    }
  }
  // As above, only where `predicate(table.Get(neighbour), cost)` is true. The
  // predicate may be called for closed moves too, and before any visit.
  template <Direction kDirection, typename Table, typename Predicate,
            typename Visit>
  void ForEachArcIf(NodeId node, const Table& table, Predicate predicate,
                    Visit visit) const {
    ForEachArc<kDirection>(node, [&](NodeId next, Cost cost) {
      if (predicate(table.Get(next), cost)) visit(next, cost);
    });
  }
  // The minimum of cost + table.Get(neighbour).g, and a neighbour attaining it.
  template <Direction kDirection, typename Table>
  std::pair<Cost, NodeId> FindBestArc(NodeId node, const Table& table) const {
    std::pair best(kInfinite, kNoNode);
    ForEachArc<kDirection>(node, [&](NodeId next, Cost cost) {
      if (const Cost sum = table.Get(next).g + cost; sum < best.first)
        best = {sum, next};
    });
    return best;
  }
  // Visits the neighbours whether or not the move is open.
  template <Direction kDirection, typename Visit>
  void ForEachNeighbour(NodeId node, Visit visit) const {
    for (const Graph::Arc& arc : graph_->GetArcs<kDirection>(node))
      visit(arc.node);
  }
  // Visits both ends of every move that may have changed. `near(node)` returns
  // whether the caller has state on that node's page; a change is skipped if it
  // is false for both ends.
  template <typename IsPageAllocated, typename Visit>
  void ForEachEnd(const PageDelta& page_delta, IsPageAllocated near,
                  Visit visit) const {
    page_delta.patch.ForEachSlot([&](uint32_t slot) {
      const auto& edge =
          graph_->spec().edges[page_delta.patch.GetElement(slot)];
      if (!near(edge.from) && !near(edge.to)) return;
      visit(edge.from);
      visit(edge.to);
    });
  }
  // The cheapest move between neighbours; at kInfinite if it is closed.
  Run GetMoveRun(NodeId from, NodeId to) const;
  Run GetEdgeRun(uint32_t edge) const;
  // Builds a path from adjacent `nodes`, given in driving order.
  Path BuildPath(std::span<const NodeId> nodes) const;
  static void Append(Path& path, const Run& run) { path.runs.push_back(run); }
  // Appends nodes collinear with the last two, while each one's g determines
  // its predecessor's rhs. Does nothing on a graph.
  template <typename Table>
  void ExtendStraight(const Table& /*table*/,
                      std::vector<NodeId>& /*nodes*/) const {}
  double GetEdgeLength(uint32_t edge) const;
  // The cost of driving `edge` from `from_fraction` to `to_fraction`, unrounded
  // and in the units of GetCost; infinity if that part is closed. A part of no
  // length is closed if the edge is closed at that point.
  double GetPartCost(uint32_t edge, double from_fraction,
                     double to_fraction) const;
  // Whether the station may be a goal or a via point.
  bool IsStationOpen(uint32_t station) const;

  std::unique_ptr<Field> Clone() const override;
  void Compose(const LayerView& layers, std::span<const Patch> dirty,
               const Field* underlying, Delta& delta) override;
  void AppendChangedPages(const Field& older,
                          std::vector<Patch>& dirty) const override;
  std::unique_ptr<Field> BuildForVehicleKind(
      const VehicleKind& kind) const override;
  void ApplyBaseDelta(const Field& base_field, const Delta& base_delta,
                      Delta& delta) override;
  void Diff(const Field& older, Delta& delta) const override;
  void ShareEqualPages(const Field& other, const Delta& touched,
                       bool expected) override;
  size_t CountBytesNotSharedWith(const Field& other) const override;
  double GetDiscount(const Field& floor, uint32_t page) const override;
  void LowerTo(const Field& other) override;
  bool IsNodeOpen(NodeId /*node*/) const override { return true; }
  size_t UpdatePathCosts(Path& path, const Delta* delta) const override;
  std::optional<Cost> Advance(Path& path, NodeId node) const override;
  void Finish(Path& path) const override;
  double GetCost(std::span<const Run> runs) const override;

 private:
  // The override that a change gives to an interval of an edge.
  struct PartOverride {
    uint32_t slot;
    EdgeInterval interval;
    double cost;
    auto operator<=>(const PartOverride&) const = default;
  };
  // What `overrides_` cannot express about one page.
  struct PageDetails {
    bool operator==(const PageDetails&) const = default;

    std::bitset<kPageSize> opened;
    // All overrides of each edge that an area covers only partly, sorted.
    std::vector<PartOverride> parts;
  };

  const PageDetails& GetDetails(uint32_t page) const;
  std::span<const PartOverride> GetParts(uint32_t edge) const;
  bool IsOpened(uint32_t element) const {
    return GetDetails(GetPageIndex(element)).opened[GetSlotIndex(element)];
  }
  void ComposePage(const LayerView& layers, const Patch& patch,
                   const GraphField* underlying, Delta& delta);
  // Reports overrides that changed where costs did not, since they may still
  // affect another vehicle kind, a station or a part of an edge.
  void AddOverrideDelta(const Patch& patch, Delta& delta) const;

  // These two are unrounded, in user units.
  double GetExactEdgeCost(uint32_t edge) const {
    return GetCostWithOverride(edge, overrides_[edge]);
  }
  double GetCostWithOverride(uint32_t edge, double given) const;
  Cost GetFixedEdgeCost(uint32_t edge) const;
  double GetCostRate(uint32_t edge, Cost cost) const;
  void ComputeAll();
  void Recompute(const Patch& patch, Delta& delta);

  const Graph* graph_;
  VehicleKind kind_;
  // The maximum override on any part of each edge or station.
  PagedArray<double> overrides_;
  // By page number; null where there are none.
  PagedArray<std::shared_ptr<const PageDetails>, 1> details_;
  PagedArray<Cost> costs_;
  MinCostRate rate_;
};

// `field` must be of a graph.
inline const GraphField& AsGraph(const Field& field) {
  return static_cast<const GraphField&>(field);
}

}  // namespace replan

#endif  // REPLAN_CORE_COSTS_GRAPH_FIELD_H_

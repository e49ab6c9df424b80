#include "core/costs/graph_field.h"

#include <cmath>

namespace replan {

GraphField::GraphField(const Graph& graph)
    : graph_(&graph),
      overrides_(graph.GetStationElement(graph.spec().station_ids.size()),
                 kNoOverride),
      details_(GetPageIndex(
                   graph.GetStationElement(graph.spec().station_ids.size())),
               nullptr),
      costs_(graph.spec().edges.size(), kInfinite) {
  ComputeAll();
}

double GraphField::GetCostWithOverride(uint32_t edge, double given) const {
  const Graph::Usage usage = graph_->GetEdgeUsage(edge, kind_);
  const double own = graph_->GetMapCost(edge);
  if (!usage.allowed || (own == kClosed && !IsOpened(edge))) return kClosed;
  if (given == kNoOverride) given = graph_->spec().edges[edge].cost;
  return given * usage.factor + usage.extra;
}

Cost GraphField::GetFixedEdgeCost(uint32_t edge) const {
  const double cost = GetExactEdgeCost(edge);
  if (!(cost < kClosed)) return kInfinite;
  // Changes are validated against the limit; only a very low speed can exceed
  // it here.
  const double units =
      std::min(cost, graph_->max_edge_cost()) * graph_->units();
  return std::max<Cost>(1, std::llrint(units));
}

double GraphField::GetCostRate(uint32_t edge, Cost cost) const {
  const GraphSpec::Edge& ends = graph_->spec().edges[edge];
  const Point a = graph_->GetNodePoint(ends.from);
  const Point b = graph_->GetNodePoint(ends.to);
  const double metres =
      std::sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
  return cost < kInfinite && metres > 0 ? static_cast<double>(cost) / metres
                                        : kClosed;
}

void GraphField::ComputeAll() {
  double minimum = kClosed;
  for (uint32_t edge = 0; edge < graph_->spec().edges.size(); ++edge) {
    const Cost cost = GetFixedEdgeCost(edge);
    if (costs_[edge] != cost) costs_.Mutable(edge) = cost;
    minimum = std::min(minimum, GetCostRate(edge, cost));
  }
  rate_ = MinCostRate(minimum < kClosed ? minimum : 0);
}

void GraphField::Recompute(const Patch& patch, Delta& delta) {
  PageDelta page_delta{{patch.page}};
  patch.ForEachSlot([&](uint32_t slot) {
    const uint32_t edge = patch.GetElement(slot);
    if (edge >= graph_->spec().edges.size()) return;
    const Cost before = costs_[edge];
    const Cost now = GetFixedEdgeCost(edge);
    if (now == before) return;
    costs_.Mutable(edge) = now;
    rate_.Replace(GetCostRate(edge, before), GetCostRate(edge, now));
    page_delta.patch.Add(slot);
    page_delta.decreased |= now < before;
  });
  if (!page_delta.patch.empty()) delta.push_back(page_delta);
}

std::unique_ptr<Field> GraphField::Clone() const {
  return std::make_unique<GraphField>(*this);
}

std::unique_ptr<Field> GraphField::BuildForVehicleKind(
    const VehicleKind& kind) const {
  auto field = std::make_unique<GraphField>(*this);
  field->kind_ = kind;
  field->ComputeAll();
  return field;
}

void GraphField::ShareEqualPages(const Field& other, const Delta& touched,
                                 bool /*expected*/) {
  for (const PageDelta& page_delta : touched) {
    costs_.ShareIfEqual(AsGraph(other).costs_, page_delta.patch.page);
    overrides_.ShareIfEqual(AsGraph(other).overrides_, page_delta.patch.page);
  }
}

size_t GraphField::CountBytesNotSharedWith(const Field& other) const {
  return costs_.CountBytesNotSharedWith(AsGraph(other).costs_) +
         overrides_.CountBytesNotSharedWith(AsGraph(other).overrides_);
}

double GraphField::GetDiscount(const Field& floor, uint32_t page) const {
  const auto& now = costs_.page(page);
  const auto& minimum = AsGraph(floor).costs_.page(page);
  double discount = 1;
  for (uint32_t slot = 0; slot < kPageSize; ++slot) {
    if (now[slot] >= minimum[slot]) continue;
    if (minimum[slot] == kInfinite) return 0;
    discount = std::min(discount, static_cast<double>(now[slot]) /
                                      static_cast<double>(minimum[slot]));
  }
  return discount;
}

void GraphField::LowerTo(const Field& other) {
  costs_.LowerTo(AsGraph(other).costs_);
}

Run GraphField::GetEdgeRun(uint32_t edge) const {
  const GraphSpec::Edge& ends = graph_->spec().edges[edge];
  return {ends.from, ends.to, edge, 1, costs_[edge]};
}

Run GraphField::GetMoveRun(NodeId from, NodeId to) const {
  Run best{from, to, kNoEdge, 1, kInfinite};
  for (const Graph::Arc& arc : graph_->GetArcs<Direction::kForward>(from)) {
    if (arc.node == to && costs_[arc.edge] < best.cost) {
      best = {from, to, arc.edge, 1, costs_[arc.edge]};
    }
  }
  return best;
}

Path GraphField::BuildPath(std::span<const NodeId> nodes) const {
  Path path{nodes[0]};
  path.runs.reserve(nodes.size());
  for (const NodeId node : nodes.subspan(1))
    Append(path, GetMoveRun(path.end(), node));
  return path;
}

double GraphField::GetEdgeLength(uint32_t edge) const {
  return graph_->spec().edges[edge].length *
         graph_->GetEdgeUsage(edge, kind_).stretch;
}

size_t GraphField::UpdatePathCosts(Path& path, const Delta* delta) const {
  if (delta != nullptr &&
      std::ranges::none_of(*delta, [&](const PageDelta& page_delta) {
        return path.pages[page_delta.patch.page % path.pages.size()];
      })) {
    return 0;
  }
  size_t changed = 0;
  for (size_t i = 0; i < path.runs.size(); ++i) {
    const Cost cost = costs_[path.runs[i].arc];
    if (std::exchange(path.runs[i].cost, cost) != cost) changed = i + 1;
  }
  return changed;
}

std::optional<Cost> GraphField::Advance(Path& path, NodeId node) const {
  if (node == path.start) return 0;
  const auto last = std::ranges::find(path.runs, node, &Run::to);
  if (last == path.runs.end()) return std::nullopt;
  return path.DropRuns(last - path.runs.begin() + 1, node);
}

void GraphField::Finish(Path& path) const {
  path.pages.reset();
  for (const Run& run : path.runs) {
    path.pages.set(GetPageIndex(run.arc) % path.pages.size());
  }
}

double GraphField::GetCost(std::span<const Run> runs) const {
  double cost = 0;
  for (const Run& run : runs) cost += GetExactEdgeCost(run.arc);
  return cost;
}

}  // namespace replan

#include "core/map/graph.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/base/status_macros.h"
#include "core/base/text.h"

namespace replan {
namespace {

// A typical edge's cost in fixed point, where the range of costs allows.
constexpr double kTypicalCost = 1 << 22;
// The factor reserved above the maximum edge cost, for changes and slow lanes.
constexpr double kHeadroom = 1 << 10;
// With fewer units in a typical edge, rounding could select a costlier route.
constexpr double kMinTypicalCost = 1 << 14;

// The cheapest edge's cost in fixed point, where the range of costs allows.
constexpr double kCheapestCost = 1 << 14;
// An edge that costs less than this fraction of a typical one is rounding
// noise.
constexpr double kNegligibleShare = 1e-10;

// The median of an even sample of the positive costs.
double EstimateTypicalCost(const std::vector<GraphSpec::Edge>& edges,
                           double max_cost) {
  std::vector<double> sample;
  for (size_t i = 0; i < edges.size(); i += edges.size() / 4096 + 1) {
    if (edges[i].cost > 0) sample.push_back(edges[i].cost);
  }
  if (sample.empty()) return max_cost > 0 ? max_cost : 1;
  const auto middle = sample.begin() + std::ssize(sample) / 2;
  std::ranges::nth_element(sample, middle);
  return *middle;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Map>> MakeGraph(GraphSpec spec) {
  double max_cost = 0;
  for (const auto& edge : spec.edges) max_cost = std::max(max_cost, edge.cost);
  const double typical = EstimateTypicalCost(spec.edges, max_cost);
  const double max_units =
      static_cast<double>(kMaxCost) / (spec.node_ids.size() + 1.0);
  // Small graphs have spare bits; half of them are used for precision.
  double target_units =
      std::max(kTypicalCost, std::sqrt(max_units) / 2) / typical;
  for (const auto& edge : spec.edges) {
    if (edge.cost > typical * kNegligibleShare) {
      target_units = std::max(target_units, kCheapestCost / edge.cost);
    }
  }
  const double units = std::exp2(std::floor(std::log2(std::min(
      target_units, max_units / kHeadroom / std::max(max_cost, typical)))));
  if (!(units * typical >= kMinTypicalCost) || !std::isfinite(units)) {
    return InvalidArgument(
        "edge costs from ", typical, " (the median) to ", max_cost,
        " are too wide a range to add up exactly; leave out edges "
        "that are meant to be closed");
  }
  return std::make_shared<const Graph>(std::move(spec), units, typical,
                                       max_units / units);
}

Graph::Graph(GraphSpec spec, double units, double typical_cost,
             double max_edge_cost)
    : spec_(std::move(spec)),
      units_(units),
      typical_cost_(typical_cost),
      max_edge_cost_(max_edge_cost) {
  for (const Direction direction :
       {Direction::kForward, Direction::kBackward}) {
    const bool forward = direction == Direction::kForward;
    Adjacency& side = sides_[static_cast<size_t>(direction)];
    // Counts, then ends, then (filling each range from its end) starts.
    side.first.assign(spec_.node_ids.size() + 1, 0);
    for (const auto& edge : spec_.edges) {
      ++side.first[forward ? edge.from : edge.to];
    }
    std::partial_sum(side.first.begin(), side.first.end(), side.first.begin());
    side.arcs.resize(spec_.edges.size());
    for (auto id = static_cast<uint32_t>(spec_.edges.size()); id-- > 0;) {
      const GraphSpec::Edge& edge = spec_.edges[id];
      side.arcs[--side.first[forward ? edge.from : edge.to]] = {
          forward ? edge.to : edge.from, id};
    }
  }
  for (const auto& [edge, details] : spec_.edge_details) {
    max_delay_ = std::max(max_delay_, details.delay);
    if (details.curves.size() > 1) {
      // Areas on different curves can cover the same fractions of the edge.
      Extent extent;
      for (const std::vector<Point>& curve : details.curves) {
        for (const Point& point : curve) extent.Include(point);
      }
      area_margin_ = std::max(area_margin_, Distance(extent.low, extent.high));
    }
    for (const EdgeRule& rule : details.rules) {
      has_load_rules_ |= !rule.loaded || !rule.unloaded;
      if (rule.speed_limit > 0) {
        min_speed_limit_ = std::min(min_speed_limit_.value_or(rule.speed_limit),
                                    rule.speed_limit);
      }
    }
  }
}

const EdgeDetails* Graph::FindEdgeDetails(uint32_t edge) const {
  if (spec_.edge_details.empty()) return nullptr;
  const auto found = spec_.edge_details.find(edge);
  return found == spec_.edge_details.end() ? nullptr : &found->second;
}

double Graph::GetMapCost(uint32_t edge) const {
  const EdgeDetails* details = FindEdgeDetails(edge);
  return details != nullptr && details->locked
             ? std::numeric_limits<double>::infinity()
             : spec_.edges[edge].cost;
}

Graph::Usage Graph::GetEdgeUsage(uint32_t edge, const VehicleKind& kind) const {
  const EdgeDetails* details = FindEdgeDetails(edge);
  if (details == nullptr) return {};
  Usage best{.allowed = details->rules.empty(),
             .extra = details->delay * kind.max_speed};
  for (const EdgeRule& rule : details->rules) {
    // The rule matches no vehicle, not even one whose load is unset.
    if (!rule.loaded && !rule.unloaded) continue;
    if (kind.type && rule.type != EdgeRule::kAnyType &&
        rule.type != *kind.type) {
      continue;
    }
    if (kind.loaded && !(*kind.loaded ? rule.loaded : rule.unloaded)) continue;
    const double stretch =
        kind.type || rule.type == EdgeRule::kAnyType ? rule.stretch : 1;
    const double time_factor =
        rule.speed_limit > 0 ? std::max(1.0, kind.max_speed / rule.speed_limit)
                             : 1;
    if (!best.allowed || stretch * time_factor < best.factor) {
      best = {true, stretch * time_factor, best.extra, stretch};
    }
  }
  return best;
}

absl::StatusOr<VehicleKind> Graph::GetVehicleKind(
    const Vehicle& vehicle) const {
  VehicleKind kind;
  const IdTable& types = spec_.vehicle_types;
  if (!vehicle.type.empty() && types.size() > 0) {
    kind.type = types.Find(vehicle.type);
    // A type that the map never names may use the edges open to every type.
    if (!kind.type) kind.type = types.size();
    bool usable = *kind.type < types.size();
    for (uint32_t edge = 0; !usable && edge < spec_.edges.size(); ++edge) {
      usable = GetEdgeUsage(edge, kind).allowed;
    }
    if (!usable) {
      return InvalidArgument("the map has no vehicle type ",
                             QuoteText(vehicle.type), "; one that it has is ",
                             QuoteText(types.GetName(0)));
    }
  }
  if (has_load_rules_) kind.loaded = vehicle.loaded;
  if (max_delay_ > 0 ||
      vehicle.max_speed > min_speed_limit_.value_or(vehicle.max_speed)) {
    kind.max_speed = vehicle.max_speed;
  }
  return kind;
}

void Graph::FillRouteGeometry(const Path& path, bool /*every_cell*/,
                              Route& route) const {
  route.nodes.reserve(path.runs.size() + 1);
  route.edges.reserve(path.runs.size());
  const auto add_node = [&](NodeId node) {
    route.nodes.push_back(spec_.node_ids.GetName(node));
    if (!spec_.points.empty()) route.points.push_back(spec_.points[node]);
  };
  // A path that starts on an edge has no first node.
  if (path.start != kNoNode) add_node(path.start);
  for (const Run& run : path.runs) {
    route.edges.push_back(spec_.edge_ids.GetName(run.arc));
    add_node(run.to);
  }
}

}  // namespace replan

#include "core/planner/diagnosis_text.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "core/base/text.h"
#include "core/costs/graph_field.h"
#include "core/map/grid.h"

namespace replan {
namespace {

std::string DescribeLocation(const Location& location) {
  if (const auto* cell = std::get_if<Cell>(&location.place)) {
    return absl::StrCat("cell (", cell->x, ", ", cell->y, ")");
  }
  if (const auto* point = std::get_if<Point>(&location.place)) {
    return absl::StrCat("point (", point->x, ", ", point->y, ")");
  }
  if (const auto* node = std::get_if<NodeRef>(&location.place))
    return "node " + QuoteText(node->id);
  if (const auto* station = std::get_if<StationRef>(&location.place)) {
    return "station " + QuoteText(station->id);
  }
  return "edge " + QuoteText(std::get<EdgePosition>(location.place).edge);
}

// The first via point that cannot be reached, or else the goals.
std::span<const Stop> GetUnreachableStops(const TripPlan& trip_plan) {
  const std::optional<uint32_t> via_index = trip_plan.FindUnreachableVia();
  return via_index ? trip_plan.resolved_trip().via().subspan(*via_index, 1)
                   : std::span(*trip_plan.resolved_trip().goals());
}

std::string DescribeTarget(const TripPlan& trip_plan) {
  const std::span<const Stop> stops = GetUnreachableStops(trip_plan);
  const std::string first = DescribeLocation(stops[0].location);
  if (trip_plan.FindUnreachableVia()) return "the via point at " + first;
  if (stops.size() == 1) return "the goal at " + first;
  return absl::StrCat("any of the ", stops.size(), " goals (the first at ",
                      first, ")");
}

// With kCommitmentBlocked.
uint32_t FindBlockedEdge(const Field& field,
                         const ResolvedTrip& resolved_trip) {
  for (const PartialEdge& part : resolved_trip.GetCommittedParts()) {
    if (GetFixedCost(field, part) == kInfinite) return part.edge;
  }
  return resolved_trip.commitment().empty() ? resolved_trip.positions()[0].edge
                                            : resolved_trip.commitment().back();
}

// What is wrong, with no cause and no full stop.
std::string DescribeOutcome(const PlanningContext& planning_context,
                            const TripPlan& trip_plan) {
  const ResolvedTrip& resolved_trip = trip_plan.resolved_trip();
  switch (trip_plan.GetOutcome()) {
    case Outcome::kStartBlocked:
      return absl::StrCat("The start at ",
                          DescribeLocation(resolved_trip.position_location()),
                          " is closed");
    case Outcome::kGoalBlocked:
      return absl::StrCat(
          resolved_trip.goals()->size() == 1
              ? "The goal at "
              : "Like every other goal, the one at ",
          DescribeLocation(resolved_trip.goals()->front().location),
          " is closed");
    case Outcome::kCommitmentBlocked: {
      const uint32_t edge =
          FindBlockedEdge(*planning_context.field, resolved_trip);
      return absl::StrCat(
          "Edge ",
          QuoteText(planning_context.map->graph_spec()->edge_ids.GetName(edge)),
          edge == resolved_trip.positions()[0].edge
              ? ", under the vehicle,"
              : ", to which the vehicle is committed,",
          " is closed");
    }
    case Outcome::kNoRoute:
    case Outcome::kFound:
    case Outcome::kPartial:
    case Outcome::kBudgetExhausted:
      break;
  }
  return "There is no route to " + DescribeTarget(trip_plan);
}

std::string DescribeClosedCell(const Grid& grid, const Vehicle& vehicle,
                               NodeId cell, bool is_start) {
  const Weight weight = grid.weights()[cell];
  if (weight == kWall) return "it is a wall";
  if (!IsOpen(weight) && !vehicle.allow_unknown) {
    return "it is unknown space, and allow_unknown is not set";
  }
  return absl::StrCat("it is nearer than the vehicle's radius of ",
                      vehicle.radius,
                      " m to an obstacle or to the map's border (see ",
                      is_start ? "allow_escape" : "tolerance", ")");
}

std::string DescribeGridCause(const PlanningContext& planning_context,
                              const Vehicle& vehicle,
                              const TripPlan& trip_plan) {
  const auto& grid = static_cast<const Grid&>(*planning_context.map);
  if (trip_plan.GetOutcome() == Outcome::kStartBlocked) {
    return DescribeClosedCell(
        grid, vehicle, trip_plan.resolved_trip().positions()[0].exit, true);
  }
  const std::span<const Stop> stops = GetUnreachableStops(trip_plan);
  if (std::ranges::all_of(stops, [&](const Stop& stop) {
        return SelectOpenWaypoints(*planning_context.field, stop).empty();
      })) {
    return DescribeClosedCell(grid, vehicle, stops[0].waypoints[0].exit, false);
  }
  if (grid.counts().unknown_cells == 0 || vehicle.allow_unknown)
    return "walls leave no way to it";
  return "walls and unknown space leave no way to it, and allow_unknown is not "
         "set";
}

std::string DescribeEdgeRule(const Graph& graph, const Vehicle& vehicle,
                             VehicleKind kind, uint32_t edge) {
  if (graph.GetEdgeUsage(edge, kind).allowed)
    return "is locked, and no change has opened it";
  kind.loaded.reset();
  if (graph.GetEdgeUsage(edge, kind).allowed) {
    return vehicle.loaded ? "is not for loaded vehicles"
                          : "is not for unloaded vehicles";
  }
  if (vehicle.type.empty()) return "is not for a vehicle that names no type";
  return "is not for vehicle type " + QuoteText(vehicle.type);
}

// The first closed edge of the path from `sources` to `stops` with the fewest
// closed edges. Empty if no path exists even through closed edges.
std::optional<uint32_t> FindFirstClosedEdge(const GraphField& field,
                                            std::span<const Waypoint> sources,
                                            std::span<const Stop> stops) {
  // Each entry is a node, and the first closed edge on the path to it.
  std::deque<std::pair<NodeId, uint32_t>> queue;
  const auto enqueue = [&](NodeId node, uint32_t first_closed,
                           const std::optional<PartialEdge>& part) {
    if (GetFixedCost(field, part) < kInfinite)
      return queue.emplace_front(node, first_closed);
    return queue.emplace_back(
        node, first_closed == kNoEdge ? part->edge : first_closed);
  };
  for (const Waypoint& source : sources)
    enqueue(source.exit, kNoEdge, GetExitPart(source));
  absl::flat_hash_map<NodeId, uint32_t> last_edges;
  for (const Stop& stop : stops) {
    for (const Waypoint& target : stop.waypoints)
      last_edges[target.entry] = target.edge;
  }
  std::vector<bool> visited(field.map().node_limit());
  while (!queue.empty()) {
    const auto [node, first_closed] = queue.front();
    queue.pop_front();
    if (visited[node]) continue;
    visited[node] = true;
    if (const auto last = last_edges.find(node); last != last_edges.end()) {
      if (first_closed != kNoEdge) return first_closed;
      if (last->second != kNoEdge) return last->second;
    }
    for (const Graph::Arc& arc :
         field.map().GetArcs<Direction::kForward>(node)) {
      if (!visited[arc.node])
        enqueue(arc.node, first_closed, PartialEdge{arc.edge});
    }
  }
  return std::nullopt;
}

std::string DescribeGraphCause(const PlanningContext& planning_context,
                               const Vehicle& vehicle, const VehicleKind& kind,
                               const TripPlan& trip_plan) {
  const GraphField& field = AsGraph(*planning_context.field);
  const GraphSpec& spec = field.map().spec();
  const ResolvedTrip& resolved_trip = trip_plan.resolved_trip();
  if (trip_plan.GetOutcome() == Outcome::kCommitmentBlocked) {
    return "it " + DescribeEdgeRule(field.map(), vehicle, kind,
                                    FindBlockedEdge(field, resolved_trip));
  }
  const std::span<const Stop> stops = GetUnreachableStops(trip_plan);
  if (std::ranges::all_of(stops, [&](const Stop& stop) {
        return SelectOpenWaypoints(field, stop).empty();
      })) {
    return "it is locked, and no change has opened it";
  }
  const std::optional<uint32_t> edge =
      spec.edge_details.empty()
          ? std::nullopt
          : FindFirstClosedEdge(field, trip_plan.GetLastReachableWaypoints(),
                                stops);
  if (!edge)
    return "the layout's edges do not lead there in their directions of travel";
  return absl::StrCat("edge ", QuoteText(spec.edge_ids.GetName(*edge)),
                      " on the way ",
                      DescribeEdgeRule(field.map(), vehicle, kind, *edge));
}

std::string DescribeBudget(const PlanOptions& options) {
  std::vector<std::string> limits;
  if (options.max_expansions > 0)
    limits.push_back(absl::StrCat("max_expansions=", options.max_expansions));
  if (options.time_budget) {
    limits.push_back("time_budget=" + absl::FormatDuration(absl::FromChrono(
                                          *options.time_budget)));
  }
  if (limits.empty()) return "the call's deadline or a limit of the server";
  return absl::StrJoin(limits, " or ");
}

}  // namespace

Diagnosis MakeProvisionalDiagnosis(const PlanningContext& planning_context,
                                   const TripPlan& trip_plan) {
  if (trip_plan.GetOutcome() == Outcome::kBudgetExhausted) {
    return {absl::StrCat(
        "The search was stopped by ", DescribeBudget(planning_context.options),
        " before it found a route or proved that there is none.")};
  }
  return {absl::StrCat(DescribeOutcome(planning_context, trip_plan),
                       "; the answer was due before the cause was found."),
          {},
          trip_plan.FindUnreachableVia()};
}

std::string DescribeBlockingLayers(const PlanningContext& planning_context,
                                   const TripPlan& trip_plan,
                                   std::span<const std::string> layers) {
  constexpr size_t kMaxNamedLayers = 5;
  std::vector<std::string> names;
  for (const std::string& layer :
       layers.first(std::min(layers.size(), kMaxNamedLayers))) {
    names.push_back(QuoteText(layer));
  }
  if (layers.size() > names.size())
    names.push_back(
        absl::StrCat("and ", layers.size() - names.size(), " more"));
  return absl::StrCat(DescribeOutcome(planning_context, trip_plan),
                      "; removing ", layers.size() == 1 ? "layer " : "layers ",
                      absl::StrJoin(names, ", "), " gives a route.");
}

std::string DescribeLayoutCause(const PlanningContext& planning_context,
                                const VehicleKind& kind,
                                const TripPlan& trip_plan) {
  const Vehicle vehicle = planning_context.options.vehicle.value_or(Vehicle());
  return absl::StrCat(
      DescribeOutcome(planning_context, trip_plan), ": ",
      planning_context.map->grid_spec() != nullptr
          ? DescribeGridCause(planning_context, vehicle, trip_plan)
          : DescribeGraphCause(planning_context, vehicle, kind, trip_plan),
      ".");
}

std::string DescribeTooNarrow(const PlanningContext& planning_context,
                              const TripPlan& trip_plan) {
  return absl::StrCat(
      DescribeOutcome(planning_context, trip_plan),
      ": every way is too narrow for the vehicle's radius of ",
      planning_context.options.vehicle.value_or(Vehicle()).radius, " m.");
}

}  // namespace replan

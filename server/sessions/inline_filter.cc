#include "server/sessions/inline_filter.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <variant>

#include "core/costs/inflation.h"
#include "core/map/graph_spec.h"

namespace replan::server {
namespace {

// A larger graph takes over a millisecond to build the spatial index that a
// point needs.
constexpr size_t kMaxInlineIndexSize = 4'096;
constexpr int64_t kMaxInlineInflatedCells = 1 << 18;

bool HasPointLocation(const Trip& update) {
  const auto is_point = [](const Location& location) {
    return std::holds_alternative<Point>(location.place);
  };
  return (update.position && is_point(*update.position)) ||
         std::ranges::any_of(update.goals, is_point) ||
         std::ranges::any_of(update.changes, [&](const Change& change) {
           const auto* step = std::get_if<Step>(&change.target);
           return step != nullptr &&
                  (is_point(step->from) || is_point(step->to));
         });
}

}  // namespace

InlineFilter::TripTraits InlineFilter::GetTripTraits(const Planner& planner,
                                                     const Map& map) {
  const Trip trip = planner.trip(/*with_changes=*/false);
  TripTraits traits{.has_via_points = !trip.via.empty()};
  if (map.grid_spec() != nullptr && trip.options && trip.options->vehicle) {
    if (const auto kind = map.GetVehicleKind(*trip.options->vehicle);
        kind.ok()) {
      traits.inflation_reach = Inflation(*kind).reach();
    }
  }
  return traits;
}

bool InlineFilter::CanRunInline(const Trip& update, const Planner& planner,
                                const Map& map) {
  if (!trip_traits_) trip_traits_ = GetTripTraits(planner, map);
  // Finding whether a via point was passed can take a search.
  if (!update.via.empty() ||
      (update.position && trip_traits_->has_via_points)) {
    return false;
  }
  if (has_large_layers_ &&
      std::ranges::any_of(update.changes, [](const Change& change) {
        return std::holds_alternative<std::monostate>(change.target);
      })) {
    return false;
  }
  if (const GraphSpec* graph = map.graph_spec()) {
    return map.node_limit() + graph->edges.size() <= kMaxInlineIndexSize ||
           !HasPointLocation(update);
  }
  const int64_t side = 2 * trip_traits_->inflation_reach + 1;
  return side * side * std::ssize(update.changes) <= kMaxInlineInflatedCells;
}

}  // namespace replan::server

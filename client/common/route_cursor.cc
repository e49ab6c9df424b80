#include "client/common/route_cursor.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace replan::cli {

std::vector<Location> ListWaypoints(const Route& route) {
  std::vector<Location> waypoints;
  waypoints.reserve(route.cells.size() + route.nodes.size() + 2);
  for (const Cell cell : route.cells) waypoints.push_back({cell});
  if (route.start_fraction && !route.edges.empty()) {
    waypoints.push_back(
        {EdgePosition{route.edges.front(), *route.start_fraction}});
  }
  for (const std::string& node : route.nodes)
    waypoints.push_back({NodeRef{node}});
  if (route.end_fraction && !route.edges.empty()) {
    waypoints.push_back(
        {EdgePosition{route.edges.back(), *route.end_fraction}});
  }
  return waypoints;
}

RouteCursor::RouteCursor(Route route)
    : waypoints_(ListWaypoints(route)), edges_(std::move(route.edges)) {}

std::string RouteCursor::GetEdgeAhead(size_t steps) const {
  if (edges_.empty()) return "";
  return edges_[std::min(offset_.corner + steps, edges_.size() - 1)];
}

Route RouteCursor::GetRemainingRoute() const {
  Route rest;
  rest.cells.push_back(std::get<Cell>(GetLocation(offset_).place));
  for (size_t i = offset_.corner + 1; i < waypoints_.size(); ++i) {
    rest.cells.push_back(std::get<Cell>(waypoints_[i].place));
  }
  return rest;
}

bool RouteCursor::SeekTo(const Location& location) {
  RouteOffset offset = offset_;
  while (GetLocation(offset) != location) {
    if (offset.corner + 1 == waypoints_.size()) return false;
    offset = AdvanceOffset(offset, 1);
  }
  offset_ = offset;
  return true;
}

size_t RouteCursor::CountStepsToNextCorner(size_t corner) const {
  const auto* from = std::get_if<Cell>(&waypoints_[corner].place);
  if (from == nullptr) return 1;
  const Cell to = std::get<Cell>(waypoints_[corner + 1].place);
  return std::max(std::abs(to.x - from->x), std::abs(to.y - from->y));
}

RouteCursor::RouteOffset RouteCursor::AdvanceOffset(RouteOffset offset,
                                                    size_t steps) const {
  offset.steps += steps;
  for (; offset.corner + 1 < waypoints_.size(); ++offset.corner) {
    if (offset.steps < CountStepsToNextCorner(offset.corner)) return offset;
    offset.steps -= CountStepsToNextCorner(offset.corner);
  }
  return {offset.corner, 0};
}

Location RouteCursor::GetLocation(RouteOffset offset) const {
  if (offset.steps == 0) return waypoints_[offset.corner];
  const Cell from = std::get<Cell>(waypoints_[offset.corner].place);
  // Rounding serves any-angle routes; it is exact for the others.
  const Cell to = std::get<Cell>(waypoints_[offset.corner + 1].place);
  const double share =
      static_cast<double>(offset.steps) / CountStepsToNextCorner(offset.corner);
  return {
      Cell{static_cast<int32_t>(std::lround(std::lerp(from.x, to.x, share))),
           static_cast<int32_t>(std::lround(std::lerp(from.y, to.y, share)))}};
}

}  // namespace replan::cli

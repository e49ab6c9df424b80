#ifndef REPLAN_CLIENT_COMMON_ROUTE_CURSOR_H_
#define REPLAN_CLIENT_COMMON_ROUTE_CURSOR_H_

#include <cstddef>
#include <string>
#include <vector>

#include "core/model/location.h"
#include "core/model/route.h"

namespace replan::cli {

// A grid route's cells, or a graph route's nodes with the edge positions where
// it starts or ends in mid-lane. `route.edges[i]` leaves waypoint i.
std::vector<Location> ListWaypoints(const Route& route);

// A position on a route, which moves along it a cell or a waypoint at a time.
class RouteCursor {
 public:
  // Has no route.
  RouteCursor() = default;
  // At the route's start.
  explicit RouteCursor(Route route);

  bool has_route() const { return !waypoints_.empty(); }
  // The methods below need a route.

  // The location `steps` ahead, or the route's end.
  Location GetLocationAhead(size_t steps) const {
    return GetLocation(AdvanceOffset(offset_, steps));
  }
  // Graphs: the edge that leaves that location, or else the last; empty if
  // none.
  std::string GetEdgeAhead(size_t steps) const;
  // Grids: from here to the end.
  Route GetRemainingRoute() const;

  void Advance(size_t steps) { offset_ = AdvanceOffset(offset_, steps); }
  // Advances to `location`. Returns false, without moving, if it is not ahead.
  bool SeekTo(const Location& location);

 private:
  // A number of steps past the waypoint with index `corner`.
  struct RouteOffset {
    size_t corner = 0;
    size_t steps = 0;
  };

  // To the next corner.
  size_t CountStepsToNextCorner(size_t corner) const;
  RouteOffset AdvanceOffset(RouteOffset offset, size_t steps) const;
  Location GetLocation(RouteOffset offset) const;

  std::vector<Location> waypoints_;
  std::vector<std::string> edges_;
  RouteOffset offset_;
};

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_COMMON_ROUTE_CURSOR_H_

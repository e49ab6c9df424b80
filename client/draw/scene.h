#ifndef REPLAN_CLIENT_DRAW_SCENE_H_
#define REPLAN_CLIENT_DRAW_SCENE_H_

#include <string>
#include <vector>

#include "core/model/change.h"
#include "core/model/geometry.h"

namespace replan::cli {

using Polyline = std::vector<Point>;

// What is drawn over a map. Every point is in its MapProjection's coordinates.
struct Scene {
  // A region whose cost is changed: an area, or else a line.
  struct Mark {
    Polyline outline;
    bool is_area = false;
    Effect effect;
  };
  // Drawn in order. A mark with Effect::Clear() erases those before it, and
  // leaves other overlays as they are.
  using Overlay = std::vector<Mark>;
  struct TripGeometry {
    // Empty if there is no route.
    Polyline route;
    std::vector<Point> starts;
    std::vector<Point> via;
    std::vector<Point> goals;
  };

  std::string title;
  std::string caption;
  std::vector<Overlay> overlays;
  // In the order of expansion.
  std::vector<Point> expanded;
  std::vector<Polyline> former_routes;
  std::vector<TripGeometry> trip_geometries;
};

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_DRAW_SCENE_H_

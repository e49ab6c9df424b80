#ifndef REPLAN_CLIENT_DRAW_MAP_PROJECTION_H_
#define REPLAN_CLIENT_DRAW_MAP_PROJECTION_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/draw/scene.h"
#include "core/map/map.h"
#include "core/model/route.h"
#include "core/model/trip.h"

namespace replan::cli {

inline bool ChangesLevel(const GraphSpec& graph, const GraphSpec::Edge& edge) {
  return !graph.node_levels.empty() &&
         graph.node_levels[edge.from] != graph.node_levels[edge.to];
}

// A map laid out for drawing: x runs right and y down, from (0, 0) to (width,
// height). On a grid a unit is a cell, and yaw is undone. A graph's levels lie
// side by side.
class MapProjection {
 public:
  struct Label {
    std::string text;
    Point at;
  };

  // Fails for a graph without coordinates.
  static absl::StatusOr<MapProjection> Create(std::shared_ptr<const Map> map);

  double width() const { return width_; }
  double height() const { return height_; }
  const GridSpec* grid() const { return map_->grid_spec(); }
  const GraphSpec* graph() const { return map_->graph_spec(); }

  // Grids: the bytes of the row that is drawn y from the top.
  std::span<const uint8_t> Row(uint32_t y) const;
  // Graphs.
  Point AtNode(uint32_t node) const;
  // Along its curve, if it has one.
  Polyline GetEdgePolyline(uint32_t edge) const;
  std::vector<Label> GetLevelLabels() const;

  // These omit locations that are not on the map.
  Scene::TripGeometry MakeTripGeometry(const Trip& trip,
                                       const Route& route) const;
  // With the locked edges that the changes do not open.
  std::vector<Scene::Overlay> MakeOverlays(
      std::span<const Change> changes) const;
  // From the map's frame, as a planner records them.
  std::vector<Point> ProjectPoints(std::vector<Point> points) const;

 private:
  explicit MapProjection(std::shared_ptr<const Map> map)
      : map_(std::move(map)) {}
  void LayOutGraph();

  // From cells and fractions of cells.
  Point FromCells(double x, double y) const;
  Point FromMetres(Point point, uint32_t level) const;
  uint32_t FindLevel(const std::string& name) const;
  void AppendLocationPoints(const Location& location,
                            std::vector<Point>& out) const;
  Polyline FindEdgePolyline(const std::string& id) const;
  std::vector<uint32_t> GetChangedEdges(const Change& change) const;
  Scene::Mark MakeMark(const Change& change) const;
  std::vector<uint32_t> GetLockedEdges(std::span<const Change> changes) const;

  std::shared_ptr<const Map> map_;
  double width_ = 0;
  double height_ = 0;
  bool first_row_on_top_ = false;
  // Graphs: each level has a tile of this size, whose top left is `corner_` in
  // the map's frame.
  Point corner_;
  Point tile_;
  uint32_t tiles_across_ = 1;
};

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_DRAW_MAP_PROJECTION_H_

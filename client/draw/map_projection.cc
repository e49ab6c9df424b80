#include "client/draw/map_projection.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/base/status_macros.h"

namespace replan::cli {

namespace {

// The part of a line between two fractions of its length.
Polyline SliceLine(const Polyline& line, double from_fraction,
                   double to_fraction) {
  double length = 0;
  for (size_t i = 1; i < line.size(); ++i)
    length += Distance(line[i - 1], line[i]);
  Polyline slice;
  double offset = 0;
  for (size_t i = 1; i < line.size(); ++i) {
    const double step = Distance(line[i - 1], line[i]);
    const double begin = from_fraction * length - offset;
    const double end = to_fraction * length - offset;
    offset += step;
    if (step == 0 || begin > step || end < 0) continue;
    for (const double distance : {begin, end}) {
      const double share = std::clamp(distance / step, 0.0, 1.0);
      slice.push_back({std::lerp(line[i - 1].x, line[i].x, share),
                       std::lerp(line[i - 1].y, line[i].y, share)});
    }
  }
  if (slice.empty() && !line.empty()) slice.push_back(line.back());
  return slice;
}

}  // namespace

absl::StatusOr<MapProjection> MapProjection::Create(
    std::shared_ptr<const Map> map) {
  MapProjection projection(std::move(map));
  if (const GridSpec* grid = projection.grid()) {
    projection.width_ = grid->width;
    projection.height_ = grid->height;
    // ROS's encodings come with y up; plain costs come as rows of text.
    projection.first_row_on_top_ = grid->encoding == CellEncoding::kCost;
  } else if (projection.graph()->points.empty()) {
    return InvalidArgument(
        "this graph has no coordinates, so it cannot be drawn");
  } else {
    projection.LayOutGraph();
  }
  return projection;
}

void MapProjection::LayOutGraph() {
  std::vector<Point> points = graph()->points;
  for (const auto& [edge, details] : graph()->edge_details) {
    for (const Polyline& curve : details.curves) {
      points.insert(points.end(), curve.begin(), curve.end());
    }
  }
  const auto [left, right] = std::ranges::minmax(points, {}, &Point::x);
  const auto [low, high] = std::ranges::minmax(points, {}, &Point::y);
  const Point size{right.x - left.x, high.y - low.y};
  const double longer = std::max(size.x, size.y);
  const uint32_t levels = std::max(graph()->levels.size(), 1U);
  const double margin = longer == 0 ? 1 : longer * (levels > 1 ? 0.09 : 0.04);
  corner_ = {left.x - margin, high.y + margin};
  tile_ = {size.x + 2 * margin, size.y + 2 * margin};
  const double for_landscape = std::sqrt(1.5 * levels * tile_.y / tile_.x);
  tiles_across_ =
      std::clamp(static_cast<uint32_t>(std::round(for_landscape)), 1U, levels);
  width_ = tile_.x * tiles_across_;
  height_ = tile_.y * std::ceil(static_cast<double>(levels) / tiles_across_);
}

std::span<const uint8_t> MapProjection::Row(uint32_t y) const {
  const size_t row = first_row_on_top_ ? y : grid()->height - 1 - y;
  const auto* cells = reinterpret_cast<const uint8_t*>(grid()->cells.data());
  return {cells + row * grid()->width, grid()->width};
}

Point MapProjection::AtNode(uint32_t node) const {
  const GraphSpec& spec = *graph();
  return FromMetres(spec.points[node],
                    spec.node_levels.empty() ? 0 : spec.node_levels[node]);
}

Polyline MapProjection::GetEdgePolyline(uint32_t edge) const {
  const GraphSpec& spec = *graph();
  const GraphSpec::Edge& ends = spec.edges[edge];
  const auto details = spec.edge_details.find(edge);
  if (details == spec.edge_details.end() || details->second.curves.empty() ||
      ChangesLevel(spec, ends)) {
    return {AtNode(ends.from), AtNode(ends.to)};
  }
  // If vehicle types have different curves, the most curved is drawn for all.
  Polyline line = std::ranges::max(details->second.curves, {}, &Polyline::size);
  const uint32_t level =
      spec.node_levels.empty() ? 0 : spec.node_levels[ends.from];
  for (Point& point : line) point = FromMetres(point, level);
  return line;
}

std::vector<MapProjection::Label> MapProjection::GetLevelLabels() const {
  std::vector<Label> labels;
  if (graph() == nullptr || graph()->levels.size() < 2) return labels;
  for (uint32_t level = 0; level < graph()->levels.size(); ++level) {
    labels.push_back(
        {graph()->levels.GetName(level), FromMetres(corner_, level)});
  }
  return labels;
}

Point MapProjection::FromCells(double x, double y) const {
  return {x, first_row_on_top_ ? y : height_ - y};
}

Point MapProjection::FromMetres(Point point, uint32_t level) const {
  if (const GridSpec* spec = grid()) {
    const double x = (point.x - spec->origin.x) / spec->resolution;
    const double y = (point.y - spec->origin.y) / spec->resolution;
    const double sin = std::sin(spec->yaw);
    const double cos = std::cos(spec->yaw);
    return FromCells(x * cos + y * sin, y * cos - x * sin);
  }
  const uint32_t column = level % tiles_across_;
  const uint32_t row = level / tiles_across_;
  return {point.x - corner_.x + column * tile_.x,
          corner_.y - point.y + row * tile_.y};
}

uint32_t MapProjection::FindLevel(const std::string& name) const {
  return graph() == nullptr ? 0 : graph()->levels.Find(name).value_or(0);
}

Polyline MapProjection::FindEdgePolyline(const std::string& id) const {
  const auto index = graph() ? graph()->edge_ids.Find(id) : std::nullopt;
  return index ? GetEdgePolyline(*index) : Polyline();
}

void MapProjection::AppendLocationPoints(const Location& location,
                                         std::vector<Point>& out) const {
  const auto* place = &location.place;
  if (const auto* cell = std::get_if<Cell>(place)) {
    out.push_back(FromCells(cell->x + 0.5, cell->y + 0.5));
  } else if (const auto* point = std::get_if<Point>(place)) {
    out.push_back(FromMetres(*point, FindLevel(location.level)));
  } else if (graph() == nullptr) {
    return;
  } else if (const auto* node = std::get_if<NodeRef>(place)) {
    const auto index = graph()->node_ids.Find(node->id);
    if (index) out.push_back(AtNode(*index));
  } else if (const auto* station = std::get_if<StationRef>(place)) {
    const auto index = graph()->station_ids.Find(station->id);
    if (!index) return;
    for (const uint32_t member : graph()->station_nodes[*index]) {
      out.push_back(AtNode(member));
    }
  } else if (const auto* along = std::get_if<EdgePosition>(place)) {
    const Polyline line = FindEdgePolyline(along->edge);
    if (!line.empty()) out.push_back(SliceLine(line, along->fraction, 1)[0]);
  }
}

Scene::TripGeometry MapProjection::MakeTripGeometry(const Trip& trip,
                                                    const Route& route) const {
  Scene::TripGeometry trip_geometry;
  if (trip.position) AppendLocationPoints(*trip.position, trip_geometry.starts);
  for (const Location& via : trip.via)
    AppendLocationPoints(via, trip_geometry.via);
  for (const Location& goal : trip.goals)
    AppendLocationPoints(goal, trip_geometry.goals);
  for (const Cell cell : route.cells)
    AppendLocationPoints({cell}, trip_geometry.route);
  for (size_t i = 0; i < route.edges.size(); ++i) {
    const Polyline line = SliceLine(
        FindEdgePolyline(route.edges[i]),
        i == 0 ? route.start_fraction.value_or(0) : 0,
        i + 1 == route.edges.size() ? route.end_fraction.value_or(1) : 1);
    trip_geometry.route.insert(trip_geometry.route.end(), line.begin(),
                               line.end());
  }
  return trip_geometry;
}

std::vector<uint32_t> MapProjection::GetChangedEdges(
    const Change& change) const {
  std::vector<uint32_t> edges;
  std::vector<Patch> patches;
  if (graph() == nullptr || !map_->AppendCoveredPatches(change, patches).ok())
    return edges;
  for (const Patch& patch : patches) {
    patch.ForEachSlot(
        [&](uint32_t slot) { edges.push_back(patch.GetElement(slot)); });
  }
  return edges;
}

Scene::Mark MapProjection::MakeMark(const Change& change) const {
  Scene::Mark mark{.effect = change.effect};
  const Target* target = &change.target;
  if (const auto* rect = std::get_if<CellRect>(target)) {
    const double right = static_cast<double>(rect->x) + rect->width;
    const double top = static_cast<double>(rect->y) + rect->height;
    mark.is_area = true;
    mark.outline = {FromCells(rect->x, rect->y), FromCells(right, rect->y),
                    FromCells(right, top), FromCells(rect->x, top)};
  } else if (const auto* area = std::get_if<Area>(target)) {
    mark.is_area = true;
    for (const Point corner : area->corners) {
      mark.outline.push_back(FromMetres(corner, FindLevel(area->level)));
    }
  } else if (std::holds_alternative<EdgeRef>(*target)) {
    const std::vector<uint32_t> edges = GetChangedEdges(change);
    if (!edges.empty()) mark.outline = GetEdgePolyline(edges[0]);
  } else if (const auto* node = std::get_if<NodeRef>(target)) {
    AppendLocationPoints({*node}, mark.outline);
  } else if (const auto* step = std::get_if<Step>(target)) {
    AppendLocationPoints(step->from, mark.outline);
    AppendLocationPoints(step->to, mark.outline);
  }
  return mark;
}

std::vector<uint32_t> MapProjection::GetLockedEdges(
    std::span<const Change> changes) const {
  if (graph() == nullptr) return {};
  std::set<uint32_t> locked;
  for (const auto& [edge, details] : graph()->edge_details) {
    if (details.locked) locked.insert(edge);
  }
  if (locked.empty()) return {};
  // By edge and layer: whether the layer's last change to the edge opens it.
  std::map<std::pair<uint32_t, std::string_view>, bool> opens;
  for (const Change& change : changes) {
    for (const uint32_t edge : GetChangedEdges(change)) {
      if (locked.contains(edge))
        opens[{edge, change.layer}] = change.effect.open;
    }
  }
  for (const auto& [key, is_open] : opens) {
    if (is_open) locked.erase(key.first);
  }
  return {locked.begin(), locked.end()};
}

std::vector<Scene::Overlay> MapProjection::MakeOverlays(
    std::span<const Change> changes) const {
  // Only a layer with a `clear` needs an overlay of its own.
  std::map<std::string_view, Scene::Overlay> partly_cleared;
  for (const Change& change : changes) {
    if (change.effect.kind == Effect::Kind::kClear)
      partly_cleared.try_emplace(change.layer);
  }
  Scene::Overlay repriced;
  Scene::Overlay closed;
  for (const Change& change : changes) {
    Scene::Mark mark = MakeMark(change);
    if (mark.outline.empty()) continue;
    const auto own = partly_cleared.find(change.layer);
    Scene::Overlay& shared =
        change.effect.kind == Effect::Kind::kBlocked ? closed : repriced;
    (own != partly_cleared.end() ? own->second : shared)
        .push_back(std::move(mark));
  }
  for (const uint32_t edge : GetLockedEdges(changes)) {
    closed.push_back(
        {.outline = GetEdgePolyline(edge), .effect = Effect::Blocked()});
  }
  std::vector<Scene::Overlay> overlays = {std::move(repriced)};
  for (auto& [layer, overlay] : partly_cleared)
    overlays.push_back(std::move(overlay));
  // A closure is drawn last, since it takes precedence.
  overlays.push_back(std::move(closed));
  return overlays;
}

std::vector<Point> MapProjection::ProjectPoints(
    std::vector<Point> points) const {
  // A recorded point has no level, so it takes that of a node that lies there.
  absl::flat_hash_map<std::pair<double, double>, uint32_t> levels;
  if (graph() != nullptr && graph()->levels.size() > 1) {
    for (size_t node = 0; node < graph()->points.size(); ++node) {
      const Point at = graph()->points[node];
      levels.try_emplace({at.x, at.y}, graph()->node_levels[node]);
    }
  }
  for (Point& point : points) {
    point = FromMetres(point, levels.empty() ? 0 : levels[{point.x, point.y}]);
  }
  return points;
}

}  // namespace replan::cli

#include "client/draw/panel.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/base/text.h"
#include "core/map/cell_encoding.h"

namespace replan::cli {
namespace {

// A free cell darkens with its cost, up to the encoding's maximum.
std::array<Colour, 256> MakeCellColours(
    const std::array<Weight, 256>& weights) {
  const auto get_cost_level = [](Weight weight) {
    return IsOpen(weight)
               ? std::log(std::max<double>(weight, kUnitWeight) / kUnitWeight)
               : 0;
  };
  const double max_cost_level =
      get_cost_level(std::ranges::max(weights, {}, get_cost_level));
  std::array<Colour, 256> colours;
  std::ranges::transform(weights, colours.begin(), [&](Weight weight) {
    if (weight == kWall) return palette::kWall;
    if (!IsOpen(weight)) return palette::kUnknown;
    return palette::kFloor.BlendWith(palette::kHighCostFloor,
                                     get_cost_level(weight) / max_cost_level);
  });
  return colours;
}

Colour GetExpansionColour(size_t index, size_t count) {
  return palette::kExpandedFirst.BlendWith(
      palette::kExpandedLast, static_cast<double>(index + 1) / count);
}

// Where several cells share a pixel, it takes their mean colour.
void PaintGrid(const MapProjection& projection, const Scene& scene,
               const Painter& painter) {
  const GridSpec& grid = *projection.grid();
  const uint32_t block =
      std::max(static_cast<uint32_t>(1 / painter.scale()), 1U);
  const uint32_t width = (grid.width + block - 1) / block;
  const uint32_t height = (grid.height + block - 1) / block;

  // For each pixel, the last expansion in it, counted from 1.
  std::vector<uint32_t> expansions(static_cast<size_t>(width) * height);
  for (size_t i = 0; i < scene.expanded.size(); ++i) {
    const Point at = scene.expanded[i];
    const auto x = std::min(static_cast<uint32_t>(at.x) / block, width - 1);
    const auto y = std::min(static_cast<uint32_t>(at.y) / block, height - 1);
    expansions[y * width + x] = i + 1;
  }
  const auto weights = MakeCellWeightTable(grid.encoding);
  const auto colours = MakeCellColours(weights);

  const Image image = CreateImage(width, height);
  auto* pixels =
      reinterpret_cast<uint32_t*>(cairo_image_surface_get_data(image.get()));
  if (pixels == nullptr) return;
  std::vector<std::array<uint32_t, 4>> sums(width);
  for (uint32_t y = 0; y < grid.height; ++y) {
    const std::span<const uint8_t> row = projection.Row(y);
    const uint32_t first_pixel = y / block * width;
    for (uint32_t x = 0; x < grid.width; ++x) {
      const uint32_t order = expansions[first_pixel + x / block];
      const Colour colour =
          order != 0 && weights[row[x]] != kWall
              ? GetExpansionColour(order - 1, scene.expanded.size())
              : colours[row[x]];
      auto& [red, green, blue, cells] = sums[x / block];
      red += colour.red;
      green += colour.green;
      blue += colour.blue;
      ++cells;
    }
    if ((y + 1) % block != 0 && y + 1 < grid.height) continue;
    for (uint32_t x = 0; x < width; ++x) {
      const auto [red, green, blue, cells] = std::exchange(sums[x], {});
      pixels[first_pixel + x] =
          (red / cells) << 16 | (green / cells) << 8 | blue / cells;
    }
  }
  cairo_surface_mark_dirty(image.get());
  painter.Paste(image, block);

  // A few scattered expansions, as from a jump point search, would not show.
  if (painter.scale() >= 3 || scene.expanded.size() * 500 > expansions.size()) {
    return;
  }
  for (const Point at : scene.expanded)
    painter.Dot(at, palette::kExpandedLast, 2);
}

void PaintArrow(const Polyline& line, const Painter& painter) {
  constexpr double kPixels = 4;
  if (Distance(line.front(), line.back()) * painter.scale() < 5 * kPixels)
    return;
  const Point from = line[line.size() / 2 - 1];
  const Point to = line[line.size() / 2];
  const double length = Distance(from, to) * painter.scale();
  if (length == 0) return;
  const Point step{(to.x - from.x) * kPixels / length,
                   (to.y - from.y) * kPixels / length};
  const Point mid{(from.x + to.x) / 2, (from.y + to.y) / 2};
  const std::array head = {
      Point{mid.x - step.x - step.y, mid.y - step.y + step.x},
      Point{mid.x + step.x / 2, mid.y + step.y / 2},
      Point{mid.x - step.x + step.y, mid.y - step.y - step.x}};
  painter.Line(head, palette::kLane, 1.5);
}

// For points on the panel, which is under 65,536 pixels wide.
uint32_t GetPixelIndex(Point at, const Painter& painter) {
  return static_cast<uint32_t>(at.x * painter.scale()) << 16 |
         static_cast<uint32_t>(at.y * painter.scale());
}

// A straight line between two pixels is drawn once, however many edges share
// it.
void PaintLanes(const MapProjection& projection, double width,
                const Painter& painter) {
  const GraphSpec& graph = *projection.graph();
  struct Lane {
    uint32_t edge;
    bool both_ways = false;
  };
  std::vector<Lane> lanes;
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, size_t> lane_between;
  for (uint32_t edge = 0; edge < graph.edges.size(); ++edge) {
    const Polyline line = projection.GetEdgePolyline(edge);
    if (line.size() > 2) {
      lanes.push_back({edge});
      continue;
    }
    const uint32_t from = GetPixelIndex(line.front(), painter);
    const uint32_t to = GetPixelIndex(line.back(), painter);
    if (const auto back = lane_between.find(std::pair(to, from));
        back != lane_between.end()) {
      lanes[back->second].both_ways = true;
    } else if (from != to &&
               lane_between.try_emplace({from, to}, lanes.size()).second) {
      lanes.push_back({edge});
    }
  }
  for (const Lane& lane : lanes) {
    const GraphSpec::Edge& edge = graph.edges[lane.edge];
    const Polyline line = projection.GetEdgePolyline(lane.edge);
    painter.Line(line,
                 ChangesLevel(graph, edge) ? palette::kLift : palette::kLane,
                 width);
    if (!lane.both_ways) PaintArrow(line, painter);
  }
}

// Omits the ids that would overlap an earlier one.
void PaintNodeIds(const MapProjection& projection, const Painter& painter) {
  constexpr double kSize = 10;
  const GraphSpec& graph = *projection.graph();
  struct Box {
    double left, right, y;
  };
  std::vector<Box> taken;
  for (uint32_t node = 0; node < graph.points.size(); ++node) {
    const std::string id = MakePrintable(graph.node_ids.GetName(node));
    const Point at = projection.AtNode(node);
    const double width = 0.62 * kSize * id.size() / painter.scale();
    const double height = kSize / painter.scale();
    const double left = std::min(at.x + height / 2, projection.width() - width);
    const Box box{left, left + width, at.y - height * 0.7};
    if (std::ranges::any_of(taken, [&](const Box& other) {
          return box.left < other.right && other.left < box.right &&
                 std::abs(box.y - other.y) < height;
        })) {
      continue;
    }
    painter.Text({box.left, box.y}, id, palette::kFaintText, kSize);
    taken.push_back(box);
  }
}

void PaintGraph(const MapProjection& projection, const Scene& scene,
                const Painter& painter) {
  const size_t nodes = projection.graph()->points.size();
  // Roughly the pixels between neighbouring nodes.
  const double room = painter.scale() * std::sqrt(projection.width() *
                                                  projection.height() / nodes);
  const double node_radius = std::min(room / 12, 3.5);
  painter.FillBackground(palette::kFloor);
  PaintLanes(projection, std::clamp(room / 12, 0.5, 1.5), painter);
  absl::flat_hash_set<uint32_t> dotted;
  for (size_t i = 0; i < scene.expanded.size(); ++i) {
    if (!dotted.insert(GetPixelIndex(scene.expanded[i], painter)).second)
      continue;
    painter.Dot(scene.expanded[i], GetExpansionColour(i, scene.expanded.size()),
                std::max(node_radius * 2.5, 1.0));
  }
  for (uint32_t node = 0; node_radius >= 1 && node < nodes; ++node) {
    painter.Dot(projection.AtNode(node), palette::kWall, node_radius);
  }
  if (room >= 80) PaintNodeIds(projection, painter);
  for (const auto& [name, at] : projection.GetLevelLabels()) {
    painter.Text({at.x + 8 / painter.scale(), at.y + 18 / painter.scale()},
                 MakePrintable(name), palette::kText, 14, true);
  }
}

void PaintOverlay(const Scene::Overlay& overlay, bool on_grid,
                  double route_width, const Painter& painter) {
  if (overlay.empty()) return;
  painter.BeginGroup();
  for (const Scene::Mark& mark : overlay) {
    const bool closed = mark.effect.kind == Effect::Kind::kBlocked;
    const Colour colour = closed ? palette::kClosed : palette::kRepriced;
    painter.SetErasing(mark.effect.kind == Effect::Kind::kClear);
    if (mark.is_area) {
      painter.Polygon(mark.outline, colour, closed && on_grid ? 0.9 : 0.4);
    } else {
      painter.Line(mark.outline, colour,
                   route_width * (mark.outline.size() == 1 ? 4 : 1.5));
    }
  }
  painter.EndGroup();
}

void PaintTrip(const Scene::TripGeometry& trip_geometry, double width,
               const Painter& painter) {
  painter.Line(trip_geometry.route, palette::kPage, width * 1.8);
  painter.Line(trip_geometry.route, palette::kRoute, width);
  const auto pin = [&](const std::vector<Point>& pin_points, Colour colour) {
    for (const Point at : pin_points) {
      painter.Dot(at, palette::kPage, width * 2.5);
      painter.Dot(at, colour, width * 1.9);
    }
  };
  pin(trip_geometry.via, palette::kRoute);
  pin(trip_geometry.goals, palette::kGoal);
  pin(trip_geometry.starts, palette::kStart);
}

}  // namespace

void DrawPanel(const MapProjection& projection, const Scene& scene,
               const Painter& painter) {
  painter.ClipTo(projection.width(), projection.height());
  const bool on_grid = projection.grid() != nullptr;
  if (on_grid) {
    PaintGrid(projection, scene, painter);
  } else {
    PaintGraph(projection, scene, painter);
  }
  const double route_width = std::clamp(
      painter.scale() * std::max(projection.width(), projection.height()) / 250,
      2.0, 3.5);
  for (const Scene::Overlay& overlay : scene.overlays)
    PaintOverlay(overlay, on_grid, route_width, painter);
  for (const Scene::TripGeometry& trip_geometry : scene.trip_geometries) {
    PaintTrip(trip_geometry, route_width, painter);
  }
}

}  // namespace replan::cli

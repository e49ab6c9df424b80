#include "client/draw/text_drawing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "core/map/cell_encoding.h"
#include "core/map/polygon.h"

namespace replan::cli {
namespace {

// Colours are from the 256-colour terminal palette. They include the
// background, so that a drawing looks alike on light and dark screens.
struct Glyph {
  char symbol = ' ';
  uint8_t foreground = 0;
  uint8_t background = 0;
};

constexpr uint8_t kFloorBackground = 234;
constexpr uint8_t kWhiteForeground = 231;
constexpr uint8_t kBlackForeground = 16;
constexpr Glyph kFloorGlyph{' ', kFloorBackground, kFloorBackground};
// Restores what was there before the current overlay.
constexpr Glyph kEraseGlyph{'\0'};
constexpr std::array<uint8_t, 6> kTripColours = {45, 220, 84, 213, 208, 147};

class TextCanvas {
 public:
  TextCanvas(const MapProjection& projection, int columns, int rows) {
    // A character is about twice as tall as it is wide.
    double unit = std::max(projection.width() / columns,
                           projection.height() / (2.0 * rows));
    if (projection.grid() != nullptr) unit = std::ceil(unit);
    unit_ = {unit, 2 * unit};
    if (projection.grid() != nullptr && unit == 1) unit_.y = 1;
    columns_ = std::min<int>(std::ceil(projection.width() / unit_.x), columns);
    rows_ = static_cast<int>(std::ceil(projection.height() / unit_.y));
    glyphs_.assign(static_cast<size_t>(columns_) * rows_, kFloorGlyph);
  }

  void DrawGrid(const MapProjection& projection) {
    const auto weights = MakeCellWeightTable(projection.grid()->encoding);
    // Of floor, wall and unknown cells.
    std::vector<std::array<uint32_t, 3>> counts(glyphs_.size());
    const auto across = static_cast<uint32_t>(unit_.x);
    const auto down = static_cast<uint32_t>(unit_.y);
    for (uint32_t y = 0; y < projection.grid()->height; ++y) {
      const std::span<const uint8_t> row = projection.Row(y);
      for (uint32_t x = 0; x < row.size(); ++x) {
        const Weight weight = weights[row[x]];
        const size_t kind = IsOpen(weight) ? 0 : weight == kWall ? 1 : 2;
        ++counts[y / down * columns_ + x / across][kind];
      }
    }
    std::ranges::transform(counts, glyphs_.begin(), [](const auto& count) {
      const auto [floor, wall, unknown] = count;
      const uint32_t cells = floor + wall + unknown;
      if (wall * 3 >= cells * 2) return Glyph{'#', 243, 243};
      if (wall * 3 >= cells) return Glyph{'+', 241, 241};
      if (unknown > floor) return Glyph{'?', 239, 236};
      return wall > 0 ? Glyph{':', 238, 238} : kFloorGlyph;
    });
  }

  void DrawGraph(const MapProjection& projection) {
    const GraphSpec& graph = *projection.graph();
    for (uint32_t edge = 0; edge < graph.edges.size(); ++edge) {
      if (ChangesLevel(graph, graph.edges[edge])) continue;
      Line(projection.GetEdgePolyline(edge), {':', 241, kFloorBackground});
    }
    for (uint32_t node = 0; node < graph.points.size(); ++node) {
      Put(projection.AtNode(node), {'+', 248, kFloorBackground});
    }
  }

  void Put(Point at, Glyph glyph) {
    const double x = std::floor(at.x / unit_.x);
    const double y = std::floor(at.y / unit_.y);
    if (x < 0 || x >= columns_ || y < 0 || y >= rows_) return;
    const auto index = static_cast<size_t>(y * columns_ + x);
    glyphs_[index] =
        glyph.symbol == kEraseGlyph.symbol ? background_[index] : glyph;
  }

  void DrawOverlay(const Scene::Overlay& overlay) {
    background_ = glyphs_;
    for (const Scene::Mark& mark : overlay) {
      const Effect::Kind kind = mark.effect.kind;
      const Glyph glyph = kind == Effect::Kind::kClear ? kEraseGlyph
                          : kind == Effect::Kind::kBlocked
                              ? Glyph{'X', kWhiteForeground, 160}
                              : Glyph{'~', 183, 54};
      if (mark.is_area) {
        Fill(mark.outline, glyph, mark.effect.open);
      } else {
        Line(mark.outline, glyph);
      }
    }
  }

  void Line(const Polyline& line, Glyph glyph) {
    for (size_t i = 0; i < line.size(); ++i) {
      Segment(line[i == 0 ? 0 : i - 1], line[i], glyph);
    }
  }

  void Fill(const Polyline& polygon, Glyph glyph, bool over_walls) {
    const auto [left, right] = std::ranges::minmax(polygon, {}, &Point::x);
    const auto [top, bottom] = std::ranges::minmax(polygon, {}, &Point::y);
    const auto within = [](double at, int size) {
      return static_cast<int>(std::clamp<double>(at, 0, size - 1));
    };
    bool drawn = false;
    for (int y = within(top.y / unit_.y, rows_);
         y <= within(bottom.y / unit_.y, rows_); ++y) {
      for (int x = within(left.x / unit_.x, columns_);
           x <= within(right.x / unit_.x, columns_); ++x) {
        const Point centre{(x + 0.5) * unit_.x, (y + 0.5) * unit_.y};
        if (!IntersectsPolygon(polygon, centre, centre)) continue;
        const char symbol = glyphs_[y * columns_ + x].symbol;
        // A cost alone leaves unknown space closed too.
        if (over_walls ||
            (symbol != '#' && (symbol != '?' || glyph.symbol != '~')))
          Put(centre, glyph);
        drawn = true;
      }
    }
    if (!drawn) Put({(left.x + right.x) / 2, (top.y + bottom.y) / 2}, glyph);
  }

  std::string Text(bool colour) const {
    std::string text;
    for (int y = 0; y < rows_; ++y) {
      Glyph style;
      for (int x = 0; x < columns_; ++x) {
        const Glyph glyph = glyphs_[static_cast<size_t>(y) * columns_ + x];
        if (colour && (glyph.foreground != style.foreground ||
                       glyph.background != style.background)) {
          absl::StrAppendFormat(&text, "\x1b[38;5;%d;48;5;%dm",
                                glyph.foreground, glyph.background);
          style = glyph;
        }
        text +=
            colour && glyph.foreground == glyph.background ? ' ' : glyph.symbol;
      }
      if (!colour) text.erase(text.find_last_not_of(' ') + 1);
      text += colour ? "\x1b[0m\n" : "\n";
    }
    return text;
  }

 private:
  void Segment(Point from, Point to, Glyph glyph) {
    const int steps = static_cast<int>(
        std::min<double>(std::ceil(std::max(std::abs(to.x - from.x) / unit_.x,
                                            std::abs(to.y - from.y) / unit_.y)),
                         columns_ + rows_));
    for (int step = 0; step <= steps; ++step) {
      const double share = step / std::max<double>(steps, 1);
      Put({std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)},
          glyph);
    }
  }

  // How much of the backdrop a character covers.
  Point unit_;
  int columns_ = 0;
  int rows_ = 0;
  std::vector<Glyph> glyphs_;
  std::vector<Glyph> background_;
};

void DrawTrips(const std::vector<Scene::TripGeometry>& trip_geometries,
               TextCanvas& canvas) {
  const bool alone = trip_geometries.size() == 1;
  const auto foreground = [](size_t i) {
    return kTripColours[i % kTripColours.size()];
  };
  const auto letter = [](size_t i) { return static_cast<char>('a' + i % 26); };
  for (size_t i = 0; i < trip_geometries.size(); ++i) {
    canvas.Line(trip_geometries[i].route,
                {alone ? '*' : letter(i), foreground(i), kFloorBackground});
  }
  for (size_t i = 0; i < trip_geometries.size(); ++i) {
    for (const Point at : trip_geometries[i].via) {
      canvas.Put(at, {'V', kBlackForeground, kWhiteForeground});
    }
    for (const Point at : trip_geometries[i].goals) {
      canvas.Put(at, {alone ? 'G' : '@', kBlackForeground, kWhiteForeground});
    }
    for (const Point at : trip_geometries[i].starts) {
      canvas.Put(at, {alone ? 'S' : absl::ascii_toupper(letter(i)),
                      kBlackForeground, foreground(i)});
    }
  }
}

}  // namespace

std::string DrawAsText(const MapProjection& projection, const Scene& scene,
                       int columns, int rows, bool colour) {
  TextCanvas canvas(projection, std::max(columns, 1), std::max(rows, 1));
  if (projection.grid() != nullptr) {
    canvas.DrawGrid(projection);
  } else {
    canvas.DrawGraph(projection);
  }
  for (const Polyline& route : scene.former_routes) {
    canvas.Line(route, {'.', 246, kFloorBackground});
  }
  for (const Scene::Overlay& overlay : scene.overlays)
    canvas.DrawOverlay(overlay);
  DrawTrips(scene.trip_geometries, canvas);
  return canvas.Text(colour);
}

}  // namespace replan::cli

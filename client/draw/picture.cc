#include "client/draw/picture.h"

#include <fontconfig/fontconfig.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <tuple>
#include <vector>

#include "client/draw/panel.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"

namespace replan::cli {
namespace {

constexpr int kPageMargin = 20;
constexpr int kHeadingHeight = 46;
constexpr int kLegendHeight = 24;
// Room for a heading, and for the legend.
constexpr int kMinPanelWidth = 340;
constexpr int kMinPageWidth = 680;

struct PageLayout {
  int columns = 1;
  int rows = 1;
  double scale = 0;
};

// The arrangement that gives the largest panels.
PageLayout ArrangePanels(const MapProjection& projection, int panels) {
  const Point page = panels == 1 ? Point{1400, 1100} : Point{1800, 1400};
  PageLayout best;
  for (int columns = 1; columns <= panels; ++columns) {
    const int rows = (panels + columns - 1) / columns;
    const double width = page.x / columns - kPageMargin;
    const double height = page.y / rows - kPageMargin - kHeadingHeight;
    const double scale =
        std::min(width / projection.width(), height / projection.height());
    if (width >= kMinPanelWidth && scale > best.scale) {
      best = {columns, rows, scale};
    }
  }
  // Cells that are individually visible all get the same size in pixels.
  if (projection.grid() != nullptr && best.scale >= 2) {
    best.scale = std::min(std::floor(best.scale), 48.0);
  }
  return best;
}

void DrawLegend(std::span<const Scene> scenes, const Painter& painter) {
  const auto any = [&](auto has) { return std::ranges::any_of(scenes, has); };
  const auto any_mark = [&](bool closed) {
    for (const Scene::Overlay& overlay : scenes[0].overlays) {
      for (const Scene::Mark& mark : overlay) {
        if (mark.effect.kind == Effect::Kind::kClear) continue;
        if ((mark.effect.kind == Effect::Kind::kBlocked) == closed) return true;
      }
    }
    return false;
  };
  const bool trip_geometry = !scenes[0].trip_geometries.empty();
  const bool search = any([](const Scene& s) { return !s.expanded.empty(); });
  const std::tuple<bool, const char*, Colour> entries[] = {
      {trip_geometry, "start", palette::kStart},
      {trip_geometry, "goal", palette::kGoal},
      {trip_geometry, "route", palette::kRoute},
      {search, "expanded first", palette::kExpandedFirst},
      {search, "last", palette::kExpandedLast},
      {any_mark(true), "closed", palette::kClosed},
      {any_mark(false), "cost changed", palette::kRepriced}};
  double x = 0;
  for (const auto& [present, name, colour] : entries) {
    if (!present) continue;
    painter.Dot({x + 6, 7}, colour, 6);
    x += 34 + painter.Text({x + 17, 12}, name, palette::kFaintText, 13);
  }
}

Image DrawPage(const MapProjection& projection, std::span<const Scene> scenes) {
  const PageLayout layout = ArrangePanels(projection, scenes.size());
  const int across =
      kPageMargin +
      std::max<int>(std::lround(projection.width() * layout.scale),
                    kMinPanelWidth);
  const int down = kPageMargin + kHeadingHeight +
                   std::lround(projection.height() * layout.scale);
  const int legend_top = kPageMargin + down * layout.rows - 6;
  Image page = CreateImage(
      std::max(kPageMargin + across * layout.columns, kMinPageWidth),
      legend_top + kLegendHeight + 6);
  const Painter painter(page);
  painter.FillBackground(palette::kPage);
  for (size_t i = 0; i < scenes.size(); ++i) {
    const size_t row = i / layout.columns;
    const double left = kPageMargin + across * (i % layout.columns);
    const double top = kPageMargin + down * row;
    painter.Text({left, top + 15}, MakePrintable(scenes[i].title),
                 palette::kText, 17, true);
    painter.Text({left, top + 36}, MakePrintable(scenes[i].caption),
                 palette::kFaintText, 13);
    DrawPanel(projection, scenes[i],
              Painter(page, {left, top + kHeadingHeight}, layout.scale));
  }
  DrawLegend(scenes,
             Painter(page, {kPageMargin, static_cast<double>(legend_top)}));
  return page;
}

}  // namespace

absl::Status WritePicture(const MapProjection& projection,
                          std::span<const Scene> scenes,
                          const std::string& path) {
  Image page = DrawPage(projection, scenes);
  const cairo_status_t result =
      cairo_surface_write_to_png(page.get(), path.c_str());
  const std::string cause = result == CAIRO_STATUS_WRITE_ERROR
                                ? std::strerror(errno)
                                : cairo_status_to_string(result);
  // The font caches would otherwise count as leaks.
  page.reset();
  cairo_debug_reset_static_data();
  FcFini();
  if (result == CAIRO_STATUS_SUCCESS) return absl::OkStatus();
  return InvalidArgument("cannot write ", path, ": ", cause);
}

}  // namespace replan::cli

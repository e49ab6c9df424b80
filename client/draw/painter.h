#ifndef REPLAN_CLIENT_DRAW_PAINTER_H_
#define REPLAN_CLIENT_DRAW_PAINTER_H_

#include <cairo.h>

#include <cmath>
#include <cstdint>
#include <memory>
#include <numbers>
#include <span>
#include <string>

#include "core/model/geometry.h"

namespace replan::cli {

struct Colour {
  static constexpr Colour Hex(uint32_t rgb) {
    return {static_cast<uint8_t>(rgb >> 16), static_cast<uint8_t>(rgb >> 8),
            static_cast<uint8_t>(rgb)};
  }
  Colour BlendWith(Colour other, double share) const {
    const auto mix = [share](uint8_t from, uint8_t to) {
      return static_cast<uint8_t>(std::lround(from + (to - from) * share));
    };
    return {mix(red, other.red), mix(green, other.green),
            mix(blue, other.blue)};
  }

  uint8_t red = 0;
  uint8_t green = 0;
  uint8_t blue = 0;
};

using Image = std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)>;

inline Image CreateImage(int width, int height) {
  return {cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height),
          cairo_surface_destroy};
}

// Draws on an image with Cairo. Points are multiplied by `scale` and then
// translated by `origin`; sizes are in pixels.
class Painter {
 public:
  explicit Painter(const Image& image, Point origin = {}, double scale = 1)
      : cairo_(cairo_create(image.get()), cairo_destroy), scale_(scale) {
    cairo_translate(cairo(), origin.x, origin.y);
    cairo_set_line_cap(cairo(), CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cairo(), CAIRO_LINE_JOIN_ROUND);
  }

  double scale() const { return scale_; }

  void ClipTo(double width, double height) const {
    cairo_rectangle(cairo(), 0, 0, std::round(width * scale_),
                    std::round(height * scale_));
    cairo_clip(cairo());
  }

  // What is drawn between these two can be erased without touching what lies
  // beneath it.
  void BeginGroup() const { cairo_push_group(cairo()); }
  void EndGroup() const {
    cairo_pop_group_to_source(cairo());
    cairo_paint(cairo());
  }
  // Until the group ends.
  void SetErasing(bool erasing) const {
    cairo_set_operator(cairo(),
                       erasing ? CAIRO_OPERATOR_CLEAR : CAIRO_OPERATOR_OVER);
  }

  void FillBackground(Colour colour) const {
    SetColour(colour);
    cairo_paint(cairo());
  }

  // Each of the image's pixels covers a square of `size` by `size`.
  void Paste(const Image& image, double size) const {
    cairo_save(cairo());
    cairo_scale(cairo(), size * scale_, size * scale_);
    cairo_set_source_surface(cairo(), image.get(), 0, 0);
    cairo_pattern_t* source = cairo_get_source(cairo());
    cairo_pattern_set_extend(source, CAIRO_EXTEND_PAD);
    cairo_pattern_set_filter(source, size * scale_ >= 2
                                         ? CAIRO_FILTER_NEAREST
                                         : CAIRO_FILTER_BILINEAR);
    cairo_paint(cairo());
    cairo_restore(cairo());
  }

  void Line(std::span<const Point> points, Colour colour, double width) const {
    Trace(points);
    SetColour(colour);
    cairo_set_line_width(cairo(), width);
    cairo_stroke(cairo());
  }

  void Polygon(std::span<const Point> corners, Colour colour,
               double opacity) const {
    Trace(corners);
    SetColour(colour, opacity);
    // Shapes that abut would show seams if their edges were blended.
    cairo_set_antialias(cairo(), CAIRO_ANTIALIAS_NONE);
    cairo_fill(cairo());
    cairo_set_antialias(cairo(), CAIRO_ANTIALIAS_DEFAULT);
  }

  void Dot(Point at, Colour colour, double radius) const {
    cairo_new_path(cairo());
    cairo_arc(cairo(), at.x * scale_, at.y * scale_, radius, 0,
              2 * std::numbers::pi);
    SetColour(colour);
    cairo_fill(cairo());
  }

  // `at` is the left end of the baseline. Returns the text's width.
  double Text(Point at, const std::string& text, Colour colour, double size,
              bool bold = false) const {
    cairo_select_font_face(
        cairo(), "sans-serif", CAIRO_FONT_SLANT_NORMAL,
        bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cairo(), size);
    SetColour(colour);
    cairo_move_to(cairo(), at.x * scale_, at.y * scale_);
    cairo_show_text(cairo(), text.c_str());
    cairo_text_extents_t extents{};
    cairo_text_extents(cairo(), text.c_str(), &extents);
    return extents.x_advance;
  }

 private:
  cairo_t* cairo() const { return cairo_.get(); }

  void SetColour(Colour colour, double opacity = 1) const {
    cairo_set_source_rgba(cairo(), colour.red / 255.0, colour.green / 255.0,
                          colour.blue / 255.0, opacity);
  }

  // Starts with a segment of no length, so that a single point shows as a dot.
  void Trace(std::span<const Point> points) const {
    cairo_new_path(cairo());
    if (points.empty()) return;
    cairo_move_to(cairo(), points[0].x * scale_, points[0].y * scale_);
    for (const Point point : points) {
      cairo_line_to(cairo(), point.x * scale_, point.y * scale_);
    }
  }

  std::unique_ptr<cairo_t, void (*)(cairo_t*)> cairo_;
  double scale_;
};

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_DRAW_PAINTER_H_

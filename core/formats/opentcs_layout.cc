#include "core/formats/opentcs_layout.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/str_split.h"
#include "core/formats/opentcs_xml.h"
#include "core/map/graph_builder.h"

namespace replan {
namespace {

using Polyline = std::vector<Point>;

constexpr size_t kChordsPerBezier = 32;

double ReadLayoutScale(pugi::xml_node layout, std::string_view name) {
  constexpr double kDefaultMillimetres = 50;
  const double scale = ParseXmlNumber(layout, name).value_or(0);
  return (scale > 0 ? scale : kDefaultMillimetres) / kMillimetresPerMetre;
}

// Continues `line` with the cubic Bezier curve through controls b and c to d.
void AppendCubicBezier(Point b, Point c, Point d, Polyline& line) {
  const Point a = line.back();
  line.reserve(line.size() + kChordsPerBezier);
  for (size_t i = 1; i <= kChordsPerBezier; ++i) {
    const double t = static_cast<double>(i) / kChordsPerBezier;
    const double s = 1 - t;
    const auto blend = [&](double Point::*axis) {
      return s * s * (s * a.*axis + 3 * t * b.*axis) +
             t * t * (3 * s * c.*axis + t * d.*axis);
    };
    line.push_back({blend(&Point::x), blend(&Point::y)});
  }
}

// As in openTCS, the number of control points decides: five make two cubic
// curves that meet at the third, and a single one counts twice.
Polyline FlattenBezier(Point from, std::span<const Point> controls, Point to) {
  Polyline line = {from};
  if (controls.size() >= 5) {
    AppendCubicBezier(controls[0], controls[1], controls[2], line);
    AppendCubicBezier(controls[3], controls[4], to, line);
  } else {
    AppendCubicBezier(controls[0], controls[controls.size() > 1 ? 1 : 0], to,
                      line);
  }
  return line;
}

// An elbow or slanted path leaves `from` and enters `to` along one axis, for
// the distance that `stub` has on that axis. The file does not say which axis,
// so this gives both shapes, starting with the axis of the longer distance.
std::vector<Polyline> MakeStubbedLines(Point from, Point to, Point stub) {
  const double dx = std::copysign(stub.x, to.x - from.x);
  const double dy = std::copysign(stub.y, to.y - from.y);
  std::vector<Polyline> lines = {
      {from, {from.x + dx, from.y}, {to.x - dx, to.y}, to},
      {from, {from.x, from.y + dy}, {to.x, to.y - dy}, to}};
  if (std::abs(to.x - from.x) < std::abs(to.y - from.y)) {
    std::swap(lines[0], lines[1]);
  }
  return lines;
}

// Shifts, rotates and scales `line` from the drawn positions of its ends to
// their model positions.
void TransformToModel(const OpenTcsLayout::Position& from,
                      const OpenTcsLayout::Position& to, Polyline& line) {
  if (from.drawn == from.model && to.drawn == to.model) return;
  const auto subtract = [](Point a, Point b) {
    return std::complex(a.x - b.x, a.y - b.y);
  };
  const std::complex<double> ratio =
      from.drawn == to.drawn
          ? 1
          : subtract(to.model, from.model) / subtract(to.drawn, from.drawn);
  for (Point& point : line) {
    const std::complex<double> offset = subtract(point, from.drawn) * ratio;
    point = {from.model.x + offset.real(), from.model.y + offset.imag()};
  }
  line.back() = to.model;
}

}  // namespace

OpenTcsLayout::OpenTcsLayout(pugi::xml_node model) {
  const pugi::xml_node layout = FindXmlChild(model, "visualLayout");
  scale_ = {ReadLayoutScale(layout, "scaleX"),
            ReadLayoutScale(layout, "scaleY")};
  for (const auto element : GetXmlChildren(layout, "modelLayoutElement")) {
    layout_elements_.emplace(GetXmlAttribute(element, "visualizedObjectName"),
                             element);
  }
}

std::string_view OpenTcsLayout::GetLayoutProperty(pugi::xml_node element,
                                                  std::string_view key) const {
  if (layout_elements_.empty()) return {};
  const auto found = layout_elements_.find(GetXmlAttribute(element, "name"));
  if (found == layout_elements_.end()) return {};
  for (const pugi::xml_node property : found->second.children()) {
    if (EqualsIgnoringCase(GetXmlAttribute(property, "name"), key)) {
      return Trim(GetXmlAttribute(property, "value"));
    }
  }
  return {};
}

OpenTcsLayout::Position OpenTcsLayout::ReadPosition(
    pugi::xml_node point, Point model_position) const {
  const pugi::xml_node layout = FindXmlChild(point, "pointLayout");
  const auto read_axis = [&](const char* name, const char* old_name,
                             const char* key, double fallback) {
    std::optional<double> value = ParseXmlNumber(layout, name);
    if (!value) value = ParseXmlNumber(layout, old_name);
    if (!value) value = ParseNumber<double>(GetLayoutProperty(point, key));
    return value ? *value / kMillimetresPerMetre : fallback;
  };
  return {
      model_position,
      {read_axis("positionX", "xPosition", "POSITION_X", model_position.x),
       read_axis("positionY", "yPosition", "POSITION_Y", model_position.y)}};
}

absl::StatusOr<std::vector<Point>> OpenTcsLayout::ReadControlPoints(
    pugi::xml_node path, pugi::xml_node path_layout) const {
  std::vector<Point> controls;
  const auto add_control = [&](std::string_view x_text,
                               std::string_view y_text) {
    const std::optional<double> x = ParseNumber<double>(Trim(x_text));
    const std::optional<double> y = ParseNumber<double>(Trim(y_text));
    if (!x || !y) {
      return InvalidArgument("a control point needs two numbers, but has ",
                             QuoteText(x_text), " and ", QuoteText(y_text));
    }
    // The layout's y axis points down.
    controls.push_back({*x * scale_.x, -*y * scale_.y});
    return absl::OkStatus();
  };
  for (const auto control : GetXmlChildren(path_layout, "controlPoint")) {
    REPLAN_RETURN_IF_ERROR(add_control(GetXmlAttribute(control, "x"),
                                       GetXmlAttribute(control, "y")));
  }
  if (!path_layout.empty()) return controls;
  for (const auto text :
       absl::StrSplit(ToAbsl(GetLayoutProperty(path, "CONTROL_POINTS")), ';',
                      absl::SkipWhitespace())) {
    const std::pair<absl::string_view, absl::string_view> numbers =
        absl::StrSplit(text, ',');
    REPLAN_RETURN_IF_ERROR(
        add_control(FromAbsl(numbers.first), FromAbsl(numbers.second)));
    if (controls.size() > curve_points_left_) break;
  }
  return controls;
}

absl::StatusOr<std::vector<std::vector<Point>>> OpenTcsLayout::ReadCurves(
    pugi::xml_node path, const Position& from, const Position& to) {
  const pugi::xml_node layout = FindXmlChild(path, "pathLayout");
  const std::string_view type = layout.empty()
                                    ? GetLayoutProperty(path, "CONN_TYPE")
                                    : GetXmlAttribute(layout, "connectionType");
  const auto is_type = [type](const char* name) {
    return EqualsIgnoringCase(type, name);
  };
  std::vector<Polyline> curves;
  if (type.empty() || is_type("DIRECT")) return curves;
  if (is_type("ELBOW") || is_type("SLANTED")) {
    constexpr double kSlantLayoutUnits = 20;
    const Point span{to.drawn.x - from.drawn.x, to.drawn.y - from.drawn.y};
    if (span.x == 0 || span.y == 0) return curves;
    curves = MakeStubbedLines(from.drawn, to.drawn,
                              is_type("ELBOW")
                                  ? Point{span.x / 2, span.y / 2}
                                  : Point{kSlantLayoutUnits * scale_.x,
                                          kSlantLayoutUnits * scale_.y});
  } else if (is_type("BEZIER") || is_type("BEZIER_3") || is_type("POLYPATH")) {
    REPLAN_ASSIGN_OR_RETURN(Polyline controls, ReadControlPoints(path, layout));
    if (controls.empty()) return curves;
    if (is_type("POLYPATH")) {
      controls.insert(controls.begin(), from.drawn);
      controls.push_back(to.drawn);
      curves.push_back(std::move(controls));
    } else {
      curves.push_back(FlattenBezier(from.drawn, controls, to.drawn));
    }
  } else {
    return InvalidArgument("the connectionType ", QuoteText(type),
                           " is unknown");
  }
  for (Polyline& curve : curves) {
    if (curve.size() > curve_points_left_) {
      return limits::MakeLimitError("the size of the curves",
                                    limits::kCurvePoints, " points");
    }
    curve_points_left_ -= curve.size();
    TransformToModel(from, to, curve);
    for (const Point point : curve) {
      REPLAN_RETURN_IF_ERROR(GraphBuilder::CheckPoint(point));
    }
  }
  curves.push_back({from.model, to.model});
  return curves;
}

}  // namespace replan

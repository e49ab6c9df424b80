#include "core/formats/nurbs.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace replan {
namespace {

// Keeps the line within 2 mm of a quarter circle of radius 5 m.
constexpr size_t kChordsPerSpan = 32;

size_t GetChordsPerSpan(const Nurbs& curve) {
  return curve.degree == 1 ? 1 : kChordsPerSpan;
}

// De Boor's algorithm, at `fraction` of the interval that starts at knot
// `span`.
Point EvaluateSpan(const Nurbs& curve, size_t span, double fraction) {
  const std::vector<double>& knots = curve.knots;
  const size_t degree = curve.degree;
  const double u = std::lerp(knots[span], knots[span + 1], fraction);
  std::array<std::array<double, 3>, Nurbs::kMaxDegree + 1> weighted;
  for (size_t i = 0; i <= degree; ++i) {
    const auto& [point, weight] = curve.controls[span - degree + i];
    weighted[i] = {point.x * weight, point.y * weight, weight};
  }
  for (size_t round = 1; round <= degree; ++round) {
    for (size_t i = degree; i >= round; --i) {
      const double low = knots[span - degree + i];
      const double share = (u - low) / (knots[span + 1 + i - round] - low);
      for (size_t axis = 0; axis < 3; ++axis) {
        weighted[i][axis] =
            (1 - share) * weighted[i - 1][axis] + share * weighted[i][axis];
      }
    }
  }
  const auto [x, y, weight] = weighted[degree];
  return {x / weight, y / weight};
}

}  // namespace

bool Nurbs::IsValid() const {
  return degree >= 1 && degree <= kMaxDegree && controls.size() > degree &&
         knots.size() == controls.size() + degree + 1 &&
         std::is_sorted(knots.begin(), knots.end()) &&
         knots[degree] < knots[controls.size()] &&
         std::all_of(controls.begin(), controls.end(),
                     [](const ControlPoint& c) { return c.weight > 0; });
}

size_t Nurbs::GetMaxPointCount() const {
  return 1 + (controls.size() - degree) * GetChordsPerSpan(*this);
}

Curve Nurbs::Flatten() const {
  const size_t chords = GetChordsPerSpan(*this);
  Curve curve;
  for (size_t span = degree; span < controls.size(); ++span) {
    if (knots[span] == knots[span + 1]) continue;
    if (curve.points.empty())
      curve.points.push_back(EvaluateSpan(*this, span, 0));
    for (size_t i = 0; i < chords; ++i) {
      const Point from = curve.points.back();
      const Point middle = EvaluateSpan(*this, span, (i + 0.5) / chords);
      const Point to = EvaluateSpan(*this, span, (i + 1.0) / chords);
      // Huygens' rule: halving a chord removes three quarters of its error.
      const double halves = Distance(from, middle) + Distance(middle, to);
      curve.length += halves + (halves - Distance(from, to)) / 3;
      curve.points.push_back(to);
    }
  }
  return curve;
}

}  // namespace replan

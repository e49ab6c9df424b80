#include "core/map/polygon.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/base/status_macros.h"
#include "core/model/limits.h"

namespace replan {
namespace {

// Positive if p is to the left of the line from a to b.
double GetOrientation(Point a, Point b, Point p) {
  return (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x);
}

bool SegmentsIntersect(Point a, Point b, Point c, Point d) {
  return std::max(a.x, b.x) >= std::min(c.x, d.x) &&
         std::max(c.x, d.x) >= std::min(a.x, b.x) &&
         std::max(a.y, b.y) >= std::min(c.y, d.y) &&
         std::max(c.y, d.y) >= std::min(a.y, b.y) &&
         GetOrientation(a, b, c) * GetOrientation(a, b, d) <= 0 &&
         GetOrientation(c, d, a) * GetOrientation(c, d, b) <= 0;
}

double InterpolateX(Point a, Point b, double y) {
  return a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y);
}

}  // namespace

absl::Status CheckPolygon(std::span<const Point> corners) {
  if (corners.size() < 3 || corners.size() > limits::kAreaCorners) {
    return InvalidArgument("an area needs from 3 corners to the limit of ",
                           limits::kAreaCorners, ", not ", corners.size());
  }
  for (const Point& corner : corners) {
    if (!(std::hypot(corner.x, corner.y) <= limits::kCoordinate)) {
      return InvalidArgument("an area's corners must be within ",
                             limits::kCoordinate, " m of 0, not at (", corner.x,
                             ", ", corner.y, ")");
    }
  }
  return absl::OkStatus();
}

bool IntersectsPolygon(std::span<const Point> corners, Point a, Point b) {
  int winding = 0;
  Point from = corners.back();
  for (const Point& to : corners) {
    if (SegmentsIntersect(a, b, from, to)) return true;
    if ((from.y <= a.y) != (to.y <= a.y) && InterpolateX(from, to, a.y) > a.x) {
      winding += to.y > from.y ? 1 : -1;
    }
    from = to;
  }
  return winding != 0;
}

void ForEachTouchedInterval(std::span<const Point> corners, Point a, Point b,
                            const std::function<void(double, double)>& visit) {
  if (!IntersectsPolygon(corners, a, b)) return;
  if (a == b) return visit(0, 1);
  const auto project = [&](Point p) {
    const double dx = b.x - a.x;
    const double dy = b.y - a.y;
    return std::clamp(
        ((p.x - a.x) * dx + (p.y - a.y) * dy) / (dx * dx + dy * dy), 0.0, 1.0);
  };
  absl::InlinedVector<double, 8> fractions = {0, 1};
  Point from = corners.back();
  for (const Point& to : corners) {
    if (SegmentsIntersect(a, b, from, to)) {
      const double a_side = GetOrientation(from, to, a);
      const double b_side = GetOrientation(from, to, b);
      const bool collinear = a_side == b_side;
      const double first =
          collinear ? project(from) : a_side / (a_side - b_side);
      const double second = collinear ? project(to) : first;
      visit(std::min(first, second), std::max(first, second));
      fractions.insert(fractions.end(), {first, second});
    }
    from = to;
  }
  if (fractions.size() == 2) return visit(0, 1);
  std::sort(fractions.begin(), fractions.end());
  for (size_t i = 1; i < fractions.size(); ++i) {
    if (fractions[i - 1] == fractions[i]) continue;
    const double fraction = (fractions[i - 1] + fractions[i]) / 2;
    const Point middle{std::lerp(a.x, b.x, fraction),
                       std::lerp(a.y, b.y, fraction)};
    if (IntersectsPolygon(corners, middle, middle))
      visit(fractions[i - 1], fractions[i]);
  }
}

bool ContainsPolygon(std::span<const Point> outer,
                     std::span<const Point> inner) {
  // A point on the same side of every edge is inside.
  bool left = false;
  bool right = false;
  Point from = outer.back();
  for (const Point& to : outer) {
    for (const Point& corner : inner) {
      const double side = GetOrientation(from, to, corner);
      left |= side > 0;
      right |= side < 0;
    }
    if (left && right) return false;
    from = to;
  }
  return left || right;
}

void ForEachSpan(std::span<const Point> corners, double low, double high,
                 const std::function<void(double, double)>& visit) {
  // The outline within the band, and the inside along its middle.
  const double middle = (low + high) / 2;
  absl::InlinedVector<std::pair<double, int>, 8> crossings;
  Point from = corners.back();
  for (const Point& to : corners) {
    if (std::max(from.y, to.y) >= low && std::min(from.y, to.y) <= high) {
      const bool level = from.y == to.y;
      const double a =
          level ? from.x
                : InterpolateX(from, to, std::clamp(from.y, low, high));
      const double b =
          level ? to.x : InterpolateX(from, to, std::clamp(to.y, low, high));
      visit(std::min(a, b), std::max(a, b));
    }
    if ((from.y <= middle) != (to.y <= middle)) {
      crossings.emplace_back(InterpolateX(from, to, middle),
                             to.y > from.y ? 1 : -1);
    }
    from = to;
  }
  std::sort(crossings.begin(), crossings.end());
  int winding = 0;
  for (size_t i = 0; i + 1 < crossings.size(); ++i) {
    winding += crossings[i].second;
    if (winding != 0) visit(crossings[i].first, crossings[i + 1].first);
  }
}

}  // namespace replan

#ifndef REPLAN_CORE_MAP_POLYGON_H_
#define REPLAN_CORE_MAP_POLYGON_H_

#include <functional>
#include <span>

#include "absl/status/status.h"
#include "core/model/geometry.h"

// A polygon is its corners in order. Self-overlapping regions are inside.
namespace replan {

absl::Status CheckPolygon(std::span<const Point> corners);

// Whether any part of the segment is in or on the polygon.
bool IntersectsPolygon(std::span<const Point> corners, Point a, Point b);

// Visits intervals of the segment, as fractions from `a` to `b`, that together
// span what is in or on the polygon. They may overlap, or have no length.
void ForEachTouchedInterval(std::span<const Point> corners, Point a, Point b,
                            const std::function<void(double, double)>& visit);

// Whether all of `inner` is in or on `outer`. May give a false negative if
// `outer` is not convex.
bool ContainsPolygon(std::span<const Point> outer,
                     std::span<const Point> inner);

// Visits intervals of x, which may overlap, that together span what the
// polygon covers of the band from y = low to y = high.
void ForEachSpan(std::span<const Point> corners, double low, double high,
                 const std::function<void(double, double)>& visit);

}  // namespace replan

#endif  // REPLAN_CORE_MAP_POLYGON_H_

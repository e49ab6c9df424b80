#ifndef REPLAN_CORE_FORMATS_NURBS_H_
#define REPLAN_CORE_FORMATS_NURBS_H_

#include <cstddef>
#include <vector>

#include "core/model/geometry.h"

namespace replan {

struct Curve {
  std::vector<Point> points;
  // The arc length of the curve, slightly more than that of the polyline.
  double length = 0;
};

// A non-uniform rational B-spline.
struct Nurbs {
  struct ControlPoint {
    Point point;
    double weight = 1;
  };

  static constexpr size_t kMaxDegree = 15;

  bool IsValid() const;
  // These two need a valid curve.
  size_t GetMaxPointCount() const;
  Curve Flatten() const;

  size_t degree = 1;
  std::vector<double> knots;
  std::vector<ControlPoint> controls;
};

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_NURBS_H_

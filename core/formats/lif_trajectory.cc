#include "core/formats/lif_trajectory.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/status_macros.h"
#include "core/formats/file_limits.h"
#include "core/map/graph_builder.h"

namespace replan {
namespace {

// The maximum distance in metres from a trajectory's ends to its nodes.
constexpr double kTrajectoryGap = 0.5;

absl::StatusOr<Nurbs> ReadNurbs(Value trajectory) {
  Nurbs nurbs;
  REPLAN_ASSIGN_OR_RETURN(const double degree,
                          trajectory["degree"].GetNumberOr(1));
  const bool usable = degree >= 1 && degree <= Nurbs::kMaxDegree &&
                      degree == std::floor(degree);
  nurbs.degree = usable ? static_cast<size_t>(degree) : 0;
  REPLAN_ASSIGN_OR_RETURN(const auto knots,
                          trajectory["knotVector"].GetItems());
  for (const Value& knot : knots) {
    REPLAN_ASSIGN_OR_RETURN(nurbs.knots.emplace_back(), knot.GetNumber());
  }
  REPLAN_ASSIGN_OR_RETURN(const auto controls,
                          trajectory["controlPoints"].GetItems());
  for (const Value& value : controls) {
    Nurbs::ControlPoint& control = nurbs.controls.emplace_back();
    REPLAN_ASSIGN_OR_RETURN(control.point, ReadLifPoint(value));
    REPLAN_ASSIGN_OR_RETURN(control.weight, value["weight"].GetNumberOr(1));
  }
  return nurbs;
}

// Editors reuse one curve for both directions of a lane.
void OrientFrom(Point from, std::vector<Point>& points) {
  if (Distance(from, points.back()) < Distance(from, points.front())) {
    std::reverse(points.begin(), points.end());
  }
}

void JoinToNodes(Point from, Point to, std::vector<Point>& points) {
  if (points.front() != from) points.insert(points.begin(), from);
  if (points.back() != to) points.push_back(to);
}

// Empty if the points are out of range, or add nothing to the straight line.
std::vector<Point> MakeOutline(Point from, Point to,
                               std::vector<Point> points) {
  for (const Point point : points) {
    if (!GraphBuilder::CheckPoint(point).ok()) return {};
  }
  OrientFrom(from, points);
  JoinToNodes(from, to, points);
  if (points.size() <= 2) points.clear();
  return points;
}

}  // namespace

absl::StatusOr<LifTrajectory> ReadLifTrajectory(Value trajectory, Point from,
                                                Point to, std::string_view edge,
                                                size_t& points_left,
                                                Notes& notes) {
  LifTrajectory straight{.curve = {{from, to}, Distance(from, to)}};
  if (!trajectory["controlPoints"].filled()) return straight;
  REPLAN_ASSIGN_OR_RETURN(const Nurbs nurbs, ReadNurbs(trajectory));
  if (!nurbs.IsValid()) {
    notes.Count("invalid trajectories count as straight lines on edges", edge);
    std::vector<Point> controls;
    controls.reserve(nurbs.controls.size());
    for (const auto& control : nurbs.controls)
      controls.push_back(control.point);
    straight.unusable_outline = MakeOutline(from, to, std::move(controls));
    return straight;
  }
  if (nurbs.GetMaxPointCount() > points_left) {
    return trajectory.AnnotateError(limits::MakeLimitError(
        "the size of the curves", limits::kCurvePoints, " points"));
  }
  points_left -= nurbs.GetMaxPointCount();
  Curve curve = nurbs.Flatten();
  if (!std::isfinite(curve.length)) {
    return trajectory.Error("its numbers are out of range");
  }
  std::vector<Point>& points = curve.points;
  OrientFrom(from, points);
  const double lead_in = Distance(from, points.front());
  const double lead_out = Distance(points.back(), to);
  if (std::max(lead_in, lead_out) > kTrajectoryGap) {
    notes.Count(
        "trajectories that miss their nodes count as straight lines, no "
        "shorter than the curve, on edges",
        edge);
    straight.curve.length = std::max(straight.curve.length, curve.length);
    straight.unusable_outline = MakeOutline(from, to, std::move(points));
    return straight;
  }
  JoinToNodes(from, to, points);
  curve.length += lead_in + lead_out;
  return LifTrajectory{std::move(curve)};
}

absl::StatusOr<Point> ReadLifPoint(Value value) {
  Point point;
  REPLAN_ASSIGN_OR_RETURN(point.x, value["x"].GetNumber());
  REPLAN_ASSIGN_OR_RETURN(point.y, value["y"].GetNumber());
  return point;
}

}  // namespace replan

#ifndef REPLAN_CORE_FORMATS_LIF_TRAJECTORY_H_
#define REPLAN_CORE_FORMATS_LIF_TRAJECTORY_H_

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/formats/document.h"
#include "core/formats/notes.h"
#include "core/formats/nurbs.h"

namespace replan {

struct LifTrajectory {
  Curve curve;
  // Where the file puts a trajectory that `curve` does not follow, as a line
  // from node to node; otherwise empty. An area on it must affect the edge.
  std::vector<Point> unusable_outline;
};

// The curve that a vehicle drives along `edge`, from node to node: the
// trajectory if it is usable, or else the straight line. Its point count is
// deducted from `points_left`.
absl::StatusOr<LifTrajectory> ReadLifTrajectory(Value trajectory, Point from,
                                                Point to, std::string_view edge,
                                                size_t& points_left,
                                                Notes& notes);

// Reads {"x": ..., "y": ...}.
absl::StatusOr<Point> ReadLifPoint(Value value);

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_LIF_TRAJECTORY_H_

#ifndef REPLAN_CORE_FORMATS_TRACE_H_
#define REPLAN_CORE_FORMATS_TRACE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/formats/import.h"
#include "core/model/trip.h"

namespace replan {

struct TraceStep {
  // Positions and goals are Cells. Changes are CellRects in the unnamed layer
  // that are blocked, given a factor or cleared.
  Trip update;
  // The optimal cost after the update; unset if there is no route.
  std::optional<double> cost;
};

// One session on the unchanged map. It has at least one step, and the first
// has the position and the goal.
struct TraceTrip {
  std::vector<TraceStep> steps;
};

// Recorded trips under changing costs; docs/maps.md has the format.
struct Trace {
  // The file name of a grid.
  std::string map;
  std::vector<TraceTrip> trips;
};

absl::StatusOr<Trace> ParseTrace(const MapFile& file);

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_TRACE_H_

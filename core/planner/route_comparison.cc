#include "core/planner/route_comparison.h"

#include <algorithm>
#include <span>

namespace replan {

bool IsSuffixOf(const Path& path, const Path& earlier) {
  if (path.end() != earlier.end() || path.runs.size() > earlier.runs.size()) {
    return false;
  }
  const auto rest = std::span(earlier.runs).last(path.runs.size());
  for (size_t i = 0; i < rest.size(); ++i) {
    const Run& run = path.runs[i];
    const bool shortened = i == 0 && run.steps < rest[i].steps;
    if (run.to != rest[i].to || run.arc != rest[i].arc ||
        (run.from != rest[i].from && !shortened)) {
      return false;
    }
  }
  // An earlier route that began on an edge did not have the edge's start.
  return earlier.start != kNoNode || path.start == kNoNode ||
         path.runs.size() < earlier.runs.size();
}

bool SkipsLoop(const Field& field, const Path& path, const Path& earlier) {
  const size_t dropped_count = earlier.runs.size() - path.runs.size();
  if (dropped_count == 0) return false;
  if (path.start == kNoNode) {
    return std::ranges::count(std::span(earlier.runs).first(dropped_count),
                              path.runs[0].arc, &Run::arc) > 0;
  }
  Path rest = earlier;
  return field.Advance(rest, path.start) && rest.runs.size() > path.runs.size();
}

bool HaveSameResult(const RouteSummary& summary, const RouteSummary& earlier) {
  return summary.outcome == earlier.outcome &&
         summary.goal_index == earlier.goal_index &&
         summary.end_fraction == earlier.end_fraction &&
         (!summary.commitment_lifted || earlier.commitment_lifted) &&
         (summary.diagnosis == earlier.diagnosis ||
          *summary.diagnosis == *earlier.diagnosis);
}

}  // namespace replan

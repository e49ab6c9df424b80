#ifndef REPLAN_CORE_PLANNER_CATALOG_H_
#define REPLAN_CORE_PLANNER_CATALOG_H_

#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/model/options.h"

namespace replan {

enum class OptimalityGuarantee : uint8_t {
  kOptimal,
  // Within epsilon times the optimum.
  kBounded,
  // A bounded route early, then better ones down to the optimum.
  kAnytime,
  // A route, with no bound.
  kAnyRoute,
  // A route of straight lines at any angle, with no bound.
  kAnyAngle,
  // The next few moves, for bounded work.
  kRealTime,
};

struct AlgorithmInfo {
  Algorithm algorithm;
  // As typed on a command line, and as printed.
  std::string_view name;
  std::string_view title;
  OptimalityGuarantee guarantee;
  bool grids_only = false;
  // Reuses its search state between the updates of a session.
  bool incremental = false;
};

// Every algorithm, the default first.
std::span<const AlgorithmInfo> ListAlgorithms();
const AlgorithmInfo& GetAlgorithmInfo(Algorithm algorithm);

// The errors list the names that exist.
absl::StatusOr<Algorithm> ParseAlgorithm(std::string_view name);
absl::StatusOr<Heuristic> ParseHeuristic(std::string_view name);

// Checks each option's range, and that the algorithm suits the kind of map.
absl::Status CheckOptions(const PlanOptions& options, bool on_grid);

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_CATALOG_H_

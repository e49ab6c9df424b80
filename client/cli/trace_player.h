#ifndef REPLAN_CLIENT_CLI_TRACE_PLAYER_H_
#define REPLAN_CLIENT_CLI_TRACE_PLAYER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/common/histogram.h"
#include "client/common/output.h"
#include "core/formats/trace.h"
#include "core/model/route.h"
#include "core/planner/live_map.h"

namespace replan::cli {

// Answers one step of a trace. The first of each trip has the options.
using TraceStepper = std::function<absl::StatusOr<RouteSummary>(const Trip&)>;

TraceStepper MakeLocalStepper(std::shared_ptr<LiveMap> map);

struct TraceScore {
  // The sum of the route costs divided by the sum of the optimal costs.
  std::optional<double> GetCostRatio() const;
  // The loosest bound, if every route had one.
  std::optional<double> GetBound() const;
  Json ToJson() const;

  uint64_t steps = 0;
  // Answers that violate the algorithm's guarantee or their own bound.
  uint64_t wrong = 0;
  std::string first_wrong;
  // Answers that are partial or exhausted their budget, and so are not checked.
  uint64_t unfinished = 0;
  double cost = 0;
  double optimal_cost = 0;
  // Infinite once any route has had no bound.
  double bound = 0;
  uint64_t expansions = 0;
  // Per step: as the planner reports it, and as its caller sees it.
  Histogram search_time;
  Histogram answer_time;
};

// Only the first `trips` trips are kept, unless that is 0.
absl::StatusOr<Trace> LoadTrace(const std::string& path, size_t trips);

// Shows a progress bar with the label while it plays.
absl::StatusOr<TraceScore> PlayTrace(const Trace& trace,
                                     const PlanOptions& options,
                                     const TraceStepper& stepper,
                                     const std::string& label);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_CLI_TRACE_PLAYER_H_

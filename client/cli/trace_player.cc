#include "client/cli/trace_player.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "client/common/route_text.h"
#include "client/common/terminal.h"
#include "core/base/status_macros.h"
#include "core/planner/catalog.h"
#include "core/planner/planner.h"

namespace replan::cli {
namespace {

// The relative tolerance that the API guarantees for a reported cost.
constexpr double kCostTolerance = 1e-4;

bool MeetsGuarantee(const RouteSummary& answer, std::optional<double> optimum,
                    const PlanOptions& options) {
  if (answer.outcome != Outcome::kFound) return !optimum;
  if (!optimum) return false;
  const OptimalityGuarantee guarantee =
      GetAlgorithmInfo(options.algorithm).guarantee;
  if (guarantee == OptimalityGuarantee::kAnyAngle) return true;
  const bool budgeted = options.time_budget || options.max_expansions != 0;
  const bool must_be_optimal =
      !budgeted && (guarantee == OptimalityGuarantee::kOptimal ||
                    guarantee == OptimalityGuarantee::kAnytime);
  const std::optional<double> bound = must_be_optimal ? 1 : answer.bound;
  return answer.cost >= *optimum * (1 - kCostTolerance) &&
         (!bound || answer.cost <= *optimum * *bound * (1 + kCostTolerance));
}

// Returns false for a wrong answer.
bool ScoreAnswer(const RouteSummary& answer, std::optional<double> optimum,
                 const PlanOptions& options, TraceScore& score) {
  ++score.steps;
  score.expansions += answer.stats.expansions;
  score.search_time.Add(answer.stats.search_time);
  if (answer.outcome == Outcome::kPartial ||
      answer.outcome == Outcome::kBudgetExhausted) {
    ++score.unfinished;
    return true;
  }
  if (answer.outcome == Outcome::kFound && optimum) {
    score.cost += answer.cost;
    score.optimal_cost += *optimum;
    score.bound = std::max(score.bound, answer.bound.value_or(INFINITY));
  }
  return MeetsGuarantee(answer, optimum, options);
}

}  // namespace

TraceStepper MakeLocalStepper(std::shared_ptr<LiveMap> map) {
  return [map = std::move(map), planner = std::shared_ptr<Planner>()](
             const Trip& update) mutable -> absl::StatusOr<RouteSummary> {
    if (update.options) {
      REPLAN_ASSIGN_OR_RETURN(planner, Planner::Create(map, update));
    } else {
      REPLAN_RETURN_IF_ERROR(planner->Update(update));
    }
    return RouteSummary(planner->Plan());
  };
}

std::optional<double> TraceScore::GetCostRatio() const {
  if (optimal_cost == 0) return std::nullopt;
  return cost / optimal_cost;
}

Json TraceScore::ToJson() const {
  Json json;
  json["steps"] = steps;
  json["wrong"] = wrong;
  json["unfinished"] = unfinished;
  json["cost_ratio"] = NumberOrNull(GetCostRatio());
  json["bound"] = NumberOrNull(GetBound());
  json["expansions"] = expansions;
  json["search_time"] = search_time.ToJson();
  json["answer_time"] = answer_time.ToJson();
  return json;
}

std::optional<double> TraceScore::GetBound() const {
  if (bound == 0 || std::isinf(bound)) return std::nullopt;
  return bound;
}

absl::StatusOr<Trace> LoadTrace(const std::string& path, size_t trips) {
  REPLAN_ASSIGN_OR_RETURN(const MapFile file, ReadFile(path));
  REPLAN_ASSIGN_OR_RETURN(Trace trace, ParseTrace(file));
  if (trips != 0 && trips < trace.trips.size()) trace.trips.resize(trips);
  return trace;
}

absl::StatusOr<TraceScore> PlayTrace(const Trace& trace,
                                     const PlanOptions& options,
                                     const TraceStepper& stepper,
                                     const std::string& label) {
  size_t total = 0;
  for (const TraceTrip& trip : trace.trips) total += trip.steps.size();
  TraceScore score;
  ProgressBar progress;
  for (size_t trip = 0; trip < trace.trips.size(); ++trip) {
    const std::vector<TraceStep>& steps = trace.trips[trip].steps;
    Trip first = steps[0].update;
    first.options = options;
    for (size_t step = 0; step < steps.size(); ++step) {
      REPLAN_RETURN_IF_ERROR(CheckInterrupt());
      const Clock::time_point asked = Clock::now();
      const auto answer = stepper(step == 0 ? first : steps[step].update);
      score.answer_time.Add(Clock::now() - asked);
      const auto format_step = [&] {
        return absl::StrCat("trip ", trip + 1, ", step ", step + 1);
      };
      if (!answer.ok()) return AddErrorContext(answer.status(), format_step());
      const std::optional<double> optimum = steps[step].cost;
      if (!ScoreAnswer(*answer, optimum, options, score) &&
          score.wrong++ == 0) {
        score.first_wrong = absl::StrCat(
            format_step(), ": ", FormatResultWithDiagnosis(*answer),
            ", but the trace has ",
            optimum ? FormatNumber(*optimum) : "no route");
      }
      if (!progress.due()) continue;
      progress.Show(static_cast<double>(score.steps) / total,
                    absl::StrCat(label, ", step ", score.steps, " of ", total,
                                 ", ", score.wrong, " wrong"));
    }
  }
  return score;
}

}  // namespace replan::cli

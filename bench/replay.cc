#include "bench/replay.h"

#include "bench/baseline.h"
#include "core/base/status_macros.h"

namespace replan::bench {
namespace {

// Selects `sample_count` of `total` calls, evenly spaced.
class EvenSample {
 public:
  EvenSample(size_t sample_count, size_t total)
      : sample_count_(sample_count), total_(total) {}

  bool Next() {
    credit_ += sample_count_;
    if (credit_ < total_) return false;
    credit_ -= total_;
    return true;
  }

 private:
  size_t sample_count_;
  size_t total_;
  size_t credit_ = 0;
};

}  // namespace

Replayer::Replayer(const Input& input)
    : name_(input.name),
      workload_(input.load()),
      live_map_(std::make_shared<LiveMap>(workload_.map)) {
  Trip trip = workload_.trace.trips.at(0).steps[0].update;
  trip.options = {.vehicle = workload_.vehicle};
  resident_ = CheckOk(Planner::Create(live_map_, trip));
  live_map_->Prepare();
}

ReplayTimes Replayer::RunOnReplan(Algorithm algorithm, int repeat) const {
  ReplayTimes times;
  for (int pass = 0; pass < repeat; ++pass) {
    for (const TraceTrip& trip : workload_.trace.trips) {
      Trip first = trip.steps[0].update;
      first.options = {.algorithm = algorithm, .vehicle = workload_.vehicle};
      std::unique_ptr<Planner> planner;
      Route route;
      for (const TraceStep& step : trip.steps) {
        const bool replan = planner != nullptr;
        (replan ? times.replans : times.first_plans).Add(MeasureMicros([&] {
          if (replan) {
            CheckOk(planner->Update(step.update));
          } else {
            planner = CheckOk(Planner::Create(live_map_, first));
          }
          route = planner->Plan();
        }));
        Check(algorithm, route, trip, step);
        (replan ? times.replan_expansions : times.first_expansions)
            .Add(route.stats.expansions);
        if (route.outcome == Outcome::kFound && *step.cost > 0) {
          times.cost_ratios.Add(route.cost / *step.cost);
        }
      }
    }
  }
  return times;
}

ReplayTimes Replayer::RunOnBaseline(int searches) const {
  ReplayTimes times;
  if (searches == 0) return times;
  const std::vector<TraceTrip>& trips = workload_.trace.trips;
  size_t steps = 0;
  for (const TraceTrip& trip : trips) steps += trip.steps.size();
  EvenSample first_plans(searches, trips.size());
  EvenSample replans(searches, steps - trips.size());

  const auto baseline = Baseline::Create(*workload_.map, workload_.vehicle);
  for (const TraceTrip& trip : trips) {
    baseline->ClearChanges();
    const Location& goal = trip.steps[0].update.goals[0];
    Location position;
    for (const TraceStep& step : trip.steps) {
      position = step.update.position.value_or(position);
      baseline->Apply(step.update.changes);
      const bool replan = &step != trip.steps.data();
      if (!(replan ? replans : first_plans).Next()) continue;
      Baseline::Answer answer;
      (replan ? times.replans : times.first_plans).Add(MeasureMicros([&] {
        answer = baseline->Plan(position, goal);
      }));
      Check(Algorithm::kAStar,
            {answer.cost ? Outcome::kFound : Outcome::kNoRoute,
             answer.cost.value_or(0)},
            trip, step);
    }
  }
  return times;
}

void Replayer::Check(Algorithm algorithm, const RouteSummary& route,
                     const TraceTrip& trip, const TraceStep& step) const {
  CheckOk(AddErrorContext(CheckGuarantee(algorithm, route, step.cost), name_,
                          ", trip ", &trip - workload_.trace.trips.data() + 1,
                          ", step ", &step - trip.steps.data() + 1));
}

}  // namespace replan::bench

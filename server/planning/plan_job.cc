#include "server/planning/plan_job.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/planner/planner.h"
#include "server/base/search_throttle.h"

namespace replan::server {
namespace {

// What the library calls a position, a PlanRequest calls its start.
absl::Status TranslatePlanError(const absl::Status& status) {
  absl::string_view rest = status.message();
  if (!absl::ConsumePrefix(&rest, "position")) return status;
  return {status.code(), absl::StrCat("start", rest)};
}

class PlanJob final : public Task {
 public:
  PlanJob(Runtime& runtime, std::shared_ptr<LiveMap> map, TaskGroup group,
          Trip trip, const Call& call,
          std::function<void(const Route&)> on_improved, Reply<Route> reply)
      : runtime_(runtime),
        map_(std::move(map)),
        group_(group),
        trip_(std::move(trip)),
        call_(call),
        deadline_(std::min(
            call.GetSearchDeadline(trip_.options ? trip_.options->time_budget
                                                 : std::nullopt),
            call.arrival + FromSeconds(runtime.config.max_search_seconds))),
        on_improved_(std::move(on_improved)),
        reply_(std::move(reply)),
        memory_(runtime.memory),
        throttle_(runtime.memory) {}

  void Schedule() {
    runtime_.scheduler.Submit(shared_from_this(),
                              {.since = call_.arrival,
                               .deadline = deadline_,
                               .group = group_,
                               .not_before = throttle_.not_before()});
  }

  void Step(Clock::time_point pause_at) override {
    if (call_.cancelled()) return Finish(absl::CancelledError());
    if (!planner_) {
      if (!SetUp()) return;
    } else if (!throttle_.AdmitSlice(*planner_, *map_->map(), deadline_)) {
      return Reschedule();
    }
    do {
      const Planner::Progress progress = planner_->Run(pause_at);
      if (progress == Planner::Progress::kWorking) break;
      if (progress != Planner::Progress::kImproved) {
        Route route = planner_->TakeRoute();
        throttle_.ExplainAbort(route);
        return Finish(std::move(route));
      }
      if (on_improved_) {
        const Route route = planner_->TakeRoute();
        runtime_.metrics.ObserveAnswer(route);
        on_improved_(route);
      }
    } while (Clock::now() < pause_at);
    Reschedule();
  }

 private:
  void Reschedule() {
    memory_.Set(planner_->GetSearchStateBytes());
    Schedule();
  }

  // Setup cannot be sliced and is slow for a new vehicle kind, so a timer
  // enforces a near deadline meanwhile.
  bool SetUp() {
    constexpr std::chrono::seconds kMaxSetUpTime{5};
    const Clock::time_point now = Clock::now();
    if (now >= deadline_) {
      FinishWithTimeout();
      return false;
    }
    SerialExecutor::Timer timer(runtime_.timers);
    if (deadline_ < now + kMaxSetUpTime) {
      timer.Set(deadline_, [this, keep = shared_from_this()] {
        if (!set_up_or_late_.exchange(true)) FinishWithTimeout();
      });
    }
    auto planner = Planner::CreateOneShot(map_, trip_);
    if (set_up_or_late_.exchange(true)) return false;
    if (!planner.ok()) {
      Finish(TranslatePlanError(planner.status()));
      return false;
    }
    planner_ = *std::move(planner);
    planner_->StartAnswer(deadline_);
    return true;
  }

  void FinishWithTimeout() {
    Route none;
    none.outcome = Outcome::kBudgetExhausted;
    none.map_revision = map_->revision();
    none.diagnosis = std::make_shared<Diagnosis>(Diagnosis{
        "The time budget ran out before the search began, while the request "
        "was queued or the vehicle's costs were being computed."});
    Finish(std::move(none));
  }

  void Finish(absl::StatusOr<Route> result) {
    if (result.ok()) runtime_.metrics.ObserveAnswer(*result);
    reply_(std::move(result));
  }

  Runtime& runtime_;
  const std::shared_ptr<LiveMap> map_;
  const TaskGroup group_;
  const Trip trip_;
  const Call call_;
  const Clock::time_point deadline_;
  const std::function<void(const Route&)> on_improved_;
  const Reply<Route> reply_;
  std::atomic<bool> set_up_or_late_ = false;
  std::unique_ptr<Planner> planner_;
  SearchMemory::Share memory_;
  SearchThrottle throttle_;
};

}  // namespace

void StartPlan(Runtime& runtime, std::shared_ptr<LiveMap> map, TaskGroup group,
               Trip trip, const Call& call,
               std::function<void(const Route&)> on_improved,
               Reply<Route> reply) {
  std::make_shared<PlanJob>(runtime, std::move(map), group, std::move(trip),
                            call, std::move(on_improved), std::move(reply))
      ->Schedule();
}

}  // namespace replan::server

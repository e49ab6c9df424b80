#include "server/sessions/route_search.h"

#include <algorithm>
#include <utility>

#include "core/planner/vehicle_cost_cache.h"

namespace replan::server {
namespace {

// How often a cost change may restart a finished search to find a better route.
// A change that blocks the route always restarts it, until the deadline.
constexpr int kMaxRestarts = 3;

bool IsDrivable(const RouteSummary& route) {
  return route.outcome == Outcome::kFound || route.outcome == Outcome::kPartial;
}

}  // namespace

void RouteSearch::RequestRoute(v1::Reason reason, const Call& call) {
  // A call does not inherit the deadline of a push.
  if (!std::exchange(has_caller_, true)) deadline_ = kNoDeadline;
  if (reason == v1::REASON_UPDATE) {
    update_deadline_ = call.GetSearchDeadline(budget_);
    if (reason_) {
      max_search_deadline_ =
          Clock::now() + FromSeconds(runtime_.config.max_search_seconds);
    }
  }
  AddRouteRequest(reason, call);
}

void RouteSearch::AddRouteRequest(v1::Reason reason, const Call& call) {
  if (!reason_) {
    // Over the memory cap the oldest work goes first, and a search that has
    // begun must be older than those of its burst that have not.
    start_time_ = call.arrival;
    max_search_deadline_ =
        Clock::now() + FromSeconds(runtime_.config.max_search_seconds);
    restarts_ = 0;
  }
  reason_ = std::min(reason_.value_or(reason), reason);
  deadline_ = std::min(deadline_, call.GetSearchDeadline(budget_));
  StopImproving();
}

void RouteSearch::RequestPush() {
  AddRouteRequest(v1::REASON_COSTS_CHANGED, Call());
}

void RouteSearch::RefreshDiagnosis(const PlannerBinding& binding) {
  if (reason_ || !published_ || IsDrivable(published_->newest) ||
      published_->newest.outcome == Outcome::kBudgetExhausted ||
      diagnosed_revision_ == binding.map()->revision()) {
    return;
  }
  is_diagnosis_requested_ = true;
  RequestPush();
}

bool RouteSearch::CanShareAnswer(const Call& call,
                                 Clock::time_point deadline) const {
  if (!has_caller_ || deadline <= deadline_) return true;
  deadline = std::min(
      deadline, call.arrival + FromSeconds(runtime_.config.max_search_seconds));
  return deadline - (deadline - call.arrival) / 10 <=
         std::max(deadline_, Clock::now());
}

void RouteSearch::StopImproving() {
  if (std::exchange(improving_, false)) throttle_.Reset();
}

void RouteSearch::Cancel() {
  reason_.reset();
  deadline_ = kNoDeadline;
  update_deadline_.reset();
  has_caller_ = is_diagnosis_requested_ = running_ = improving_ = false;
  throttle_.Reset();
}

std::optional<TaskPriority> RouteSearch::priority() const {
  if (!reason_ && !improving_) return std::nullopt;
  return TaskPriority{.since = start_time_,
                      .deadline = deadline_,
                      .background = improving_,
                      .not_before = throttle_.not_before()};
}

void RouteSearch::Run(PlannerBinding& binding, uint64_t sequence,
                      Clock::time_point pause_at) {
  if (improving_) {
    if (VehicleCostCache::NonBlockingScope::IsActive()) return;
    return RunImprovementSlice(binding, sequence, pause_at);
  }
  if (!reason_) return;
  if (!subscribers_.PruneAndCheckActive() && !is_diagnosis_requested_)
    return Cancel();
  RunSearchSlice(binding, sequence, pause_at);
}

void RouteSearch::RunSearchSlice(PlannerBinding& binding, uint64_t sequence,
                                 Clock::time_point pause_at) {
  Planner& planner = *binding.planner();
  const Clock::time_point deadline = std::min(deadline_, max_search_deadline_);
  if (!std::exchange(running_, true)) {
    const bool required =
        is_diagnosis_requested_ || subscribers_.NeedsWholeRoute();
    planner.SetDiagnosisRequired(required);
    diagnosed_revision_ = required ? binding.revision() : 0;
    planner.StartAnswer(deadline);
  } else if (!AdmitSlice(binding, deadline)) {
    return;
  }
  do {
    const Planner::Progress progress = planner.Run(pause_at);
    if (progress == Planner::Progress::kWorking) return;
    if (progress == Planner::Progress::kImproved) continue;
    if (FinishSearch(binding, sequence,
                     progress == Planner::Progress::kSettled)) {
      return;
    }
  } while (running_ && Clock::now() < pause_at);
}

bool RouteSearch::FinishSearch(PlannerBinding& binding, uint64_t sequence,
                               bool settled) {
  Planner& planner = *binding.planner();
  std::optional<Answer> answer;
  bool superseded = false;
  if (binding.has_newer_revision()) {
    // The planner cannot sync on a transport thread, so a worker finishes.
    if (binding.has_stale_layout() ||
        VehicleCostCache::NonBlockingScope::IsActive()) {
      Interrupt();
      return false;
    }
    if (settled && restarts_ < kMaxRestarts &&
        Clock::now() < std::min(deadline_, max_search_deadline_)) {
      ++restarts_;
      if (binding.Sync()) return false;
    } else {
      // Publishes the route found, unless the changes have blocked it. A better
      // route follows.
      const Route& found = answer.emplace(planner).route();
      superseded = binding.Sync();
      if (superseded && IsDrivable(found) &&
          planner.summary().serial != found.serial) {
        if (settled && Clock::now() < std::min(deadline_, max_search_deadline_))
          return false;
        answer.reset();
      }
    }
  }
  if (!answer) answer.emplace(planner);
  const bool aborted = throttle_.aborted();
  if (aborted) answer->ExplainAbort(throttle_);
  PublishRoute(*answer, binding, sequence, *reason_);
  // A read's deadline must not end the search that an update asked for.
  const Clock::time_point update_deadline =
      update_deadline_.value_or(deadline_);
  const bool ended_early =
      !settled && deadline_ < std::min(update_deadline, max_search_deadline_) &&
      Clock::now() >= deadline_;
  Cancel();
  if (aborted) planner.DropSearchState();
  if (superseded) {
    RequestPush();
  } else if (aborted) {
    return true;
  } else if (ended_early && !planner.anytime()) {
    reason_ = v1::REASON_IMPROVED;
    deadline_ = update_deadline;
  } else if (!settled && planner.anytime()) {
    planner.ClearBudget();
    improving_ = true;
  }
  return true;
}

void RouteSearch::RunImprovementSlice(PlannerBinding& binding,
                                      uint64_t sequence,
                                      Clock::time_point pause_at) {
  if (Clock::now() >= max_search_deadline_) return StopImproving();
  if (!AdmitSlice(binding, max_search_deadline_)) return;
  Planner& planner = *binding.planner();
  if (throttle_.aborted()) {
    planner.DropSearchState();
    // The throttle may have synced the planner, which reports a change once.
    const std::shared_ptr<LiveMap> live = binding.map()->live();
    if (live && published_ &&
        live->revision() != published_->newest.map_revision) {
      return RequestPush();
    }
    return StopImproving();
  }
  const Planner::Progress progress = planner.Run(pause_at);
  if (progress == Planner::Progress::kWorking) return;
  if (binding.has_newer_revision()) return RequestPush();
  Answer answer(planner);
  PublishRoute(answer, binding, sequence, v1::REASON_IMPROVED);
  if (progress != Planner::Progress::kImproved) StopImproving();
}

bool RouteSearch::AdmitSlice(PlannerBinding& binding,
                             Clock::time_point deadline) {
  const std::shared_ptr<LiveMap> live = binding.map()->live();
  return live == nullptr ||
         throttle_.AdmitSlice(*binding.planner(), *live->map(), deadline);
}

void RouteSearch::PublishRoute(Answer& answer, const PlannerBinding& binding,
                               uint64_t sequence, v1::Reason reason) {
  const RouteSummary& summary = answer.summary();
  runtime_.metrics.ObserveAnswer(summary);
  if (published_ && published_->newest.serial == summary.serial &&
      (reason != v1::REASON_COSTS_CHANGED || summary.stats.expansions == 0)) {
    published_->newest = summary;
  } else {
    published_ = {summary, summary, reason, Clock::now()};
  }
  subscribers_.PublishRoute(answer, *binding.planner(), binding.map()->name(),
                            sequence, reason);
}

}  // namespace replan::server

#ifndef REPLAN_SERVER_SESSIONS_ROUTE_SEARCH_H_
#define REPLAN_SERVER_SESSIONS_ROUTE_SEARCH_H_

#include <chrono>
#include <cstdint>
#include <optional>

#include "core/base/clock.h"
#include "replan/v1/planner.pb.h"
#include "server/base/scheduler.h"
#include "server/base/search_throttle.h"
#include "server/runtime.h"
#include "server/sessions/planner_binding.h"
#include "server/sessions/session_subscribers.h"

namespace replan::server {

// Runs a session's search: from a route request to publishing the answer to the
// subscribers, and then any anytime improvement. Not thread-safe.
class RouteSearch {
 public:
  // The published results, for the viewer.
  struct PublishedRoutes {
    RouteSummary newest;
    // The last answer with a new route, or with a search for a change of costs.
    RouteSummary replan;
    v1::Reason replan_reason = v1::REASON_UNSPECIFIED;
    Clock::time_point replanned_at;
  };

  RouteSearch(Runtime& runtime, SessionSubscribers& subscribers)
      : runtime_(runtime),
        subscribers_(subscribers),
        throttle_(runtime.memory) {}

  // Requests an answer within the session's budget from the arrival of `call`.
  // Requests made before Run share one answer.
  void RequestRoute(v1::Reason reason, const Call& call);
  // The same for a cost change, with the budget starting now.
  void RequestPush();
  // Demands a push with a new diagnosis, even without an audience, if the last
  // answer has no route and its diagnosis may be stale.
  void RefreshDiagnosis(const PlannerBinding& binding);
  // Whether a call that is due at `deadline` would keep nine tenths of its
  // budget if it shared the answer that is owed.
  bool CanShareAnswer(const Call& call, Clock::time_point deadline) const;
  // Allows the planner to be modified. A pending request stays pending.
  void Interrupt() {
    running_ = false;
    throttle_.Reset();
  }
  void Cancel();
  void StopImproving();

  // Searches until about `pause_at`. Needs a planner.
  void Run(PlannerBinding& binding, uint64_t sequence,
           Clock::time_point pause_at);

  // Whether a search for an answer has begun. It should not be interrupted.
  bool running() const { return running_; }
  Clock::time_point deadline() const { return deadline_; }
  // Unset if there is nothing to run.
  std::optional<TaskPriority> priority() const;

  // Unset until the current planner has answered.
  const std::optional<PublishedRoutes>& published() const { return published_; }
  void ClearPublishedRoutes() { published_.reset(); }

  const std::optional<std::chrono::nanoseconds>& budget() const {
    return budget_;
  }
  void set_budget(std::optional<std::chrono::nanoseconds> budget) {
    budget_ = budget;
  }

 private:
  void AddRouteRequest(v1::Reason reason, const Call& call);
  void RunSearchSlice(PlannerBinding& binding, uint64_t sequence,
                      Clock::time_point pause_at);
  // Returns false if a map change requires further search.
  bool FinishSearch(PlannerBinding& binding, uint64_t sequence, bool settled);
  void RunImprovementSlice(PlannerBinding& binding, uint64_t sequence,
                           Clock::time_point pause_at);
  bool AdmitSlice(PlannerBinding& binding, Clock::time_point deadline);
  void PublishRoute(Answer& answer, const PlannerBinding& binding,
                    uint64_t sequence, v1::Reason reason);

  Runtime& runtime_;
  SessionSubscribers& subscribers_;
  std::optional<std::chrono::nanoseconds> budget_;
  std::optional<PublishedRoutes> published_;
  SearchThrottle throttle_;

  // The reason for the pending answer; unset if there is none.
  std::optional<v1::Reason> reason_;
  Clock::time_point start_time_;
  Clock::time_point deadline_ = kNoDeadline;
  // The last update's own deadline, if an update awaits the answer.
  std::optional<Clock::time_point> update_deadline_;
  // Whether a call awaits the answer; false for a push alone.
  bool has_caller_ = false;
  bool is_diagnosis_requested_ = false;
  // The map's revision when the last search began; 0 if that search was allowed
  // to keep an older diagnosis.
  uint64_t diagnosed_revision_ = 0;
  // Where the server's own limit ends the search, or the improvement.
  Clock::time_point max_search_deadline_;
  int restarts_ = 0;
  bool running_ = false;
  bool improving_ = false;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_SESSIONS_ROUTE_SEARCH_H_

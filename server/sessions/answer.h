#ifndef REPLAN_SERVER_SESSIONS_ANSWER_H_
#define REPLAN_SERVER_SESSIONS_ANSWER_H_

#include <optional>

#include "core/model/route.h"
#include "core/planner/planner.h"
#include "server/base/search_throttle.h"

namespace replan::server {

// Whether `a` and `b` are equivalent for a client.
inline bool IsSameAnswer(const RouteSummary& a, const RouteSummary& b) {
  return a.serial == b.serial && a.outcome == b.outcome && a.cost == b.cost &&
         a.bound == b.bound && a.commitment_lifted == b.commitment_lifted;
}

// A planner's current answer. Its geometry is built lazily, which must happen
// before the planner is next modified.
class Answer {
 public:
  explicit Answer(Planner& planner)
      : planner_(planner), summary_(planner.TakeSummary()) {}

  const RouteSummary& summary() const { return summary_; }

  // Applies SearchThrottle::ExplainAbort to summary() and to route().
  void ExplainAbort(const SearchThrottle& throttle) {
    route();
    throttle.ExplainAbort(*route_);
    throttle.ExplainAbort(summary_);
  }

  const Route& route() {
    if (!route_) {
      route_ = planner_.TakeRoute();
      route_->stats.expansions += summary_.stats.expansions;
      route_->stats.search_time += summary_.stats.search_time;
    }
    return *route_;
  }

 private:
  Planner& planner_;
  RouteSummary summary_;
  std::optional<Route> route_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_SESSIONS_ANSWER_H_

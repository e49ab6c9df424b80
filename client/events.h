#ifndef REPLAN_CLIENT_EVENTS_H_
#define REPLAN_CLIENT_EVENTS_H_

#include "replan/v1/planner.pb.h"

// What a Navigate event means for its session.
namespace replan::client {

// Of a `route` or an `unchanged` event; OUTCOME_UNSPECIFIED for an error.
inline v1::Outcome GetOutcome(const v1::SessionEvent& event) {
  return event.has_route() ? event.route().outcome()
                           : event.unchanged().outcome();
}

// Whether the event gives or confirms a route to drive. A cost means nothing
// otherwise: `unchanged` also confirms that there is still no route.
inline bool HasRoute(const v1::SessionEvent& event) {
  const v1::Outcome outcome = GetOutcome(event);
  return outcome == v1::OUTCOME_FOUND || outcome == v1::OUTCOME_PARTIAL;
}

// Whether the update with the event's sequence was rejected. Any other error is
// about the session, and that update has been applied.
inline bool IsRejection(const v1::SessionEvent& event) {
  return event.has_error() && event.reason() == v1::REASON_UPDATE;
}

}  // namespace replan::client

#endif  // REPLAN_CLIENT_EVENTS_H_

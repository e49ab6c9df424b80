// Reads sessions and their events, and compares them with the model.

#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/server/history_driver.h"

namespace replan::server_test::history {

const RouteChecker& HistoryDriver::GetChecker(const std::string& name) {
  TrackedSession& session = sessions_.at(name);
  if (!session.checker) {
    session.checker = std::make_unique<RouteChecker>(
        layout(), GroupByLayer(shared_changes_, session.model.changes),
        session.model.trip);
  }
  return *session.checker;
}

std::map<std::string, v1::Session> HistoryDriver::ListSessions(int replica) {
  const auto response =
      cluster_.api(replica).ListSessions(v1::ListSessionsRequest());
  CheckStatus(Validity::kValid, response.status());
  std::map<std::string, v1::Session> listed;
  for (const v1::Session& session : response->sessions()) {
    listed[session.name()] = session;
  }
  for (const auto& [name, session] : sessions_) {
    RequireThat(listed.contains(name), "session ", name, " is not listed");
  }
  return listed;
}

v1::SessionEvent HistoryDriver::SendUpdate(const v1::SessionUpdate& update,
                                           int replica, bool is_streamed) {
  if (!is_streamed) {
    v1::UpdateSessionRequest request;
    *request.mutable_update() = update;
    const auto response = cluster_.api(replica).UpdateSession(request);
    v1::SessionEvent answer;
    if (response.ok()) {
      *answer.mutable_route() = response->route();
    } else {
      answer.mutable_error()->set_code(response.status().raw_code());
      answer.mutable_error()->set_message(
          std::string(response.status().message()));
    }
    return answer;
  }
  Stream& stream = cluster_.stream(replica);
  RequireThat(stream.Send(update), "the stream has ended");
  while (const auto event = stream.Poll(kPushTimeout)) {
    if (event->sequence() == update.sequence() &&
        event->reason() == v1::REASON_UPDATE) {
      return *event;
    }
    ReceiveEvent(replica, *event);
  }
  checked_session_ = update.session();
  throw Mismatch("the update was not answered");
}

void HistoryDriver::ReceiveEvent(int replica, const v1::SessionEvent& event) {
  const auto found = sessions_.find(event.session());
  if (found == sessions_.end() || found->second.view.replica != replica) return;
  TrackedSession& session = found->second;
  ClientView& view = session.view;
  checked_session_ = event.session();
  checked_message_ = event.ShortDebugString();
  if (event.has_error()) {
    RequireThat(view.may_get_error,
                "an error event came, but the session fits");
    view.route.reset();
    return CountEvent("error event");
  }
  if (event.has_route()) {
    view.route = event.route();
    view.cost = event.route().outcome() == v1::OUTCOME_FOUND
                    ? event.route().cost()
                    : kInfinity;
  } else {
    RequireThat(view.route.has_value(), "`unchanged` came without a route");
    RequireThat(event.unchanged().outcome() == view.route->outcome(),
                "`unchanged` does not have the last route's outcome");
    view.cost = event.unchanged().cost();
    CountEvent("unchanged");
  }
  if (event.reason() == v1::REASON_COSTS_CHANGED) CountEvent("push");

  // An event from an earlier state is followed by another if it matters.
  const uint64_t revision = event.has_route()
                                ? event.route().map_revision()
                                : event.unchanged().map_revision();
  if (revision < revision_ || event.sequence() != session.sequence ||
      event.sequence() == session.expiry_sequence) {
    return;
  }
  if (event.has_route()) {
    CheckSessionRoute(event.session(), event.route());
  } else {
    CheckView(event.session());
  }
}

void HistoryDriver::CheckSessionRoute(const std::string& name,
                                      const v1::Route& route) {
  TrackedSession& session = sessions_.at(name);
  const RouteChecker& checker = GetChecker(name);
  checker.CheckRoute(route);
  RequireThat(route.commitment_lifted() == session.model.commitment_lifted,
              "commitment_lifted is ", route.commitment_lifted());
  session.route = route;
  CountRoute(checker, session.model.trip, route);
}

void HistoryDriver::CheckSession(const std::string& name, int replica) {
  v1::GetSessionRequest request;
  request.set_name(name);
  const auto response = cluster_.api(replica).GetSession(request);
  checked_session_ = name;
  checked_message_ = absl::StrCat(
      "GetSession@", replica, " ",
      response.ok() ? response->ShortDebugString() : std::string());
  if (!GetChecker(name).FitsLayout()) {
    RequireThat(absl::IsFailedPrecondition(response.status()),
                "a session that does not fit the layout gave ",
                response.status().ToString());
    return CountEvent("session that does not fit");
  }
  CheckStatus(Validity::kValid, response.status());
  RequireThat(response->route().map_revision() >= revision_,
              "the route's revision is before ", revision_);
  CheckListedSession(sessions_.at(name).model, response->session());
  CheckSessionRoute(name, response->route());
}

void HistoryDriver::CheckView(const std::string& name) {
  const ClientView& view = sessions_.at(name).view;
  if (!view.route) return;
  try {
    GetChecker(name).CheckRemainder(*view.route, view.cost);
  } catch (const Mismatch&) {
    checked_session_ = name;
    checked_message_ = absl::StrCat("the client's view, at cost ", view.cost,
                                    ": ", view.route->ShortDebugString());
    throw;
  }
}

void HistoryDriver::WaitForViews() {
  const auto receive_events = [&](int replica, Clock::duration timeout) {
    std::optional<v1::SessionEvent> event;
    int event_count = 0;
    for (; (event = cluster_.stream(replica).Poll(timeout)); timeout = {}) {
      ReceiveEvent(replica, *event);
      ++event_count;
    }
    return event_count;
  };
  for (int replica = 0; replica < cluster_.replica_count(); ++replica) {
    receive_events(replica, {});
  }
  for (auto& [name, session] : sessions_) {
    while (session.view.replica >= 0) {
      // The documented reaction to an error event.
      if (!session.view.route && GetChecker(name).FitsLayout()) {
        ResumeSession(name, session.view.replica);
      }
      try {
        CheckView(name);
        break;
      } catch (const Mismatch& mismatch) {
        RequireThat(receive_events(session.view.replica, kPushTimeout) > 0,
                    "no push came: ", mismatch.what());
      }
    }
  }
}

}  // namespace replan::server_test::history

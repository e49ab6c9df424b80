// The operations on sessions.

#include <algorithm>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/server/history_driver.h"

namespace replan::server_test::history {
namespace {

bool HasShortTtl(const v1::SessionUpdate& update) {
  return std::ranges::any_of(update.changes(), [](const v1::Change& change) {
    return change.has_ttl() && change.ttl().seconds() < kLongTtlSeconds;
  });
}

// Whether the store must have the update before it is answered.
bool MustSyncUpdate(const v1::Session& trip, const v1::SessionUpdate& update) {
  return !update.goals().empty() || !update.changes().empty() ||
         update.has_options() || update.has_commitment() ||
         (update.has_position() &&
          (!trip.via().empty() || !trip.commitment().edges().empty()));
}

}  // namespace

std::string HistoryDriver::DrawSessionName() {
  return absl::StrCat("v", random_.DrawInteger(0, 2));
}

v1::Route HistoryDriver::DrawRoute() {
  const auto session = sessions_.find(DrawSessionName());
  return session != sessions_.end() ? session->second.route : v1::Route();
}

v1::SessionUpdate HistoryDriver::GenerateUpdate(const std::string& name) {
  v1::SessionUpdate update;
  update.set_session(name);
  if (!sessions_.contains(name) || !GetChecker(name).FitsLayout()) {
    update.set_map(kMapName);
    *update.mutable_position() = generator_.GeneratePosition();
    generator_.GenerateStops(update);
    *update.mutable_options() = generator_.GenerateOptions();
    update.mutable_commitment();
    return update;
  }
  const TrackedSession& session = sessions_.at(name);
  const double cost = GetChecker(name).solutions()[0].cost;
  // A session that has no route, or has arrived, needs a new trip sooner.
  const bool is_stopped = cost == 0 || cost == kInfinity;
  if (random_.DrawChance(70)) {
    *update.mutable_position() =
        random_.DrawChance(92) ? generator_.GeneratePositionAlong(session.route)
                               : generator_.GeneratePosition();
  }
  if (random_.DrawChance(is_stopped ? 50 : 6)) generator_.GenerateStops(update);
  if (random_.DrawChance(is_stopped ? 25 : 5)) {
    *update.mutable_options() = generator_.GenerateOptions();
  }
  if (random_.DrawChance(22)) {
    *update.mutable_changes() =
        generator_.GenerateChanges(/*is_private=*/true, session.route);
  }
  if (layout().has_graph() && random_.DrawChance(20)) {
    *update.mutable_commitment() = generator_.GenerateCommitment(
        update.has_position() ? update.position()
                              : session.model.trip.position(),
        session.route);
  }
  return update;
}

void HistoryDriver::UpdateSession(v1::SessionUpdate update, int replica,
                                  bool is_streamed) {
  const std::string name = update.session();
  update.set_sequence(++last_sequence_);
  log_.push_back(
      {name, absl::StrCat(is_streamed ? "Navigate@" : "UpdateSession@", replica,
                          " ", update.ShortDebugString())});
  const size_t log_index = log_.size() - 1;
  const SessionModel before =
      sessions_.contains(name) ? sessions_.at(name).model : SessionModel();
  Prediction prediction =
      PredictUpdate(layout(), shared_changes_, before, update);
  const v1::SessionEvent answer = SendUpdate(update, replica, is_streamed);
  checked_session_ = name;
  checked_message_ = answer.ShortDebugString();
  if (!CheckStatus(prediction.validity, ToStatus(answer))) {
    log_[log_index].text += " (refused)";
    CountEvent("refused session update");
    if (sessions_.contains(name)) CheckSession(name, DrawReplica());
    return;
  }

  if (!prediction.model.trip.via().empty()) {
    const int passed_count =
        AdoptPassedVia(ListSessions(replica).at(name), prediction.passed_via,
                       prediction.model.trip);
    if (passed_count > 0) {
      absl::StrAppend(&log_[log_index].text, " (passed ", passed_count, ")");
      CountEvent("via point passed");
    }
  }
  TrackedSession& session = sessions_[name];
  if (MustSyncUpdate(before.trip, update)) {
    session.unsynced_positions.clear();
  } else if (update.has_position()) {
    session.unsynced_positions.push_back(before.trip.position());
  }
  session.model = std::move(prediction.model);
  session.checker.reset();
  session.sequence = update.sequence();
  if (HasShortTtl(update)) session.expiry_sequence = update.sequence();
  if (prediction.lifts_commitment) {
    RequireThat(answer.has_route(), "a lifted commitment was not reported");
    CountEvent("commitment lifted");
  }
  if (is_streamed) {
    if (session.view.replica != replica) {
      if (session.view.replica >= 0) CountEvent("move to another replica");
      session.view = {.replica = replica};
    }
    ReceiveEvent(replica, answer);
  } else if (!HasShortTtl(update)) {
    CheckSessionRoute(name, answer.route());
  }
  CountChanges(update.changes(), /*is_private=*/true);
  CountEvent(is_streamed ? "streamed update" : "unary update");
}

void HistoryDriver::UpdateSessionAnywhere(const v1::SessionUpdate& update) {
  const auto session = sessions_.find(update.session());
  const bool stays_on_stream = session != sessions_.end() &&
                               session->second.view.replica >= 0 &&
                               random_.DrawChance(70);
  if (stays_on_stream) {
    return UpdateSession(update, session->second.view.replica,
                         /*is_streamed=*/true);
  }
  const int replica = DrawReplica();
  UpdateSession(update, replica, /*is_streamed=*/random_.DrawChance(40));
}

void HistoryDriver::ResumeSession(const std::string& name, int replica) {
  v1::SessionUpdate update;
  update.set_session(name);
  UpdateSession(update, replica, /*is_streamed=*/true);
}

void HistoryDriver::RunSessionUpdate() {
  const std::string name = DrawSessionName();
  // Leaves some sessions unfit until a later layout fits them again.
  if (sessions_.contains(name) && !GetChecker(name).FitsLayout() &&
      random_.DrawChance(40)) {
    return CheckSession(name, DrawReplica());
  }
  UpdateSessionAnywhere(GenerateUpdate(name));
  if (!sessions_.contains(name)) return;
  // First, as GetSession could cause a push that was missed.
  WaitForViews();
  if (random_.DrawChance(60)) CheckSession(name, DrawReplica());
}

void HistoryDriver::RunRefusedSessionUpdate() {
  v1::SessionUpdate update = GenerateUpdate(DrawSessionName());
  const int roll = random_.DrawInteger(0, 3);
  if (roll == 0) {
    *update.add_changes() = generator_.GenerateInvalidChange();
  } else if (roll == 1) {
    update.add_goals()->set_node("missing");
  } else if (roll == 2) {
    update.mutable_position()->mutable_point()->set_x(-1000);
  } else {
    update.mutable_commitment()->add_edges("missing");
  }
  UpdateSessionAnywhere(update);
}

// Private layers are not listed, so only a layer that affects the route shows
// when it has expired.
void HistoryDriver::RunPrivateExpiry() {
  const std::string name = DrawSessionName();
  if (!sessions_.contains(name) || !GetChecker(name).FitsLayout()) return;
  TrackedSession& session = sessions_.at(name);
  const std::string layer = random_.DrawValue({"p", "q"});
  const StatedChange expiry = {MakeLayerClear(layer), {}, /*is_private=*/true};
  const auto get_optima = [&](const StatedChange& change) {
    ChangeHistory changes = session.model.changes;
    changes.push_back(change);
    const RouteChecker checker(layout(), GroupByLayer(shared_changes_, changes),
                               session.model.trip);
    const auto [least, greatest] =
        std::ranges::minmax(checker.solutions(), {}, &Solution::cost);
    return Interval{least.cost, greatest.cost};
  };
  const double limit = get_optima(expiry).to * 1.01 *
                           (1 + session.model.trip.options().switch_margin()) +
                       0.01;
  v1::SessionUpdate update;
  update.set_session(name);
  for (int attempt = 0; attempt < 10 && update.changes().empty(); ++attempt) {
    const v1::Change closure = generator_.GenerateClosure(layer, session.route);
    if (get_optima({closure, ToVector(layout().grid().origin()),
                    /*is_private=*/true})
            .from > limit) {
      (*update.add_changes() = closure)
          .mutable_ttl()
          ->set_nanos(std::chrono::nanoseconds(kShortTtl).count());
    }
  }
  if (update.changes().empty()) return;
  UpdateSessionAnywhere(update);
  session.model.changes.push_back(expiry);
  session.checker.reset();
  if (random_.DrawChance(25)) RestartRandomReplica();
  std::this_thread::sleep_for(kShortTtl);
  WaitForViews();
  std::string error;
  for (int replica = 0; replica < cluster_.replica_count(); ++replica) {
    const bool has_expired = WaitUntil([&] {
      try {
        CheckSession(name, replica);
        return true;
      } catch (const Mismatch& mismatch) {
        error = mismatch.what();
        return false;
      }
    });
    RequireThat(has_expired, "after the expiry of '", layer, "': ", error);
  }
  CountEvent("private expiry");
}

void HistoryDriver::RunGetSession() {
  if (const std::string name = DrawSessionName(); sessions_.contains(name)) {
    CheckSession(name, DrawReplica());
  }
}

void HistoryDriver::RunDeleteSession() {
  v1::DeleteSessionRequest request;
  request.set_name(DrawSessionName());
  checked_session_ = request.name();
  log_.push_back({request.name(), "DeleteSession"});
  const bool exists = sessions_.erase(request.name()) > 0;
  CheckStatus(exists ? Validity::kValid : Validity::kInvalid,
              cluster_.api(DrawReplica()).DeleteSession(request).status());
}

}  // namespace replan::server_test::history

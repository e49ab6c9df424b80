#include "client/session_ledger.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/events.h"

namespace replan::client {
namespace {

constexpr size_t kMaxBatchBytes = 1 << 20;
constexpr int kMaxBatchUpdates = 1'000;
// A message over the server's limit would end every stream it was resent on.
constexpr size_t kUpdateBytes = 14 << 20;

bool IsPositionOnly(const v1::SessionUpdate& update) {
  return update.has_position() && update.map().empty() &&
         update.goals().empty() && update.via().empty() &&
         update.changes().empty() && !update.has_options() &&
         !update.has_commitment();
}

}  // namespace

absl::StatusOr<uint64_t> SessionLedger::Add(v1::SessionUpdate update,
                                            bool offline) {
  if (update.session().empty()) {
    return absl::InvalidArgumentError("an update needs a session name");
  }
  if (update.ByteSizeLong() > kUpdateBytes) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the update is over the limit of ", kUpdateBytes >> 20, " MiB"));
  }
  const auto [entry, is_new] = sessions_.try_emplace(update.session());
  Session& session = entry->second;
  if (is_new) session.name = update.session();
  if (update.sequence() == 0) update.set_sequence(session.last_sequence + 1);
  if (update.sequence() <= session.last_sequence) {
    return absl::InvalidArgumentError(
        absl::StrCat("the sequence of \"", session.name, "\" must rise, but ",
                     update.sequence(), " follows ", session.last_sequence));
  }
  session.last_sequence = update.sequence();
  session.has_had_via |= !update.via().empty();

  if (offline && !session.has_had_via &&
      session.unanswered.size() > session.sent && IsPositionOnly(update) &&
      IsPositionOnly(session.unanswered.back())) {
    session.unanswered.back() = std::move(update);
  } else {
    session.unanswered.push_back(std::move(update));
    ++unanswered_;
  }
  Schedule(session);
  return session.last_sequence;
}

void SessionLedger::AcknowledgeUpdates(const v1::SessionEvent& event) {
  const auto entry = sessions_.find(event.session());
  // A higher sequence is an earlier client's, and acknowledges no update here.
  if (entry == sessions_.end() ||
      event.sequence() > entry->second.last_sequence) {
    return;
  }
  Session& session = entry->second;
  auto first = session.unanswered.begin();
  const auto last = std::find_if(
      first, first + static_cast<ptrdiff_t>(session.sent),
      [&](const auto& update) { return update.sequence() > event.sequence(); });
  if (first == last) return;

  if (IsRejection(event)) {
    // A rejection does not acknowledge earlier updates.
    first = last - 1;
    if (first->sequence() != event.sequence()) return;
  } else {
    session.accepted_sequence = event.sequence();
    for (auto update = first; update != last; ++update) {
      if (!update->has_position()) continue;
      session.accepted_position = std::move(*update->mutable_position());
      session.needs_resuming = false;
    }
  }
  session.sent -= last - first;
  unanswered_ -= last - first;
  session.unanswered.erase(first, last);
  if (session.ShouldResumeNow()) Schedule(session);
}

void SessionLedger::Forget(const std::string& session) {
  const auto entry = sessions_.find(session);
  if (entry == sessions_.end()) return;
  unanswered_ -= entry->second.unanswered.size();
  if (entry->second.in_to_send) std::erase(to_send_, &entry->second);
  sessions_.erase(entry);
}

void SessionLedger::Rewind() {
  for (auto& [name, session] : sessions_) {
    session.sent = 0;
    session.needs_resuming = session.accepted_sequence != 0;
    if (session.needs_resuming || !session.unanswered.empty()) {
      Schedule(session);
    }
  }
}

void SessionLedger::TakeUnsent(v1::NavigateRequest& request) {
  size_t bytes = 0;
  while (!to_send_.empty()) {
    Session& session = *to_send_.front();
    if (session.ShouldResumeNow()) {
      session.needs_resuming = false;
      v1::SessionUpdate& resume = *request.add_updates();
      resume.set_session(session.name);
      resume.set_sequence(session.accepted_sequence);
      if (session.accepted_position) {
        *resume.mutable_position() = *session.accepted_position;
      }
    }
    while (bytes < kMaxBatchBytes &&
           request.updates_size() < kMaxBatchUpdates &&
           session.sent < session.unanswered.size()) {
      const v1::SessionUpdate& update = session.unanswered[session.sent++];
      bytes += update.ByteSizeLong();
      *request.add_updates() = update;
    }
    if (session.sent < session.unanswered.size()) return;
    session.in_to_send = false;
    to_send_.pop_front();
    if (request.updates_size() >= kMaxBatchUpdates) return;
  }
}

// An unanswered position resumes the session itself, unless it is rejected. If
// sent after a later update, the old sequence could hide that update's answer.
bool SessionLedger::Session::ShouldResumeNow() const {
  return needs_resuming && sent == 0 &&
         std::ranges::none_of(unanswered, &v1::SessionUpdate::has_position);
}

void SessionLedger::Schedule(Session& session) {
  if (!std::exchange(session.in_to_send, true)) to_send_.push_back(&session);
}

}  // namespace replan::client

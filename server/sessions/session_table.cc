#include "server/sessions/session_table.h"

#include <algorithm>
#include <utility>

#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "server/base/names.h"
#include "server/limits.h"

namespace replan::server {

absl::Status SessionTable::Restore(const std::vector<StoredSession>& stored) {
  for (const StoredSession& stored_session : stored) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Session> session = Add(stored_session.name);
    lock.unlock();
    // No other thread references the session yet, so the callback runs inline.
    absl::Status status;
    session->AccessState(
        [&](SessionState& state) { status = state.Restore(stored_session); });
    REPLAN_RETURN_IF_ERROR(AddErrorContext(status, "the stored session ",
                                           QuoteText(stored_session.name)));
  }
  return absl::OkStatus();
}

std::shared_ptr<Session> SessionTable::Add(const std::string& name) {
  Session::Owner& owner = *this;
  return sessions_[name] =
             std::make_shared<Session>(name, owner, runtime_, maps_);
}

void SessionTable::Post(const std::string& name, SessionRequest request,
                        Clock::time_point inline_until) {
  const auto session = EnqueueRequest(name, request);
  if (!session.ok()) {
    request.requester.Reject(name, session.status(), runtime_.metrics);
  } else if (Clock::now() < inline_until) {
    (*session)->ProcessRequestsInline(inline_until);
  } else {
    (*session)->SchedulePendingWork();
  }
}

absl::StatusOr<std::shared_ptr<Session>> SessionTable::EnqueueRequest(
    const std::string& name, SessionRequest& request) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Session> session;
  if (const auto found = sessions_.find(name); found != sessions_.end()) {
    session = found->second;
  } else {
    REPLAN_RETURN_IF_ERROR(CheckName("session", name));
    // With a shared store, only the store can check existence and the limit.
    if (runtime_.journal.replica() == nullptr) {
      if (request.map.empty())
        return SessionState::MakeMissingSessionError(name, request);
      if (sessions_.size() >= runtime_.config.max_sessions)
        return MakeSessionLimitError(runtime_.config);
    }
    session = Add(name);
  }
  if (session->EnqueueRequest(request)) return session;
  return absl::ResourceExhaustedError(
      absl::StrCat("the session is at its limit of ", limits::kWaitingUpdates,
                   " waiting updates"));
}

void SessionTable::RemoveIfIdle(const Session& session) {
  const std::lock_guard lock(mutex_);
  const auto found = sessions_.find(session.name());
  if (found != sessions_.end() && found->second.get() == &session &&
      !session.has_pending_requests()) {
    sessions_.erase(found);
  }
}

std::vector<std::shared_ptr<Session>> SessionTable::ListAfter(
    const std::string& name, const std::string& map, size_t count) const {
  std::vector<std::shared_ptr<Session>> found;
  const std::lock_guard lock(mutex_);
  for (auto it = sessions_.upper_bound(name);
       it != sessions_.end() && found.size() < count; ++it) {
    if (map.empty() || it->second->map_name() == map) {
      found.push_back(it->second);
    }
  }
  return found;
}

size_t SessionTable::size() const {
  const std::lock_guard lock(mutex_);
  return sessions_.size();
}

void SessionTable::RunMaintenance() {
  for (const auto& session : ListAfter("")) session->RunMaintenance();
  runtime_.memory.Rebalance();
  runtime_.memory.EvictIfOverCap();
  if (runtime_.journal.replica() != nullptr) SubmitIdleDeletion();
}

// After an outage, deletion waits one last-use write interval, so that clients
// can reconnect.
void SessionTable::SubmitIdleDeletion() {
  const Clock::time_point now = Clock::now();
  const Clock::duration delay =
      GetLastUseWriteInterval(runtime_.config) + std::chrono::seconds(2);
  if (!runtime_.journal.health().ok()) last_idle_sweep_time_ = now;
  if (now - last_idle_sweep_time_ < delay) return;
  last_idle_sweep_time_ = now;
  const writes::DeleteIdleSessions write{absl::FromChrono(
      FromSeconds(runtime_.config.session_idle_seconds) + delay)};
  runtime_.journal.Submit({.stage =
                               [write](std::vector<Write>& batch) {
                                 batch.emplace_back(write);
                                 return absl::OkStatus();
                               },
                           .done = [](const absl::Status&) {},
                           .exclusive = true});
}

void SessionTable::ScheduleRefresh(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    std::unique_lock lock(mutex_);
    const auto found = sessions_.find(name);
    if (found == sessions_.end()) continue;
    const std::shared_ptr<Session> session = found->second;
    lock.unlock();
    session->ScheduleRefresh();
  }
}

void SessionTable::OnStoreDisconnected(const absl::Status& cause) {
  for (const auto& session : ListAfter("")) session->OnStoreDisconnected(cause);
}

void SessionTable::ScheduleEviction() {
  if (!evicting_.exchange(true))
    runtime_.background_executor.Post([this] { EvictSearchState(); });
}

// Evicts in LRU order to well below the cap, so that eviction is rare.
void SessionTable::EvictSearchState() {
  evicting_ = false;
  std::vector<std::pair<Clock::time_point, std::shared_ptr<Session>>> holders;
  for (auto& session : ListAfter("")) {
    if (session->search_bytes() == 0) continue;
    const Clock::time_point used = session->last_search();
    holders.emplace_back(used, std::move(session));
  }
  std::ranges::sort(holders);
  const size_t target = runtime_.memory.GetSearchLimit() / 5 * 4;
  for (const auto& [used, session] : holders) {
    if (runtime_.memory.used() <= target) return;
    session->AccessState([](SessionState& state) { state.DropSearchState(); });
  }
}

}  // namespace replan::server

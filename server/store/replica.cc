#include "server/store/replica.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <utility>

#include "core/base/status_macros.h"

namespace replan::server {
namespace {

// The interval between idle polls, and between reconnection attempts.
constexpr std::chrono::milliseconds kPollInterval{500};

uint64_t GetStamp(const Stamps& stamps, const std::string& session) {
  const auto found = stamps.find(session);
  return found == stamps.end() ? 0 : found->second;
}

absl::Status MakeDisconnectedError(const absl::Status& cause) {
  return absl::UnavailableError(absl::StrCat(
      "this replica is cut off from the database: ", cause.message()));
}

}  // namespace

Replica::Replica(SharedStore& store, std::chrono::nanoseconds timeout)
    : store_(store),
      timeout_(timeout),
      wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

Replica::~Replica() { close(wake_); }

void Replica::WhenCurrent(MapScope maps,
                          std::function<void(const absl::Status&)> done) {
  Fetch(
      "", 0,
      [done = std::move(done)](const absl::StatusOr<FetchResult>& result) {
        done(result.status());
      },
      std::move(maps));
}

void Replica::Fetch(const std::string& session, uint64_t stamp,
                    std::function<void(absl::StatusOr<FetchResult>)> done,
                    MapScope maps) {
  std::unique_lock lock(mutex_);
  if (const absl::Status status = connection_status_; !status.ok()) {
    lock.unlock();
    return done(status);
  }
  requests_.push_back({session, stamp, std::move(done), std::move(maps)});
  if (requests_.size() == 1) Wake();
}

void Replica::ReportFailure(const absl::Status& cause) {
  const std::lock_guard lock(mutex_);
  failure_.Update(cause);
  Wake();
}

absl::Status Replica::GetFailure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

absl::Status Replica::connection_status() const {
  const std::lock_guard lock(mutex_);
  return connection_status_;
}

void Replica::Wake() const { eventfd_write(wake_, 1); }

void Replica::Serve(bool idle) {
  const bool connected = connection_status().ok();
  bool notified = false;
  if (idle && connected) {
    notified = store_.Wait(wake_, kPollInterval);
  } else if (idle) {
    pollfd wake{.fd = wake_, .events = POLLIN};
    poll(&wake, 1, kPollInterval.count());
  }
  eventfd_t ignored = 0;
  eventfd_read(wake_, &ignored);
  const bool due = Clock::now() >= next_poll_time_;
  if (!connected) return due ? Reconnect() : void();
  if (const absl::Status failure = GetFailure(); !failure.ok()) {
    return Disconnect(failure).IgnoreError();
  }
  CompleteDeferredRequests();
  std::unique_lock lock(mutex_);
  const bool has_requests = !requests_.empty();
  lock.unlock();
  if (has_requests || notified || due) Poll();
}

void Replica::Poll() {
  std::vector<Request> requests;
  {
    const std::lock_guard lock(mutex_);
    requests.swap(requests_);
  }
  next_poll_time_ = Clock::now() + kPollInterval;
  const absl::Status status = ResolveRequests(requests);
  if (status.ok()) return;
  const absl::Status error = Disconnect(status);
  for (const Request& request : requests) request.done(error);
}

// Resolves all of `requests` or none.
absl::Status Replica::ResolveRequests(std::vector<Request>& requests) {
  std::vector<std::string> names;
  for (const Request& request : requests) {
    if (!request.session.empty()) names.push_back(request.session);
  }
  REPLAN_ASSIGN_OR_RETURN(auto poll_result, store_.Poll(names));
  observer_.apply_delta(std::move(poll_result.delta));

  names.clear();
  for (const Request& request : requests) {
    const uint64_t stamp = GetStamp(poll_result.stamps, request.session);
    if (stamp != 0 && stamp != request.stamp) names.push_back(request.session);
  }
  absl::flat_hash_map<std::string, std::shared_ptr<const StoredSession>> loaded;
  if (!names.empty()) {
    REPLAN_ASSIGN_OR_RETURN(auto sessions,
                            store_.LoadSessions(names, /*with_records=*/true));
    for (StoredSession& session : sessions) {
      auto& slot = loaded[session.name];
      slot = std::make_shared<StoredSession>(std::move(session));
    }
    // The sessions may be on maps that were created after the first poll.
    REPLAN_ASSIGN_OR_RETURN(auto later, store_.Poll({}));
    observer_.apply_delta(std::move(later.delta));
  }
  for (Request& request : requests) {
    const bool changed =
        GetStamp(poll_result.stamps, request.session) != request.stamp;
    request.result = {changed, changed ? loaded[request.session] : nullptr};
    if (request.maps && request.result.session) {
      request.maps->push_back(request.result.session->map);
    }
    CompleteWhenApplied(std::move(request));
  }
  return absl::OkStatus();
}

void Replica::CompleteWhenApplied(Request request) {
  if (observer_.is_applied(request.maps)) return CompleteRequest(request);
  const uint64_t id = ++last_deferred_id_;
  const Request& deferred = deferred_[id] = std::move(request);
  observer_.when_applied(deferred.maps, [this, id] {
    const std::lock_guard lock(mutex_);
    ready_ids_.push_back(id);
    Wake();
  });
}

void Replica::CompleteDeferredRequests() {
  std::unique_lock lock(mutex_);
  const std::vector<uint64_t> ids = std::exchange(ready_ids_, {});
  lock.unlock();
  for (const uint64_t id : ids) {
    // The entry is absent if the request has been rejected meanwhile.
    if (const auto entry = deferred_.extract(id))
      CompleteRequest(entry.mapped());
  }
}

// A map that failed to apply its delta has reported the failure by now.
void Replica::CompleteRequest(const Request& request) const {
  const absl::Status failure = GetFailure();
  if (!failure.ok()) return request.done(MakeDisconnectedError(failure));
  request.done(request.result);
}

void Replica::Reconnect() {
  const absl::Status status = [this]() -> absl::Status {
    REPLAN_RETURN_IF_ERROR(store_.Connect());
    REPLAN_ASSIGN_OR_RETURN(auto poll_result, store_.Poll({}));
    return observer_.reload(std::move(poll_result.delta));
  }();
  if (!status.ok()) {
    Disconnect(status).IgnoreError();
    next_poll_time_ = Clock::now() + kPollInterval;
    return;
  }
  const std::lock_guard lock(mutex_);
  connection_status_ = failure_ = absl::OkStatus();
}

absl::Status Replica::Disconnect(const absl::Status& cause) {
  store_.Disconnect();
  next_poll_time_ = Clock::now();
  const bool was_connected = connection_status().ok();
  const absl::Status status = MakeDisconnectedError(cause);
  RejectRequests(status);
  if (was_connected) observer_.on_disconnect(status);
  return status;
}

void Replica::Stop() {
  RejectRequests(absl::UnavailableError("the server is shutting down"));
}

void Replica::RejectRequests(const absl::Status& status) {
  std::vector<Request> requests;
  {
    const std::lock_guard lock(mutex_);
    connection_status_ = status;
    requests.swap(requests_);
  }
  for (const Request& request : requests) request.done(status);
  for (const auto& [id, request] : std::exchange(deferred_, {})) {
    request.done(status);
  }
}

absl::Status Replica::Lock(const std::vector<std::string>& sessions) {
  // The database releases an unresponsive holder's lock after one timeout.
  constexpr int kTimeoutsToWait = 3;
  const Clock::time_point limit = Clock::now() + kTimeoutsToWait * timeout_;
  session_count_.reset();
  while (true) {
    REPLAN_RETURN_IF_ERROR(connection_status());
    absl::StatusOr<SharedStore::PollResult> poll_result = store_.Lock(sessions);
    if (absl::IsAborted(poll_result.status())) {
      if (Clock::now() > limit) {
        return absl::UnavailableError(
            "another replica has held the database's write lock for too long");
      }
      CompleteDeferredRequests();
      Poll();
      continue;
    }
    if (!poll_result.ok()) return Disconnect(poll_result.status());
    observer_.apply_delta(std::move(poll_result->delta));
    locked_stamps_ = std::move(poll_result->stamps);
    return absl::OkStatus();
  }
}

absl::Status Replica::Commit(std::span<const Write> batch) {
  absl::Status status = store_.Commit(batch);
  if (status.ok() || store_.connected()) return status;
  return absl::UnavailableError(
      absl::StrCat(Disconnect(status).message(),
                   "; the write may or may not have been made"));
}

bool Replica::HasStamp(const std::string& session, uint64_t stamp) const {
  return GetStamp(locked_stamps_, session) == stamp;
}

absl::StatusOr<bool> Replica::AddSession(size_t limit) {
  if (!session_count_) {
    REPLAN_ASSIGN_OR_RETURN(session_count_, store_.CountSessions(""));
  }
  if (*session_count_ >= limit) return false;
  ++*session_count_;
  return true;
}

}  // namespace replan::server

#ifndef REPLAN_SERVER_SESSIONS_SESSION_TABLE_H_
#define REPLAN_SERVER_SESSIONS_SESSION_TABLE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "server/maps/map_table.h"
#include "server/runtime.h"
#include "server/sessions/session.h"
#include "server/sessions/session_request.h"

namespace replan::server {

// The sessions by name; with a shared store, cached copies of those that this
// replica served recently. Thread-safe, but RunMaintenance must not be called
// concurrently.
class SessionTable final : private Session::Owner {
 public:
  SessionTable(Runtime& runtime, const MapTable& maps)
      : runtime_(runtime), maps_(maps) {
    runtime.memory.SetEvictionCallback([this] { ScheduleEviction(); });
  }

  // Once, before any other call.
  absl::Status Restore(const std::vector<StoredSession>& stored);

  // Enqueues or rejects `request`. Until `inline_until`, cheap work runs on
  // this thread, which saves two context switches.
  void Post(const std::string& name, SessionRequest request,
            Clock::time_point inline_until = {});

  // Up to `count` sessions, by name, from the first after `name`. On every map
  // if `map` is empty.
  std::vector<std::shared_ptr<Session>> ListAfter(
      const std::string& name, const std::string& map = "",
      size_t count = SIZE_MAX) const;
  size_t size() const;

  // Flushes dirty positions, deletes idle sessions and enforces the memory cap.
  void RunMaintenance();

  // With a shared store: other replicas have written to these.
  void ScheduleRefresh(const std::vector<std::string>& names);
  // Drops every session, and ends its stream.
  void OnStoreDisconnected(const absl::Status& cause);

 private:
  absl::StatusOr<std::shared_ptr<Session>> EnqueueRequest(
      const std::string& name, SessionRequest& request);
  std::shared_ptr<Session> Add(const std::string& name);
  void RemoveIfIdle(const Session& session) override;
  void ScheduleEviction();
  void EvictSearchState();
  void SubmitIdleDeletion();

  Runtime& runtime_;
  const MapTable& maps_;
  std::atomic<bool> evicting_ = false;
  // The later of the last idle deletion and the last store failure that
  // RunMaintenance observed.
  Clock::time_point last_idle_sweep_time_ = Clock::now();

  // Acquired before a session's mutex. Requests are enqueued under it, so that
  // none goes to a removed session.
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Session>> sessions_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_SESSIONS_SESSION_TABLE_H_

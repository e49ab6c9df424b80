#ifndef REPLAN_SERVER_STORE_REPLICA_H_
#define REPLAN_SERVER_STORE_REPLICA_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/base/clock.h"
#include "server/store/shared_store.h"

namespace replan::server {

// The names of the maps that a request reads. The existence of every map is
// current whatever the scope, but only these are guaranteed their latest state.
using MapScope = std::optional<std::vector<std::string>>;
inline constexpr std::nullopt_t kAllMaps = std::nullopt;

// Synchronizes this server with a store that other replicas also write to.
//
// Correctness depends on neither notifications nor a lease: each request waits
// for a poll of the store that began after it arrived, and each write is staged
// under the store's lock, after such a poll. A notification only triggers the
// next poll early. When a poll fails the replica disconnects, and rejects every
// request until it has reloaded the maps.
//
// Each map applies its delta asynchronously, and a request waits only for the
// maps in its scope.
class Replica {
 public:
  // Called on the journal's thread.
  struct Observer {
    // Starts to apply the delta. Errors go to ReportFailure.
    std::function<void(ReplicationDelta)> apply_delta;
    // Applies the first delta of a connection synchronously.
    std::function<absl::Status(ReplicationDelta)> reload;
    // Whether every delta received for these maps has been applied.
    std::function<bool(const MapScope&)> is_applied;
    // Calls `done`, on any thread, once is_applied holds.
    std::function<void(const MapScope&, std::function<void()> done)>
        when_applied;
    std::function<void(const absl::Status&)> on_disconnect;
  };

  // A session as it is in the store.
  struct FetchResult {
    bool changed = false;
    // If it has changed, and still exists.
    std::shared_ptr<const StoredSession> session;
  };

  Replica(SharedStore& store, std::chrono::nanoseconds timeout);
  ~Replica();
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;

  // These are thread-safe. Success is reported on the journal's thread, once
  // every commit that ended before the call is visible here.
  void WhenCurrent(MapScope maps,
                   std::function<void(const absl::Status&)> done);
  // `stamp` is that of the caller's copy, or 0. If the session has changed, its
  // stored map is added to `maps`.
  void Fetch(const std::string& session, uint64_t stamp,
             std::function<void(absl::StatusOr<FetchResult>)> done,
             MapScope maps = kAllMaps);
  // Disconnects the replica, because a delta could not be applied.
  void ReportFailure(const absl::Status& cause);
  // OK unless disconnected.
  absl::Status connection_status() const;
  // Ends a wait in Serve.
  void Wake() const;

  // The rest are for the journal's thread.

  void Observe(Observer observer) { observer_ = std::move(observer); }
  // Polls or reconnects, if that is due, and completes the pending requests. If
  // `idle`, first waits up to half a second for an event.
  void Serve(bool idle);
  // Rejects pending and later requests.
  void Stop();

  // Takes the lock and catches up. If it succeeds, Commit or Unlock must
  // follow.
  absl::Status Lock(const std::vector<std::string>& sessions);
  void Unlock() { store_.Unlock(); }
  absl::Status Commit(std::span<const Write> batch);
  // Under the lock: whether the session is still at the stamp that was read.
  bool HasStamp(const std::string& session, uint64_t stamp) const;
  // Under the lock: counts one more session, unless there are `limit`.
  absl::StatusOr<bool> AddSession(size_t limit);

  // For queries, when current or under the lock.
  SharedStore& store() { return store_; }

 private:
  struct Request {
    // Empty if the request fetches no session.
    std::string session;
    uint64_t stamp = 0;
    std::function<void(absl::StatusOr<FetchResult>)> done;
    MapScope maps;
    // Set by the poll.
    FetchResult result;
  };

  void Poll();
  absl::Status ResolveRequests(std::vector<Request>& requests);
  void CompleteWhenApplied(Request request);
  void CompleteDeferredRequests();
  void CompleteRequest(const Request& request) const;
  absl::Status GetFailure() const;
  void Reconnect();
  absl::Status Disconnect(const absl::Status& cause);
  void RejectRequests(const absl::Status& status);

  SharedStore& store_;
  const std::chrono::nanoseconds timeout_;
  // An eventfd.
  const int wake_;
  Observer observer_;
  Clock::time_point next_poll_time_;
  Stamps locked_stamps_;
  std::optional<size_t> session_count_;
  // The requests that wait for their maps, by id.
  absl::flat_hash_map<uint64_t, Request> deferred_;
  uint64_t last_deferred_id_ = 0;

  mutable std::mutex mutex_;
  std::vector<Request> requests_;
  // Of the deferred requests whose maps are ready.
  std::vector<uint64_t> ready_ids_;
  absl::Status connection_status_;
  absl::Status failure_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_STORE_REPLICA_H_

#ifndef REPLAN_SERVER_SESSIONS_SESSION_STATE_H_
#define REPLAN_SERVER_SESSIONS_SESSION_STATE_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/maps/map_table.h"
#include "server/runtime.h"
#include "server/sessions/planner_binding.h"
#include "server/sessions/route_search.h"
#include "server/sessions/session_record.h"
#include "server/sessions/session_request.h"
#include "server/sessions/session_subscribers.h"

namespace replan::server {

// A session's state, and the effect of each request on it. It is empty until
// its first update succeeds, and again after deletion. Not thread-safe.
class SessionState {
 public:
  // The session that owns this state.
  class Host {
   public:
    virtual ~Host() = default;
    virtual std::weak_ptr<MapObserver> AsMapObserver() = 0;
    // These return callbacks for any thread. The first leads to a call of
    // HandleStoreResult, and the second to a kTimer request.
    virtual SessionRecord::Done MakeStoreCallback() = 0;
    virtual std::function<void()> MakeTimerCallback() = 0;
    // `map` is the session's new map; empty after a reset.
    virtual void OnMapAssigned(const std::string& map) = 0;
  };

  SessionState(const std::string& name, Host& host, Runtime& runtime,
               const MapTable& maps);

  // The error for a request to a session that does not exist.
  static absl::Status MakeMissingSessionError(const std::string& name,
                                              const SessionRequest& request);

  absl::Status Restore(const StoredSession& stored);

  // While true, the last request awaits its commit, or the next awaits
  // ValidateCache, and HandleStoreResult is the only mutator that may be
  // called.
  bool storing() const { return storing_ != nullptr || validating_; }
  // Returns the request, to be retried, if another replica wrote first.
  std::optional<SessionRequest> HandleStoreResult(
      const SessionRecord::Result& result);

  // With a shared store this is a cached copy of the session. After
  // InvalidateCache, requests must wait for ValidateCache, which returns false
  // if it has started a store operation. `batch` has all requests up to the
  // next InvalidateCache.
  void InvalidateCache() { validation_status_.reset(); }
  bool ValidateCache(std::span<const SessionRequest> batch);
  // Drops the cached copy, and ends the streams that relied on it.
  void OnStoreDisconnected(const absl::Status& cause);

  void Handle(SessionRequest request);
  // Whether handling `request` takes negligible time.
  bool IsSmallUpdate(const SessionRequest& request) const;
  // Syncs to the map's newest revision. Only MigrateToLayout handles a
  // replacement or a deletion, which can be slow.
  void Sync();
  void MigrateToLayout();
  // Returns and clears the notes from the last layout replacement.
  std::vector<std::string> TakeNotes();
  void Search(Clock::time_point pause_at);

  // Writes a dirty position, or the last-use time.
  void Flush();
  void DropSearchState();

  // Null while the state is empty.
  const PlannerBinding* binding() const { return binding_.get(); }
  RouteSearch& search() { return search_; }
  const RouteSearch& search() const { return search_; }
  bool has_stream() const { return subscribers_.has_stream(); }
  // Whether the session has had no request and no subscriber for its TTL. It is
  // then removed from the store or, if that is shared, only from this replica.
  bool IsIdleExpired();
  // These two are thread-safe.
  size_t search_bytes() const { return memory_.bytes(); }
  Clock::time_point last_search() const { return last_search_; }

 private:
  // A request that passed its checks.
  struct AcceptedRequest {
    SessionRequest request;
    // The binding that the request creates, if any.
    std::unique_ptr<PlannerBinding> binding;
  };

  bool shared() const { return runtime_.journal.replica() != nullptr; }
  absl::Status Reload(const Replica::FetchResult& fetched);
  absl::Status CheckRequester(const SessionRequest& request) const;
  void Apply(AcceptedRequest& accepted);

  absl::Status Update(SessionRequest& request);
  absl::Status ReplaceBinding(SessionRequest& request);
  absl::StatusOr<std::unique_ptr<PlannerBinding>> CreateBinding(
      const SessionRequest& request);
  void FinishUpdate(SessionRequest& request);
  uint64_t GetSequenceAfter(const SessionRequest& request) const;
  void Delete(SessionRequest& request);
  void FinishDelete(const SessionRequest& request);
  void HandleTimer(SessionRequest& request);
  void AddPendingReply(Requester requester, v1::Reason reason);
  void SetBinding(std::unique_ptr<PlannerBinding> binding);
  void OnPlannerReplaced();
  // Pushes the route of a new planner, or the reason that there is none.
  void PublishPlannerChange();
  void ResetSession(const absl::Status& cause);
  void Reject(const SessionRequest& request, const absl::Status& status);
  void ScheduleTimer(bool after_failure = false);

  const std::string& name_;
  Host& host_;
  Runtime& runtime_;
  const MapTable& maps_;

  std::unique_ptr<PlannerBinding> binding_;
  uint64_t sequence_ = 0;
  std::unique_ptr<AcceptedRequest> storing_;
  bool validating_ = false;
  // The result of the last ValidateCache; reset by InvalidateCache.
  std::optional<absl::Status> validation_status_;
  std::vector<std::string> notes_;
  SessionSubscribers subscribers_;
  RouteSearch search_;
  SessionRecord record_;
  SerialExecutor::Timer timer_;
  SearchMemory::Share memory_;
  Clock::time_point last_use_ = Clock::now();
  std::atomic<Clock::time_point> last_search_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_SESSIONS_SESSION_STATE_H_

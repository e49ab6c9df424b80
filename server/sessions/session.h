#ifndef REPLAN_SERVER_SESSIONS_SESSION_H_
#define REPLAN_SERVER_SESSIONS_SESSION_H_

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/base/actor.h"
#include "server/maps/map_table.h"
#include "server/runtime.h"
#include "server/sessions/inline_filter.h"
#include "server/sessions/session_request.h"
#include "server/sessions/session_state.h"

namespace replan::server {

// A session's request queue, and the scheduling of its work. Thread-safe.
//
// It handles all queued requests, and then searches for one answer. Later
// requests and map changes wait for that answer, so that they cannot starve it,
// unless their own deadline is earlier. A request whose deadline is much later
// than that answer's gets the next answer instead.
class Session final : public Actor,
                      public MapObserver,
                      private SessionState::Host {
 public:
  // The table that owns the session.
  class Owner {
   public:
    virtual ~Owner() = default;
    // Removes `session`, unless it has queued requests.
    virtual void RemoveIfIdle(const Session& session) = 0;
  };
  using StateCallback = std::function<void(SessionState&)>;

  Session(std::string name, Owner& owner, Runtime& runtime,
          const MapTable& maps);

  const std::string& name() const { return name_; }
  // Empty until the session is created, and after it is deleted.
  std::string map_name() const;
  size_t search_bytes() const { return state_.search_bytes(); }
  Clock::time_point last_search() const { return state_.last_search(); }

  // Moves from `request`, unless the queue is full. Follow with
  // SchedulePendingWork or ProcessRequestsInline.
  bool EnqueueRequest(SessionRequest& request);
  bool has_pending_requests() const;
  // Runs cheap work on this thread until `pause_at`, and schedules the rest.
  // Never inflates, builds an index, or waits for a thread that does.
  void ProcessRequestsInline(Clock::time_point pause_at);

  // Runs `callback` now, or after the current slice and before any request.
  void AccessState(StateCallback callback);
  // Flushes the position and checks for idle expiry.
  void RunMaintenance();
  // Call when another replica has written to the session.
  void ScheduleRefresh();
  // Call when this replica loses its connection to the store.
  void OnStoreDisconnected(const absl::Status& cause);

  void OnMapChanged() override;
  void OnLandmarksDropped() override;
  void MigrateToLayout(std::function<void(Notes)> report) override;

 private:
  std::weak_ptr<MapObserver> AsMapObserver() override;
  SessionRecord::Done MakeStoreCallback() override;
  std::function<void()> MakeTimerCallback() override;
  void OnMapAssigned(const std::string& map) override;

  void RunSlice(Clock::time_point pause_at) override;
  std::optional<TaskPriority> GetPendingPriority() override;
  // `inline_map` is the session's layout on a transport's thread, and null on a
  // worker.
  void Advance(Clock::time_point pause_at, const Map* inline_map);
  // Returns true once all requests for the next answer have been handled.
  bool HandleRequests(Clock::time_point pause_at, const Map* inline_map);
  // Whether to answer before the next request of the batch is handled. If so,
  // updates `batch_deadline_`.
  bool SplitBatch();
  void ReleaseLandmarks();
  // Returns false while the store operation is pending.
  bool ProcessStoreResult();
  void ProcessLayoutChange();
  bool ShouldInterrupt();
  void RunStateCallbacks();
  std::shared_ptr<Session> shared();

  const std::string name_;
  Owner& owner_;
  SearchMemory& memory_;

  // Under mutex().
  std::vector<SessionRequest> request_queue_;
  Clock::time_point queue_deadline_ = kNoDeadline;
  std::vector<StateCallback> state_callbacks_;
  std::vector<std::function<void(Notes)>> layout_report_callbacks_;
  std::optional<SessionRecord::Result> store_result_;
  absl::Status disconnect_status_;
  std::string map_name_;
  TaskGroup group_ = 0;
  bool has_dropped_landmarks_ = false;
  // A copy of the state's budget, for computing new requests' deadlines.
  std::optional<std::chrono::nanoseconds> budget_;

  // Under the claim.
  SessionState state_;
  InlineFilter inline_filter_;
  std::vector<SessionRequest> batch_;
  size_t next_in_batch_ = 0;
  Clock::time_point batch_deadline_ = kNoDeadline;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_SESSIONS_SESSION_H_

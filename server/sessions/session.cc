#include "server/sessions/session.h"

#include <algorithm>
#include <span>
#include <utility>

#include "core/planner/vehicle_cost_cache.h"
#include "server/limits.h"

namespace replan::server {
namespace {

// `budget` is the session's, used if `request` does not set one.
Clock::time_point GetRequestDeadline(
    const SessionRequest& request,
    std::optional<std::chrono::nanoseconds> budget) {
  const Call& call = request.requester.call;
  if (request.kind == SessionRequest::Kind::kDelete) return call.arrival;
  return call.GetSearchDeadline(
      request.trip.options ? request.trip.options->time_budget : budget);
}

}  // namespace

Session::Session(std::string name, Owner& owner, Runtime& runtime,
                 const MapTable& maps)
    : Actor(runtime.scheduler),
      name_(std::move(name)),
      owner_(owner),
      memory_(runtime.memory),
      state_(name_, *this, runtime, maps) {}

std::shared_ptr<Session> Session::shared() {
  return std::static_pointer_cast<Session>(shared_from_this());
}

std::string Session::map_name() const {
  const std::lock_guard lock(mutex());
  return map_name_;
}

void Session::OnMapAssigned(const std::string& map) {
  const std::lock_guard lock(mutex());
  map_name_ = map;
  if (!map.empty()) group_ = GetTaskGroup(map);
}

bool Session::EnqueueRequest(SessionRequest& request) {
  const std::lock_guard lock(mutex());
  if (request_queue_.size() >= limits::kWaitingUpdates &&
      request.kind != SessionRequest::Kind::kTimer) {
    return false;
  }
  queue_deadline_ =
      std::min(queue_deadline_, GetRequestDeadline(request, budget_));
  if (!request.map.empty()) group_ = GetTaskGroup(request.map);
  request_queue_.push_back(std::move(request));
  return true;
}

bool Session::has_pending_requests() const {
  const std::lock_guard lock(mutex());
  return !request_queue_.empty();
}

void Session::ProcessRequestsInline(Clock::time_point pause_at) {
  TryClaim([&] {
    if (state_.search().running()) return;
    const PlannerBinding* binding = state_.binding();
    if (binding == nullptr) return;
    // Syncing a change can be slow, so a worker does it. The LiveMap has a
    // change shortly before the ServedMap publishes it.
    const std::shared_ptr<LiveMap> live = binding->map()->live();
    if (!live || live->revision() != binding->map()->revision()) return;
    const VehicleCostCache::NonBlockingScope scope;
    Advance(pause_at, live->map().get());
  });
}

void Session::AccessState(StateCallback callback) {
  {
    const std::lock_guard lock(mutex());
    state_callbacks_.push_back(std::move(callback));
  }
  TryClaim([this] { RunStateCallbacks(); });
}

void Session::RunStateCallbacks() {
  std::vector<StateCallback> callbacks;
  {
    const std::lock_guard lock(mutex());
    callbacks.swap(state_callbacks_);
  }
  for (const StateCallback& callback : callbacks) callback(state_);
}

void Session::RunMaintenance() {
  AccessState([this](SessionState& state) {
    state.Flush();
    if (!state.storing() && state.IsIdleExpired()) ScheduleRefresh();
  });
}

void Session::ScheduleRefresh() {
  SessionRequest request{.kind = SessionRequest::Kind::kTimer};
  EnqueueRequest(request);
  SchedulePendingWork();
}

void Session::OnStoreDisconnected(const absl::Status& cause) {
  {
    const std::lock_guard lock(mutex());
    disconnect_status_ = cause;
  }
  SchedulePendingWork();
}

void Session::OnMapChanged() {
  TryClaim([this] {
    if (!state_.storing() && !state_.search().running()) state_.Sync();
  });
}

void Session::OnLandmarksDropped() {
  {
    const std::lock_guard lock(mutex());
    has_dropped_landmarks_ = true;
  }
  SchedulePendingWork();
}

void Session::ReleaseLandmarks() {
  if (state_.storing() || state_.search().running()) return;
  {
    const std::lock_guard lock(mutex());
    if (!std::exchange(has_dropped_landmarks_, false)) return;
  }
  const PlannerBinding* binding = state_.binding();
  if (binding != nullptr && binding->planner() != nullptr &&
      binding->planner()->Sync()) {
    state_.search().RequestPush();
  }
}

void Session::MigrateToLayout(std::function<void(Notes)> report) {
  {
    const std::lock_guard lock(mutex());
    layout_report_callbacks_.push_back(std::move(report));
  }
  SchedulePendingWork();
}

std::weak_ptr<MapObserver> Session::AsMapObserver() { return shared(); }

SessionRecord::Done Session::MakeStoreCallback() {
  return [self = shared()](const SessionRecord::Result& result) {
    {
      const std::lock_guard lock(self->mutex());
      self->store_result_ = result;
    }
    self->SchedulePendingWork();
  };
}

std::function<void()> Session::MakeTimerCallback() {
  return [weak = std::weak_ptr(shared())] {
    if (const auto self = weak.lock()) self->ScheduleRefresh();
  };
}

void Session::RunSlice(Clock::time_point pause_at) {
  RunStateCallbacks();
  if (!ProcessStoreResult()) return;
  ProcessLayoutChange();
  ReleaseLandmarks();
  inline_filter_.InvalidateTripTraits();
  if (state_.search().running() && ShouldInterrupt()) {
    state_.search().Interrupt();
  }
  Advance(pause_at, /*inline_map=*/nullptr);
  if (state_.binding() == nullptr && !state_.storing() && batch_.empty()) {
    owner_.RemoveIfIdle(*this);
  }
}

bool Session::ProcessStoreResult() {
  std::unique_lock lock(mutex());
  if (state_.storing() && !store_result_) return false;
  const auto result = std::exchange(store_result_, {});
  const absl::Status disconnect_status = std::exchange(disconnect_status_, {});
  lock.unlock();
  if (result) {
    if (std::optional<SessionRequest> retry =
            state_.HandleStoreResult(*result)) {
      batch_[--next_in_batch_] = *std::move(retry);
    }
  }
  if (!disconnect_status.ok()) state_.OnStoreDisconnected(disconnect_status);
  return true;
}

void Session::ProcessLayoutChange() {
  std::unique_lock lock(mutex());
  const auto reports = std::exchange(layout_report_callbacks_, {});
  lock.unlock();
  state_.MigrateToLayout();
  for (const auto& report : reports) report(state_.TakeNotes());
}

bool Session::ShouldInterrupt() {
  const std::lock_guard lock(mutex());
  return queue_deadline_ < state_.search().deadline();
}

void Session::Advance(Clock::time_point pause_at, const Map* inline_map) {
  if (state_.storing()) return;
  if (!state_.search().running() && !HandleRequests(pause_at, inline_map))
    return;
  state_.Search(pause_at);
  memory_.EvictIfOverCap();
}

bool Session::HandleRequests(Clock::time_point pause_at,
                             const Map* inline_map) {
  const bool inline_only = inline_map != nullptr;
  if (batch_.empty()) {
    const std::lock_guard lock(mutex());
    batch_.swap(request_queue_);
    batch_deadline_ = std::exchange(queue_deadline_, kNoDeadline);
    state_.InvalidateCache();
  }
  while (true) {
    const PlannerBinding* binding = state_.binding();
    if (binding != nullptr && (inline_only ? binding->has_newer_revision()
                                           : binding->has_stale_layout())) {
      return false;
    }
    if (!inline_only) state_.Sync();
    if (next_in_batch_ == batch_.size()) break;
    if (SplitBatch()) return true;
    if (!state_.ValidateCache(std::span(batch_).subspan(next_in_batch_)))
      return false;
    SessionRequest& request = batch_[next_in_batch_];
    if (!state_.IsSmallUpdate(request)) {
      if (inline_only) return false;
      inline_filter_.RecordLargeUpdate(request.trip);
    } else if (inline_only &&
               !inline_filter_.CanRunInline(request.trip, *binding->planner(),
                                            *inline_map)) {
      return false;
    }
    ++next_in_batch_;
    state_.Handle(std::move(request));
    if (state_.storing()) return false;
    if (next_in_batch_ < batch_.size() && Clock::now() >= pause_at) {
      return false;
    }
  }
  // Frees the capacity that a burst allocated.
  constexpr size_t kKeptCapacity = 2;
  batch_.clear();
  if (batch_.capacity() > kKeptCapacity) batch_.shrink_to_fit();
  next_in_batch_ = 0;
  batch_deadline_ = kNoDeadline;
  return true;
}

bool Session::SplitBatch() {
  const RouteSearch& search = state_.search();
  const SessionRequest& next = batch_[next_in_batch_];
  if (state_.binding() == nullptr || state_.binding()->planner() == nullptr ||
      search.CanShareAnswer(next.requester.call,
                            GetRequestDeadline(next, search.budget()))) {
    return false;
  }
  // The answer must not delay a request with an even earlier deadline.
  constexpr size_t kMaxLookahead = 64;
  Clock::time_point deadline = kNoDeadline;
  auto budget = search.budget();
  const size_t end = std::min(batch_.size(), next_in_batch_ + kMaxLookahead);
  for (size_t i = next_in_batch_; i < end; ++i) {
    const SessionRequest& request = batch_[i];
    deadline = std::min(deadline, GetRequestDeadline(request, budget));
    if (request.trip.options) budget = request.trip.options->time_budget;
  }
  if (deadline < search.deadline() || ShouldInterrupt()) return false;
  batch_deadline_ = deadline;
  return true;
}

std::optional<TaskPriority> Session::GetPendingPriority() {
  budget_ = state_.search().budget();
  if (state_.storing() && !store_result_) {
    if (state_callbacks_.empty()) return std::nullopt;
    return TaskPriority{.since = Clock::now(), .group = group_};
  }
  std::optional<TaskPriority> priority = state_.search().priority();
  if (priority) priority->group = group_;
  const PlannerBinding* binding = state_.binding();
  if (request_queue_.empty() && batch_.empty() && state_callbacks_.empty() &&
      layout_report_callbacks_.empty() && disconnect_status_.ok() &&
      !has_dropped_landmarks_ &&
      (binding == nullptr || !binding->has_newer_revision())) {
    return priority;
  }
  if (!priority || priority->background) {
    priority = {.since = Clock::now(), .group = group_};
  }
  priority->deadline =
      std::min({priority->deadline, queue_deadline_, batch_deadline_});
  return priority;
}

}  // namespace replan::server

#include "server/sessions/session_state.h"

#include <chrono>
#include <set>
#include <utility>

#include "absl/time/clock.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "server/base/log.h"
#include "server/base/names.h"

namespace replan::server {
namespace {

constexpr std::chrono::seconds kCapacityRetryInterval{1};

// Expiry is evaluated at this time, so that queueing delay cannot make a
// renewal late.
absl::Time GetArrivalTime(const SessionRequest& request) {
  return absl::Now() -
         absl::FromChrono(Clock::now() - request.requester.call.arrival);
}

}  // namespace

SessionState::SessionState(const std::string& name, Host& host,
                           Runtime& runtime, const MapTable& maps)
    : name_(name),
      host_(host),
      runtime_(runtime),
      maps_(maps),
      subscribers_(name, runtime.metrics),
      search_(runtime, subscribers_),
      record_(name, runtime),
      timer_(runtime.timers),
      memory_(runtime.memory) {}

absl::Status SessionState::MakeMissingSessionError(
    const std::string& name, const SessionRequest& request) {
  absl::Status status = MakeNotFoundError("session", name);
  if (request.kind != SessionRequest::Kind::kUpdate) return status;
  return absl::NotFoundError(absl::StrCat(
      status.message(), "; to create it, give map, position and goals"));
}

absl::Status SessionState::Restore(const StoredSession& stored) {
  // Its notes were reported when the layout was replaced.
  REPLAN_ASSIGN_OR_RETURN(RestoredSession restored,
                          RestoreSession(stored, maps_, host_.AsMapObserver()));
  sequence_ = restored.sequence;
  record_.OnLoaded(stored, *restored.binding);
  SetBinding(std::move(restored.binding));
  return absl::OkStatus();
}

bool SessionState::ValidateCache(std::span<const SessionRequest> batch) {
  if (!shared() || validation_status_) return true;
  validating_ = true;
  std::set<std::string> maps;
  if (binding_) maps.insert(binding_->map()->name());
  for (const SessionRequest& request : batch) {
    if (!request.map.empty()) maps.insert(request.map);
  }
  record_.Fetch(std::vector<std::string>(maps.begin(), maps.end()),
                host_.MakeStoreCallback());
  return false;
}

absl::Status SessionState::Reload(const Replica::FetchResult& fetched) {
  if (!fetched.changed) return absl::OkStatus();
  // The stream must first be notified of a map replacement or deletion.
  MigrateToLayout();
  if (!fetched.session) {
    FinishDelete({});
    return absl::OkStatus();
  }
  if (!fetched.session->streamed_here) subscribers_.DisplaceStream();
  if (absl::Status status = Restore(*fetched.session); !status.ok()) {
    ResetSession(status);
    return status;
  }
  if (binding_->planner() == nullptr) {
    search_.Cancel();
    subscribers_.PublishError(binding_->layout_error(), sequence_);
  } else if (subscribers_.PruneAndCheckActive()) {
    search_.RequestRoute(v1::REASON_UPDATE, Call());
  }
  return absl::OkStatus();
}

void SessionState::OnStoreDisconnected(const absl::Status& cause) {
  subscribers_.EndStreams(cause);
  ResetSession(cause);
  InvalidateCache();
}

// An update that was queued on this replica must not overwrite its client's
// later updates through another replica.
absl::Status SessionState::CheckRequester(const SessionRequest& request) const {
  if (!shared()) return absl::OkStatus();
  REPLAN_RETURN_IF_ERROR(*validation_status_);
  const Requester& requester = request.requester;
  if (requester.is_disconnected()) return absl::CancelledError();
  if (binding_ && subscribers_.IsDisplaced(requester) &&
      requester.sequence != 0 && requester.sequence <= sequence_) {
    return absl::AbortedError(
        absl::StrCat("the session has moved to a stream on another replica, "
                     "and is at sequence ",
                     sequence_));
  }
  return absl::OkStatus();
}

void SessionState::Handle(SessionRequest request) {
  if (auto status = CheckRequester(request); !status.ok())
    return Reject(request, status);
  if (request.kind != SessionRequest::Kind::kTimer)
    last_use_ = request.requester.call.arrival;
  if (request.kind == SessionRequest::Kind::kUpdate) {
    if (auto status = Update(request); !status.ok()) Reject(request, status);
  } else if (!binding_) {
    Reject(request, MakeMissingSessionError(name_, request));
  } else if (request.kind == SessionRequest::Kind::kDelete) {
    Delete(request);
  } else if (request.kind == SessionRequest::Kind::kTimer) {
    HandleTimer(request);
  } else if (binding_->planner() == nullptr) {
    Reject(request, binding_->layout_error());
  } else {
    AddPendingReply(std::move(request.requester), v1::REASON_IMPROVED);
  }
}

bool SessionState::IsSmallUpdate(const SessionRequest& request) const {
  constexpr size_t kMaxInlineLocations = 16;
  constexpr size_t kMaxInlineChanges = 256;
  constexpr uint64_t kMaxInlineCells = 16'384;
  const Trip& trip = request.trip;
  if (request.kind != SessionRequest::Kind::kUpdate || !binding_ ||
      !binding_->planner() ||
      (!request.map.empty() && request.map != binding_->map()->name()) ||
      trip.options ||
      trip.goals.size() + trip.via.size() > kMaxInlineLocations ||
      trip.changes.size() > kMaxInlineChanges) {
    return false;
  }
  uint64_t cells = 0;
  for (const Change& change : trip.changes) {
    if (std::holds_alternative<Area>(change.target)) return false;
    if (const auto* rect = std::get_if<CellRect>(&change.target)) {
      cells += std::min(kMaxInlineCells, uint64_t{rect->width} * rect->height);
    }
  }
  return cells < kMaxInlineCells;
}

// On success, `request` has been moved from.
absl::Status SessionState::Update(SessionRequest& request) {
  if (!binding_ || !binding_->planner() ||
      (!request.map.empty() && request.map != binding_->map()->name())) {
    return ReplaceBinding(request);
  }
  const Trip& update = request.trip;
  // The timer may be late, and a new change must not join an expired layer.
  if (request.kind == SessionRequest::Kind::kUpdate &&
      !update.changes.empty() &&
      binding_->RemoveExpiredLayers(GetArrivalTime(request))) {
    search_.RequestPush();
  }
  if (!update.goals.empty() && !update.commitment &&
      binding_->trip(/*with_changes=*/false).commitment_lifted) {
    subscribers_.RetainLiftedFlag();
  }
  const bool streamed = request.requester.ticket.stream() != nullptr;
  if (!record_.MustStore(update, streamed)) {
    REPLAN_RETURN_IF_ERROR(binding_->Update(update));
    if (update.position) record_.MarkPositionDirty();
    FinishUpdate(request);
    return absl::OkStatus();
  }
  REPLAN_ASSIGN_OR_RETURN(SessionImage image, binding_->PrepareUpdate(update));
  image.sequence = GetSequenceAfter(request);
  record_.Append(*binding_, image, update.changes, streamed,
                 host_.MakeStoreCallback());
  storing_ =
      std::make_unique<AcceptedRequest>(AcceptedRequest{std::move(request)});
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<PlannerBinding>> SessionState::CreateBinding(
    const SessionRequest& request) {
  if (!binding_ && request.map.empty())
    return MakeMissingSessionError(name_, request);
  if (binding_ &&
      (request.map.empty() || request.map == binding_->map()->name())) {
    return binding_->Repair(request.trip, host_.AsMapObserver());
  }
  REPLAN_ASSIGN_OR_RETURN(auto map, maps_.Find(request.map));
  Trip trip = request.trip;
  if (binding_ && !trip.options) {
    trip.options = binding_->trip(/*with_changes=*/false).options;
  }
  return PlannerBinding::Create(std::move(map), trip, host_.AsMapObserver());
}

// Creates the session, moves it to another map, or repairs a binding that has
// no planner.
absl::Status SessionState::ReplaceBinding(SessionRequest& request) {
  auto binding = CreateBinding(request);
  REPLAN_RETURN_IF_ERROR(binding.status());
  if (!runtime_.journal.durable()) {
    SetBinding(*std::move(binding));
    FinishUpdate(request);
    return absl::OkStatus();
  }
  record_.Put(**binding, request.requester.sequence,
              request.requester.ticket.stream() != nullptr,
              host_.MakeStoreCallback());
  storing_ = std::make_unique<AcceptedRequest>(
      AcceptedRequest{std::move(request), *std::move(binding)});
  return absl::OkStatus();
}

std::optional<SessionRequest> SessionState::HandleStoreResult(
    const SessionRecord::Result& result) {
  if (std::exchange(validating_, false)) {
    validation_status_ = result.ok() ? Reload(*result) : result.status();
    return std::nullopt;
  }
  std::unique_ptr<AcceptedRequest> accepted = std::move(storing_);
  SessionRequest& request = accepted->request;
  record_.FinishWrite(result.ok());
  if (absl::IsAborted(result.status())) {
    InvalidateCache();
    return std::move(request);
  }
  if (result.ok()) {
    Apply(*accepted);
  } else {
    Reject(request, result.status());
  }
  return std::nullopt;
}

void SessionState::Apply(AcceptedRequest& accepted) {
  SessionRequest& request = accepted.request;
  if (request.kind == SessionRequest::Kind::kDelete)
    return FinishDelete(request);
  if (accepted.binding) {
    SetBinding(std::move(accepted.binding));
  } else {
    binding_->CommitUpdate(request.trip);
  }
  FinishUpdate(request);
}

uint64_t SessionState::GetSequenceAfter(const SessionRequest& request) const {
  return request.kind == SessionRequest::Kind::kUpdate
             ? request.requester.sequence
             : sequence_;
}

void SessionState::FinishUpdate(SessionRequest& request) {
  sequence_ = GetSequenceAfter(request);
  if (request.trip.options)
    search_.set_budget(request.trip.options->time_budget);
  if (!request.trip.changes.empty()) ScheduleTimer();
  if (request.trip.commitment) subscribers_.DropLiftedFlag();
  AddPendingReply(std::move(request.requester),
                  request.kind == SessionRequest::Kind::kUpdate
                      ? v1::REASON_UPDATE
                      : v1::REASON_COSTS_CHANGED);
}

void SessionState::AddPendingReply(Requester requester, v1::Reason reason) {
  search_.RequestRoute(reason, requester.call);
  subscribers_.Add(std::move(requester));
}

void SessionState::Delete(SessionRequest& request) {
  if (!runtime_.journal.durable()) return FinishDelete(request);
  record_.Delete(host_.MakeStoreCallback());
  storing_ =
      std::make_unique<AcceptedRequest>(AcceptedRequest{std::move(request)});
}

// The stream is not notified, because a client requested the deletion.
void SessionState::FinishDelete(const SessionRequest& request) {
  subscribers_.DetachStream();
  ResetSession(absl::NotFoundError(
      absl::StrCat("the session ", QuoteText(name_), " was deleted")));
  if (request.requester.reply)
    request.requester.reply(v1::GetSessionResponse());
}

void SessionState::HandleTimer(SessionRequest& request) {
  if (IsIdleExpired()) {
    if (shared()) {
      // Drops only the cached copy; a later request fetches the session again.
      InvalidateCache();
      return FinishDelete(request);
    }
    Log(Severity::kInfo, "deleting the idle session ", QuoteText(name_));
    request.kind = SessionRequest::Kind::kDelete;
    return Delete(request);
  }
  if (binding_->awaits_capacity()) {
    return binding_->RetryCapacity() ? PublishPlannerChange() : ScheduleTimer();
  }
  const Planner* const planner = binding_->planner();
  if (planner == nullptr) return;
  request.trip.changes = planner->ListExpiredChanges(GetArrivalTime(request));
  if (request.trip.changes.empty()) return ScheduleTimer();
  if (auto status = Update(request); !status.ok()) Reject(request, status);
}

void SessionState::ScheduleTimer(bool after_failure) {
  if (binding_ && binding_->awaits_capacity()) {
    return timer_.Set(Clock::now() + kCapacityRetryInterval,
                      host_.MakeTimerCallback());
  }
  const Planner* planner = binding_ ? binding_->planner() : nullptr;
  const auto expiry =
      planner != nullptr ? planner->GetNextExpiry() : std::nullopt;
  if (!expiry) return timer_.Cancel();
  timer_.Set(GetExpiryCheckTime(*expiry, after_failure),
             host_.MakeTimerCallback());
}

void SessionState::Reject(const SessionRequest& request,
                          const absl::Status& status) {
  if (request.kind == SessionRequest::Kind::kTimer)
    ScheduleTimer(/*after_failure=*/true);
  // Its client then resends the update, perhaps to a healthy replica. No
  // replica can help if the database rejects writes, and pushes must continue.
  const Journal& journal = runtime_.journal;
  if (const auto& stream = request.requester.ticket.stream();
      stream && shared() && absl::IsUnavailable(status) &&
      (journal.health().ok() || !journal.readiness().ok())) {
    stream->Abort(status);
  }
  request.requester.Reject(name_, status, runtime_.metrics);
}

void SessionState::SetBinding(std::unique_ptr<PlannerBinding> binding) {
  binding_ = std::move(binding);
  OnPlannerReplaced();
}

void SessionState::OnPlannerReplaced() {
  const auto options = binding_->trip(/*with_changes=*/false).options;
  search_.set_budget(options ? options->time_budget : std::nullopt);
  search_.StopImproving();
  search_.ClearPublishedRoutes();
  subscribers_.ClearSentRoute();
  memory_.Set(0);
  ScheduleTimer();
  host_.OnMapAssigned(binding_->map()->name());
}

void SessionState::ResetSession(const absl::Status& cause) {
  binding_.reset();
  record_.ResetStoredVersion();
  search_.Cancel();
  timer_.Cancel();
  memory_.Set(0);
  notes_.clear();
  host_.OnMapAssigned("");
  subscribers_.PublishError(cause, sequence_);
  subscribers_.DropLiftedFlag();
  subscribers_.DetachStream();
}

void SessionState::Sync() {
  if (binding_ && binding_->Sync()) search_.RequestPush();
}

void SessionState::MigrateToLayout() {
  if (!binding_ || !binding_->has_stale_layout()) return;
  search_.Interrupt();
  notes_.clear();
  if (!binding_->MigrateToLayout(notes_)) {
    return ResetSession(absl::NotFoundError(
        absl::StrCat("the map ", QuoteText(binding_->map()->name()),
                     " was deleted, and this session with it")));
  }
  // The stored position may be one that the new layout lacks.
  Flush();
  PublishPlannerChange();
  if (const absl::Status& layout_error = binding_->layout_error();
      !layout_error.ok()) {
    notes_.emplace_back(layout_error.message());
  }
}

void SessionState::PublishPlannerChange() {
  OnPlannerReplaced();
  if (binding_->planner() != nullptr) return search_.RequestPush();
  search_.Cancel();
  subscribers_.PublishError(binding_->layout_error(), sequence_);
}

std::vector<std::string> SessionState::TakeNotes() {
  return PrefixSessionNotes(name_, std::exchange(notes_, {}));
}

void SessionState::Search(Clock::time_point pause_at) {
  if (!binding_ || binding_->planner() == nullptr) return;
  search_.Run(*binding_, sequence_, pause_at);
  memory_.Set(binding_->planner()->GetSearchStateBytes());
  last_search_.store(pause_at, std::memory_order_relaxed);
}

void SessionState::Flush() {
  if (!binding_ || storing()) return;
  if (!shared()) return record_.Flush(*binding_, sequence_);
  record_.UpdateLastUseTime(subscribers_.has_stream() ? Clock::now()
                                                      : last_use_);
}

void SessionState::DropSearchState() {
  if (!binding_ || binding_->planner() == nullptr || search_.running()) return;
  search_.StopImproving();
  binding_->planner()->DropSearchState();
  memory_.Set(binding_->planner()->GetSearchStateBytes());
  runtime_.metrics.Count(Metrics::Counter::kEvictions);
}

bool SessionState::IsIdleExpired() {
  const Clock::time_point now = Clock::now();
  if (subscribers_.has_stream()) last_use_ = now;
  const Clock::duration idle = now - last_use_;
  return idle > FromSeconds(runtime_.config.session_idle_seconds) ||
         (shared() && idle > kCachedSessionTtl);
}

}  // namespace replan::server

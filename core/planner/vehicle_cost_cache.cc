#include "core/planner/vehicle_cost_cache.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/costs/graph_field.h"

namespace replan {
namespace {

// Landmarks for more would take over a gibibyte for each kind of vehicle.
constexpr NodeId kMaxLandmarkNodes = 1 << 25;
// Keeps recurring memory pressure from causing continuous rebuilds.
constexpr std::chrono::seconds kRebuildDelay{5};

thread_local bool is_non_blocking_thread = false;

}  // namespace

struct VehicleCostCache::Heuristics {
  explicit Heuristics(MemoryBudget& budget)
      : reservation(budget, MemoryUse::kHeuristics) {}

  // Written under `mutex_` once they are published.
  MemoryBudget::Reservation reservation;
  std::shared_ptr<Landmarks> landmarks;
};

VehicleCostCache::NonBlockingScope::NonBlockingScope() {
  is_non_blocking_thread = true;
}
VehicleCostCache::NonBlockingScope::~NonBlockingScope() {
  is_non_blocking_thread = false;
}
bool VehicleCostCache::NonBlockingScope::IsActive() {
  return is_non_blocking_thread;
}

VehicleCostCache::VehicleCostCache(
    const VehicleCostContext& context, VehicleKind kind,
    std::shared_ptr<MemoryBudget::Reservation> field_reservation)
    : context_(context),
      kind_(kind),
      field_reservation_(std::move(field_reservation)) {}

std::shared_ptr<const Snapshot> VehicleCostCache::GetLatestSnapshot() {
  if (auto snapshot = GetCurrentSnapshot()) return snapshot;
  return RefreshSnapshot();
}

std::shared_ptr<const Snapshot> VehicleCostCache::GetCurrentSnapshot() const {
  const std::lock_guard lock(mutex_);
  if (latest_ == nullptr || is_non_blocking_thread) return latest_;
  const bool is_current =
      latest_->revision == context_.base_costs.latest().revision &&
      latest_->landmark_heuristic.landmarks().get() ==
          (heuristics_ ? heuristics_->landmarks.get() : nullptr);
  return is_current ? latest_ : nullptr;
}

std::shared_ptr<const Snapshot> VehicleCostCache::RefreshSnapshot() {
  std::unique_lock build_lock(build_mutex_);
  if (auto snapshot = GetCurrentSnapshot()) return snapshot;
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Snapshot> last = latest_;
  // It keeps the reservation alive too.
  std::shared_ptr<const Landmarks> landmarks;
  if (heuristics_) landmarks = {heuristics_, heuristics_->landmarks.get()};
  lock.unlock();

  std::shared_ptr<const Snapshot> next = BuildSnapshot(last, landmarks);
  const bool weakened =
      landmarks != nullptr && next->landmark_heuristic.weak() &&
      (last->landmark_heuristic.landmarks() != landmarks ||
       std::ranges::any_of(next->delta, &PageDelta::decreased));
  lock.lock();
  latest_ = next;
  const bool is_new_request =
      weakened && request_count_++ == served_request_count_;
  lock.unlock();
  build_lock.unlock();
  if (is_new_request && context_.on_unprepared) context_.on_unprepared();
  return next;
}

std::shared_ptr<const Snapshot> VehicleCostCache::BuildSnapshot(
    std::shared_ptr<const Snapshot> last,
    const std::shared_ptr<const Landmarks>& landmarks) {
  const bool is_default_kind = field_reservation_ == nullptr;
  if (last == nullptr) {
    const std::shared_ptr<const Field>& unchanged_field =
        context_.base_costs.unchanged_field();
    reference_field_ = is_default_kind
                           ? unchanged_field
                           : unchanged_field->BuildForVehicleKind(kind_);
    last = std::make_shared<Snapshot>(
        Snapshot{0, unchanged_field, reference_field_});
    if (!is_default_kind) {
      reference_bytes_ =
          reference_field_->CountBytesNotSharedWith(*unchanged_field);
      field_reservation_->Set(reference_bytes_);
    }
  }
  BaseCostPublisher::Version version = context_.base_costs.latest();
  auto next = std::make_shared<Snapshot>(Snapshot{
      version.revision, std::move(version.field), last->field,
      last->landmark_heuristic, last->serial + 1, Delta(), field_reservation_});
  Delta base_delta;
  next->base_field->Diff(*last->base_field, base_delta);
  if (is_default_kind) {
    next->field = next->base_field;
    next->delta = std::move(base_delta);
  } else if (!base_delta.empty()) {
    std::unique_ptr<Field> field = last->field->Clone();
    field->ApplyBaseDelta(*next->base_field, base_delta, next->delta);
    field->ShareEqualPages(*reference_field_, next->delta, false);
    next->field = std::move(field);
    UpdateFieldReservation(*next);
  }
  next->landmark_heuristic.Update(landmarks, *next->field, next->delta);
  return next;
}

void VehicleCostCache::UpdateFieldReservation(const Snapshot& snapshot) {
  // Counting takes time in proportion to all changes in force, so it waits
  // until the new ones are a fraction of those.
  constexpr size_t kMinPageCount = 64;
  constexpr size_t kChargedBytesPerNewPage = 16 << 10;
  uncounted_page_count_ += snapshot.delta.size();
  if (uncounted_page_count_ <
      kMinPageCount + (field_reservation_->bytes() - reference_bytes_) /
                          kChargedBytesPerNewPage) {
    return;
  }
  uncounted_page_count_ = 0;
  if (field_reservation_->TrySet(
          reference_bytes_ +
          snapshot.field->CountBytesNotSharedWith(*reference_field_))) {
    return;
  }
  // A change cannot be refused, so free the pages that it has replaced.
  reference_field_ = snapshot.field;
  reference_bytes_ = reference_field_->CountBytesNotSharedWith(
      *context_.base_costs.unchanged_field());
  field_reservation_->Set(reference_bytes_);
}

bool VehicleCostCache::prepared() const {
  const std::lock_guard lock(mutex_);
  return served_request_count_ == request_count_ && !needs_hierarchy_;
}

bool VehicleCostCache::needs_landmarks() const {
  const std::lock_guard lock(mutex_);
  return served_request_count_ != request_count_;
}

void VehicleCostCache::PrepareLandmarks(bool is_active,
                                        const std::atomic<bool>* cancel) {
  if (!needs_landmarks()) return;
  GetLatestSnapshot();
  std::unique_lock build_lock(build_mutex_);
  const std::shared_ptr<const Field> reference_field = reference_field_;
  // Read together: a later request is for a later snapshot.
  std::unique_lock lock(mutex_);
  const uint64_t request_count = request_count_;
  std::shared_ptr<const Field> field = latest_->field;
  std::shared_ptr<const Field> old_floor;
  if (heuristics_) old_floor = heuristics_->landmarks->shared_floor();
  lock.unlock();
  build_lock.unlock();

  if (context_.base_costs.map().node_limit() <= kMaxLandmarkNodes) {
    // The floor never increases, so a door that opens repeatedly costs one
    // build.
    std::shared_ptr<Field> floor =
        (old_floor ? old_floor : reference_field)->Clone();
    floor->LowerTo(*std::exchange(field, nullptr));
    Delta lowered;
    if (old_floor) floor->Diff(*old_floor, lowered);
    if (old_floor == nullptr || !lowered.empty()) {
      const size_t floor_bytes =
          floor->CountBytesNotSharedWith(*reference_field);
      auto heuristics =
          BuildLandmarks(std::move(floor), floor_bytes, is_active, cancel);
      if (cancel != nullptr && *cancel) return;
      // Outdated landmarks are dropped even if the new ones did not fit beside
      // them, which frees memory for the retry.
      ReplaceHeuristics(std::move(heuristics));
    }
  }
  GetLatestSnapshot();
  lock.lock();
  served_request_count_ = request_count;
  const bool has_newer_request = request_count_ != request_count;
  lock.unlock();
  if (has_newer_request && context_.on_unprepared) context_.on_unprepared();
}

bool VehicleCostCache::EvictForBuild(BuildSize size, bool is_active) const {
  MemoryBudget& budget = *context_.budget;
  const size_t peak_bytes = size.result_bytes + size.workspace_bytes;
  const auto has_room = [&] {
    return budget.HasRoomFor(MemoryUse::kHeuristics, size.result_bytes) &&
           budget.HasRoomFor(MemoryUse::kTransient, peak_bytes);
  };
  const bool can_fit = size.result_bytes <= budget.GetHeuristicLimit() &&
                       peak_bytes <= budget.GetFieldLimit();
  return is_active && can_fit
             ? budget.EvictUntil(EvictionLevel::kInactive, has_room)
             : has_room();
}

void VehicleCostCache::SkipBuild(BuildSize size) {
  const std::lock_guard lock(mutex_);
  skipped_build_ = size;
}

std::shared_ptr<VehicleCostCache::Heuristics> VehicleCostCache::BuildLandmarks(
    std::shared_ptr<const Field> floor, size_t floor_bytes, bool is_active,
    const std::atomic<bool>* cancel) {
  const Map& map = context_.base_costs.map();
  const BuildSize size{Landmarks::CountBytes(map) + floor_bytes,
                       Landmarks::CountWorkspaceBytes(map)};
  auto heuristics = std::make_shared<Heuristics>(*context_.budget);
  MemoryBudget::Reservation workspace(*context_.budget, MemoryUse::kTransient);
  if (EvictForBuild(size, is_active) &&
      heuristics->reservation.TrySet(size.result_bytes) &&
      workspace.TrySet(size.workspace_bytes)) {
    heuristics->landmarks = Landmarks::Build(map, std::move(floor), cancel);
    if (heuristics->landmarks != nullptr) return heuristics;
  }
  SkipBuild(size);
  return nullptr;
}

size_t VehicleCostCache::ReplaceHeuristics(
    std::shared_ptr<Heuristics> heuristics) {
  std::unique_lock lock(mutex_);
  if (heuristics) skipped_build_.reset();
  needs_hierarchy_ = heuristics && context_.base_costs.map().graph_spec();
  std::swap(heuristics_, heuristics);
  if (heuristics == nullptr) return 0;
  const size_t bytes = heuristics->reservation.bytes();
  heuristics->reservation.ChangeUse(MemoryUse::kTransient);
  lock.unlock();
  // Smaller ones can wait for each planner's next update.
  if (bytes > context_.budget->cap() / 1024 && context_.on_landmarks_dropped) {
    context_.on_landmarks_dropped();
  }
  return bytes;
}

void VehicleCostCache::PrepareHierarchy(bool is_active,
                                        const std::function<bool()>& stop) {
  std::unique_lock lock(mutex_);
  if (!needs_hierarchy_) return;
  const std::shared_ptr<Heuristics> heuristics = heuristics_;
  lock.unlock();

  MemoryBudget::Reservation workspace(*context_.budget, MemoryUse::kTransient);
  bool stopped = false;
  std::optional<BuildSize> skipped;
  auto hierarchy = Hierarchy::Build(
      AsGraph(heuristics->landmarks->floor()), [&](size_t peak_bytes) {
        if (peak_bytes > workspace.bytes()) {
          const size_t bytes = peak_bytes + peak_bytes / 8;
          if (!EvictForBuild({0, bytes - workspace.bytes()}, is_active) ||
              !workspace.TrySet(bytes)) {
            // Its final size is unknown, so a retry needs more than this.
            skipped = {0, bytes + bytes / 2};
            return true;
          }
        }
        return stopped = stop();
      });
  if (stopped) return;
  const BuildSize size{hierarchy ? hierarchy->bytes() : 0, workspace.bytes()};
  workspace.Set(0);
  if (hierarchy) EvictForBuild({size.result_bytes, 0}, is_active);

  lock.lock();
  if (heuristics_ != heuristics) return;
  needs_hierarchy_ = false;
  MemoryBudget::Reservation& reservation = heuristics->reservation;
  if (reservation.TrySet(reservation.bytes() + size.result_bytes)) {
    heuristics->landmarks->SetHierarchy(std::move(hierarchy));
    skipped_build_ = skipped;
  } else {
    skipped_build_ = size;
  }
}

bool VehicleCostCache::DropHeuristics() {
  if (ReplaceHeuristics(nullptr) == 0) return false;
  const Map& map = context_.base_costs.map();
  std::unique_lock lock(mutex_);
  skipped_build_ = {Landmarks::CountBytes(map),
                    Landmarks::CountWorkspaceBytes(map)};
  retry_after_ = Clock::now() + kRebuildDelay;
  // The newest snapshot references them too, and the kind may stay unused.
  const std::unique_lock build_lock(build_mutex_, std::try_to_lock);
  if (!build_lock) return true;
  auto snapshot = std::make_shared<Snapshot>(Snapshot{
      latest_->revision, latest_->base_field, latest_->field,
      LandmarkHeuristic(), latest_->serial + 1, Delta(), field_reservation_});
  const auto last = std::exchange(latest_, std::move(snapshot));
  lock.unlock();
  return true;
}

void VehicleCostCache::RetryBuild(bool is_active) {
  std::unique_lock lock(mutex_);
  if (!skipped_build_ || Clock::now() < retry_after_) return;
  const BuildSize size = *skipped_build_;
  lock.unlock();
  if (!EvictForBuild(size, is_active)) return;
  lock.lock();
  skipped_build_.reset();
  if (heuristics_ == nullptr) {
    ++request_count_;
  } else {
    needs_hierarchy_ = context_.base_costs.map().graph_spec() != nullptr &&
                       heuristics_->landmarks->hierarchy() == nullptr;
  }
  lock.unlock();
  if (context_.on_unprepared) context_.on_unprepared();
}

}  // namespace replan

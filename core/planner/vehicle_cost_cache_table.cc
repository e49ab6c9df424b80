#include "core/planner/vehicle_cost_cache_table.h"

#include <algorithm>
#include <chrono>
#include <ranges>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "core/costs/field_size.h"
#include "core/model/limits.h"

namespace replan {
namespace {

// How long a kind counts as active after its last use.
constexpr std::chrono::minutes kActiveDuration{1};

absl::Status MakeFieldLimitError(const MemoryBudget& budget, size_t bytes) {
  constexpr double kBytesPerMib = 1 << 20;
  return absl::ResourceExhaustedError(absl::StrFormat(
      "the cost field for this kind of vehicle needs %.1f MiB, and the kinds "
      "in use hold %.1f of the %.1f MiB that --search-memory-mb allows for "
      "fields; raise it, or give similar vehicles the same size and speed",
      static_cast<double>(bytes) / kBytesPerMib,
      static_cast<double>(budget.GetBytes(MemoryUse::kFields)) / kBytesPerMib,
      static_cast<double>(budget.GetFieldLimit()) / kBytesPerMib));
}

}  // namespace

VehicleCostCacheTable::VehicleCostCacheTable(
    const BaseCostPublisher& base_costs, std::function<void()> on_unprepared)
    : context_{base_costs, std::move(on_unprepared)} {
  kinds_.push_back(
      {std::make_shared<VehicleCostCache>(context_, VehicleKind(), nullptr),
       Clock::time_point::min()});
  default_kind_ = kinds_.back().cache.get();
}

void VehicleCostCacheTable::SetBudget(
    MemoryBudget& budget, const std::shared_ptr<void>& owner,
    std::function<void()> on_landmarks_dropped) {
  context_.budget = &budget;
  context_.on_landmarks_dropped = std::move(on_landmarks_dropped);
  budget.AddCache(std::shared_ptr<MemoryBudget::Cache>(owner, this));
}

// Checks immediately whether the default kind's landmarks are still valid.
void VehicleCostCacheTable::OnBaseCostsChanged() {
  default_kind_->GetLatestSnapshot();
}

bool VehicleCostCacheTable::IsHeldByPlanner(const Entry& entry) {
  return entry.cache.use_count() > 1 + entry.visitor_count;
}

void VehicleCostCacheTable::ForEachKind(
    const std::function<void(VehicleCostCache&, bool)>& visit) {
  std::unique_lock lock(kinds_mutex_);
  std::vector<VehicleKind> kinds;
  for (const Entry& entry : std::views::reverse(kinds_)) {
    kinds.push_back(entry.cache->kind());
  }
  const auto get_kind = [](const Entry& entry) { return entry.cache->kind(); };
  for (const VehicleKind& kind : kinds) {
    const auto entry = std::ranges::find(kinds_, kind, get_kind);
    if (entry == kinds_.end()) continue;
    const Clock::time_point now = Clock::now();
    if (IsHeldByPlanner(*entry)) entry->active_until = now + kActiveDuration;
    const bool is_active = now < entry->active_until;
    const std::shared_ptr<VehicleCostCache> cache = entry->cache;
    ++entry->visitor_count;
    lock.unlock();
    visit(*cache, is_active);
    lock.lock();
    --std::ranges::find(kinds_, cache, &Entry::cache)->visitor_count;
  }
}

void VehicleCostCacheTable::Prepare(const std::atomic<bool>* cancel) {
  const std::lock_guard lock(prepare_mutex_);
  const auto cancelled = [&] { return cancel != nullptr && *cancel; };
  ForEachKind([&](VehicleCostCache& cache, bool is_active) {
    if (!cancelled()) cache.PrepareLandmarks(is_active, cancel);
  });
  ForEachKind([&](VehicleCostCache& cache, bool is_active) {
    // Landmarks that became stale meanwhile have priority, and on_unprepared
    // has already been called for them.
    const auto stop = [&] { return cancelled() || cache.needs_landmarks(); };
    if (!stop()) cache.PrepareHierarchy(is_active, stop);
  });
}

bool VehicleCostCacheTable::prepared() const {
  const std::lock_guard lock(kinds_mutex_);
  return std::ranges::all_of(kinds_, &VehicleCostCache::prepared,
                             &Entry::cache);
}

std::shared_ptr<VehicleCostCache> VehicleCostCacheTable::FindAndMarkUsed(
    const VehicleKind& kind) {
  const auto found = std::ranges::find_if(
      kinds_, [&](const Entry& entry) { return entry.cache->kind() == kind; });
  if (found == kinds_.end()) return nullptr;
  found->active_until = Clock::now() + kActiveDuration;
  std::rotate(found, found + 1, kinds_.end());
  return kinds_.back().cache;
}

std::shared_ptr<VehicleCostCache> VehicleCostCacheTable::RemoveUnreferencedKind(
    Clock::time_point active_at) {
  const auto found = std::ranges::find_if(kinds_, [&](const Entry& entry) {
    return entry.cache.use_count() == 1 && entry.cache.get() != default_kind_ &&
           entry.active_until <= active_at;
  });
  if (found == kinds_.end()) return nullptr;
  std::shared_ptr<VehicleCostCache> cache = std::move(found->cache);
  kinds_.erase(found);
  return cache;
}

absl::StatusOr<std::shared_ptr<VehicleCostCache>>
VehicleCostCacheTable::GetCostCache(const std::optional<Vehicle>& vehicle) {
  const absl::StatusOr<VehicleKind> kind =
      vehicle ? context_.base_costs.map().GetVehicleKind(*vehicle)
              : VehicleKind();
  if (!kind.ok()) return AddErrorContext(kind.status(), "vehicle");
  {
    const std::lock_guard lock(kinds_mutex_);
    if (auto cache = FindAndMarkUsed(*kind)) return cache;
  }
  return AddKind(*kind);
}

absl::StatusOr<std::shared_ptr<VehicleCostCache>>
VehicleCostCacheTable::AddKind(const VehicleKind& kind) {
  std::unique_lock add_lock(add_mutex_);
  std::unique_lock lock(kinds_mutex_);
  if (auto cache = FindAndMarkUsed(kind)) return cache;
  std::shared_ptr<VehicleCostCache> evicted;
  if (kinds_.size() > limits::kVehicleKinds) {
    evicted = RemoveUnreferencedKind(kNoDeadline);
    if (evicted == nullptr) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the map is at its limit of ", limits::kVehicleKinds,
                       " kinds of vehicle in use; give similar vehicles the "
                       "same size and speed"));
    }
  }
  lock.unlock();
  evicted.reset();

  MemoryBudget& budget = *context_.budget;
  auto reservation =
      std::make_shared<MemoryBudget::Reservation>(budget, MemoryUse::kFields);
  if (&budget != &MemoryBudget::GetUnlimited()) {
    const size_t bytes = EstimateFieldBytes(context_.base_costs.map(), kind);
    const auto reserve = [&] { return reservation->TrySet(bytes); };
    if (bytes > budget.GetFieldLimit() ||
        !(budget.EvictUntil(EvictionLevel::kInactive, reserve) ||
          budget.EvictUntil(EvictionLevel::kUnreferenced, reserve))) {
      return MakeFieldLimitError(budget, bytes);
    }
    budget.EvictHeuristics(budget.GetFieldLimit());
  }
  auto cache = std::make_shared<VehicleCostCache>(context_, kind,
                                                  std::move(reservation));
  lock.lock();
  kinds_.push_back({cache, Clock::now() + kActiveDuration});
  lock.unlock();
  add_lock.unlock();
  if (context_.on_unprepared) context_.on_unprepared();
  return cache;
}

bool VehicleCostCacheTable::EvictOne(EvictionLevel level) {
  if (level != EvictionLevel::kHeuristics) {
    std::unique_lock lock(kinds_mutex_);
    const std::shared_ptr<VehicleCostCache> evicted = RemoveUnreferencedKind(
        level == EvictionLevel::kInactive ? Clock::now() : kNoDeadline);
    lock.unlock();
    if (evicted != nullptr) return true;
    if (level == EvictionLevel::kUnreferenced) return false;
  }
  bool dropped = false;
  ForEachKind([&](VehicleCostCache& cache, bool is_active) {
    dropped = dropped || ((level == EvictionLevel::kHeuristics || !is_active) &&
                          cache.DropHeuristics());
  });
  return dropped;
}

void VehicleCostCacheTable::RetryBuilds() {
  ForEachKind(&VehicleCostCache::RetryBuild);
}

}  // namespace replan

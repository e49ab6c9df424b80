#include "core/base/memory_budget.h"

#include <algorithm>
#include <utility>

#include "core/base/recycled.h"

namespace replan {

bool MemoryBudget::Reservation::TrySet(size_t bytes) {
  const std::lock_guard lock(budget_.mutex_);
  if (bytes > bytes_ && !budget_.HasRoomFor(use_, bytes - bytes_)) return false;
  Set(bytes);
  return true;
}

void MemoryBudget::Reservation::ChangeUse(MemoryUse use) {
  budget_.Add(std::exchange(use_, use), -bytes());
  budget_.Add(use_, bytes());
}

MemoryBudget& MemoryBudget::GetUnlimited() {
  static auto* const budget = new MemoryBudget(SIZE_MAX);
  return *budget;
}

void MemoryBudget::Add(MemoryUse use, size_t bytes) {
  bytes_[static_cast<size_t>(use)] += bytes;
  if (const size_t total = GetTotalBytes(); total > peak_bytes_) {
    peak_bytes_ = total;
  }
}

size_t MemoryBudget::GetTotalBytes() const {
  size_t total = RecycledBuffers::GetBytes();
  for (const std::atomic<size_t>& bytes : bytes_) total += bytes;
  return total;
}

size_t MemoryBudget::GetSearchLimit() const {
  const size_t other_bytes =
      GetBytes(MemoryUse::kFields) + GetBytes(MemoryUse::kHeuristics) +
      GetBytes(MemoryUse::kTransient) + RecycledBuffers::GetBytes();
  return std::max(cap_ - std::min(cap_, other_bytes), cap_ / 16);
}

bool MemoryBudget::HasRoomFor(MemoryUse use, size_t bytes) const {
  size_t total = bytes + GetBytes(MemoryUse::kFields);
  if (use == MemoryUse::kFields) return total <= GetFieldLimit();
  total += GetBytes(MemoryUse::kHeuristics);
  if (use == MemoryUse::kHeuristics && total > GetHeuristicLimit()) {
    return false;
  }
  total += GetBytes(MemoryUse::kTransient);
  return total <= GetFieldLimit() && running_search_bytes_ <= cap_ - total;
}

void MemoryBudget::AddCache(std::weak_ptr<Cache> cache) {
  const std::lock_guard lock(mutex_);
  std::erase_if(caches_, [](const auto& other) { return other.expired(); });
  caches_.push_back(std::move(cache));
}

std::vector<std::shared_ptr<MemoryBudget::Cache>> MemoryBudget::ListCaches() {
  std::vector<std::shared_ptr<Cache>> caches;
  const std::lock_guard lock(mutex_);
  for (const std::weak_ptr<Cache>& weak : caches_) {
    if (auto cache = weak.lock()) caches.push_back(std::move(cache));
  }
  return caches;
}

bool MemoryBudget::EvictUntil(EvictionLevel level,
                              absl::FunctionRef<bool()> is_satisfied) {
  if (is_satisfied()) return true;
  for (const std::shared_ptr<Cache>& cache : ListCaches()) {
    while (cache->EvictOne(level)) {
      if (is_satisfied()) return true;
    }
  }
  return false;
}

bool MemoryBudget::EvictHeuristics(size_t max_bytes) {
  const size_t old_bytes = GetBytes(MemoryUse::kHeuristics);
  const auto is_satisfied = [&] {
    const size_t bytes = GetBytes(MemoryUse::kHeuristics);
    return bytes == 0 || bytes + GetBytes(MemoryUse::kFields) <= max_bytes;
  };
  if (!EvictUntil(EvictionLevel::kInactive, is_satisfied)) {
    EvictUntil(EvictionLevel::kHeuristics, is_satisfied);
  }
  return GetBytes(MemoryUse::kHeuristics) < old_bytes;
}

void MemoryBudget::Rebalance() {
  EvictUntil(EvictionLevel::kUnreferenced,
             [this] { return HasRoomFor(MemoryUse::kFields, 0); });
  EvictHeuristics(GetFieldLimit());
  for (const std::shared_ptr<Cache>& cache : ListCaches()) cache->RetryBuilds();
}

}  // namespace replan

#ifndef REPLAN_SERVER_BASE_SEARCH_MEMORY_H_
#define REPLAN_SERVER_BASE_SEARCH_MEMORY_H_

#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <set>
#include <utility>

#include "core/base/clock.h"
#include "core/base/memory_budget.h"

namespace replan::server {

// The server's budget, --search-memory-mb. Thread-safe.
class SearchMemory : public MemoryBudget {
 public:
  // One search's reservation.
  using Share = Reservation;

  // Also limits the process's recycled buffers.
  explicit SearchMemory(size_t cap);

  // Bytes of search state.
  size_t used() const { return GetBytes(MemoryUse::kSearch); }

  // `evict` schedules the eviction of idle sessions' search state. Set it
  // before any search runs.
  void SetEvictionCallback(std::function<void()> evict) {
    evict_ = std::move(evict);
  }
  void EvictIfOverCap() const {
    if (over_cap() && evict_) evict_();
  }

  // After a burst of allocation, returns freed memory to the operating system.
  // The allocator would retain it.
  void TrimHeap();

 private:
  friend class SearchThrottle;

  // A search moves between threads, and the allocator does not reuse what one
  // thread's arena has freed for another's. So this trims the arenas each time
  // that searches have allocated half of the cap.
  void RecordSearchGrowth(size_t bytes);

  std::atomic<size_t> growth_since_trim_ = 0;
  std::function<void()> evict_;
  std::mutex large_searches_mutex_;
  // The large searches in progress, by deadline and then by address.
  std::set<std::pair<Clock::time_point, const void*>> large_searches_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_BASE_SEARCH_MEMORY_H_

#ifndef REPLAN_CORE_BASE_MEMORY_BUDGET_H_
#define REPLAN_CORE_BASE_MEMORY_BUDGET_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"

namespace replan {

enum class MemoryUse : uint8_t {
  kSearch,
  // The costs of each vehicle kind, which planning requires.
  kFields,
  // Landmarks and hierarchies, which only make planning faster.
  kHeuristics,
  // The workspace of a heuristic's build, and dropped heuristics that a planner
  // still references.
  kTransient,
};

// What a cache may evict, in order of increasing impact.
enum class EvictionLevel : uint8_t {
  // Entries that no request has used recently.
  kInactive,
  // The fields and heuristics of a kind that no planner references.
  kUnreferenced,
  // Any heuristics.
  kHeuristics,
};

// One cap on the memory that any number of maps and searches use. Everything
// but search state is limited to 7/8 of the cap, and heuristics are admitted
// only while they and the fields stay within 3/4. Thread-safe.
class MemoryBudget {
 public:
  // Bytes that count against the budget until it is destroyed. It has one
  // writer at a time, and the budget must outlive it.
  class Reservation {
   public:
    explicit Reservation(MemoryBudget& budget,
                         MemoryUse use = MemoryUse::kSearch)
        : budget_(budget), use_(use) {}
    ~Reservation() { Set(0); }
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;

    size_t bytes() const { return bytes_; }
    // For memory that is allocated already: ignores the cap.
    void Set(size_t bytes) {
      if (bytes != bytes_) budget_.Add(use_, bytes - bytes_.exchange(bytes));
    }
    // Returns false, and changes nothing, if the increase does not fit.
    bool TrySet(size_t bytes);
    void ChangeUse(MemoryUse use);

   private:
    MemoryBudget& budget_;
    MemoryUse use_;
    std::atomic<size_t> bytes_ = 0;
  };

  // An owner of evictable reservations.
  class Cache {
   public:
    virtual ~Cache() = default;
    // Evicts one entry, without waiting for any build. False if it has none.
    virtual bool EvictOne(EvictionLevel level) = 0;
    // Schedules the builds that were skipped or evicted, and would now fit.
    virtual void RetryBuilds() = 0;
  };

  explicit MemoryBudget(size_t cap) : cap_(cap) {}
  // The library's default, which admits everything.
  static MemoryBudget& GetUnlimited();

  size_t cap() const { return cap_; }
  size_t GetBytes(MemoryUse use) const {
    return bytes_[static_cast<size_t>(use)].load(std::memory_order_relaxed);
  }
  // The sum over all uses, plus recycled buffers.
  size_t GetTotalBytes() const;
  // The maximum bytes for fields.
  size_t GetFieldLimit() const { return cap_ - cap_ / 8; }
  // The maximum bytes for fields and heuristics together.
  size_t GetHeuristicLimit() const { return cap_ - cap_ / 4; }
  // The bytes left for search state by the other uses; at least cap / 16.
  size_t GetSearchLimit() const;
  bool over_cap() const {
    return GetBytes(MemoryUse::kSearch) > GetSearchLimit();
  }
  // Whether TrySet would admit `bytes` more.
  bool HasRoomFor(MemoryUse use, size_t bytes) const;

  void AddCache(std::weak_ptr<Cache> cache);
  // Evicts at `level` until `is_satisfied`, and returns its last result. The
  // caller must hold no lock of a cache.
  bool EvictUntil(EvictionLevel level, absl::FunctionRef<bool()> is_satisfied);
  // Evicts until heuristics and fields take at most `max_bytes`, or no
  // heuristics are left. Returns whether any heuristics were evicted.
  bool EvictHeuristics(size_t max_bytes);
  // Call about once a second. Evicts entries if fields have grown into their
  // share of the cap, and retries skipped builds.
  void Rebalance();

 protected:
  // The part of search state that is in large searches in progress. Heuristics
  // are not admitted at its expense. `bytes` wraps around for a decrease.
  size_t running_search_bytes() const { return running_search_bytes_; }
  void AddRunningSearchBytes(size_t bytes) { running_search_bytes_ += bytes; }

  // The approximate maximum of GetTotalBytes since ResetPeak.
  size_t peak_bytes() const { return peak_bytes_; }
  void ResetPeak() { peak_bytes_ = GetTotalBytes(); }

 private:
  // `bytes` wraps around for a decrease.
  void Add(MemoryUse use, size_t bytes);
  std::vector<std::shared_ptr<Cache>> ListCaches();

  const size_t cap_;
  std::array<std::atomic<size_t>, 4> bytes_{};
  std::atomic<size_t> running_search_bytes_ = 0;
  std::atomic<size_t> peak_bytes_ = 0;

  // Guards `caches_`, and orders TrySet calls.
  std::mutex mutex_;
  std::vector<std::weak_ptr<Cache>> caches_;
};

}  // namespace replan

#endif  // REPLAN_CORE_BASE_MEMORY_BUDGET_H_

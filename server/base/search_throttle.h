#ifndef REPLAN_SERVER_BASE_SEARCH_THROTTLE_H_
#define REPLAN_SERVER_BASE_SEARCH_THROTTLE_H_

#include <cstddef>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "core/base/clock.h"
#include "core/map/map.h"
#include "core/model/route.h"
#include "core/planner/planner.h"
#include "server/base/search_memory.h"

namespace replan::server {

// Keeps one search in progress within the memory cap. Not thread-safe.
//
// Under pressure, a search first frees its finished legs. While the large
// searches together do not fit, all but the one with the earliest deadline drop
// their state and wait. That one may evict heuristics, and is aborted if it
// still does not fit.
class SearchThrottle {
 public:
  explicit SearchThrottle(SearchMemory& memory) : memory_(memory) {}
  ~SearchThrottle() { Reset(); }
  SearchThrottle(const SearchThrottle&) = delete;
  SearchThrottle& operator=(const SearchThrottle&) = delete;

  // Call before each slice but the first. If false, skip the slice and ask
  // again at `not_before`. It aborts a search by ending its time budget. May
  // sync the planner, so a caller that then abandons the search must check
  // whether the map has changed since its last answer.
  bool AdmitSlice(Planner& planner, const Map& map, Clock::time_point deadline);
  // The same for a matrix, which holds or is about to allocate `bytes`, and
  // keeps them while it waits. RESOURCE_EXHAUSTED if it cannot fit.
  absl::StatusOr<bool> AdmitMatrixSlice(size_t bytes, const Map& map,
                                        Clock::time_point deadline);
  Clock::time_point not_before() const { return not_before_; }

  bool aborted() const { return abort_diagnosis_ != nullptr; }
  // Gives the cause to an answer that has no route because of the abort.
  void ExplainAbort(RouteSummary& answer) const;

  // Call when the search ends, if the throttle is to serve another.
  void Reset();

 private:
  // Records the size of the search, and returns whether it must wait.
  bool ShouldWait(size_t bytes, Clock::time_point deadline);
  void SetRunningBytes(size_t bytes);
  // The most that one search may hold.
  size_t GetMaxBytes(const Map& map, bool is_default_algorithm) const;
  // Returns whether any were evicted.
  bool EvictHeuristicsFor(size_t bytes);

  SearchMemory& memory_;
  // Its key in SearchMemory's large searches, once it is one.
  std::optional<Clock::time_point> registered_deadline_;
  size_t running_bytes_ = 0;
  // While the search waits, the bytes that it needs to resume.
  size_t awaited_bytes_ = 0;
  Clock::time_point not_before_;
  bool has_synced_ = false;
  std::shared_ptr<const Diagnosis> abort_diagnosis_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_BASE_SEARCH_THROTTLE_H_

#include "server/base/search_throttle.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/config.h"

namespace replan::server {
namespace {

// A smaller search never waits.
constexpr size_t kLargeSearchBytes = kMiB / 4;
constexpr std::chrono::milliseconds kThrottleRetryInterval{10};

std::string DescribeSearchLimit(const char* subject, size_t max_bytes) {
  return absl::StrCat(subject, " needs more than the ", max_bytes / kMiB,
                      " MiB that --search-memory-mb leaves for search state");
}

}  // namespace

bool SearchThrottle::AdmitSlice(Planner& planner, const Map& map,
                                Clock::time_point deadline) {
  size_t bytes = planner.GetSearchStateBytes();
  if (memory_.over_cap()) {
    planner.DropIdleSearchState();
    bytes = planner.GetSearchStateBytes();
    memory_.EvictIfOverCap();
  }
  if (ShouldWait(bytes, deadline)) {
    planner.DropSearchState();
    SetRunningBytes(0);
    return false;
  }
  if (bytes <= std::max(memory_.GetSearchLimit(), kLargeSearchBytes)) {
    return true;
  }
  // The planner may reference the evicted landmarks. Syncing restarts its leg,
  // so it does that once.
  if (EvictHeuristicsFor(bytes) && !std::exchange(has_synced_, true)) {
    planner.Sync();
  }
  if (bytes <= GetMaxBytes(map, /*is_default_algorithm=*/false)) return true;
  const auto options = planner.trip(/*with_changes=*/false).options;
  const bool is_default = !options || options->algorithm == Algorithm::kDefault;
  if (const size_t max_bytes = GetMaxBytes(map, is_default);
      bytes > max_bytes) {
    abort_diagnosis_ = std::make_shared<Diagnosis>(Diagnosis{
        absl::StrCat(DescribeSearchLimit("The search", max_bytes), "; raise it",
                     is_default ? "." : ", or use the default algorithm.")});
    planner.StartAnswer(Clock::now());
  }
  return true;
}

absl::StatusOr<bool> SearchThrottle::AdmitMatrixSlice(
    size_t bytes, const Map& map, Clock::time_point deadline) {
  memory_.EvictIfOverCap();
  if (ShouldWait(bytes, deadline)) return false;
  if (bytes <= memory_.GetSearchLimit()) return true;
  EvictHeuristicsFor(bytes);
  const size_t max_bytes = GetMaxBytes(map, /*is_default_algorithm=*/true);
  if (bytes <= max_bytes) return true;
  return absl::ResourceExhaustedError(
      DescribeSearchLimit("the matrix", max_bytes));
}

bool SearchThrottle::ShouldWait(size_t bytes, Clock::time_point deadline) {
  not_before_ = {};
  if (!registered_deadline_ && bytes < kLargeSearchBytes) return false;
  if (running_bytes_ > 0 && bytes > running_bytes_) {
    memory_.RecordSearchGrowth(bytes - running_bytes_);
  }
  const Clock::time_point now = Clock::now();
  const std::lock_guard lock(memory_.large_searches_mutex_);
  if (registered_deadline_ != deadline) {
    if (registered_deadline_) {
      memory_.large_searches_.erase({*registered_deadline_, this});
    }
    memory_.large_searches_.emplace(registered_deadline_.emplace(deadline),
                                    this);
  }
  const size_t other_bytes = memory_.running_search_bytes() - running_bytes_;
  if (memory_.large_searches_.begin()->second == this || now >= deadline ||
      other_bytes + std::max(bytes, awaited_bytes_) <=
          memory_.GetSearchLimit()) {
    awaited_bytes_ = 0;
    SetRunningBytes(bytes);
    return false;
  }
  // Doubling bounds the work that restarts waste.
  awaited_bytes_ = std::max(awaited_bytes_, 2 * bytes);
  not_before_ = std::min(now + kThrottleRetryInterval, deadline);
  return true;
}

void SearchThrottle::SetRunningBytes(size_t bytes) {
  memory_.AddRunningSearchBytes(bytes - std::exchange(running_bytes_, bytes));
}

size_t SearchThrottle::GetMaxBytes(const Map& map,
                                   bool is_default_algorithm) const {
  // However small the cap, the default algorithm gets what it needs to cover
  // the map, which is less than the map itself takes.
  const size_t bytes_per_node = map.grid_spec() != nullptr ? 4 : 64;
  const size_t guaranteed_bytes =
      is_default_algorithm ? 48 * kMiB + bytes_per_node * map.node_limit()
                           : 16 * kMiB;
  const size_t field_bytes = memory_.GetBytes(MemoryUse::kFields);
  return std::max(memory_.cap() - std::min(memory_.cap(), field_bytes),
                  guaranteed_bytes);
}

bool SearchThrottle::EvictHeuristicsFor(size_t bytes) {
  return memory_.EvictHeuristics(memory_.cap() -
                                 std::min(memory_.cap(), bytes));
}

void SearchThrottle::ExplainAbort(RouteSummary& answer) const {
  if (abort_diagnosis_ && answer.outcome == Outcome::kBudgetExhausted) {
    answer.diagnosis = abort_diagnosis_;
  }
}

void SearchThrottle::Reset() {
  if (!registered_deadline_) return;
  SetRunningBytes(0);
  awaited_bytes_ = 0;
  not_before_ = {};
  has_synced_ = false;
  abort_diagnosis_.reset();
  const std::lock_guard lock(memory_.large_searches_mutex_);
  memory_.large_searches_.erase({*registered_deadline_, this});
  registered_deadline_.reset();
}

}  // namespace replan::server

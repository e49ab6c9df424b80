#ifndef REPLAN_CORE_BASE_BUDGET_H_
#define REPLAN_CORE_BASE_BUDGET_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/base/clock.h"
#include "core/base/cost.h"

namespace replan {

// The time and expansion limits at which a search pauses.
class Budget {
 public:
  static constexpr uint64_t kUnlimited = UINT64_MAX;

  // Expanded nodes are appended to `record`, if given.
  explicit Budget(Clock::time_point pause_at, uint64_t expansions = kUnlimited,
                  std::vector<NodeId>* record = nullptr)
      : pause_at_(pause_at), limit_(expansions), record_(record) {}

  // Requests one expansion, of `node`. The deadline, the limit and the record
  // share one countdown, so most calls check none of them.
  bool Spend(NodeId node) {
    if (remaining_grant_ == 0) [[unlikely]]
      return Refill(node);
    --remaining_grant_;
    return true;
  }

  bool IsDeadlineReached() const {
    return pause_at_ != kNoDeadline && Clock::now() >= pause_at_;
  }
  uint64_t spent() const { return granted_ - remaining_grant_; }

 private:
  static constexpr uint64_t kStride = 32;

  [[gnu::noinline]] bool Refill(NodeId node) {
    // The first grant ignores the clock, so that every slice makes progress.
    if (granted_ == limit_ || (granted_ > 0 && IsDeadlineReached()))
      return false;
    uint64_t grant = std::min(kStride, limit_ - granted_);
    if (record_ != nullptr) {
      record_->push_back(node);
      grant = 1;
    }
    granted_ += grant;
    remaining_grant_ = grant - 1;
    return true;
  }

  Clock::time_point pause_at_;
  uint64_t limit_;
  std::vector<NodeId>* record_;
  uint64_t granted_ = 0;
  uint64_t remaining_grant_ = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_BASE_BUDGET_H_

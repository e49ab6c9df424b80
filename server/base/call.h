#ifndef REPLAN_SERVER_BASE_CALL_H_
#define REPLAN_SERVER_BASE_CALL_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "core/base/clock.h"

namespace replan::server {

// A request's transport-level metadata.
struct Call {
  bool cancelled() const { return cancel != nullptr && cancel->load(); }

  // When the search must stop so that the response is sent within `budget` and
  // reaches the caller before its deadline.
  Clock::time_point GetSearchDeadline(
      std::optional<std::chrono::nanoseconds> budget) const {
    using std::chrono::milliseconds;
    using Span = Clock::duration;
    Clock::time_point due = kNoDeadline;
    if (budget) {
      due = arrival + *budget - std::min<Span>(*budget / 10, milliseconds(2));
    }
    if (deadline == kNoDeadline) return due;
    const Span left = deadline - arrival;
    const Span transit =
        std::clamp<Span>(left / 5, milliseconds(3), milliseconds(250));
    return std::min(due, deadline - std::min(transit, left / 2));
  }

  Clock::time_point arrival = Clock::now();
  Clock::time_point deadline = kNoDeadline;
  // Set when the caller cancels or disconnects.
  std::shared_ptr<const std::atomic<bool>> cancel;
};

// Called once, on any thread. A request stays valid until then.
template <typename Response>
using Reply = std::function<void(absl::StatusOr<Response>)>;

// Calls `done` with the value when the last copy of the pointer is destroyed.
template <typename Value>
std::shared_ptr<Value> MakeCompletionBarrier(std::function<void(Value&)> done) {
  return {new Value(), [done = std::move(done)](Value* value) {
            const std::unique_ptr<Value> owned(value);
            done(*owned);
          }};
}

}  // namespace replan::server

#endif  // REPLAN_SERVER_BASE_CALL_H_

#ifndef REPLAN_SERVER_BASE_ACTOR_H_
#define REPLAN_SERVER_BASE_ACTOR_H_

#include <mutex>
#include <optional>
#include <utility>

#include "server/base/scheduler.h"

namespace replan::server {

// A task whose state one thread at a time may claim, without blocking.
//
// No wake-up is lost: if a thread adds work and fails to claim the actor, the
// owner of the claim calls GetPendingPriority when it releases the claim.
class Actor : public Task {
 public:
  void Step(Clock::time_point pause_at) final {
    TryClaim([&] { RunSlice(pause_at); });
  }
  // Submits the actor to the scheduler if it has pending work.
  void SchedulePendingWork() {
    TryClaim([] {});
  }

 protected:
  explicit Actor(Scheduler& scheduler) : scheduler_(scheduler) {}

  // Both are called under the claim, and GetPendingPriority under mutex() as
  // well.
  virtual void RunSlice(Clock::time_point pause_at) = 0;
  virtual std::optional<TaskPriority> GetPendingPriority() = 0;

  // Calls `function` unless another thread holds the claim.
  template <typename Function>
  void TryClaim(const Function& function) {
    std::unique_lock lock(mutex_);
    if (std::exchange(claimed_, true)) return;
    lock.unlock();
    function();
    lock.lock();
    const std::optional<TaskPriority> priority = GetPendingPriority();
    claimed_ = false;
    lock.unlock();
    if (priority) scheduler_.Submit(shared_from_this(), *priority);
  }

  // Guards the work that other threads enqueue.
  std::mutex& mutex() const { return mutex_; }

 private:
  Scheduler& scheduler_;
  mutable std::mutex mutex_;
  bool claimed_ = false;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_BASE_ACTOR_H_

#ifndef REPLAN_SERVER_BASE_SCHEDULER_H_
#define REPLAN_SERVER_BASE_SCHEDULER_H_

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "core/base/clock.h"
#include "server/base/search_memory.h"
#include "server/base/task_queue.h"

namespace replan::server {

// The thread pool that runs searches.
//
// Three slices in four go to the earliest deadline, if one is near. The rest go
// in queue order, new work ahead of old, so that nothing starves and a long
// search does not delay a short one. While search memory is over its cap, the
// oldest work goes first instead, so that few searches grow concurrently.
//
// `worker_count` steps run at a time, and one more for a task that is still
// queued at its deadline. A step that overruns its slice counts only against
// its own group: a spare thread serves the other groups.
class Scheduler {
 public:
  static constexpr std::chrono::microseconds kSlice{250};

  Scheduler(size_t worker_count, const SearchMemory& memory);
  ~Scheduler() { Stop(); }

  // Queues one Step. If `task` is already queued, its priority can only rise.
  void Submit(std::shared_ptr<Task> task, const TaskPriority& priority);
  // Finishes the steps in progress. Drops the others, and any submitted later.
  void Stop();
  // The number of queued tasks, excluding background tasks.
  size_t depth() const;

 private:
  struct Worker {
    std::thread thread;
    // When its step began; kNoDeadline between steps and once it has overrun.
    Clock::time_point step_start = kNoDeadline;
  };

  void StartWorker();
  void RunWorker(Worker& worker);
  void WaitForWork(std::unique_lock<std::mutex>& lock);
  void RunMonitor();
  void MarkOverruns(Clock::time_point now);
  // Wakes or starts a thread, if a queued task may run.
  void WakeWorkerIfRunnable(Clock::time_point now);
  TaskQueue::Choice ChooseTask(Clock::time_point now, bool prefer_deadline);

  const size_t worker_count_;
  const SearchMemory& memory_;

  mutable std::mutex mutex_;
  // Idle threads wait on `work_` while they and the running steps number at
  // most `worker_count_`, so that the same threads handle the normal load.
  std::condition_variable work_;
  std::condition_variable spare_work_;
  std::condition_variable monitor_wake_;
  TaskQueue queue_;
  std::list<Worker> workers_;
  // Steps in progress that have not overrun.
  size_t running_count_ = 0;
  size_t idle_count_ = 0;
  size_t spare_count_ = 0;
  // Started threads that have not yet checked the queue.
  size_t starting_count_ = 0;
  Clock::time_point monitor_wake_time_ = kNoDeadline;
  // Consecutive steps that were chosen by deadline.
  size_t deadline_streak_ = 0;
  bool stopped_ = false;
  std::thread monitor_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_BASE_SCHEDULER_H_

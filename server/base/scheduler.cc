#include "server/base/scheduler.h"

#include <algorithm>
#include <utility>

#include "server/base/serial_executor.h"

namespace replan::server {
namespace {

// The maximum time by which newer work is prioritized over older work.
constexpr std::chrono::milliseconds kMaxAgePenalty{20};
// A later deadline is treated as a timeout and does not raise priority.
constexpr std::chrono::seconds kNearDeadline{1};
constexpr size_t kSlicesPerTurn = 4;
// A step that has taken this long has overrun. While tasks are queued, the
// monitor checks at least this often.
constexpr std::chrono::milliseconds kOverrunTime{2};
// The thread limit lets this many groups use all of their workers at once.
constexpr size_t kMaxConcurrentGroups = 8;

// The scheduler that owns this worker thread, until the worker submits a task
// in its current step. It runs that task itself, so no other worker is woken.
thread_local const Scheduler* wakeup_elision_scheduler = nullptr;

}  // namespace

Scheduler::Scheduler(size_t worker_count, const SearchMemory& memory)
    : worker_count_(worker_count), memory_(memory) {
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i <= worker_count; ++i) StartWorker();
  monitor_ = std::thread([this] { RunMonitor(); });
}

void Scheduler::Submit(std::shared_ptr<Task> task,
                       const TaskPriority& priority) {
  const Clock::time_point now = Clock::now();
  const Clock::time_point sort_time =
      memory_.over_cap() ? priority.since
                         : now + std::min<Clock::duration>(now - priority.since,
                                                           kMaxAgePenalty);

  std::unique_lock lock(mutex_);
  if (stopped_) return;
  Clock::time_point check_at = priority.deadline;
  bool wakes_worker = false;
  if (priority.not_before > now) {
    queue_.AddDelayed(std::move(task), priority);
    check_at = std::min(check_at, priority.not_before);
  } else if (queue_.Add(std::move(task), priority, sort_time)) {
    wakes_worker = std::exchange(wakeup_elision_scheduler, nullptr) != this;
    // The task may have to wait behind a step that overruns.
    if (!wakes_worker || queue_.size() > idle_count_ ||
        queue_.running_count() > running_count_) {
      check_at = std::min(check_at, now + kOverrunTime);
    }
  }
  const bool wakes_monitor = check_at < monitor_wake_time_;
  if (wakes_monitor) monitor_wake_time_ = check_at;
  lock.unlock();

  if (wakes_worker) work_.notify_one();
  if (wakes_monitor) monitor_wake_.notify_one();
}

void Scheduler::Stop() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(stopped_, true)) return;
  }
  work_.notify_all();
  spare_work_.notify_all();
  monitor_wake_.notify_all();
  monitor_.join();
  for (Worker& worker : workers_) worker.thread.join();
  queue_.Clear();
}

size_t Scheduler::depth() const {
  const std::lock_guard lock(mutex_);
  return queue_.CountForegroundTasks();
}

void Scheduler::StartWorker() {
  Worker& worker = workers_.emplace_back();
  ++starting_count_;
  worker.thread = std::thread([this, &worker] { RunWorker(worker); });
}

TaskQueue::Choice Scheduler::ChooseTask(Clock::time_point now,
                                        bool prefer_deadline) {
  if (running_count_ < worker_count_) {
    if (const TaskQueue::Choice choice = queue_.ChooseNext(
            worker_count_,
            prefer_deadline ? now + kNearDeadline : Clock::time_point::min())) {
      return choice;
    }
  }
  if (running_count_ > worker_count_) return {};
  return queue_.ChooseDueBy(worker_count_ + 1, now);
}

void Scheduler::RunWorker(Worker& worker) {
  SetThreadName("replan-worker");
  std::unique_lock lock(mutex_);
  --starting_count_;
  while (!stopped_) {
    const Clock::time_point now = Clock::now();
    const TaskQueue::Choice choice =
        ChooseTask(now, deadline_streak_ + 1 < kSlicesPerTurn);
    if (!choice) {
      WaitForWork(lock);
      continue;
    }
    deadline_streak_ = choice.is_by_deadline() ? deadline_streak_ + 1 : 0;
    // A thread beyond the worker count may be unable to run the task it
    // submits.
    wakeup_elision_scheduler =
        ++running_count_ <= worker_count_ ? this : nullptr;
    worker.step_start = now;
    std::shared_ptr<Task> task = queue_.BeginStep(choice);
    lock.unlock();
    task->Step(now + kSlice);
    task.reset();
    lock.lock();
    queue_.EndStep(choice);
    if (std::exchange(worker.step_start, kNoDeadline) != kNoDeadline) {
      --running_count_;
    }
  }
}

void Scheduler::WaitForWork(std::unique_lock<std::mutex>& lock) {
  const bool is_spare = idle_count_ + running_count_ >= worker_count_;
  size_t& count = is_spare ? spare_count_ : idle_count_;
  ++count;
  (is_spare ? spare_work_ : work_).wait(lock);
  --count;
}

void Scheduler::RunMonitor() {
  SetThreadName("replan-monitor");
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    // Keeping the wake time of a dequeued task saves a wake-up per slice.
    if (const Clock::time_point now = Clock::now(); monitor_wake_time_ <= now) {
      const Clock::time_point next_release = queue_.ReleaseDelayed(now);
      MarkOverruns(now);
      WakeWorkerIfRunnable(now);
      monitor_wake_time_ =
          std::min({next_release, queue_.GetFirstDeadlineAfter(now),
                    queue_.size() > 0 ? now + kOverrunTime : kNoDeadline});
    }
    if (monitor_wake_time_ == kNoDeadline) {
      monitor_wake_.wait(lock);
    } else {
      monitor_wake_.wait_until(lock, Clock::time_point(monitor_wake_time_));
    }
  }
}

void Scheduler::MarkOverruns(Clock::time_point now) {
  for (Worker& worker : workers_) {
    if (worker.step_start > now - kOverrunTime) continue;
    worker.step_start = kNoDeadline;
    --running_count_;
  }
}

void Scheduler::WakeWorkerIfRunnable(Clock::time_point now) {
  if (!ChooseTask(now, /*prefer_deadline=*/false)) return;
  if (idle_count_ + spare_count_ + starting_count_ > 0) {
    work_.notify_all();
    spare_work_.notify_all();
  } else if (workers_.size() < (worker_count_ + 1) * kMaxConcurrentGroups) {
    StartWorker();
  }
}

}  // namespace replan::server

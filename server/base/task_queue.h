#ifndef REPLAN_SERVER_BASE_TASK_QUEUE_H_
#define REPLAN_SERVER_BASE_TASK_QUEUE_H_

#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "core/base/clock.h"

namespace replan::server {

// Identifies tasks that can block each other: those of one map.
using TaskGroup = size_t;

inline TaskGroup GetTaskGroup(std::string_view map_name) {
  return std::hash<std::string_view>()(map_name);
}

struct TaskPriority {
  // When this piece of work began.
  Clock::time_point since;
  Clock::time_point deadline = kNoDeadline;
  // Runs only when no other task is runnable.
  bool background = false;
  TaskGroup group = 0;
  // The task is queued at this time, or at its deadline if that is earlier.
  Clock::time_point not_before;
};

class Task;

// The scheduler's tasks, by group. Selection is linear in the number of groups
// that have work. Not thread-safe.
class TaskQueue {
 private:
  using Queue = std::multimap<Clock::time_point, std::shared_ptr<Task>>;
  struct Group {
    TaskGroup id = 0;
    // A queued task is in one of the first two, and may also be in the third.
    Queue foreground;
    Queue background;
    Queue deadlines;
    size_t running_count = 0;
  };
  using GroupList = std::list<Group>;

 public:
  // The first task of one of a group's queues. False if there is none.
  struct Choice {
    explicit operator bool() const { return queue != nullptr; }
    bool is_by_deadline() const { return queue == &group->deadlines; }
    GroupList::iterator group;
    Queue* queue = nullptr;
  };
  // Where a task is queued. `queue` is null if it is not.
  struct Position {
    Group* group = nullptr;
    Queue* queue = nullptr;
    Queue::iterator queue_entry;
    std::optional<Queue::iterator> deadline;
  };

  // Returns false if `task` was already queued, in which case it keeps its
  // group and its priority can only rise.
  bool Add(std::shared_ptr<Task> task, const TaskPriority& priority,
           Clock::time_point sort_time);
  void AddDelayed(std::shared_ptr<Task> task, const TaskPriority& priority);
  // Queues the delayed tasks that are due. Returns the next due time.
  Clock::time_point ReleaseDelayed(Clock::time_point now);

  // These two consider the groups with fewer than `max_running` steps in
  // progress. ChooseDueBy selects the earliest deadline up to `due_by`; the
  // other falls back to queue order, and then to background work.
  Choice ChooseDueBy(size_t max_running, Clock::time_point due_by);
  Choice ChooseNext(size_t max_running, Clock::time_point due_by);
  // Removes the task. Pass the same `choice` to EndStep.
  std::shared_ptr<Task> BeginStep(const Choice& choice);
  void EndStep(const Choice& choice);

  // Excludes delayed tasks.
  size_t size() const { return size_; }
  size_t running_count() const { return running_count_; }
  size_t CountForegroundTasks() const;
  Clock::time_point GetFirstDeadlineAfter(Clock::time_point time) const;
  void Clear();

 private:
  Group& FindOrAddGroup(TaskGroup id);
  Choice ChooseFirst(Queue Group::*queue, size_t max_running);

  // Groups with queued or running tasks, and empty ones kept for reuse.
  GroupList groups_;
  GroupList unused_groups_;
  std::multimap<Clock::time_point,
                std::pair<std::shared_ptr<Task>, TaskPriority>>
      delayed_;
  size_t size_ = 0;
  size_t running_count_ = 0;
};

// Work that is done a slice at a time.
class Task : public std::enable_shared_from_this<Task> {
 public:
  virtual ~Task() = default;

  // Runs until about `pause_at`. To continue, the task resubmits itself.
  virtual void Step(Clock::time_point pause_at) = 0;

 private:
  friend class TaskQueue;

  // Both are guarded by the scheduler's mutex.
  TaskQueue::Position position_;
  bool is_delayed_ = false;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_BASE_TASK_QUEUE_H_

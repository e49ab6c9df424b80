#include "server/base/task_queue.h"

#include <algorithm>

namespace replan::server {

TaskQueue::Group& TaskQueue::FindOrAddGroup(TaskGroup id) {
  const auto found = std::ranges::find(groups_, id, &Group::id);
  if (found != groups_.end()) return *found;
  if (unused_groups_.empty()) unused_groups_.emplace_back();
  groups_.splice(groups_.end(), unused_groups_, unused_groups_.begin());
  groups_.back().id = id;
  return groups_.back();
}

bool TaskQueue::Add(std::shared_ptr<Task> task, const TaskPriority& priority,
                    Clock::time_point sort_time) {
  Position& position = task->position_;
  const bool is_new = position.queue == nullptr;
  if (is_new) {
    position.group = &FindOrAddGroup(priority.group);
    ++size_;
  }
  Group& group = *position.group;
  if (is_new || (position.queue == &group.background && !priority.background)) {
    if (!is_new) group.background.erase(position.queue_entry);
    position.queue =
        priority.background ? &group.background : &group.foreground;
    position.queue_entry = position.queue->emplace(sort_time, task);
  }
  if (priority.deadline <
      (position.deadline ? (*position.deadline)->first : kNoDeadline)) {
    if (position.deadline) group.deadlines.erase(*position.deadline);
    position.deadline =
        group.deadlines.emplace(priority.deadline, std::move(task));
  }
  return is_new;
}

void TaskQueue::AddDelayed(std::shared_ptr<Task> task,
                           const TaskPriority& priority) {
  if (std::exchange(task->is_delayed_, true)) return;
  delayed_.emplace(std::min(priority.not_before, priority.deadline),
                   std::pair(std::move(task), priority));
}

Clock::time_point TaskQueue::ReleaseDelayed(Clock::time_point now) {
  while (!delayed_.empty() && delayed_.begin()->first <= now) {
    // If the task is already queued, the queue holds a reference to it, so no
    // task is destroyed under the scheduler's mutex.
    auto [task, priority] = std::move(delayed_.begin()->second);
    delayed_.erase(delayed_.begin());
    task->is_delayed_ = false;
    Add(std::move(task), priority, now);
  }
  return delayed_.empty() ? kNoDeadline : delayed_.begin()->first;
}

TaskQueue::Choice TaskQueue::ChooseFirst(Queue Group::*queue,
                                         size_t max_running) {
  Choice best;
  for (auto group = groups_.begin(); group != groups_.end(); ++group) {
    Queue& candidate = (*group).*queue;
    if (group->running_count < max_running && !candidate.empty() &&
        (!best || candidate.begin()->first < best.queue->begin()->first)) {
      best = {group, &candidate};
    }
  }
  return best;
}

TaskQueue::Choice TaskQueue::ChooseDueBy(size_t max_running,
                                         Clock::time_point due_by) {
  const Choice choice = ChooseFirst(&Group::deadlines, max_running);
  return choice && choice.queue->begin()->first <= due_by ? choice : Choice();
}

TaskQueue::Choice TaskQueue::ChooseNext(size_t max_running,
                                        Clock::time_point due_by) {
  if (const Choice choice = ChooseDueBy(max_running, due_by)) return choice;
  if (const Choice choice = ChooseFirst(&Group::foreground, max_running)) {
    return choice;
  }
  return ChooseFirst(&Group::background, max_running);
}

std::shared_ptr<Task> TaskQueue::BeginStep(const Choice& choice) {
  std::shared_ptr<Task> task = choice.queue->begin()->second;
  const Position position = std::exchange(task->position_, {});
  position.queue->erase(position.queue_entry);
  if (position.deadline) choice.group->deadlines.erase(*position.deadline);
  --size_;
  ++running_count_;
  ++choice.group->running_count;
  return task;
}

void TaskQueue::EndStep(const Choice& choice) {
  Group& group = *choice.group;
  --running_count_;
  if (--group.running_count == 0 && group.foreground.empty() &&
      group.background.empty()) {
    unused_groups_.splice(unused_groups_.begin(), groups_, choice.group);
  }
}

size_t TaskQueue::CountForegroundTasks() const {
  size_t count = 0;
  for (const Group& group : groups_) count += group.foreground.size();
  return count;
}

Clock::time_point TaskQueue::GetFirstDeadlineAfter(
    Clock::time_point time) const {
  Clock::time_point first = kNoDeadline;
  for (const Group& group : groups_) {
    const auto next = group.deadlines.upper_bound(time);
    if (next != group.deadlines.end()) first = std::min(first, next->first);
  }
  return first;
}

void TaskQueue::Clear() {
  groups_.clear();
  delayed_.clear();
  size_ = 0;
}

}  // namespace replan::server

#include "server/maps/served_map.h"

#include <utility>

namespace replan::server {

ServedMap::ServedMap(std::string name, Runtime& runtime)
    : Actor(runtime.scheduler), name_(std::move(name)), runtime_(runtime) {}

ServedMap::Layout ServedMap::layout() const {
  const std::lock_guard lock(state_mutex_);
  return layout_;
}

std::shared_ptr<LiveMap> ServedMap::live() const {
  const std::lock_guard lock(state_mutex_);
  return layout_.live;
}

void ServedMap::SetLayout(Layout layout, uint64_t revision) {
  CancelPreparation();
  if (layout.live) {
    layout.live->kinds().SetBudget(runtime_.memory, layout.live,
                                   [this, weak = weak_from_this()] {
                                     if (const auto keep = weak.lock()) {
                                       has_dropped_landmarks_ = true;
                                       SchedulePendingWork();
                                     }
                                   });
  }
  {
    const std::lock_guard lock(state_mutex_);
    std::swap(layout_, layout);
    cancel_preparation_ = std::make_shared<std::atomic<bool>>(false);
  }
  Publish(revision);
  SchedulePreparation();
}

void ServedMap::Publish(uint64_t revision) {
  revision_ = revision;
  SchedulePendingWork();
}

void ServedMap::CancelPreparation() {
  const std::lock_guard lock(state_mutex_);
  if (cancel_preparation_) *cancel_preparation_ = true;
}

void ServedMap::SchedulePreparation() {
  if (preparation_scheduled_.exchange(true)) return;
  runtime_.preparation.Post(name_,
                            [this, keep = shared_from_this()] { Prepare(); });
}

void ServedMap::Prepare() {
  preparation_scheduled_ = false;
  std::unique_lock lock(state_mutex_);
  const std::shared_ptr<LiveMap> live = layout_.live;
  const std::shared_ptr<std::atomic<bool>> cancel = cancel_preparation_;
  lock.unlock();
  if (live) live->Prepare(cancel.get());
}

bool ServedMap::AddObserver(const void* key,
                            std::weak_ptr<MapObserver> observer) {
  const std::lock_guard lock(state_mutex_);
  if (!closed_) observers_[key] = std::move(observer);
  return !closed_;
}

void ServedMap::RemoveObserver(const void* key) {
  const std::lock_guard lock(state_mutex_);
  observers_.erase(key);
}

bool ServedMap::Close(bool force) {
  const std::lock_guard lock(state_mutex_);
  closed_ = force || observers_.empty();
  return closed_;
}

void ServedMap::Reopen() {
  const std::lock_guard lock(state_mutex_);
  closed_ = false;
}

size_t ServedMap::observer_count() const {
  const std::lock_guard lock(state_mutex_);
  return observers_.size();
}

std::vector<std::weak_ptr<MapObserver>> ServedMap::ListObservers() const {
  std::vector<std::weak_ptr<MapObserver>> all;
  const std::lock_guard lock(state_mutex_);
  all.reserve(observers_.size());
  for (const auto& [key, observer] : observers_) all.push_back(observer);
  return all;
}

void ServedMap::RunSlice(Clock::time_point pause_at) {
  // A notification pass always completes, so frequent changes starve no
  // observer.
  if (pending_observers_.empty()) {
    notified_revision_ = revision_;
    notify_landmarks_dropped_ = has_dropped_landmarks_.exchange(false);
    pending_observers_ = ListObservers();
  }
  constexpr size_t kObserversPerClockCheck = 8;
  while (!pending_observers_.empty()) {
    if (const auto observer = pending_observers_.back().lock()) {
      observer->OnMapChanged();
      if (notify_landmarks_dropped_) observer->OnLandmarksDropped();
    }
    pending_observers_.pop_back();
    if (pending_observers_.size() % kObserversPerClockCheck == 0 &&
        Clock::now() >= pause_at) {
      return;
    }
  }
}

std::optional<TaskPriority> ServedMap::GetPendingPriority() {
  if (pending_observers_.empty() && notified_revision_ == revision_ &&
      !has_dropped_landmarks_) {
    return std::nullopt;
  }
  return TaskPriority{.since = Clock::now(), .group = GetTaskGroup(name_)};
}

}  // namespace replan::server

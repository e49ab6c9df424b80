#include "server/base/serial_executor.h"

#include <pthread.h>

namespace replan::server {

void SetThreadName(const char* name) {
  pthread_setname_np(pthread_self(), name);
}

SerialExecutor::SerialExecutor(const char* name)
    : thread_([this, name] {
        SetThreadName(name);
        RunLoop();
      }) {}

void SerialExecutor::Post(std::function<void()> work) {
  PostAt(Clock::now(), std::move(work));
}

// Functions are always destroyed outside the lock: their captures may post.
void SerialExecutor::Stop() {
  decltype(queue_) dropped;
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    dropped.swap(queue_);
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

SerialExecutor::Key SerialExecutor::PostAt(Clock::time_point when,
                                           std::function<void()> work) {
  std::unique_lock lock(mutex_);
  if (stopped_) return {};
  const Key key(when, ++posted_);
  queue_.emplace(key, std::move(work));
  const bool is_next = queue_.begin()->first == key;
  lock.unlock();
  if (is_next) wake_.notify_one();
  return key;
}

void SerialExecutor::Cancel(const Key& key) {
  decltype(queue_)::node_type dropped;
  const std::lock_guard lock(mutex_);
  dropped = queue_.extract(key);
}

void SerialExecutor::RunLoop() {
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    if (queue_.empty()) {
      wake_.wait(lock);
    } else if (const auto due = queue_.begin()->first.first;
               due > Clock::now()) {
      wake_.wait_until(lock, due);
    } else {
      auto next = queue_.extract(queue_.begin());
      lock.unlock();
      next.mapped()();
      next = {};
      lock.lock();
    }
  }
}

}  // namespace replan::server

#include "server/base/keyed_pool.h"

#include <algorithm>
#include <utility>

#include "server/base/serial_executor.h"

namespace replan::server {

void KeyedPool::Post(const std::string& key, std::function<void()> work) {
  std::unique_lock lock(mutex_);
  if (stopped_) return;
  const auto [entry, inserted] = queues_.try_emplace(key);
  entry->second.push_back(std::move(work));
  if (!inserted) return;
  ready_keys_.push_back(key);
  if (threads_.size() < std::min(queues_.size(), max_thread_count_)) {
    threads_.emplace_back([this] { RunWorker(); });
  }
  lock.unlock();
  key_ready_.notify_one();
}

// Functions are always destroyed outside the lock: their captures may post.
void KeyedPool::Stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  std::vector<std::thread> threads = std::exchange(threads_, {});
  lock.unlock();
  key_ready_.notify_all();
  for (std::thread& thread : threads) thread.join();
  queues_.clear();
}

void KeyedPool::RunWorker() {
  SetThreadName(thread_name_);
  std::unique_lock lock(mutex_);
  while (true) {
    key_ready_.wait(lock, [this] { return stopped_ || !ready_keys_.empty(); });
    if (stopped_) return;
    std::string key = std::move(ready_keys_.front());
    ready_keys_.pop_front();
    std::function<void()> work = std::move(queues_[key].front());
    queues_[key].pop_front();
    lock.unlock();
    work();
    work = nullptr;
    lock.lock();
    if (queues_[key].empty()) {
      queues_.erase(key);
    } else {
      ready_keys_.push_back(std::move(key));
    }
  }
}

}  // namespace replan::server

#ifndef REPLAN_SERVER_BASE_KEYED_POOL_H_
#define REPLAN_SERVER_BASE_KEYED_POOL_H_

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace replan::server {

// A thread pool for functions that cannot be sliced. Those with one key run one
// at a time, in order, and keys are served round-robin, so a busy key occupies
// one thread. A thread starts only when all others are busy. Thread-safe.
class KeyedPool {
 public:
  KeyedPool(const char* thread_name, size_t max_thread_count)
      : thread_name_(thread_name), max_thread_count_(max_thread_count) {}
  ~KeyedPool() { Stop(); }

  void Post(const std::string& key, std::function<void()> work);
  // Finishes the functions in progress. Drops the others, and any posted later.
  void Stop();

 private:
  void RunWorker();

  const char* const thread_name_;
  const size_t max_thread_count_;

  std::mutex mutex_;
  std::condition_variable key_ready_;
  // Has an entry for each key that is ready or running.
  absl::flat_hash_map<std::string, std::deque<std::function<void()>>> queues_;
  std::deque<std::string> ready_keys_;
  bool stopped_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_BASE_KEYED_POOL_H_

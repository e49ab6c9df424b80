#ifndef REPLAN_SERVER_BASE_SERIAL_EXECUTOR_H_
#define REPLAN_SERVER_BASE_SERIAL_EXECUTOR_H_

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "core/base/clock.h"

namespace replan::server {

// Shown by top and by debuggers.
void SetThreadName(const char* name);

// A thread that runs functions one at a time, in order of due time.
class SerialExecutor {
 public:
  class Timer;

  explicit SerialExecutor(const char* name);
  ~SerialExecutor() { Stop(); }

  void Post(std::function<void()> work);
  // Finishes the function in progress. Drops the others, and any posted later.
  void Stop();

 private:
  using Key = std::pair<Clock::time_point, uint64_t>;

  Key PostAt(Clock::time_point when, std::function<void()> work);
  void Cancel(const Key& key);
  void RunLoop();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::map<Key, std::function<void()>> queue_;
  uint64_t posted_ = 0;
  bool stopped_ = false;
  std::thread thread_;
};

// At most one pending function. Not thread-safe. Cancelling does not wait for a
// function that has begun, so the function must own what it uses.
class SerialExecutor::Timer {
 public:
  explicit Timer(SerialExecutor& executor) : executor_(executor) {}
  ~Timer() { Cancel(); }
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  void Set(Clock::time_point when, std::function<void()> work) {
    Cancel();
    key_ = executor_.PostAt(when, std::move(work));
  }
  void Cancel() {
    if (key_ != Key()) executor_.Cancel(std::exchange(key_, {}));
  }

 private:
  SerialExecutor& executor_;
  Key key_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_BASE_SERIAL_EXECUTOR_H_

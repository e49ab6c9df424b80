#ifndef REPLAN_TESTS_SUPPORT_POSTGRES_PROXY_H_
#define REPLAN_TESTS_SUPPORT_POSTGRES_PROXY_H_

#include <atomic>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace replan {

// A faulty network between one replica and a PostgresProcess. Thread-safe.
class PostgresProxy {
 public:
  enum class Fault {
    // Nothing passes, and nothing is closed, until Unfreeze.
    kFreeze,
    // The transaction commits, and its connection closes without the answer.
    kDropResponse,
  };

  explicit PostgresProxy(int database_port);
  ~PostgresProxy();

  int port() const { return port_; }

  void Freeze() { frozen_ = true; }
  void Unfreeze() { frozen_ = false; }
  bool frozen() const { return frozen_; }
  // Once, when the replica sends this text.
  void InjectFaultOn(std::string text, Fault fault);
  void DropNotifications() { drops_notifications_ = true; }
  int dropped_notifications() const { return dropped_; }

 private:
  void Relay(int client);
  // Removes the complete messages from `buffer`, and returns those to forward.
  std::string Filter(std::string& buffer);
  bool Triggers(const std::string& bytes, Fault fault);
  void WaitWhileFrozen() const;

  const int database_port_;
  int port_ = 0;
  const int listener_;
  std::atomic<bool> frozen_ = false;
  std::atomic<bool> drops_notifications_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<int> dropped_ = 0;

  std::mutex mutex_;
  std::string trigger_;
  Fault fault_ = Fault::kFreeze;
  std::thread acceptor_;
};

}  // namespace replan

#endif  // REPLAN_TESTS_SUPPORT_POSTGRES_PROXY_H_

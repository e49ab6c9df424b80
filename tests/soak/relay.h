#ifndef REPLAN_TESTS_SOAK_RELAY_H_
#define REPLAN_TESTS_SOAK_RELAY_H_

#include <atomic>
#include <string>
#include <thread>

namespace replan::server_test {

// Forwards one connection to a server on loopback, and can simulate failures.
// It connects immediately, so with no client it is an idle connection.
class Relay {
 public:
  explicit Relay(const std::string& server_address);
  // Resets the connection, as when a client is killed.
  ~Relay();
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;

  const std::string& address() const { return address_; }
  // Stops forwarding without closing, as when a client loses power.
  void Freeze();

 private:
  void ForwardTraffic();

  int server_ = -1;
  int listener_ = -1;
  int client_ = -1;
  std::string address_;
  std::atomic<bool> frozen_ = false;
  std::thread thread_;
};

}  // namespace replan::server_test

#endif  // REPLAN_TESTS_SOAK_RELAY_H_

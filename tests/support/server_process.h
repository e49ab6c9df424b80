#ifndef REPLAN_TESTS_SUPPORT_SERVER_PROCESS_H_
#define REPLAN_TESTS_SUPPORT_SERVER_PROCESS_H_

#include <sys/types.h>

#include <csignal>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace replan {

// This build's replan-server, or the one at REPLAN_TEST_SERVER, as a child
// process on free loopback ports. It ends with this object, or with the thread
// that started it.
class ServerProcess {
 public:
  // Returns once it serves. Later flags override earlier ones, and these follow
  // --store=memory and --log-level=warn. `environment` holds NAME=VALUE pairs.
  // If the server exits instead, the error has what it printed.
  static absl::StatusOr<std::unique_ptr<ServerProcess>> Start(
      const std::vector<std::string>& flags = {},
      const std::vector<std::string>& environment = {});
  ~ServerProcess();
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;

  // HOST:PORT. To restart on the same port, pass "--listen=" + address().
  const std::string& address() const { return address_; }
  const std::string& http_address() const { return http_address_; }
  pid_t pid() const { return pid_; }
  // What it has written to its standard error so far.
  std::string log() const;

  // Sends the signal and waits. Returns the exit code, or 128 plus the signal
  // that ended it. Prints the log if it failed by itself.
  int Stop(int signal = SIGTERM);

 private:
  ServerProcess() = default;
  void Wait();

  pid_t pid_ = -1;
  int exit_code_ = 0;
  int log_file_ = -1;
  std::string address_;
  std::string http_address_;
};

}  // namespace replan

#endif  // REPLAN_TESTS_SUPPORT_SERVER_PROCESS_H_

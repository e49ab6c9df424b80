#ifndef REPLAN_TESTS_SUPPORT_POSTGRES_PROCESS_H_
#define REPLAN_TESTS_SUPPORT_POSTGRES_PROCESS_H_

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

namespace replan {

// A new PostgreSQL cluster on a free loopback port, from Debian's package. It
// ends with this object, or with the thread that started it. Failures throw.
class PostgresProcess {
 public:
  static constexpr const char* kPassword = "the-test-password";

  PostgresProcess();
  ~PostgresProcess();
  PostgresProcess(const PostgresProcess&) = delete;
  PostgresProcess& operator=(const PostgresProcess&) = delete;

  int port() const { return port_; }
  // With the password, and through another port if one is given.
  std::string GetUri(int port = 0) const;
  // Runs statements, and gives the first value of the last one's first row.
  std::string ExecuteSql(const std::string& sql) const;

  // SIGQUIT stops it as a crash would, and SIGINT cleanly.
  void Stop(int signal = SIGQUIT);
  // On the same port. Returns once it accepts connections.
  void Start();

 private:
  pid_t Spawn(std::vector<std::string> command) const;
  [[noreturn]] void Fail(const std::string& what) const;

  std::filesystem::path directory_;
  // A bound socket, which keeps the port through a restart.
  int reservation_ = -1;
  int port_ = 0;
  pid_t pid_ = -1;
};

}  // namespace replan

#endif  // REPLAN_TESTS_SUPPORT_POSTGRES_PROCESS_H_

#ifndef REPLAN_TESTS_CLIENT_HARNESS_H_
#define REPLAN_TESTS_CLIENT_HARNESS_H_

#include <gmock/gmock.h>
#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/support/server_process.h"

namespace replan::client_test {

using StringList = std::vector<std::string>;

// The warehouse that ships with the project. Its middle aisle runs straight
// from 2,8 to 73,8.
inline constexpr char kWarehouse[] = REPLAN_SOURCE_DIR "/maps/warehouse.map";

struct ProcessResult {
  // One value for each line of the output.
  std::vector<nlohmann::json> ParseJsonLines() const;
  // Of output that is one line.
  nlohmann::json Json() const { return nlohmann::json::parse(out); }

  int exit_code = 0;
  std::string out;
  std::string err;
};

// This build's `replan`, as a child process that sees only `environment`.
class CliProcess {
 public:
  CliProcess(const StringList& arguments, const StringList& environment);
  ~CliProcess();
  CliProcess(const CliProcess&) = delete;
  CliProcess& operator=(const CliProcess&) = delete;

  void WriteInput(const std::string& text) const;
  // Returns true if standard output contains `text` within a minute.
  bool WaitForOutput(const std::string& text) const;
  void Signal(int signal) const;
  // Closes its input, and waits.
  ProcessResult Wait();

 private:
  pid_t pid_ = -1;
  int input_ = -1;
  int out_ = -1;
  int err_ = -1;
};

// Returns true if `condition` holds within a minute.
bool WaitUntil(const std::function<bool()>& condition);

// Provides a temporary directory and, on request, a server.
class CliTestFixture : public testing::Test {
 protected:
  CliTestFixture();
  ~CliTestFixture() override;

  std::string GetPath(const std::string& name) const {
    return directory_ / name;
  }
  // Returns the path.
  std::string WriteFile(const std::string& name,
                        const std::string& content) const;
  // Nodes 1 to 4 on the corners of a 3 m by 4 m rectangle, with edges both ways
  // around it, and a one-way edge "13" along the diagonal from 1 to 3.
  std::string WriteGraph() const;

  // A later call starts it again on the same port.
  void StartServer(StringList flags = {});
  StringList GetDurableStoreFlags() const {
    return {"--store=sqlite:" + GetPath("db")};
  }

  // These point the program at the server or, before there is one, at a socket
  // that does not exist.
  std::unique_ptr<CliProcess> LaunchCli(const StringList& arguments,
                                        StringList environment = {}) const;
  ProcessResult RunCli(const StringList& arguments,
                       const std::string& input = "") const;
  // Adds --json, and expects success.
  nlohmann::json RunCliJson(StringList arguments) const;

  std::filesystem::path directory_;
  std::unique_ptr<ServerProcess> server_;
  std::string address_;
};

MATCHER_P2(FailsWith, exit_code, text, "") {
  *result_listener << "exit code " << arg.exit_code << ", " << arg.err;
  return arg.exit_code == exit_code && arg.err.find(text) != std::string::npos;
}

}  // namespace replan::client_test

#endif  // REPLAN_TESTS_CLIENT_HARNESS_H_

#include "tests/support/server_process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <iostream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tests/support/posix.h"

namespace replan {
namespace {

std::string ReadLine(int file) {
  std::string line;
  for (char next = 0; read(file, &next, 1) == 1 && next != '\n';) line += next;
  return line;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ServerProcess>> ServerProcess::Start(
    const std::vector<std::string>& flags,
    const std::vector<std::string>& environment) {
  const char* const other_build = std::getenv("REPLAN_TEST_SERVER");
  std::vector<std::string> arguments = {
      other_build != nullptr ? other_build : REPLAN_SERVER_PATH,
      "--listen=127.0.0.1:0", "--http=127.0.0.1:0", "--store=memory",
      "--log-level=warn"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  std::vector<std::string> variables = environment;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    // The user's own settings, such as a token, must not reach this server.
    if (!absl::StartsWith(*variable, "REPLAN_")) {
      variables.emplace_back(*variable);
    }
  }
  const std::vector<char*> argv = MakeNullTerminated(arguments);
  const std::vector<char*> envp = MakeNullTerminated(variables);

  std::unique_ptr<ServerProcess> server(new ServerProcess);
  std::array<int, 2> output{};
  server->log_file_ = memfd_create("server-log", MFD_CLOEXEC);
  if (server->log_file_ < 0 || pipe2(output.data(), O_CLOEXEC) != 0) {
    return absl::ErrnoToStatus(errno, "cannot capture the server's output");
  }
  server->pid_ = fork();
  if (server->pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output[1], STDOUT_FILENO);
    dup2(server->log_file_, STDERR_FILENO);
    execve(argv[0], argv.data(), envp.data());
    _exit(kSignalExitBase - 1);
  }
  close(output[1]);
  // "ready grpc=HOST:PORT http=HOST:PORT"
  const std::string line = ReadLine(output[0]);
  close(output[0]);
  for (absl::string_view word : absl::StrSplit(line, ' ')) {
    if (absl::ConsumePrefix(&word, "grpc=")) {
      server->address_ = std::string(word);
    } else if (absl::ConsumePrefix(&word, "http=")) {
      server->http_address_ = std::string(word);
    }
  }
  if (!server->address_.empty()) return server;
  server->Wait();
  return absl::UnavailableError(absl::StrCat(
      argv[0], " exited with ", server->exit_code_, ": ", server->log()));
}

ServerProcess::~ServerProcess() {
  Stop();
  if (log_file_ >= 0) close(log_file_);
}

std::string ServerProcess::log() const {
  std::string text;
  std::array<char, 4096> buffer{};
  while (true) {
    const ssize_t count = pread(log_file_, buffer.data(), buffer.size(),
                                static_cast<off_t>(text.size()));
    if (count <= 0) return text;
    text.append(buffer.data(), count);
  }
}

int ServerProcess::Stop(int signal) {
  if (pid_ <= 0) return exit_code_;
  kill(pid_, signal);
  Wait();
  if (exit_code_ != 0 && exit_code_ != kSignalExitBase + signal) {
    std::cerr << "The server exited with " << exit_code_ << ":\n" << log();
  }
  return exit_code_;
}

void ServerProcess::Wait() {
  if (pid_ <= 0) return;
  exit_code_ = WaitForExit(pid_);
  pid_ = -1;
}

}  // namespace replan

#include "tests/client/harness.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "absl/time/clock.h"

namespace replan::client_test {
namespace {

std::string ReadContent(int descriptor) {
  std::ostringstream content;
  content
      << std::ifstream("/proc/self/fd/" + std::to_string(descriptor)).rdbuf();
  return content.str();
}

std::vector<char*> MakeNullTerminated(StringList& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::vector<nlohmann::json> ProcessResult::ParseJsonLines() const {
  std::vector<nlohmann::json> values;
  std::istringstream lines(out);
  for (std::string line; std::getline(lines, line);) {
    values.push_back(nlohmann::json::parse(line));
  }
  return values;
}

CliProcess::CliProcess(const StringList& arguments,
                       const StringList& environment)
    : out_(memfd_create("out", MFD_CLOEXEC)),
      err_(memfd_create("err", MFD_CLOEXEC)) {
  // The program may end without reading its input.
  std::signal(SIGPIPE, SIG_IGN);
  int pipe_ends[2];
  if (pipe2(pipe_ends, O_CLOEXEC) != 0) throw std::runtime_error("no pipe");
  input_ = pipe_ends[1];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, pipe_ends[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out_, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err_, STDERR_FILENO);
  StringList words = {REPLAN_CLI_PATH};
  words.insert(words.end(), arguments.begin(), arguments.end());
  StringList variables = environment;
  // A sanitizer's exit code must differ from all of the program's.
  variables.emplace_back("ASAN_OPTIONS=exitcode=99");
  variables.emplace_back("UBSAN_OPTIONS=exitcode=99");
  const int error = posix_spawn(&pid_, REPLAN_CLI_PATH, &actions, nullptr,
                                MakeNullTerminated(words).data(),
                                MakeNullTerminated(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  close(pipe_ends[0]);
  if (error != 0) throw std::runtime_error("cannot run " REPLAN_CLI_PATH);
}

CliProcess::~CliProcess() {
  if (pid_ > 0) {
    Signal(SIGKILL);
    Wait();
  }
  close(out_);
  close(err_);
}

void CliProcess::WriteInput(const std::string& text) const {
  std::ignore = write(input_, text.data(), text.size());
}

bool CliProcess::WaitForOutput(const std::string& text) const {
  return WaitUntil(
      [&] { return ReadContent(out_).find(text) != std::string::npos; });
}

void CliProcess::Signal(int signal) const { kill(pid_, signal); }

ProcessResult CliProcess::Wait() {
  close(input_);
  int status = 0;
  waitpid(std::exchange(pid_, -1), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
          ReadContent(out_), ReadContent(err_)};
}

bool WaitUntil(const std::function<bool()>& condition) {
  const absl::Time deadline = absl::Now() + absl::Minutes(1);
  while (!condition()) {
    if (absl::Now() > deadline) return false;
    absl::SleepFor(absl::Milliseconds(10));
  }
  return true;
}

CliTestFixture::CliTestFixture() {
  std::string pattern = testing::TempDir() + "replan-client-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error(pattern);
  directory_ = pattern;
  address_ = "unix:" + GetPath("absent");
}

CliTestFixture::~CliTestFixture() {
  server_.reset();
  std::filesystem::remove_all(directory_);
}

std::string CliTestFixture::WriteFile(const std::string& name,
                                      const std::string& content) const {
  std::ofstream(GetPath(name), std::ios::binary) << content;
  return GetPath(name);
}

std::string CliTestFixture::WriteGraph() const {
  nlohmann::json features;
  const int corners[4][2] = {{0, 0}, {3, 0}, {3, 4}, {0, 4}};
  for (int node = 1; node <= 4; ++node) {
    features.push_back(
        {{"properties", {{"id", node}}},
         {"geometry",
          {{"type", "Point"}, {"coordinates", corners[node - 1]}}}});
  }
  for (const int edge : {12, 21, 23, 32, 34, 43, 41, 14, 13}) {
    features.push_back(
        {{"properties",
          {{"id", edge}, {"startid", edge / 10}, {"endid", edge % 10}}},
         {"geometry", {{"type", "MultiLineString"}}}});
  }
  const nlohmann::json graph = {{"type", "FeatureCollection"},
                                {"features", features}};
  return WriteFile("graph.geojson", graph.dump());
}

void CliTestFixture::StartServer(StringList flags) {
  if (server_ != nullptr) flags.push_back("--listen=" + address_);
  server_.reset();
  auto started = ServerProcess::Start(flags);
  if (!started.ok()) throw std::runtime_error(started.status().ToString());
  server_ = *std::move(started);
  address_ = server_->address();
}

std::unique_ptr<CliProcess> CliTestFixture::LaunchCli(
    const StringList& arguments, StringList environment) const {
  environment.push_back("REPLAN_SERVER=" + address_);
  return std::make_unique<CliProcess>(arguments, environment);
}

ProcessResult CliTestFixture::RunCli(const StringList& arguments,
                                     const std::string& input) const {
  const auto process = LaunchCli(arguments);
  process->WriteInput(input);
  return process->Wait();
}

nlohmann::json CliTestFixture::RunCliJson(StringList arguments) const {
  arguments.emplace_back("--json");
  const ProcessResult finished = RunCli(arguments);
  EXPECT_EQ(finished.exit_code, 0) << finished.err;
  return finished.Json();
}

}  // namespace replan::client_test

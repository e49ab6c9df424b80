#include "bench/grpc/processes.h"

#include <cstdlib>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "bench/measure.h"
#include "proto/wire.h"

namespace replan::bench {
namespace {

std::filesystem::path GetProgramDirectory() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

std::string QuoteShellArgument(const std::string& text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

}  // namespace

Program::Program(const std::string& name,
                 const std::vector<std::string>& arguments)
    : command_("exec " + QuoteShellArgument(GetProgramDirectory() / name)) {
  for (const std::string& word : arguments)
    command_ += " " + QuoteShellArgument(word);
  output_ = popen(command_.c_str(), "re");
  if (output_ == nullptr) Fail("cannot run " + command_);
}

Program::~Program() {
  ReadAll();
  if (pclose(output_) != 0) Fail(command_ + " failed");
}

std::string Program::ReadLine() {
  std::string line;
  for (int next = 0; (next = getc(output_)) != EOF && next != '\n';) {
    line += static_cast<char>(next);
  }
  return line;
}

std::string Program::ReadAll() {
  std::string text;
  while (feof(output_) == 0 && ferror(output_) == 0) text += ReadLine() + '\n';
  return text;
}

ScratchDirectory::ScratchDirectory() {
  std::string pattern = GetProgramDirectory().parent_path() / "scratch-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) Fail("cannot create " + pattern);
  path_ = pattern;
}

ScratchDirectory::~ScratchDirectory() { std::filesystem::remove_all(path_); }

Server::Server(Store store)
    : process_(CheckOk(ServerProcess::Start(
          {store == Store::kMemory
               ? "--store=memory"
               : "--store=sqlite:" + directory_ / "replan.db"}))),
      client_(CheckOk(client::Client::Open(
          {.address = address(), .timeout = absl::Minutes(10)}))) {}

double Server::GetPeakMebibytes() const {
  std::ifstream status(absl::StrCat("/proc/", process_->pid(), "/status"));
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kibibytes = 0;
  if (!(status >> kibibytes)) Fail("cannot read the server's peak memory");
  return kibibytes / 1024;
}

void Server::CreateMap(const std::string& name, const GridSpec& grid) const {
  v1::CreateMapRequest request;
  request.set_name(name);
  wire::ToProto(grid, request.mutable_grid());
  CheckOk(client_.CreateMap(request));
}

void Server::WaitUntilPrepared(const std::string& map) const {
  const absl::Time limit = absl::Now() + absl::Minutes(5);
  while (!CheckOk(client_.GetMap(map)).prepared()) {
    if (absl::Now() > limit) Fail("the server never prepared " + map);
    absl::SleepFor(absl::Milliseconds(1));
  }
}

void SaveGrid(const GridSpec& grid, const std::string& path) {
  std::ofstream file(path);
  file << "type octile\nheight " << grid.height << "\nwidth " << grid.width
       << "\nmap\n";
  for (size_t start = 0; start < grid.cells.size(); start += grid.width) {
    std::string row = grid.cells.substr(start, grid.width);
    for (char& cell : row) cell = cell == 0 ? '@' : '.';
    file << row << '\n';
  }
  if (!file.flush()) Fail("cannot write " + path);
}

}  // namespace replan::bench

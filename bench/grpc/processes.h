#ifndef REPLAN_BENCH_GRPC_PROCESSES_H_
#define REPLAN_BENCH_GRPC_PROCESSES_H_

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "client/client.h"
#include "core/map/grid_spec.h"
#include "tests/support/server_process.h"

namespace replan::bench {

// A child process that runs one of this build's programs.
class Program {
 public:
  Program(const std::string& name, const std::vector<std::string>& arguments);
  // Waits for it, and fails the benchmark if it failed.
  ~Program();
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  // From its standard output.
  std::string ReadLine();
  std::string ReadAll();

 private:
  std::string command_;
  FILE* output_;
};

// A directory in the build tree, since /tmp may be tmpfs, where fsync is free.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ~ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;

  std::string operator/(const char* name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

enum class Store { kMemory, kSqlite };

// A server with an empty store.
class Server {
 public:
  explicit Server(Store store);

  const std::string& address() const { return process_->address(); }
  const client::Client& client() const { return client_; }
  double GetPeakMebibytes() const;

  void CreateMap(const std::string& name, const GridSpec& grid) const;
  void WaitUntilPrepared(const std::string& map) const;

 private:
  ScratchDirectory directory_;
  std::unique_ptr<ServerProcess> process_;
  client::Client client_;
};

// Saves a grid of costs as a Moving AI map, which has only walls and floor.
void SaveGrid(const GridSpec& grid, const std::string& path);

}  // namespace replan::bench

#endif  // REPLAN_BENCH_GRPC_PROCESSES_H_

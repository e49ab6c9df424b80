#ifndef REPLAN_SERVER_FLAGS_H_
#define REPLAN_SERVER_FLAGS_H_

#include <cstdint>
#include <string>
#include <variant>

#include "server/config.h"

namespace replan::server {

struct Invocation {
  enum class Command : uint8_t { kServe, kBackup, kRestore };

  Config config;
  Command command = Command::kServe;
  // What kBackup writes, or kRestore reads.
  std::string backup_file;
};

// Returns the configuration from the flags, environment and hardware, or an
// exit code after printing the help, the version or an error.
std::variant<Invocation, int> ParseFlags(int argc, char** argv);

}  // namespace replan::server

#endif  // REPLAN_SERVER_FLAGS_H_

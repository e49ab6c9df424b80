#ifndef REPLAN_CLIENT_COMMON_CONTEXT_H_
#define REPLAN_CLIENT_COMMON_CONTEXT_H_

#include "client/connection.h"

namespace replan::cli {

enum class ExitCode {
  kSuccess = 0,
  kFailure = 1,
  kBadInput = 2,
  kNoRoute = 3,
  kUnavailable = 4,
  kDenied = 5,
  kInterrupted = 130,
};

// The global options and the exit code, passed to every command.
struct Context {
  client::Connection connection;
  bool json = false;
  // Set by a command that completed with a negative result, such as no route.
  ExitCode exit_code = ExitCode::kSuccess;
};

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_COMMON_CONTEXT_H_

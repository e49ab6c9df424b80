#include <iostream>

#include "client/cli/commands.h"
#include "client/common/output.h"
#include "client/common/terminal.h"

namespace replan::cli {
namespace {

constexpr char kProgramFooter[] = R"(Examples:
  replan plan maps/warehouse.map --from 2,2 --to 73,14 --draw
  replan map create depot maps/warehouse.map
  replan block depot 24,8,12,1 --layer spill --ttl 10m
  replan plan depot --from 2,8 --to 73,8 --json

Exit codes: 0 success, 1 failure, 2 bad input, 3 no route,
4 server unavailable or too slow, 5 access denied, 130 interrupted.)";

void AddConnectionFlags(const Command& command, client::Connection& to) {
  command
      .Option("-s,--server", "HOST:PORT", "Default 127.0.0.1:50051", to.address)
      .Environment("REPLAN_SERVER");
  command.Option("--timeout", "DURATION", "For each call; 2m", to.timeout)
      .Environment("REPLAN_TIMEOUT");
  command.Switch("--tls", "Use TLS", to.tls).Environment("REPLAN_TLS");
  command.Option("--ca-file", "PEM", "Authorities to trust", to.ca_file)
      .Environment("REPLAN_CA_FILE");
  command.Option("--cert-file", "PEM", "For mutual TLS", to.cert_file)
      .Environment("REPLAN_CERT_FILE");
  command.Option("--key-file", "PEM", "For mutual TLS", to.key_file)
      .Environment("REPLAN_KEY_FILE");
  command.Option("--server-name", "NAME", "On its certificate", to.server_name)
      .Environment("REPLAN_SERVER_NAME");
  // Not through Option, whose error would quote the secret.
  command
      .AddParsedOption("--token", "TOKEN", "A bearer token",
                       [&to](const std::string& token) {
                         to.token = token;
                         return absl::OkStatus();
                       })
      .Environment("REPLAN_TOKEN");
  command.Option("--token-file", "FILE", "Holds the token", to.token_file)
      .Environment("REPLAN_CLIENT_TOKEN_FILE");
  command
      .Switch("--plaintext-token", "A mesh encrypts", to.allow_plaintext_token)
      .Environment("REPLAN_PLAINTEXT_TOKEN");
}

ExitCode GetExitCode(const absl::Status& error) {
  switch (error.code()) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kOutOfRange:
    case absl::StatusCode::kNotFound:
      return ExitCode::kBadInput;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kDeadlineExceeded:
      return ExitCode::kUnavailable;
    case absl::StatusCode::kUnauthenticated:
    case absl::StatusCode::kPermissionDenied:
      return ExitCode::kDenied;
    default:
      return ExitCode::kFailure;
  }
}

ExitCode RunProgram(int argc, const char* const* argv) {
  Context context;
  absl::Status status = Command::Main(
      argc, argv, "Plans routes for robot fleets, and keeps them up to date.",
      kProgramFooter, [&](const Command& program) {
        program.Switch("--json", "Print JSON, one value a line", context.json);
        AddConnectionFlags(program.Group("Server"), context.connection);
        for (const auto add :
             {AddMapCommands, AddPlanCommand, AddMatrixCommand,
              AddChangeCommands, AddSessionCommands, AddReplayCommand,
              AddCompareCommand, AddSimulateCommand, AddDemoCommand}) {
          add(program, context);
        }
      });
  if (!std::cout.flush()) {
    status.Update(absl::DataLossError("cannot write to standard output"));
  }
  if (!status.ok()) PrintError(status, context.json);
  if (IsInterrupted()) return ExitCode::kInterrupted;
  return status.ok() ? context.exit_code : GetExitCode(status);
}

}  // namespace
}  // namespace replan::cli

int main(int argc, char** argv) {
  return static_cast<int>(replan::cli::RunProgram(argc, argv));
}

#include <google/protobuf/util/json_util.h>

#include <atomic>
#include <nlohmann/json.hpp>
#include <string>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "client/cli/commands.h"
#include "client/cli/line_reader.h"
#include "client/common/hosted_map.h"
#include "client/common/output.h"
#include "client/common/route_text.h"
#include "client/events.h"
#include "proto/wire.h"

namespace replan::cli {
namespace {

struct DriveArguments {
  std::string file = "-";
  std::string session;
  std::string map;
  bool no_wait = false;
  bool follow = false;
  absl::Duration reconnect = absl::Seconds(30);
};

// The JSON mapping reads null as 0, and many writers turn NaN into null: a lost
// position would become a wrong one.
absl::Status CheckNoNullGeometry(const std::string& line) {
  if (!absl::StrContains(line, "null")) return absl::OkStatus();
  absl::Status status;
  std::string key;
  const auto watch = [&](int /*depth*/, Json::parse_event_t event,
                         const Json& value) {
    if (event == Json::parse_event_t::key) key = value;
    if (event != Json::parse_event_t::value || !value.is_null()) return true;
    for (const char* number :
         {"x", "y", "width", "height", "fraction", "radius"}) {
      if (key == number)
        status.Update(InvalidArgument(key, " is null, not a number"));
    }
    return true;
  };
  std::ignore = Json::parse(line, watch, /*allow_exceptions=*/false);
  return status;
}

absl::StatusOr<v1::SessionUpdate> ParseUpdate(const std::string& line) {
  if (line[0] != '{') return InvalidArgument("expected one JSON object a line");
  google::protobuf::util::JsonParseOptions options;
  options.case_insensitive_enum_parsing = true;
  v1::SessionUpdate update;
  const auto status =
      google::protobuf::util::JsonStringToMessage(line, &update, options);
  if (status.ok()) {
    REPLAN_RETURN_IF_ERROR(CheckNoNullGeometry(line));
    return update;
  }
  // What follows the first line only points into the input.
  const std::string message(status.message());
  return InvalidArgument("not a SessionUpdate on one line: ",
                         message.substr(0, message.find('\n')));
}

std::string FormatEventResult(const v1::SessionEvent& event) {
  if (event.has_error()) return "error: " + event.error().message();
  if (event.has_unchanged()) {
    if (!client::HasRoute(event)) {
      return "unchanged, " +
             FormatOutcome(static_cast<Outcome>(client::GetOutcome(event)));
    }
    return "same route, cost " + FormatNumber(event.unchanged().cost());
  }
  const absl::StatusOr<Route> route = wire::FromProto(event.route());
  if (!route.ok()) return std::string(route.status().message());
  return absl::StrCat(route->commitment_lifted ? "commitment lifted; " : "",
                      FormatResultWithDiagnosis(*route), " (",
                      FormatSearchStats(*route), HasRoute(*route) ? ") " : ")",
                      FormatWaypoints(*route));
}

void PrintEvent(const v1::SessionEvent& event) {
  const char* reason = event.reason() == v1::REASON_COSTS_CHANGED
                           ? " costs changed"
                       : event.reason() == v1::REASON_IMPROVED ? " improved"
                                                               : "";
  PrintLine(absl::StrCat(event.session(), " #", event.sequence(), reason, ": ",
                         FormatEventResult(event)));
}

absl::Status RunDrive(Context& context, const DriveArguments& arguments) {
  std::atomic<bool> refused = false;
  client::NavigatorOptions options = MakeFailFastOptions(arguments.reconnect);
  options.on_event = [&](const v1::SessionEvent& event) {
    if (event.has_error()) refused = true;
    context.json ? PrintJson(event) : PrintEvent(event);
  };
  options.on_connection = [up = std::optional<bool>()](
                              const absl::Status& state) mutable {
    if (up && *up != state.ok()) {
      PrintNote(state.ok() ? "reconnected"
                           : absl::StrCat("disconnected: ", state.message()));
    }
    up = state.ok();
  };
  REPLAN_ASSIGN_OR_RETURN(
      const auto navigator,
      client::Navigator::Open(context.connection, std::move(options)));

  // Enough to keep the server busy, without reading all of the input at once.
  const size_t window = arguments.no_wait ? 10'000 : 0;
  const absl::Duration timeout = context.connection.timeout;
  REPLAN_RETURN_IF_ERROR(
      ForEachLine(arguments.file, [&](const std::string& line) {
        absl::StatusOr<v1::SessionUpdate> update = ParseUpdate(line);
        if (!update.ok()) {
          // Updates before an invalid line are still answered.
          REPLAN_RETURN_IF_ERROR(navigator->Flush(timeout));
          return update.status();
        }
        if (update->session().empty()) update->set_session(arguments.session);
        if (update->map().empty()) update->set_map(arguments.map);
        REPLAN_RETURN_IF_ERROR(navigator->Send(*std::move(update)).status());
        return navigator->Flush(timeout, window);
      }));
  REPLAN_RETURN_IF_ERROR(navigator->Flush(timeout));
  while (arguments.follow) {
    absl::SleepFor(absl::Milliseconds(100));
    REPLAN_RETURN_IF_ERROR(navigator->status());
  }
  if (refused) context.exit_code = ExitCode::kFailure;
  return absl::OkStatus();
}

}  // namespace

void AddDriveCommand(const Command& session, Context& context) {
  const Command drive = session.Subcommand(
      "drive", "Send updates from JSON lines, and print the events",
      R"(Each line is a SessionUpdate in protobuf's JSON mapping. A bad line stops the
command; a refused update is printed, and makes the exit code 1.

Example:
  replan session drive --session agv-7 --map depot <<'END'
  {"position": {"cell": {"x": 2, "y": 8}}, "goals": [{"cell": {"x": 73, "y": 8}}]}
  {"position": {"cell": {"x": 5, "y": 8}}}
  {"changes": [{"cells": {"x": 30, "y": 8}, "blocked": true}]}
  END
)");
  DriveArguments& arguments = drive.SetHandler(context, RunDrive);
  drive.Option("FILE", "", "Standard input if not given", arguments.file);
  drive.Option("--session", "NAME", "For lines that name no session",
               arguments.session);
  drive.Option("--map", "NAME", "For lines that name no map", arguments.map);
  drive.Switch("--no-wait", "Send without waiting for each answer",
               arguments.no_wait);
  drive.Switch("--follow", "After the input, go on printing pushed routes",
               arguments.follow);
  drive.Option("--reconnect", "DURATION", "Ride out an outage this long; 30s",
               arguments.reconnect);
}

}  // namespace replan::cli

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/client.h"
#include "client/common/output.h"
#include "client/common/route_text.h"
#include "proto/wire.h"

namespace replan::cli {
namespace {

struct SessionArguments {
  std::string map;
  std::string name;
};

std::string FormatLocations(const wire::Repeated<v1::Location>& locations) {
  Row texts;
  for (const Location& location : wire::FromProto(locations)) {
    texts.push_back(FormatLocation(location));
  }
  return absl::StrJoin(texts, " ");
}

void PrintSessions(const wire::Repeated<v1::Session>& sessions) {
  std::vector<Row> rows = {{"NAME", "MAP", "POSITION", "GOALS", "VIA"}};
  for (const v1::Session& session : sessions) {
    rows.push_back({session.name(), session.map(),
                    FormatLocation(wire::FromProto(session.position())),
                    FormatLocations(session.goals()),
                    FormatLocations(session.via())});
  }
  PrintTable(rows);
}

absl::Status RunSessionList(Context& context,
                            const SessionArguments& arguments) {
  REPLAN_ASSIGN_OR_RETURN(const auto server,
                          client::Client::Open(context.connection));
  REPLAN_ASSIGN_OR_RETURN(const auto listing,
                          server.ListSessions(arguments.map));
  if (context.json) {
    PrintJson(listing);
  } else {
    PrintSessions(listing.sessions());
  }
  return absl::OkStatus();
}

absl::Status RunSessionGet(Context& context,
                           const SessionArguments& arguments) {
  REPLAN_ASSIGN_OR_RETURN(const auto server,
                          client::Client::Open(context.connection));
  REPLAN_ASSIGN_OR_RETURN(const auto found, server.GetSession(arguments.name));
  if (context.json) {
    PrintJson(found);
    return absl::OkStatus();
  }
  wire::Repeated<v1::Session> one;
  *one.Add() = found.session();
  PrintSessions(one);
  if (!found.has_route()) return absl::OkStatus();
  REPLAN_ASSIGN_OR_RETURN(const Route route, wire::FromProto(found.route()));
  PrintLine("");
  PrintRoute(route);
  return absl::OkStatus();
}

absl::Status RunSessionDelete(Context& context,
                              const SessionArguments& arguments) {
  REPLAN_ASSIGN_OR_RETURN(const auto server,
                          client::Client::Open(context.connection));
  REPLAN_RETURN_IF_ERROR(server.DeleteSession(arguments.name));
  PrintLine(context.json ? "{}" : "Deleted " + arguments.name);
  return absl::OkStatus();
}

}  // namespace

void AddSessionCommands(const Command& program, Context& context) {
  const Command session =
      program.Subcommand("session", "Drive, list and delete vehicles' sessions",
                         "Example:\n  replan session drive updates.jsonl\n");
  AddDriveCommand(session, context);

  const Command list =
      session.Subcommand("list", "List the sessions",
                         "Example:\n  replan session list --map depot\n");
  list.Option("--map", "NAME", "Only those on this map",
              list.SetHandler(context, RunSessionList).map);

  const auto add_named = [&](const std::string& verb, const char* summary,
                             auto run) {
    const Command command = session.Subcommand(
        verb, summary, "Example:\n  replan session " + verb + " agv-7\n");
    command
        .Option("NAME", "", "The session's name",
                command.SetHandler(context, run).name)
        .Required();
  };
  add_named("get", "Show a session and its current route", RunSessionGet);
  add_named("delete", "End a session", RunSessionDelete);
}

}  // namespace replan::cli

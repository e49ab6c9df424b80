#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/commands.h"
#include "client/client.h"
#include "client/common/hosted_map.h"
#include "client/common/output.h"

namespace replan::cli {
namespace {

struct MapArguments {
  std::string name;
  MapSource files;
  bool replace = false;
  std::optional<uint64_t> if_revision;
  bool force = false;
};

std::string FormatSize(const v1::MapInfo& map) {
  if (map.width() > 0) {
    return absl::StrCat(map.width(), " x ", map.height(), " cells");
  }
  return FormatCount(map.node_count(), "node") + ", " +
         FormatCount(map.edge_count(), "edge");
}

absl::Status RunMapUpload(Context& context, const MapArguments& arguments) {
  REPLAN_ASSIGN_OR_RETURN(const auto server,
                          client::Client::Open(context.connection));
  // A mistyped name must not read as if the real map had been replaced.
  const bool replaces =
      arguments.replace &&
      !absl::IsNotFound(server.GetMap(arguments.name).status());
  REPLAN_ASSIGN_OR_RETURN(const auto response,
                          UploadMap(server, arguments.name, arguments.files,
                                    arguments.replace, arguments.if_revision));
  if (context.json) {
    PrintJson(response);
    return absl::OkStatus();
  }
  const v1::MapInfo& map = response.map();
  PrintLine(absl::StrCat(replaces ? "Replaced " : "Created ", map.name(), ": ",
                         map.format(), ", ", FormatSize(map), ", revision ",
                         map.revision()));
  for (const std::string& note : response.notes()) PrintLine("note: " + note);
  return absl::OkStatus();
}

absl::Status RunMapList(Context& context, const MapArguments& /*unused*/) {
  REPLAN_ASSIGN_OR_RETURN(const auto server,
                          client::Client::Open(context.connection));
  REPLAN_ASSIGN_OR_RETURN(const auto listing, server.ListMaps());
  if (context.json) {
    PrintJson(listing);
    return absl::OkStatus();
  }
  std::vector<Row> rows = {{"NAME", "FORMAT", "SIZE", "SESSIONS", "REVISION"}};
  for (const v1::MapInfo& map : listing.maps()) {
    rows.push_back({map.name(), map.format(), FormatSize(map),
                    FormatCount(map.session_count()),
                    absl::StrCat(map.revision())});
  }
  PrintTable(rows, "lllr");
  return absl::OkStatus();
}

absl::Status RunMapGet(Context& context, const MapArguments& arguments) {
  REPLAN_ASSIGN_OR_RETURN(const auto server,
                          client::Client::Open(context.connection));
  REPLAN_ASSIGN_OR_RETURN(const auto map, server.GetMap(arguments.name));
  if (context.json) {
    PrintJson(map);
    return absl::OkStatus();
  }
  std::vector<Row> rows = {{"Name", map.name()},
                           {"Format", map.format()},
                           {"Size", FormatSize(map)}};
  if (map.width() > 0) {
    rows.push_back(
        {"Cells", FormatCellCounts(map.free_cells(), map.blocked_cells(),
                                   map.unknown_cells())});
    rows.push_back({"Resolution", FormatNumber(map.resolution()) + " m"});
  }
  rows.push_back({"Revision", absl::StrCat(map.revision())});
  rows.push_back({"Sessions", FormatCount(map.session_count())});
  rows.push_back({"Prepared", map.prepared() ? "yes" : "not yet"});
  PrintTable(rows);
  return absl::OkStatus();
}

absl::Status RunMapDelete(Context& context, const MapArguments& arguments) {
  REPLAN_ASSIGN_OR_RETURN(const auto server,
                          client::Client::Open(context.connection));
  REPLAN_RETURN_IF_ERROR(server.DeleteMap(arguments.name, arguments.force));
  PrintLine(context.json ? "{}" : "Deleted " + arguments.name);
  return absl::OkStatus();
}

MapArguments& AddNamedMapCommand(const Command& command, Context& context,
                                 absl::Status (*run)(Context&,
                                                     const MapArguments&)) {
  MapArguments& arguments = command.SetHandler(context, run);
  command.Option("NAME", "", "The map's name", arguments.name).Required();
  return arguments;
}

MapArguments& AddUploadCommand(const Command& command, Context& context) {
  MapArguments& arguments = AddNamedMapCommand(command, context, RunMapUpload);
  command
      .Option("FILE", "", "The map, and any files that belong with it",
              arguments.files.words)
      .Required()
      .Repeated();
  AddMovesFlag(command, arguments.files);
  return arguments;
}

}  // namespace

void AddMapCommands(const Command& program, Context& context) {
  const Command map = program.Subcommand(
      "map", "Upload, list, inspect and delete maps",
      "Example:\n  replan map create depot maps/warehouse.map\n");
  AddUploadCommand(map.Subcommand("create", "Upload a map under a new name",
                                  R"(The format is recognised from the files.

Examples:
  replan map create depot depot.yaml              # finds its image
  replan map create depot depot.yaml keepout.yaml
  replan map create roads NY.gr.gz NY.co.gz
)"),
                   context);
  const Command replace = map.Subcommand(
      "replace", "Swap a map's layout, keeping layers and sessions",
      "Example:\n  replan map replace plant new.lif\n");
  MapArguments& replacement = AddUploadCommand(replace, context);
  replacement.replace = true;
  replace.Option("--if-revision", "N", "Only if the map is still at this one",
                 replacement.if_revision);
  map.Subcommand("list", "List the server's maps",
                 "Example:\n  replan map list --json\n")
      .SetHandler(context, RunMapList);
  AddNamedMapCommand(map.Subcommand("get", "Show a map's size and revision",
                                    "Example:\n  replan map get depot\n"),
                     context, RunMapGet);
  const Command remove =
      map.Subcommand("delete", "Delete a map and its layers",
                     "Example:\n  replan map delete depot --force\n");
  remove.Switch("--force", "Delete its sessions too",
                AddNamedMapCommand(remove, context, RunMapDelete).force);
  AddInspectCommand(map, context);
}

}  // namespace replan::cli

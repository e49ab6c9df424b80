#include <nlohmann/json.hpp>
#include <span>

#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/drawing_flags.h"
#include "client/common/map_source.h"
#include "client/common/output.h"
#include "core/formats/inspect.h"

namespace replan::cli {
namespace {

using Parts = std::vector<MapReport::Part>;

struct InspectArguments {
  MapSource map;
  DrawingFlags drawing;
};

Json PartsToJson(const Parts& parts) {
  Json list = Json::array();
  for (const MapReport::Part& part : parts) {
    Json& entry = list.emplace_back();
    entry["size"] = part.size;
    entry["example"] = FormatLocation(part.example);
  }
  return list;
}

Json InspectionToJson(const ImportedMap& imported, const MapReport& report) {
  Json json;
  json["format"] = imported.format;
  if (const GridSpec* grid = imported.map->grid_spec()) {
    json["width"] = report.counts.width;
    json["height"] = report.counts.height;
    json["resolution"] = grid->resolution;
    json["free_cells"] = report.counts.free_cells;
    json["blocked_cells"] = report.counts.blocked_cells;
    json["unknown_cells"] = report.counts.unknown_cells;
  } else {
    json["node_count"] = report.counts.node_count;
    json["edge_count"] = report.counts.edge_count;
    json["locked_edge_count"] = report.locked_edge_count;
    json["station_count"] = report.station_count;
    json["levels"] = report.levels;
    json["vehicle_types"] = report.vehicle_types;
    json["dead_ends"] = PartsToJson(report.dead_ends);
    json["unreachable"] = PartsToJson(report.unreachable);
  }
  Json& extent = json["extent"];
  if (report.extent) {
    extent["min_x"] = report.extent->min.x;
    extent["min_y"] = report.extent->min.y;
    extent["max_x"] = report.extent->max.x;
    extent["max_y"] = report.extent->max.y;
  }
  json["parts"] = PartsToJson(report.parts);
  json["change_count"] = imported.changes.size();
  json["notes"] = imported.notes;
  return json;
}

// "3: 120 nodes with A, 2 nodes with X, 1 node with Y"
std::string FormatParts(const Parts& parts, const std::string& noun) {
  constexpr size_t kShown = 4;
  if (parts.empty()) return "none";
  Row shown;
  for (const auto& part :
       std::span(parts).first(std::min(parts.size(), kShown))) {
    shown.push_back(absl::StrCat(FormatCount(part.size, noun), " at ",
                                 FormatLocation(part.example)));
  }
  if (parts.size() > kShown) shown.emplace_back("...");
  return absl::StrCat(FormatCount(parts.size()), " (",
                      absl::StrJoin(shown, "; "), ")");
}

std::string FormatMapSize(const Map& map) {
  const MapCounts counts = map.counts();
  if (const GridSpec* grid = map.grid_spec()) {
    return absl::StrCat(counts.width, " x ", counts.height, " cells of ",
                        FormatNumber(grid->resolution), " m");
  }
  return FormatCount(counts.node_count, "node") + ", " +
         FormatCount(counts.edge_count, "edge");
}

void PrintInspection(const ImportedMap& imported, const MapReport& report) {
  const bool on_grid = imported.map->grid_spec() != nullptr;
  std::vector<Row> rows = {{"Format", imported.format},
                           {"Size", FormatMapSize(*imported.map)}};
  const auto add_if = [&](bool present, const char* name, std::string value) {
    if (present) rows.push_back({name, std::move(value)});
  };
  add_if(on_grid, "Cells",
         FormatCellCounts(report.counts.free_cells, report.counts.blocked_cells,
                          report.counts.unknown_cells));
  add_if(report.locked_edge_count > 0, "Locked edges",
         FormatCount(report.locked_edge_count));
  add_if(!on_grid, "Stations", FormatCount(report.station_count));
  add_if(!report.levels.empty(), "Levels", absl::StrJoin(report.levels, ", "));
  add_if(!report.vehicle_types.empty(), "Vehicle types",
         absl::StrJoin(report.vehicle_types, ", "));
  const auto [low, high] = report.extent.value_or(MapReport::Extent());
  rows.push_back(
      {"Extent", report.extent ? absl::StrCat("x ", FormatNumber(low.x), " to ",
                                              FormatNumber(high.x), " m, y ",
                                              FormatNumber(low.y), " to ",
                                              FormatNumber(high.y), " m")
                               : "no coordinates"});
  rows.push_back(
      {"Separate parts", FormatParts(report.parts, on_grid ? "cell" : "node")});
  add_if(!on_grid, "No way out", FormatParts(report.dead_ends, "node"));
  add_if(!on_grid, "No way in", FormatParts(report.unreachable, "node"));
  add_if(!imported.changes.empty(), "Changes",
         FormatCount(imported.changes.size()));
  for (const std::string& note : imported.notes) rows.push_back({"Note", note});
  PrintTable(rows);
}

absl::Status RunInspect(Context& context, const InspectArguments& arguments) {
  REPLAN_ASSIGN_OR_RETURN(const auto imported, LoadMap(context, arguments.map));
  const MapReport report = InspectMap(*imported.map);
  if (context.json) {
    PrintReport(InspectionToJson(imported, report));
  } else {
    PrintInspection(imported, report);
  }
  if (!arguments.drawing.is_requested()) return absl::OkStatus();
  REPLAN_ASSIGN_OR_RETURN(const auto projection,
                          MapProjection::Create(imported.map));
  return arguments.drawing.Draw(
      context, projection,
      {.title = arguments.map.GetTitle(),
       .caption = imported.format + ", " + FormatMapSize(*imported.map),
       .overlays = projection.MakeOverlays(imported.changes)});
}

}  // namespace

void AddInspectCommand(const Command& map, Context& context) {
  const Command inspect =
      map.Subcommand("inspect", "Check and draw a map; a file needs no server",
                     absl::StrCat(kMapHelp, R"(
Examples:
  replan map inspect maps/warehouse.map --draw
  replan map inspect plant.lif --picture plant.png
)"));
  InspectArguments& arguments = inspect.SetHandler(context, RunInspect);
  AddMapArgument(inspect, arguments.map);
  AddDrawingFlags(inspect, arguments.drawing);
}

}  // namespace replan::cli

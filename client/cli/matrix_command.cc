#include <cmath>
#include <optional>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/cli/commands.h"
#include "client/cli/line_reader.h"
#include "client/cli/trip_flags.h"
#include "client/client.h"
#include "client/common/map_source.h"
#include "client/common/output.h"
#include "core/planner/cost_matrix.h"
#include "proto/wire.h"

namespace replan::cli {
namespace {

struct MatrixArguments {
  MapSource map;
  std::vector<Location> starts;
  std::vector<Location> goals;
  std::optional<Vehicle> vehicle;
};

absl::StatusOr<v1::CostMatrixResponse> ComputeLocalMatrix(
    const Context& context, const MatrixArguments& arguments) {
  REPLAN_ASSIGN_OR_RETURN(const auto map, LoadMap(context, arguments.map));
  REPLAN_ASSIGN_OR_RETURN(const auto live, CreateLiveMap(map));
  const Clock::time_point began = Clock::now();
  REPLAN_ASSIGN_OR_RETURN(
      const auto matrix,
      CostMatrix::Create(*live, arguments.starts, arguments.goals,
                         arguments.vehicle));
  while (!matrix->Run(kNoDeadline)) {
  }
  v1::CostMatrixResponse response;
  response.mutable_costs()->Add(matrix->costs().begin(), matrix->costs().end());
  response.set_map_revision(matrix->map_revision());
  response.set_searches(matrix->searches());
  wire::ToProto(SearchStats{matrix->expansions(), Clock::now() - began},
                response.mutable_stats());
  return response;
}

absl::StatusOr<v1::CostMatrixResponse> ComputeRemoteMatrix(
    const Context& context, const MatrixArguments& arguments) {
  REPLAN_ASSIGN_OR_RETURN(const auto server,
                          client::Client::Open(context.connection));
  v1::CostMatrixRequest request;
  REPLAN_ASSIGN_OR_RETURN(*request.mutable_map(), arguments.map.GetName());
  wire::ToProto(arguments.starts, request.mutable_starts());
  wire::ToProto(arguments.goals, request.mutable_goals());
  if (arguments.vehicle) {
    wire::ToProto(*arguments.vehicle, request.mutable_vehicle());
  }
  auto response = server.CostMatrix(request);
  if (!response.ok()) return arguments.map.AnnotateError(response.status());
  return response;
}

// An error has only the index of a location, which is hard to find in a file.
absl::Status AddLocationToError(const absl::Status& error,
                                const MatrixArguments& arguments) {
  for (const auto& [prefix, locations] :
       {std::pair("starts[", &arguments.starts),
        std::pair("goals[", &arguments.goals)}) {
    absl::string_view rest = error.message();
    size_t index = 0;
    if (absl::ConsumePrefix(&rest, prefix) &&
        absl::SimpleAtoi(rest.substr(0, rest.find(']')), &index) &&
        index < locations->size()) {
      return AddErrorContext(error,
                             QuoteText(FormatLocation((*locations)[index])));
    }
  }
  return error;
}

absl::Status RunMatrix(Context& context, const MatrixArguments& arguments) {
  if (arguments.starts.empty() || arguments.goals.empty()) {
    return InvalidArgument(
        "give at least one start with --from and one goal with --to");
  }
  const auto result = arguments.map.is_file()
                          ? ComputeLocalMatrix(context, arguments)
                          : ComputeRemoteMatrix(context, arguments);
  if (!result.ok()) return AddLocationToError(result.status(), arguments);
  const v1::CostMatrixResponse& matrix = *result;
  if (context.json) {
    PrintJson(matrix);
    return absl::OkStatus();
  }
  std::vector<Row> rows = {{"FROM \\ TO"}};
  for (const Location& goal : arguments.goals) {
    rows[0].push_back(FormatLocation(goal));
  }
  for (int i = 0; i < matrix.costs_size(); ++i) {
    if (i % arguments.goals.size() == 0) {
      rows.push_back({FormatLocation(arguments.starts.at(rows.size() - 1))});
    }
    const double cost = matrix.costs(i);
    rows.back().push_back(std::isinf(cost) ? "-" : FormatNumber(cost));
  }
  PrintTable(rows, "lr");
  return absl::OkStatus();
}

// Also accepts a cell as two spreadsheet columns, and skips empty rows.
absl::Status AppendLocation(const std::string& line,
                            std::vector<Location>& locations) {
  std::string plain =
      absl::StrReplaceAll(line, {{";", ","}, {"\t", ","}, {"\"", ""}});
  plain.erase(plain.find_last_not_of(',') + 1);
  if (plain.empty()) return absl::OkStatus();
  // In "1,5;" the comma may be a decimal one.
  const bool mixed = absl::StrContains(line, ',') &&
                     line.find_first_of(";\t") != std::string::npos;
  Location cell;
  const bool is_cell = !mixed && ParseInto(plain, cell).ok() &&
                       std::holds_alternative<Cell>(cell.place);
  return ParseInto(is_cell ? plain : line, locations);
}

void AddLocationListFlags(const Command& command, const std::string& flag,
                          const std::string& noun,
                          std::vector<Location>& locations) {
  command.Option(flag, "LOCATION", "A " + noun + "; may be repeated", locations)
      .Repeated();
  command.AddParsedOption(
      flag + "-file", "FILE", "More " + noun + "s, one a line",
      [&locations](const std::string& path) {
        return ForEachLine(path, [&](const std::string& line) {
          return AppendLocation(line, locations);
        });
      });
}

}  // namespace

void AddMatrixCommand(const Command& program, Context& context) {
  const Command matrix =
      program.Subcommand("matrix", "Costs from many starts to many goals",
                         absl::StrCat(kMapHelp, kLocationHelp, R"(
Examples:
  replan matrix maps/warehouse.map --from 2,2 --from 2,14 --to 73,8 --to 37,5
  replan matrix plant --from-file vehicles.txt --to-file picks.txt --json
)"));
  MatrixArguments& arguments = matrix.SetHandler(context, RunMatrix);
  AddMapArgument(matrix, arguments.map);
  AddLocationListFlags(matrix, "--from", "start", arguments.starts);
  AddLocationListFlags(matrix, "--to", "goal", arguments.goals);
  AddVehicleFlags(matrix, arguments.vehicle);
}

}  // namespace replan::cli

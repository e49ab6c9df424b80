#include <cmath>
#include <nlohmann/json.hpp>

#include "client/cli/commands.h"
#include "client/cli/trip_flags.h"
#include "client/fleet/simulation.h"
#include "core/planner/catalog.h"

namespace replan::cli {
namespace {

struct SimulateArguments {
  MapSource map;
  SimulationOptions simulation;
  bool force = false;
};

absl::Status CheckSimulation(const SimulationOptions& options) {
  const auto check = [](const char* flag, double value, double low,
                        double high) {
    if (value >= low && value <= high) return absl::OkStatus();
    return InvalidArgument(flag, " must be between ", FormatNumber(low),
                           " and ", FormatNumber(high));
  };
  absl::Status status = check("--vehicles", options.vehicles, 1, 100'000);
  status.Update(check("--report-rate", options.report_rate, 0.01, 200));
  status.Update(check("--vehicles times --report-rate",
                      options.vehicles * options.report_rate, 0, 500'000));
  if (options.change_rate != 0) {
    status.Update(check("--change-rate", options.change_rate, 0.001, 1'000));
  }
  status.Update(check("--duration in seconds",
                      absl::ToDoubleSeconds(options.duration), 0.1, 86'400));
  status.Update(check("--stride", options.stride, 1, 10'000));
  status.Update(check("--incidents", options.incidents, 1, 1'000));
  status.Update(
      check("--incident-size", options.incident_size.value_or(1), 1, 1'000));
  return status;
}

double GetElapsedSeconds(const SimulationReport& report) {
  return ToMicroseconds(report.elapsed) / 1e6;
}

Json SimulationToJson(const SimulationOptions& options,
                      const SimulationReport& report) {
  const FleetStats& fleet = report.fleet;
  Json json;
  json["vehicles"] = options.vehicles;
  json["start_up_seconds"] = ToMicroseconds(report.start_up) / 1e6;
  json["seconds"] = GetElapsedSeconds(report);
  json["updates"] = fleet.latency.count();
  json["updates_per_second"] =
      fleet.latency.count() / GetElapsedSeconds(report);
  json["latency"] = fleet.latency.ToJson();
  json["changes"] = report.change_latency.count();
  json["change_latency"] = report.change_latency.ToJson();
  json["pushes"] = report.push_latency.count();
  json["push_latency"] = report.push_latency.ToJson();
  json["routes"] = fleet.routes;
  json["blocked"] = fleet.blocked;
  json["jobs_done"] = fleet.jobs_done;
  json["errors"] = fleet.errors;
  Json& backlog = json["backlog"];
  if (report.backlog) {
    backlog["early"] = report.backlog->early;
    backlog["late"] = report.backlog->late;
    backlog["peak"] = report.backlog->peak;
    backlog["growing"] = report.backlog->growing;
  }
  return json;
}

std::string FormatRounded(double number) {
  return FormatCount(std::llround(number));
}

std::string FormatBacklog(const Backlog& backlog) {
  return absl::StrCat(backlog.growing ? "GROWING" : "steady", ": ",
                      FormatRounded(backlog.early), " updates early on, ",
                      FormatRounded(backlog.late), " near the end, at most ",
                      FormatCount(backlog.peak));
}

void PrintSimulation(const SimulationOptions& options,
                     const SimulationReport& report) {
  const FleetStats& fleet = report.fleet;
  const std::string offered =
      options.unthrottled
          ? "flat out"
          : "of " + FormatRounded(options.vehicles * options.report_rate) +
                " offered";
  const auto timed = [](const Histogram& times) {
    return FormatCount(times.count()) + "; " + times.ToText();
  };
  PrintTable({
      {"Fleet",
       absl::StrCat(FormatCount(options.vehicles, "vehicle"), " for ",
                    FormatElapsedTime(report.elapsed), ", after ",
                    FormatElapsedTime(report.start_up), " for first routes")},
      {"Throughput", absl::StrCat(FormatRounded(fleet.latency.count() /
                                                GetElapsedSeconds(report)),
                                  " updates/s answered, ", offered)},
      {"Latency", fleet.latency.ToText()},
      {"Changes", timed(report.change_latency)},
      {"Pushes", timed(report.push_latency)},
      {"Routes", absl::StrCat(FormatCount(fleet.routes), " new, ",
                              FormatCount(fleet.blocked), " of them blocked; ",
                              FormatCount(fleet.jobs_done, "job"), " done")},
      {"Backlog", report.backlog ? FormatBacklog(*report.backlog) : "-"},
  });
}

absl::Status RunSimulate(Context& context, const SimulateArguments& arguments) {
  const SimulationOptions& options = arguments.simulation;
  REPLAN_RETURN_IF_ERROR(CheckSimulation(options));
  REPLAN_ASSIGN_OR_RETURN(const auto layout, LoadMap(context, arguments.map));
  REPLAN_RETURN_IF_ERROR(
      CheckOptions(options.plan, layout.map->grid_spec() != nullptr));
  REPLAN_ASSIGN_OR_RETURN(const auto map,
                          HostedMap::Open(context, arguments.map, "simulate"));
  REPLAN_ASSIGN_OR_RETURN(const auto info, map->server().GetMap(map->name()));
  if (info.session_count() > 0 && options.change_rate > 0 && !arguments.force) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the incidents would reroute the ",
        FormatCount(info.session_count(), "session"), " already on ",
        info.name(), "; give the map's file, --change-rate 0 or --force"));
  }
  REPLAN_ASSIGN_OR_RETURN(const auto report, Simulate(context.connection, *map,
                                                      *layout.map, options));
  if (context.json) {
    PrintReport(SimulationToJson(options, report));
  } else {
    PrintSimulation(options, report);
  }
  if (report.fleet.errors == 0) return absl::OkStatus();
  return absl::UnknownError(absl::StrCat(
      "the server refused ", FormatCount(report.fleet.errors, "update"),
      "; the first: ", report.fleet.first_error));
}

}  // namespace

void AddSimulateCommand(const Command& program, Context& context) {
  const Command simulate = program.Subcommand(
      "simulate", "Load the server with a fleet, jobs and incidents",
      absl::StrCat(
          kMapHelp,
          R"(A file is uploaded for the run. Whatever the run creates, it removes.

Examples:
  replan simulate maps/warehouse.map --vehicles 50
  replan simulate site.yaml --vehicles 2000 --change-rate 10 --duration 1m
)"));
  SimulateArguments& arguments = simulate.SetHandler(context, RunSimulate);
  SimulationOptions& options = arguments.simulation;
  AddMapArgument(simulate, arguments.map);
  simulate.Option("--vehicles", "N", "Default 20", options.vehicles);
  simulate.Option("--report-rate", "HZ", "Positions a second from each; 10",
                  options.report_rate);
  simulate.Switch("--flat-out", "Report as fast as the server answers instead",
                  options.unthrottled);
  simulate.Option("--change-rate", "HZ", "Shared changes a second; 1",
                  options.change_rate);
  simulate.Option("--duration", "DURATION", "Default 10s", options.duration);
  simulate.Option("--seed", "N", "For the jobs and incidents; 1", options.seed);
  simulate.Option("--stride", "N", "Cells or nodes driven per report; 1",
                  options.stride);
  simulate.Option("--incidents", "N", "Targets closed at one time; 10",
                  options.incidents);
  simulate.Option("--incident-size", "CELLS", "Grids: their side; one metre",
                  options.incident_size);
  simulate.Switch("--force", "Run on a map that has other sessions",
                  arguments.force);
  AddAlgorithmFlag(simulate, options.plan);
  AddSearchFlags(simulate, options.plan);
  simulate.Group("Search").Option("--switch-margin", "SHARE",
                                  "Keep a route until it costs this much more",
                                  options.plan.switch_margin);
  AddVehicleFlags(simulate, options.plan);
}

}  // namespace replan::cli

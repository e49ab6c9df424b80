#include <functional>
#include <optional>

#include "absl/time/clock.h"
#include "client/cli/commands.h"
#include "client/cli/drawing_flags.h"
#include "client/cli/trip_flags.h"
#include "client/client.h"
#include "client/common/map_source.h"
#include "client/common/output.h"
#include "client/common/route_text.h"
#include "core/planner/planner.h"
#include "proto/wire.h"

namespace replan::cli {
namespace {

struct PlanArguments {
  MapSource map;
  TripFlags trip;
  PlanOptions options;
  bool stream = false;
  DrawingFlags drawing;
};

// If set, called with each improved route, including the last.
using RouteSink = std::function<void(const Route&)>;

void PrintRouteJson(const Route& route) {
  v1::Route message;
  wire::ToProto(route, &message);
  PrintJson(message);
}

Route StreamRoutes(Planner& planner, const PlanOptions& options,
                   const RouteSink& sink) {
  planner.Sync();
  planner.StartAnswer(options.time_budget ? Clock::now() + *options.time_budget
                                          : kNoDeadline);
  std::optional<Route> last;
  while (true) {
    const Planner::Progress progress = planner.Run(kNoDeadline);
    if (progress == Planner::Progress::kWorking) continue;
    Route route = planner.TakeRoute();
    if (!last || route.cost != last->cost || route.bound != last->bound ||
        route.outcome != last->outcome) {
      sink(last.emplace(std::move(route)));
    }
    if (progress != Planner::Progress::kImproved) return *std::move(last);
  }
}

// Fills `expanded` unless it is null.
absl::StatusOr<Route> PlanLocally(const ImportedMap& map, const Trip& trip,
                                  const RouteSink& sink, bool with_landmarks,
                                  std::vector<Point>* expanded) {
  REPLAN_ASSIGN_OR_RETURN(const auto live, CreateLiveMap(map));
  REPLAN_ASSIGN_OR_RETURN(const auto planner,
                          Planner::CreateOneShot(live, trip));
  if (with_landmarks) live->Prepare();
  if (expanded != nullptr) planner->RecordExpansions();
  Route route =
      sink ? StreamRoutes(*planner, *trip.options, sink) : planner->Plan();
  if (expanded != nullptr) *expanded = planner->TakeExpanded();
  return route;
}

absl::StatusOr<Route> PlanOnServer(const Context& context,
                                   const MapSource& source, const Trip& trip,
                                   const RouteSink& sink) {
  REPLAN_ASSIGN_OR_RETURN(const auto server,
                          client::Client::Open(context.connection));
  v1::PlanRequest request;
  REPLAN_ASSIGN_OR_RETURN(*request.mutable_map(), source.GetName());
  wire::ToProto(trip, absl::Now(), &request);
  if (!sink) {
    const absl::StatusOr<v1::Route> route = server.Plan(request);
    if (!route.ok()) return source.AnnotateError(route.status());
    return wire::FromProto(*route);
  }
  absl::StatusOr<Route> last = absl::InternalError("the server sent no route");
  REPLAN_RETURN_IF_ERROR(source.AnnotateError(
      server.StreamPlan(request, [&](const v1::Route& route) {
        last = wire::FromProto(route);
        if (last.ok()) sink(*last);
      })));
  return last;
}

absl::Status DrawPlan(const Context& context, const PlanArguments& arguments,
                      const ImportedMap& map, const Trip& trip,
                      const Route& route, std::vector<Point> expanded) {
  REPLAN_ASSIGN_OR_RETURN(const auto projection,
                          MapProjection::Create(map.map));
  std::vector<Change> changes = map.changes;
  changes.insert(changes.end(), trip.changes.begin(), trip.changes.end());
  return arguments.drawing.Draw(
      context, projection,
      {.title = arguments.map.GetTitle() + ": " + FormatResult(route),
       .caption = FormatSearchStats(route),
       .overlays = projection.MakeOverlays(changes),
       .expanded = projection.ProjectPoints(std::move(expanded)),
       .trip_geometries = {projection.MakeTripGeometry(trip, route)}});
}

absl::Status RunPlan(Context& context, const PlanArguments& arguments) {
  const Trip trip = arguments.trip.ToTrip(arguments.options);
  if (!trip.position || trip.goals.empty()) {
    return InvalidArgument(
        "--from and --to are required (see replan plan --help)");
  }
  // Each streamed route reports only the work since the previous one.
  SearchStats streamed;
  RouteSink sink;
  if (arguments.stream) {
    sink = [&](const Route& route) {
      streamed.expansions += route.stats.expansions;
      streamed.search_time += route.stats.search_time;
      if (context.json) return PrintRouteJson(route);
      PrintLine(FormatResult(route) + " (" + FormatSearchStats(route) + ")");
    };
  }

  const bool local = arguments.map.is_file();
  const bool pictured = !arguments.drawing.picture.empty();
  ImportedMap map;
  if (local || arguments.drawing.is_requested()) {
    REPLAN_ASSIGN_OR_RETURN(map, LoadMap(context, arguments.map));
  }
  // A server has landmarks. They take longer to build than they save on one
  // trip.
  const Heuristic heuristic = arguments.options.heuristic;
  const bool with_landmarks = heuristic == Heuristic::kLandmarks ||
                              (!local && heuristic == Heuristic::kDefault);
  std::vector<Point> expanded;
  REPLAN_ASSIGN_OR_RETURN(
      Route route, local ? PlanLocally(map, trip, sink, with_landmarks,
                                       pictured ? &expanded : nullptr)
                         : PlanOnServer(context, arguments.map, trip, sink));
  if (sink) route.stats = streamed;
  if (!context.json) {
    PrintRoute(route);
  } else if (!sink) {
    PrintRouteJson(route);
  }
  if (!HasRoute(route)) context.exit_code = ExitCode::kNoRoute;

  if (!arguments.drawing.is_requested()) return absl::OkStatus();
  // The server does not report expanded nodes, so the search is repeated
  // locally.
  if (pictured && !local) {
    REPLAN_RETURN_IF_ERROR(
        PlanLocally(map, trip, {}, with_landmarks, &expanded).status());
  }
  return DrawPlan(context, arguments, map, trip, route, std::move(expanded));
}

}  // namespace

void AddPlanCommand(const Command& program, Context& context) {
  const Command plan =
      program.Subcommand("plan", "Find a route; a map file needs no server",
                         absl::StrCat(kMapHelp, kLocationHelp, kTargetHelp, R"(
Examples:
  replan plan maps/warehouse.map --from 2,8 --to 73,8 --block 30,8 --draw
  replan plan depot.yaml --from point:1.5,2 --to point:18,6 --radius 0.3
  replan plan plant --from dock-1 --via station:wrap --to station:ship
  replan plan depot --from 2,2 --to 73,14 -a ara-star --budget 5ms --stream
)"));
  PlanArguments& arguments = plan.SetHandler(context, RunPlan);
  AddMapArgument(plan, arguments.map);
  AddDrawingFlags(plan, arguments.drawing);
  plan.Switch("--stream", "Print each better route as it is found",
              arguments.stream);
  plan.Switch("--every-cell", "Grids: list every cell, not just corners",
              arguments.options.every_cell);
  AddTripFlags(plan, arguments.trip);
  AddAlgorithmFlag(plan, arguments.options);
  AddSearchFlags(plan, arguments.options);
  AddVehicleFlags(plan, arguments.options);
}

}  // namespace replan::cli

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "absl/strings/str_split.h"
#include "client/cli/commands.h"
#include "client/cli/trace_player.h"
#include "client/cli/trip_flags.h"
#include "client/cli/whole_trip.h"
#include "client/common/map_source.h"
#include "client/common/route_text.h"
#include "client/common/terminal.h"
#include "client/draw/picture.h"
#include "core/planner/catalog.h"

namespace replan::cli {
namespace {

struct CompareArguments {
  MapSource map;
  TripFlags trip;
  PlanOptions options;
  std::vector<Algorithm> algorithms;
  std::string trace;
  size_t trips = 0;
  std::string picture;
  absl::Duration timeout = absl::Seconds(2);
};

// The output of a comparison, as text and as JSON.
struct Comparison {
  void Add(Algorithm algorithm, Row row, const Json& fields) {
    row.insert(row.begin(), GetAlgorithmTitle(algorithm));
    rows.push_back(std::move(row));
    Json& entry = json["algorithms"].emplace_back();
    entry["algorithm"] = GetAlgorithmInfo(algorithm).name;
    entry.update(fields);
  }

  std::vector<Row> rows;
  std::string alignment = "lr";
  // Each distinct diagnosis, printed under the table.
  std::vector<std::string> causes;
  Json json;
};

// The options for each algorithm that was asked for or, if none was, that works
// on this kind of map.
absl::StatusOr<std::vector<PlanOptions>> SelectAlgorithmOptions(
    const CompareArguments& arguments, bool on_grid) {
  std::vector<Algorithm> algorithms = arguments.algorithms;
  for (const AlgorithmInfo& info : ListAlgorithms()) {
    if (arguments.algorithms.empty() && (on_grid || !info.grids_only)) {
      algorithms.push_back(info.algorithm);
    }
  }
  std::vector<PlanOptions> algorithm_options;
  for (const Algorithm algorithm : algorithms) {
    algorithm_options.emplace_back(arguments.options).algorithm = algorithm;
    REPLAN_RETURN_IF_ERROR(CheckOptions(algorithm_options.back(), on_grid));
  }
  return algorithm_options;
}

// The fastest of a few runs, since the first has cold caches.
absl::StatusOr<Route> TimeTrip(const std::shared_ptr<LiveMap>& map,
                               const Trip& trip, absl::Duration timeout) {
  const Clock::time_point enough = Clock::now() + std::chrono::milliseconds(50);
  REPLAN_ASSIGN_OR_RETURN(Route best, PlanWholeTrip(map, trip, timeout));
  for (int run = 1; run < 5 && Clock::now() < enough; ++run) {
    REPLAN_ASSIGN_OR_RETURN(Route again, PlanWholeTrip(map, trip, timeout));
    if (again.stats.search_time < best.stats.search_time) {
      best = std::move(again);
    }
  }
  return best;
}

void AddTripResult(Algorithm algorithm, const Route& route, Comparison& out) {
  const bool found = route.outcome == Outcome::kFound;
  const auto cost = found ? std::optional(route.cost) : std::nullopt;
  std::string remark;
  if (route.outcome == Outcome::kPartial) {
    remark = "had not arrived in time";
  } else if (!found) {
    remark = FormatOutcome(route.outcome);
  } else if (GetAlgorithmInfo(algorithm).guarantee ==
             OptimalityGuarantee::kRealTime) {
    remark = "as driven";
  } else if (route.algorithm != algorithm) {
    remark = "ran " + GetAlgorithmTitle(route.algorithm);
  }
  Json json;
  json["ran"] = GetAlgorithmInfo(route.algorithm).name;
  json["outcome"] = FormatOutcome(route.outcome);
  json["cost"] = NumberOrNull(cost);
  json["bound"] = NumberOrNull(route.bound);
  if (const auto& diagnosis = route.diagnosis) {
    json["diagnosis"] = {{"message", diagnosis->message},
                         {"layers", diagnosis->layers}};
    if (diagnosis->via_index)
      json["diagnosis"]["via_index"] = *diagnosis->via_index;
    const std::string cause = FormatResultWithDiagnosis(route);
    if (std::ranges::find(out.causes, cause) == out.causes.end())
      out.causes.push_back(cause);
  }
  json["expansions"] = route.stats.expansions;
  json["time_us"] = ToMicroseconds(route.stats.search_time);
  out.Add(algorithm,
          {FormatNumber(cost), FormatNumber(route.bound),
           FormatCount(route.stats.expansions),
           FormatElapsedTime(route.stats.search_time), remark},
          json);
}

std::string FormatPanelCaption(const Route& route) {
  return absl::StrCat(route.outcome == Outcome::kFound
                          ? "cost " + FormatNumber(route.cost)
                          : FormatOutcome(route.outcome),
                      ", ", FormatCount(route.stats.expansions, "expansion"),
                      ", ", FormatElapsedTime(route.stats.search_time));
}

absl::StatusOr<Comparison> CompareOnTrip(
    Context& context, const CompareArguments& arguments, const ImportedMap& map,
    const std::vector<PlanOptions>& algorithm_options) {
  std::optional<MapProjection> projection;
  if (!arguments.picture.empty()) {
    REPLAN_ASSIGN_OR_RETURN(projection, MapProjection::Create(map.map));
  }
  REPLAN_ASSIGN_OR_RETURN(const auto live, CreateLiveMap(map));
  // Prepare covers only the vehicle kinds that are in use.
  REPLAN_ASSIGN_OR_RETURN(
      const auto in_use,
      Planner::Create(live, arguments.trip.ToTrip(algorithm_options[0])));
  live->Prepare();

  Comparison comparison{
      {{"ALGORITHM", "COST", "BOUND", "EXPANSIONS", "TIME", ""}}, "lrrrrl"};
  std::vector<Change> changes = map.changes;
  const std::vector<Change> what_if = arguments.trip.ToTrip({}).changes;
  changes.insert(changes.end(), what_if.begin(), what_if.end());
  std::vector<Scene> scenes;
  ProgressBar progress;
  context.exit_code = ExitCode::kNoRoute;
  for (const PlanOptions& options : algorithm_options) {
    const std::string title = GetAlgorithmTitle(options.algorithm);
    if (progress.due()) {
      progress.Show((comparison.rows.size() - 1.0) / algorithm_options.size(),
                    title);
    }
    const Trip trip = arguments.trip.ToTrip(options);
    REPLAN_ASSIGN_OR_RETURN(const Route route,
                            TimeTrip(live, trip, arguments.timeout));
    if (route.outcome == Outcome::kFound) context.exit_code = {};
    AddTripResult(options.algorithm, route, comparison);
    if (!projection) continue;
    // Expansions are recorded in a separate run, which is not timed.
    std::vector<Point> expanded;
    REPLAN_RETURN_IF_ERROR(
        PlanWholeTrip(live, trip, arguments.timeout, &expanded).status());
    scenes.push_back(
        {.title = title,
         .caption = FormatPanelCaption(route),
         .overlays = projection->MakeOverlays(changes),
         .expanded = projection->ProjectPoints(std::move(expanded)),
         .trip_geometries = {projection->MakeTripGeometry(trip, route)}});
  }
  if (projection) {
    REPLAN_RETURN_IF_ERROR(
        WritePicture(*projection, scenes, arguments.picture));
  }
  return comparison;
}

absl::StatusOr<Comparison> CompareOnTrace(
    Context& context, const CompareArguments& arguments, const ImportedMap& map,
    const std::vector<PlanOptions>& algorithm_options) {
  REPLAN_ASSIGN_OR_RETURN(const Trace trace,
                          LoadTrace(arguments.trace, arguments.trips));
  REPLAN_ASSIGN_OR_RETURN(const auto live, CreateLiveMap(map));
  live->Prepare();
  Comparison comparison{{{"ALGORITHM", "COST/OPTIMUM", "BOUND", "EXPANSIONS",
                          "MEAN", "P50", "P99", "UNFINISHED", "WRONG"}}};
  for (const PlanOptions& options : algorithm_options) {
    REPLAN_ASSIGN_OR_RETURN(const TraceScore score,
                            PlayTrace(trace, options, MakeLocalStepper(live),
                                      GetAlgorithmTitle(options.algorithm)));
    if (score.wrong > 0) context.exit_code = ExitCode::kFailure;
    const Histogram& time = score.answer_time;
    comparison.Add(
        options.algorithm,
        {FormatNumber(score.GetCostRatio()), FormatNumber(score.GetBound()),
         FormatCount(score.expansions), FormatElapsedTime(time.Mean()),
         FormatElapsedTime(time.Percentile(50)),
         FormatElapsedTime(time.Percentile(99)), FormatCount(score.unfinished),
         FormatCount(score.wrong)},
        score.ToJson());
  }
  return comparison;
}

absl::Status RunCompare(Context& context, const CompareArguments& arguments) {
  const Trip trip = arguments.trip.ToTrip({});
  const bool traced = !arguments.trace.empty();
  if (!traced && (!trip.position || trip.goals.empty())) {
    return InvalidArgument("give --from and --to, or a --trace");
  }
  if (traced && (trip.position || !trip.goals.empty() || !trip.via.empty() ||
                 !trip.changes.empty() || arguments.options.vehicle ||
                 !arguments.picture.empty())) {
    return InvalidArgument(
        "--trace goes with no trip, what-if, vehicle or --picture");
  }
  REPLAN_ASSIGN_OR_RETURN(const auto map, LoadMap(context, arguments.map));
  REPLAN_ASSIGN_OR_RETURN(
      const auto algorithm_options,
      SelectAlgorithmOptions(arguments, map.map->grid_spec() != nullptr));
  REPLAN_ASSIGN_OR_RETURN(const Comparison comparison,
                          (traced ? CompareOnTrace : CompareOnTrip)(
                              context, arguments, map, algorithm_options));
  if (context.json) {
    PrintReport(comparison.json);
  } else {
    PrintTable(comparison.rows, comparison.alignment);
    for (const std::string& cause : comparison.causes) PrintLine(cause);
  }
  return absl::OkStatus();
}

}  // namespace

void AddCompareCommand(const Command& program, Context& context) {
  const Command compare = program.Subcommand(
      "compare", "Run every algorithm on one trip or a trace",
      absl::StrCat("The searches run here, on a prepared map.\n", kMapHelp,
                   kLocationHelp, kTargetHelp, R"(
Examples:
  replan compare maps/warehouse.map --from 2,2 --to 73,14
  replan compare maps/warehouse.map --from 2,2 --to 73,14 \
      -a dijkstra,a-star,jps --heuristic octile --picture three.png
  replan compare site.map --trace shift.trace --trips 5
)"));
  CompareArguments& arguments = compare.SetHandler(context, RunCompare);
  AddMapArgument(compare, arguments.map);
  compare
      .AddParsedOption("-a,--algorithms", "NAME,...",
                       "Only these; see plan --help",
                       [&arguments](const std::string& names) {
                         for (const auto name : absl::StrSplit(names, ',')) {
                           REPLAN_RETURN_IF_ERROR(ParseInto(
                               std::string(name), arguments.algorithms));
                         }
                         return absl::OkStatus();
                       })
      .Repeated();
  compare.Option("--picture", "FILE.png", "Draw the searches side by side",
                 arguments.picture);
  compare.Option("--trace", "FILE", "Play this instead of one trip",
                 arguments.trace);
  compare.Option("--trips", "N", "Only the trace's first N", arguments.trips);
  compare.Option("--give-up", "DURATION",
                 "On driving a real-time search to its goal; 2s",
                 arguments.timeout);
  AddTripFlags(compare, arguments.trip);
  AddSearchFlags(compare, arguments.options);
  AddVehicleFlags(compare, arguments.options);
}

}  // namespace replan::cli

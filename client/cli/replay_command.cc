#include <filesystem>
#include <nlohmann/json.hpp>

#include "client/cli/commands.h"
#include "client/cli/trace_player.h"
#include "client/cli/trip_flags.h"
#include "client/common/hosted_map.h"
#include "client/common/route_text.h"
#include "proto/wire.h"

namespace replan::cli {
namespace {

struct ReplayArguments {
  std::string trace;
  std::optional<std::string> map;
  bool remote = false;
  size_t trips = 0;
  PlanOptions options;
};

MapSource GetTraceMapSource(const ReplayArguments& arguments,
                            const Trace& trace) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (arguments.map && !fs::is_directory(*arguments.map, ignored)) {
    return {{*arguments.map}};
  }
  const fs::path directory = arguments.map
                                 ? fs::path(*arguments.map)
                                 : fs::path(arguments.trace).parent_path();
  return {
      {(directory.empty() ? "." : directory) / fs::path(trace.map).filename()}};
}

// Gives each trip a session of its own.
class RemoteStepper {
 public:
  RemoteStepper(const HostedMap& map, client::Navigator& navigator,
                absl::Duration timeout)
      : map_(&map), navigator_(&navigator), timeout_(timeout) {}

  absl::StatusOr<RouteSummary> operator()(const Trip& trip) {
    if (trip.options) ++trips_;
    v1::SessionUpdate update =
        map_->MakeSessionUpdate(absl::StrCat(trips_), trip);
    const std::string session = update.session();
    REPLAN_ASSIGN_OR_RETURN(const uint64_t sequence,
                            navigator_->Send(std::move(update)));
    while (true) {
      REPLAN_ASSIGN_OR_RETURN(const auto event, navigator_->Next(timeout_));
      if (event.session() != session) continue;
      REPLAN_RETURN_IF_ERROR(HandleEvent(event));
      if (event.sequence() == sequence) return RouteSummary(last_);
    }
  }

 private:
  absl::Status HandleEvent(const v1::SessionEvent& event) {
    if (event.has_error()) return ToStatus(event.error());
    if (event.has_route()) {
      REPLAN_ASSIGN_OR_RETURN(last_, wire::FromProto(event.route()));
      return absl::OkStatus();
    }
    const v1::Unchanged& rest = event.unchanged();
    last_.cost = rest.cost();
    last_.bound = rest.has_bound() ? std::optional(rest.bound()) : std::nullopt;
    last_.stats.expansions = rest.stats().expansions();
    REPLAN_ASSIGN_OR_RETURN(last_.stats.search_time,
                            wire::FromProto(rest.stats().search_time()));
    return absl::OkStatus();
  }

  const HostedMap* map_;
  client::Navigator* navigator_;
  absl::Duration timeout_;
  size_t trips_ = 0;
  Route last_;
};

absl::StatusOr<TraceScore> ReplayTrace(const Context& context,
                                       const ReplayArguments& arguments,
                                       const Trace& trace, bool remote) {
  const MapSource source = GetTraceMapSource(arguments, trace);
  const std::string label = GetAlgorithmTitle(arguments.options.algorithm);
  if (remote) {
    REPLAN_ASSIGN_OR_RETURN(const auto map,
                            HostedMap::Open(context, source, "replay"));
    REPLAN_ASSIGN_OR_RETURN(
        const auto navigator,
        client::Navigator::Open(context.connection, MakeFailFastOptions()));
    return PlayTrace(
        trace, arguments.options,
        RemoteStepper(*map, *navigator, context.connection.timeout), label);
  }
  REPLAN_ASSIGN_OR_RETURN(const auto map, LoadMap(context, source));
  REPLAN_ASSIGN_OR_RETURN(const auto live, CreateLiveMap(map));
  live->Prepare();
  return PlayTrace(trace, arguments.options, MakeLocalStepper(live), label);
}

absl::Status RunReplay(Context& context, const ReplayArguments& arguments) {
  REPLAN_ASSIGN_OR_RETURN(const Trace trace,
                          LoadTrace(arguments.trace, arguments.trips));
  const MapSource source = GetTraceMapSource(arguments, trace);
  std::error_code ignored;
  if (!arguments.map && !std::filesystem::exists(source.words[0], ignored)) {
    return InvalidArgument("the trace's map ", QuoteText(trace.map),
                           " is not beside it; say where it is with --map");
  }
  const bool remote = arguments.remote || !source.is_file();
  REPLAN_ASSIGN_OR_RETURN(const TraceScore score,
                          ReplayTrace(context, arguments, trace, remote));
  if (context.json) {
    PrintReport(score.ToJson());
  } else {
    const uint64_t right = score.steps - score.wrong - score.unfinished;
    PrintTable(
        {{"Steps",
          absl::StrCat(FormatCount(right), " right, ", FormatCount(score.wrong),
                       " wrong, ", FormatCount(score.unfinished),
                       " without a whole route to check")},
         {"Cost / optimum", FormatNumber(score.GetCostRatio())},
         {"Expansions", FormatCount(score.expansions)},
         {"Search time", score.search_time.ToText()},
         {remote ? "Round trip" : "Answer time", score.answer_time.ToText()}});
  }
  if (score.wrong == 0) return absl::OkStatus();
  return absl::UnknownError(score.first_wrong);
}

}  // namespace

void AddReplayCommand(const Command& program, Context& context) {
  const Command replay = program.Subcommand(
      "replay", "Play a trace, checking every cost",
      R"(A trace holds trips under changing costs, with the optimal cost at each step.
The exit code is 1 if an answer breaks the algorithm's promise.

Examples:
  replan replay shift.trace -a d-star-lite
  replan replay shift.trace --map maps/ --remote
)");
  ReplayArguments& arguments = replay.SetHandler(context, RunReplay);
  replay.Option("TRACE", "", "The trace's file", arguments.trace).Required();
  replay.Option("--map", "MAP",
                "Its map's file, directory or name on the server,\n"
                "if the file is not beside the trace",
                arguments.map);
  replay.Switch("--remote", "Upload the map and play through the server",
                arguments.remote);
  replay.Option("--trips", "N", "Play only the first N", arguments.trips);
  AddAlgorithmFlag(replay, arguments.options);
  AddSearchFlags(replay, arguments.options);
}

}  // namespace replan::cli

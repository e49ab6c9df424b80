#include <algorithm>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "client/cli/commands.h"
#include "client/client.h"
#include "client/common/map_source.h"
#include "client/common/output.h"
#include "proto/wire.h"

namespace replan::cli {
namespace {

struct ChangeArguments {
  std::string map;
  std::vector<Target> targets;
  std::optional<std::string> layer;
  std::optional<absl::Duration> ttl;
  std::optional<uint64_t> if_revision;
  std::optional<double> factor;
  std::optional<double> cost;
  bool open = false;
};

// What the server counts for a target.
std::string GetCountedNoun(const Target& target, bool on_grid) {
  if (std::holds_alternative<StationRef>(target)) return "station";
  if (!on_grid) return "edge";
  return std::holds_alternative<Step>(target) ? "step" : "cell";
}

const char* GetPastParticiple(Effect effect) {
  if (effect.kind == Effect::Kind::kBlocked) return "closed";
  return effect.open ? "opened" : "repriced";
}

// Prints what each target covers. Fails if one covers nothing, although the
// server has accepted it.
absl::Status ReportMatchedCounts(const Context& context,
                                 const client::Client& server,
                                 const ChangeArguments& arguments,
                                 Effect effect,
                                 const v1::UpdateCostsResponse& response) {
  const char* const participle = GetPastParticiple(effect);
  // The update has been applied, so a failure here only makes the noun generic.
  const auto map = context.json ? v1::MapInfo() : server.GetMap(arguments.map);
  Row unmatched;
  const size_t target_count = std::min<size_t>(arguments.targets.size(),
                                               response.matched_counts_size());
  for (size_t i = 0; i < target_count; ++i) {
    const Target& target = arguments.targets[i];
    const uint64_t count = response.matched_counts(static_cast<int>(i));
    if (count == 0) {
      unmatched.push_back(FormatTarget(target));
    } else if (!context.json) {
      const std::string noun =
          map.ok() ? GetCountedNoun(target, map->width() > 0) : "element";
      PrintLine(absl::StrCat(FormatTarget(target), ": ", participle, " ",
                             FormatCount(count, noun)));
    }
  }
  if (unmatched.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "nothing was ", participle, " by ", absl::StrJoin(unmatched, " or "),
      ": it covers no cell or edge of ", QuoteText(arguments.map)));
}

absl::Status SendChanges(const Context& context,
                         const ChangeArguments& arguments, Effect effect) {
  const absl::Time now = absl::Now();
  Change change{.layer = arguments.layer.value_or(""), .effect = effect};
  if (arguments.ttl) {
    if (change.layer.empty() || *arguments.ttl == absl::ZeroDuration()) {
      return InvalidArgument(
          "--ttl must be positive, and needs a --layer to remove");
    }
    change.expires_at = now + *arguments.ttl;
  }
  v1::UpdateCostsRequest request;
  request.set_map(arguments.map);
  if (arguments.if_revision) request.set_if_revision(*arguments.if_revision);
  if (arguments.targets.empty()) {
    wire::ToProto(change, now, request.add_changes());
  }
  for (const Target& target : arguments.targets) {
    change.target = target;
    wire::ToProto(change, now, request.add_changes());
  }

  REPLAN_ASSIGN_OR_RETURN(const auto server,
                          client::Client::Open(context.connection));
  REPLAN_ASSIGN_OR_RETURN(const auto response,
                          server.UpdateCostsWithCounts(request));
  // Clearing a dormant change covers nothing, and is not an error.
  absl::Status status =
      effect.kind == Effect::Kind::kClear
          ? absl::OkStatus()
          : ReportMatchedCounts(context, server, arguments, effect, response);
  if (context.json) {
    PrintJson(response);
  } else {
    PrintLine(
        absl::StrCat(arguments.map, " is at revision ", response.revision()));
  }
  return status;
}

absl::Status RunBlock(Context& context, const ChangeArguments& arguments) {
  return SendChanges(context, arguments, Effect::Blocked());
}

absl::Status RunCost(Context& context, const ChangeArguments& arguments) {
  if (arguments.factor && arguments.cost) {
    return InvalidArgument("give either --factor or --cost, not both");
  }
  if (!arguments.factor && !arguments.cost && !arguments.open) {
    return InvalidArgument("give --factor, --cost or --open");
  }
  Effect effect = arguments.cost ? Effect::Cost(*arguments.cost)
                                 : Effect::Factor(arguments.factor.value_or(1));
  effect.open = arguments.open;
  return SendChanges(context, arguments, effect);
}

absl::Status RunClear(Context& context, const ChangeArguments& arguments) {
  if (arguments.targets.empty() && !arguments.layer) {
    return InvalidArgument(
        "name a TARGET, or a whole --layer (--layer '' is the unnamed one)");
  }
  REPLAN_ASSIGN_OR_RETURN(const auto server,
                          client::Client::Open(context.connection));
  // Clearing an absent layer succeeds, so a typo would go unnoticed.
  const std::string layer = arguments.layer.value_or("");
  if (const auto listing = server.ListChanges(arguments.map, layer);
      listing.ok() && listing->changes().empty()) {
    PrintNote(absl::StrCat(
        "note: the ",
        layer.empty() ? "unnamed layer" : "layer " + QuoteText(layer),
        " has nothing to clear; see replan changes"));
  }
  return SendChanges(context, arguments, Effect::Clear());
}

std::string FormatEffect(Effect effect) {
  if (effect.kind == Effect::Kind::kBlocked) return "blocked";
  if (effect.kind == Effect::Kind::kClear) return "clear";
  return absl::StrCat(effect.open ? "open, " : "",
                      effect.kind == Effect::Kind::kCost ? "cost " : "factor ",
                      FormatNumber(effect.value));
}

absl::Status RunChanges(Context& context, const ChangeArguments& arguments) {
  REPLAN_ASSIGN_OR_RETURN(const auto server,
                          client::Client::Open(context.connection));
  REPLAN_ASSIGN_OR_RETURN(const auto listing,
                          server.ListChanges(arguments.map, arguments.layer));
  if (context.json) {
    PrintJson(listing);
    return absl::OkStatus();
  }
  const absl::Time now = absl::Now();
  REPLAN_ASSIGN_OR_RETURN(const auto changes, ParseListedChanges(listing, now));
  std::vector<Row> rows = {{"LAYER", "EFFECT", "EXPIRES IN", "TARGET"}};
  for (const Change& change : changes) {
    const std::string left =
        change.expires_at ? absl::FormatDuration(absl::Ceil(
                                *change.expires_at - now, absl::Seconds(1)))
                          : "-";
    rows.push_back(
        {change.layer.empty() ? "-" : change.layer,
         FormatEffect(change.effect) + (change.dormant ? " (dormant)" : ""),
         left, FormatTarget(change.target)});
  }
  PrintTable(rows);
  return absl::OkStatus();
}

ChangeArguments& AddLayerCommand(const Command& command, Context& context,
                                 absl::Status (*run)(Context&,
                                                     const ChangeArguments&)) {
  ChangeArguments& arguments = command.SetHandler(context, run);
  command.Option("MAP", "", "A map on the server", arguments.map).Required();
  command.Option("--layer", "NAME", "Whose changes they are, such as spill-17",
                 arguments.layer);
  return arguments;
}

Flag AddTargetArguments(const Command& command, ChangeArguments& arguments) {
  command.Option("--if-revision", "N", "Only if the map is still at this one",
                 arguments.if_revision);
  return command
      .Option("TARGET", "", "All are changed at once", arguments.targets)
      .Repeated();
}

ChangeArguments& AddSetCommand(const Command& command, Context& context,
                               absl::Status (*run)(Context&,
                                                   const ChangeArguments&)) {
  ChangeArguments& arguments = AddLayerCommand(command, context, run);
  AddTargetArguments(command, arguments).Required();
  command.Option("--ttl", "DURATION", "Remove the whole layer after this long",
                 arguments.ttl);
  return arguments;
}

}  // namespace

void AddChangeCommands(const Command& program, Context& context) {
  AddSetCommand(program.Subcommand("block", "Close targets for every vehicle",
                                   absl::StrCat(kTargetHelp, R"(
Examples:
  replan block depot 24,8,12,1 --layer spill --ttl 10m
  replan block plant edge:aisle-7 node:lift-2
)")),
                context, RunBlock);

  const Command cost = program.Subcommand(
      "cost", "Change costs, or open what the map has closed",
      absl::StrCat(kTargetHelp, R"(
Examples:
  replan cost depot area:20,4,40,4,40,12,20,12 --factor 3 --layer traffic
  replan cost plant edge:ramp --cost 12
  replan cost plant edge:gate station:wrap --open
)"));
  ChangeArguments& prices = AddSetCommand(cost, context, RunCost);
  cost.Option("--factor", "NUMBER", "Multiply the map's own cost",
              prices.factor);
  cost.Option("--cost", "NUMBER", "Replace it", prices.cost);
  cost.Switch("--open",
              "Also open walls, unknown cells, and locked edges and stations",
              prices.open);

  const Command clear = program.Subcommand(
      "clear", "Remove targets from a layer, or remove the layer",
      absl::StrCat(kTargetHelp,
                   R"(What another layer closes stays closed.

Examples:
  replan clear depot --layer spill
  replan clear plant edge:aisle-7
)"));
  AddTargetArguments(clear, AddLayerCommand(clear, context, RunClear));

  AddLayerCommand(
      program.Subcommand("changes", "List the changes, in force or dormant",
                         "Example:\n  replan changes depot\n"),
      context, RunChanges);
}

}  // namespace replan::cli

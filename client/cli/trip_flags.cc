#include "client/cli/trip_flags.h"

#include <string>
#include <utility>

#include "core/planner/catalog.h"

namespace replan::cli {
namespace {

// Reads TARGET=NUMBER.
Command::Parser MakeCostChangeParser(Effect::Kind kind,
                                     std::vector<Change>& changes) {
  return [kind, &changes](const std::string& text) {
    const size_t sign = text.rfind('=');
    if (sign == std::string::npos) {
      return InvalidArgument(QuoteText(text), " is not TARGET=NUMBER");
    }
    Change& change = changes.emplace_back(Change{.effect = {kind}});
    REPLAN_RETURN_IF_ERROR(ParseInto(text.substr(0, sign), change.target));
    return ParseInto(text.substr(sign + 1), change.effect.value);
  };
}

// Opens `target` at the cost that `changes` give it, or else at the map's own.
void OpenTarget(const Target& target, std::vector<Change>& changes) {
  // In a layer of its own, a change that overlaps it cannot replace it.
  Change opening{"open", target, Effect::Factor(1)};
  for (const Change& change : changes) {
    if (change.target == target &&
        change.effect.kind != Effect::Kind::kBlocked) {
      opening.effect = change.effect;
    }
  }
  opening.effect.open = true;
  changes.push_back(std::move(opening));
}

Vehicle& GetOrCreateVehicle(std::optional<Vehicle>& vehicle) {
  return vehicle ? *vehicle : vehicle.emplace();
}

template <typename Value>
Command::Parser MakeVehicleFieldParser(std::optional<Vehicle>& vehicle,
                                       Value Vehicle::*field) {
  return [&vehicle, field](const std::string& text) {
    return ParseInto(text, GetOrCreateVehicle(vehicle).*field);
  };
}

}  // namespace

Trip TripFlags::ToTrip(const PlanOptions& options) const {
  Trip result = trip;
  result.options = options;
  if (result.position) result.position->snap_distance = snap_distance;
  for (std::vector<Location>* locations : {&result.goals, &result.via}) {
    for (Location& location : *locations) {
      location.snap_distance = snap_distance;
      location.tolerance = tolerance;
    }
  }
  for (const Target& target : opened_targets)
    OpenTarget(target, result.changes);
  return result;
}

void AddTripFlags(const Command& command, TripFlags& flags) {
  Trip& trip = flags.trip;
  const Command trip_group = command.Group("Trip");
  trip_group.Option("--from", "LOCATION", "The start", trip.position);
  trip_group
      .Option("--to", "LOCATION", "A goal; of several, the cheapest",
              trip.goals)
      .Repeated();
  trip_group
      .Option("--via", "LOCATION", "A via point; visited in order", trip.via)
      .Repeated();
  trip_group.Option("--snap", "METRES", "From a point to its lane, at most; 5",
                    flags.snap_distance);
  trip_group.Option("--tolerance", "METRES",
                    "Goals and via points are reached this near",
                    flags.tolerance);

  // Applied in this order, so that a closure wins where they overlap.
  const Command what_if = command.Group("What if (each may be repeated)");
  what_if
      .AddParsedOption(
          "--factor", "TARGET=NUMBER", "Multiply its cost",
          MakeCostChangeParser(Effect::Kind::kFactor, trip.changes))
      .Repeated();
  what_if
      .AddParsedOption("--cost", "TARGET=NUMBER", "Replace its cost",
                       MakeCostChangeParser(Effect::Kind::kCost, trip.changes))
      .Repeated();
  what_if
      .Option("--open", "TARGET", "Open a wall, or a locked edge or station",
              flags.opened_targets)
      .Repeated();
  what_if
      .AddParsedOption("--block", "TARGET", "Close it",
                       [&trip](const std::string& text) {
                         return ParseInto(text,
                                          trip.changes.emplace_back().target);
                       })
      .Repeated();
}

void AddAlgorithmFlag(const Command& command, PlanOptions& options) {
  std::string names;
  size_t line_start = 0;
  for (const AlgorithmInfo& info : ListAlgorithms()) {
    if (!names.empty()) {
      const bool full = names.size() - line_start + info.name.size() > 46;
      names += full ? ",\n" : ", ";
      if (full) line_start = names.size();
    }
    names += info.name;
  }
  command.Group("Search").Option("-a,--algorithm", "NAME", names,
                                 options.algorithm);
}

void AddSearchFlags(const Command& command, PlanOptions& options) {
  const Command search = command.Group("Search");
  search.Option("--heuristic", "NAME",
                "default, zero, manhattan, chebyshev, octile,\n"
                "euclidean, landmarks",
                options.heuristic);
  search.Option("--budget", "DURATION", "Answer within this long, as in 5ms",
                options.time_budget);
  search.Option("--max-expansions", "N", "Answer within this much work",
                options.max_expansions);
  search.Option("--epsilon", "NUMBER",
                "The weight, or an anytime search's first", options.epsilon);
  search.Option("--epsilon-step", "NUMBER", "Its fall between passes",
                options.epsilon_step);
  search.Option("--lookahead", "N", "Expansions per real-time decision",
                options.lookahead);
}

void AddVehicleFlags(const Command& command, std::optional<Vehicle>& vehicle) {
  const Command group = command.Group("Vehicle");
  group.AddParsedOption("--radius", "METRES",
                        "Grids: keep this far from obstacles",
                        MakeVehicleFieldParser(vehicle, &Vehicle::radius));
  group.AddParsedOption(
      "--inflation-radius", "METRES", "Grids: nearer cells cost more",
      MakeVehicleFieldParser(vehicle, &Vehicle::inflation_radius));
  group.AddParsedOption(
      "--cost-scaling", "NUMBER", "Grids: how fast that fades; 10",
      MakeVehicleFieldParser(vehicle, &Vehicle::cost_scaling));
  group.Switch("--allow-unknown", "Grids: cross unmapped space", [&vehicle] {
    GetOrCreateVehicle(vehicle).allow_unknown = true;
  });
  group.AddParsedOption("--vehicle-type", "NAME",
                        "Graphs: use only this type's edges",
                        MakeVehicleFieldParser(vehicle, &Vehicle::type));
  group.Switch("--loaded", "Graphs: it carries a load",
               [&vehicle] { GetOrCreateVehicle(vehicle).loaded = true; });
  group.AddParsedOption("--max-speed", "M/S", "Make costs seconds",
                        MakeVehicleFieldParser(vehicle, &Vehicle::max_speed));
}

void AddVehicleFlags(const Command& command, PlanOptions& options) {
  AddVehicleFlags(command, options.vehicle);
  command.Group("Vehicle").Switch("--allow-escape",
                                  "Grids: drive away if too near an obstacle",
                                  options.allow_escape);
}

}  // namespace replan::cli

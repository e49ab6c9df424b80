#include <algorithm>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "client/cli/commands.h"
#include "client/common/route_text.h"
#include "client/fleet/demo_renderer.h"
#include "client/fleet/fleet.h"
#include "proto/wire.h"

namespace replan::cli {
namespace {

struct DemoArguments {
  MapSource map;
  Step trip;
  std::vector<Step> fleet;
  std::optional<Target> closure;
};

// Vehicles on a dedicated map, and the obstacles on it.
class Demonstration {
 public:
  Demonstration(const Context& context, const HostedMap& map,
                client::Navigator& navigator, const MapProjection& projection)
      : context_(context),
        map_(map),
        navigator_(navigator),
        projection_(projection),
        renderer_(context, projection) {}

  absl::Status RunObstacleDemo(const Step& trip) {
    constexpr int kObstacles = 4;
    constexpr int kStepsBetween = 14;
    constexpr int kStepsAhead = 7;
    renderer_.StartSection(
        "One vehicle (S) drives to G. Obstacles (X) drop in its way.");
    REPLAN_RETURN_IF_ERROR(DispatchVehicles({trip}));
    DemoVehicle& vehicle = vehicles_[0];
    renderer_.AddLine("First route: " + DescribeVehicle(vehicle));
    Show(true);
    for (int number = 1; number <= kObstacles; ++number) {
      REPLAN_RETURN_IF_ERROR(Drive(number == 1 ? 4 : kStepsBetween));
      if (!vehicle.route.has_route() ||
          vehicle.route.GetLocationAhead(kStepsAhead + 2) ==
              vehicle.route.GetLocationAhead(SIZE_MAX / 2)) {
        break;
      }
      const Cell ahead =
          std::get<Cell>(vehicle.route.GetLocationAhead(kStepsAhead).place);
      REPLAN_RETURN_IF_ERROR(
          Close(MakeCentredSquare(ahead, 3, *projection_.grid())));
      renderer_.AddLine(
          absl::StrCat("Obstacle ", number, ":  ", DescribeVehicle(vehicle)));
      Show(true);
    }
    return Finish();
  }

  absl::Status RerouteFleet(const std::vector<Step>& trips,
                            const Target& closure) {
    renderer_.StartSection(
        "A fleet. One change closes an aisle (X) for all of it.");
    REPLAN_RETURN_IF_ERROR(DispatchVehicles(trips));
    REPLAN_RETURN_IF_ERROR(Drive(3));
    Show(true);
    REPLAN_RETURN_IF_ERROR(Close(closure));
    std::vector<std::string> untouched;
    for (const DemoVehicle& vehicle : vehicles_) {
      if (vehicle.latency) {
        renderer_.AddLine(absl::StrCat(
            vehicle.name, " is rerouted: ", DescribeVehicle(vehicle)));
      } else {
        untouched.push_back(vehicle.name);
      }
    }
    if (!untouched.empty()) {
      renderer_.AddLine("Not affected, and sent nothing: " +
                        absl::StrJoin(untouched, ", "));
    }
    Show(true);
    return Finish();
  }

 private:
  struct DemoVehicle {
    std::string name;
    Trip trip;
    RouteCursor route;
    RouteSummary summary;
    // Of the remainder of the previous route, when the latest one arrived.
    std::optional<double> former_cost;
    // From the last request to this vehicle's event, if it had one.
    std::optional<Clock::duration> latency;
  };

  static std::string DescribeVehicle(const DemoVehicle& vehicle) {
    const std::string result =
        vehicle.former_cost && HasRoute(vehicle.summary)
            ? absl::StrCat("cost ", FormatNumber(vehicle.former_cost), " -> ",
                           FormatNumber(vehicle.summary.cost))
            : FormatResultWithDiagnosis(vehicle.summary);
    return absl::StrCat(
        result, "; search ",
        FormatElapsedTime(vehicle.summary.stats.search_time), ", ",
        FormatElapsedTime(vehicle.latency.value_or(Clock::duration(0))),
        " end to end");
  }

  void Show(bool key_frame) {
    scene_.overlays = projection_.MakeOverlays(closures_);
    scene_.trip_geometries.clear();
    for (const DemoVehicle& vehicle : vehicles_) {
      scene_.trip_geometries.push_back(projection_.MakeTripGeometry(
          vehicle.trip, vehicle.route.has_route()
                            ? vehicle.route.GetRemainingRoute()
                            : Route()));
    }
    renderer_.Show(scene_, key_frame);
  }

  void StartClock() {
    request_time_ = Clock::now();
    for (DemoVehicle& vehicle : vehicles_) vehicle.latency.reset();
  }

  absl::Status ReceiveEvent(absl::Duration timeout) {
    REPLAN_ASSIGN_OR_RETURN(const auto event, navigator_.Next(timeout));
    const Clock::duration latency = Clock::now() - request_time_;
    if (event.has_error()) return ToStatus(event.error());
    const auto vehicle =
        std::ranges::find_if(vehicles_, [&](const DemoVehicle& each) {
          return event.session() == map_.prefix() + each.name;
        });
    if (vehicle == vehicles_.end()) return absl::OkStatus();
    if (!event.has_route()) {
      vehicle->summary.cost = event.unchanged().cost();
      return absl::OkStatus();
    }
    if (HasRoute(vehicle->summary))
      vehicle->former_cost = vehicle->summary.cost;
    if (context_.json) PrintJson(event);
    REPLAN_ASSIGN_OR_RETURN(Route route, wire::FromProto(event.route()));
    vehicle->summary = static_cast<const RouteSummary&>(route);
    vehicle->route = RouteCursor(std::move(route));
    vehicle->latency = latency;
    return absl::OkStatus();
  }

  // Sends each vehicle's position, and optionally its goal, and reads the
  // answers.
  absl::Status ReportPositions(bool with_goals) {
    REPLAN_RETURN_IF_ERROR(CheckInterrupt());
    std::vector<v1::SessionUpdate> updates;
    updates.reserve(vehicles_.size());
    for (const DemoVehicle& vehicle : vehicles_) {
      updates.push_back(map_.MakeSessionUpdate(
          vehicle.name,
          with_goals ? vehicle.trip : Trip{vehicle.trip.position}));
    }
    REPLAN_RETURN_IF_ERROR(navigator_.SendAll(std::move(updates)));
    REPLAN_RETURN_IF_ERROR(navigator_.Flush(context_.connection.timeout));
    return ReceiveEventsUntilIdle(absl::ZeroDuration());
  }

  absl::Status ReceiveEventsUntilIdle(absl::Duration idle_timeout) {
    absl::Status status;
    while (status.ok()) status = ReceiveEvent(idle_timeout);
    return absl::IsDeadlineExceeded(status) ? absl::OkStatus() : status;
  }

  absl::Status DispatchVehicles(const std::vector<Step>& trips) {
    for (const Step& trip : trips) {
      vehicles_.push_back(
          {std::string(1, static_cast<char>('A' + vehicles_.size())),
           {.position = trip.from, .goals = {trip.to}}});
    }
    StartClock();
    return ReportPositions(true);
  }

  // Stops early when no vehicle can move.
  absl::Status Drive(size_t steps) {
    for (size_t step = 0; step < steps; ++step) {
      bool moved = false;
      for (DemoVehicle& vehicle : vehicles_) {
        if (!vehicle.route.has_route()) continue;
        moved |= vehicle.route.GetLocationAhead(1) !=
                 vehicle.route.GetLocationAhead(0);
        vehicle.route.Advance(1);
        vehicle.trip.position = vehicle.route.GetLocationAhead(0);
      }
      if (!moved) break;
      REPLAN_RETURN_IF_ERROR(ReportPositions(false));
      Show(false);
    }
    return absl::OkStatus();
  }

  // Changes the map, and reads the routes that the server pushes.
  absl::Status Close(const Target& target) {
    scene_.former_routes.clear();
    for (const Scene::TripGeometry& trip_geometry : scene_.trip_geometries) {
      scene_.former_routes.push_back(trip_geometry.route);
    }
    closures_.push_back({map_.prefix() + "closed", target, Effect::Blocked()});
    StartClock();
    REPLAN_RETURN_IF_ERROR(map_.Apply({closures_.back()}).status());
    REPLAN_RETURN_IF_ERROR(ReceiveEventsUntilIdle(absl::Milliseconds(100)));
    // On a slow machine, a pending route arrives with this answer.
    return ReportPositions(false);
  }

  // Drives to the end, and clears the map for the next part.
  absl::Status Finish() {
    REPLAN_RETURN_IF_ERROR(Drive(SIZE_MAX));
    for (const DemoVehicle& vehicle : vehicles_) {
      const std::string session = map_.prefix() + vehicle.name;
      navigator_.Forget(session);
      REPLAN_RETURN_IF_ERROR(map_.server().DeleteSession(session));
    }
    vehicles_.clear();
    closures_.clear();
    scene_ = {};
    return map_.Apply({{map_.prefix() + "closed", {}, Effect::Clear()}})
        .status();
  }

  const Context& context_;
  const HostedMap& map_;
  client::Navigator& navigator_;
  const MapProjection& projection_;
  DemoRenderer renderer_;
  std::vector<DemoVehicle> vehicles_;
  std::vector<Change> closures_;
  Scene scene_;
  Clock::time_point request_time_;
};

absl::Status RunDemo(Context& context, const DemoArguments& arguments) {
  if (arguments.fleet.size() > 26 ||
      arguments.fleet.empty() == arguments.closure.has_value()) {
    return InvalidArgument("--close goes with 1 to 26 --fleet trips");
  }
  if (!arguments.map.is_file()) {
    return InvalidArgument("there is no map file ",
                           QuoteText(arguments.map.words[0]));
  }
  REPLAN_ASSIGN_OR_RETURN(const auto layout, LoadMap(context, arguments.map));
  if (layout.map->grid_spec() == nullptr)
    return InvalidArgument("the map is no grid");
  REPLAN_ASSIGN_OR_RETURN(const auto projection,
                          MapProjection::Create(layout.map));
  REPLAN_ASSIGN_OR_RETURN(const auto map,
                          HostedMap::Open(context, arguments.map, "demo"));
  REPLAN_ASSIGN_OR_RETURN(
      const auto navigator,
      client::Navigator::Open(context.connection, MakeFailFastOptions()));
  Demonstration demonstration(context, *map, *navigator, projection);
  REPLAN_RETURN_IF_ERROR(demonstration.RunObstacleDemo(arguments.trip));
  if (!arguments.closure) return absl::OkStatus();
  return demonstration.RerouteFleet(arguments.fleet, *arguments.closure);
}

}  // namespace

void AddDemoCommand(const Command& program, Context& context) {
  const Command demo =
      program.Subcommand("demo", "Watch the server repair routes on a grid",
                         R"(Example:
  replan demo maps/warehouse.map --trip 2,8..73,8 \
      --fleet 2,8..73,8 --fleet 2,2..73,1 --close 39,8,12,1
)");
  DemoArguments& arguments = demo.SetHandler(context, RunDemo);
  demo.Option("FILE", "", "A grid, uploaded for the run", arguments.map.words)
      .Required()
      .Repeated();
  demo.Option("--trip", "LOCATION..LOCATION",
              "The vehicle that meets obstacles", arguments.trip)
      .Required();
  demo.Option("--fleet", "LOCATION..LOCATION",
              "A vehicle of the fleet that follows", arguments.fleet)
      .Repeated();
  demo.Option("--close", "TARGET", "What closes in front of the fleet",
              arguments.closure);
}

}  // namespace replan::cli

#include "proto/wire.h"

#include <algorithm>
#include <limits>
#include <string>
#include <variant>

#include "core/base/status_macros.h"

namespace replan::wire {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;
// Small enough to add to any clock's time without overflow.
constexpr int64_t kMaxDurationYears = 100;
constexpr int64_t kMaxDurationSeconds = kMaxDurationYears * 366 * 24 * 3600;

void CellToProto(const Cell& cell, v1::Cell* out) {
  out->set_x(cell.x);
  out->set_y(cell.y);
}

Target TargetFromProto(const v1::Change& change) {
  switch (change.target_case()) {
    case v1::Change::kCells: {
      const v1::CellRect& rect = change.cells();
      return CellRect{rect.x(), rect.y(), std::max(rect.width(), 1U),
                      std::max(rect.height(), 1U)};
    }
    case v1::Change::kArea: {
      Area area{.level = change.area().level()};
      for (const v1::Point& corner : change.area().corners()) {
        area.corners.push_back(FromProto(corner));
      }
      return area;
    }
    case v1::Change::kEdge:
      return EdgeRef{change.edge()};
    case v1::Change::kStep:
      return Step{FromProto(change.step().from()),
                  FromProto(change.step().to())};
    case v1::Change::kNode:
      return NodeRef{change.node()};
    case v1::Change::kStation:
      return StationRef{change.station()};
    case v1::Change::TARGET_NOT_SET:
      break;
  }
  return {};
}

void SetTarget(const Target& target, v1::Change* out) {
  if (const auto* rect = std::get_if<CellRect>(&target)) {
    v1::CellRect& cells = *out->mutable_cells();
    cells.set_x(rect->x);
    cells.set_y(rect->y);
    cells.set_width(rect->width);
    cells.set_height(rect->height);
  } else if (const auto* area = std::get_if<Area>(&target)) {
    out->mutable_area()->set_level(area->level);
    for (const Point& corner : area->corners) {
      ToProto(corner, out->mutable_area()->add_corners());
    }
  } else if (const auto* edge = std::get_if<EdgeRef>(&target)) {
    out->set_edge(edge->id);
  } else if (const auto* step = std::get_if<Step>(&target)) {
    ToProto(step->from, out->mutable_step()->mutable_from());
    ToProto(step->to, out->mutable_step()->mutable_to());
  } else if (const auto* node = std::get_if<NodeRef>(&target)) {
    out->set_node(node->id);
  } else if (const auto* station = std::get_if<StationRef>(&target)) {
    out->set_station(station->id);
  }
}

absl::StatusOr<Effect> EffectFromProto(const v1::Change& change) {
  switch (change.effect_case()) {
    case v1::Change::kBlocked:
      if (change.blocked()) return Effect::Blocked();
      return InvalidArgument("blocked must be true; use clear to reopen");
    case v1::Change::kFactor:
      return Effect::Factor(change.factor());
    case v1::Change::kCost:
      return Effect::Cost(change.cost());
    case v1::Change::kClear:
      if (change.clear()) return Effect::Clear();
      return InvalidArgument("clear must be true");
    case v1::Change::EFFECT_NOT_SET:
      break;
  }
  return InvalidArgument("needs one of blocked, factor, cost and clear");
}

void SetEffect(const Effect& effect, v1::Change* out) {
  switch (effect.kind) {
    case Effect::Kind::kBlocked:
      return out->set_blocked(true);
    case Effect::Kind::kFactor:
      return out->set_factor(effect.value);
    case Effect::Kind::kCost:
      return out->set_cost(effect.value);
    case Effect::Kind::kClear:
      return out->set_clear(true);
  }
}

absl::StatusOr<std::chrono::nanoseconds> ReadPositiveDuration(
    const char* field, const google::protobuf::Duration& duration) {
  const auto value = FromProto(duration);
  if (!value.ok()) return AddErrorContext(value.status(), field);
  if (value->count() <= 0) return InvalidArgument(field, " must be positive");
  return *value;
}

// The fields that SessionUpdate and PlanRequest share.
template <typename Message>
absl::StatusOr<Trip> TripFromProto(const Message& message, absl::Time now) {
  Trip trip{.goals = FromProto(message.goals()),
            .via = FromProto(message.via())};
  REPLAN_ASSIGN_OR_RETURN(trip.changes, FromProto(message.changes(), now));
  if (message.has_options()) {
    auto options = FromProto(message.options());
    if (!options.ok()) return AddErrorContext(options.status(), "options");
    trip.options = *std::move(options);
  }
  return trip;
}

template <typename Message>
void SetTrip(const Trip& trip, absl::Time now, Message* out) {
  ToProto(trip.goals, out->mutable_goals());
  ToProto(trip.via, out->mutable_via());
  ToProto(trip.changes, now, out->mutable_changes());
  if (trip.options) ToProto(*trip.options, out->mutable_options());
}

}  // namespace

absl::StatusOr<std::chrono::nanoseconds> FromProto(
    const google::protobuf::Duration& duration) {
  const int64_t seconds = duration.seconds();
  const int64_t nanos = duration.nanos();
  if (seconds < 0 || nanos < 0) return InvalidArgument("must not be negative");
  if (nanos >= kNanosPerSecond)
    return InvalidArgument("nanos must be under a second");
  if (seconds > kMaxDurationSeconds) {
    return InvalidArgument("is over the limit of ", kMaxDurationYears,
                           " years");
  }
  return std::chrono::nanoseconds(seconds * kNanosPerSecond + nanos);
}

void ToProto(std::chrono::nanoseconds duration,
             google::protobuf::Duration* out) {
  out->set_seconds(duration.count() / kNanosPerSecond);
  out->set_nanos(static_cast<int32_t>(duration.count() % kNanosPerSecond));
}

Point FromProto(const v1::Point& point) { return {point.x(), point.y()}; }

void ToProto(const Point& point, v1::Point* out) {
  out->set_x(point.x);
  out->set_y(point.y);
}

Location FromProto(const v1::Location& location) {
  Location out{.level = location.level()};
  if (location.has_snap_distance()) {
    out.snap_distance = location.snap_distance();
  }
  if (location.has_tolerance()) out.tolerance = location.tolerance();
  switch (location.kind_case()) {
    case v1::Location::kCell:
      out.place = Cell{location.cell().x(), location.cell().y()};
      break;
    case v1::Location::kPoint:
      out.place = FromProto(location.point());
      break;
    case v1::Location::kNode:
      out.place = NodeRef{location.node()};
      break;
    case v1::Location::kStation:
      out.place = StationRef{location.station()};
      break;
    case v1::Location::kOnEdge:
      out.place = EdgePosition{location.on_edge().edge(),
                               location.on_edge().fraction()};
      break;
    case v1::Location::KIND_NOT_SET:
      break;
  }
  return out;
}

void ToProto(const Location& location, v1::Location* out) {
  if (const auto* cell = std::get_if<Cell>(&location.place)) {
    CellToProto(*cell, out->mutable_cell());
  } else if (const auto* point = std::get_if<Point>(&location.place)) {
    ToProto(*point, out->mutable_point());
  } else if (const auto* node = std::get_if<NodeRef>(&location.place)) {
    out->set_node(node->id);
  } else if (const auto* station = std::get_if<StationRef>(&location.place)) {
    out->set_station(station->id);
  } else if (const auto* along = std::get_if<EdgePosition>(&location.place)) {
    out->mutable_on_edge()->set_edge(along->edge);
    out->mutable_on_edge()->set_fraction(along->fraction);
  }
  if (!location.level.empty()) out->set_level(location.level);
  if (location.snap_distance) out->set_snap_distance(*location.snap_distance);
  if (location.tolerance) out->set_tolerance(*location.tolerance);
}

std::vector<Location> FromProto(const Repeated<v1::Location>& locations) {
  std::vector<Location> out;
  out.reserve(locations.size());
  for (const v1::Location& location : locations) {
    out.push_back(FromProto(location));
  }
  return out;
}

void ToProto(const std::vector<Location>& locations,
             Repeated<v1::Location>* out) {
  for (const Location& location : locations) ToProto(location, out->Add());
}

absl::StatusOr<Change> FromProto(const v1::Change& change, absl::Time now) {
  Change out{.layer = change.layer(), .target = TargetFromProto(change)};
  REPLAN_ASSIGN_OR_RETURN(out.effect, EffectFromProto(change));
  out.effect.open = change.open();
  if (change.has_ttl()) {
    REPLAN_ASSIGN_OR_RETURN(const auto ttl,
                            ReadPositiveDuration("ttl", change.ttl()));
    out.expires_at = now + absl::FromChrono(ttl);
  }
  return out;
}

void ToProto(const Change& change, absl::Time now, v1::Change* out) {
  if (!change.layer.empty()) out->set_layer(change.layer);
  SetTarget(change.target, out);
  SetEffect(change.effect, out);
  out->set_open(change.effect.open);
  out->set_dormant(change.dormant);
  if (change.expires_at) {
    const absl::Duration left =
        std::max(*change.expires_at - now, absl::Nanoseconds(1));
    ToProto(absl::ToChronoNanoseconds(left), out->mutable_ttl());
  }
}

absl::StatusOr<std::vector<Change>> FromProto(
    const Repeated<v1::Change>& changes, absl::Time now) {
  std::vector<Change> out;
  out.reserve(changes.size());
  for (const v1::Change& message : changes) {
    auto change = FromProto(message, now);
    if (!change.ok()) {
      return AddErrorContext(change.status(), "changes[", out.size(), "]");
    }
    out.push_back(*std::move(change));
  }
  return out;
}

void ToProto(const std::vector<Change>& changes, absl::Time now,
             Repeated<v1::Change>* out) {
  for (const Change& change : changes) ToProto(change, now, out->Add());
}

Vehicle FromProto(const v1::Vehicle& vehicle) {
  Vehicle out{.radius = vehicle.radius(),
              .inflation_radius = vehicle.inflation_radius(),
              .allow_unknown = vehicle.allow_unknown(),
              .type = vehicle.type(),
              .loaded = vehicle.loaded(),
              .max_speed = vehicle.max_speed()};
  if (vehicle.has_cost_scaling()) out.cost_scaling = vehicle.cost_scaling();
  return out;
}

void ToProto(const Vehicle& vehicle, v1::Vehicle* out) {
  out->set_radius(vehicle.radius);
  out->set_inflation_radius(vehicle.inflation_radius);
  if (vehicle.cost_scaling) out->set_cost_scaling(*vehicle.cost_scaling);
  out->set_allow_unknown(vehicle.allow_unknown);
  out->set_type(vehicle.type);
  out->set_loaded(vehicle.loaded);
  out->set_max_speed(vehicle.max_speed);
}

absl::StatusOr<PlanOptions> FromProto(const v1::PlanOptions& options) {
  PlanOptions out{.max_expansions = options.max_expansions(),
                  .lookahead = options.lookahead(),
                  .switch_margin = options.switch_margin(),
                  .allow_escape = options.allow_escape(),
                  .every_cell = options.every_cell()};
  REPLAN_ASSIGN_OR_RETURN(
      out.algorithm,
      ToEnum<Algorithm>("algorithm", options.algorithm(), v1::Algorithm_MAX));
  REPLAN_ASSIGN_OR_RETURN(
      out.heuristic,
      ToEnum<Heuristic>("heuristic", options.heuristic(), v1::Heuristic_MAX));
  if (options.has_vehicle()) out.vehicle = FromProto(options.vehicle());
  if (options.has_time_budget()) {
    REPLAN_ASSIGN_OR_RETURN(
        out.time_budget,
        ReadPositiveDuration("time_budget", options.time_budget()));
  }
  if (options.has_epsilon()) out.epsilon = options.epsilon();
  if (options.has_epsilon_step()) out.epsilon_step = options.epsilon_step();
  return out;
}

void ToProto(const PlanOptions& options, v1::PlanOptions* out) {
  out->set_algorithm(static_cast<v1::Algorithm>(options.algorithm));
  out->set_heuristic(static_cast<v1::Heuristic>(options.heuristic));
  if (options.vehicle) ToProto(*options.vehicle, out->mutable_vehicle());
  if (options.time_budget) {
    ToProto(*options.time_budget, out->mutable_time_budget());
  }
  out->set_max_expansions(options.max_expansions);
  if (options.epsilon) out->set_epsilon(*options.epsilon);
  if (options.epsilon_step) out->set_epsilon_step(*options.epsilon_step);
  out->set_lookahead(options.lookahead);
  out->set_switch_margin(options.switch_margin);
  out->set_allow_escape(options.allow_escape);
  out->set_every_cell(options.every_cell);
}

absl::StatusOr<Trip> FromProto(const v1::SessionUpdate& update,
                               absl::Time now) {
  REPLAN_ASSIGN_OR_RETURN(Trip trip, TripFromProto(update, now));
  if (update.has_position()) trip.position = FromProto(update.position());
  if (update.has_commitment()) {
    const auto& edges = update.commitment().edges();
    trip.commitment.emplace(edges.begin(), edges.end());
  }
  return trip;
}

void ToProto(const Trip& trip, absl::Time now, v1::SessionUpdate* out) {
  SetTrip(trip, now, out);
  if (trip.position) ToProto(*trip.position, out->mutable_position());
  if (trip.commitment) {
    out->mutable_commitment()->mutable_edges()->Add(trip.commitment->begin(),
                                                    trip.commitment->end());
  }
}

absl::StatusOr<Trip> FromProto(const v1::PlanRequest& request, absl::Time now) {
  REPLAN_ASSIGN_OR_RETURN(Trip trip, TripFromProto(request, now));
  if (!request.has_start()) return InvalidArgument("start is missing");
  trip.position = FromProto(request.start());
  return trip;
}

void ToProto(const Trip& trip, absl::Time now, v1::PlanRequest* out) {
  SetTrip(trip, now, out);
  if (trip.position) ToProto(*trip.position, out->mutable_start());
}

Diagnosis FromProto(const v1::Diagnosis& diagnosis) {
  Diagnosis out{diagnosis.message(),
                {diagnosis.layers().begin(), diagnosis.layers().end()}};
  if (diagnosis.has_via_index()) out.via_index = diagnosis.via_index();
  return out;
}

void ToProto(const Diagnosis& diagnosis, v1::Diagnosis* out) {
  out->set_message(diagnosis.message);
  out->mutable_layers()->Add(diagnosis.layers.begin(), diagnosis.layers.end());
  if (diagnosis.via_index) out->set_via_index(*diagnosis.via_index);
}

absl::StatusOr<Route> FromProto(const v1::Route& route) {
  Route out;
  REPLAN_ASSIGN_OR_RETURN(
      out.outcome, ToEnum<Outcome>("outcome", route.outcome(), v1::Outcome_MAX,
                                   v1::OUTCOME_FOUND));
  REPLAN_ASSIGN_OR_RETURN(
      out.algorithm,
      ToEnum<Algorithm>("algorithm", route.algorithm(), v1::Algorithm_MAX));
  REPLAN_ASSIGN_OR_RETURN(out.stats.search_time,
                          FromProto(route.stats().search_time()));
  out.stats.expansions = route.stats().expansions();
  out.cost = route.cost();
  out.length = route.length();
  if (route.has_bound()) out.bound = route.bound();
  out.goal_index = route.goal_index();
  out.map_revision = route.map_revision();
  for (const v1::Cell& cell : route.cells()) {
    out.cells.push_back({cell.x(), cell.y()});
  }
  out.nodes.assign(route.nodes().begin(), route.nodes().end());
  out.edges.assign(route.edges().begin(), route.edges().end());
  for (const v1::Point& point : route.points()) {
    out.points.push_back(FromProto(point));
  }
  if (route.has_diagnosis()) {
    out.diagnosis = std::make_shared<Diagnosis>(FromProto(route.diagnosis()));
  }
  out.commitment_lifted = route.commitment_lifted();
  if (route.has_start_fraction()) out.start_fraction = route.start_fraction();
  if (route.has_end_fraction()) out.end_fraction = route.end_fraction();
  return out;
}

void ToProto(const Route& route, v1::Route* out) {
  out->set_outcome(static_cast<v1::Outcome>(route.outcome));
  out->set_cost(route.cost);
  out->set_length(route.length);
  if (route.bound) out->set_bound(*route.bound);
  out->mutable_cells()->Reserve(static_cast<int>(route.cells.size()));
  for (const Cell& cell : route.cells) CellToProto(cell, out->add_cells());
  out->mutable_nodes()->Add(route.nodes.begin(), route.nodes.end());
  out->mutable_edges()->Add(route.edges.begin(), route.edges.end());
  out->mutable_points()->Reserve(static_cast<int>(route.points.size()));
  for (const Point& point : route.points) ToProto(point, out->add_points());
  out->set_goal_index(route.goal_index);
  out->set_map_revision(route.map_revision);
  out->set_algorithm(static_cast<v1::Algorithm>(route.algorithm));
  ToProto(route.stats, out->mutable_stats());
  if (route.diagnosis) ToProto(*route.diagnosis, out->mutable_diagnosis());
  out->set_commitment_lifted(route.commitment_lifted);
  if (route.start_fraction) out->set_start_fraction(*route.start_fraction);
  if (route.end_fraction) out->set_end_fraction(*route.end_fraction);
}

void ToProto(const RouteSummary& summary, v1::Unchanged* out) {
  out->set_outcome(static_cast<v1::Outcome>(summary.outcome));
  out->set_cost(HasRoute(summary.outcome)
                    ? summary.cost
                    : std::numeric_limits<double>::infinity());
  if (summary.bound) out->set_bound(*summary.bound);
  out->set_map_revision(summary.map_revision);
  ToProto(summary.stats, out->mutable_stats());
}

void ToProto(const SearchStats& stats, v1::SearchStats* out) {
  out->set_expansions(stats.expansions);
  ToProto(stats.search_time, out->mutable_search_time());
}

}  // namespace replan::wire

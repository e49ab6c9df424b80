// The choice of operations, reads without a session, and restarts.

#include "tests/server/history_driver.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"

namespace replan::server_test::history {
namespace {

// Without the time that is left of each ttl, which changes between calls.
std::string FormatListing(v1::ListChangesResponse listing) {
  listing.clear_revision();
  for (v1::Change& change : *listing.mutable_changes()) {
    if (change.has_ttl()) change.mutable_ttl()->Clear();
  }
  return listing.ShortDebugString();
}

std::string GetKindName(const google::protobuf::Message& message,
                        const std::string& oneof) {
  const auto* field = message.GetReflection()->GetOneofFieldDescriptor(
      message, message.GetDescriptor()->FindOneofByName(oneof));
  return field != nullptr ? field->name() : "layer";
}

}  // namespace

HistoryDriver::HistoryDriver(Cluster& cluster, uint64_t seed,
                             Coverage& coverage)
    : cluster_(cluster), coverage_(coverage), random_(seed) {}

void HistoryDriver::CreateMap() {
  generator_.SetLayout(layout());
  const auto response = cluster_.api(DrawReplica()).CreateMap(layout());
  CheckStatus(Validity::kValid, response.status());
  SetRevision(response->map().revision());
}

void HistoryDriver::DeleteMap() {
  v1::DeleteMapRequest request;
  request.set_name(kMapName);
  request.set_force(true);
  EXPECT_THAT(cluster_.api(0).DeleteMap(request), Succeeds());
  for (int replica = 0; replica < cluster_.replica_count(); ++replica) {
    cluster_.ReconnectStream(replica);
  }
}

void HistoryDriver::RunOperation() {
  struct Operation {
    int weight;
    void (HistoryDriver::*run)();
  };
  // The weights sum to 200.
  static constexpr std::array<Operation, 16> kOperations = {{
      {84, &HistoryDriver::RunSessionUpdate},
      {40, &HistoryDriver::RunSharedChanges},
      {16, &HistoryDriver::RunPlan},
      {10, &HistoryDriver::RunGetSession},
      {10, &HistoryDriver::RunReplace},
      {5, &HistoryDriver::RunCostMatrix},
      {5, &HistoryDriver::CheckListings},
      {5, &HistoryDriver::RunRefusedSessionUpdate},
      {4, &HistoryDriver::RunRefusedMapUpdate},
      {4, &HistoryDriver::RunReconnect},
      {4, &HistoryDriver::RunDormantClear},
      {4, &HistoryDriver::RunRenewal},
      {3, &HistoryDriver::RunPrivateExpiry},
      {3, &HistoryDriver::RunRestart},
      {2, &HistoryDriver::RunSharedExpiry},
      {1, &HistoryDriver::RunDeleteSession},
  }};
  checked_session_.clear();
  checked_message_.clear();
  int roll = random_.DrawInteger(0, 199);
  const auto* operation =
      std::ranges::find_if(kOperations, [&](const Operation& candidate) {
        return (roll -= candidate.weight) < 0;
      });
  (this->*operation->run)();
  WaitForViews();
  CountEvent("operations");
}

int HistoryDriver::DrawReplica() {
  return random_.DrawInteger(0, cluster_.replica_count() - 1);
}

bool HistoryDriver::CheckStatus(Validity validity, const absl::Status& status) {
  if (status.ok()) {
    RequireThat(validity != Validity::kInvalid,
                "an invalid request was accepted");
    return true;
  }
  RequireThat(validity != Validity::kValid,
              "a valid request was refused: ", status.ToString());
  RequireThat(absl::IsInvalidArgument(status) || absl::IsNotFound(status) ||
                  absl::IsFailedPrecondition(status),
              "wrong code for an invalid request: ", status.ToString());
  return false;
}

void HistoryDriver::CountChanges(const Changes& changes, bool is_private) {
  for (const v1::Change& change : changes) {
    CountEvent(absl::StrCat(layout().has_grid() ? "grid" : "graph", " target ",
                            GetKindName(change, "target")));
    CountEvent(
        absl::StrCat(is_private ? "private " : "shared ",
                     change.open() ? "open" : GetKindName(change, "effect")));
  }
}

void HistoryDriver::CountRoute(const RouteChecker& checker,
                               const v1::Session& trip,
                               const v1::Route& route) {
  CountEvent(v1::Outcome_Name(route.outcome()));
  const auto count_if = [&](bool condition, const std::string& name) {
    if (condition) CountEvent(name);
  };
  if (route.outcome() != v1::OUTCOME_FOUND) {
    const v1::Diagnosis& diagnosis = route.diagnosis();
    count_if(diagnosis.layers().empty(), "diagnosis without layers");
    count_if(!diagnosis.layers().empty(), "diagnosis with layers");
    count_if(diagnosis.has_via_index(), "diagnosis with via_index");
    return;
  }
  const v1::Vehicle& vehicle = trip.options().vehicle();
  const Solution& solution = checker.solutions()[0];
  CountEvent(v1::Algorithm_Name(trip.options().algorithm()));
  CountEvent("route from " + GetKindName(trip.position(), "kind"));
  CountEvent(
      "route to " +
      GetKindName(trip.goals(static_cast<int>(route.goal_index())), "kind"));
  count_if(vehicle.radius() > 0, "route with radius");
  count_if(vehicle.inflation_radius() > 0, "route with inflation");
  count_if(vehicle.allow_unknown(), "route with allow_unknown");
  count_if(!vehicle.type().empty(), "route with vehicle type");
  count_if(vehicle.loaded(), "route with load");
  count_if(!trip.via().empty(), "route with via points");
  count_if(!solution.committed_arcs.empty(), "route with commitment");
  count_if(
      std::set(solution.committed_arcs.begin(), solution.committed_arcs.end())
              .size() < solution.committed_arcs.size(),
      "route with a repeated committed edge");
  count_if(solution.uses_tolerance, "route that needs tolerance");
  count_if(checker.solutions().size() == 1 &&
               !AreCostsEqual(route.cost(), solution.cost),
           "route kept by switch_margin");
}

void HistoryDriver::RunPlan() {
  v1::SessionUpdate stops;
  generator_.GenerateStops(stops);
  v1::PlanRequest request;
  request.set_map(kMapName);
  *request.mutable_start() = generator_.GeneratePosition();
  *request.mutable_goals() = stops.goals();
  *request.mutable_via() = stops.via();
  *request.mutable_options() = generator_.GenerateOptions();
  if (random_.DrawChance(30)) {
    *request.mutable_changes() =
        generator_.GenerateChanges(/*is_private=*/true, {});
  }
  v1::Session trip;
  *trip.mutable_position() = request.start();
  *trip.mutable_goals() = request.goals();
  *trip.mutable_via() = request.via();
  *trip.mutable_options() = request.options();
  // A single plan has no earlier route to keep.
  trip.mutable_options()->clear_switch_margin();
  ChangeHistory private_changes;
  AppendChanges(request.changes(), layout(), /*is_private=*/true,
                private_changes);
  const RouteChecker checker(
      layout(), GroupByLayer(shared_changes_, private_changes), trip);

  checked_message_ = "Plan " + request.ShortDebugString();
  const auto response = cluster_.api(DrawReplica()).Plan(request);
  if (!CheckStatus(checker.IsValidAsNewTrip()
                       ? ValidateChanges(layout(), {}, request.changes())
                       : Validity::kInvalid,
                   response.status())) {
    return;
  }
  absl::StrAppend(&checked_message_, "\n", response->ShortDebugString());
  RequireThat(response->route().map_revision() >= revision_,
              "the route's revision is before ", revision_);
  checker.CheckRoute(response->route());
  CountRoute(checker, trip, response->route());
  CountEvent("plan");
}

void HistoryDriver::RunCostMatrix() {
  v1::CostMatrixRequest request;
  request.set_map(kMapName);
  for (int i = random_.DrawInteger(1, 3); i > 0; --i) {
    *request.add_starts() = generator_.GeneratePosition();
  }
  for (int i = random_.DrawInteger(1, 3); i > 0; --i) {
    *request.add_goals() = generator_.GenerateStop();
  }
  v1::Session trip;
  *trip.mutable_options() = generator_.GenerateOptions();
  if (trip.options().has_vehicle()) {
    *request.mutable_vehicle() = trip.options().vehicle();
  }
  trip.mutable_options()->clear_switch_margin();
  std::vector<RouteChecker> checkers;
  std::vector<v1::PlanRequest> plans;
  for (const v1::Location& start : request.starts()) {
    for (const v1::Location& goal : request.goals()) {
      v1::PlanRequest& plan = plans.emplace_back();
      plan.set_map(kMapName);
      *plan.mutable_options() = trip.options();
      *trip.mutable_position() = *plan.mutable_start() = start;
      trip.clear_goals();
      *trip.add_goals() = *plan.add_goals() = goal;
      checkers.emplace_back(layout(), GroupByLayer(shared_changes_), trip);
    }
  }

  checked_message_ = "CostMatrix " + request.ShortDebugString();
  Api& api = cluster_.api(DrawReplica());
  const auto response = api.CostMatrix(request);
  if (!CheckStatus(
          std::ranges::all_of(checkers, &RouteChecker::IsValidAsNewTrip)
              ? Validity::kValid
              : Validity::kInvalid,
          response.status())) {
    return;
  }
  RequireThat(std::cmp_equal(response->costs_size(), plans.size()),
              "the matrix has ", response->costs_size(), " costs");
  for (int i = 0; i < response->costs_size(); ++i) {
    const v1::Route route = api.Plan(plans[i]).value().route();
    checked_message_ =
        absl::StrCat("CostMatrix ", request.ShortDebugString(), "\nPlan ", i,
                     ": ", route.ShortDebugString());
    checkers[i].CheckRoute(route);
    const double plan_cost =
        route.outcome() == v1::OUTCOME_FOUND ? route.cost() : kInfinity;
    RequireThat(AreCostsEqual(response->costs(i), plan_cost), "matrix entry ",
                i, " is ", response->costs(i), ", Plan gives ", plan_cost);
  }
  CountEvent("cost matrix");
}

void HistoryDriver::CheckListings() {
  const v1::ListChangesResponse listing = ListChanges(0);
  checked_message_ = "ListChanges " + listing.ShortDebugString();
  CheckChangeListing(layout(), shared_changes_, listing);
  for (int replica = 1; replica < cluster_.replica_count(); ++replica) {
    const std::string other = FormatListing(ListChanges(replica));
    RequireThat(other == FormatListing(listing), "another replica lists ",
                other);
  }
  const auto listed = ListSessions(DrawReplica());
  for (const auto& [name, session] : sessions_) {
    checked_session_ = name;
    CheckListedSession(session.model, listed.at(name));
  }
  CountEvent("listings");
}

void HistoryDriver::RunReconnect() {
  const int replica = DrawReplica();
  log_.push_back({"", absl::StrCat("reconnect to replica ", replica)});
  cluster_.ReconnectStream(replica);
  std::vector<std::string> detached;
  for (auto& [name, session] : sessions_) {
    if (session.view.replica != replica) continue;
    session.view = {};
    detached.push_back(name);
  }
  for (const std::string& name : detached) {
    if (random_.DrawChance(75)) ResumeSession(name, DrawReplica());
  }
  CountEvent("reconnect");
}

void HistoryDriver::RestartRandomReplica() {
  if (!cluster_.IsDurable()) return;
  const int replica = DrawReplica();
  const int signal = random_.DrawValue({SIGTERM, SIGKILL});
  const std::string signal_name = signal == SIGKILL ? "SIGKILL" : "SIGTERM";
  log_.push_back({"", absl::StrCat(signal_name, " replica ", replica)});
  cluster_.RestartReplica(replica, signal);
  const bool may_lose_positions =
      signal == SIGKILL && cluster_.DefersPositionWrites();
  const auto listed = ListSessions(replica);
  for (auto& [name, session] : sessions_) {
    if (session.view.replica == replica) session.view = {};
    for (const v1::Location& position :
         std::exchange(session.unsynced_positions, {})) {
      if (may_lose_positions &&
          position.SerializeAsString() ==
              listed.at(name).position().SerializeAsString()) {
        *session.model.trip.mutable_position() = position;
        session.checker.reset();
      }
    }
    checked_session_ = name;
    CheckListedSession(session.model, listed.at(name));
  }
  CountEvent(signal_name);
}

void HistoryDriver::RunRestart() {
  const std::string before = FormatListing(ListChanges(DrawReplica()));
  RestartRandomReplica();
  for (int replica = 0; replica < cluster_.replica_count(); ++replica) {
    const std::string after = FormatListing(ListChanges(replica));
    RequireThat(before == after, "the listing before the restart was\n", before,
                "\nand now is\n", after);
  }
  for (const auto& [name, session] : sessions_) {
    if (random_.DrawChance(50)) CheckSession(name, DrawReplica());
  }
}

std::string HistoryDriver::FormatHistory() const {
  std::string text = absl::StrCat("Layout ", layout_index_, ": ",
                                  FormatLayout(layout()), "\nHistory:\n");
  for (const LogEntry& entry : log_) {
    if (entry.session.empty() || entry.session == checked_session_) {
      absl::StrAppend(&text, "  ", entry.text, "\n");
    }
  }
  if (const auto session = sessions_.find(checked_session_);
      session != sessions_.end()) {
    absl::StrAppend(&text, "Expected session: ",
                    session->second.model.trip.ShortDebugString(), "\n");
  }
  return absl::StrCat(text, "Checked: ", checked_message_, "\n");
}

}  // namespace replan::server_test::history

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bench/grpc/processes.h"
#include "bench/grpc/suites.h"
#include "bench/measure.h"
#include "bench/sizes.h"
#include "bench/table.h"
#include "client/navigator.h"
#include "proto/wire.h"

namespace replan::bench {
namespace {

constexpr char kSiteName[] = "site";
constexpr int kRuns = 5;

void CheckRouteFound(const absl::StatusOr<v1::Route>& route) {
  CheckOk(route.status());
  if (route->outcome() != v1::OUTCOME_FOUND) Fail("a plan found no route");
}

template <typename Message>
Message MakeTripMessage(const Trip& trip) {
  Message message;
  wire::ToProto(trip, absl::Now(), &message);
  message.set_map(kSiteName);
  return message;
}

void TimePlanCalls(const Site& site, const client::Client& client,
                   SizeTable& table) {
  const auto nearby =
      MakeTripMessage<v1::PlanRequest>({site.corner, {site.nearby}});
  auto across =
      MakeTripMessage<v1::PlanRequest>({site.corner, {site.far_corner}});
  table.Time(
      "Plan, short", [&] { CheckRouteFound(client.Plan(nearby)); }, kRuns);
  table.Time(
      "Plan, long", [&] { CheckRouteFound(client.Plan(across)); }, kRuns);
  across.mutable_options()->set_algorithm(v1::ALGORITHM_ARA_STAR);
  table.Time("StreamPlan, long, with ARA*",
             [&] { CheckOk(client.StreamPlan(across, CheckRouteFound)); });

  v1::CostMatrixRequest matrix;
  matrix.set_map(kSiteName);
  wire::ToProto(site.starts, matrix.mutable_starts());
  wire::ToProto(site.goals, matrix.mutable_goals());
  table.Time("CostMatrix", [&] { CheckOk(client.CostMatrix(matrix)); });
}

void TimeChangeCalls(const Site& site, const client::Client& client,
                     const std::string& suffix, SizeTable& table) {
  const auto update = [&](const char* what,
                          const std::vector<Change>& changes) {
    v1::UpdateCostsRequest request;
    request.set_map(kSiteName);
    wire::ToProto(changes, absl::Now(), request.mutable_changes());
    table.Time(absl::StrCat("UpdateCosts, ", what, suffix),
               [&] { CheckOk(client.UpdateCosts(request)); });
  };
  update("one cell", {site.scattered[0]});
  update("N cells", site.scattered);
  table.Time("ListChanges, all pages" + suffix,
             [&] { CheckOk(client.ListChanges(kSiteName)); });
  update("a tenth of the map", {{"tenth", site.tenth, Effect::Factor(3)}});
  update("clear both", {{.layer = "tenth", .effect = Effect::Clear()},
                        {.layer = "scattered", .effect = Effect::Clear()}});
}

// Every vehicle waits at its goal, so that this times sessions, not searches.
void TimeSessionCalls(const Site& site, const Server& server,
                      SizeTable& table) {
  const client::Client& client = server.client();
  auto update =
      MakeTripMessage<v1::SessionUpdate>({site.corner, {site.far_corner}});
  update.set_session("one");
  table.Time("UpdateSession, new, long",
             [&] { CheckRouteFound(client.UpdateSession(update)); });
  update.clear_goals();
  table.Time(
      "UpdateSession, position",
      [&] { CheckRouteFound(client.UpdateSession(update)); }, kRuns);
  table.Time(
      "GetSession", [&] { CheckOk(client.GetSession("one")); }, kRuns);
  table.Time("DeleteSession", [&] { CheckOk(client.DeleteSession("one")); });

  std::vector<v1::SessionUpdate> updates;
  for (const Location& start : site.starts) {
    updates.push_back(MakeTripMessage<v1::SessionUpdate>({start, {start}}));
    updates.back().set_session(absl::StrCat("vehicle-", updates.size()));
  }
  const auto navigator = CheckOk(client::Navigator::Open(
      {server.address()}, {.on_event = [](const v1::SessionEvent& event) {
        if (event.has_error()) Fail(event.error().message());
      }}));
  const auto send_all = [&] {
    CheckOk(navigator->SendAll(updates));
    CheckOk(navigator->Flush());
  };
  table.Time("Navigate, N new sessions at their goals", send_all);
  for (v1::SessionUpdate& position : updates) position.clear_goals();
  table.Time("Navigate, N positions", send_all, kRuns);
  table.Time("ListSessions, all pages",
             [&] { CheckOk(client.ListSessions()); });
  TimeChangeCalls(site, client, ", N sessions", table);
}

void TimeCalls(const Site& site, const Server& server, SizeTable& table) {
  const client::Client& client = server.client();
  table.Time(
      "ListMaps", [&] { CheckOk(client.ListMaps()); }, kRuns);
  table.Time("CreateMap", [&] { server.CreateMap(kSiteName, site.grid); });
  table.Time("  until prepared", [&] { server.WaitUntilPrepared(kSiteName); });
  table.Time(
      "GetMap", [&] { CheckOk(client.GetMap(kSiteName)); }, kRuns);
  table.Time("GetMap with its layout",
             [&] { CheckOk(client.GetMapWithLayout(kSiteName)); });
  TimePlanCalls(site, client, table);
  TimeChangeCalls(site, client, "", table);
  TimeSessionCalls(site, server, table);
  table.Time("DeleteMap with its N sessions",
             [&] { CheckOk(client.DeleteMap(kSiteName, true)); });
}

void TimeCommands(const Site& site, const Server& server, SizeTable& table) {
  const ScratchDirectory directory;
  const std::string file = directory / "site.map";
  SaveGrid(site.grid, file);
  const auto flag = [](const char* name, const Location& location) {
    const Cell cell = std::get<Cell>(location.place);
    return absl::StrCat(name, "=", cell.x, ",", cell.y);
  };
  const std::string from = flag("--from", site.corner);
  const std::string to = flag("--to", site.far_corner);
  const auto time = [&](const char* what, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"--server", server.address()});
    table.Time(absl::StrCat("replan ", what),
               [&] { const Program command("replan", arguments); });
  };
  time("map list", {"map", "list"});
  time("map inspect FILE", {"map", "inspect", file});
  time("plan FILE", {"plan", file, from, to});
  time("plan FILE --picture",
       {"plan", file, from, to, "--picture", directory / "route.png"});
  time("map create", {"map", "create", kSiteName, file});
  server.WaitUntilPrepared(kSiteName);
  time("map get", {"map", "get", kSiteName});
  time("plan", {"plan", kSiteName, from, to});
  time("matrix, 1 x 1", {"matrix", kSiteName, from, to});
  time("block", {"block", kSiteName, "--layer=spill", "20,20,8,8"});
  time("changes", {"changes", kSiteName});
  time("clear", {"clear", kSiteName, "--layer=spill"});
  time("session list", {"session", "list"});
  time("map replace", {"map", "replace", kSiteName, file});
  time("map delete", {"map", "delete", kSiteName});
}

}  // namespace

void MeasureCalls(Run& run) {
  SizeTable table;
  for (const InputSize& size : kInputSizes) {
    if (!run.MatchesFilter(size.name)) continue;
    table.StartSize(size.name);
    const Site site(size);
    const Server server(Store::kSqlite);
    TimeCalls(site, server, table);
    TimeCommands(site, server, table);
  }
  table.Print(absl::StrCat("With SQLite. ", kInputSizesCaption));
}

}  // namespace replan::bench

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bench/measure.h"
#include "bench/sizes.h"
#include "bench/suites.h"
#include "bench/table.h"
#include "core/planner/catalog.h"
#include "core/planner/cost_matrix.h"
#include "core/planner/planner.h"

namespace replan::bench {
namespace {

// Times operations on one live map, and checks the outcome of each plan.
class MapTimer {
 public:
  MapTimer(std::shared_ptr<const Map> map, Algorithm algorithm,
           SizeTable& table)
      : live_map_(std::make_shared<LiveMap>(std::move(map))),
        algorithm_(algorithm),
        table_(table) {}

  const std::shared_ptr<LiveMap>& live_map() const { return live_map_; }

  std::unique_ptr<Planner> Start(const std::string& operation, Trip trip,
                                 const std::optional<Vehicle>& vehicle = {},
                                 Outcome outcome = Outcome::kFound) {
    trip.options = {.algorithm = algorithm_, .vehicle = vehicle};
    std::unique_ptr<Planner> planner;
    table_.Time(operation, [&] {
      planner = CheckOk(Planner::Create(live_map_, trip));
      Expect(operation, *planner, outcome);
    });
    return planner;
  }

  void Prepare(const std::string& operation) {
    table_.Time(operation, [&] { live_map_->Prepare(); });
  }

  void Update(const std::string& operation, const std::vector<Change>& changes,
              Planner& planner, Outcome outcome = Outcome::kFound) {
    table_.Time(operation + ": update",
                [&] { CheckOk(live_map_->Update(changes)); });
    table_.Time(operation + ": replan",
                [&] { Expect(operation, planner, outcome); });
  }

  // Removes the layer and prepares the map again, untimed.
  void Undo(const std::string& layer, Planner& planner) {
    const Change clear{.layer = layer, .effect = Effect::Clear()};
    CheckOk(live_map_->Update({&clear, 1}));
    live_map_->Prepare();
    Expect("clearing " + layer, planner, Outcome::kFound);
  }

 private:
  static void Expect(const std::string& operation, Planner& planner,
                     Outcome expected) {
    const Outcome outcome = planner.Plan().outcome;
    if (outcome == expected || outcome == Outcome::kPartial) return;
    Fail(absl::StrCat(operation, " gave outcome ", static_cast<int>(outcome)));
  }

  std::shared_ptr<LiveMap> live_map_;
  Algorithm algorithm_;
  SizeTable& table_;
};

void TimeChanges(const Site& site, Planner& planner, MapTimer& timer,
                 SizeTable& table) {
  const auto side = static_cast<int>(site.grid.width);
  const Cell ahead = planner.Plan().cells.at(1);
  timer.Update("Block a cell on the route",
               {{"cell", CellRect{ahead.x, ahead.y}, Effect::Blocked()}},
               planner);
  timer.Undo("cell", planner);

  timer.Update("Triple a tenth of the map",
               {{"tenth", site.tenth, Effect::Factor(3)}}, planner);
  timer.Update("Block it", {{"tenth", site.tenth, Effect::Blocked()}}, planner);
  timer.Update("Clear it", {{.layer = "tenth", .effect = Effect::Clear()}},
               planner);

  timer.Update("N changes at once", site.scattered, planner);
  table.Time("List them", [&] { timer.live_map()->ListChanges(); });
  timer.Undo("scattered", planner);

  timer.Update("Open a way through six racks",
               {{"door", CellRect{side / 2, side / 2 - 60, 4, 120},
                 Effect::OpenAtCost(1)}},
               planner);
  timer.Prepare("Prepare after that");
  timer.Undo("door", planner);

  const std::pair<const char*, std::vector<CellRect>> fences[] = {
      {"Fence in the start", {{0, 8, 9, 1}, {8, 0, 1, 9}}},
      {"Fence in the goal",
       {{side - 9, side - 9, 9, 1}, {side - 9, side - 9, 1, 9}}},
      {"Cut the map in two", {{0, side / 2, site.grid.width, 1}}}};
  for (const auto& [operation, walls] : fences) {
    std::vector<Change> changes;
    for (const CellRect& wall : walls) {
      changes.push_back({"fence", wall, Effect::Blocked()});
    }
    timer.Update(operation, changes, planner, Outcome::kNoRoute);
    timer.Start(absl::StrCat(operation, ": new trip"),
                {.position = site.corner, .goals = {site.far_corner}}, {},
                Outcome::kNoRoute);
    timer.Undo("fence", planner);
  }
}

// The vehicle drives from job to job. Each step adds an obstacle ahead and
// removes the previous one. The time per step should stay constant.
void TimeLongSession(const Site& site, Planner& planner, SizeTable& table) {
  const size_t steps = 5 * site.starts.size();
  Samples first;
  Samples last;
  Route route = planner.Plan();
  Cell here = route.cells.at(0);
  PlanOptions options = *planner.trip(false).options;
  options.every_cell = true;
  CheckOk(planner.Update({.options = options}));
  route = planner.Plan();
  for (size_t step = 0; step < steps; ++step) {
    Trip update{.changes = {{.layer = "sensor", .effect = Effect::Clear()}}};
    if (route.cells.size() > 20) {
      here = route.cells[5];
      update.position = Location{here};
      update.changes.push_back({"sensor",
                                CellRect{route.cells[15].x, route.cells[15].y},
                                Effect::Blocked()});
    } else {
      update.goals = {site.starts[step % site.starts.size()]};
    }
    const double micros = MeasureMicros([&] {
      CheckOk(planner.Update(update));
      route = planner.Plan();
    });
    if (step < steps / 10) first.Add(micros);
    if (step >= steps - steps / 10) last.Add(micros);
  }
  table.Add("Session of 5 N steps: mean in the first tenth", first.Mean());
  table.Add("Session of 5 N steps: mean in the last tenth", last.Mean());
}

void TimeGrid(const Site& site, Algorithm algorithm, SizeTable& table) {
  GridSpec spec = site.grid;
  std::shared_ptr<const Map> map;
  table.Time("Make the grid",
             [&] { map = CheckOk(MakeGrid(std::move(spec))); });
  MapTimer timer(map, algorithm, table);
  const Trip across{.position = site.corner, .goals = {site.far_corner}};
  const Trip nearby{.position = site.corner, .goals = {site.nearby}};
  timer.Start("Short trip, unprepared", nearby);
  timer.Start("Long trip, unprepared", across);
  timer.Prepare("Prepare");
  timer.Start("Short trip", nearby);
  const auto planner = timer.Start("Long trip", across);
  timer.Start("Nearest of the matrix's goals",
              {.position = site.corner, .goals = site.goals});
  table.Time("Matrix", [&] {
    const auto matrix = CheckOk(CostMatrix::Create(
        *timer.live_map(), site.starts, site.goals, std::nullopt));
    while (!matrix->Run(kNoDeadline)) {
    }
  });
  TimeChanges(site, *planner, timer, table);
  TimeLongSession(site, *planner, table);

  const Vehicle vehicle{.radius = 0.3, .inflation_radius = 0.7};
  const auto first = timer.Start("Inflated: first vehicle", nearby, vehicle);
  timer.Prepare("Inflated: prepare");
  const auto inflated = timer.Start("Inflated: long trip", across, vehicle);
  timer.Update("Inflated: block a tenth",
               {{"tenth", site.tenth, Effect::Blocked()}}, *inflated);
}

void TimeGraph(int side, Algorithm algorithm, SizeTable& table) {
  Random random(1);
  std::shared_ptr<const Map> map;
  table.Time("Lanes: generate and make",
             [&] { map = GenerateLanes(side, random); });
  MapTimer timer(map, algorithm, table);
  const auto from_corner = [](int node) {
    return Trip{.position = Location{NodeRef{"0"}},
                .goals = {{NodeRef{absl::StrCat(node)}}}};
  };
  timer.Start("Lanes: short trip, unprepared", from_corner(5));
  timer.Prepare("Lanes: prepare");
  timer.Start("Lanes: short trip", from_corner(5));
  const auto planner =
      timer.Start("Lanes: long trip", from_corner(side * side - 1));
  const std::vector<std::string> edges = planner->Plan().edges;
  timer.Update(
      "Lanes: close one on the route",
      {{"lane", EdgeRef{edges.at(edges.size() / 2)}, Effect::Blocked()}},
      *planner);
  const double low = 3.4 * side;
  const double high = 6.6 * side;
  timer.Update(
      "Lanes: triple a tenth of the map",
      {{"area", Area{{{low, low}, {high, low}, {high, high}, {low, high}}},
        Effect::Factor(3)}},
      *planner);
}

}  // namespace

void MeasureSizes(Run& run) {
  for (const Algorithm algorithm : run.GetAlgorithmsOr({Algorithm::kDefault})) {
    SizeTable table;
    for (const InputSize& size : kInputSizes) {
      if (!run.MatchesFilter(size.name)) continue;
      table.StartSize(size.name);
      TimeGrid(Site(size), algorithm, table);
      if (!GetAlgorithmInfo(algorithm).grids_only) {
        TimeGraph(size.lane_side, algorithm, table);
      }
    }
    table.Print(
        absl::StrCat(std::string(GetAlgorithmInfo(algorithm).title),
                     " algorithm. ", kInputSizesCaption,
                     " Lane graphs have 2,500, 250,000 and 2,500,000 nodes."));
  }
}

}  // namespace replan::bench

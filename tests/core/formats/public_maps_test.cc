// Loads files that other tools saved, from the directory REPLAN_DATA. Its
// SOURCES.tsv lists them, with their counts.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <queue>
#include <random>

#include "absl/strings/str_split.h"
#include "core/formats/inspect.h"
#include "tests/core/formats/import_support.h"

namespace replan {
namespace {

using Neighbours = std::vector<std::vector<std::pair<uint32_t, double>>>;

Neighbours GetGraphNeighbours(const GraphSpec& spec) {
  Neighbours neighbours(spec.node_ids.size());
  for (uint32_t i = 0; i < spec.edges.size(); ++i) {
    const auto details = spec.edge_details.find(i);
    if (details != spec.edge_details.end() && details->second.locked) continue;
    neighbours[spec.edges[i].from].emplace_back(spec.edges[i].to,
                                                spec.edges[i].cost);
  }
  return neighbours;
}

Neighbours GetOccupancyNeighbours(const GridSpec& spec) {
  const int width = spec.width;
  const auto cost = [&](int x, int y) -> double {
    if (x < 0 || y < 0 || x >= width || y >= static_cast<int>(spec.height)) {
      return INFINITY;
    }
    const int occupancy = static_cast<uint8_t>(spec.cells[y * width + x]);
    return occupancy > 98 ? INFINITY : 1 + std::floor(occupancy * 2.54) / 252;
  };
  Neighbours neighbours(spec.cells.size());
  for (int i = 0; i < std::ssize(neighbours); ++i) {
    const int x = i % width;
    const int y = i / width;
    for (int move = 0; move < 9 && std::isfinite(cost(x, y)); ++move) {
      const int dx = move % 3 - 1;
      const int dy = move / 3 - 1;
      const double mean = (cost(x, y) + cost(x + dx, y + dy)) / 2;
      if (std::isinf(mean + cost(x + dx, y) + cost(x, y + dy))) continue;
      neighbours[i].emplace_back(i + dy * width + dx,
                                 mean * std::hypot(dx, dy) * spec.resolution);
    }
  }
  return neighbours;
}

std::vector<double> RunReferenceDijkstra(const Neighbours& neighbours,
                                         uint32_t start) {
  std::vector<double> costs(neighbours.size(), INFINITY);
  std::priority_queue<std::pair<double, uint32_t>> open;
  open.emplace(costs[start] = 0, start);
  while (!open.empty()) {
    const auto [negated, node] = open.top();
    open.pop();
    if (-negated > costs[node]) continue;
    for (const auto& [next, step] : neighbours[node]) {
      if (costs[node] + step >= costs[next]) continue;
      costs[next] = costs[node] + step;
      open.emplace(-costs[next], next);
    }
  }
  return costs;
}

void ExpectOptimalRoutes(const ImportedMap& imported) {
  const GraphSpec* graph = imported.map->graph_spec();
  const GridSpec* grid = imported.map->grid_spec();
  const Neighbours neighbours = graph != nullptr
                                    ? GetGraphNeighbours(*graph)
                                    : GetOccupancyNeighbours(*grid);
  std::mt19937 random(1);
  const auto pick = [&](bool with_exit) {
    uint32_t node = random() % neighbours.size();
    while (with_exit && neighbours[node].empty())
      node = random() % neighbours.size();
    return node;
  };
  const auto get_location = [&](uint32_t node) -> Location {
    if (graph != nullptr) return {NodeRef{graph->node_ids.GetName(node)}};
    return {Cell{static_cast<int>(node % grid->width),
                 static_cast<int>(node / grid->width)}};
  };
  const bool large = neighbours.size() > 10'000;
  for (int starts = large ? 1 : 5; starts > 0; --starts) {
    const uint32_t start = pick(true);
    const std::vector<double> costs = RunReferenceDijkstra(neighbours, start);
    for (int goals = 4; goals > 0; --goals) {
      const uint32_t goal = pick(large);
      const Route route = PlanOn(imported, {.position = get_location(start),
                                            .goals = {get_location(goal)}});
      ASSERT_EQ(route.outcome == Outcome::kFound, std::isfinite(costs[goal]));
      if (route.outcome != Outcome::kFound) continue;
      EXPECT_NEAR(route.cost, costs[goal], 1e-4 * costs[goal] + 1e-6);
    }
  }
}

// The first value of each "name=number" in a row's last column.
std::map<std::string, uint64_t> ParseListedCounts(const std::string& row) {
  std::map<std::string, uint64_t> counts;
  for (const auto word :
       absl::StrSplit(row.substr(row.rfind('\t') + 1), absl::ByAnyChar(" ;"))) {
    const std::pair<std::string, std::string> sides = absl::StrSplit(word, '=');
    const std::string last = sides.second.substr(sides.second.rfind('.') + 1);
    counts.emplace(sides.first, std::strtoull(last.c_str(), nullptr, 10));
  }
  return counts;
}

void ExpectListedCounts(const std::string& row, const ImportedMap& imported) {
  std::map<std::string, uint64_t> listed = ParseListedCounts(row);
  const MapReport report = InspectMap(*imported.map);
  const MapCounts& counts = report.counts;
  if (const GridSpec* grid = imported.map->grid_spec()) {
    // The list follows Nav2, which may treat unmapped space as free.
    const bool corrected = JoinNotes(imported).find("205") != std::string::npos;
    const uint64_t unmapped =
        corrected ? std::stoull(row.substr(row.find("grey 205: ") + 10)) : 0;
    EXPECT_EQ(std::ranges::count(grid->cells, 0), listed["free"] - unmapped);
    EXPECT_EQ(std::ranges::count(grid->cells, 100), listed["occupied"]);
    EXPECT_EQ(counts.unknown_cells, listed["unknown"] + unmapped);
    return;
  }
  EXPECT_EQ(counts.node_count, listed["nodes"] + listed["points"] +
                                   listed["vertices"] + listed["ids"]);
  EXPECT_EQ(counts.edge_count - report.locked_edge_count,
            listed["edges"] + listed["usable_directed_edges"] +
                listed["lanes"] + listed["implied_directed_lift_edges"] +
                listed["arcs"]);
  EXPECT_EQ(report.vehicle_types.size(), listed["vehicle_types"]);
  if (listed.contains("stations")) {
    EXPECT_EQ(report.station_count, listed["stations"]);
  }
  if (listed.contains("levels")) {
    EXPECT_EQ(report.levels.size(), listed["levels"]);
  }
}

class PublicMaps : public testing::TestWithParam<const char*> {};

TEST_P(PublicMaps, HaveTheListedCountsAndOptimalRoutes) {
  const char* const data = std::getenv("REPLAN_DATA");
  if (data == nullptr) GTEST_SKIP() << "REPLAN_DATA is not set";
  const std::filesystem::path directory = data;
  const std::string list = ReadFile(directory / "SOURCES.tsv").value().content;
  int loaded = 0;
  for (const auto line : absl::StrSplit(list, '\n')) {
    const std::string row(line);
    const std::string name = row.substr(0, row.find('\t'));
    if (!name.starts_with(GetParam()) || name.ends_with(".co.gz") ||
        name.ends_with(".building.yaml") ||
        (name.starts_with("ros") && !name.ends_with(".yaml"))) {
      continue;
    }
    SCOPED_TRACE(name);
    std::vector paths = {directory / name};
    if (name.ends_with(".gr.gz"))
      paths.push_back(directory / ReplaceText(name, ".gr", ".co"));
    const ImportedMap imported = ImportOrThrow(ReadMapFiles(paths).value());
    ExpectListedCounts(row, imported);
    ExpectOptimalRoutes(imported);
    ++loaded;
  }
  EXPECT_GT(loaded, 1);
}

INSTANTIATE_TEST_SUITE_P(Formats, PublicMaps,
                         testing::Values("ros", "lif", "geojson", "opentcs",
                                         "rmf", "dimacs"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace replan

#include "tests/core/small_maps.h"

#include <cstdlib>
#include <iostream>

#include "absl/strings/str_split.h"
#include "core/map/graph_builder.h"

namespace replan {
namespace {

void CheckOk(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << '\n';
  std::abort();
}

template <typename T>
T GetValueOrDie(absl::StatusOr<T> result) {
  CheckOk(result.status());
  return *std::move(result);
}

}  // namespace

GridSpec ParseGrid(const std::string& rows, Moves moves) {
  GridSpec spec{.encoding = CellEncoding::kOccupancy, .moves = moves};
  for (const absl::string_view row : absl::StrSplit(rows, '/')) {
    spec.width = row.size();
    ++spec.height;
    for (const char cell : row) {
      spec.cells += cell == '#' ? '\x64' : cell == '?' ? '\xFF' : '\0';
    }
  }
  return spec;
}

GridSpec MakeOpenGrid(uint32_t width, uint32_t height) {
  return {width, height, std::string(size_t{width} * height, '\1'),
          CellEncoding::kCost};
}

LiveMapPtr MakeLiveGrid(GridSpec spec) {
  return std::make_shared<LiveMap>(GetValueOrDie(MakeGrid(std::move(spec))));
}

LiveMapPtr MakeLiveGraph(
    const std::string& edges,
    const std::vector<std::pair<std::string, Point>>& points) {
  GraphBuilder builder;
  for (const auto& [id, point] : points) CheckOk(builder.AddNode({id, point}));
  for (const absl::string_view edge : absl::StrSplit(edges, ", ")) {
    const std::vector<std::string> parts =
        absl::StrSplit(edge, absl::ByAnyChar("> "));
    for (const std::string& node : {parts[0], parts[1]}) {
      if (!builder.FindNode(node)) CheckOk(builder.AddNode({node}));
    }
    CheckOk(builder.AddEdge({"", parts[0], parts[1], std::stod(parts[2])}));
  }
  return std::make_shared<LiveMap>(GetValueOrDie(std::move(builder).Build()));
}

std::unique_ptr<Planner> MakePlanner(const LiveMapPtr& map, const Trip& trip) {
  return GetValueOrDie(Planner::Create(map, trip));
}

void Apply(const LiveMapPtr& map, const std::vector<Change>& changes) {
  CheckOk(map->Update(changes).status());
}

Route UpdateAndPlan(Planner& planner, const Trip& update) {
  CheckOk(planner.Update(update));
  return planner.Plan();
}

}  // namespace replan

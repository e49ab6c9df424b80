#include "tests/core/formats/import_support.h"

#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/planner/planner.h"

namespace replan {
namespace {

template <typename T>
T ValueOrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

}  // namespace

ImportedMap ImportOrThrow(const std::vector<MapFile>& files) {
  return ValueOrThrow(ImportMap(files));
}

std::string GetErrorMessage(const std::vector<MapFile>& files) {
  const absl::Status status = ImportMap(files).status();
  return status.ok() ? "accepted" : std::string(status.message());
}

std::string ReplaceText(std::string text, const std::string& from,
                        const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

std::vector<std::string> FormatMapLines(const ImportedMap& imported) {
  std::vector<std::string> lines;
  if (const GridSpec* grid = imported.map->grid_spec()) {
    for (size_t i = 0; i < grid->cells.size(); ++i) {
      const bool first = i % grid->width == 0;
      absl::StrAppend(first ? &lines.emplace_back() : &lines.back(),
                      first ? "" : " ", static_cast<uint8_t>(grid->cells[i]));
    }
    return lines;
  }
  const GraphSpec& graph = *imported.map->graph_spec();
  for (const GraphSpec::Edge& edge : graph.edges) {
    lines.push_back(absl::StrCat(graph.edge_ids.GetName(lines.size()), ": ",
                                 graph.node_ids.GetName(edge.from), " > ",
                                 graph.node_ids.GetName(edge.to), " = ",
                                 edge.cost));
  }
  return lines;
}

std::string JoinNotes(const ImportedMap& imported) {
  return absl::StrJoin(imported.notes, "\n");
}

Route PlanOn(const ImportedMap& imported, const Trip& trip) {
  const auto map = std::make_shared<LiveMap>(imported.map);
  if (!imported.changes.empty()) {
    const absl::Status status =
        map->Replay(imported.changes, map->revision() + 1);
    if (!status.ok()) throw std::runtime_error(status.ToString());
  }
  return ValueOrThrow(Planner::Create(map, trip))->Plan();
}

double GetOptimalCost(const ImportedMap& imported, const std::string& from,
                      const std::string& to, const Vehicle& vehicle) {
  const Route route =
      PlanOn(imported, {.position = Location{NodeRef{from}},
                        .goals = {Location{NodeRef{to}}},
                        .options = PlanOptions{.vehicle = vehicle}});
  return route.outcome == Outcome::kFound ? route.cost : -1;
}

}  // namespace replan

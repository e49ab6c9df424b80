#include "server/viewer/map_encoding.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "core/map/blocks.h"
#include "core/map/coverage.h"
#include "core/map/graph.h"
#include "core/map/grid.h"

namespace replan::server {

uint32_t EncodeNode(const Map& map, NodeId node) {
  const GridSpec* spec = map.grid_spec();
  if (spec == nullptr) return node;
  const Cell cell = static_cast<const Grid&>(map).shape().GetCell(node);
  return cell.y * spec->width + cell.x;
}

uint32_t EncodeExpansion(const Map& map, NodeId entry) {
  if ((entry & blocks::kBlockMarkerBit) == 0) return EncodeNode(map, entry);
  const GridShape& shape = static_cast<const Grid&>(map).shape();
  // A block that has only the map's last row or column is shown as that.
  const Box box = blocks::GetMarkedCells(shape, entry);
  const Cell first{std::min(box.x0, box.x1), std::min(box.y0, box.y1)};
  return EncodeNode(map, shape.GetNode(first)) | blocks::kBlockMarkerBit;
}

std::vector<uint32_t> EncodePath(const Map& map, const Path& path) {
  const bool on_grid = map.grid_spec() != nullptr;
  std::vector<uint32_t> encoded_path;
  encoded_path.reserve(path.runs.size() + 1);
  if (on_grid && path.start != kNoNode) {
    encoded_path.push_back(EncodeNode(map, path.start));
  }
  for (const Run& run : path.runs) {
    encoded_path.push_back(on_grid ? EncodeNode(map, run.to) : run.arc);
  }
  return encoded_path;
}

void AddCovers(const Map& map, const wire::Repeated<v1::Change>& changes,
               wire::Repeated<viewer::Cover>& covers) {
  // Past this, areas are shown by their outlines alone.
  constexpr int kMaxAreaEdges = 50'000;
  if (map.grid_spec() != nullptr) return;
  const auto& graph = static_cast<const Graph&>(map);
  const absl::Time now = absl::Now();
  int area_edges = 0;
  for (const v1::Change& message : changes) {
    viewer::Cover& cover = *covers.Add();
    if (message.dormant()) continue;
    if (message.has_station()) {
      const absl::StatusOr<uint32_t> station =
          graph.FindStation(message.station());
      if (station.ok()) cover.set_station(*station);
      continue;
    }
    cover.set_truncated(message.has_area() && area_edges >= kMaxAreaEdges);
    if (cover.truncated()) continue;
    const absl::StatusOr<Change> change = wire::FromProto(message, now);
    Coverage coverage;
    if (!change.ok() ||
        !map.AddCoverage(*change, /*stored=*/true, coverage).ok())
      continue;
    for (const Patch& patch : coverage.patches) {
      cover.set_truncated(cover.edges_size() >= kMaxAreaEdges);
      if (cover.truncated()) break;
      patch.ForEachSlot(
          [&](uint32_t slot) { cover.add_edges(patch.GetElement(slot)); });
    }
    for (const auto& [edge, interval] : coverage.parts) {
      if (edge > *cover.edges().rbegin()) break;
      viewer::Cover::Part& part = *cover.add_parts();
      part.set_edge(edge);
      part.set_from(static_cast<double>(interval.first) / EdgeInterval::kEnd);
      part.set_to(static_cast<double>(interval.last) / EdgeInterval::kEnd);
    }
    if (message.has_area()) area_edges += cover.edges_size();
  }
}

bool AreAllAreasWithoutEdges(const Map& map,
                             const wire::Repeated<v1::Change>& changes) {
  return !changes.empty() &&
         std::ranges::all_of(changes, [&](const v1::Change& message) {
           if (!message.has_area() || message.has_clear()) return false;
           const auto change = wire::FromProto(message, absl::Now());
           std::vector<Patch> patches;
           return change.ok() &&
                  map.AppendCoveredPatches(*change, patches).ok() &&
                  patches.empty();
         });
}

}  // namespace replan::server

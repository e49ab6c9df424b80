#include "server/maps/work_estimate.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <variant>

#include "core/model/limits.h"
#include "server/maps/map_sequencer.h"

namespace replan::server {
namespace {

constexpr double kPageSide = 16;

// An upper bound for a box of this many cells, at any alignment.
double CountBoxPages(double width, double height) {
  return (std::ceil(width / kPageSide) + 1) *
         (std::ceil(height / kPageSide) + 1);
}

double EstimateAreaPages(const Map& map, const Area& area) {
  if (area.corners.empty()) return 0;
  // Each corner adds a side to test against.
  const double side_factor = static_cast<double>(area.corners.size()) / 4;
  const GridSpec* const grid = map.grid_spec();
  if (grid == nullptr) {
    // It may touch every edge.
    constexpr double kEdgesPerUnit = 8;
    return static_cast<double>(map.counts().edge_count) / kEdgesPerUnit *
           side_factor;
  }
  const auto [left, right] = std::ranges::minmax(area.corners, {}, &Point::x);
  const auto [bottom, top] = std::ranges::minmax(area.corners, {}, &Point::y);
  // The diagonal bounds the box at any yaw.
  const double side =
      std::hypot(right.x - left.x, top.y - bottom.y) / grid->resolution;
  return CountBoxPages(side, side) * side_factor;
}

double EstimatePages(const LiveMap& live, const Change& change) {
  if (const auto* rect = std::get_if<CellRect>(&change.target)) {
    return CountBoxPages(rect->width, rect->height) / 2;
  }
  if (const auto* area = std::get_if<Area>(&change.target)) {
    return EstimateAreaPages(*live.map(), *area);
  }
  if (std::holds_alternative<std::monostate>(change.target)) {
    const LayerUsage usage = live.GetUsage(change.layer);
    return static_cast<double>(usage.change_count + usage.page_count);
  }
  return 1;
}

// The entries of the spatial index that resolving `target` may have to build.
size_t CountIndexEntries(const Map& map, const Target& target) {
  if (map.grid_spec() != nullptr) return 0;
  if (std::holds_alternative<Area>(target)) return map.counts().edge_count;
  const auto* step = std::get_if<Step>(&target);
  const bool has_point =
      step != nullptr && (std::holds_alternative<Point>(step->from.place) ||
                          std::holds_alternative<Point>(step->to.place));
  return has_point ? map.node_limit() : 0;
}

}  // namespace

size_t EstimateUpdateWork(const LiveMap& live, std::span<const Change> changes,
                          size_t limit) {
  // Composing a page visits each layer on it, which may be all of them.
  constexpr double kLayersPerUnit = 16;
  constexpr double kReplacedChangesPerUnit = 4;
  const LayerUsage usage = live.GetUsage();
  const auto layer_count = static_cast<double>(usage.layer_count);
  const double page_work = 1 + layer_count / kLayersPerUnit;
  double work = 1;
  size_t index_entry_count = 0;
  for (const Change& change : changes) {
    index_entry_count = std::max(index_entry_count,
                                 CountIndexEntries(*live.map(), change.target));
    work += EstimatePages(live, change) * page_work;
    if (const auto* rect = std::get_if<CellRect>(&change.target)) {
      // It may replace a change in each of its cells.
      work += static_cast<double>(std::min<uint64_t>(
                  uint64_t{rect->width} * rect->height, usage.change_count)) /
              kReplacedChangesPerUnit;
    }
    // Unchecked corners may make it NaN.
    if (!(work <= static_cast<double>(limit))) return limit + 1;
  }
  // An index is built once, so the cap lets such updates still share a commit.
  return static_cast<size_t>(work) + std::min(index_entry_count, kInlineWork);
}

size_t EstimateSnapshotWork(const LiveMap& live) {
  const LayerUsage usage = live.GetUsage();
  return 2 * usage.change_count + usage.page_count;
}

LayerUsage AddUsage(const LayerUsage& a, const LayerUsage& b) {
  return {.change_count = a.change_count + b.change_count,
          .layer_count = a.layer_count + b.layer_count,
          .page_count = a.page_count + b.page_count};
}

bool IsWithinLimits(const LayerUsage& usage) {
  return usage.change_count <= limits::kActiveChanges &&
         usage.layer_count <= limits::kLayers &&
         usage.page_count <= limits::kLayerPages;
}

}  // namespace replan::server

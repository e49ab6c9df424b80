#include "core/formats/keepout.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/status_macros.h"
#include "core/formats/file_limits.h"
#include "core/map/cell_encoding.h"
#include "core/model/limits.h"

namespace replan {
namespace {

constexpr uint8_t kMaskWall = 99;
constexpr uint8_t kMaskUnknown = 255;

struct MaskPatch {
  CellRect cells;
  uint8_t occupancy = 0;
};

uint8_t GetMaskOccupancy(char cell) {
  const auto value = static_cast<uint8_t>(cell);
  return value == kMaskUnknown ? 0 : std::min(value, kMaskWall);
}

// What the same occupancy would cost on the map itself.
double GetMaskFactor(uint8_t occupancy) {
  return static_cast<double>(DecodeCell(CellEncoding::kOccupancy, occupancy)) /
         kUnitWeight;
}

// Covers the cells that are not free: each run of equal cells in a row either
// lengthens the patch that ends just below it, or starts a new one.
absl::StatusOr<std::vector<MaskPatch>> FindMaskPatches(const GridSpec& mask) {
  std::vector<MaskPatch> patches;
  // The last patch that started in each column.
  std::vector<size_t> latest(mask.width, SIZE_MAX);
  for (uint32_t y = 0; y < mask.height; ++y) {
    const char* const row = &mask.cells[size_t{y} * mask.width];
    for (uint32_t x = 0, end = 0; x < mask.width; x = end) {
      const uint8_t occupancy = GetMaskOccupancy(row[x]);
      while (end < mask.width && GetMaskOccupancy(row[end]) == occupancy) ++end;
      if (occupancy == 0) continue;
      if (latest[x] != SIZE_MAX) {
        auto& [cells, earlier] = patches[latest[x]];
        if (earlier == occupancy && cells.width == end - x &&
            cells.y + cells.height == y) {
          ++cells.height;
          continue;
        }
      }
      if (patches.size() == limits::kChangesPerUpdate) {
        return limits::MakeLimitError("the mask", limits::kChangesPerUpdate,
                                      " rectangles");
      }
      latest[x] = patches.size();
      patches.push_back(
          {{static_cast<int32_t>(x), static_cast<int32_t>(y), end - x, 1},
           occupancy});
    }
  }
  return patches;
}

// An Area covers everything that it touches, so it is drawn `inset` metres
// inside `cells` to exclude their neighbours.
Area MakeMaskArea(const GridSpec& mask, const CellRect& cells, double inset) {
  const double left = cells.x * mask.resolution + inset;
  const double bottom = cells.y * mask.resolution + inset;
  const double right = (cells.x + cells.width) * mask.resolution - inset;
  const double top = (cells.y + cells.height) * mask.resolution - inset;
  const double cos = std::cos(mask.yaw);
  const double sin = std::sin(mask.yaw);
  Area area{{{left, bottom}, {right, bottom}, {right, top}, {left, top}}};
  for (Point& p : area.corners) {
    p = {mask.origin.x + cos * p.x - sin * p.y,
         mask.origin.y + sin * p.x + cos * p.y};
  }
  return area;
}

absl::Status CheckMaskFits(const GridSpec& mask, const GraphSpec* graph) {
  const double reach =
      std::max(std::abs(mask.origin.x), std::abs(mask.origin.y)) +
      (mask.width + mask.height) * mask.resolution;
  if (reach > limits::kCoordinate) {
    return InvalidArgument("the mask is not within the limit of ",
                           limits::kCoordinate, " m from the origin");
  }
  if (graph != nullptr && graph->points.empty()) {
    return InvalidArgument("a mask needs a map with coordinates");
  }
  if (graph != nullptr && graph->levels.size() > 1) {
    return InvalidArgument(
        "the map has several levels, and a mask names none of them");
  }
  return absl::OkStatus();
}

bool CoversPartOfMap(const Change& change, const Map& map) {
  if (const auto* cells = std::get_if<CellRect>(&change.target)) {
    return std::cmp_less(cells->x, map.grid_spec()->width) &&
           std::cmp_less(cells->y, map.grid_spec()->height);
  }
  std::vector<Patch> patches;
  return map.AppendCoveredPatches(change, patches).ok() && !patches.empty();
}

}  // namespace

absl::StatusOr<std::vector<Change>> MakeKeepoutChanges(const GridSpec& mask,
                                                       const Map& map,
                                                       const std::string& layer,
                                                       Notes& notes) {
  REPLAN_RETURN_IF_ERROR(CheckMaskFits(mask, map.graph_spec()));
  REPLAN_ASSIGN_OR_RETURN(std::vector<MaskPatch> patches,
                          FindMaskPatches(mask));
  // Where two patches touch one cell or edge, the later change wins.
  std::stable_sort(patches.begin(), patches.end(),
                   [](const MaskPatch& a, const MaskPatch& b) {
                     return a.occupancy < b.occupancy;
                   });
  const GridSpec* const grid = map.grid_spec();
  const bool aligned = grid != nullptr && grid->resolution == mask.resolution &&
                       grid->origin == mask.origin && grid->yaw == mask.yaw;
  const double inset =
      grid == nullptr ? 0 : 1e-3 * std::min(grid->resolution, mask.resolution);
  std::vector<Change> changes;
  changes.reserve(patches.size());
  for (const auto& [cells, occupancy] : patches) {
    changes.push_back(
        {.layer = layer,
         .target = aligned ? Target(cells) : MakeMaskArea(mask, cells, inset),
         .effect = occupancy == kMaskWall
                       ? Effect::Blocked()
                       : Effect::Factor(GetMaskFactor(occupancy))});
  }
  if (std::ranges::none_of(changes, [&map](const Change& change) {
        return CoversPartOfMap(change, map);
      })) {
    notes.Add("the mask covers nothing on the map");
  }
  if (const auto unknown_count =
          std::ranges::count(mask.cells, static_cast<char>(kMaskUnknown));
      unknown_count > 0) {
    notes.Add(absl::StrCat(
        unknown_count, " cells of the mask are unknown, and close nothing"));
  }
  return changes;
}

}  // namespace replan

#include "core/planner/reframe.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/costs/target_key.h"

namespace replan {
namespace {

// The cell whose corner (for an `offset` of 0) or centre (0.5) is at `metres`.
std::optional<Cell> FindAlignedCell(const GridFrame& frame, Point metres,
                                    double offset) {
  // In cells. Origins are saved with few digits.
  constexpr double kTolerance = 1e-3;
  constexpr double kMaxCellNumber = 1e9;
  const Point cells = frame.ConvertToCells(metres);
  const double x = std::round(cells.x - offset);
  const double y = std::round(cells.y - offset);
  if (!(std::hypot(x, y) <= kMaxCellNumber) ||
      std::hypot(x + offset - cells.x, y + offset - cells.y) > kTolerance) {
    return std::nullopt;
  }
  return Cell{static_cast<int32_t>(x), static_cast<int32_t>(y)};
}

// The cells that a rectangle in metres consists of, if it lines up with them.
std::optional<CellRect> FindAlignedRect(const GridFrame& frame,
                                        std::span<const Point> corners) {
  std::set<int32_t> columns;
  std::set<int32_t> rows;
  for (const Point& corner : corners) {
    const std::optional<Cell> cell = FindAlignedCell(frame, corner, 0);
    if (!cell) return std::nullopt;
    columns.insert(cell->x);
    rows.insert(cell->y);
  }
  if (columns.size() != 2 || rows.size() != 2) return std::nullopt;
  return CellRect{*columns.begin(), *rows.begin(),
                  static_cast<uint32_t>(*columns.rbegin() - *columns.begin()),
                  static_cast<uint32_t>(*rows.rbegin() - *rows.begin())};
}

void ReframeShape(const GridFrame& old, const GridFrame& next, Change& change) {
  if (const auto* rect = std::get_if<CellRect>(&change.target)) {
    Area area{GetCorners(*rect), kCellsLevel};
    for (Point& corner : area.corners) corner = old.ConvertToMetres(corner);
    change.target = std::move(area);
  }
  auto* area = std::get_if<Area>(&change.target);
  if (area == nullptr || area->level != kCellsLevel) return;
  if (const auto rect = FindAlignedRect(next, area->corners)) {
    change.target = *rect;
  } else if (change.effect.kind == Effect::Kind::kBlocked) {
    // A closure takes every cell that it touches, like any area.
    area->level.clear();
  }
}

void ReframeStep(const GridFrame& old, const GridFrame& next, Step& step) {
  std::vector<Cell> aligned;
  for (Location* end : {&step.from, &step.to}) {
    if (const auto* cell = std::get_if<Cell>(&end->place)) {
      *end = {old.ConvertToMetres({cell->x + 0.5, cell->y + 0.5}), kCellsLevel};
    }
    const auto* point = std::get_if<Point>(&end->place);
    if (point == nullptr || end->level != kCellsLevel) continue;
    if (const auto cell = FindAlignedCell(next, *point, 0.5)) {
      aligned.push_back(*cell);
    }
  }
  if (aligned.size() == 2 && std::abs(aligned[0].x - aligned[1].x) <= 1 &&
      std::abs(aligned[0].y - aligned[1].y) <= 1) {
    step = {{aligned[0]}, {aligned[1]}};
  }
}

// The indices of the blocked steps between cells that no later change replaces.
std::vector<size_t> FindBlockedSteps(std::span<const Change> changes) {
  std::vector<size_t> indices;
  std::set<std::pair<std::string, std::string>> later_steps;
  // Layers with a later change that may replace any step.
  std::set<std::string> replaced_layers;
  for (size_t i = changes.size(); i-- > 0;) {
    const Change& change = changes[i];
    if (std::holds_alternative<std::monostate>(change.target) ||
        GetTargetKind(change.target) == TargetKind::kOtherStep) {
      replaced_layers.insert(change.layer);
    } else if (GetTargetKind(change.target) == TargetKind::kCellStep &&
               later_steps
                   .emplace(change.layer, GetTargetKey(change.target, nullptr))
                   .second &&
               change.effect.kind == Effect::Kind::kBlocked &&
               !replaced_layers.contains(change.layer)) {
      indices.push_back(i);
    }
  }
  std::ranges::reverse(indices);
  return indices;
}

}  // namespace

std::vector<Change> ReframeChanges(const GridFrame& old, const GridFrame& next,
                                   std::vector<Change> changes,
                                   std::vector<std::string>& notes) {
  const std::vector<size_t> blocked_steps = FindBlockedSteps(changes);
  std::set<std::string> narrowed_layers;
  for (Change& change : changes) {
    if (auto* step = std::get_if<Step>(&change.target)) {
      ReframeStep(old, next, *step);
      continue;
    }
    ReframeShape(old, next, change);
    const auto* area = std::get_if<Area>(&change.target);
    if (change.effect.open && area != nullptr && area->level == kCellsLevel &&
        narrowed_layers.insert(change.layer).second) {
      notes.push_back(absl::StrCat(
          "layer ", QuoteText(change.layer),
          ": an opening does not line up with the new cells, and opens only "
          "those that it covers wholly"));
    }
  }
  // Two steps may now be the same one, and there a closure must win.
  for (const size_t index : blocked_steps) {
    if (GetTargetKind(changes[index].target) == TargetKind::kCellStep) continue;
    Change repeated = changes[index];
    repeated.expires_at.reset();
    changes.push_back(std::move(repeated));
  }
  return changes;
}

}  // namespace replan

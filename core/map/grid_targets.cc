// Resolves a change's target to the elements of a grid.

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "core/base/status_macros.h"
#include "core/map/box_tree.h"
#include "core/map/grid.h"
#include "core/map/grid_frame.h"
#include "core/map/polygon.h"
#include "core/model/limits.h"

namespace replan {
namespace {

// An area that only touches a cell's border, within rounding, does not cover
// it.
constexpr double kBorder = 1e-6;

// The columns of row `y` whose cells lie wholly within a convex polygon, as
// the first and one past the last.
std::pair<double, double> GetInteriorColumns(std::span<const Point> corners,
                                             int y) {
  std::pair columns(-Extent::kFar, Extent::kFar);
  for (const double line : {y + kBorder, y + 1 - kBorder}) {
    std::pair span(Extent::kFar, -Extent::kFar);
    ForEachSpan(corners, line, line, [&](double low, double high) {
      span = {std::min(span.first, low), std::max(span.second, high)};
    });
    columns = {std::max(columns.first, std::ceil(span.first - kBorder)),
               std::min(columns.second, std::floor(span.second + kBorder))};
  }
  return columns;
}

// For a step between the centres `from` and `to` of two cells of another frame,
// given in cells of this one: covers the steps that cross those cells' common
// border in its direction, and the step between the cells that hold its ends.
void CoverCrossingSteps(const GridShape& shape, Point from, Point to,
                        std::vector<Patch>& patches) {
  const double length = Distance(from, to);
  const Point middle{(from.x + to.x) / 2, (from.y + to.y) / 2};
  if (!(length > 0 &&
        std::hypot(middle.x, middle.y, length) <= limits::kCoordinate))
    return;
  const Point along{(to.x - from.x) / length, (to.y - from.y) / length};
  // Cells that are diagonal neighbours share only a corner.
  const bool is_diagonal =
      std::abs(std::abs(along.x) - std::abs(along.y)) < kBorder;
  const double half_width = is_diagonal ? kBorder : length / 2 - kBorder;
  const auto get_cell = [](Point point) {
    return Cell{static_cast<int>(std::floor(point.x)),
                static_cast<int>(std::floor(point.y))};
  };
  // The cell's centre, along the step from its middle and across it.
  const auto project = [&](Cell cell) {
    const Point offset{cell.x + 0.5 - middle.x, cell.y + 0.5 - middle.y};
    return Point{offset.x * along.x + offset.y * along.y,
                 offset.x * along.y - offset.y * along.x};
  };
  std::map<uint32_t, Patch> pages;
  const Box box = Box::FromCorners(get_cell(middle), get_cell(middle))
                      .Dilate(static_cast<int>(length / 2) + 2)
                      .Intersect(shape.bounds());
  for (int y = box.y0; y <= box.y1; ++y) {
    for (int x = box.x0; x <= box.x1; ++x) {
      const Point start = project({x, y});
      for (uint32_t heading = 0; heading < kHeadings; ++heading) {
        const Cell next{x + kDx[heading], y + kDy[heading]};
        const Point end = project(next);
        const bool crosses =
            start.x < 0 && end.x >= 0 &&
            std::abs(std::lerp(start.y, end.y, start.x / (start.x - end.x))) <=
                half_width;
        if (!shape.bounds().Contains(next) ||
            !(crosses ||
              (Cell{x, y} == get_cell(from) && next == get_cell(to))))
          continue;
        Patch step =
            Patch::FromElement(GetStepIndex(shape.GetNode({x, y}), heading));
        step.page += kStepPages;
        pages.try_emplace(step.page, step).first->second.Add(step);
      }
    }
  }
  for (const auto& [page, patch] : pages) patches.push_back(patch);
}

}  // namespace

absl::Status Grid::AddCoverage(const Change& change, bool stored,
                               Coverage& coverage) const {
  std::vector<Patch>& patches = coverage.patches;
  const size_t first = patches.size();
  const size_t first_border = coverage.border_patches.size();
  if (const auto* rect = std::get_if<CellRect>(&change.target)) {
    const std::optional<CellRect> clipped = ClipRect(*rect, &spec_);
    if (!clipped || (!stored && !IsWithinGrid(*rect, &spec_))) {
      return MakeOffMapError(absl::StrCat(
          clipped ? "some of the " : "the ", std::max(rect->width, 1U), " x ",
          std::max(rect->height, 1U), " rectangle at (", rect->x, ", ", rect->y,
          ")"));
    }
    shape_.ForEachPatch(
        {clipped->x, clipped->y, static_cast<int>(GetEndX(*clipped) - 1),
         static_cast<int>(GetEndY(*clipped) - 1)},
        [&](const Patch& patch) { patches.push_back(patch); });
  } else if (const auto* area = std::get_if<Area>(&change.target)) {
    REPLAN_RETURN_IF_ERROR(CoverArea(*area, coverage));
  } else if (const auto* step = std::get_if<Step>(&change.target)) {
    return CoverStep(*step, change.effect, stored, patches);
  } else {
    return InvalidArgument(
        "this map is a grid, so a target must be cells, an area or a step");
  }
  if (stored) return absl::OkStatus();
  absl::Status status =
      CheckCellCosts(change.effect, std::span(patches).subspan(first));
  if (!status.ok()) {
    patches.resize(first);
    coverage.border_patches.resize(first_border);
  }
  return status;
}

double Grid::GetAreaMargin() const {
  return std::numbers::sqrt2 * resolution();
}

absl::Status Grid::CheckCellCosts(const Effect& effect,
                                  std::span<const Patch> patches) const {
  double cost = effect.value;
  if (effect.kind == Effect::Kind::kCost) {
    if (cost < 1)
      return InvalidArgument("a cell's cost is at least 1, not ", cost);
  } else if (effect.kind != Effect::Kind::kFactor ||
             cost * max_weight_ <= max_cell_cost_ * kUnitWeight) {
    return absl::OkStatus();
  } else {
    Weight max_base_weight = 0;
    for (const Patch& patch : patches) {
      patch.ForEachSlot([&](uint32_t slot) {
        const Weight own = weights_[patch.GetElement(slot)];
        if (own == kWall && !effect.open) return;
        max_base_weight = std::max(max_base_weight, GetBaseWeight(own));
      });
    }
    cost *= static_cast<double>(max_base_weight) / kUnitWeight;
  }
  if (cost <= max_cell_cost_) return absl::OkStatus();
  return InvalidArgument("a cell's cost of ", cost,
                         " is over this map's limit of ", max_cell_cost_,
                         "; block the cell instead");
}

absl::StatusOr<NodeId> Grid::LocateStepEnd(Location end) const {
  if (end.level == kCellsLevel) end.level.clear();
  REPLAN_ASSIGN_OR_RETURN(const ResolvedLocation located, Locate(end));
  return located.nodes[0];
}

Step Grid::ResolveStep(const Step& step) const {
  // Keeps its position, in case the grid returns to the step's original frame.
  if (step.from.level == kCellsLevel) return step;
  return {{shape_.GetCell(*LocateStepEnd(step.from))},
          {shape_.GetCell(*LocateStepEnd(step.to))}};
}

absl::Status Grid::CoverStep(const Step& step, const Effect& effect,
                             bool stored, std::vector<Patch>& patches) const {
  if (effect.open) {
    return InvalidArgument(
        "open does not apply to a step on a grid; open its cells");
  }
  const auto* old_from = std::get_if<Point>(&step.from.place);
  const auto* old_to = std::get_if<Point>(&step.to.place);
  if (step.from.level == kCellsLevel && old_from != nullptr &&
      old_to != nullptr &&
      (effect.kind == Effect::Kind::kBlocked ||
       effect.kind == Effect::Kind::kClear)) {
    const size_t first = patches.size();
    CoverCrossingSteps(shape_, ConvertToCells(*old_from),
                       ConvertToCells(*old_to), patches);
    if (patches.size() > first) return absl::OkStatus();
  }
  REPLAN_ASSIGN_OR_RETURN(const NodeId from, LocateStepEnd(step.from));
  REPLAN_ASSIGN_OR_RETURN(const NodeId to, LocateStepEnd(step.to));
  const Cell a = shape_.GetCell(from);
  const Cell b = shape_.GetCell(to);
  const uint32_t heading = GetHeading(b.x - a.x, b.y - a.y);
  if (shape_.GetNeighbour(from, heading) != to ||
      (IsDiagonal(heading) && moves() == Moves::kFour)) {
    return InvalidArgument("cells (", a.x, ", ", a.y, ") and (", b.x, ", ", b.y,
                           ") are not neighbours, so no step joins them");
  }
  double cost = effect.kind == Effect::Kind::kCost ? effect.value : 0;
  if (const double own = GetMapStepCost(from, heading);
      effect.kind == Effect::Kind::kFactor && std::isfinite(own)) {
    cost = own * effect.value;
  }
  if (!stored && cost > max_cell_cost_ * resolution()) {
    return InvalidArgument(
        "a step's cost of ", cost, " is over this map's limit of ",
        max_cell_cost_ * resolution(), "; block the step instead");
  }
  patches.push_back(Patch::FromElement(GetStepIndex(from, heading)));
  patches.back().page += kStepPages;
  return absl::OkStatus();
}

absl::Status Grid::CoverArea(const Area& area, Coverage& coverage) const {
  const bool has_border = area.level == kCellsLevel;
  if (!area.level.empty() && !has_border)
    return InvalidArgument("a grid has no levels");
  REPLAN_RETURN_IF_ERROR(CheckPolygon(area.corners));
  std::vector<Point> corners;
  corners.reserve(area.corners.size());
  for (const Point& corner : area.corners)
    corners.push_back(ConvertToCells(corner));

  // The columns or rows that an interval covers, of `count`.
  const auto covered = [](double low, double high, uint32_t count) {
    const double last = count - 1.0;
    return std::pair(
        static_cast<int>(std::clamp(std::floor(low + kBorder), 0.0, last + 1)),
        static_cast<int>(std::clamp(std::floor(high - kBorder), -1.0, last)));
  };
  const auto [lowest, highest] = std::ranges::minmax(corners, {}, &Point::y);
  const auto rows = covered(lowest.y, highest.y, spec_.height);
  bool covers_cells = false;
  // The patches of one row of tiles.
  std::map<uint32_t, Patch> tiles;
  std::map<uint32_t, Patch> border_tiles;
  const auto add_cells = [&](int first, int last, int y, auto& target) {
    shape_.ForEachPatch({first, y, last, y}, [&](const Patch& part) {
      target.try_emplace(part.page, part).first->second.Add(part);
      covers_cells = true;
    });
  };
  for (int y = rows.first; y <= rows.second; ++y) {
    const auto interior = has_border ? GetInteriorColumns(corners, y)
                                     : std::pair(-Extent::kFar, Extent::kFar);
    ForEachSpan(corners, y + kBorder, y + 1 - kBorder, [&](double a, double b) {
      const auto [first, last] = covered(a, b, spec_.width);
      if (first > last) return;
      const auto begin =
          static_cast<int>(std::clamp<double>(interior.first, first, last + 1));
      const auto end = static_cast<int>(
          std::clamp<double>(interior.second, begin, last + 1));
      add_cells(first, begin - 1, y, border_tiles);
      add_cells(begin, end - 1, y, tiles);
      add_cells(end, last, y, border_tiles);
    });
    if (y != GridShape::GetTileEnd(y) && y != rows.second) continue;
    for (const auto& [page, tile] : tiles) coverage.patches.push_back(tile);
    for (const auto& [page, tile] : border_tiles) {
      coverage.border_patches.push_back(tile);
    }
    tiles.clear();
    border_tiles.clear();
  }
  if (covers_cells) return absl::OkStatus();
  return InvalidArgument("the area covers no cell of the map");
}

}  // namespace replan

#include "core/map/grid.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/base/status_macros.h"
#include "core/map/cell_encoding.h"
#include "core/model/limits.h"

namespace replan {
namespace {

// Keeps 0.3 m / 0.1 m from being just under 3 cells.
constexpr double kRoundingSlack = 1e-9;

// The minimum squared distance from a cell's centre to another cell's edge, in
// half cells, that is at least `radius` cells. Radii that close the same cells
// thus give the same VehicleKind.
int GetClearanceSquared(double radius) {
  if (radius == 0) return 0;
  const double required = 4 * radius * radius - kRoundingSlack;
  int minimum = INT_MAX;
  for (int dx = 0; GetSquaredGap(dx) < minimum; ++dx) {
    int dy = dx == 0 ? 1 : 0;
    if (const double rest = required - GetSquaredGap(dx); rest > 0) {
      dy = static_cast<int>(std::ceil((std::sqrt(rest) + 1) / 2));
    }
    minimum = std::min(minimum, GetSquaredGap(dx) + GetSquaredGap(dy));
  }
  return minimum;
}

absl::Status CheckGridSpec(const GridSpec& spec) {
  const uint64_t cells = uint64_t{spec.width} * spec.height;
  if (cells == 0)
    return InvalidArgument("the grid's width and height must be positive");
  if (std::max(spec.width, spec.height) > limits::kGridSide ||
      cells > limits::kGridCells) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "a grid of ", spec.width, " x ", spec.height, " is over the limit of ",
        limits::kGridSide, " a side and ", limits::kGridCells, " cells"));
  }
  if (spec.cells.size() != cells) {
    return InvalidArgument("cells has ", spec.cells.size(),
                           " bytes, but width ", spec.width, " x height ",
                           spec.height, " needs ", cells);
  }
  if (spec.encoding == CellEncoding::kUnspecified ||
      spec.encoding > CellEncoding::kCostmap) {
    return InvalidArgument(
        "the grid's encoding must be cost, occupancy or costmap");
  }
  if (spec.moves > Moves::kEightCuttingCorners)
    return InvalidArgument("unknown moves");
  if (!(spec.resolution >= 1e-6 && spec.resolution <= 1e6)) {
    return InvalidArgument(
        "resolution must be between 1e-06 and 1e+06 metres, not ",
        spec.resolution);
  }
  if (!(std::hypot(spec.origin.x, spec.origin.y) <= limits::kCoordinate)) {
    return InvalidArgument("origin must be within ", limits::kCoordinate,
                           " m of 0");
  }
  if (!std::isfinite(spec.yaw)) return InvalidArgument("yaw must be finite");
  if (spec.encoding != CellEncoding::kOccupancy) return absl::OkStatus();
  const auto bad = std::ranges::find_if(spec.cells, [](uint8_t byte) {
    return DecodeCell(CellEncoding::kOccupancy, byte) == 0;
  });
  if (bad == spec.cells.end()) return absl::OkStatus();
  const auto index = bad - spec.cells.begin();
  return InvalidArgument("cell (", index % spec.width, ", ", index / spec.width,
                         ") has occupancy ", int{static_cast<uint8_t>(*bad)},
                         ", which must be 0 to 100, or 255 for unknown");
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Map>> MakeGrid(GridSpec spec) {
  REPLAN_RETURN_IF_ERROR(CheckGridSpec(spec));
  return std::make_shared<const Grid>(std::move(spec));
}

Grid::Grid(GridSpec spec)
    : spec_(std::move(spec)),
      shape_(static_cast<int>(spec_.width), static_cast<int>(spec_.height)),
      cos_yaw_(std::cos(spec_.yaw)),
      sin_yaw_(std::sin(spec_.yaw)),
      max_cell_cost_(
          std::min(limits::kCellCost,
                   std::floor(static_cast<double>(kMaxCost) /
                              static_cast<double>(spec_.cells.size()) /
                              GetStepCost(kUnitWeight, kUnitWeight, true)))),
      counts_{spec_.width, spec_.height},
      weights_(shape_.node_limit(), kWall) {
  using Page = PagedArray<Weight>::Page;
  const std::array<Weight, 256> decoded = MakeCellWeightTable(spec_.encoding);
  // Uniform tiles share one page, which keeps it in the CPU cache.
  absl::flat_hash_map<Weight, CowPtr<Page>> uniform_pages;
  // Counted per column, to avoid data dependencies between equal neighbours.
  std::array<std::array<uint32_t, 256>, GridShape::kTile> histogram{};
  shape_.ForEachPatch(shape_.bounds(), [&](const Patch& patch) {
    const Box box = shape_.GetBoundingBox(patch);
    Page page;
    page.fill(kWall);
    for (int y = box.y0; y <= box.y1; ++y) {
      const char* bytes = &spec_.cells[size_t{spec_.width} * y + box.x0];
      Weight* row = &page[GetSlotIndex(shape_.GetNode({box.x0, y}))];
      for (int i = 0; i < box.width(); ++i) {
        const auto byte = static_cast<uint8_t>(bytes[i]);
        row[i] = decoded[byte];
        ++histogram[i][byte];
      }
    }
    const bool is_uniform =
        std::equal(page.begin() + 1, page.end(), page.begin());
    weights_.SetPage(
        patch.page, is_uniform
                        ? uniform_pages.try_emplace(page[0], page).first->second
                        : CowPtr<Page>(page));
  });

  Weight minimum = kWall;
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint64_t count = 0;
    for (const auto& column : histogram) count += column[byte];
    const Weight weight = decoded[byte];
    if (weight == kWall) {
      counts_.blocked_cells += count;
    } else if (count > 0) {
      (IsOpen(weight) ? counts_.free_cells : counts_.unknown_cells) += count;
      minimum = std::min(minimum, GetMagnitude(weight));
      max_weight_ = std::max(max_weight_, GetMagnitude(weight));
    }
  }
  if (minimum != kWall) min_weight_ = minimum;
}

double Grid::GetMapStepCost(NodeId from, uint32_t heading) const {
  // A wall that a change opens costs 1.
  const auto get_weight = [&](NodeId node) {
    return weights_[node] == kWall ? kUnitWeight : GetMagnitude(weights_[node]);
  };
  const Cost cost = GetStepCost(get_weight(from),
                                get_weight(shape_.GetNeighbour(from, heading)),
                                IsDiagonal(heading));
  return static_cast<double>(cost) / GetUnitsPerCell(heading) * resolution();
}

Point Grid::GetCellCentre(Cell cell) const {
  const double x = (cell.x + 0.5) * spec_.resolution;
  const double y = (cell.y + 0.5) * spec_.resolution;
  return {spec_.origin.x + x * cos_yaw_ - y * sin_yaw_,
          spec_.origin.y + x * sin_yaw_ + y * cos_yaw_};
}

Point Grid::ConvertToCells(Point point) const {
  const double x = (point.x - spec_.origin.x) / spec_.resolution;
  const double y = (point.y - spec_.origin.y) / spec_.resolution;
  return {x * cos_yaw_ + y * sin_yaw_, y * cos_yaw_ - x * sin_yaw_};
}

absl::Status Grid::MakeOffMapError(const std::string& what) const {
  return InvalidArgument(what, " is off the map, which has ", spec_.width,
                         " x ", spec_.height, " cells");
}

absl::StatusOr<ResolvedLocation> Grid::Locate(const Location& location) const {
  if (!location.level.empty()) return InvalidArgument("a grid has no levels");
  if (const auto* cell = std::get_if<Cell>(&location.place)) {
    if (shape_.bounds().Contains(*cell))
      return ResolvedLocation{{shape_.GetNode(*cell)}};
    return MakeOffMapError(absl::StrCat("cell (", cell->x, ", ", cell->y, ")"));
  }
  if (const auto* point = std::get_if<Point>(&location.place)) {
    const Point at = ConvertToCells(*point);
    const double x = std::floor(at.x + kRoundingSlack);
    const double y = std::floor(at.y + kRoundingSlack);
    if (x >= 0 && x < spec_.width && y >= 0 && y < spec_.height) {
      return ResolvedLocation{
          {shape_.GetNode({static_cast<int>(x), static_cast<int>(y)})}};
    }
    return MakeOffMapError(
        absl::StrCat("point (", point->x, ", ", point->y, ")"));
  }
  return InvalidArgument(
      "this map is a grid, so a location must be a cell or a point");
}

absl::StatusOr<VehicleKind> Grid::GetVehicleKind(const Vehicle& vehicle) const {
  const double radius = vehicle.radius / spec_.resolution;
  const double reach =
      std::ceil(vehicle.inflation_radius / spec_.resolution - kRoundingSlack);
  if (std::max(radius, reach) > limits::kInflationCells) {
    return InvalidArgument("radius and inflation_radius are limited to ",
                           limits::kInflationCells,
                           " cells, which on this map is ",
                           limits::kInflationCells * spec_.resolution, " m");
  }
  VehicleKind kind;
  kind.clearance_squared = GetClearanceSquared(radius);
  kind.allow_unknown = vehicle.allow_unknown && counts_.unknown_cells > 0;
  if (vehicle.inflation_radius > vehicle.radius) {
    kind.reach = static_cast<int>(reach);
    kind.radius = radius;
    kind.decay = vehicle.cost_scaling.value_or(10) * spec_.resolution;
  }
  return kind;
}

void Grid::FillRouteGeometry(const Path& path, bool every_cell,
                             Route& route) const {
  route.cells.reserve(path.runs.size() + 1);
  route.cells.push_back(shape_.GetCell(path.start));
  for (const Run& run : path.runs) {
    const Cell from = route.cells.back();
    const Cell to = shape_.GetCell(run.to);
    const double dx = to.x - from.x;
    const double dy = to.y - from.y;
    route.length += std::sqrt(dx * dx + dy * dy) * spec_.resolution;
    if (every_cell) {
      const auto steps = static_cast<int>(std::max(std::abs(dx), std::abs(dy)));
      for (int i = 1; i < steps; ++i) {
        route.cells.push_back(
            {from.x + static_cast<int>(std::lround(dx * i / steps)),
             from.y + static_cast<int>(std::lround(dy * i / steps))});
      }
    }
    route.cells.push_back(to);
  }
  route.points.reserve(route.cells.size());
  for (const Cell cell : route.cells)
    route.points.push_back(GetCellCentre(cell));
}

}  // namespace replan

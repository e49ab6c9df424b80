#include "core/costs/inflation.h"

#include <array>
#include <cmath>
#include <optional>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "core/base/page_rows.h"
#include "core/model/limits.h"

namespace replan {
namespace {

// The number of cells of a row that are processed together.
constexpr int kChunk = 32;

// Unknown space is an obstacle unless `unknown_opens` is set. The function has
// no branch, so that a row of calls is vectorised.
auto MakeObstacleTest(Weight unknown_opens) {
  const Weight min_obstacle = unknown_opens != 0 ? kWall : kClosedBit;
  return [min_obstacle](Weight weight) { return weight >= min_obstacle; };
}

// For each cell of `window`, row by row: the distance to the nearest obstacle
// in its column, up to `beyond`. Cells off the map start at `off_map`.
template <typename IsObstacle>
std::vector<int16_t> ComputeColumnDistances(
    const GridShape& shape, const PagedArray<Weight>& base_weights,
    const Box& window, int beyond, int off_map, IsObstacle is_obstacle) {
  const ptrdiff_t width = window.width();
  std::vector<int16_t> vertical(width * window.height(),
                                static_cast<int16_t>(off_map));
  const Box mapped = window.Intersect(shape.bounds());
  for (int y = mapped.y0; y <= mapped.y1; ++y) {
    for (int x = mapped.x0; x <= mapped.x1; x = GridShape::GetTileEnd(x) + 1) {
      const Weight* weights = &base_weights[shape.GetNode({x, y})];
      int16_t* row = &vertical[(y - window.y0) * width + x - window.x0];
      const int count = std::min(GridShape::GetTileEnd(x), mapped.x1) - x + 1;
      for (int i = 0; i < count; ++i) {
        row[i] = static_cast<int16_t>(is_obstacle(weights[i]) ? 0 : beyond);
      }
    }
  }
  const auto propagate_row = [&](ptrdiff_t from, ptrdiff_t to) {
    const int16_t* source = &vertical[from * width];
    int16_t* row = &vertical[to * width];
    for (ptrdiff_t x = 0; x < width; ++x) {
      row[x] = std::min(row[x], static_cast<int16_t>(source[x] + 1));
    }
  };
  for (int y = 1; y < window.height(); ++y) propagate_row(y - 1, y);
  for (int y = window.height() - 1; y > 0; --y) propagate_row(y, y - 1);
  return vertical;
}

// The obstacles near a box, dilated by a vehicle's radius, 64 cells per word.
// Everything off the map is an obstacle.
class RadiusMask {
 public:
  template <typename IsObstacle>
  RadiusMask(const GridShape& shape, const PagedArray<Weight>& base_weights,
             const Box& box, std::span<const int> half_widths,
             IsObstacle is_obstacle)
      : first_row_(box.y0) {
    const int reach = static_cast<int>(half_widths.size()) - 1;
    const Box window = box.Dilate(reach);
    first_column_ = GridShape::GetTileEnd(window.x0) + 1 - GridShape::kTile;
    stride_ = (window.x1 - first_column_) / 64 + 1;
    std::vector<uint64_t> obstacles(stride_ * window.height());
    const Box& bounds = shape.bounds();
    for (int y = window.y0; y <= window.y1; ++y) {
      uint64_t* row = &obstacles[(y - window.y0) * stride_];
      for (int x = first_column_; x <= window.x1; x += GridShape::kTile) {
        // The cells of a tile that are off the map are walls.
        uint64_t bits = 0xFFFF;
        if (y >= 0 && y <= bounds.y1 && x >= -1 && x <= bounds.x1) {
          const Weight* weights = &base_weights[shape.GetNode({x, y})];
          bits =
              ComputeRowBits([&](size_t i) { return is_obstacle(weights[i]); });
        }
        row[(x - first_column_) / 64] |= bits << (x - first_column_) % 64;
      }
    }
    // Horner's scheme: the nearest rows enter first, and so are widened most.
    // All rows are widened as one string of bits. What that carries from one
    // row into the next stays within `reach` of the row's end, outside the box.
    const ptrdiff_t word_count = stride_ * box.height();
    closed_.resize(word_count + 2);
    std::vector<uint64_t> widened(closed_.size());
    for (int dy = 0; dy <= reach; ++dy) {
      const uint64_t* below = &obstacles[(reach - dy) * stride_];
      const uint64_t* above = &obstacles[(reach + dy) * stride_];
      uint64_t* closed = &closed_[1];
      for (ptrdiff_t i = 0; i < word_count; ++i)
        closed[i] |= below[i] | above[i];
      const int next_width = dy < reach ? half_widths[dy + 1] : 0;
      for (int width = next_width; width < half_widths[dy]; ++width) {
        WidenByOneCell(&closed_[1], word_count, &widened[1]);
        closed_.swap(widened);
      }
    }
  }

  // A bit for each cell in the row of the tile that holds `cell`.
  uint32_t GetTileRow(Cell cell) const {
    const int column = (cell.x - first_column_) & -GridShape::kTile;
    return closed_[1 + (cell.y - first_row_) * stride_ + column / 64] >>
               column % 64 &
           0xFFFF;
  }

 private:
  // Reads one word beyond each end of `words`.
  static void WidenByOneCell(const uint64_t* words, ptrdiff_t count,
                             uint64_t* widened) {
    for (ptrdiff_t i = 0; i < count; ++i) {
      widened[i] = words[i] | words[i] << 1 | words[i] >> 1 |
                   words[i - 1] >> 63 | words[i + 1] << 63;
    }
  }

  int first_row_;
  // The first column of a tile.
  int first_column_;
  ptrdiff_t stride_;
  // The box's rows, between two words of zeros.
  std::vector<uint64_t> closed_;
};

}  // namespace

Clearance::Clearance(const GridShape& shape,
                     const PagedArray<Weight>& base_weights, const Box& box,
                     int reach)
    : box_(box),
      stride_((box.width() + kChunk - 1) / kChunk * kChunk),
      squared_(stride_ * box.height()) {
  static_assert(limits::kInflationCells + 1 < 256);
  const int beyond = reach + 1;

  const Box window = box.Dilate(reach);
  const ptrdiff_t width = window.width();
  const std::vector<int16_t> vertical = ComputeColumnDistances(
      shape, base_weights, window, beyond, /*off_map=*/beyond,
      [](Weight weight) { return weight == kWall; });

  // The best column within reach, in loops that the compiler vectorises.
  const int max_square = beyond * beyond;
  std::vector<int16_t> squares(width + kChunk, AddBias(max_square));
  for (ptrdiff_t y = 0; y < box.height(); ++y) {
    const int16_t* row = &vertical[(y + reach) * width];
    auto nearest = static_cast<int16_t>(beyond);
    for (ptrdiff_t x = 0; x < width; ++x) {
      squares[x] = AddBias(row[x] * row[x]);
      nearest = std::min(nearest, row[x]);
    }
    for (ptrdiff_t x = 0; x < stride_; x += kChunk) {
      const int16_t* in = &squares[reach + x];
      std::array<int16_t, kChunk> out;
      std::copy_n(in, kChunk, out.begin());
      for (int dx = 1; dx * dx + nearest * nearest < max_square; ++dx) {
        const int16_t cap = AddBias(max_square - dx * dx);
        for (int i = 0; i < kChunk; ++i) {
          const int16_t side = std::min(std::min(in[i - dx], in[i + dx]), cap);
          out[i] = std::min(out[i], static_cast<int16_t>(side + dx * dx));
        }
      }
      std::ranges::copy(out, &squared_[y * stride_ + x]);
    }
  }
}

Inflation::Inflation(const VehicleKind& kind)
    : unknown_opens_(kind.allow_unknown ? kClosedBit : 0),
      clearance_squared_(kind.clearance_squared),
      cost_reach_(kind.reach),
      inscribed_(kind.reach > 0 ? GetCostmapWeight(253) : 0),
      min_weights_((cost_reach_ + 1) * (cost_reach_ + 1) + 1, 0) {
  for (int dy = 0; dy == 0 || GetSquaredGap(dy) < clearance_squared_; ++dy) {
    int dx = 0;
    while (GetSquaredGap(dx + 1) + GetSquaredGap(dy) < clearance_squared_) ++dx;
    half_widths_.push_back(dx);
  }
  for (int squared = 1; squared <= cost_reach_ * cost_reach_; ++squared) {
    const double gap = std::max(std::sqrt(squared) - kind.radius, 0.0);
    min_weights_[squared] = GetCostmapWeight(
        static_cast<uint32_t>(252 * std::exp(-kind.decay * gap)));
  }
}

void Inflation::ForEachPage(
    const GridShape& shape, const PagedArray<Weight>& base_weights,
    const Box& box,
    absl::FunctionRef<void(const Patch&, const PagedArray<Weight>::Page&)>
        visit) const {
  constexpr int kTile = GridShape::kTile;
  const Weight unknown_opens = unknown_opens_;
  std::optional<Clearance> clearance;
  if (cost_reach_ > 0) clearance.emplace(shape, base_weights, box, cost_reach_);
  std::optional<RadiusMask> mask;
  if (radius_reach() > 0) {
    mask.emplace(shape, base_weights, box, half_widths_,
                 MakeObstacleTest(unknown_opens_));
  }
  shape.ForEachPatch(box, [&](const Patch& patch) {
    const Box tile = shape.GetBoundingBox(patch);
    const Weight* own = base_weights.page(patch.page).data();
    PagedArray<Weight>::Page page{};
    for (int y = tile.y0; y <= tile.y1; ++y) {
      std::array<Weight, kTile> minimum{};
      if (clearance) {
        for (int x = tile.x0, i = (x + 1) % kTile; x <= tile.x1; ++x, ++i) {
          minimum[i] = min_weights_[clearance->GetSquaredDistance({x, y})];
        }
      }
      const int slot = (y + 1) % kTile * kTile;
      SetRow(&page[slot], ~0U, [&](size_t i) {
        return MaxWeight(ApplyUnknownPolicy(own[slot + i], unknown_opens),
                         minimum[i]);
      });
      if (const uint32_t closed = mask ? mask->GetTileRow({tile.x0, y}) : 0) {
        SetRow(&page[slot], closed, [](size_t) { return kWall; });
      }
    }
    visit(patch, page);
  });
}

std::vector<NodeId> Inflation::FindEscapeCells(
    const GridShape& shape, const PagedArray<Weight>& base_weights,
    NodeId start) const {
  const auto is_obstacle = MakeObstacleTest(unknown_opens_);
  if (is_obstacle(base_weights[start])) return {};
  const Cell origin = shape.GetCell(start);
  // Bounds the length of an escape path.
  const Box box = Box::FromCorners(origin, origin)
                      .Dilate(2 * reach() + 2)
                      .Intersect(shape.bounds());
  const Box window = box.Dilate(radius_reach());
  const std::vector<int16_t> vertical =
      ComputeColumnDistances(shape, base_weights, window, radius_reach() + 1,
                             /*off_map=*/0, is_obstacle);
  // As clearance_squared_, and at most that.
  const auto get_clearance = [&](Cell cell) {
    const int16_t* centre =
        &vertical[ptrdiff_t{cell.y - window.y0} * window.width() + cell.x -
                  window.x0];
    int minimum = clearance_squared_;
    for (int dx = -radius_reach(); dx <= radius_reach(); ++dx) {
      minimum =
          std::min(minimum, GetSquaredGap(dx) + GetSquaredGap(centre[dx]));
    }
    return minimum;
  };

  // First all paths that strictly increase clearance; if there are none, the
  // shortest that may also run parallel to the obstacle.
  for (const bool slide : {false, true}) {
    std::vector<NodeId> reached = {start};
    absl::flat_hash_map<NodeId, NodeId> parents = {{start, kNoNode}};
    bool escaped = false;
    for (size_t i = 0; i < reached.size(); ++i) {
      const Cell from = shape.GetCell(reached[i]);
      const int clearance_before = get_clearance(from);
      for (uint32_t heading = 0; heading < 4; ++heading) {
        const Cell to{from.x + kDx[heading], from.y + kDy[heading]};
        if (!box.Contains(to)) continue;
        const NodeId next = shape.GetNode(to);
        if (is_obstacle(base_weights[next])) continue;
        const int clearance = get_clearance(to);
        if (clearance == clearance_squared_) {
          escaped = true;
        } else if (clearance - clearance_before >= (slide ? 0 : 1) &&
                   parents.try_emplace(next, reached[i]).second) {
          reached.push_back(next);
        }
      }
      if (escaped && slide) {
        std::vector<NodeId> escape_path;
        for (NodeId at = reached[i]; at != kNoNode; at = parents[at]) {
          escape_path.push_back(at);
        }
        return escape_path;
      }
    }
    if (escaped) return reached;
  }
  return {};
}

}  // namespace replan

// Path costs on a grid.

#include <cmath>
#include <cstdlib>

#include "core/costs/grid_field.h"

namespace replan {
namespace {

// With more deltas, recomputing a whole path is faster than testing each one.
constexpr size_t kMaxDeltasToTest = 64;

// The steps k of a run for which from + k * direction is in [low, high].
std::pair<int, int> GetStepRange(int from, int direction, int low, int high) {
  if (direction > 0) return {low - from, high - from};
  if (direction < 0) return {from - high, from - low};
  return from >= low && from <= high ? std::pair(0, INT32_MAX)
                                     : std::pair(1, 0);
}

// The first and last step count at which a run is inside the box.
std::pair<int, int> GetStepRangeInBox(Cell from, const Run& run,
                                      const Box& box) {
  const auto x = GetStepRange(from.x, kDx[run.arc], box.x0, box.x1);
  const auto y = GetStepRange(from.y, kDy[run.arc], box.y0, box.y1);
  return {std::max({0, x.first, y.first}),
          std::min({static_cast<int>(run.steps), x.second, y.second})};
}

bool LineCrosses(Cell a, Cell b, Cell cell) {
  const int64_t dx = b.x - a.x;
  const int64_t dy = b.y - a.y;
  return Box::FromCorners(a, b).Contains(cell) &&
         2 * std::abs(dx * (cell.y - a.y) - dy * (cell.x - a.x)) <=
             std::abs(dx) + std::abs(dy);
}

// Whether the line lies in squares of four open cells' centres. No point of
// such a square is nearer to an obstacle than the nearest of its corners.
bool IsSurroundedByOpenCells(const GridField& field, Cell a, Cell b) {
  if (a.x > b.x) std::swap(a, b);
  const int64_t width = b.x - a.x;
  const int64_t height = std::abs(b.y - a.y);
  const int dy = b.y > a.y ? 1 : -1;
  for (int column = 0; column < width; ++column) {
    const auto last =
        static_cast<int>(((column + 1) * height + width - 1) / width);
    for (auto row = static_cast<int>(column * height / width); row <= last;
         ++row) {
      const NodeId left = field.shape().GetNode({a.x + column, a.y + dy * row});
      if (!field.IsNodeOpen(left) ||
          !field.IsNodeOpen(field.shape().OffsetNode(left, 1, 0)))
        return false;
    }
  }
  return true;
}

Run ConcatenateRuns(const Run& a, const Run& b) {
  return {a.from, b.to, a.arc, a.steps + b.steps, AddCosts(a.cost, b.cost)};
}

}  // namespace

Cost GridField::GetMoveCost(NodeId from, uint32_t heading) const {
  const NodeId to = shape_.GetNeighbour(from, heading);
  const Weight a = weights_[from];
  const Weight b = weights_[to];
  if (!IsOpen(a | b)) return kInfinite;
  const bool diagonal = IsDiagonal(heading);
  if (diagonal && moves_ != Moves::kEightCuttingCorners &&
      (moves_ == Moves::kFour ||
       !IsOpen(weights_[shape_.OffsetNode(from, kDx[heading], 0)] |
               weights_[shape_.OffsetNode(from, 0, kDy[heading])]))) {
    return kInfinite;
  }
  const Cost cost = GetStepCost(a, b, diagonal);
  if (!IsStepChanged(from, heading)) return cost;
  // A change to either cell counts as another layer: the higher cost wins.
  const Cost given =
      GetFixedStepCost(steps_[GetStepIndex(from, heading)], heading);
  const PagedArray<Weight>& own = grid_->weights();
  const bool as_mapped =
      a == GetMagnitude(own[from]) && b == GetMagnitude(own[to]);
  return as_mapped ? given : std::max(given, cost);
}

void GridField::FindAnyArcs(NodeId node, Direction direction,
                            Arcs& arcs) const {
  const Neighbourhood around = GetNeighbourhood(node);
  arcs.legal = GetLegalHeadings(GetOpenHeadings(around), moves_);
  arcs.nodes = around.nodes;
  for (uint32_t h = 0; h < kHeadings; ++h) {
    arcs.costs[h] =
        GetStepCost(around.centre, around.weights[h], IsDiagonal(h));
  }
  if (!has_changed_steps() || IsPlain(node)) return;
  for (uint32_t h = 0; h < kHeadings; ++h) {
    const Cost cost = direction == Direction::kForward
                          ? GetMoveCost(node, h)
                          : GetMoveCost(around.nodes[h], h ^ 2);
    if (cost < kInfinite) {
      arcs.costs[h] = cost;
    } else {
      arcs.legal &= ~(1U << h);
    }
  }
}

SquareWeights GridField::GetSquareWeights(Cell corner) const {
  static constexpr Page kWalls = [] {
    Page page{};
    page.fill(kWall);
    return page;
  }();
  const uint32_t slot = GetSlotIndex(shape_.GetNode(corner));
  SquareWeights square{.column = slot % GridShape::kTile,
                       .row = slot / GridShape::kTile};
  for (int i = 0; i < 4; ++i) {
    const Cell cell{i % 2 == 0 ? corner.x : GridShape::GetTileEnd(corner.x) + 1,
                    i < 2 ? corner.y : GridShape::GetTileEnd(corner.y) + 1};
    const bool beyond =
        cell.x > shape_.bounds().x1 || cell.y > shape_.bounds().y1;
    square.pages[i] =
        (beyond ? kWalls : weights_.page(GetPageIndex(shape_.GetNode(cell))))
            .data();
  }
  return square;
}

Cost GridField::GetLineCost(NodeId from, NodeId to) const {
  const Cell a = shape_.GetCell(from);
  const Cell b = shape_.GetCell(to);
  const int64_t width = std::abs(b.x - a.x);
  const int64_t height = std::abs(b.y - a.y);
  const int dx = b.x > a.x ? 1 : -1;
  const int dy = b.y > a.y ? 1 : -1;
  // Time runs from 0 to `end`, scaled so that borders are crossed at integers.
  const int64_t per_column = 2 * std::max<int64_t>(height, 1);
  const int64_t per_row = 2 * std::max<int64_t>(width, 1);
  const int64_t end = per_column * per_row / 2;
  int64_t next_column = width > 0 ? per_column / 2 : end;
  int64_t next_row = height > 0 ? per_row / 2 : end;
  int64_t now = 0;
  double sum = 0;
  for (NodeId at = from;;) {
    if (!IsNodeOpen(at)) return kInfinite;
    const int64_t leave = at == to ? end : std::min(next_column, next_row);
    sum += static_cast<double>(weights_[at] * (leave - now));
    if (at == to) break;
    now = leave;
    const int x = next_column == now ? dx : 0;
    const int y = next_row == now ? dy : 0;
    // A changed step has one indivisible cost, so no line may cross it.
    if (IsStepChanged(at, GetHeading(x, y))) return kInfinite;
    if (x != 0 && y != 0 && moves_ != Moves::kEightCuttingCorners &&
        !(IsNodeOpen(shape_.OffsetNode(at, x, 0)) &&
          IsNodeOpen(shape_.OffsetNode(at, 0, y)))) {
      return kInfinite;
    }
    // Nor may a line pass diagonally through a corner of closed steps.
    if (x != 0 && y != 0 && has_changed_steps() && EndsChangedStep(at)) {
      return kInfinite;
    }
    next_column += x != 0 ? per_column : 0;
    next_row += y != 0 ? per_row : 0;
    at = shape_.OffsetNode(at, x, y);
  }
  if (inflation_ != nullptr && inflation_->has_radius() &&
      !IsSurroundedByOpenCells(*this, a, b)) {
    return kInfinite;
  }
  const double cells =
      std::sqrt(static_cast<double>(width * width + height * height));
  return std::llrint(sum / static_cast<double>(end) * cells * 2 * kStraight);
}

Run GridField::MakeRun(NodeId from, uint32_t heading, uint32_t steps) const {
  Run run{from, from, heading, steps, 0};
  if (has_changed_steps()) {
    for (uint32_t i = 0; i < steps; ++i) {
      run.cost = AddCosts(run.cost, GetMoveCost(run.to, heading));
      run.to = shape_.GetNeighbour(run.to, heading);
    }
    return run;
  }
  const int dx = kDx[heading];
  const int dy = kDy[heading];
  // The bit planes test 64 cells at a time.
  if (!IsDiagonal(heading) && steps > 8) {
    const Cell a = shape_.GetCell(from);
    const Cell b{a.x + dx * static_cast<int>(steps),
                 a.y + dy * static_cast<int>(steps)};
    if (AreAllPlain(a, b)) {
      const Weight plain = grid_->min_weight();
      return {from, shape_.GetNode(b), heading, steps,
              steps * GetStepCost(plain, plain, false)};
    }
  }
  const bool sides = IsDiagonal(heading) && moves_ == Moves::kEight;
  Weight last = weights_[from];
  Weight all = last;
  Cost sum = 0;
  for (uint32_t i = 0; i < steps; ++i) {
    if (sides) {
      all |= weights_[shape_.OffsetNode(run.to, dx, 0)] |
             weights_[shape_.OffsetNode(run.to, 0, dy)];
    }
    run.to = shape_.OffsetNode(run.to, dx, dy);
    sum += last;
    last = weights_[run.to];
    sum += last;
    all |= last;
  }
  run.cost = !IsOpen(all) ? kInfinite
                          : sum * (IsDiagonal(heading) ? kDiagonal : kStraight);
  return run;
}

Run GridField::GetMoveRun(NodeId from, NodeId to) const {
  const Cell a = shape_.GetCell(from);
  const Cell b = shape_.GetCell(to);
  const uint32_t heading = GetHeading(b.x - a.x, b.y - a.y);
  return {from, to, heading, 1, GetMoveCost(from, heading)};
}

Path GridField::BuildPath(std::span<const NodeId> nodes) const {
  Path path{nodes[0]};
  for (size_t first = 0; first + 1 < nodes.size();) {
    const Cell a = shape_.GetCell(nodes[first]);
    const Cell b = shape_.GetCell(nodes[first + 1]);
    const uint32_t heading = GetHeading(b.x - a.x, b.y - a.y);
    size_t last = first + 1;
    while (last + 1 < nodes.size() &&
           nodes[last + 1] == shape_.GetNeighbour(nodes[last], heading)) {
      ++last;
    }
    path.runs.push_back(MakeRun(nodes[first], heading, last - first));
    first = last;
  }
  return path;
}

void GridField::Append(Path& path, const Run& run) {
  if (path.runs.empty() || path.runs.back().arc != run.arc ||
      run.arc == kAnyAngle) {
    path.runs.push_back(run);
    return;
  }
  path.runs.back() = ConcatenateRuns(path.runs.back(), run);
}

size_t GridField::UpdatePathCosts(Path& path, const Delta* delta) const {
  const bool all = delta == nullptr || delta->size() > kMaxDeltasToTest;
  absl::InlinedVector<Box, kMaxDeltasToTest> boxes;
  for (size_t i = 0; !all && i < delta->size(); ++i)
    boxes.push_back(GetAffectedCells((*delta)[i]));

  size_t changed = 0;
  Cell to = shape_.GetCell(path.start);
  for (Run& run : path.runs) {
    const Cell from = std::exchange(to, shape_.GetCell(run.to));
    const Box extent = Box::FromCorners(from, to);
    bool cut = false;
    const auto intersects_run = [&](const Box& box) {
      if (box.Intersect(extent).empty()) return false;
      if (run.arc == kAnyAngle) return true;
      const auto [first, last] = GetStepRangeInBox(from, run, box);
      if (first >= last) return false;
      // Avoids iterating over the steps before a closure.
      const NodeId entry = shape_.GetNode(
          {from.x + first * kDx[run.arc], from.y + first * kDy[run.arc]});
      cut = MakeRun(entry, run.arc, last - first).cost == kInfinite;
      return true;
    };
    if (!all && std::ranges::none_of(boxes, intersects_run)) {
      continue;
    }
    const Cost cost = cut ? kInfinite
                      : run.arc == kAnyAngle
                          ? GetLineCost(run.from, run.to)
                          : MakeRun(run.from, run.arc, run.steps).cost;
    if (std::exchange(run.cost, cost) != cost)
      changed = &run - path.runs.data() + 1;
  }
  return changed;
}

std::optional<Cost> GridField::Advance(Path& path, NodeId node) const {
  if (node == path.start) return 0;
  const Cell cell = shape_.GetCell(node);
  for (ptrdiff_t i = 0; i < std::ssize(path.runs); ++i) {
    Run& run = path.runs[i];
    if (run.to == node) return path.DropRuns(i + 1, node);
    if (run.arc == kAnyAngle) {
      if (!LineCrosses(shape_.GetCell(run.from), shape_.GetCell(run.to), cell))
        continue;
      // The rest of the line is from this cell's centre, and may be blocked.
      const Cost rest = GetLineCost(node, run.to);
      const Cost driven = std::max<Cost>(run.cost - rest, 0);
      run = {node, run.to, kAnyAngle, 1, rest};
      return AddCosts(path.DropRuns(i, node), driven);
    }
    const auto [steps, last] = GetStepRangeInBox(shape_.GetCell(run.from), run,
                                                 Box::FromCorners(cell, cell));
    if (steps > last) continue;
    const Cost driven = MakeRun(run.from, run.arc, steps).cost;
    const uint32_t left = run.steps - steps;
    run = run.cost < kInfinite
              ? Run{node, run.to, run.arc, left, run.cost - driven}
              : MakeRun(node, run.arc, left);
    return AddCosts(path.DropRuns(i, node), driven);
  }
  return std::nullopt;
}

// Removes corners from zigzags: three runs A, B, A become two, in either order,
// where that costs no more. Each pass about halves their number.
void GridField::Finish(Path& path) const {
  for (bool needs_pass = true; needs_pass;) {
    needs_pass = false;
    std::vector<Run>& runs = path.runs;
    size_t kept = 0;
    const auto keep = [&](const Run& run) {
      if (kept > 0 && runs[kept - 1].arc == run.arc && run.arc != kAnyAngle) {
        runs[kept - 1] = ConcatenateRuns(runs[kept - 1], run);
      } else {
        runs[kept++] = run;
      }
    };
    for (size_t i = 0; i < runs.size(); ++i) {
      const Run a = runs[i];
      if (i + 2 >= runs.size() || a.arc != runs[i + 2].arc ||
          std::max(a.arc, runs[i + 1].arc) == kAnyAngle) {
        keep(a);
        continue;
      }
      const Run b = runs[i + 1];
      const Run c = runs[i + 2];
      if (const auto swap = TrySwapRuns(b, c)) {
        for (const Run& run : {a, swap->first, swap->second}) keep(run);
      } else if (const auto other = TrySwapRuns(a, b)) {
        for (const Run& run : {other->first, other->second, c}) keep(run);
      } else {
        keep(a);
        continue;
      }
      needs_pass = true;
      i += 2;
    }
    runs.resize(kept);
  }
}

std::optional<std::pair<Run, Run>> GridField::TrySwapRuns(const Run& a,
                                                          const Run& b) const {
  // Most failing swaps fail at the new corner, which is cheap to test.
  const Cell from = shape_.GetCell(a.from);
  const auto steps = static_cast<int>(b.steps);
  const Cell corner{from.x + kDx[b.arc] * steps, from.y + kDy[b.arc] * steps};
  if (!shape_.bounds().Contains(corner) ||
      !IsNodeOpen(shape_.GetNode(corner))) {
    return std::nullopt;
  }
  const Run first = MakeRun(a.from, b.arc, b.steps);
  if (first.cost > a.cost + b.cost) return std::nullopt;
  const Run second = MakeRun(first.to, a.arc, a.steps);
  if (first.cost + second.cost > a.cost + b.cost) return std::nullopt;
  return std::pair(first, second);
}

double GridField::GetCost(std::span<const Run> runs) const {
  double straight = 0;
  double diagonal = 0;
  for (const Run& run : runs) {
    (IsDiagonal(run.arc) && run.arc != kAnyAngle ? diagonal : straight) +=
        static_cast<double>(run.cost);
  }
  return (straight / GetUnitsPerCell(0) + diagonal / GetUnitsPerCell(4)) *
         grid_->resolution();
}

}  // namespace replan

// How a grid's costs change.

#include "core/costs/grid_field.h"

#include <cmath>

namespace replan {

GridField::GridField(const Grid& grid)
    : grid_(&grid),
      shape_(grid.shape()),
      moves_(grid.moves()),
      weights_(grid.weights()),
      rows_(shape_.padded_height(), shape_.padded_width()),
      columns_(shape_.padded_width(), shape_.padded_height()),
      rate_(grid.min_weight()),
      covered_(shape_.node_limit(), GetEmptyOverrides()) {
  shape_.ForEachPatch(shape_.bounds(),
                      [&](const Patch& patch) { WriteBits(patch); });
  graded_ = DetectGradedCosts();
}

bool GridField::DetectGradedCosts() const {
  uint64_t open = 0;
  uint64_t plain = 0;
  for (uint32_t x = 0; x < shape_.padded_width(); x += 64) {
    for (uint32_t y = 0; y < shape_.padded_height(); ++y) {
      open += std::popcount(rows_[rows_.GetIndex(y, x)].open);
      plain += std::popcount(rows_[rows_.GetIndex(y, x)].plain);
    }
  }
  return open - plain > open / 16;
}

std::unique_ptr<Field> GridField::Clone() const {
  return std::make_unique<GridField>(*this);
}

bool GridField::EndsChangedStep(NodeId node) const {
  for (uint32_t h = 0; h < kHeadings; ++h) {
    if (IsStepChanged(node, h) ||
        IsStepChanged(shape_.GetNeighbour(node, h), h ^ 2)) {
      return true;
    }
  }
  return false;
}

bool GridField::EndsChangedStep(const Patch& patch) const {
  if (!has_changed_steps()) return false;
  bool ends = false;
  patch.ForEachSlot([&](uint32_t slot) {
    ends = ends || EndsChangedStep(patch.GetElement(slot));
  });
  return ends;
}

void GridField::WriteBits(const Patch& patch) {
  const Cell corner = shape_.GetCell(patch.GetElement(0));
  const uint32_t x = corner.x + 1;
  const uint32_t y = corner.y + 1;
  BitPlane::Word* rows = rows_.MutableTile(y, x);
  BitPlane::Word* columns = columns_.MutableTile(x, y);
  const Page& page = weights_.page(patch.page);
  const Weight minimum = grid_->min_weight();
  // The bits that flip, by row.
  std::array<uint16_t, kRowSize> open_flips{};
  std::array<uint16_t, kRowSize> plain_flips{};
  uint32_t flipped_columns = 0;
  ForEachRow(patch, [&](uint32_t slot, uint32_t bits) {
    const Weight* weights = &page[slot];
    const uint32_t open =
        ComputeRowBits([&](size_t i) { return IsOpen(weights[i]); });
    uint32_t plain =
        ComputeRowBits([&](size_t i) { return weights[i] == minimum; });
    for (uint32_t i = 0; has_changed_steps() && i < kRowSize; ++i) {
      if (((plain & bits) >> i & 1) != 0 &&
          EndsChangedStep(patch.GetElement(slot + i)))
        plain ^= 1U << i;
    }
    const uint32_t row = slot / kRowSize;
    open_flips[row] = bits & (open ^ rows[row].open >> x % 64);
    plain_flips[row] = bits & (plain ^ rows[row].plain >> x % 64);
    rows[row].open ^= uint64_t{open_flips[row]} << x % 64;
    rows[row].plain ^= uint64_t{plain_flips[row]} << x % 64;
    flipped_columns |= open_flips[row] | plain_flips[row];
  });
  for (; flipped_columns != 0; flipped_columns &= flipped_columns - 1) {
    const int column = std::countr_zero(flipped_columns);
    const auto bit = static_cast<uint16_t>(1 << column);
    const auto transposed = [&](const std::array<uint16_t, kRowSize>& flips) {
      return uint64_t{ComputeRowBits([&](size_t i) {
               return static_cast<uint16_t>(flips[i] & bit) != 0;
             })}
             << y % 64;
    };
    columns[column].open ^= transposed(open_flips);
    columns[column].plain ^= transposed(plain_flips);
  }
}

void GridField::Write(const Patch& patch, const Page& page, Delta& delta) {
  const Page& before = weights_.page(patch.page);
  PageDelta page_delta{{patch.page}};
  ForEachRow(patch, [&](uint32_t slot, uint32_t bits) {
    const Weight* now = &page[slot];
    const Weight* was = &before[slot];
    AddRow(page_delta.patch, slot,
           bits & ComputeRowBits([&](size_t i) { return now[i] != was[i]; }));
    page_delta.decreased =
        page_delta.decreased ||
        (bits & ComputeRowBits([&](size_t i) { return now[i] < was[i]; })) != 0;
  });
  if (page_delta.patch.empty()) return;
  page_delta.decreased =
      page_delta.decreased || EndsChangedStep(page_delta.patch);
  if (grid_->min_weight() > kUnitWeight) {
    page_delta.patch.ForEachSlot(
        [&](uint32_t slot) { rate_.Replace(before[slot], page[slot]); });
  }
  Page& own_page = weights_.MutablePage(patch.page);
  ForEachRow(page_delta.patch, [&](uint32_t slot, uint32_t bits) {
    const Weight* now = &page[slot];
    SetRow(&own_page[slot], bits, [&](size_t i) { return now[i]; });
  });
  WriteBits(page_delta.patch);
  delta.push_back(page_delta);
}

Cost GridField::GetFixedStepCost(double cost, uint32_t heading) const {
  if (cost == kClosed) return kInfinite;
  return std::max<Cost>(
      1, std::llrint(cost / grid_->resolution() * GetUnitsPerCell(heading)));
}

void GridField::AddStepDelta(uint32_t step, Delta& delta) const {
  const NodeId from = step / kHeadings;
  for (const NodeId end : {from, shape_.GetNeighbour(from, step % kHeadings)}) {
    // Whether the step's cost decreased depends on its cells too, so assume
    // that it did.
    delta.push_back({Patch::FromElement(end), true, true});
  }
}

void GridField::WriteStep(uint32_t step, double cost, Delta& delta) {
  const double before = GetStepOverride(step);
  if (cost == before) return;
  if (steps_.empty()) {
    steps_ = Steps(size_t{shape_.node_limit()} * kHeadings, kNoOverride);
  }
  steps_.Mutable(step) = cost;
  changed_steps_ +=
      (cost != kNoOverride ? 1 : 0) - (before != kNoOverride ? 1 : 0);
  const uint32_t heading = step % kHeadings;
  const auto rate = [&](double given) {
    if (given == kNoOverride) return kClosed;
    return static_cast<double>(GetFixedStepCost(given, heading)) /
           static_cast<double>(GetStepCost(1, 1, IsDiagonal(heading)));
  };
  rate_.Replace(rate(before), rate(cost));
  AddStepDelta(step, delta);
  for (const PageDelta& end : std::span(delta).last(2)) WriteBits(end.patch);
}

void GridField::ForEachDifferingStep(
    const GridField& other, absl::FunctionRef<void(uint32_t)> visit) const {
  if (steps_.empty() && other.steps_.empty()) return;
  Steps none;
  if (steps_.empty() || other.steps_.empty()) {
    none = Steps(size_t{shape_.node_limit()} * kHeadings, kNoOverride);
  }
  Delta differing;
  (steps_.empty() ? none : steps_)
      .Diff(other.steps_.empty() ? none : other.steps_, differing);
  for (const PageDelta& page_delta : differing) {
    page_delta.patch.ForEachSlot(
        [&](uint32_t slot) { visit(page_delta.patch.GetElement(slot)); });
  }
}

void GridField::Diff(const Field& older, Delta& delta) const {
  const size_t first = delta.size();
  weights_.Diff(AsGrid(older).weights_, delta);
  for (PageDelta& page_delta : std::span(delta).subspan(first)) {
    page_delta.decreased =
        page_delta.decreased || EndsChangedStep(page_delta.patch);
  }
  ForEachDifferingStep(AsGrid(older),
                       [&](uint32_t step) { AddStepDelta(step, delta); });
}

void GridField::ShareEqualPages(const Field& other, const Delta& touched,
                                bool expected) {
  for (const PageDelta& page_delta : touched) {
    weights_.ShareIfEqual(AsGrid(other).weights_, page_delta.patch.page);
    if (expected) continue;
    const Cell corner = shape_.GetCell(page_delta.patch.GetElement(0));
    rows_.ShareTile(AsGrid(other).rows_, corner.y + 1, corner.x + 1);
    columns_.ShareTile(AsGrid(other).columns_, corner.x + 1, corner.y + 1);
  }
}

size_t GridField::CountBytesNotSharedWith(const Field& other) const {
  const GridField& base = AsGrid(other);
  return weights_.CountBytesNotSharedWith(base.weights_) +
         rows_.CountBytesNotSharedWith(base.rows_) +
         columns_.CountBytesNotSharedWith(base.columns_);
}

double GridField::GetDiscount(const Field& floor, uint32_t page) const {
  const Page& now = weights_.page(page);
  const Page& minimum = AsGrid(floor).weights_.page(page);
  Weight shortfall = 0;
  for (uint32_t slot = 0; &now != &minimum && slot < kPageSize; ++slot) {
    shortfall |= minimum[slot] - std::min(now[slot], minimum[slot]);
  }
  double discount = 1;
  for (uint32_t slot = 0; shortfall != 0 && slot < kPageSize; ++slot) {
    if (!IsOpen(now[slot])) continue;
    if (!IsOpen(minimum[slot])) return 0;
    discount =
        std::min(discount, static_cast<double>(now[slot]) / minimum[slot]);
  }
  if (!has_changed_steps()) return discount;
  const uint32_t first = GetStepIndex(page << kPageBits, 0);
  for (uint32_t step = first; step < first + kPageSize * kHeadings; ++step) {
    if (steps_[step] == kNoOverride) continue;
    const uint32_t heading = step % kHeadings;
    const Cost own = AsGrid(floor).GetMoveCost(step / kHeadings, heading);
    if (own == kInfinite) continue;
    discount = std::min(
        discount, static_cast<double>(GetFixedStepCost(steps_[step], heading)) /
                      static_cast<double>(own));
  }
  return discount;
}

// Does not update the bit planes: a lower-bound field is used only for flood
// searches, which do not read them if there are no changed steps.
void GridField::LowerTo(const Field& other) {
  weights_.LowerTo(AsGrid(other).weights_);
}

}  // namespace replan

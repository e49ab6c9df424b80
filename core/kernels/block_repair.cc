#include "core/kernels/block_repair.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace replan {

using blocks::ForEachRimCell;
using blocks::ForEachRimIndex;
using blocks::kOverlaps;
using Block = BlockTable::Block;

namespace {

// The least and the greatest distance over `rim_set`.
std::pair<Cost, Cost> GetDistanceRange(const Block& block,
                                       blocks::RimSet rim_set) {
  std::pair<Cost, Cost> range(kFar, 0);
  ForEachRimIndex(rim_set, [&](uint32_t rim_index) {
    range = {std::min(range.first, block.g[rim_index]),
             std::max(range.second, block.g[rim_index])};
  });
  return range;
}

}  // namespace

void BlockRepair::Attach(const GridField& field,
                         const Estimator<GridField>& estimate,
                         std::span<const NodeId> targets) {
  field_ = &field;
  estimate_ = &estimate;
  table_.Attach(field);
  if (std::exchange(target_, targets[0]) != targets[0]) {
    target_index_ = BlockTable::kNone;
  }
}

void BlockRepair::Restart(std::span<const NodeId> sources) {
  table_.Reset(sources);
  block_states_.assign(table_.size(), {.pinned = true});
  open_.Clear();
  invalidated_.Clear();
  shift_ = 0;
  target_index_ = BlockTable::kNone;
  for (const NodeId source : sources) {
    Enqueue(table_.AddBlockOfCell(source), {(*estimate_)(source)});
  }
}

void BlockRepair::ApplyCostDelta(const Delta& changes) {
  if (!changes.empty()) target_index_ = BlockTable::kNone;
  for (const PageDelta& page_delta : changes) {
    const Box box = blocks::GetCoveringBlocks(
        field_->shape().GetBoundingBox(page_delta.patch));
    for (int y = box.y0; y <= box.y1; ++y) {
      for (int x = box.x0; x <= box.x1; ++x) {
        const uint32_t index = table_.Find({x, y});
        if (index != BlockTable::kNone) InvalidateAbove(index, 0);
      }
    }
  }
}

void BlockRepair::Shift(Cost by) {
  ++epoch_;
  shift_ += by;
  if (shift_ > kMaxCost / 4) Rekey();
}

void BlockRepair::Rekey() {
  open_.Clear();
  shift_ = 0;
  for (uint32_t index = 0; index < block_states_.size(); ++index) {
    if (std::exchange(block_states_[index].key, kNoKey) < kNoKey)
      Enqueue(index, {0});
  }
  ++epoch_;
}

bool BlockRepair::Run(Budget& budget) {
  if (!RaiseAll(budget)) return false;
  if (target_index_ == BlockTable::kNone) {
    const uint32_t index = table_.AddBlockOfCell(target_);
    GetBlockState(index);
    if (!Spend(budget, index)) return false;
    Lower(target_index_ = index);
  }
  // Stale entries may accumulate at keys that the search never reaches.
  if (open_.size() > 8 * block_states_.size()) Rekey();
  while (!open_.empty()) {
    const Key top = open_.top();
    if (cost_ < kFar && top.f() >= cost_ + shift_) break;
    const uint32_t index = top.node();
    BlockState& state = block_states_[index];
    if (top.f() != state.key) {
      open_.Pop();
    } else if (state.key_epoch != epoch_ && !state.pinned) {
      open_.Pop();
      state.key = kNoKey;
      MarkPending(index, state.pending);
      if (ShouldPause(budget)) return false;
    } else {
      if (!Spend(budget, index)) return false;
      open_.Pop();
      Lower(index);
    }
  }
  return true;
}

bool BlockRepair::Spend(Budget& budget, uint32_t index) const {
  return budget.Spend(
      blocks::MakeBlockMarker(field_->shape(), table_[index].corner));
}

void BlockRepair::Enqueue(uint32_t index, const BestCell& best) {
  BlockState& state = block_states_[index];
  if (best.f >= state.key - shift_) return;
  state.key = best.f + shift_;
  state.key_epoch = epoch_;
  open_.Push(Key(state.key, Key::MakeDepthTie(best.g), index));
}

void BlockRepair::MarkPending(uint32_t index, RimSet rim_set) {
  const Block& block = table_[index];
  block_states_[index].pending |= rim_set;
  BestCell best;
  ForEachRimIndex(rim_set, [&](uint32_t rim_index) {
    best.Consider(block.g[rim_index],
                  block.g[rim_index] + Estimate(block, rim_index));
  });
  Enqueue(index, best);
}

void BlockRepair::InvalidateAbove(uint32_t index, Cost above) {
  BlockState& state = block_states_[index];
  if (above >= state.invalid_above) return;
  state.invalid_above = above;
  const Block& block = table_[index];
  const Cost near =
      block.known == 0 ? 0 : block.g[std::countr_zero(block.known)];
  invalidated_.Push(Key(above > 0 ? above : near, 0, index));
}

bool BlockRepair::RaiseAll(Budget& budget) {
  if (invalidated_.empty()) return true;
  while (!invalidated_.empty()) {
    const uint32_t index = invalidated_.top().node();
    const Block& block = table_[index];
    const Cost invalid_above = block_states_[index].invalid_above;
    if (invalid_above == kNoKey) {
      invalidated_.Pop();
      continue;
    }
    const RimSet given = block.known & ~block.owned;
    const auto [min_owned, max_owned] = GetDistanceRange(block, block.owned);
    const bool may_lose = max_owned > invalid_above;
    // Most blocks downstream of a cost increase have lost every predecessor.
    // Resetting too many distances is safe, and does not propagate far.
    const bool solve =
        block.sources != BlockTable::kNone ||
        (may_lose && GetDistanceRange(block, given).first < min_owned);
    if ((solve || may_lose) && !Spend(budget, index)) return false;
    invalidated_.Pop();
    block_states_[index].invalid_above = kNoKey;
    if (solve) {
      Raise(index);
    } else {
      if (may_lose) ResetDistances(index, block.owned);
      MarkPending(index, given & ~block_states_[index].pending);
      if (!invalidated_.empty() && ShouldPause(budget)) return false;
    }
  }
  invalidated_.Clear();
  ++epoch_;
  return true;
}

// A distance that has risen is not kept, since it may have come from another
// that depended on the old one.
void BlockRepair::Raise(uint32_t index) {
  const Block& block = table_[index];
  SquareCosts costs;
  table_.Solve(block, block.owned, costs);
  RimSet lost = 0;
  RimSet differing = 0;
  ForEachRimCell([&](uint32_t rim_index, uint32_t slot) {
    lost |= RimSet{costs[slot] > block.g[rim_index]} << rim_index;
    differing |= RimSet{costs[slot] != block.g[rim_index]} << rim_index;
  });
  ResetDistances(index, lost);
  BestCell best;
  ForEachRimIndex(differing, [&](uint32_t rim_index) {
    const Cost g = costs[blocks::GetSlot(blocks::kRim[rim_index])];
    if (g < kFar) best.Consider(g, g + Estimate(block, rim_index));
  });
  block_states_[index] = {.pinned = best.f < kNoKey};
  Enqueue(index, best);
}

void BlockRepair::ResetDistances(uint32_t index, RimSet rim_set) {
  Block& block = table_[index];
  for (uint32_t h = 0; h < kHeadings; ++h) {
    const RimSet shared = rim_set & kOverlaps[h].rim_set;
    if (shared == 0) continue;
    const uint32_t other = table_.GetNeighbour(index, h);
    Block& next = table_[other];
    Cost minimum = kFar;
    RimSet neighbour_rim = 0;
    ForEachRimIndex(shared, [&](uint32_t rim_index) {
      next.g[kOverlaps[h].neighbour_rim[rim_index]] = kFar;
      neighbour_rim |= RimSet{1} << kOverlaps[h].neighbour_rim[rim_index];
      minimum = std::min(minimum, block.g[rim_index]);
    });
    next.known &= ~neighbour_rim;
    block_states_[other].pending &= ~neighbour_rim;
    InvalidateAbove(other, minimum);
  }
  ForEachRimIndex(rim_set,
                  [&](uint32_t rim_index) { block.g[rim_index] = kFar; });
  block.known &= ~rim_set;
  block.owned &= ~rim_set;
}

void BlockRepair::Lower(uint32_t index) {
  Block& block = table_[index];
  // The landmarks' rows load while the block is solved.
  const bool on_map = field_->shape().bounds().Contains(
      {block.corner.x + blocks::kStride, block.corner.y + blocks::kStride});
  ForEachRimIndex(
      on_map ? blocks::kWholeRim & ~block_states_[index].pending : 0,
      [&](uint32_t rim_index) {
        estimate_->Prefetch(table_.GetNode(block, blocks::kRim[rim_index]));
      });
  block_states_[index] = {};
  SquareCosts costs;
  table_.Solve(block, 0, costs);
  if (index == target_index_) {
    cost_ = costs[blocks::GetSlot(table_.Locate(block, target_))];
  }
  RimSet lowered = 0;
  ForEachRimCell([&](uint32_t rim_index, uint32_t slot) {
    lowered |= RimSet{costs[slot] < block.g[rim_index]} << rim_index;
    block.g[rim_index] = costs[slot];
  });
  block.known |= lowered;
  block.owned |= lowered;
  std::array<Cost, blocks::kRimSize> f;
  ForEachRimIndex(lowered, [&](uint32_t rim_index) {
    f[rim_index] = block.g[rim_index] + Estimate(block, rim_index);
  });

  for (uint32_t h = 0; h < kHeadings; ++h) {
    const RimSet shared = lowered & kOverlaps[h].rim_set;
    if (shared == 0) continue;
    const uint32_t other = table_.AddNeighbour(index, h);
    Block& next = table_[other];
    RimSet neighbour_rim = 0;
    BestCell best;
    ForEachRimIndex(shared, [&](uint32_t rim_index) {
      next.g[kOverlaps[h].neighbour_rim[rim_index]] = block.g[rim_index];
      neighbour_rim |= RimSet{1} << kOverlaps[h].neighbour_rim[rim_index];
      best.Consider(block.g[rim_index], f[rim_index]);
    });
    next.known |= neighbour_rim;
    next.owned &= ~neighbour_rim;
    GetBlockState(other).pending |= neighbour_rim;
    Enqueue(other, best);
  }
}

size_t BlockRepair::bytes() const {
  return table_.bytes() + block_states_.capacity() * sizeof(BlockState) +
         open_.bytes() + invalidated_.bytes();
}

}  // namespace replan

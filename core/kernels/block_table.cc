#include "core/kernels/block_table.h"

#include <algorithm>

namespace replan {

void BlockTable::Attach(const GridField& field) {
  field_ = &field;
  shape_ = blocks::GetBlockShape(field.shape());
}

void BlockTable::Reset(std::span<const NodeId> sources) {
  numbers_.Reset(shape_.node_limit());
  size_ = 0;
  sources_.clear();
  for (const NodeId source : sources) {
    Block& block = *blocks_[AddBlockOfCell(source)];
    if (block.sources == kNone) {
      block.sources = static_cast<uint32_t>(sources_.size());
      sources_.emplace_back();
    }
    sources_[block.sources].Add(blocks::GetSlot(Locate(block, source)));
  }
}

uint32_t BlockTable::AddBlockOfCell(NodeId cell) {
  const Cell at = field_->shape().GetCell(cell);
  return Add(shape_.GetNode({at.x / blocks::kStride, at.y / blocks::kStride}));
}

uint32_t BlockTable::Add(NodeId id) {
  uint32_t& number = numbers_.At(id);
  if (number == 0) {
    if (size_ == blocks_.size()) blocks_.push_back(std::make_unique<Block>());
    Block& block = *blocks_[size_];
    block.sources = kNone;
    block.known = block.owned = 0;
    block.id = id;
    block.corner = blocks::GetCorner(shape_.GetCell(id));
    block.g.fill(kFar);
    number = ++size_;
  }
  return number - 1;
}

void BlockTable::Solve(const Block& block, RimSet ignored,
                       SquareCosts& costs) const {
  costs.fill(kFar);
  blocks::ForEachRimCell([&](uint32_t rim_index, uint32_t slot) {
    costs[slot] = block.g[rim_index];
  });
  blocks::ForEachRimIndex(ignored, [&](uint32_t rim_index) {
    costs[blocks::GetSlot(blocks::kRim[rim_index])] = kFar;
  });
  if (block.sources != kNone) {
    sources_[block.sources].ForEachSlot([&](uint32_t slot) {
      if (field_->IsNodeOpen(GetNode(block, blocks::GetSlotCell(slot))))
        costs[slot] = 0;
    });
  }
  sweep_(field_->GetSquareWeights(block.corner), field_->moves(), costs);
}

// Follows decreasing distances. Any move whose cost is the decrease in distance
// is on a cheapest path, since no distance is below the true one.
class BlockTable::Tracer {
 public:
  Tracer(const BlockTable& table, uint32_t index, NodeId from, Cost cost)
      : table_(table),
        field_(*table.field_),
        index_(index),
        at_(table.Locate(table[index], from)),
        remaining_cost_(cost),
        path_{from} {}

  Path Finish() && {
    while (remaining_cost_ > 0) {
      if (blocks::IsOnRim(at_)) {
        EnterOwner();
        // This avoids solving most blocks.
        if (TryHeadings([&](uint32_t h) { return TryMoveToRim(h); })) continue;
      }
      SquareCosts costs;
      table_.Solve(table_[index_], 0, costs);
      while (TryHeadings([&](uint32_t h) { return TryStep(costs, h); })) {
      }
    }
    return std::move(path_);
  }

 private:
  // Tries the previous heading first, to minimize turns.
  template <typename Move>
  bool TryHeadings(Move move) {
    const uint32_t count = field_.moves() == Moves::kFour ? 4 : kHeadings;
    const uint32_t last = path_.runs.empty() ? 0 : path_.runs.back().arc;
    for (uint32_t i = 0; i < count; ++i) {
      if (move((last + i) & (count - 1))) return true;
    }
    return false;
  }

  void EnterOwner() {
    const uint32_t from = index_;
    const uint32_t rim_index = blocks::GetRimIndex(at_);
    for (uint32_t h = 0;
         (table_[index_].owned >> blocks::GetRimIndex(at_) & 1) == 0; ++h) {
      const blocks::Overlap& overlap = blocks::kOverlaps[h];
      if ((overlap.rim_set >> rim_index & 1) == 0) continue;
      index_ = table_.GetNeighbour(from, h);
      at_ = blocks::kRim[overlap.neighbour_rim[rim_index]];
    }
  }

  // In a straight line to the rim.
  bool TryMoveToRim(uint32_t heading) {
    const auto get_steps_to_rim = [](int from, int by) {
      if (by == 0) return blocks::kSide;
      return by > 0 ? blocks::kStride - from : from;
    };
    const int steps = std::min(get_steps_to_rim(at_.x, kDx[heading]),
                               get_steps_to_rim(at_.y, kDy[heading]));
    const Cell to = GetCellAhead(heading, steps);
    return steps > 0 &&
           TryMove(heading, steps, table_[index_].g[blocks::GetRimIndex(to)]);
  }

  bool TryStep(const SquareCosts& costs, uint32_t heading) {
    const Cell to = GetCellAhead(heading, 1);
    return blocks::IsWithin(to) &&
           TryMove(heading, 1, costs[blocks::GetSlot(to)]);
  }

  // To a cell at this distance, if that is a cheapest path.
  bool TryMove(uint32_t heading, int steps, Cost distance) {
    const Cost decrease = remaining_cost_ - distance;
    const Weight minimum = field_.min_weight();
    if (decrease < steps * GetStepCost(minimum, minimum, IsDiagonal(heading)))
      return false;
    const Run run = field_.MakeRun(path_.end(), heading, steps);
    if (run.cost != decrease) return false;
    GridField::Append(path_, run);
    at_ = GetCellAhead(heading, steps);
    remaining_cost_ = distance;
    return true;
  }

  Cell GetCellAhead(uint32_t heading, int steps) const {
    return {at_.x + steps * kDx[heading], at_.y + steps * kDy[heading]};
  }

  const BlockTable& table_;
  const GridField& field_;
  uint32_t index_;
  Cell at_;
  Cost remaining_cost_;
  Path path_;
};

Path BlockTable::Trace(uint32_t index, NodeId from, Cost cost) const {
  return Tracer(*this, index, from, cost).Finish();
}

}  // namespace replan

#ifndef REPLAN_CORE_KERNELS_BLOCK_REPAIR_H_
#define REPLAN_CORE_KERNELS_BLOCK_REPAIR_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/base/open_list.h"
#include "core/heuristics/estimator.h"
#include "core/kernels/block_table.h"

namespace replan {

// What Repair does for D* Lite, with a block where that has a cell: one
// expansion settles 256 cells in the time that Repair takes for five. The grid
// must have no changed steps. The public functions are as Repair describes.
//
// First every distance that has lost its support is raised to kFar, so that all
// others are the costs of real paths. Then blocks lower their rims in order of
// key. A block that could lower any is queued at or below that cell's new
// distance plus its estimate, so the search may stop at the target's distance.
class BlockRepair {
 public:
  // As Search::expansion_size.
  static constexpr uint32_t kExpansionSize = 8;

  // There is one target.
  void Attach(const GridField& field, const Estimator<GridField>& estimate,
              std::span<const NodeId> targets);
  void Restart(std::span<const NodeId> sources);
  void ApplyCostDelta(const Delta& changes);
  void Shift(Cost by);
  void Rekey();
  bool Run(Budget& budget);

  Cost cost() const { return cost_ < kFar ? cost_ : kInfinite; }
  Path Trace() const { return table_.Trace(target_index_, target_, cost_); }
  size_t bytes() const;

 private:
  using RimSet = blocks::RimSet;
  static constexpr Cost kNoKey = INT64_MAX;

  // A block's pending work.
  struct BlockState {
    // Its entry in `open_`; others are stale.
    Cost key = kNoKey;
    // Rim cells whose distances have not been propagated yet.
    RimSet pending = 0;
    // What it owns above this distance may have lost its support.
    Cost invalid_above = kNoKey;
    // While this is `epoch_`, the key is as high as it can be.
    uint32_t key_epoch = 0;
    // The key is not only from `pending`, so it cannot be recomputed.
    bool pinned = false;
  };

  // The cell with the least distance plus estimate.
  struct BestCell {
    void Consider(Cost distance, Cost sum) {
      g = sum < f ? distance : g;
      f = std::min(f, sum);
    }
    Cost f = kNoKey;
    Cost g = 0;
  };

  BlockState& GetBlockState(uint32_t index) {
    if (index == block_states_.size()) block_states_.emplace_back();
    return block_states_[index];
  }
  Cost Estimate(const BlockTable::Block& block, uint32_t rim_index) const {
    return (*estimate_)(table_.GetNode(block, blocks::kRim[rim_index]));
  }
  bool Spend(Budget& budget, uint32_t index) const;
  // For work that is no expansion, and so spends nothing.
  bool ShouldPause(const Budget& budget) {
    return ++pause_check_count_ % 256 == 0 && budget.IsDeadlineReached();
  }
  void Enqueue(uint32_t index, const BestCell& best);
  void MarkPending(uint32_t index, RimSet rim_set);
  void InvalidateAbove(uint32_t index, Cost above);
  bool RaiseAll(Budget& budget);
  void Raise(uint32_t index);
  void ResetDistances(uint32_t index, RimSet rim_set);
  void Lower(uint32_t index);

  const GridField* field_ = nullptr;
  const Estimator<GridField>* estimate_ = nullptr;
  NodeId target_ = kNoNode;
  // kNone until its block has been solved with the present costs.
  uint32_t target_index_ = BlockTable::kNone;
  Cost cost_ = kFar;

  BlockTable table_;
  std::vector<BlockState> block_states_;
  OpenList open_;
  // By distance, so that an increase seldom reaches a block twice.
  OpenList invalidated_;
  Cost shift_ = 0;
  // Counts the events that may have raised keys.
  uint32_t epoch_ = 0;
  uint32_t pause_check_count_ = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_KERNELS_BLOCK_REPAIR_H_

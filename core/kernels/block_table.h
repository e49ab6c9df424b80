#ifndef REPLAN_CORE_KERNELS_BLOCK_TABLE_H_
#define REPLAN_CORE_KERNELS_BLOCK_TABLE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/base/node_table.h"
#include "core/costs/grid_field.h"
#include "core/map/blocks.h"

namespace replan {

// Distances from some sources on a grid that has no changed steps. They are
// kept for the blocks' rims alone; a block's interior is computed on demand.
//
// Each block that shares a cell has a copy of its distance. One of them owns
// it: the one within which it was reached, from a source or from a cell that
// another block owns.
class BlockTable {
 public:
  using RimSet = blocks::RimSet;
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Block {
    NodeId id = kNoNode;
    Cell corner;
    // An index into `sources_`, or kNone.
    uint32_t sources = kNone;
    // The rim cells whose distance is below kFar.
    RimSet known = 0;
    RimSet owned = 0;
    std::array<Cost, blocks::kRimSize> g;
  };

  // Call before anything else, and whenever the field has moved.
  void Attach(const GridField& field);
  // Leaves only the blocks of the sources, with no distances.
  void Reset(std::span<const NodeId> sources);

  // Blocks are numbered as they are added, and keep their addresses until
  // Reset.
  uint32_t size() const { return size_; }
  Block& operator[](uint32_t index) { return *blocks_[index]; }
  const Block& operator[](uint32_t index) const { return *blocks_[index]; }
  // The same one of the blocks that have this cell, always.
  uint32_t AddBlockOfCell(NodeId cell);
  uint32_t AddNeighbour(uint32_t index, uint32_t heading) {
    return Add(shape_.GetNeighbour(blocks_[index]->id, heading));
  }
  // These give kNone for a block that was never added.
  uint32_t Find(Cell block) const {
    return numbers_.Get(shape_.GetNode(block)) - 1;
  }
  uint32_t GetNeighbour(uint32_t index, uint32_t heading) const {
    return numbers_.Get(shape_.GetNeighbour(blocks_[index]->id, heading)) - 1;
  }

  NodeId GetNode(const Block& block, Cell at) const {
    return field_->shape().GetNode(
        {block.corner.x + at.x, block.corner.y + at.y});
  }
  Cell Locate(const Block& block, NodeId node) const {
    const Cell cell = field_->shape().GetCell(node);
    return {cell.x - block.corner.x, cell.y - block.corner.y};
  }

  // The distance of each of a block's cells, by paths within it from its
  // sources and from the rim, excluding the rim cells in `ignored`.
  void Solve(const Block& block, RimSet ignored, SquareCosts& costs) const;

  // From a cell of a block to a source. `cost` must be its true distance, and
  // what solving the block gives.
  Path Trace(uint32_t index, NodeId from, Cost cost) const;

  size_t bytes() const {
    return numbers_.bytes() +
           blocks_.size() * (sizeof(Block) + 4 * sizeof(void*)) +
           sources_.capacity() * sizeof(Patch);
  }

 private:
  class Tracer;

  uint32_t Add(NodeId id);

  const GridField* field_ = nullptr;
  Sweeper sweep_ = GetSweepers().front();
  GridShape shape_{1, 1};
  // By id: one more than the index.
  NodeTable<uint32_t> numbers_;
  // Allocated separately, so that what one session frees fits the next. Those
  // from `size_` on are spare.
  std::vector<std::unique_ptr<Block>> blocks_;
  uint32_t size_ = 0;
  // A bit for each, by its slot in the block.
  std::vector<Patch> sources_;
};

}  // namespace replan

#endif  // REPLAN_CORE_KERNELS_BLOCK_TABLE_H_

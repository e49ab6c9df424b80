#include "core/heuristics/distance_table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "core/heuristics/landmarks.h"
#include "core/map/blocks.h"

namespace replan {
namespace {

// A queue for keys that never fall below the last one taken.
class RadixQueue {
 public:
  struct Entry {
    uint32_t key;
    NodeId node;
  };

  bool empty() const { return size_ == 0; }
  void Push(Entry entry) {
    buckets_[std::bit_width(entry.key ^ last_)].push_back(entry);
    ++size_;
  }
  Entry Pop() {
    if (buckets_[0].empty()) {
      auto& bucket = *std::ranges::find_if_not(buckets_, &Bucket::empty);
      last_ = std::ranges::min(bucket, {}, &Entry::key).key;
      for (const Entry entry : bucket) {
        buckets_[std::bit_width(entry.key ^ last_)].push_back(entry);
      }
      bucket.clear();
    }
    const Entry entry = buckets_[0].back();
    buckets_[0].pop_back();
    --size_;
    return entry;
  }

 private:
  using Bucket = std::vector<Entry>;

  std::array<Bucket, 33> buckets_;
  uint32_t last_ = 0;
  size_t size_ = 0;
};

bool IsCancelled(const std::atomic<bool>* cancel) {
  return cancel != nullptr && cancel->load(std::memory_order_relaxed);
}

int32_t ClampDistance(Cost distance) {
  return static_cast<int32_t>(
      std::min<Cost>(distance, Landmarks::kMaxDistance));
}

template <Direction kDirection>
void ComputeGraphDistances(const GraphField& field, NodeId source,
                           std::vector<int32_t>& distances,
                           const std::atomic<bool>* cancel) {
  distances.assign(field.map().node_limit(), Landmarks::kUnreachable);
  distances[source] = 0;
  RadixQueue queue;
  queue.Push({0, source});
  const int shift =
      std::countr_zero(static_cast<uint64_t>(GetDistanceUnit(field)));
  while (!queue.empty() && !IsCancelled(cancel)) {
    const RadixQueue::Entry entry = queue.Pop();
    if (std::cmp_greater(entry.key, distances[entry.node])) continue;
    field.ForEachArc<kDirection>(entry.node, [&](NodeId to, Cost cost) {
      const int32_t distance = ClampDistance(entry.key + (cost >> shift));
      if (distance >= distances[to]) return;
      distances[to] = distance;
      queue.Push({static_cast<uint32_t>(distance), to});
    });
  }
}

// Dijkstra's search over blocks, each queued by the nearest cell of its rim
// that has fallen since it was last solved.
class GridDistanceSearch {
 public:
  GridDistanceSearch(const GridField& field, std::vector<int32_t>& distances)
      : field_(field),
        shape_(blocks::GetBlockShape(field.shape())),
        distances_(distances),
        keys_(shape_.node_limit(), kNotQueued) {}

  void Run(NodeId source, const std::atomic<bool>* cancel) {
    distances_.assign(field_.map().node_limit(), Landmarks::kUnreachable);
    const Cell cell = field_.shape().GetCell(source);
    if (!field_.shape().bounds().Contains(cell)) return;
    distances_[source] = 0;
    const Box source_blocks =
        blocks::GetCoveringBlocks(Box::FromCorners(cell, cell));
    for (int y = source_blocks.y0; y <= source_blocks.y1; ++y) {
      for (int x = source_blocks.x0; x <= source_blocks.x1; ++x)
        Enqueue(shape_.GetNode({x, y}), 0);
    }
    while (!queue_.empty() && !IsCancelled(cancel)) {
      const RadixQueue::Entry entry = queue_.Pop();
      if (entry.key != keys_[entry.node]) continue;
      keys_[entry.node] = kNotQueued;
      Solve(entry.node);
    }
  }

 private:
  static constexpr uint32_t kNotQueued = UINT32_MAX;

  void Enqueue(NodeId block, uint32_t key) {
    if (key < keys_[block]) queue_.Push({keys_[block] = key, block});
  }

  // Visits (distances, slot, count) for each stretch of a block's row that is
  // on one page.
  template <typename Visit>
  void ForEachRowSegment(Cell corner, Visit visit) {
    const Box box = field_.shape().bounds().Intersect(
        {corner.x, corner.y, corner.x + blocks::kStride,
         corner.y + blocks::kStride});
    for (int x = box.x0; x <= box.x1; x = GridShape::GetTileEnd(x) + 1) {
      const int count = std::min(GridShape::GetTileEnd(x), box.x1) - x + 1;
      for (int y = box.y0; y <= box.y1; ++y) {
        visit(&distances_[field_.shape().GetNode({x, y})],
              blocks::GetSlot({x - corner.x, y - corner.y}), count);
      }
    }
  }

  void Solve(NodeId block) {
    const Cell corner = blocks::GetCorner(shape_.GetCell(block));
    std::array<int32_t, kPageSize> before;
    before.fill(Landmarks::kUnreachable);
    ForEachRowSegment(corner,
                      [&](const int32_t* from, uint32_t slot, int count) {
                        std::copy_n(from, count, &before[slot]);
                      });
    SquareCosts costs;
    for (uint32_t slot = 0; slot < kPageSize; ++slot) {
      costs[slot] =
          before[slot] == Landmarks::kUnreachable ? kFar : before[slot];
    }
    SquareWeights square = field_.GetSquareWeights(corner);
    square.coarse = true;
    sweep_(square, field_.moves(), costs);
    std::array<int32_t, kPageSize> after;
    for (uint32_t slot = 0; slot < kPageSize; ++slot) {
      after[slot] = costs[slot] == kFar ? Landmarks::kUnreachable
                                        : ClampDistance(costs[slot]);
    }
    ForEachRowSegment(corner, [&](int32_t* to, uint32_t slot, int count) {
      std::copy_n(&after[slot], count, to);
    });

    blocks::RimSet lowered = 0;
    blocks::ForEachRimCell([&](uint32_t rim_index, uint32_t slot) {
      lowered |= blocks::RimSet{after[slot] < before[slot]} << rim_index;
    });
    for (uint32_t h = 0; h < kHeadings; ++h) {
      uint32_t minimum = kNotQueued;
      blocks::ForEachRimIndex(
          lowered & blocks::kOverlaps[h].rim_set, [&](uint32_t rim_index) {
            minimum = std::min<uint32_t>(
                minimum, after[blocks::GetSlot(blocks::kRim[rim_index])]);
          });
      Enqueue(shape_.GetNeighbour(block, h), minimum);
    }
  }

  const GridField& field_;
  const GridShape shape_;
  const Sweeper sweep_ = GetSweepers().front();
  std::vector<int32_t>& distances_;
  std::vector<uint32_t> keys_;
  RadixQueue queue_;
};

}  // namespace

Cost GetDistanceUnit(const GridField& /*field*/) { return kUnitWeight; }

// A power of two, about a thousandth of a typical edge.
Cost GetDistanceUnit(const GraphField& field) {
  const double typical = field.map().typical_cost() * field.map().units();
  return static_cast<Cost>(std::bit_floor(static_cast<uint64_t>(typical)) >>
                           10);
}

void ComputeDistanceTable(const GridField& field, NodeId source,
                          std::vector<int32_t>& distances,
                          const std::atomic<bool>* cancel) {
  GridDistanceSearch(field, distances).Run(source, cancel);
}

void ComputeDistanceTable(const GraphField& field, NodeId source,
                          std::vector<int32_t>& distances,
                          const std::atomic<bool>* cancel) {
  ComputeGraphDistances<Direction::kForward>(field, source, distances, cancel);
}

void ComputeBackwardDistanceTable(const GraphField& field, NodeId target,
                                  std::vector<int32_t>& distances,
                                  const std::atomic<bool>* cancel) {
  ComputeGraphDistances<Direction::kBackward>(field, target, distances, cancel);
}

}  // namespace replan

#ifndef REPLAN_CORE_HEURISTICS_ESTIMATOR_H_
#define REPLAN_CORE_HEURISTICS_ESTIMATOR_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>

#include "absl/container/inlined_vector.h"
#include "core/heuristics/landmark_heuristic.h"
#include "core/heuristics/metric.h"

namespace replan {

// A consistent lower bound on the cost between any node and the nearest of some
// targets. The field and the landmarks must outlive its use.
template <typename F>
class Estimator {
 public:
  // Estimates the cost to the targets or, backward, from them.
  void SetTargets(const F& field, const LandmarkHeuristic& landmark_heuristic,
                  Heuristic heuristic, std::span<const NodeId> targets,
                  Direction direction) {
    field_ = &field;
    strength_.metric = Metric<F>(field, heuristic);
    const bool uses_landmarks =
        heuristic == Heuristic::kDefault || heuristic == Heuristic::kLandmarks;
    strength_.unit = uses_landmarks ? landmark_heuristic.unit() : 0;
    landmarks_ =
        strength_.unit > 0 ? landmark_heuristic.landmarks().get() : nullptr;
    strength_.landmarks_id = landmarks_ != nullptr ? landmarks_->id() : 0;
    // Many targets, being sorted and so mostly near their neighbours, are
    // merged into a few groups.
    groups_.clear();
    const size_t group_size = (targets.size() + kMaxGroups - 1) / kMaxGroups;
    for (size_t i = 0; i < targets.size(); ++i) {
      const auto region = Metric<F>::GetRegion(field, targets[i]);
      if (i % group_size == 0) groups_.emplace_back(region, direction);
      Metric<F>::Include(groups_.back().region, region);
      if (landmarks_ != nullptr) {
        groups_.back().Include(landmarks_->template row<F>(targets[i]));
      }
    }
  }

  [[gnu::always_inline]] Cost operator()(NodeId node) const {
    if (groups_.size() == 1) [[likely]]
      return EstimateGroup(groups_[0], node);
    return EstimateNearestGroup(node);
  }

  void Prefetch(NodeId node) const {
    if (landmarks_ != nullptr)
      __builtin_prefetch(landmarks_->template row<F>(node));
  }

  // Prefetches the rows of the cells that follow `node` in the direction from
  // `from`.
  [[gnu::always_inline]] void PrefetchBeyond(NodeId from, NodeId node) const {
    if (!F::kSymmetric || landmarks_ == nullptr) return;
    const NodeId page = node & ~(kPageSize - 1);
    const NodeId next = 2 * node - from;
    for (const NodeId near : {next - 16, next, next + 16}) {
      __builtin_prefetch(
          landmarks_->template row<F>(page | GetSlotIndex(near)));
    }
  }

  // The geometric part alone, for a whole region.
  Cost EstimateRegion(const typename Metric<F>::Region& region) const {
    Cost min_cost = kInfinite;
    for (const Group& group : groups_) {
      min_cost = std::min(min_cost,
                          strength_.metric.GetLowerBound(group.region, region));
    }
    return min_cost;
  }

  // Whether the landmarks prove that no path exists.
  bool IsProvenUnreachable(NodeId node) const {
    return landmarks_ != nullptr &&
           std::ranges::all_of(groups_, [&](const Group& group) {
             return GetLandmarkBound(group, node) > Landmarks::kMaxDistance;
           });
  }

  // Estimators of equal strength differ only in their targets.
  struct Strength {
    Metric<F> metric;
    uint64_t landmarks_id = 0;
    Cost unit = 0;
    bool operator==(const Strength&) const = default;
  };
  const Strength& strength() const { return strength_; }

 private:
  static constexpr size_t kMaxGroups = 8;
  static constexpr int kWidth = Landmarks::kWidth<F>;

  // The range of each landmark value over the group's targets. A side that the
  // direction does not use is outside the range of all values.
  struct Group {
    Group(typename Metric<F>::Region first, Direction direction)
        : region(first) {
      constexpr int32_t kOut = 1 << 30;
      const bool forward = direction == Direction::kForward;
      low.fill(F::kSymmetric || forward ? kOut : -kOut);
      high.fill(F::kSymmetric || !forward ? -kOut : kOut);
    }
    void Include(const int32_t* row) {
      for (int i = 0; i < kWidth; ++i) {
        low[i] = std::min(low[i], row[i]);
        high[i] = std::max(high[i], row[i]);
      }
    }

    typename Metric<F>::Region region;
    std::array<int32_t, kWidth> low;
    std::array<int32_t, kWidth> high;
  };

  [[gnu::always_inline]] int32_t GetLandmarkBound(const Group& group,
                                                  NodeId node) const {
    using Lanes = int32_t __attribute__((vector_size(16)));
    const auto load = [](const int32_t* from) {
      Lanes lanes;
      std::memcpy(&lanes, from, sizeof lanes);
      return lanes;
    };
    const auto max = [](Lanes a, Lanes b) { return a > b ? a : b; };
    const int32_t* row = landmarks_->template row<F>(node);
    Lanes gap{};
    for (int i = 0; i < kWidth; i += 4) {
      gap = max(gap, max(load(&group.low[i]) - load(row + i),
                         load(row + i) - load(&group.high[i])));
    }
    gap = max(gap, __builtin_shufflevector(gap, gap, 2, 3, 0, 1));
    return max(gap, __builtin_shufflevector(gap, gap, 1, 0, 3, 2))[0];
  }

  [[gnu::always_inline]] Cost EstimateGroup(const Group& group,
                                            NodeId node) const {
    const Cost straight = strength_.metric.GetLowerBound(
        group.region, Metric<F>::GetRegion(*field_, node));
    if (landmarks_ == nullptr) return straight;
    return std::max(straight, GetLandmarkBound(group, node) * strength_.unit);
  }

  [[gnu::noinline]] Cost EstimateNearestGroup(NodeId node) const {
    Cost min_cost = kMaxCost;
    for (const Group& group : groups_)
      min_cost = std::min(min_cost, EstimateGroup(group, node));
    return min_cost;
  }

  const F* field_ = nullptr;
  const Landmarks* landmarks_ = nullptr;
  Strength strength_;
  absl::InlinedVector<Group, 1> groups_;
};

}  // namespace replan

#endif  // REPLAN_CORE_HEURISTICS_ESTIMATOR_H_

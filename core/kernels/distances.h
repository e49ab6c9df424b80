#ifndef REPLAN_CORE_KERNELS_DISTANCES_H_
#define REPLAN_CORE_KERNELS_DISTANCES_H_

#include <cstddef>
#include <optional>
#include <span>

#include "core/base/budget.h"
#include "core/base/recycled.h"
#include "core/heuristics/estimator.h"
#include "core/kernels/best_first.h"
#include "core/kernels/block_repair.h"
#include "core/kernels/search_space.h"

namespace replan {

// Distances from some sources, computed on demand. An estimate, if there is
// one, must be consistent, and 0 at every node that is queried.
template <SearchSpace F, Direction kDirection>
class DistancesByNodes {
 public:
  void SetSources(const F& field, const Estimator<F>* estimate,
                  std::span<const NodeId> sources) {
    field_ = &field;
    estimate_ = estimate;
    tree_.Acquire().Reset(field.map().node_limit());
    for (const NodeId node : sources) {
      if (field.IsNodeOpen(node)) tree_->Relax(node, 0, kNoNode, rank());
    }
  }

  // Empty if the budget ran out first.
  std::optional<Cost> GetDistanceTo(NodeId target, Budget& budget) {
    BestFirst<>& tree = *tree_;
    while (!tree.closed(target) && tree.HasOpen()) {
      if (!budget.Spend(tree.top().node())) return std::nullopt;
      tree.template Expand<kDirection>(*field_, rank());
    }
    return tree.label(target).g;
  }

  // The path between the sources and a `target` that GetDistanceTo has reached,
  // in the direction of travel.
  Path TracePath(NodeId target) const {
    return field_->BuildPath(kDirection == Direction::kForward
                                 ? tree_->GetPathFromRoot(target)
                                 : tree_->GetPathToRoot(target));
  }

  size_t bytes() const { return tree_.bytes(); }

 private:
  auto rank() const {
    return [this](NodeId node, Cost g) {
      return estimate_ != nullptr ? g + (*estimate_)(node) : g;
    };
  }

  const F* field_ = nullptr;
  const Estimator<F>* estimate_ = nullptr;
  Recycled<BestFirst<>> tree_;
};

// The same, on a grid whose moves cost alike in both directions.
class DistancesByBlocks {
 public:
  void SetSources(const GridField& field, const Estimator<GridField>* estimate,
                  std::span<const NodeId> sources) {
    field_ = &field;
    zero_.SetTargets(field, LandmarkHeuristic(), Heuristic::kZero,
                     sources.first(1), Direction::kForward);
    estimate_ = estimate != nullptr ? estimate : &zero_;
    repair_.Acquire().Attach(field, *estimate_, sources.first(1));
    repair_->Restart(sources);
  }

  std::optional<Cost> GetDistanceTo(NodeId target, Budget& budget) {
    repair_->Attach(*field_, *estimate_, {&target, 1});
    if (!repair_->Run(budget)) return std::nullopt;
    return repair_->cost();
  }

  size_t bytes() const { return repair_.bytes(); }

 private:
  const GridField* field_ = nullptr;
  const Estimator<GridField>* estimate_ = nullptr;
  Estimator<GridField> zero_;
  Recycled<BlockRepair> repair_;
};

}  // namespace replan

#endif  // REPLAN_CORE_KERNELS_DISTANCES_H_

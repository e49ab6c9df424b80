#ifndef REPLAN_CORE_KERNELS_FORWARD_SEARCH_H_
#define REPLAN_CORE_KERNELS_FORWARD_SEARCH_H_

#include "core/base/recycled.h"
#include "core/heuristics/estimator.h"
#include "core/kernels/best_first.h"
#include "core/kernels/search.h"
#include "core/kernels/search_space.h"

namespace replan {

// A search that restarts for each query, and ends when a goal is the best open
// node. Derived supplies Expand(), for the top node, and Rank(node, g).
template <typename Derived, SearchSpace F, typename Table = NodeTable<Label>>
class ForwardSearch : public SearchBase<F> {
 public:
  using SearchBase<F>::SearchBase;

  SearchResult Run(Budget& budget) override {
    BestFirst<Table>& search = tree();
    while (search.HasOpen()) {
      const NodeId node = search.top().node();
      if (this->IsGoal(node)) {
        goal_ = node;
        return SearchResult::kPath;
      }
      if (!budget.Spend(node)) return SearchResult::kInProgress;
      static_cast<Derived*>(this)->Expand();
    }
    return SearchResult::kNoPath;
  }

  void ReleaseMemory() override { tree_.Release(); }
  size_t bytes() const override { return tree_.bytes(); }

 protected:
  void OnQueryChanged(
      const typename SearchBase<F>::QueryDiff& /*query_diff*/) override {
    this->ConfigureEstimator(estimate_, Direction::kForward);
    tree_.Acquire().Reset(this->field().map().node_limit());
    tree().Relax(this->start(), 0, kNoNode, [](NodeId, Cost) { return 0; });
  }

  // Derived's Rank, as BestFirst takes it.
  auto rank() const {
    return [this](NodeId node, Cost g) {
      return static_cast<const Derived*>(this)->Rank(node, g);
    };
  }
  BestFirst<Table>& tree() const { return *tree_; }
  const Estimator<F>& estimate() const { return estimate_; }
  NodeId goal() const { return goal_; }

 private:
  Recycled<BestFirst<Table>> tree_;
  Estimator<F> estimate_;
  NodeId goal_ = kNoNode;
};

}  // namespace replan

#endif  // REPLAN_CORE_KERNELS_FORWARD_SEARCH_H_

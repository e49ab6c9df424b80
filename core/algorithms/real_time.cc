// LRTA* and RTAA*: expand `lookahead` nodes with A*, raise the estimates of the
// nodes expanded, and move towards the best open node. They differ in how they
// learn. What they learn stays consistent.

#include "core/algorithms/algorithms.h"
#include "core/base/recycled.h"
#include "core/heuristics/estimator.h"
#include "core/kernels/best_first.h"

namespace replan {
namespace {

template <SearchSpace F>
class RealTime final : public SearchBase<F> {
 public:
  explicit RealTime(const PlanOptions& options)
      : SearchBase<F>(options),
        backs_up_(options.algorithm == Algorithm::kLrtaStar),
        lookahead_(options.lookahead > 0 ? options.lookahead
                   : backs_up_           ? 1
                                         : 64) {}

  SearchResult Run(Budget& budget) override {
    while (true) {
      if (!tree_->HasOpen() || tree_->top().f() >= kMaxCost) {
        // A dead end, which the next trial must know to avoid.
        for (const NodeId node : expanded_) learned_.At(node) = kMaxCost;
        return SearchResult::kNoPath;
      }
      best_ = tree_->top().node();
      if (this->IsGoal(best_) || IsLookaheadComplete()) break;
      if (!budget.Spend(best_)) return SearchResult::kInProgress;
      expanded_.push_back(best_);
      tree_->template Expand<Direction::kForward>(this->field(), rank());
    }
    if (backs_up_) {
      BackUp();
    } else {
      for (const NodeId node : expanded_) {
        learned_.At(node) = tree_->top().f() - tree_->label(node).g;
      }
    }
    return this->IsGoal(best_) ? SearchResult::kPath
                               : SearchResult::kPartialPath;
  }

  Path path() override {
    return this->BuildPath(tree_->GetPathFromRoot(best_));
  }

  void ReleaseMemory() override { tree_.Release(); }
  size_t bytes() const override { return tree_.bytes() + learned_.bytes(); }

 private:
  // Extra expansions allowed across zero-cost edges: a cycle of them barely
  // raises the learned estimates.
  static constexpr size_t kMaxFreeEdges = 1024;

  bool IsLookaheadComplete() const {
    const bool free =
        std::cmp_less_equal(tree_->label(best_).g, expanded_.size());
    return expanded_.size() >= lookahead_ + (free ? kMaxFreeEdges : 0);
  }

  Cost GetLearnedEstimate(NodeId node) const {
    return std::max(learned_.Get(node), estimate_(node));
  }
  auto rank() const {
    return [this](NodeId node, Cost g) { return g + GetLearnedEstimate(node); };
  }

  void OnQueryChanged(
      const typename SearchBase<F>::QueryDiff& query_diff) override {
    const auto strength = estimate_.strength();
    this->ConfigureEstimator(estimate_, Direction::kForward);
    if (query_diff.changes == nullptr || query_diff.goals_moved ||
        strength != estimate_.strength()) {
      learned_.Reset(this->field().map().node_limit());
    } else {
      for (const PageDelta& page_delta : *query_diff.changes) {
        if (!page_delta.decreased) continue;
        this->field().ForEachEnd(
            page_delta,
            [&](NodeId node) { return learned_.IsPageAllocated(node); },
            [&](NodeId node) { LowerToNeighbours(node); });
      }
      PropagateDecreases();
    }
    expanded_.clear();
    tree_.Acquire().Reset(this->field().map().node_limit());
    tree_->Relax(this->start(), 0, kNoNode, rank());
  }

  // LRTA*: each expanded node learns its least cost to an open one.
  void BackUp() {
    for (const NodeId node : expanded_) learned_.At(node) = kMaxCost;
    for (const NodeId node : expanded_) LowerToNeighbours(node);
    PropagateDecreases();
  }

  void Lower(NodeId node, Cost h) {
    if (h >= learned_.Get(node)) return;
    learned_.At(node) = h;
    lowered_.Push(Key(h, 0, node));
  }
  void LowerToNeighbours(NodeId node) {
    this->field().template ForEachArc<Direction::kForward>(
        node, [&](NodeId next, Cost cost) {
          Lower(node, GetLearnedEstimate(next) + cost);
        });
  }
  // Makes the learned values consistent again.
  void PropagateDecreases() {
    while (!lowered_.empty()) {
      const Key top = lowered_.top();
      lowered_.Pop();
      if (top.f() != learned_.Get(top.node())) continue;
      this->field().template ForEachArc<Direction::kBackward>(
          top.node(),
          [&](NodeId next, Cost cost) { Lower(next, top.f() + cost); });
    }
  }

  bool backs_up_;
  size_t lookahead_;
  Estimator<F> estimate_;
  NodeTable<Cost> learned_;
  OpenList lowered_;
  Recycled<BestFirst<>> tree_;
  std::vector<NodeId> expanded_;
  NodeId best_ = kNoNode;
};

}  // namespace

template <typename F>
std::unique_ptr<Search> MakeRealTime(const PlanOptions& options) {
  return std::make_unique<RealTime<F>>(options);
}

template std::unique_ptr<Search> MakeRealTime<GridField>(const PlanOptions&);
template std::unique_ptr<Search> MakeRealTime<GraphField>(const PlanOptions&);

}  // namespace replan

#include "core/algorithms/algorithms.h"
#include "core/base/recycled.h"
#include "core/heuristics/estimator.h"
#include "core/kernels/best_first.h"
#include "core/kernels/epsilon.h"

namespace replan {
namespace {

// ARA* (Likhachev, Gordon and Thrun). It searches from the goals, so that it
// can go on improving while the vehicle drives.
template <SearchSpace F>
class AraStar final : public SearchBase<F> {
 public:
  explicit AraStar(const PlanOptions& options)
      : SearchBase<F>(options), epsilon_(options) {}

  SearchResult Run(Budget& budget) override {
    for (const InconsistentNode& at : inconsistent_) {
      tree_->Reopen(at.node, at.g, at.g + Inflate(at.h, epsilon_.value()));
    }
    inconsistent_.clear();
    BestFirst<>& tree = *tree_;
    const Label* start = &tree.label(this->start());
    while (tree.HasOpen() && tree.top().f() < start->g) {
      if (!budget.Spend(tree.top().node())) return SearchResult::kInProgress;
      tree.template Expand<Direction::kBackward>(this->field(), rank());
      if (start->g == kInfinite) start = &tree.label(this->start());
    }
    if (start->g == kInfinite) return SearchResult::kNoPath;
    lower_ = epsilon_.value() == 1 ? start->g
                                   : epsilon_.EndPass(start->g, EndPass());
    return lower_ < start->g ? SearchResult::kInterimPath : SearchResult::kPath;
  }

  Path path() override {
    return this->BuildPath(tree_->GetPathToRoot(this->start()));
  }
  Cost ProveBound() override { return lower_; }

  void ReleaseMemory() override {
    tree_.Release();
    inconsistent_ = std::vector<InconsistentNode>();
  }
  size_t bytes() const override { return tree_.bytes(); }
  Direction direction() const override { return Direction::kBackward; }

 private:
  struct InconsistentNode {
    NodeId node;
    Cost g;
    Cost h;
  };

  auto rank() const {
    return [this, epsilon = epsilon_.value()](NodeId node, Cost g) {
      return g + Inflate(estimate_(node), epsilon);
    };
  }

  void OnQueryChanged(
      const typename SearchBase<F>::QueryDiff& query_diff) override {
    this->ConfigureEstimator(estimate_, Direction::kBackward);
    if (tree_.held() && query_diff.changes != nullptr &&
        query_diff.changes->empty() && !query_diff.goals_moved) {
      for (InconsistentNode& at : inconsistent_) at.h = estimate_(at.node);
      EndPass();
      return;
    }
    epsilon_.Restart();
    inconsistent_.clear();
    tree_.Acquire().Reset(this->field().map().node_limit());
    for (const NodeId goal : this->goals()) {
      tree_->Relax(goal, 0, kNoNode, rank());
    }
  }

  // Sets aside the open and inconsistent nodes; returns their least g + h.
  Cost EndPass() {
    Cost minimum = kInfinite;
    tree_->EndPass([&](NodeId node, Cost g) {
      inconsistent_.push_back({node, g, estimate_(node)});
      minimum = std::min(minimum, g + inconsistent_.back().h);
    });
    return minimum;
  }

  Recycled<BestFirst<>> tree_;
  Estimator<F> estimate_;
  Epsilon epsilon_;
  std::vector<InconsistentNode> inconsistent_;
  Cost lower_ = 0;
};

}  // namespace

template <typename F>
std::unique_ptr<Search> MakeAraStar(const PlanOptions& options) {
  return std::make_unique<AraStar<F>>(options);
}

template std::unique_ptr<Search> MakeAraStar<GridField>(const PlanOptions&);
template std::unique_ptr<Search> MakeAraStar<GraphField>(const PlanOptions&);

}  // namespace replan

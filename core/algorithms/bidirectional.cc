#include <array>

#include "core/algorithms/algorithms.h"
#include "core/base/recycled.h"
#include "core/heuristics/estimator.h"
#include "core/kernels/best_first.h"

namespace replan {
namespace {

// Both sides use half the difference of the two estimates, with opposite
// signs. They then search the same reduced graph, and the best meeting so far
// is optimal once their top keys add up to its cost.
template <SearchSpace F>
class Bidirectional final : public SearchBase<F> {
 public:
  using SearchBase<F>::SearchBase;

  SearchResult Run(Budget& budget) override {
    while (forward_->HasOpen() && backward_->HasOpen() &&
           forward_->top().f() < cost_ - backward_->top().f()) {
      const NodeId node =
          (expands_forward_ ? forward_ : backward_)->top().node();
      if (!budget.Spend(node)) return SearchResult::kInProgress;
      if (expands_forward_) {
        Expand<Direction::kForward>(*forward_, *backward_);
      } else {
        Expand<Direction::kBackward>(*backward_, *forward_);
      }
      expands_forward_ = !expands_forward_;
    }
    return cost_ < kInfinite ? SearchResult::kPath : SearchResult::kNoPath;
  }

  Path path() override {
    std::vector<NodeId> nodes = forward_->GetPathFromRoot(meeting_);
    const std::vector<NodeId> rest = backward_->GetPathToRoot(meeting_);
    nodes.insert(nodes.end(), rest.begin() + 1, rest.end());
    return this->BuildPath(nodes);
  }
  Cost ProveBound() override { return cost_; }

  void ReleaseMemory() override {
    forward_.Release();
    backward_.Release();
  }
  size_t bytes() const override { return forward_.bytes() + backward_.bytes(); }

 private:
  template <Direction kDirection>
  auto rank() const {
    return [this](NodeId node, Cost g) {
      const Cost potential = (to_goal_(node) - from_start_(node)) >> 1;
      return kDirection == Direction::kForward ? g + potential : g - potential;
    };
  }

  void OnQueryChanged(
      const typename SearchBase<F>::QueryDiff& /*query_diff*/) override {
    this->ConfigureEstimator(to_goal_, Direction::kForward);
    this->ConfigureEstimator(from_start_, Direction::kBackward);
    forward_.Acquire().Reset(this->field().map().node_limit());
    backward_.Acquire().Reset(this->field().map().node_limit());
    forward_->Relax(this->start(), 0, kNoNode, rank<Direction::kForward>());
    for (const NodeId goal : this->goals()) {
      backward_->Relax(goal, 0, kNoNode, rank<Direction::kBackward>());
    }
    meeting_ = this->start();
    cost_ = backward_->label(meeting_).g;
  }

  template <Direction kDirection>
  void Expand(BestFirst<>& side, const BestFirst<>& other) {
    const NodeId node = side.top().node();
    const Cost g = side.Close().g;
    this->field().template ForEachArc<kDirection>(
        node, [&](NodeId next, Cost cost) {
          if (!side.Relax(next, g + cost, node, rank<kDirection>())) return;
          if (const Cost through = g + cost + other.label(next).g;
              through < cost_) {
            cost_ = through;
            meeting_ = next;
          }
        });
  }

  Recycled<BestFirst<>> forward_;
  Recycled<BestFirst<>> backward_;
  Estimator<F> to_goal_;
  Estimator<F> from_start_;
  bool expands_forward_ = true;
  NodeId meeting_ = kNoNode;
  Cost cost_ = kInfinite;
};

}  // namespace

template <typename F>
std::unique_ptr<Search> MakeBidirectional(const PlanOptions& options) {
  return std::make_unique<Bidirectional<F>>(options);
}

template std::unique_ptr<Search> MakeBidirectional<GridField>(
    const PlanOptions&);
template std::unique_ptr<Search> MakeBidirectional<GraphField>(
    const PlanOptions&);

}  // namespace replan

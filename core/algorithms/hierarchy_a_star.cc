// A* on a graph whose unchanged costs are known exactly, so that it expands
// nodes off the route only where costs have changed.

#include "core/algorithms/algorithms.h"
#include "core/heuristics/potentials.h"
#include "core/kernels/rejoining_search.h"

namespace replan {
namespace {

class HierarchyAStar final
    : public RejoiningSearch<HierarchyAStar, GraphField> {
 public:
  using RejoiningSearch::RejoiningSearch;

  Cost Rank(NodeId node, Cost g) const {
    return g + landmark_heuristic().ApplyDiscount((*potentials_)(node));
  }

  void ExpandTop() {
    if (tree().top().f() > kMaxCost) {
      tree().Close();  // It leads to no goal.
    } else {
      tree().Expand<Direction::kForward>(field(), rank());
    }
  }
  Path BuildPathTo(NodeId node) const {
    return BuildPath(tree().GetPathFromRoot(node));
  }

  size_t bytes() const override {
    return RejoiningSearch::bytes() + potentials_.bytes();
  }

 private:
  void OnQueryChanged(const QueryDiff& query_diff) override {
    const uint64_t id = landmark_heuristic().landmarks()->id();
    if (std::exchange(landmarks_id_, id) != id || query_diff.goals_moved) {
      potentials_.Acquire().SetTargets(*landmark_heuristic().hierarchy(),
                                       goals());
    }
    RejoiningSearch::OnQueryChanged(query_diff);
  }

  // Kept from one search to the next.
  Recycled<Potentials> potentials_;
  uint64_t landmarks_id_ = 0;
};

}  // namespace

std::unique_ptr<Search> MakeHierarchyAStar(const PlanOptions& options) {
  return std::make_unique<HierarchyAStar>(options);
}

}  // namespace replan

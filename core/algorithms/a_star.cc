// Dijkstra, greedy best-first, A* and weighted A*: one search, ranked by g, h,
// g + h and g + epsilon * h.

#include "core/algorithms/algorithms.h"
#include "core/kernels/forward_search.h"

namespace replan {
namespace {

template <SearchSpace F>
class AStar final : public ForwardSearch<AStar<F>, F> {
 public:
  explicit AStar(const PlanOptions& options)
      : ForwardSearch<AStar, F>(options),
        algorithm_(options.algorithm),
        epsilon_(algorithm_ == Algorithm::kWeightedAStar
                     ? GetHeuristicWeight(options)
                     : 1) {}

  Cost Rank(NodeId node, Cost g) const {
    if (algorithm_ == Algorithm::kDijkstra) return g;
    const Cost h = this->estimate()(node);
    return algorithm_ == Algorithm::kGreedy ? h : g + Inflate(h, epsilon_);
  }
  void Expand() {
    this->tree().template Expand<Direction::kForward>(this->field(),
                                                      this->rank());
  }

  Path path() override {
    return this->BuildPath(this->tree().GetPathFromRoot(this->goal()));
  }

  Cost ProveBound() override {
    if (algorithm_ == Algorithm::kGreedy) return 0;
    const Cost cost = this->tree().label(this->goal()).g;
    if (epsilon_ == 1) return cost;
    Cost minimum = cost;
    this->tree().EndPass([&](NodeId node, Cost g) {
      minimum = std::min(minimum, g + this->estimate()(node));
    });
    return std::max(minimum, Deflate(cost, epsilon_));
  }

 private:
  Algorithm algorithm_;
  double epsilon_;
};

}  // namespace

template <typename F>
std::unique_ptr<Search> MakeBestFirst(const PlanOptions& options) {
  return std::make_unique<AStar<F>>(options);
}

template std::unique_ptr<Search> MakeBestFirst<GridField>(const PlanOptions&);
template std::unique_ptr<Search> MakeBestFirst<GraphField>(const PlanOptions&);

}  // namespace replan

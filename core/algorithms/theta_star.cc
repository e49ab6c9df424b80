#include <cstdlib>

#include "core/algorithms/algorithms.h"
#include "core/kernels/forward_search.h"

namespace replan {
namespace {

// Theta* (Nash, Daniel, Koenig and Felner): A* in which a node may take its
// parent's parent, where the straight line from there costs no more.
class ThetaStar final : public ForwardSearch<ThetaStar, GridField> {
 public:
  using ForwardSearch::ForwardSearch;

  Cost Rank(NodeId node, Cost g) const {
    return g + std::max(straight_(node),
                        static_cast<Cost>(
                            static_cast<double>(estimate()(node)) * shortcut_));
  }

  void Expand() {
    const NodeId node = tree().top().node();
    const Cost g = tree().Close().g;
    const NodeId parent = tree().label(node).parent;
    field().ForEachArc<Direction::kForward>(node, [&](NodeId next, Cost cost) {
      if (tree().closed(next)) return;
      Cost direct = kInfinite;
      if (parent != kNoNode) {
        const Cost so_far = tree().label(parent).g;
        // GetLineCost is slow, so test its lower bound first.
        if (so_far + line_.GetLowerBound(line_.GetRegion(field(), parent),
                                         line_.GetRegion(field(), next)) <
            tree().label(next).g) {
          direct = so_far + field().GetLineCost(parent, next);
        }
      }
      // Rounding must not put a corner in a straight line.
      if (direct <= g + cost + 1) {
        tree().Relax(next, direct, parent, rank(), kByLine);
      } else {
        tree().Relax(next, g + cost, node, rank());
      }
    });
  }

  Path path() override {
    Path path{start()};
    for (const NodeId node : tree().GetPathFromRoot(goal())) {
      if (tree().label(node).arrival == kByLine) {
        path.runs.push_back({path.end(), node, kAnyAngle, 1,
                             field().GetLineCost(path.end(), node)});
      } else if (node != start()) {
        GridField::Append(path, field().GetMoveRun(path.end(), node));
      }
    }
    return path;
  }

 private:
  static constexpr uint32_t kByLine = 1;

  void OnQueryChanged(const QueryDiff& query_diff) override {
    ForwardSearch::OnQueryChanged(query_diff);
    line_ = Metric<GridField>(field(), Heuristic::kEuclidean);
    straight_.SetTargets(
        field(), landmark_heuristic(),
        heuristic() == Heuristic::kDefault     ? Heuristic::kEuclidean
        : heuristic() == Heuristic::kEuclidean ? heuristic()
                                               : Heuristic::kZero,
        goals(), Direction::kForward);
    shortcut_ = field().moves() == Moves::kFour ? 0.707 : 0.923;
  }

  Metric<GridField> line_;
  Estimator<GridField> straight_;
  // The minimum ratio of a line's length to that of the grid steps along it.
  double shortcut_ = 1;
};

}  // namespace

std::unique_ptr<Search> MakeThetaStar(const PlanOptions& options) {
  return std::make_unique<ThetaStar>(options);
}

}  // namespace replan

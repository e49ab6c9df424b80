#include "core/planner/search_pruning.h"

#include <algorithm>
#include <deque>

#include "core/base/node_table.h"
#include "core/heuristics/estimator.h"

namespace replan {
namespace {

// Lower bounds on the cost from the start to a node, and from there to a goal.
template <typename F>
struct DetourBounds {
  explicit DetourBounds(const Query& query)
      : field(static_cast<const F&>(*query.field)) {
    from_start.SetTargets(field, *query.landmark_heuristic, Heuristic::kDefault,
                          {&query.start, 1}, Direction::kBackward);
    to_goal.SetTargets(field, *query.landmark_heuristic, Heuristic::kDefault,
                       query.goals, Direction::kForward);
  }

  const F& field;
  Estimator<F> from_start;
  Estimator<F> to_goal;
};

bool MayLowerCost(const DetourBounds<GraphField>& detour,
                  const Query& /*query*/, const PageDelta& page_delta,
                  Cost cost) {
  bool cheapens = false;
  page_delta.patch.ForEachSlot([&](uint32_t slot) {
    const Run edge = detour.field.GetEdgeRun(page_delta.patch.GetElement(slot));
    cheapens |=
        edge.cost < kInfinite &&
        detour.from_start(edge.from) + edge.cost + detour.to_goal(edge.to) <
            cost;
  });
  return cheapens;
}

bool MayLowerCost(const DetourBounds<GridField>& detour, const Query& query,
                  const PageDelta& page_delta, Cost cost) {
  const Box box = detour.field.GetAffectedCells(page_delta);
  if (detour.from_start.EstimateRegion(box) +
          detour.to_goal.EstimateRegion(box) >=
      cost) {
    return false;
  }
  const GridShape& shape = detour.field.shape();
  if (box.Contains(shape.GetCell(query.start))) return true;
  // A path from outside the box crosses its border.
  for (int y = box.y0; y <= box.y1; ++y) {
    const int step =
        y == box.y0 || y == box.y1 ? 1 : std::max(box.width() - 1, 1);
    for (int x = box.x0; x <= box.x1; x += step) {
      const NodeId node = shape.GetNode({x, y});
      if (detour.field.IsNodeOpen(node) &&
          detour.from_start(node) + detour.to_goal(node) < cost) {
        return true;
      }
    }
  }
  return false;
}

template <typename F>
bool MayImproveCostOnField(const Query& query, const Delta& delta, Cost cost) {
  const DetourBounds<F> detour(query);
  return std::ranges::any_of(delta, [&](const PageDelta& page_delta) {
    return page_delta.decreased &&
           MayLowerCost(detour, query, page_delta, cost);
  });
}

template <typename F>
Estimator<F> MakeGoalEstimator(const Query& query) {
  Estimator<F> estimate;
  estimate.SetTargets(static_cast<const F&>(*query.field),
                      *query.landmark_heuristic, Heuristic::kLandmarks,
                      query.goals, Direction::kForward);
  return estimate;
}

template <typename F, Direction kDirection>
class FloodFillProbe final : public ReachabilityProbe {
 public:
  FloodFillProbe(const Map& map, const Query& query) {
    reached_.Reset(map.node_limit());
    if (kForward) {
      Visit(query.start);
    } else {
      for (const NodeId goal : query.goals) Visit(goal);
    }
  }

  bool Expand(const Query& query, size_t nodes) override {
    for (; nodes > 0 && !frontier_.empty(); --nodes) {
      static_cast<const F*>(query.field)
          ->template ForEachArc<kDirection>(
              frontier_.front(), [&](NodeId next, Cost) { Visit(next); });
      frontier_.pop_front();
    }
    if (!frontier_.empty()) return false;
    const auto reached = [&](NodeId node) { return reached_.Get(node); };
    return kForward ? std::ranges::none_of(query.goals, reached)
                    : !reached(query.start);
  }

  size_t bytes() const override {
    return reached_.bytes() + frontier_.size() * sizeof(NodeId);
  }

 private:
  static constexpr bool kForward = kDirection == Direction::kForward;

  void Visit(NodeId node) {
    if (!std::exchange(reached_.At(node), true)) frontier_.push_back(node);
  }

  NodeTable<bool> reached_;
  std::deque<NodeId> frontier_;
};

template <typename F>
std::unique_ptr<ReachabilityProbe> MakeFloodFillProbe(const Map& map,
                                                      const Query& query,
                                                      Direction direction) {
  if (direction == Direction::kForward) {
    return std::make_unique<FloodFillProbe<F, Direction::kForward>>(map, query);
  }
  return std::make_unique<FloodFillProbe<F, Direction::kBackward>>(map, query);
}

}  // namespace

bool MayImproveCost(const Map& map, const Query& query, const Delta& delta,
                    Cost cost) {
  if (std::ranges::none_of(delta, &PageDelta::decreased)) return false;
  return map.grid_spec() != nullptr
             ? MayImproveCostOnField<GridField>(query, delta, cost)
             : MayImproveCostOnField<GraphField>(query, delta, cost);
}

Cost EstimateCost(const Map& map, const Query& query) {
  return map.grid_spec() != nullptr
             ? MakeGoalEstimator<GridField>(query)(query.start)
             : MakeGoalEstimator<GraphField>(query)(query.start);
}

bool ProveUnreachable(const Map& map, const Query& query) {
  const auto open = [&](NodeId node) { return query.field->IsNodeOpen(node); };
  if (!open(query.start) || std::ranges::none_of(query.goals, open))
    return true;
  return map.grid_spec() != nullptr
             ? MakeGoalEstimator<GridField>(query).IsProvenUnreachable(
                   query.start)
             : MakeGoalEstimator<GraphField>(query).IsProvenUnreachable(
                   query.start);
}

std::unique_ptr<ReachabilityProbe> ReachabilityProbe::Start(
    const Map& map, const Query& query, Direction direction) {
  return map.grid_spec() != nullptr
             ? MakeFloodFillProbe<GridField>(map, query, direction)
             : MakeFloodFillProbe<GraphField>(map, query, direction);
}

}  // namespace replan

#ifndef REPLAN_CORE_HEURISTICS_METRIC_H_
#define REPLAN_CORE_HEURISTICS_METRIC_H_

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>

#include "core/costs/graph_field.h"
#include "core/costs/grid_field.h"
#include "core/map/box_tree.h"
#include "core/model/options.h"

namespace replan {

// A lower bound on cost from geometry alone. Whichever heuristic is asked for
// is scaled until no move of the field costs less than its estimate.
template <typename F>
class Metric;

template <>
class Metric<GridField> {
 public:
  using Region = Box;

  Metric() = default;
  Metric(const GridField& field, Heuristic heuristic) {
    const Cost straight = Cost{2} * field.min_weight() * kStraight;
    const Cost diagonal = field.moves() == Moves::kFour
                              ? 2 * straight
                              : Cost{2} * field.min_weight() * kDiagonal;
    const Cost octile = Cost{2} * field.min_weight() * kDiagonal;
    switch (heuristic) {
      case Heuristic::kZero:
        break;
      case Heuristic::kManhattan:
        per_long_ = per_short_ = diagonal / 2;
        break;
      case Heuristic::kChebyshev:
        per_long_ = straight;
        break;
      case Heuristic::kOctile:
        per_long_ = straight;
        per_short_ = octile - straight;
        break;
      case Heuristic::kEuclidean:
        per_cell_ = static_cast<double>(straight) * (1 - 1e-6);
        break;
      case Heuristic::kDefault:
      case Heuristic::kLandmarks:
        per_long_ = straight;
        per_short_ = diagonal - straight;
    }
  }

  static Region GetRegion(const GridField& field, NodeId node) {
    const Cell cell = field.shape().GetCell(node);
    return Box::FromCorners(cell, cell);
  }
  static void Include(Region& region, const Region& other) {
    region = region.Union(other);
  }

  [[gnu::always_inline]] Cost GetLowerBound(const Region& a,
                                            const Region& b) const {
    const Cost dx = std::max(std::max(a.x0 - b.x1, b.x0 - a.x1), 0);
    const Cost dy = std::max(std::max(a.y0 - b.y1, b.y0 - a.y1), 0);
    if (per_cell_ > 0) [[unlikely]] {
      return static_cast<Cost>(
          std::sqrt(static_cast<double>(dx * dx + dy * dy)) * per_cell_);
    }
    return per_long_ * std::max(dx, dy) + per_short_ * std::min(dx, dy);
  }

  bool operator==(const Metric&) const = default;

 private:
  Cost per_long_ = 0;
  Cost per_short_ = 0;
  double per_cell_ = 0;
};

template <>
class Metric<GraphField> {
 public:
  using Region = Extent;

  Metric() = default;
  Metric(const GraphField& field, Heuristic heuristic) {
    // The margin covers rounding in the square roots.
    const double rate = field.min_cost_rate() * (1 - 1e-6);
    // The most that octile distance can exceed the straight line by.
    constexpr double kOctileExcess = 1.0823923;
    switch (heuristic) {
      case Heuristic::kZero:
        break;
      case Heuristic::kManhattan:
        per_long_ = per_short_ = rate / std::numbers::sqrt2;
        break;
      case Heuristic::kChebyshev:
        per_long_ = rate;
        break;
      case Heuristic::kOctile:
        per_long_ = rate / kOctileExcess;
        per_short_ = per_long_ * (std::numbers::sqrt2 - 1);
        break;
      case Heuristic::kDefault:
      case Heuristic::kEuclidean:
      case Heuristic::kLandmarks:
        per_metre_ = rate;
    }
  }

  static Region GetRegion(const GraphField& field, NodeId node) {
    const Point point = field.map().GetNodePoint(node);
    return {point, point};
  }
  static void Include(Region& region, const Region& other) {
    region.Include(other.low);
    region.Include(other.high);
  }

  Cost GetLowerBound(const Region& a, const Region& b) const {
    const double dx = std::max({a.low.x - b.high.x, b.low.x - a.high.x, 0.0});
    const double dy = std::max({a.low.y - b.high.y, b.low.y - a.high.y, 0.0});
    const double cost = per_metre_ * std::sqrt(dx * dx + dy * dy) +
                        per_long_ * std::max(dx, dy) +
                        per_short_ * std::min(dx, dy);
    // Up to 2^50, a double still resolves single cost units.
    return static_cast<Cost>(std::min(cost, 0x1p50));
  }

  bool operator==(const Metric&) const = default;

 private:
  double per_long_ = 0;
  double per_short_ = 0;
  double per_metre_ = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_HEURISTICS_METRIC_H_

#ifndef REPLAN_CORE_KERNELS_EPSILON_H_
#define REPLAN_CORE_KERNELS_EPSILON_H_

#include <algorithm>

#include "core/base/cost.h"
#include "core/model/options.h"

namespace replan {

// The weight on the heuristic in each pass of an anytime search.
class Epsilon {
 public:
  explicit Epsilon(const PlanOptions& options)
      : first_(options.epsilon.value_or(3)),
        step_(options.epsilon_step.value_or(0.5)),
        value_(first_) {}

  double value() const { return value_; }
  void Restart() { value_ = first_; }

  // Given a pass's cost and the least g + h of the nodes that it left
  // inconsistent, returns the proven lower bound, and moves to the next weight.
  Cost EndPass(Cost cost, Cost min_inconsistent_cost) {
    if (value_ == 1 || min_inconsistent_cost >= cost) return cost;
    const Cost lower = std::max(min_inconsistent_cost, Deflate(cost, value_));
    // A pass with a weight above the bound already proven has nothing to do.
    const double bound = static_cast<double>(cost) /
                         static_cast<double>(std::max<Cost>(lower, 1));
    value_ = std::max(1.0, std::min(value_, bound) - step_);
    return lower;
  }

 private:
  double first_;
  double step_;
  double value_;
};

}  // namespace replan

#endif  // REPLAN_CORE_KERNELS_EPSILON_H_

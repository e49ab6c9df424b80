#ifndef REPLAN_CORE_COSTS_OVERRIDES_H_
#define REPLAN_CORE_COSTS_OVERRIDES_H_

#include <algorithm>
#include <cstdint>
#include <limits>

#include "core/model/change.h"

// Logic shared by edges and directed grid steps: each has a base cost, which
// the layers may override.
namespace replan {

inline constexpr double kNoOverride = -1;
inline constexpr double kClosed = std::numeric_limits<double>::infinity();

// The cost of a move with `base_cost` under `effect`. A stored change may
// exceed the `max_cost` of the current layout.
inline double GetOverride(const Effect& effect, double base_cost,
                          double max_cost) {
  if (effect.kind == Effect::Kind::kBlocked) return kClosed;
  const bool scales = effect.kind == Effect::Kind::kFactor;
  return std::min(scales ? effect.value * base_cost : effect.value, max_cost);
}

// A lower bound on cost per length, for heuristics. It decreases as soon as one
// move is below the map's own minimum, and is restored when none is.
class MinCostRate {
 public:
  explicit MinCostRate(double own = 0) : own_(own), value_(own) {}

  double value() const { return value_; }
  bool lowered() const { return below_ > 0; }

  void Replace(double before, double now) {
    if (now < own_) {
      ++below_;
      value_ = std::min(value_, now);
    }
    if (before < own_ && --below_ == 0) value_ = own_;
  }

 private:
  double own_;
  double value_;
  int64_t below_ = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_COSTS_OVERRIDES_H_

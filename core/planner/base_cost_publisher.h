#ifndef REPLAN_CORE_PLANNER_BASE_COST_PUBLISHER_H_
#define REPLAN_CORE_PLANNER_BASE_COST_PUBLISHER_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "core/costs/field.h"

namespace replan {

// Publishes the base field from which each vehicle kind's costs derive.
// Thread-safe.
class BaseCostPublisher {
 public:
  struct Version {
    std::shared_ptr<const Field> field;
    uint64_t revision = 0;
  };

  BaseCostPublisher(const Map& map, uint64_t revision)
      : map_(map),
        unchanged_field_(MakeUnchangedField(map)),
        latest_{unchanged_field_, revision} {}

  const Map& map() const { return map_; }
  const std::shared_ptr<const Field>& unchanged_field() const {
    return unchanged_field_;
  }
  Version latest() const {
    const std::lock_guard lock(mutex_);
    return latest_;
  }
  void Publish(Version version) {
    const std::lock_guard lock(mutex_);
    std::swap(latest_, version);
  }

 private:
  const Map& map_;
  const std::shared_ptr<const Field> unchanged_field_;
  mutable std::mutex mutex_;
  Version latest_;
};

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_BASE_COST_PUBLISHER_H_

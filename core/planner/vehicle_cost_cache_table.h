#ifndef REPLAN_CORE_PLANNER_VEHICLE_COST_CACHE_TABLE_H_
#define REPLAN_CORE_PLANNER_VEHICLE_COST_CACHE_TABLE_H_

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/clock.h"
#include "core/base/memory_budget.h"
#include "core/planner/vehicle_cost_cache.h"

namespace replan {

// The kinds of vehicle in use on one map. Thread-safe.
class VehicleCostCacheTable final : public MemoryBudget::Cache {
 public:
  // `base_costs` must outlive it. `on_unprepared` is as in LiveMap.
  VehicleCostCacheTable(const BaseCostPublisher& base_costs,
                        std::function<void()> on_unprepared);

  // Makes fields and heuristics count against `budget`, which must outlive
  // `owner`, the object that holds this table. Call it before Prepare and
  // GetCostCache. `on_landmarks_dropped` is as in VehicleCostContext.
  void SetBudget(MemoryBudget& budget, const std::shared_ptr<void>& owner,
                 std::function<void()> on_landmarks_dropped);

  // Call after each change to the base field.
  void OnBaseCostsChanged();

  // As in LiveMap.
  void Prepare(const std::atomic<bool>* cancel);
  bool prepared() const;
  // RESOURCE_EXHAUSTED if a new kind's field does not fit the budget.
  absl::StatusOr<std::shared_ptr<VehicleCostCache>> GetCostCache(
      const std::optional<Vehicle>& vehicle);

  bool EvictOne(EvictionLevel level) override;
  void RetryBuilds() override;

 private:
  struct Entry {
    std::shared_ptr<VehicleCostCache> cache;
    // Until then, it is not evicted for another kind's heuristics.
    Clock::time_point active_until;
    // References to `cache` that ForEachKind holds.
    int visitor_count = 0;
  };

  // These three need `kinds_mutex_`.
  static bool IsHeldByPlanner(const Entry& entry);
  std::shared_ptr<VehicleCostCache> FindAndMarkUsed(const VehicleKind& kind);
  // Never the default kind. Null if there is none.
  std::shared_ptr<VehicleCostCache> RemoveUnreferencedKind(
      Clock::time_point active_at);

  // Visits (cache, is_active), most recently used first, without the lock.
  // Holds one kind at a time, so that the others can still be evicted.
  void ForEachKind(const std::function<void(VehicleCostCache&, bool)>& visit);
  absl::StatusOr<std::shared_ptr<VehicleCostCache>> AddKind(
      const VehicleKind& kind);

  VehicleCostContext context_;
  VehicleCostCache* default_kind_;

  mutable std::mutex kinds_mutex_;
  // Least recently requested first, including the default kind.
  std::vector<Entry> kinds_;

  // Keeps concurrent requests for one new kind from each reserving its field.
  std::mutex add_mutex_;
  std::mutex prepare_mutex_;
};

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_VEHICLE_COST_CACHE_TABLE_H_

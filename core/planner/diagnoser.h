#ifndef REPLAN_CORE_PLANNER_DIAGNOSER_H_
#define REPLAN_CORE_PLANNER_DIAGNOSER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/model/route.h"
#include "core/planner/live_map.h"
#include "core/planner/session_costs.h"
#include "core/planner/trip_plan.h"

namespace replan {

// Finds out why a TripPlan has no route, by planning the same trip without some
// of the layers that block. Not thread-safe.
class Diagnoser {
 public:
  // What a diagnosis depends on.
  struct Key {
    bool operator==(const Key&) const = default;

    Outcome outcome = Outcome::kNoRoute;
    uint64_t closure_version = 0;
    uint64_t trip_version = 0;
  };

  // All must outlive it.
  Diagnoser(LiveMap& map, const SessionCosts& costs,
            const PlanningContext& planning_context, const TripPlan& trip_plan);
  ~Diagnoser();

  // The last diagnosis that was finished for `outcome`; otherwise null.
  std::shared_ptr<const Diagnosis> GetResult(Outcome outcome) const {
    return outcome == result_key_.outcome ? result_ : nullptr;
  }
  bool IsCurrent(const Key& key) const { return result_ && key == result_key_; }
  // Whether the result names a layer that no longer blocks anything.
  bool NamesClearedLayer(uint64_t closure_version);

  // Works until about `pause_at`, and returns true once IsCurrent(key). The
  // TripPlan must be settled. Does nothing in a
  // VehicleCostCache::NonBlockingScope.
  bool Run(const Key& key, Clock::time_point pause_at);

  size_t CountSearchBytes() const;
  // Drops the work in progress, and keeps the result.
  void Cancel();

 private:
  class Probe;
  enum class Phase : uint8_t {
    // Tests the last result again, which is most often still right.
    kRetest,
    // Removes more and more layers, the smallest first, until there is a route.
    kGrow,
    // Restores the layers that the route does not depend on.
    kShrink,
    // No layer is the cause: tests whether the vehicle's radius is.
    kTestRadius,
  };

  void Start();
  void OnProbeDone(bool found_route);
  void Grow();
  void Shrink();
  void DiagnoseLayout(const PlanningContext& planning_context,
                      const TripPlan& trip_plan);
  void StartProbe(const std::vector<std::string>& removed_layers);
  void Finish(std::string message, std::vector<std::string> layers);

  LiveMap& map_;
  const SessionCosts& costs_;
  const PlanningContext& planning_context_;
  const TripPlan& trip_plan_;

  std::shared_ptr<const Diagnosis> result_;
  Key result_key_;
  uint64_t checked_closure_version_ = 0;
  bool names_cleared_layer_ = false;

  // Of the work in progress; `probe_` is null if there is none.
  Key key_;
  Phase phase_ = Phase::kGrow;
  std::unique_ptr<Probe> probe_;
  // Smallest first, the `plain_layer_count_` that open nothing before the rest.
  std::vector<std::string> blocking_layers_;
  size_t plain_layer_count_ = 0;
  size_t tried_opening_count_ = 0;
  // While shrinking, removing both lists gives a route, each of `required_` is
  // needed for it, and the probe tests restoring the last `chunk_size_`.
  std::vector<std::string> required_;
  std::vector<std::string> candidates_;
  size_t chunk_size_ = 0;
  bool needs_another_pass_ = false;
  // For kTestRadius: the message for each result of the probe.
  std::string too_narrow_message_;
  std::string layout_message_;
};

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_DIAGNOSER_H_

#ifndef REPLAN_CORE_PLANNER_VEHICLE_COST_CACHE_H_
#define REPLAN_CORE_PLANNER_VEHICLE_COST_CACHE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "core/base/clock.h"
#include "core/base/memory_budget.h"
#include "core/costs/field.h"
#include "core/heuristics/landmark_heuristic.h"
#include "core/planner/base_cost_publisher.h"

namespace replan {

// A map's shared costs at one revision, for one kind of vehicle. Immutable.
struct Snapshot {
  uint64_t revision = 0;
  std::shared_ptr<const Field> base_field;
  // Equal to `base_field`, for the default kind.
  std::shared_ptr<const Field> field;
  LandmarkHeuristic landmark_heuristic;
  // Counts the kind's snapshots; `delta` is from the one before.
  uint64_t serial = 0;
  Delta delta;
  // The kind's fields count against the budget while any snapshot lives.
  std::shared_ptr<const MemoryBudget::Reservation> reservation;
};

// What the kinds of one map share.
struct VehicleCostContext {
  const BaseCostPublisher& base_costs;
  // As in LiveMap.
  std::function<void()> on_unprepared;
  MemoryBudget* budget = &MemoryBudget::GetUnlimited();
  // Called, on any thread, when landmarks were dropped whose memory is freed
  // only once the planners have synced. It must only schedule that.
  std::function<void()> on_landmarks_dropped;
};

// The costs and landmarks that vehicles of one kind share. They are updated
// from the base field on demand, so a change never waits for them. Thread-safe.
class VehicleCostCache {
 public:
  // While one exists, GetLatestSnapshot on its thread returns the newest
  // snapshot that is already built, and neither inflates nor waits for a thread
  // that does. The caller must itself check that the map has no newer revision.
  class NonBlockingScope {
   public:
    NonBlockingScope();
    ~NonBlockingScope();
    NonBlockingScope(const NonBlockingScope&) = delete;
    NonBlockingScope& operator=(const NonBlockingScope&) = delete;

    static bool IsActive();
  };

  // `context` must outlive it. `field_reservation` is null for the default
  // kind, whose field is the base field.
  VehicleCostCache(
      const VehicleCostContext& context, VehicleKind kind,
      std::shared_ptr<MemoryBudget::Reservation> field_reservation);

  const VehicleKind& kind() const { return kind_; }
  // The first call, and the first after a change, take time in proportion to
  // the cells to inflate. No other method waits for that but PrepareLandmarks.
  std::shared_ptr<const Snapshot> GetLatestSnapshot();

  // A build that did not fit the budget counts as done.
  bool prepared() const;
  bool needs_landmarks() const;
  // One thread at a time calls these two. An `is_active` kind may evict the
  // inactive ones of any map.
  void PrepareLandmarks(bool is_active, const std::atomic<bool>* cancel);
  // Has no effect if `stop` returns true.
  void PrepareHierarchy(bool is_active, const std::function<bool()>& stop);

  // Drops the landmarks and the hierarchy. Returns false if there are none.
  bool DropHeuristics();
  // Requests a skipped or dropped build again, if it now fits.
  void RetryBuild(bool is_active);

 private:
  struct Heuristics;
  struct BuildSize {
    size_t result_bytes = 0;
    size_t workspace_bytes = 0;
  };

  // Null unless `latest_` has the newest revision and landmarks.
  std::shared_ptr<const Snapshot> GetCurrentSnapshot() const;
  std::shared_ptr<const Snapshot> RefreshSnapshot();
  std::shared_ptr<const Snapshot> BuildSnapshot(
      std::shared_ptr<const Snapshot> last,
      const std::shared_ptr<const Landmarks>& landmarks);
  void UpdateFieldReservation(const Snapshot& snapshot);

  bool EvictForBuild(BuildSize size, bool is_active) const;
  // Null if the build does not fit, which it records, or was cancelled.
  std::shared_ptr<Heuristics> BuildLandmarks(std::shared_ptr<const Field> floor,
                                             size_t floor_bytes, bool is_active,
                                             const std::atomic<bool>* cancel);
  void SkipBuild(BuildSize size);
  // Returns the size of the landmarks replaced, or 0.
  size_t ReplaceHeuristics(std::shared_ptr<Heuristics> heuristics);

  const VehicleCostContext& context_;
  const VehicleKind kind_;

  // Held while a snapshot is built, and taken before `mutex_`. Guards the next
  // four.
  std::mutex build_mutex_;
  // What the fields share unchanged pages with: at first, the unchanged map's
  // field.
  std::shared_ptr<const Field> reference_field_;
  const std::shared_ptr<MemoryBudget::Reservation> field_reservation_;
  size_t reference_bytes_ = 0;
  size_t uncounted_page_count_ = 0;

  // Guards the rest, and is only held briefly.
  mutable std::mutex mutex_;
  std::shared_ptr<const Snapshot> latest_;
  std::shared_ptr<Heuristics> heuristics_;
  // Landmarks need building while a request is newer than the last one served.
  uint64_t request_count_ = 1;
  uint64_t served_request_count_ = 0;
  bool needs_hierarchy_ = false;
  std::optional<BuildSize> skipped_build_;
  Clock::time_point retry_after_;
};

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_VEHICLE_COST_CACHE_H_

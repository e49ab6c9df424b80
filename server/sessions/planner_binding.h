#ifndef REPLAN_SERVER_SESSIONS_PLANNER_BINDING_H_
#define REPLAN_SERVER_SESSIONS_PLANNER_BINDING_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/model/trip.h"
#include "core/planner/planner.h"
#include "core/planner/reframe.h"
#include "server/maps/served_map.h"
#include "server/store/records.h"

namespace replan::server {

// Binds a trip to a planner on a served map, across layout replacements. While
// the trip is invalid on the layout, the binding keeps the trip but has no
// planner. Not thread-safe.
//
// Its state is a function of its image (the result of its updates), the current
// layout and the clock. A replacement does not alter the image, so it needs no
// write, and a binding that is loaded after several replacements equals one
// that migrated through each of them.
class PlannerBinding {
 public:
  // Fails if `trip` is invalid on the layout.
  static absl::StatusOr<std::unique_ptr<PlannerBinding>> Create(
      std::shared_ptr<ServedMap> map, const Trip& trip,
      std::weak_ptr<MapObserver> observer);
  // The result has no planner if `image` is invalid on the layout, and is null
  // if the map has been deleted. The image's changes may be a log of updates.
  // Adds notes as MigrateToLayout does.
  static std::unique_ptr<PlannerBinding> Restore(
      std::shared_ptr<ServedMap> map, SessionImage image,
      std::weak_ptr<MapObserver> observer, std::vector<std::string>& notes);
  // For a binding with no planner: returns a copy with `update` applied, if
  // that makes the trip valid.
  absl::StatusOr<std::unique_ptr<PlannerBinding>> Repair(
      Trip update, std::weak_ptr<MapObserver> observer) const;
  ~PlannerBinding() { map_->RemoveObserver(this); }
  PlannerBinding(const PlannerBinding&) = delete;
  PlannerBinding& operator=(const PlannerBinding&) = delete;

  const std::shared_ptr<ServedMap>& map() const { return map_; }
  // If null, `layout_error` has the cause. Update the planner only through this
  // binding.
  Planner* planner() const { return planner_.get(); }
  const absl::Status& layout_error() const { return layout_error_; }
  Trip trip(bool with_changes) const;
  const Map& layout() const { return *live_->map(); }

  // As in Planner; these require a planner. PrepareUpdate returns the resulting
  // image, without its changes and sequence.
  absl::Status Update(const Trip& update);
  absl::StatusOr<SessionImage> PrepareUpdate(const Trip& update);
  void CommitUpdate(const Trip& update);
  // Removes the private layers that have expired by `now`, without an update
  // that could be stored. Returns whether there were any.
  bool RemoveExpiredLayers(absl::Time now);

  // Without its changes and sequence.
  SessionImage GetImage() const;
  std::vector<Change> ListImageChanges() const;
  // Whether later changes cannot be appended to the stored ones, which have
  // expired or are in another frame, but only to those of trip().
  bool changes_diverged() const { return changes_diverged_; }

  // Whether the map has a revision that has not been synced.
  bool has_newer_revision() const { return revision_ != map_->revision(); }
  // Whether, in addition, its layout has been replaced or deleted.
  bool has_stale_layout() const {
    return has_newer_revision() && map_->live() != live_;
  }
  // The map's revision at the last sync.
  uint64_t revision() const { return revision_; }

  // Syncs to the newest revision, unless the layout is stale. As Planner::Sync.
  bool Sync();
  // Migrates to the current layout. Returns false if the map has been deleted.
  // Adds a note for each private change that is affected.
  bool MigrateToLayout(std::vector<std::string>& notes);

  // Whether there is no planner only because the map is at its limit of vehicle
  // kinds, or the server has no memory for another.
  bool awaits_capacity() const {
    return absl::IsResourceExhausted(layout_error_);
  }
  // Tries again to get a planner. Returns false if it still awaits capacity.
  bool RetryCapacity();

 private:
  explicit PlannerBinding(std::shared_ptr<ServedMap> map)
      : map_(std::move(map)) {}
  bool LoadCurrentLayout();
  // The frame of the planner's changes.
  std::optional<GridFrame> GetPlannerFrame() const;
  // Builds the planner from `image_trip_` and `image_changes_`.
  void RebuildPlanner(std::vector<std::string>& notes);
  absl::Status BuildPlanner(Trip trip, std::vector<std::string>& notes);
  void RecordUpdate(const Trip& update);

  const std::shared_ptr<ServedMap> map_;
  // Read before `live_`, so that no change between the two reads is missed.
  uint64_t revision_ = 0;
  std::shared_ptr<LiveMap> live_;
  std::unique_ptr<Planner> planner_;
  absl::Status layout_error_;

  // The image's two parts, each held only while the planner's may differ.
  std::unique_ptr<Trip> image_trip_;
  std::optional<std::vector<Change>> image_changes_;
  std::optional<GridFrame> image_frame_;
  // `image_changes_` is a log, which may have superseded changes.
  bool image_has_log_ = false;
  bool changes_diverged_ = false;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_SESSIONS_PLANNER_BINDING_H_

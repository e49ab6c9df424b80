#ifndef REPLAN_CORE_PLANNER_LIVE_MAP_H_
#define REPLAN_CORE_PLANNER_LIVE_MAP_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/costs/layers.h"
#include "core/map/map.h"
#include "core/model/change.h"
#include "core/planner/change_listing.h"
#include "core/planner/vehicle_cost_cache_table.h"

namespace replan {

// A map with the layers of changes that all of its vehicles share. Thread-safe.
// Searches read immutable snapshots, so they never block a change.
class LiveMap {
 public:
  // `on_unprepared` is called, on any thread, when Prepare has new work: for a
  // new kind of vehicle, or after costs fell below the map's own. It must only
  // schedule that work.
  explicit LiveMap(std::shared_ptr<const Map> map, uint64_t revision = 1,
                   std::function<void()> on_unprepared = {});

  const std::shared_ptr<const Map>& map() const { return map_; }
  uint64_t revision() const { return base_costs_.latest().revision; }

  // Applies all of the changes or none, and returns the new revision: the one
  // given, which must be higher than the last, or else the next.
  absl::StatusOr<uint64_t> Update(std::span<const Change> changes,
                                  std::optional<uint64_t> revision = {});

  // For callers that store changes before they publish them. What Check
  // accepts, Replay applies, whatever came between: only Check and Update
  // enforce the limits on how much may be in force, and that targets fit the
  // map. Replay keeps a change that does not fit as dormant, and clamps costs.
  // `matched_counts` gets the cells, steps, edges or stations of each change,
  // and `max_growth` the most that they can add to GetUsage, excluding splits.
  absl::Status Check(std::span<const Change> changes,
                     std::vector<uint64_t>* matched_counts = nullptr,
                     LayerUsage* max_growth = nullptr) const;
  absl::Status Replay(std::span<const Change> changes, uint64_t revision);
  // Whether a call that reads or changes the layers would wait now.
  bool AreLayersLocked() const {
    return !std::unique_lock(layers_mutex_, std::try_to_lock).owns_lock();
  }
  // Of all layers, or of one.
  LayerUsage GetUsage() const;
  LayerUsage GetUsage(const std::string& layer) const;

  // The changes as they were stated, by layer name and then oldest first, each
  // with its layer's expiry. A rectangle that others partly replaced comes as
  // the pieces that are left, and a clear only where it may still matter.
  // Replaying them on any layout gives what their history would have there.
  struct Listing {
    std::vector<Change> changes;
    uint64_t revision = 0;
  };
  Listing ListChanges() const;
  // The same a page at a time, of one layer or all, at the present revision
  // whatever updates follow. The first of those to each layer copies it, so
  // release a listing soon.
  std::shared_ptr<ChangeListing> OpenListing(
      std::optional<std::string> layer) const;
  // Returns fewer than `count` changes at the end. Takes time in proportion to
  // the page if `offset` is in or right after a page that was read before.
  std::vector<Change> ReadListing(ChangeListing& listing, size_t offset,
                                  size_t count) const;

  // For layer_removal.h.
  void SummarizeClosures(ClosureSummaries& summaries) const;
  bool IsBlocking(const std::string& layer) const;
  uint64_t closure_version() const { return closure_version_; }
  std::unique_ptr<Field> BuildBaseFieldWithoutLayers(
      std::span<const std::string> names) const;

  // Layers never expire automatically: at GetNextExpiry, apply what
  // ListExpiredChanges returns.
  std::optional<absl::Time> GetNextExpiry() const;
  std::vector<Change> ListExpiredChanges(absl::Time now) const;

  // Builds the heuristics that are missing or out of date: landmarks and, on a
  // graph, a hierarchy. Takes time in proportion to the map; planning works,
  // more slowly, meanwhile. Returns early once `cancel` is set.
  void Prepare(const std::atomic<bool>* cancel = nullptr) {
    kinds_.Prepare(cancel);
  }
  bool prepared() const { return kinds_.prepared(); }

  // For planners: what vehicles like this one share. Valid while the LiveMap
  // is. A kind with no references is evicted when the limit is reached.
  absl::StatusOr<std::shared_ptr<VehicleCostCache>> GetCostCache(
      const std::optional<Vehicle>& vehicle) {
    return kinds_.GetCostCache(vehicle);
  }
  VehicleCostCacheTable& kinds() { return kinds_; }

 private:
  absl::StatusOr<uint64_t> Apply(std::span<const Change> changes,
                                 std::optional<uint64_t> revision, bool stored);
  // Gives each open listing the layers that `changes` are about to modify.
  void CopyListedLayers(std::span<const Change> changes);

  const std::shared_ptr<const Map> map_;
  BaseCostPublisher base_costs_;
  VehicleCostCacheTable kinds_;

  // Guards the layers, and orders changes to the base field.
  mutable std::mutex layers_mutex_;
  Layers layers_;
  mutable std::vector<std::weak_ptr<ChangeListing>> listings_;
  // Of the published base field.
  std::atomic<uint64_t> closure_version_ = 0;
};

// Adds a note for each change that Replay would not apply to `map` as stated.
void NoteUnresolvedChanges(const Map& map, std::span<const Change> changes,
                           std::vector<std::string>& notes);

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_LIVE_MAP_H_

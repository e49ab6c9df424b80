#ifndef REPLAN_SERVER_MAPS_MAP_WRITER_H_
#define REPLAN_SERVER_MAPS_MAP_WRITER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/model/change.h"
#include "server/base/call.h"
#include "server/maps/change_migration.h"
#include "server/maps/map_sequencer.h"
#include "server/maps/served_map.h"
#include "server/runtime.h"
#include "server/store/records.h"

namespace replan::server {

// ABORTED if `if_revision` is set and is not `revision`.
absl::Status CheckRevision(std::optional<uint64_t> if_revision,
                           uint64_t revision);

// Changes one map's layers: checks, stores, and only then applies. Also expires
// the layers, compacts their records, and applies other replicas' commits.
class MapWriter final : public MapSequencer {
 public:
  struct UpdateRequest {
    std::vector<Change> changes;
    std::optional<uint64_t> if_revision;
    // If set, the update is ABORTED on any other layout.
    std::shared_ptr<const Map> if_layout;
  };
  struct UpdateResult {
    uint64_t revision = 0;
    std::vector<uint64_t> matched_counts;
  };
  // Builds a stored layout and calls Install, with exclusive access to the map.
  using Loader = std::function<absl::Status(MapWriter&)>;

  MapWriter(std::shared_ptr<ServedMap> map, Runtime& runtime);

  // These are thread-safe.
  const std::shared_ptr<ServedMap>& map() const { return map_; }
  void Update(UpdateRequest request, Reply<UpdateResult> reply);
  // Compacts records that have waited long enough.
  void RunMaintenance();
  // Fails if the map has been removed, or a stored commit could not be applied.
  absl::StatusOr<std::shared_ptr<LiveMap>> GetLive() const;

  // These are for the journal's thread, or for before it starts.
  void Load(Loader loader);
  // Applies a record that another replica wrote.
  void ApplyReplicatedRecord(writes::AddMapChanges record);
  // Takes effect at once. Work in progress then publishes nothing.
  void Remove();

  // These need exclusive access to the map.
  void Install(ServedMap::Layout layout, ImportedChanges imported_changes,
               const CompactionPolicy& compaction);
  const ImportedChanges& imported_changes() const { return imported_changes_; }

 private:
  class UpdateWrite;
  class ExpiryWrite;
  class SnapshotWrite;

  // What has been read from the store and is yet to be applied, in this order.
  struct Backlog {
    Loader loader;
    std::vector<writes::AddMapChanges> records;
  };

  bool IsLockedByReader() const override;

  // Calls `extend` on the backlog, and makes sure that a task will apply it.
  void ExtendBacklog(const std::function<void(Backlog&)>& extend);

  // Needs `publish_mutex_`. A worker frees the old layout, which may take long.
  void PublishLayout(ServedMap::Layout layout, uint64_t revision);

  // The rest need exclusive access to the map.
  bool ApplyBacklog(bool on_worker);
  bool CanApplyInline(const Backlog& backlog) const;
  absl::Status ApplyRecord(writes::AddMapChanges write);
  absl::Status Apply(std::span<const Change> changes, uint64_t revision);
  void ScheduleExpiry(bool after_failure = false);
  void CompactIfDue();

  const std::shared_ptr<ServedMap> map_;

  // Orders publication and removal.
  std::mutex publish_mutex_;
  bool removed_ = false;

  mutable std::mutex backlog_mutex_;
  Backlog backlog_;
  // Why a part of the backlog could not be applied. Lasts until the next load.
  absl::Status load_status_;

  // The rest are under exclusive access.

  // The revision that the group being committed ends at, or 0, and an upper
  // bound on what the group adds.
  uint64_t staged_revision_ = 0;
  LayerUsage staged_growth_;
  CompactionPolicy compaction_;
  bool snapshot_queued_ = false;
  // While a snapshot is prepared: the records replicated since it began.
  std::optional<std::vector<writes::AddMapChanges>> records_after_snapshot_;
  ImportedChanges imported_changes_;
  // The earliest expiry of any layer.
  absl::Time next_expiry_ = absl::InfiniteFuture();
  SerialExecutor::Timer expiry_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_MAPS_MAP_WRITER_H_

#ifndef REPLAN_SERVER_STORE_RECORDS_H_
#define REPLAN_SERVER_STORE_RECORDS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/map/map.h"
#include "core/model/trip.h"
#include "core/planner/reframe.h"
#include "server/store/store.h"

// Serialization of the library's types for the store.
namespace replan::server {

ChangeRecord EncodeChanges(const std::vector<Change>& changes);
// Replaces the points in steps by the cells or nodes that they resolve to on
// `map`, as a layer does, so that a later layout cannot resolve them
// differently.
std::vector<Change> ResolveSteps(const Map& map, std::vector<Change> changes);
// All of the records' changes, in order.
absl::StatusOr<std::vector<Change>> DecodeChanges(
    std::span<const ChangeRecord> records);

// A session's state, whichever layout it is later loaded on.
struct SessionImage {
  Trip trip;
  uint64_t sequence = 0;
  // The frame of the cells in the trip's changes.
  std::optional<GridFrame> change_frame;
};

// Leaves out the trip's changes.
std::string EncodeSession(const SessionImage& image);
absl::StatusOr<SessionImage> DecodeSession(const StoredSession& session);

// Decides when to replace a series of change records by a snapshot.
class CompactionPolicy {
 public:
  void RecordWrite(const ChangeRecord& record, bool snapshot);
  // The first record counts as a snapshot.
  void OnLoaded(std::span<const ChangeRecord> records);

  // True once the records are larger than the snapshot, which amortizes the
  // cost of snapshots, or are a minute old, since a small record may have
  // cleared a large snapshot.
  bool due() const;

 private:
  size_t snapshot_bytes_ = 0;
  size_t log_bytes_ = 0;
  absl::Time first_log_write_time_ = absl::InfiniteFuture();
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_STORE_RECORDS_H_

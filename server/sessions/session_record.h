#ifndef REPLAN_SERVER_SESSIONS_SESSION_RECORD_H_
#define REPLAN_SERVER_SESSIONS_SESSION_RECORD_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/maps/map_table.h"
#include "server/runtime.h"
#include "server/sessions/planner_binding.h"
#include "server/store/records.h"

namespace replan::server {

// Maintains the stored copy of one session. Not thread-safe; `done` is called
// on any thread. Does nothing, and is never waited for, if the store is not
// durable.
//
// In a shared store, a write is ABORTED unless the session is unchanged since
// this record last read or wrote it. This is the only fencing between replicas.
class SessionRecord {
 public:
  // A write yields an empty FetchResult.
  using Result = absl::StatusOr<Replica::FetchResult>;
  using Done = std::function<void(const Result&)>;

  SessionRecord(const std::string& name, Runtime& runtime)
      : name_(name), runtime_(runtime) {}

  void OnLoaded(const StoredSession& stored, const PlannerBinding& binding);
  // Later writes expect the session not to exist in the store.
  void ResetStoredVersion() { stored_version_ = {}; }
  // Shared stores only.
  void Fetch(MapScope maps, Done done);

  // Whether `update` must be stored before it is applied. Here and below,
  // `streamed` means that it arrived on a stream.
  bool MustStore(const Trip& update, bool streamed) const;

  // Replaces the stored session with the state of `binding`.
  void Put(const PlannerBinding& binding, uint64_t sequence, bool streamed,
           Done done);
  // Stores the result of an update that `binding` has prepared: `image`, and
  // the update's `changes`.
  void Append(const PlannerBinding& binding, const SessionImage& image,
              const std::vector<Change>& changes, bool streamed, Done done);
  void Delete(Done done);
  // Must follow the `done` of each of those three.
  void FinishWrite(bool stored) {
    if (stored) stored_version_ = pending_version_;
  }

  // Records that the binding's position is newer than the stored one.
  void MarkPositionDirty() { *position_dirty_ = true; }
  // Writes a dirty position asynchronously. Do not call while an update is
  // being stored, or for a shared store.
  void Flush(const PlannerBinding& binding, uint64_t sequence);
  // Writes `last_use` to a shared store, with rate limiting.
  void UpdateLastUseTime(Clock::time_point last_use);

 private:
  // Describes the stored copy.
  struct StoredVersion {
    uint64_t stamp = 0;
    bool streamed_here = false;
    // Via points or committed edges, which a position update may consume.
    bool has_via_or_commitment = false;
    Clock::time_point used_at;
  };

  // `snapshot` replaces the stored changes, and `changes` follow it.
  void WriteSession(const PlannerBinding& binding, const SessionImage& image,
                    const std::optional<std::vector<Change>>& snapshot,
                    const std::vector<Change>& changes, bool streamed,
                    Done done);
  void AddChanges(const std::vector<Change>& changes, bool snapshot,
                  std::vector<Write>& writes);
  // `map` must still exist, unless it is null.
  void Submit(std::shared_ptr<ServedMap> map, std::vector<Write> writes,
              Done done);

  const std::string& name_;
  Runtime& runtime_;
  CompactionPolicy compaction_;
  StoredVersion stored_version_;
  StoredVersion pending_version_;
  // Shared with the writes in progress, which set it again if they fail.
  std::shared_ptr<std::atomic<bool>> position_dirty_ =
      std::make_shared<std::atomic<bool>>(false);
};

struct RestoredSession {
  std::unique_ptr<PlannerBinding> binding;
  uint64_t sequence = 0;
  // On the private changes that the map's layout affects.
  std::vector<std::string> notes;
};

// NOT_FOUND if its map has been deleted.
absl::StatusOr<RestoredSession> RestoreSession(
    const StoredSession& stored, const MapTable& maps,
    std::weak_ptr<MapObserver> observer);

// Prefixes each note with the session's `name`.
std::vector<std::string> PrefixSessionNotes(const std::string& name,
                                            std::vector<std::string> notes);
absl::Status MakeSessionLimitError(const Config& config);

// How long a replica caches a session that is unused on that replica.
inline constexpr std::chrono::minutes kCachedSessionTtl{10};
// The maximum interval between writes of an active session's last-use time to a
// shared store.
Clock::duration GetLastUseWriteInterval(const Config& config);

}  // namespace replan::server

#endif  // REPLAN_SERVER_SESSIONS_SESSION_RECORD_H_

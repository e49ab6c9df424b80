#ifndef REPLAN_SERVER_STORE_SHARED_STORE_H_
#define REPLAN_SERVER_STORE_SHARED_STORE_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/store/store.h"

namespace replan::server {

// Other replicas' writes since the last poll, to be applied in field order.
struct ReplicationDelta {
  // No deleted map has had a higher revision.
  uint64_t retired_revision = 0;
  std::vector<std::string> deleted_maps;
  // New or replaced, with all of their records.
  std::vector<StoredMap> maps;
  // Of the other maps; each map's in order.
  std::vector<writes::AddMapChanges> changes;
  // Sessions with a stream here that have been changed, taken or deleted.
  std::vector<std::string> sessions;
};

// By session name. No session has the stamp 0.
using Stamps = absl::flat_hash_map<std::string, uint64_t>;

// A store that several replicas use concurrently. Writes are serialized: Commit
// requires the lock, and releases it. Not thread-safe.
class SharedStore : public Store {
 public:
  struct PollResult {
    ReplicationDelta delta;
    // Of those sessions that were asked about and exist.
    Stamps stamps;
  };

  bool durable() const final { return true; }
  SharedStore* shared() final { return this; }

  // It never reconnects by itself. After Connect, the next delta has every map.
  virtual bool connected() const = 0;
  virtual absl::Status Connect() = 0;
  virtual void Disconnect() = 0;

  // Covers every commit that ended before the call.
  virtual absl::StatusOr<PollResult> Poll(
      std::span<const std::string> sessions) = 0;
  // The same, under the lock. `sessions` must have all that are to be written.
  // ABORTED means that another replica has the lock; try again.
  virtual absl::StatusOr<PollResult> Lock(
      std::span<const std::string> sessions) = 0;
  virtual void Unlock() = 0;

  // Returns after `limit`, when a delta may be available, or once the
  // descriptor `wake` is readable. True in the second case.
  virtual bool Wait(int wake, std::chrono::milliseconds limit) = 0;

  // Those that exist.
  virtual absl::StatusOr<std::vector<StoredSession>> LoadSessions(
      std::span<const std::string> names, bool with_records) = 0;
  // Up to `count` names, in order, from the first after `name`. On every map if
  // `map` is empty.
  virtual absl::StatusOr<std::vector<std::string>> ListSessionsAfter(
      const std::string& name, const std::string& map, size_t count) = 0;
  virtual absl::StatusOr<size_t> CountSessions(const std::string& map) = 0;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_STORE_SHARED_STORE_H_

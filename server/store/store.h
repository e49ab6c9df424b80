#ifndef REPLAN_SERVER_STORE_STORE_H_
#define REPLAN_SERVER_STORE_STORE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/config.h"

namespace replan::server {

// One update's changes, or a snapshot of all active changes.
struct ChangeRecord {
  // A serialized UpdateCostsRequest, whose ttls count from `written_at`.
  std::string changes;
  absl::Time written_at;
};

// The operations that a commit consists of.
namespace writes {

struct PutMap {
  std::string name;
  // The serialized CreateMapRequest.
  std::string source;
};

// A snapshot replaces the map's earlier records.
struct AddMapChanges {
  std::string map;
  uint64_t revision = 0;
  ChangeRecord record;
  bool snapshot = false;
};

// Also deletes the map's sessions.
struct DeleteMap {
  std::string name;
};

struct PutSession {
  std::string name;
  std::string map;
  // A serialized stored::Session.
  std::string trip;
  // Shared stores only. The stamp is new at each write. A write that does not
  // come from a stream leaves the session's stream on whichever replica it is.
  uint64_t stamp = 0;
  bool streamed_here = false;
};

struct AddSessionChanges {
  std::string session;
  ChangeRecord record;
  bool snapshot = false;
};

struct DeleteSession {
  std::string name;
};

// Shared stores only, since no one replica knows whether a session is in use.
struct TouchSession {
  std::string name;
};
struct DeleteIdleSessions {
  absl::Duration unused_for;
};

// Changes nothing, but fails unless the storage is writable.
struct Probe {};

}  // namespace writes

using Write =
    std::variant<writes::PutMap, writes::AddMapChanges, writes::DeleteMap,
                 writes::PutSession, writes::AddSessionChanges,
                 writes::DeleteSession, writes::TouchSession,
                 writes::DeleteIdleSessions, writes::Probe>;

struct StoredMap : writes::PutMap {
  uint64_t revision = 0;
  // Oldest first.
  std::vector<ChangeRecord> records;
};

struct StoredSession : writes::PutSession {
  std::vector<ChangeRecord> records;
};

struct StoredState {
  // No deleted map has had a higher revision.
  uint64_t highest_revision = 0;
  std::vector<StoredMap> maps;
  // Empty for a shared store, which loads sessions on demand.
  std::vector<StoredSession> sessions;
};

class SharedStore;

// Persistent storage for the server's state. Not thread-safe.
class Store {
 public:
  virtual ~Store() = default;

  // If false, writes are discarded and may be skipped.
  virtual bool durable() const = 0;
  // Null unless other servers may be using it too.
  virtual SharedStore* shared() { return nullptr; }
  // For the log. Has no password.
  virtual std::string description() const = 0;
  virtual absl::StatusOr<StoredState> Load() = 0;
  // Applies `batch` atomically, in order. After success, the writes survive a
  // crash or a power failure.
  virtual absl::Status Commit(std::span<const Write> batch) = 0;
};

struct StoreAddress {
  enum class Kind : uint8_t { kMemory, kSqlite, kPostgres };

  Kind kind = Kind::kMemory;
  // The path or the URI, which may hold a password.
  std::string location;
};

// From --store-file, or else --store.
absl::StatusOr<StoreAddress> ParseStoreAddress(const Config& config);
absl::StatusOr<std::unique_ptr<Store>> OpenStore(const Config& config);

inline constexpr int64_t kSchemaVersion = 2;
// Rejects a newer `version`. A store migrates an older one when it is opened.
absl::Status CheckSchemaVersion(int64_t version);

// A random number from 1 to 2^63 - 1.
uint64_t GenerateStamp();

// The first line of a file, which must not be empty.
absl::StatusOr<std::string> ReadSecret(const std::string& path);

}  // namespace replan::server

#endif  // REPLAN_SERVER_STORE_STORE_H_

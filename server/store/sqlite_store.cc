#include "server/store/sqlite_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <concepts>
#include <filesystem>

#include "core/base/status_macros.h"
#include "server/store/migration.h"
#include "server/store/sqlite.h"

namespace replan::server {
namespace {

constexpr const char* kSchema = R"sql(
CREATE TABLE counters (retired_revision INTEGER NOT NULL, probes INTEGER NOT NULL);
INSERT INTO counters VALUES (0, 0);
CREATE TABLE maps (name TEXT PRIMARY KEY, source BLOB NOT NULL);
CREATE TABLE map_changes (
  map TEXT NOT NULL REFERENCES maps ON DELETE CASCADE,
  revision INTEGER NOT NULL,
  written_at INTEGER NOT NULL,
  changes BLOB NOT NULL,
  PRIMARY KEY (map, revision)) WITHOUT ROWID;
CREATE TABLE sessions (
  name TEXT PRIMARY KEY,
  map TEXT NOT NULL REFERENCES maps ON DELETE CASCADE,
  trip BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE session_changes (
  id INTEGER PRIMARY KEY,
  session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  written_at INTEGER NOT NULL,
  changes BLOB NOT NULL);
CREATE INDEX session_changes_by_session ON session_changes (session);
)sql";

// With a write-ahead log, only synchronous = FULL syncs at every commit.
constexpr const char* kSettings = R"sql(
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA foreign_keys = ON;
PRAGMA journal_size_limit = 8388608;
)sql";

class SqliteStore final : public Store {
 public:
  // Closing any descriptor of a file drops SQLite's own locks on it, so the
  // database is closed first.
  ~SqliteStore() override {
    db_.reset();
    if (lock_ >= 0) close(lock_);
  }

  absl::Status Open(const std::filesystem::path& path) {
    path_ = path;
    REPLAN_RETURN_IF_ERROR(Lock(path));
    REPLAN_ASSIGN_OR_RETURN(db_, Sqlite::Open(path));
    REPLAN_RETURN_IF_ERROR(CheckOrCreateSchema());
    REPLAN_RETURN_IF_ERROR(db_->RunScript(kSettings));
    REPLAN_ASSIGN_OR_RETURN(const int64_t version, ReadSchemaVersion());
    if (version == kSchemaVersion) return absl::OkStatus();
    return AddErrorContext(db_->RunTransaction([this] { return Migrate(); }),
                           "cannot migrate it from schema version ", version);
  }

  bool durable() const override { return true; }
  std::string description() const override { return "sqlite:" + path_; }

  absl::StatusOr<StoredState> Load() override {
    StoredState state;
    REPLAN_ASSIGN_OR_RETURN(
        state.highest_revision,
        db_->QueryInteger("SELECT max(revision) FROM (SELECT revision FROM "
                          "map_changes UNION ALL "
                          "SELECT retired_revision FROM counters)"));
    REPLAN_RETURN_IF_ERROR(LoadMaps(state.maps));
    REPLAN_RETURN_IF_ERROR(LoadSessions(state.sessions));
    return state;
  }

  absl::Status Commit(std::span<const Write> batch) override {
    absl::Status status =
        db_->RunTransaction([&] { return ApplyBatch(batch); });
    // If the disk is full, a checkpoint lets SQLite reuse the WAL file.
    if (!status.ok()) db_->Run("PRAGMA wal_checkpoint").IgnoreError();
    return status;
  }

 private:
  // flock is independent of SQLite's locks, so a backup can still read.
  absl::Status Lock(const std::filesystem::path& path) {
    std::error_code ignored;  // Opening the file then says what is wrong.
    std::filesystem::create_directories(path.parent_path(), ignored);
    lock_ = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (lock_ < 0) return absl::ErrnoToStatus(errno, "cannot open it");
    if (flock(lock_, LOCK_EX | LOCK_NB) == 0) return absl::OkStatus();
    if (errno != EWOULDBLOCK)
      return absl::ErrnoToStatus(errno, "cannot lock it");
    return absl::FailedPreconditionError("another server is using it");
  }

  absl::Status CheckOrCreateSchema() {
    REPLAN_ASSIGN_OR_RETURN(
        const int64_t tables,
        db_->QueryInteger("SELECT count(*) FROM sqlite_schema"));
    if (tables == 0) {
      // Lets the file shrink. It has no effect inside a transaction.
      REPLAN_RETURN_IF_ERROR(db_->RunScript("PRAGMA auto_vacuum = FULL"));
      return db_->RunTransaction([&] {
        return db_->RunScript(absl::StrCat(
            kSchema, "PRAGMA application_id = ", kSqliteApplicationId,
            "; PRAGMA user_version = ", kSchemaVersion));
      });
    }
    REPLAN_ASSIGN_OR_RETURN(const int64_t application,
                            db_->QueryInteger("PRAGMA application_id"));
    REPLAN_ASSIGN_OR_RETURN(const int64_t version, ReadSchemaVersion());
    if (application != kSqliteApplicationId) {
      return absl::FailedPreconditionError("it is another program's database");
    }
    return CheckSchemaVersion(version);
  }

  absl::StatusOr<int64_t> ReadSchemaVersion() {
    return db_->QueryInteger("PRAGMA user_version");
  }

  // Inside a transaction.
  absl::Status Migrate() {
    REPLAN_ASSIGN_OR_RETURN(const StoredState state, Load());
    LastUpdates last_updates;
    REPLAN_RETURN_IF_ERROR(db_->Query("SELECT name, last_update FROM sessions",
                                      {}, [&](const Sqlite::Row& row) {
                                        last_updates[row.GetBytes(0)] =
                                            row.GetBytes(1);
                                      }));
    REPLAN_ASSIGN_OR_RETURN(const std::vector<Write> batch,
                            MigrateVersion1(state, last_updates));
    REPLAN_RETURN_IF_ERROR(db_->RunScript(
        absl::StrCat("ALTER TABLE sessions DROP COLUMN last_update; "
                     "PRAGMA user_version = ",
                     kSchemaVersion)));
    return ApplyBatch(batch);
  }

  static ChangeRecord ReadChangeRecord(const Sqlite::Row& row) {
    return {row.GetBytes(0), absl::FromUnixNanos(row.GetInteger(1))};
  }

  absl::Status LoadMaps(std::vector<StoredMap>& maps) {
    REPLAN_RETURN_IF_ERROR(db_->Query(
        "SELECT name, source FROM maps", {}, [&](const Sqlite::Row& row) {
          maps.push_back({{row.GetBytes(0), row.GetBytes(1)}});
        }));
    for (StoredMap& map : maps) {
      REPLAN_RETURN_IF_ERROR(
          db_->Query("SELECT changes, written_at, revision FROM map_changes "
                     "WHERE map = ? ORDER BY revision",
                     {map.name}, [&](const Sqlite::Row& row) {
                       map.records.push_back(ReadChangeRecord(row));
                       map.revision = row.GetInteger(2);
                     }));
    }
    return absl::OkStatus();
  }

  absl::Status LoadSessions(std::vector<StoredSession>& sessions) {
    REPLAN_RETURN_IF_ERROR(
        db_->Query("SELECT name, map, trip FROM sessions", {},
                   [&](const Sqlite::Row& row) {
                     sessions.push_back(
                         {{row.GetBytes(0), row.GetBytes(1), row.GetBytes(2)}});
                   }));
    for (StoredSession& session : sessions) {
      REPLAN_RETURN_IF_ERROR(
          db_->Query("SELECT changes, written_at FROM session_changes "
                     "WHERE session = ? ORDER BY id",
                     {session.name}, [&](const Sqlite::Row& row) {
                       session.records.push_back(ReadChangeRecord(row));
                     }));
    }
    return absl::OkStatus();
  }

  absl::Status ApplyBatch(std::span<const Write> batch) {
    for (const Write& write : batch) {
      REPLAN_RETURN_IF_ERROR(std::visit(
          [&](const auto& operation) { return Apply(operation); }, write));
    }
    return absl::OkStatus();
  }

  // Upserts, because a REPLACE would cascade.
  absl::Status Apply(const writes::PutMap& map) {
    return db_->Run(
        "INSERT INTO maps VALUES (?1, ?2) ON CONFLICT DO UPDATE SET source = "
        "?2",
        {map.name, Sqlite::Blob{map.source}});
  }

  absl::Status Apply(const writes::AddMapChanges& write) {
    if (write.snapshot) {
      REPLAN_RETURN_IF_ERROR(
          db_->Run("DELETE FROM map_changes WHERE map = ?", {write.map}));
    }
    return db_->Run("INSERT INTO map_changes VALUES (?, ?, ?, ?)",
                    {write.map, static_cast<int64_t>(write.revision),
                     absl::ToUnixNanos(write.record.written_at),
                     Sqlite::Blob{write.record.changes}});
  }

  absl::Status Apply(const writes::DeleteMap& map) {
    REPLAN_RETURN_IF_ERROR(
        db_->Run("UPDATE counters SET retired_revision = max(retired_revision, "
                 "(SELECT max(revision) FROM map_changes WHERE map = ?))",
                 {map.name}));
    return db_->Run("DELETE FROM maps WHERE name = ?", {map.name});
  }

  absl::Status Apply(const writes::PutSession& session) {
    return db_->Run(
        "INSERT INTO sessions VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE "
        "SET map = ?2, trip = ?3",
        {session.name, session.map, Sqlite::Blob{session.trip}});
  }

  absl::Status Apply(const writes::AddSessionChanges& write) {
    if (write.snapshot) {
      REPLAN_RETURN_IF_ERROR(db_->Run(
          "DELETE FROM session_changes WHERE session = ?", {write.session}));
    }
    return db_->Run("INSERT INTO session_changes VALUES (NULL, ?, ?, ?)",
                    {write.session, absl::ToUnixNanos(write.record.written_at),
                     Sqlite::Blob{write.record.changes}});
  }

  absl::Status Apply(const writes::DeleteSession& session) {
    return db_->Run("DELETE FROM sessions WHERE name = ?", {session.name});
  }

  absl::Status Apply(writes::Probe /*probe*/) {
    return db_->Run("UPDATE counters SET probes = probes + 1");
  }

  template <typename SharedWrite>
  requires std::same_as<SharedWrite, writes::TouchSession> ||
      std::same_as<SharedWrite, writes::DeleteIdleSessions>
          absl::Status Apply(const SharedWrite& /*write*/) {
    return absl::InternalError("this write requires a shared store");
  }

  std::string path_;
  int lock_ = -1;
  std::unique_ptr<Sqlite> db_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(
    const std::string& path) {
  auto store = std::make_unique<SqliteStore>();
  // An absolute path cannot be taken for ":memory:" or a "file:" URI.
  REPLAN_RETURN_IF_ERROR(AddErrorContext(
      store->Open(std::filesystem::absolute(path)), "the store ", path));
  return store;
}

}  // namespace replan::server

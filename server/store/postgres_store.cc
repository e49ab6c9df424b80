#include "server/store/postgres_store.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/time/clock.h"
#include "core/base/status_macros.h"
#include "server/store/migration.h"
#include "server/store/postgres_commit.h"
#include "server/store/postgres_schema.h"
#include "server/store/shared_store.h"

namespace replan::server {
namespace {

constexpr const char* kBeginSnapshot =
    "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

// The table's id distinguishes stores in different schemas of one database. The
// lock timeout is short, because this connection serves reads too.
constexpr const char* kTakeLock = R"sql(
SELECT set_config('lock_timeout', '100ms', true),
  pg_advisory_xact_lock(1380994126, 'replan_head'::regclass::oid::int),
  set_config('lock_timeout', '0', true))sql";

// How long a migration may hold the lock, and other replicas wait for it. The
// connection is idle while the maps are built.
constexpr absl::Duration kMigrationTimeout = absl::Minutes(15);
constexpr const char* kBeginMigration = R"sql(
SELECT schema_version,
  set_config('idle_in_transaction_session_timeout', $1, true)
FROM replan_head)sql";

constexpr const char* kReadStamps = R"sql(
SELECT name, stamp, listener FROM replan_sessions
WHERE name = ANY ($1::text[]))sql";

constexpr const char* kReadHead = R"sql(
SELECT turn, schema_version,
  EXISTS (SELECT FROM replan_notices WHERE replica = $1)::int::bigint,
  (date_part('epoch', clock_timestamp()) * 1000)::bigint
FROM replan_head)sql";

constexpr const char* kTakeNotices =
    "DELETE FROM replan_notices WHERE replica = $1 RETURNING session";

constexpr const char* kReadNotices =
    "SELECT session FROM replan_notices WHERE replica = $1";

constexpr const char* kReadMapList = R"sql(
SELECT name, identity, layout,
  CASE WHEN layout <> ALL ($2::bigint[]) THEN source END
FROM replan_maps WHERE (SELECT roster_turn FROM replan_head) > $1)sql";

constexpr const char* kReadChanges = R"sql(
SELECT changes, written_at, map, revision, snapshot::int::bigint
FROM replan_map_changes WHERE turn > $1 ORDER BY turn, revision)sql";

constexpr const char* kReadSessions = R"sql(
SELECT name, map, trip, stamp, listener FROM replan_sessions
WHERE name = ANY ($1::text[]) ORDER BY name)sql";

constexpr const char* kReadSessionChanges = R"sql(
SELECT changes, written_at, session FROM replan_session_changes
WHERE session = ANY ($1::text[]) ORDER BY session, id)sql";

std::string EncodeTextArray(std::span<const std::string> texts) {
  Postgres::Array array(Postgres::Array::ElementType::kText);
  for (const std::string& text : texts) array.Add(text);
  return array.Encode();
}

ChangeRecord ReadChangeRecord(const Postgres::Rows& rows, int row) {
  return {rows.GetBytes(row, 0), absl::FromUnixNanos(rows.GetInteger(row, 1))};
}

// A replica whose clock is wrong would expire everyone's closures early.
absl::Status CheckClock(absl::Time request_time, absl::Time database) {
  constexpr absl::Duration kTolerance = absl::Seconds(2);
  const absl::Duration skew =
      std::max(request_time - database, database - absl::Now());
  if (skew <= kTolerance) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("its clock and this server's are ",
                   absl::ToInt64Seconds(skew), " s apart; synchronize them"));
}

class PostgresStore final : public SharedStore {
 public:
  explicit PostgresStore(Postgres::Address address)
      : address_(std::move(address)) {}

  std::string description() const override { return description_; }
  bool connected() const override { return db_ && db_->connected(); }
  void Disconnect() override { db_.reset(); }

  // The database may have been restored meanwhile, or have taken a commit whose
  // answer was lost, so everything is read again.
  absl::Status Connect() override {
    Disconnect();
    REPLAN_ASSIGN_OR_RETURN(auto database, Postgres::Open(address_));
    REPLAN_ASSIGN_OR_RETURN(const int64_t version,
                            SetUpPostgres(*database, address_.timeout));
    db_ = std::move(database);
    if (version < kSchemaVersion) {
      // The migration reads every map, which must not count as having seen it.
      ReplicationCursor cursor = std::exchange(cursor_, {});
      const absl::Status status = Migrate();
      cursor_ = std::move(cursor);
      if (!status.ok()) {
        Disconnect();
        return AddErrorContext(status, "cannot migrate it from schema version ",
                               version);
      }
    }
    if (description_.empty()) description_ = db_->Describe();
    cursor_.commit_number = -1;
    for (auto& [name, ids] : cursor_.maps) ids.layout = 0;
    return absl::OkStatus();
  }

  absl::StatusOr<StoredState> Load() override {
    absl::StatusOr<PollResult> poll_result = Poll({});
    REPLAN_RETURN_IF_ERROR(
        AddErrorContext(poll_result.status(), "the database"));
    return StoredState{poll_result->delta.retired_revision,
                       std::move(poll_result->delta.maps)};
  }

  absl::StatusOr<PollResult> Poll(
      std::span<const std::string> sessions) override {
    return RunPoll(sessions, /*lock=*/false);
  }

  absl::StatusOr<PollResult> Lock(
      std::span<const std::string> sessions) override {
    absl::StatusOr<PollResult> poll_result = RunPoll(sessions, /*lock=*/true);
    if (!poll_result.ok()) RollBack();
    return poll_result;
  }

  void Unlock() override { RollBack(); }

  absl::Status Commit(std::span<const Write> batch) override {
    absl::Status status =
        PostgresCommit(cursor_, batch).Run(*db_, address_.timeout);
    if (!status.ok()) RollBack();
    return status;
  }

  bool Wait(int wake, std::chrono::milliseconds limit) override {
    return db_->Wait(wake, limit);
  }

  absl::StatusOr<std::vector<StoredSession>> LoadSessions(
      std::span<const std::string> names, bool with_records) override {
    return ReadSessions(names, with_records, /*locked=*/false);
  }

  absl::StatusOr<std::vector<std::string>> ListSessionsAfter(
      const std::string& name, const std::string& map, size_t count) override {
    Postgres::Statement query{
        "SELECT name FROM replan_sessions WHERE name > $1 "
        "ORDER BY name LIMIT $2",
        {name, Postgres::EncodeBigint(count)}};
    if (!map.empty()) {
      query.sql =
          "SELECT name FROM replan_sessions WHERE name > $1 AND map = $3 "
          "ORDER BY name LIMIT $2";
      query.parameters.push_back(map);
    }
    REPLAN_ASSIGN_OR_RETURN(const Postgres::Rows rows,
                            db_->Run(std::move(query)));
    return GetFirstColumn(rows);
  }

  absl::StatusOr<size_t> CountSessions(const std::string& map) override {
    REPLAN_ASSIGN_OR_RETURN(
        const Postgres::Rows rows,
        map.empty()
            ? db_->Run({"SELECT count(*) FROM replan_sessions"})
            : db_->Run({"SELECT count(*) FROM replan_sessions WHERE map = $1",
                        {map}}));
    return rows.GetInteger(0, 0);
  }

 private:
  static std::vector<std::string> GetFirstColumn(const Postgres::Rows& rows) {
    std::vector<std::string> texts(rows.size());
    for (int i = 0; i < rows.size(); ++i) texts[i] = rows.GetBytes(i, 0);
    return texts;
  }

  void RollBack() { db_->Run({"ROLLBACK"}).IgnoreError(); }

  // Runs in one transaction under the write lock. A server of schema version 1
  // checks the version after it takes that lock, so it writes nothing later.
  // After an error the caller must disconnect.
  absl::Status Migrate() {
    const absl::Time deadline = absl::Now() + kMigrationTimeout;
    const std::vector<Postgres::Statement> take_lock = {{"BEGIN"}, {kTakeLock}};
    while (true) {
      absl::Status status = db_->Run(take_lock).status();
      if (status.ok()) break;
      if (!absl::IsAborted(status) || absl::Now() > deadline) return status;
      RollBack();
    }
    REPLAN_ASSIGN_OR_RETURN(
        const Postgres::Rows head,
        db_->Run(
            {kBeginMigration,
             {absl::StrCat(absl::ToInt64Milliseconds(kMigrationTimeout))}}));
    if (head.GetInteger(0, 0) >= kSchemaVersion)
      return db_->Run({"COMMIT"}).status();

    ReplicationDelta delta;
    REPLAN_RETURN_IF_ERROR(ReadMaps(/*locked=*/true, delta));
    StoredState state{.maps = std::move(delta.maps)};
    REPLAN_ASSIGN_OR_RETURN(
        const Postgres::Rows rows,
        db_->Run({"SELECT name, last_update FROM replan_sessions"}));
    LastUpdates last_updates;
    for (int i = 0; i < rows.size(); ++i) {
      last_updates[rows.GetBytes(i, 0)] = rows.GetBytes(i, 1);
    }
    REPLAN_ASSIGN_OR_RETURN(
        state.sessions, ReadSessions(GetFirstColumn(rows),
                                     /*with_records=*/true, /*locked=*/true));
    REPLAN_ASSIGN_OR_RETURN(const std::vector<Write> batch,
                            MigrateVersion1(state, last_updates));
    // Only now, because ALTER TABLE blocks the other replicas' reads.
    const std::vector<Postgres::Statement> statements = {
        {"ALTER TABLE replan_sessions DROP COLUMN last_update"},
        {"UPDATE replan_head SET schema_version = $1",
         {Postgres::EncodeBigint(kSchemaVersion)}},
        {"NOTIFY replan"}};
    REPLAN_RETURN_IF_ERROR(db_->Run(statements).status());
    return Commit(batch);
  }

  absl::StatusOr<std::vector<StoredSession>> ReadSessions(
      std::span<const std::string> names, bool with_records, bool locked) {
    const std::string name_array = EncodeTextArray(names);
    REPLAN_ASSIGN_OR_RETURN(
        const auto results,
        ReadInSnapshot(locked,
                       {{kReadSessions, {name_array}},
                        {kReadSessionChanges,
                         {with_records ? name_array : EncodeTextArray({})}}}));
    const Postgres::Rows& rows = results[0];
    const Postgres::Rows& records = results[1];
    std::vector<StoredSession> sessions(rows.size());
    for (int i = 0, next = 0; i < rows.size(); ++i) {
      StoredSession& session = sessions[i];
      session.name = rows.GetBytes(i, 0);
      session.map = rows.GetBytes(i, 1);
      session.trip = rows.GetBytes(i, 2);
      session.stamp = rows.GetInteger(i, 3);
      session.streamed_here =
          std::cmp_equal(rows.GetInteger(i, 4), cursor_.replica);
      while (next < records.size() &&
             records.GetBytes(next, 2) == session.name) {
        session.records.push_back(ReadChangeRecord(records, next++));
      }
    }
    return sessions;
  }

  // The queries see one state of the database.
  absl::StatusOr<std::vector<Postgres::Rows>> ReadInSnapshot(
      bool locked, std::vector<Postgres::Statement> queries) {
    if (locked) return db_->Run(queries);
    queries.insert(queries.begin(), {kBeginSnapshot});
    queries.push_back({"COMMIT"});
    REPLAN_ASSIGN_OR_RETURN(auto results, db_->Run(queries));
    results.erase(results.begin());
    return results;
  }

  // One round trip, unless there is a delta. The head is read last, so the
  // delta includes the map of every session that was read.
  absl::StatusOr<PollResult> RunPoll(std::span<const std::string> sessions,
                                     bool lock) {
    const std::string replica = Postgres::EncodeBigint(cursor_.replica);
    std::vector<Postgres::Statement> queries;
    if (lock) queries = {{"BEGIN"}, {kTakeLock}};
    if (!sessions.empty())
      queries.push_back({kReadStamps, {EncodeTextArray(sessions)}});
    queries.push_back({kReadHead, {replica}});
    const absl::Time request_time = absl::Now();
    REPLAN_ASSIGN_OR_RETURN(const auto results, db_->Run(queries));
    const Postgres::Rows& head = results.back();
    if (head.size() != 1) return absl::DataLossError("replan_head is damaged");
    REPLAN_RETURN_IF_ERROR(CheckSchemaVersion(head.GetInteger(0, 1)));
    REPLAN_RETURN_IF_ERROR(
        CheckClock(request_time, absl::FromUnixMillis(head.GetInteger(0, 3))));
    if (head.GetInteger(0, 0) < cursor_.commit_number ||
        head.GetInteger(0, 1) < kSchemaVersion) {
      return absl::UnavailableError("it was rolled back to an earlier state");
    }

    PollResult poll_result;
    cursor_.listeners.clear();
    if (!sessions.empty()) {
      const Postgres::Rows& rows = results[results.size() - 2];
      for (int i = 0; i < rows.size(); ++i) {
        poll_result.stamps[rows.GetBytes(i, 0)] = rows.GetInteger(i, 1);
        if (lock)
          cursor_.listeners[rows.GetBytes(i, 0)] = rows.GetInteger(i, 2);
      }
    }
    if (head.GetInteger(0, 0) != cursor_.commit_number) {
      REPLAN_RETURN_IF_ERROR(ReadMaps(lock, poll_result.delta));
    }
    if (head.GetInteger(0, 2) != 0) {
      REPLAN_ASSIGN_OR_RETURN(poll_result.delta.sessions, TakeNotices(lock));
    }
    return poll_result;
  }

  // A read-only database must still be readable, so the notices remain if they
  // cannot be deleted, or if a failure would abort the locked transaction.
  absl::StatusOr<std::vector<std::string>> TakeNotices(bool locked) {
    const std::string replica = Postgres::EncodeBigint(cursor_.replica);
    if (!locked) {
      if (const auto rows = db_->Run({kTakeNotices, {replica}}); rows.ok()) {
        undeleted_notices_.clear();
        return GetFirstColumn(*rows);
      }
    }
    REPLAN_ASSIGN_OR_RETURN(const Postgres::Rows rows,
                            db_->Run({kReadNotices, {replica}}));
    std::vector<std::string> notices = GetFirstColumn(rows);
    // Each notice triggers a poll, which must not report it again.
    if (std::exchange(undeleted_notices_, notices) == notices) notices.clear();
    return notices;
  }

  absl::Status ReadMaps(bool locked, ReplicationDelta& delta) {
    const std::string since = Postgres::EncodeBigint(cursor_.commit_number);
    Postgres::Array layouts(Postgres::Array::ElementType::kBigint);
    for (const auto& [name, ids] : cursor_.maps) {
      layouts.Add(Postgres::EncodeBigint(ids.layout));
    }
    const std::vector<Postgres::Statement> queries = {
        {"SELECT turn, roster_turn, retired_revision FROM replan_head"},
        {kReadMapList, {since, layouts.Encode()}},
        {kReadChanges, {since}}};
    REPLAN_ASSIGN_OR_RETURN(const auto results,
                            ReadInSnapshot(locked, queries));
    const Postgres::Rows& head = results[0];
    if (head.GetInteger(0, 1) > cursor_.commit_number)
      DiffMapList(results[1], delta);
    cursor_.commit_number = head.GetInteger(0, 0);
    delta.retired_revision = head.GetInteger(0, 2);

    const Postgres::Rows& rows = results[2];
    for (int i = 0; i < rows.size(); ++i) {
      writes::AddMapChanges write{
          rows.GetBytes(i, 2), static_cast<uint64_t>(rows.GetInteger(i, 3)),
          ReadChangeRecord(rows, i), rows.GetInteger(i, 4) != 0};
      const auto map =
          std::ranges::find(delta.maps, write.map, &StoredMap::name);
      if (map == delta.maps.end()) {
        delta.changes.push_back(std::move(write));
      } else {
        map->revision = write.revision;
        map->records.push_back(std::move(write.record));
      }
    }
    return absl::OkStatus();
  }

  void DiffMapList(const Postgres::Rows& rows, ReplicationDelta& delta) {
    auto old = std::exchange(cursor_.maps, {});
    for (int i = 0; i < rows.size(); ++i) {
      const std::string name = rows.GetBytes(i, 0);
      ReplicationCursor::MapIds& ids = cursor_.maps[name];
      ids.identity = rows.GetInteger(i, 1);
      ids.layout = rows.GetInteger(i, 2);
      const auto known = old.find(name);
      if (known == old.end() || known->second.layout != ids.layout) {
        delta.maps.push_back({{name, rows.GetBytes(i, 3)}});
      }
      if (known != old.end() && known->second.identity == ids.identity) {
        old.erase(known);
      }
    }
    for (const auto& [name, ids] : old) delta.deleted_maps.push_back(name);
  }

  const Postgres::Address address_;
  // Set once, before other threads ask for it.
  std::string description_;
  std::unique_ptr<Postgres> db_;
  ReplicationCursor cursor_{.replica = GenerateStamp()};
  std::vector<std::string> undeleted_notices_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(
    Postgres::Address address) {
  auto store = std::make_unique<PostgresStore>(std::move(address));
  REPLAN_RETURN_IF_ERROR(AddErrorContext(store->Connect(), "the database"));
  return store;
}

}  // namespace replan::server

#include "server/store/postgres_commit.h"

#include <utility>

#include "core/base/status_macros.h"

namespace replan::server {
namespace {

constexpr const char* kPutMap = R"sql(
INSERT INTO replan_maps VALUES ($1, $2, $3, $4) ON CONFLICT (name)
DO UPDATE SET layout = excluded.layout, source = excluded.source)sql";

constexpr const char* kRetireRevisions = R"sql(
UPDATE replan_head SET retired_revision = greatest(retired_revision,
  (SELECT max(revision) FROM replan_map_changes WHERE map = $1)))sql";

constexpr const char* kAddMapChanges = R"sql(
INSERT INTO replan_map_changes
SELECT map, revision, (SELECT turn FROM replan_head), snapshot = 1, at, changes
FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bytea[])
  AS given (map, revision, snapshot, at, changes))sql";

constexpr const char* kPutSessions = R"sql(
INSERT INTO replan_sessions
SELECT * FROM unnest($1::text[], $2::text[], $3::bigint[], $4::bigint[],
                     $5::bytea[])
ON CONFLICT (name) DO UPDATE SET map = excluded.map, stamp = excluded.stamp,
  listener = excluded.listener, trip = excluded.trip, used_at = now())sql";

constexpr const char* kAddSessionChanges = R"sql(
INSERT INTO replan_session_changes (session, written_at, changes)
SELECT session, at, changes
FROM unnest($1::text[], $2::bigint[], $3::bytea[])
  WITH ORDINALITY AS given (session, at, changes, place) ORDER BY place)sql";

constexpr const char* kDeleteIdleSessions = R"sql(
WITH idle AS (
  DELETE FROM replan_sessions
  WHERE used_at < now() - $1::bigint * interval '1 millisecond'
  RETURNING listener, name)
INSERT INTO replan_notices SELECT * FROM idle WHERE listener <> 0)sql";

// Deletes the notices of replicas that no longer run.
constexpr const char* kPruneNotices = R"sql(
DELETE FROM replan_notices WHERE written_at < now() - interval '15 minutes')sql";

}  // namespace

void PostgresCommit::Records::Add(const std::string& owner,
                                  const ChangeRecord& record) {
  owners.Add(owner);
  times.Add(Postgres::EncodeBigint(absl::ToUnixNanos(record.written_at)));
  changes.Add(record.changes);
}

PostgresCommit::PostgresCommit(ReplicationCursor& cursor,
                               std::span<const Write> batch)
    : cursor_(cursor),
      commit_number_(Postgres::EncodeBigint(cursor.commit_number + 1)) {
  for (const Write& write : batch) {
    std::visit([this](const auto& operation) { Add(operation); }, write);
  }
}

void PostgresCommit::Add(const writes::PutMap& map) {
  const auto old = cursor_.maps.find(map.name);
  const ReplicationCursor::MapIds ids = changed_maps_[map.name] = {
      old == cursor_.maps.end() ? GenerateStamp() : old->second.identity,
      GenerateStamp()};
  statements_.push_back({kPutMap,
                         {map.name, Postgres::EncodeBigint(ids.identity),
                          Postgres::EncodeBigint(ids.layout), map.source}});
}

void PostgresCommit::Add(const writes::AddMapChanges& write) {
  if (write.snapshot) map_records_.replaced.Add(write.map);
  map_records_.Add(write.map, write.record);
  revisions_.Add(Postgres::EncodeBigint(write.revision));
  snapshots_.Add(Postgres::EncodeBigint(write.snapshot ? 1 : 0));
}

void PostgresCommit::Add(const writes::DeleteMap& map) {
  changed_maps_[map.name] = {};
  statements_.push_back({kRetireRevisions, {map.name}});
  statements_.push_back(
      {"DELETE FROM replan_maps WHERE name = $1", {map.name}});
}

void PostgresCommit::Add(const writes::PutSession& session) {
  const uint64_t listener = Notify(session.name);
  names_.Add(session.name);
  maps_.Add(session.map);
  stamps_.Add(Postgres::EncodeBigint(session.stamp));
  listeners_.Add(Postgres::EncodeBigint(session.streamed_here ? cursor_.replica
                                                              : listener));
  trips_.Add(session.trip);
}

void PostgresCommit::Add(const writes::AddSessionChanges& write) {
  if (write.snapshot) session_records_.replaced.Add(write.session);
  session_records_.Add(write.session, write.record);
}

void PostgresCommit::Add(const writes::DeleteSession& session) {
  Notify(session.name);
  deleted_.Add(session.name);
}

void PostgresCommit::Add(const writes::TouchSession& session) {
  touched_.Add(session.name);
}

void PostgresCommit::Add(const writes::DeleteIdleSessions& write) {
  statements_.push_back(
      {kDeleteIdleSessions,
       {Postgres::EncodeBigint(absl::ToInt64Milliseconds(write.unused_for))}});
  statements_.push_back({kPruneNotices});
}

void PostgresCommit::Add(writes::Probe /*probe*/) {
  statements_.push_back({"UPDATE replan_head SET turn = turn"});
}

uint64_t PostgresCommit::Notify(const std::string& session) {
  const uint64_t listener = cursor_.listeners[session];
  if (listener != 0 && listener != cursor_.replica) {
    notified_.Add(Postgres::EncodeBigint(listener));
    notices_.Add(session);
  }
  return listener;
}

void PostgresCommit::AddStatementIfNonEmpty(
    const char* sql, std::initializer_list<const Array*> columns) {
  if ((*columns.begin())->empty()) return;
  Postgres::Statement& statement = statements_.emplace_back();
  statement.sql = sql;
  for (const Array* column : columns) {
    statement.parameters.push_back(column->Encode());
  }
}

absl::Status PostgresCommit::Run(Postgres& database,
                                 std::chrono::milliseconds timeout) {
  const bool changes_maps = !changed_maps_.empty() || !revisions_.empty();
  if (changes_maps) {
    statements_.push_back(
        {"UPDATE replan_head SET turn = $1", {commit_number_}});
  }
  if (!changed_maps_.empty()) {
    statements_.push_back({"UPDATE replan_head SET roster_turn = turn"});
  }
  AddStatementIfNonEmpty(
      "DELETE FROM replan_map_changes WHERE map = ANY ($1::text[])",
      {&map_records_.replaced});
  AddStatementIfNonEmpty(kAddMapChanges,
                         {&map_records_.owners, &revisions_, &snapshots_,
                          &map_records_.times, &map_records_.changes});
  AddStatementIfNonEmpty(kPutSessions,
                         {&names_, &maps_, &stamps_, &listeners_, &trips_});
  AddStatementIfNonEmpty(
      "DELETE FROM replan_session_changes WHERE session = ANY ($1::text[])",
      {&session_records_.replaced});
  AddStatementIfNonEmpty(kAddSessionChanges,
                         {&session_records_.owners, &session_records_.times,
                          &session_records_.changes});
  AddStatementIfNonEmpty(
      "DELETE FROM replan_sessions WHERE name = ANY ($1::text[])", {&deleted_});
  AddStatementIfNonEmpty(
      "UPDATE replan_sessions SET used_at = now() "
      "WHERE name = ANY ($1::text[])",
      {&touched_});
  AddStatementIfNonEmpty(
      "INSERT INTO replan_notices "
      "SELECT * FROM unnest($1::bigint[], $2::text[])",
      {&notified_, &notices_});
  if (changes_maps || !notices_.empty())
    statements_.push_back({"NOTIFY replan"});
  // After an error this rolls back.
  statements_.push_back({"COMMIT"});

  // The server counts the time that a statement takes to arrive as idle.
  size_t bytes = 0;
  for (const Postgres::Statement& statement : statements_) {
    for (const std::string& value : statement.parameters) bytes += value.size();
  }
  if (const auto extra = GetTransferTimeout(bytes); extra > timeout / 10) {
    statements_.insert(
        statements_.begin(),
        {"SELECT set_config('idle_in_transaction_session_timeout', $1, true)",
         {absl::StrCat((timeout + extra).count())}});
  }
  REPLAN_RETURN_IF_ERROR(database.Run(statements_).status());

  if (changes_maps) ++cursor_.commit_number;
  for (const auto& [name, ids] : changed_maps_) {
    cursor_.maps[name] = ids;
    if (ids.identity == 0) cursor_.maps.erase(name);
  }
  return absl::OkStatus();
}

}  // namespace replan::server

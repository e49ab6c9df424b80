#include "server/store/postgres_schema.h"

#include <string>

#include "core/base/status_macros.h"
#include "server/store/store.h"

namespace replan::server {
namespace {

// The column `turn` numbers the commits that change a map. replan_head has the
// last such number, and that of the last map creation, replacement or deletion.
//
// A map's identity lasts until it is deleted, and its layout until it is
// replaced. A session's listener is the replica that has its stream, and is
// left a notice when another replica writes to the session.
constexpr const char* kCreateTables = R"sql(
DO $$ BEGIN
  PERFORM pg_advisory_xact_lock(1380994126, 0);
  IF EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema()
             AND tablename = 'replan_head') THEN RETURN; END IF;

  CREATE TABLE replan_head (
    schema_version bigint NOT NULL,
    turn bigint NOT NULL,
    roster_turn bigint NOT NULL,
    retired_revision bigint NOT NULL);
  INSERT INTO replan_head VALUES (2, 0, 0, 0);

  CREATE TABLE replan_maps (
    name text COLLATE "C" PRIMARY KEY,
    identity bigint NOT NULL,
    layout bigint NOT NULL,
    source bytea NOT NULL);
  ALTER TABLE replan_maps ALTER source SET STORAGE EXTERNAL;

  CREATE TABLE replan_map_changes (
    map text COLLATE "C" NOT NULL REFERENCES replan_maps ON DELETE CASCADE,
    revision bigint NOT NULL,
    turn bigint NOT NULL,
    snapshot boolean NOT NULL,
    written_at bigint NOT NULL,
    changes bytea NOT NULL,
    PRIMARY KEY (map, revision));
  CREATE INDEX ON replan_map_changes (turn);

  CREATE TABLE replan_sessions (
    name text COLLATE "C" PRIMARY KEY,
    map text COLLATE "C" NOT NULL REFERENCES replan_maps ON DELETE CASCADE,
    stamp bigint NOT NULL,
    listener bigint NOT NULL,
    trip bytea NOT NULL,
    used_at timestamptz NOT NULL DEFAULT now()) WITH (fillfactor = 40);
  CREATE INDEX ON replan_sessions (map, name);

  CREATE TABLE replan_session_changes (
    session text COLLATE "C" NOT NULL
      REFERENCES replan_sessions ON DELETE CASCADE,
    id bigint GENERATED ALWAYS AS IDENTITY,
    written_at bigint NOT NULL,
    changes bytea NOT NULL,
    PRIMARY KEY (session, id));

  CREATE TABLE replan_notices (
    replica bigint NOT NULL,
    session text COLLATE "C" NOT NULL,
    written_at timestamptz NOT NULL DEFAULT now());
  CREATE INDEX ON replan_notices (replica);
END $$)sql";
static_assert(kSchemaVersion == 2, "kCreateTables states the version");

// An unresponsive replica loses the lock after the timeout, and its connection
// well before its notices are pruned. Statements are planned once, perhaps on
// empty tables, and must still use the indexes.
constexpr const char* kConfigureConnection = R"sql(
SELECT current_setting('server_encoding'),
  set_config('idle_in_transaction_session_timeout', $1, false),
  set_config('idle_session_timeout', '5min', false),
  set_config('lock_timeout', '0', false),
  set_config('default_transaction_isolation', 'read committed', false),
  set_config('synchronous_commit', CASE current_setting('synchronous_commit')
    WHEN 'off' THEN 'on' ELSE current_setting('synchronous_commit') END, false),
  set_config('plan_cache_mode', 'force_generic_plan', false),
  set_config('enable_seqscan', 'off', false),
  set_config('enable_bitmapscan', 'off', false),
  set_config('jit', 'off', false))sql";

}  // namespace

absl::StatusOr<int64_t> SetUpPostgres(Postgres& database,
                                      std::chrono::milliseconds timeout) {
  REPLAN_ASSIGN_OR_RETURN(
      const Postgres::Rows settings,
      database.Run({kConfigureConnection, {absl::StrCat(timeout.count())}}));
  if (const std::string encoding = settings.GetBytes(0, 0);
      encoding != "UTF8" && encoding != "SQL_ASCII") {
    return absl::FailedPreconditionError(
        absl::StrCat("its encoding is ", encoding, ", and names need UTF8"));
  }
  REPLAN_RETURN_IF_ERROR(database.Run({kCreateTables}).status());
  REPLAN_ASSIGN_OR_RETURN(
      const Postgres::Rows head,
      database.Run({"SELECT schema_version FROM replan_head"}));
  if (head.size() != 1) return absl::DataLossError("replan_head is damaged");
  REPLAN_RETURN_IF_ERROR(CheckSchemaVersion(head.GetInteger(0, 0)));
  REPLAN_RETURN_IF_ERROR(database.Run({"LISTEN replan"}).status());
  return head.GetInteger(0, 0);
}

}  // namespace replan::server

#ifndef REPLAN_SERVER_STORE_POSTGRES_COMMIT_H_
#define REPLAN_SERVER_STORE_POSTGRES_COMMIT_H_

#include <chrono>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/store/postgres.h"
#include "server/store/store.h"

namespace replan::server {

// One replica's replication position in the database.
struct ReplicationCursor {
  // Random numbers, so that they cannot repeat even after a restore.
  struct MapIds {
    uint64_t identity = 0;
    uint64_t layout = 0;
  };

  uint64_t replica = 0;
  // -1 if the cached state is invalid.
  int64_t commit_number = -1;
  std::map<std::string, MapIds> maps;
  // Of the sessions that were named when the lock was taken.
  absl::flat_hash_map<std::string, uint64_t> listeners;
};

// The end of a transaction that holds the lock. Writes of one kind share a
// statement, so a batch must not put one session twice, nor put and delete it.
class PostgresCommit {
 public:
  // `cursor` must be up to date.
  PostgresCommit(ReplicationCursor& cursor, std::span<const Write> batch);

  // Call once. Advances `cursor` on success.
  absl::Status Run(Postgres& database, std::chrono::milliseconds timeout);

 private:
  using Array = Postgres::Array;

  struct Records {
    void Add(const std::string& owner, const ChangeRecord& record);

    // The names whose earlier records are deleted.
    Array replaced{Array::ElementType::kText};
    Array owners{Array::ElementType::kText};
    Array times{Array::ElementType::kBigint};
    Array changes{Array::ElementType::kBytea};
  };

  void Add(const writes::PutMap& map);
  void Add(const writes::AddMapChanges& write);
  void Add(const writes::DeleteMap& map);
  void Add(const writes::PutSession& session);
  void Add(const writes::AddSessionChanges& write);
  void Add(const writes::DeleteSession& session);
  void Add(const writes::TouchSession& session);
  void Add(const writes::DeleteIdleSessions& write);
  void Add(writes::Probe probe);
  // Returns the session's listener.
  uint64_t Notify(const std::string& session);
  void AddStatementIfNonEmpty(const char* sql,
                              std::initializer_list<const Array*> columns);

  ReplicationCursor& cursor_;
  const std::string commit_number_;
  std::vector<Postgres::Statement> statements_;
  // The maps created or replaced; with no ids, those deleted.
  std::map<std::string, ReplicationCursor::MapIds> changed_maps_;

  Records map_records_;
  Array revisions_{Array::ElementType::kBigint};
  Array snapshots_{Array::ElementType::kBigint};

  Array names_{Array::ElementType::kText};
  Array maps_{Array::ElementType::kText};
  Array stamps_{Array::ElementType::kBigint};
  Array listeners_{Array::ElementType::kBigint};
  Array trips_{Array::ElementType::kBytea};
  Records session_records_;
  Array deleted_{Array::ElementType::kText};
  Array touched_{Array::ElementType::kText};

  Array notified_{Array::ElementType::kBigint};
  Array notices_{Array::ElementType::kText};
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_STORE_POSTGRES_COMMIT_H_

#ifndef REPLAN_SERVER_STORE_POSTGRES_SCHEMA_H_
#define REPLAN_SERVER_STORE_POSTGRES_SCHEMA_H_

#include <chrono>
#include <cstdint>

#include "absl/status/statusor.h"
#include "server/store/postgres.h"

namespace replan::server {

// Sets up a new connection, and creates the tables unless they exist. Any
// number of replicas may do so at once. Returns the schema's version, which may
// be an older one.
absl::StatusOr<int64_t> SetUpPostgres(Postgres& database,
                                      std::chrono::milliseconds timeout);

}  // namespace replan::server

#endif  // REPLAN_SERVER_STORE_POSTGRES_SCHEMA_H_

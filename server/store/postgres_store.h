#ifndef REPLAN_SERVER_STORE_POSTGRES_STORE_H_
#define REPLAN_SERVER_STORE_POSTGRES_STORE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/store/postgres.h"
#include "server/store/store.h"

namespace replan::server {

// A SharedStore. Creates its tables if need be, and refuses those that a newer
// version wrote.
absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(
    Postgres::Address address);

}  // namespace replan::server

#endif  // REPLAN_SERVER_STORE_POSTGRES_STORE_H_

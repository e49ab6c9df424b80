#ifndef REPLAN_SERVER_STORE_SQLITE_STORE_H_
#define REPLAN_SERVER_STORE_SQLITE_STORE_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/store/store.h"

namespace replan::server {

inline constexpr int64_t kSqliteApplicationId = 0x52504C4E;  // "RPLN"

// Creates the file and its directory if necessary. Rejects a file that another
// server has open, that a newer version wrote, or that is not Replan's.
absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::string& path);

}  // namespace replan::server

#endif  // REPLAN_SERVER_STORE_SQLITE_STORE_H_

#ifndef REPLAN_SERVER_STORE_MIGRATION_H_
#define REPLAN_SERVER_STORE_MIGRATION_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "server/store/store.h"

namespace replan::server {

// The column `last_update` of schema version 1, by session name.
using LastUpdates = absl::flat_hash_map<std::string, std::string>;

// Returns the writes that restate a store of schema version 1 in version 2.
// Builds each map, one at a time.
//
// In version 1, a session's `trip` was a serialized SessionUpdate, and its last
// update was another, to be applied to it. Every `cost` change implied `open`.
absl::StatusOr<std::vector<Write>> MigrateVersion1(
    const StoredState& state, const LastUpdates& last_updates);

}  // namespace replan::server

#endif  // REPLAN_SERVER_STORE_MIGRATION_H_

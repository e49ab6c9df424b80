#ifndef REPLAN_SERVER_STORE_BACKUP_H_
#define REPLAN_SERVER_STORE_BACKUP_H_

#include <string>

#include "absl/status/status.h"
#include "server/config.h"

// The `backup` and `restore` commands, for the SQLite store that `config`
// names. A `file` of "-" is standard output or input. Both replace their
// destination atomically, and install signal handlers: see StagedFile.
namespace replan::server {

// Copies one snapshot of the store, without delaying a server that writes to
// it.
absl::Status BackUpStore(const Config& config, const std::string& file);

// Fails if a server is using the store, or if `file` is not an intact backup.
absl::Status RestoreStore(const Config& config, const std::string& file);

}  // namespace replan::server

#endif  // REPLAN_SERVER_STORE_BACKUP_H_

#ifndef REPLAN_SERVER_MAPS_CHANGE_MIGRATION_H_
#define REPLAN_SERVER_MAPS_CHANGE_MIGRATION_H_

#include <string>
#include <vector>

#include "core/formats/import.h"
#include "core/planner/live_map.h"

namespace replan::server {

// The changes that were imported with a layout, such as a keepout mask.
using ImportedChanges = std::vector<Change>;

// Returns the changes to replay on the layout of `built`: every change of
// `old`, at the same position in metres, and the new layout's imported changes.
// In an imported layer, these replace `old_imported` and preserve the changes
// that clients added. Appends user-facing warnings to `notes`.
std::vector<Change> MigrateChanges(const LiveMap& old,
                                   const ImportedChanges& old_imported,
                                   const ImportedMap& built,
                                   std::vector<std::string>& notes);

}  // namespace replan::server

#endif  // REPLAN_SERVER_MAPS_CHANGE_MIGRATION_H_

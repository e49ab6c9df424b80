#ifndef REPLAN_CLIENT_COMMON_MAP_SOURCE_H_
#define REPLAN_CLIENT_COMMON_MAP_SOURCE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/common/command.h"
#include "client/common/context.h"
#include "core/formats/import.h"
#include "core/planner/live_map.h"
#include "replan/v1/maps.pb.h"

namespace replan::cli {

inline constexpr char kMapHelp[] =
    "MAP is a file if it has a slash, or a dot and exists; otherwise it names\n"
    "a map on the server. Several files that belong together may be given.\n";

// A map as the command line names it: its files, or its name on the server.
struct MapSource {
  bool is_file() const;
  // The name, or the first file's base name.
  std::string GetTitle() const;
  // Fails if an option that applies only to files is set.
  absl::StatusOr<std::string> GetName() const;
  // Adds to an error from the server that a file may have been meant.
  absl::Status AnnotateError(const absl::Status& status) const;
  absl::StatusOr<std::vector<MapFile>> ReadFiles() const;

  std::vector<std::string> words;
  std::optional<Moves> moves;
};

void AddMapArgument(const Command& command, MapSource& source);
void AddMovesFlag(const Command& command, MapSource& source);

// Reads the files, or fetches the server's layout and active changes.
absl::StatusOr<ImportedMap> LoadMap(const Context& context,
                                    const MapSource& source);
// Prints the import's notes to standard error, and applies its changes.
absl::StatusOr<std::shared_ptr<LiveMap>> CreateLiveMap(
    const ImportedMap& imported);

// Keeps `dormant`, which wire::FromProto ignores as it must in a request.
absl::StatusOr<std::vector<Change>> ParseListedChanges(
    const v1::ListChangesResponse& listing, absl::Time now);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_COMMON_MAP_SOURCE_H_

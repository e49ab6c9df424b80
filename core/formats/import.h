#ifndef REPLAN_CORE_FORMATS_IMPORT_H_
#define REPLAN_CORE_FORMATS_IMPORT_H_

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/formats/import_rules.h"
#include "core/map/map.h"
#include "core/model/change.h"

namespace replan {

struct MapFile {
  std::string name;
  std::string content;
};

struct ImportedMap {
  std::shared_ptr<const Map> map;
  // Such as "ROS map_server".
  std::string format;
  // Layers imported with the map, such as a keepout mask. They may extend
  // beyond the map, so apply them with LiveMap::Replay.
  std::vector<Change> changes;
  // The import's assumptions, and the unsupported features that it ignored.
  std::vector<std::string> notes;
};

// Reads a map from one file, or several that belong together. The format is
// recognised from the files. Never opens a path that they name.
absl::StatusOr<ImportedMap> ImportMap(
    std::span<const MapFile> files, Moves moves = Moves::kEight,
    ImportRules rules = ImportRules::kCurrent);

// Reads one file from disk. The result's name is the base name of `path`.
absl::StatusOr<MapFile> ReadFile(const std::filesystem::path& path);

// Reads these files from disk, and those that they reference, such as a ROS
// YAML's image. Only for programs that run on behalf of the files' owner.
absl::StatusOr<std::vector<MapFile>> ReadMapFiles(
    std::span<const std::filesystem::path> paths);

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_IMPORT_H_

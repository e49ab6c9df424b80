#ifndef REPLAN_CORE_FORMATS_SOURCE_H_
#define REPLAN_CORE_FORMATS_SOURCE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/formats/document.h"
#include "core/formats/import.h"

namespace replan {

// One of a map's files, unpacked and recognised.
struct Source {
  enum class Format : uint8_t {
    kImage,
    kRos,
    kMovingAi,
    kLif,
    kGeoJson,
    kOpenTcs,
    kRmf,
    kDimacsGraph,
    kDimacsCoordinates,
    kCsv,
  };

  // Prefixes an error with the file's name.
  absl::Status AnnotateError(const absl::Status& status) const;
  template <typename T>
  absl::StatusOr<T> AnnotateError(absl::StatusOr<T> result) const {
    if (result.ok()) return result;
    return AnnotateError(result.status());
  }

  // Without ".gz", and with forward slashes.
  std::string name;
  Format format = Format::kImage;
  // Without a byte-order mark. Points into `unpacked` or the MapFile.
  std::string_view content;
  std::unique_ptr<const std::string> unpacked;
  // Set for the formats that are JSON or YAML.
  std::optional<Document> document;
};

// The files must outlive the result.
absl::StatusOr<std::vector<Source>> OpenSources(std::span<const MapFile> files);

// Turns a Windows path's backslashes into slashes.
std::string NormalizeSlashes(std::string_view path);
// What follows the last slash.
std::string_view GetBaseName(std::string_view path);

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_SOURCE_H_

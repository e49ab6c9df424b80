#ifndef REPLAN_CORE_FORMATS_READERS_H_
#define REPLAN_CORE_FORMATS_READERS_H_

#include <memory>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/text.h"
#include "core/formats/document.h"
#include "core/formats/import_rules.h"
#include "core/formats/notes.h"
#include "core/formats/source.h"
#include "core/map/map.h"

// One reader for each format. An error names the position in the file and the
// cause, and also the file if the reader takes Sources.
namespace replan {

using MapOrError = absl::StatusOr<std::shared_ptr<const Map>>;

// For a check that ImportRules::kVersion1 does not have: returns `status`, or
// under those rules turns it into a note.
inline absl::Status EnforceCheck(const absl::Status& status, ImportRules rules,
                                 Notes& notes) {
  if (status.ok() || rules == ImportRules::kCurrent) return status;
  notes.Count("a new upload of this file would be refused",
              FromAbsl(status.message()));
  return absl::OkStatus();
}

absl::StatusOr<GridSpec> ReadMovingAi(std::string_view text, Notes& notes);
// `image` is the file that FindRosImage gives.
absl::StatusOr<GridSpec> ReadRosMap(const Source& yaml, const Source& image,
                                    Notes& notes);
// The image that the YAML names, or null.
const Source* FindRosImage(const Source& yaml, std::span<const Source> sources);

MapOrError ReadLif(Value root, ImportRules rules, Notes& notes);
MapOrError ReadGeoJson(Value root, ImportRules rules, Notes& notes);
MapOrError ReadRmf(Value root, ImportRules rules, Notes& notes);
MapOrError ReadOpenTcs(std::string_view text, ImportRules rules, Notes& notes);
MapOrError ReadCsv(std::string_view text, ImportRules rules, Notes& notes);
// `coordinates` may be null.
MapOrError ReadDimacs(const Source& graph, const Source* coordinates,
                      Notes& notes);

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_READERS_H_

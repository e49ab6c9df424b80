#ifndef REPLAN_CORE_FORMATS_FILE_LIMITS_H_
#define REPLAN_CORE_FORMATS_FILE_LIMITS_H_

#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

// Limits on map files, beside those in core/model/limits.h.
namespace replan::limits {

inline constexpr size_t kMapFiles = 32;
// The total for all files of one map, after decompression.
inline constexpr size_t kUnpackedBytes = size_t{512} << 20;
// The nesting depth of JSON, YAML and XML.
inline constexpr size_t kNesting = 64;
inline constexpr size_t kDocumentValues = 20'000'000;
// Values, and bytes of text, that the aliases of a YAML file may repeat.
inline constexpr size_t kAliasExpansion = 4'000'000;
inline constexpr size_t kCsvColumns = 16'384;
// Points that a map's curves are flattened to.
inline constexpr size_t kCurvePoints = 10'000'000;

// The status for input over a limit: "`what` is over the limit of 64 levels".
template <typename... Limit>
absl::Status MakeLimitError(const std::string& what, const Limit&... limit) {
  return absl::ResourceExhaustedError(
      absl::StrCat(what, " is over the limit of ", limit...));
}

}  // namespace replan::limits

#endif  // REPLAN_CORE_FORMATS_FILE_LIMITS_H_

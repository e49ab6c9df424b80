#ifndef REPLAN_CORE_FORMATS_GZIP_H_
#define REPLAN_CORE_FORMATS_GZIP_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace replan {

inline bool IsGzip(std::string_view content) {
  return content.starts_with("\x1F\x8B");
}

// Stops with MakeUnpackedLimitError once the result would be over `max_bytes`.
absl::StatusOr<std::string> Gunzip(std::string_view packed, size_t max_bytes);

absl::Status MakeUnpackedLimitError();

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_GZIP_H_

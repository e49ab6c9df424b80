#ifndef REPLAN_SERVER_BASE_NAMES_H_
#define REPLAN_SERVER_BASE_NAMES_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace replan::server {

// Checks the name of a map or session; `kind` says which.
absl::Status CheckName(const char* kind, std::string_view name);
absl::Status MakeNotFoundError(const char* kind, std::string_view name);
// "the server is at its limit of 1000 maps (--max-maps)".
absl::Status MakeLimitError(size_t limit, const char* resource_name,
                            const char* flag);

// Truncates UTF-8 `text` to limits::kMessageBytes, at a character boundary.
std::string TruncateMessage(std::string_view text);

// The cursor and page size of a listing. `kind` prevents one method from
// accepting another's page tokens.
struct Page {
  static absl::StatusOr<Page> Parse(char kind, int32_t size,
                                    const std::string& token);
  static std::string EncodeToken(char kind, const std::string& cursor);

  size_t size = 0;
  // Empty on the first page.
  std::string cursor;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_BASE_NAMES_H_

#ifndef REPLAN_CORE_BASE_TEXT_H_
#define REPLAN_CORE_BASE_TEXT_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/string_view.h"

namespace replan {

// Abseil may be built with a string_view of its own.
inline absl::string_view ToAbsl(std::string_view text) {
  return {text.data(), text.size()};
}
inline std::string_view FromAbsl(absl::string_view text) {
  return {text.data(), text.size()};
}

bool IsUtf8(std::string_view text);

// Unicode Normalization Form C of `id`; nullopt if that equals `id`, for
// invalid UTF-8, and for text too long to equal any valid id.
std::optional<std::string> NormalizeId(std::string_view id);

// Sanitizes user text for a message: valid UTF-8 without control characters,
// truncated at `max_bytes`.
std::string MakePrintable(std::string_view text, size_t max_bytes = 200);
// As MakePrintable, in double quotes.
std::string QuoteText(std::string_view text);

}  // namespace replan

#endif  // REPLAN_CORE_BASE_TEXT_H_

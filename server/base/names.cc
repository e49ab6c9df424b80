#include "server/base/names.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/model/limits.h"
#include "server/limits.h"

namespace replan::server {
namespace {

bool HasControlCharacter(std::string_view utf8) {
  // U+0080 to U+009F, which terminals also treat as control characters.
  constexpr unsigned char kC1Lead = 0xC2;
  constexpr unsigned char kC1End = 0xA0;
  unsigned char previous = 0;
  for (const unsigned char byte : utf8) {
    if (absl::ascii_iscntrl(byte)) return true;
    if (previous == kC1Lead && byte < kC1End) return true;
    previous = byte;
  }
  return false;
}

}  // namespace

absl::Status CheckName(const char* kind, std::string_view name) {
  if (name.empty()) return InvalidArgument("the ", kind, "'s name is missing");
  if (name.size() > limits::kIdBytes) {
    return InvalidArgument("the ", kind, "'s name is over the limit of ",
                           limits::kIdBytes, " bytes");
  }
  if (HasControlCharacter(name)) {
    return InvalidArgument(
        "the ", kind, "'s name has a control character: ", QuoteText(name));
  }
  return absl::OkStatus();
}

absl::Status MakeNotFoundError(const char* kind, std::string_view name) {
  return absl::NotFoundError(
      absl::StrCat("there is no ", kind, " ", QuoteText(name)));
}

absl::Status MakeLimitError(size_t limit, const char* resource_name,
                            const char* flag) {
  return absl::ResourceExhaustedError(
      absl::StrCat("the server is at its limit of ", limit, " ", resource_name,
                   " (", flag, ")"));
}

std::string TruncateMessage(std::string_view text) {
  if (text.size() <= limits::kMessageBytes) return std::string(text);
  const auto continues_character = [](char byte) {
    return (byte & 0xC0) == 0x80;
  };
  size_t size = limits::kMessageBytes;
  while (size > 0 && continues_character(text[size])) --size;
  return std::string(text.substr(0, size)) + "...";
}

absl::StatusOr<Page> Page::Parse(char kind, int32_t size,
                                 const std::string& token) {
  if (size < 0) return InvalidArgument("page_size must not be negative");
  Page page{.size = size == 0 ? limits::kDefaultPageSize
                              : std::min<size_t>(size, limits::kPageSize)};
  if (token.empty()) return page;
  if (!absl::WebSafeBase64Unescape(token, &page.cursor) ||
      !page.cursor.starts_with(std::string{kind, ':'})) {
    return InvalidArgument("page_token was not issued by this method");
  }
  page.cursor.erase(0, 2);
  return page;
}

std::string Page::EncodeToken(char kind, const std::string& cursor) {
  return absl::WebSafeBase64Escape(std::string{kind, ':'} + cursor);
}

}  // namespace replan::server

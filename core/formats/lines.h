#ifndef REPLAN_CORE_FORMATS_LINES_H_
#define REPLAN_CORE_FORMATS_LINES_H_

#include <bit>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"

namespace replan {

std::string_view Trim(std::string_view text);
std::string_view StripByteOrderMark(std::string_view text);
inline bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  // Looking up a key compares many names, which mostly differ in size.
  return a.size() == b.size() &&
         (a == b || absl::EqualsIgnoreCase(ToAbsl(a), ToAbsl(b)));
}
// The ASCII letters and digits of `text`, in lower case.
std::string NormalizeName(std::string_view text);
// Whether `word` is one of `words`, which spaces separate. `word` has no space.
bool ContainsWord(std::string_view words, std::string_view word);
// Accepts true, yes, on and 1, and their opposites, in any letter case.
std::optional<bool> ParseFlag(std::string_view text);

// The whole text as a finite number that fits T, whatever the locale.
template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  T value{};
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  const auto [stop, error] = std::from_chars(begin, end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  if constexpr (std::is_floating_point_v<T>) {
    if (!std::isfinite(value)) return std::nullopt;
  }
  return value;
}

// Iterates over a text's lines and their words, with any line ending.
class Lines {
 public:
  explicit Lines(std::string_view text);

  // Moves to the next line that is not blank. False at the end of the text.
  bool Next();
  // The remainder of the line, trimmed.
  std::string_view rest() const { return line_; }

  // Consumes the next word. Empty at the end of the line.
  std::string_view ReadWord() { return ConsumeWord(line_); }

  // Consumes the rest of the line, which must be exactly these numbers. `form`
  // is the expected syntax, for the error message.
  template <typename... T>
  absl::Status Read(const char* form, T&... numbers) {
    // A copy stays in registers.
    std::string_view rest = std::exchange(line_, line_.substr(line_.size()));
    if ((ConsumeNumber(rest, numbers) && ...) && rest.empty())
      return absl::OkStatus();
    return MakeFormatError(form);
  }

  absl::Status MakeFormatError(const char* form) const;
  template <typename... Parts>
  absl::Status Error(const Parts&... parts) const {
    return InvalidArgument("line ", number_, ": ", parts...);
  }

 private:
  static bool IsBlank(char c) { return c == ' ' || c == '\t'; }

  static std::string_view ConsumePrefix(std::string_view& line, size_t size) {
    const std::string_view word = line.substr(0, size);
    while (size < line.size() && IsBlank(line[size])) ++size;
    line.remove_prefix(size);
    return word;
  }

  static std::string_view ConsumeWord(std::string_view& line) {
    size_t size = 0;
    while (size < line.size() && !IsBlank(line[size])) ++size;
    return ConsumePrefix(line, size);
  }

  // Integers of up to eight digits make up nearly all of a large file. They are
  // parsed from one machine word, with no branch on their length.
  template <typename T>
  [[gnu::always_inline]] bool ConsumeNumber(std::string_view& line,
                                            T& number) const {
    const size_t sign = std::is_signed_v<T> && line.starts_with('-') ? 1 : 0;
    uint64_t bytes = 0;
    if (std::endian::native != std::endian::little ||
        line.data() + sign + sizeof bytes > text_.data() + text_.size()) {
      return ParseWord(ConsumeWord(line), number);
    }
    std::memcpy(&bytes, line.data() + sign, sizeof bytes);
    constexpr uint64_t kEachByte = 0x0101010101010101;
    bytes ^= kEachByte * '0';
    const uint64_t above_nine =
        (bytes | (bytes + kEachByte * 0x76)) & kEachByte * 0x80;
    const size_t digits = std::countr_zero(above_nine) / 8;
    const size_t size = sign + digits;
    if (digits == 0 || (size < line.size() && !IsBlank(line[size]))) {
      return ParseWord(ConsumeWord(line), number);
    }
    // Joins neighbours into numbers of two, four and then eight digits.
    bytes <<= 8 * (sizeof bytes - digits);
    bytes = (bytes * 10 + (bytes >> 8)) & 0x00FF00FF00FF00FF;
    bytes = (bytes * 100 + (bytes >> 16)) & 0x0000FFFF0000FFFF;
    const auto whole = static_cast<int32_t>(bytes * 10000 + (bytes >> 32));
    number = static_cast<T>(sign == 0 ? whole : -whole);
    ConsumePrefix(line, size);
    return true;
  }

  template <typename T>
  static bool ParseWord(std::string_view word, T& number) {
    const std::optional<T> parsed = ParseNumber<T>(word);
    if (parsed) number = *parsed;
    return parsed.has_value();
  }

  // What follows the line. A line is never followed by a digit.
  std::string_view text_;
  char line_end_;
  const char* line_start_ = nullptr;
  std::string_view line_;
  size_t number_ = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_LINES_H_

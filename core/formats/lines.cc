#include "core/formats/lines.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace replan {

std::string_view Trim(std::string_view text) {
  return FromAbsl(absl::StripAsciiWhitespace(ToAbsl(text)));
}

std::string_view StripByteOrderMark(std::string_view text) {
  return FromAbsl(absl::StripPrefix(ToAbsl(text), "\xEF\xBB\xBF"));
}

std::string NormalizeName(std::string_view text) {
  std::string name = absl::AsciiStrToLower(ToAbsl(text));
  std::erase_if(name, [](char c) { return !absl::ascii_isalnum(c); });
  return name;
}

bool ContainsWord(std::string_view words, std::string_view word) {
  if (word.empty()) return false;
  for (size_t start = words.find(word); start != std::string_view::npos;
       start = words.find(word, start + 1)) {
    const size_t end = start + word.size();
    if ((start == 0 || words[start - 1] == ' ') &&
        (end == words.size() || words[end] == ' ')) {
      return true;
    }
  }
  return false;
}

std::optional<bool> ParseFlag(std::string_view text) {
  bool flag = false;
  if (absl::SimpleAtob(ToAbsl(text), &flag)) return flag;
  if (EqualsIgnoringCase(text, "on")) return true;
  if (EqualsIgnoringCase(text, "off")) return false;
  return std::nullopt;
}

Lines::Lines(std::string_view text)
    : text_(StripByteOrderMark(text)),
      line_end_(absl::StrContains(ToAbsl(text), '\n') ? '\n' : '\r') {}

bool Lines::Next() {
  std::string_view line;
  while (line.empty() && !text_.empty()) {
    const size_t size = std::min(text_.find(line_end_), text_.size());
    line = text_.substr(0, size);
    if (size > 0 && (line.front() <= ' ' || line.back() <= ' '))
      line = Trim(line);
    text_.remove_prefix(std::min(size + 1, text_.size()));
    ++number_;
  }
  line_start_ = line.data();
  line_ = line;
  return !line.empty();
}

absl::Status Lines::MakeFormatError(const char* form) const {
  const std::string_view line(line_start_, line_.data() + line_.size());
  return Error("expected \"", form, "\", but found ", QuoteText(line));
}

}  // namespace replan

#include "client/cli/line_reader.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/formats/lines.h"

namespace replan::cli {
namespace {

constexpr size_t kMaxLineMebibytes = 16;

// CR and LF both end a line. Returns false at end of file.
bool ReadLine(FILE* file, bool& after_return, std::string& line) {
  line.clear();
  while (line.size() <= kMaxLineMebibytes << 20) {
    const int byte = getc_unlocked(file);
    if (byte == EOF) return !line.empty();
    if (std::exchange(after_return, byte == '\r') && byte == '\n') continue;
    if (byte == '\r' || byte == '\n') break;
    line.push_back(static_cast<char>(byte));
  }
  return true;
}

absl::Status ProcessLine(
    absl::string_view line,
    const std::function<absl::Status(const std::string&)>& on_line) {
  if (line.size() > kMaxLineMebibytes << 20) {
    return InvalidArgument("the line is over the limit of ", kMaxLineMebibytes,
                           " MiB");
  }
  if (!IsUtf8(FromAbsl(line))) return InvalidArgument("the text is not UTF-8");
  line = absl::StripAsciiWhitespace(ToAbsl(StripByteOrderMark(FromAbsl(line))));
  // The space distinguishes a comment from an id or a spreadsheet's #N/A.
  if (line.empty() || line == "#" || absl::StartsWith(line, "# "))
    return absl::OkStatus();
  return on_line(std::string(line));
}

}  // namespace

absl::Status ForEachLine(
    const std::string& path,
    const std::function<absl::Status(const std::string&)>& on_line) {
  const bool piped = path == "-";
  const std::string name = piped ? "standard input" : path;
  const std::unique_ptr<FILE, int (*)(FILE*)> opened(
      piped ? nullptr : std::fopen(path.c_str(), "rb"), std::fclose);
  FILE* file = piped ? stdin : opened.get();
  std::string line;
  bool after_return = false;
  for (size_t number = 1; file != nullptr && ReadLine(file, after_return, line);
       ++number) {
    const absl::Status status = ProcessLine(line, on_line);
    if (absl::IsInvalidArgument(status)) {
      return AddErrorContext(status, name, ", line ", number);
    }
    REPLAN_RETURN_IF_ERROR(status);
  }
  if (file != nullptr && std::ferror(file) == 0) return absl::OkStatus();
  return InvalidArgument("cannot read ", name, ": ", std::strerror(errno));
}

}  // namespace replan::cli

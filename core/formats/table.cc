#include "core/formats/table.h"

#include <csv.h>

#include <algorithm>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/formats/file_limits.h"
#include "core/formats/lines.h"

namespace replan {
namespace {

// Spreadsheets pad cells, and group digits, with these as with spaces.
std::string NormalizeSpaces(std::string_view cell) {
  return absl::StrReplaceAll(ToAbsl(cell), {{"\u00A0", " "}, {"\u202F", " "}});
}

std::string_view TrimCell(std::string_view cell) {
  if (cell.empty() ||
      (absl::ascii_isalnum(cell.front()) && absl::ascii_isalnum(cell.back()))) {
    return cell;
  }
  absl::string_view rest = ToAbsl(Trim(cell));
  while (absl::ConsumePrefix(&rest, "\u00A0") ||
         absl::ConsumeSuffix(&rest, "\u00A0")) {
    rest = absl::StripAsciiWhitespace(rest);
  }
  return FromAbsl(rest);
}

struct RowCollector {
  static void AddCell(void* bytes, size_t size, void* context) {
    auto& self = *static_cast<RowCollector*>(context);
    if (!self.status.ok()) return;
    if (self.cells.size() == limits::kCsvColumns) {
      self.Fail(
          limits::MakeLimitError("the row", limits::kCsvColumns, " columns"));
    }
    self.cells.emplace_back(TrimCell({static_cast<const char*>(bytes), size}));
  }

  static void EndRow(int line_end, void* context) {
    auto& self = *static_cast<RowCollector*>(context);
    if (!self.status.ok()) return;
    // CR and LF are reported one by one.
    const bool second_half =
        self.after_return && line_end == '\n' && self.cells.empty();
    self.after_return = line_end == '\r';
    while (!self.cells.empty() && self.cells.back().empty())
      self.cells.pop_back();
    if (!self.cells.empty()) self.Fail(self.visit(self.cells));
    self.cells.clear();
    if (!second_half) ++self.row;
  }

  void Fail(const absl::Status& error) {
    status = AddErrorContext(error, "row ", row);
  }

  const RowVisitor& visit;
  std::vector<std::string> cells;
  size_t row = 1;
  bool after_return = false;
  absl::Status status;
};

// Reads a number on the assumption that `mark` is its decimal mark.
std::optional<double> ParseWithMark(std::string_view cell, char mark) {
  constexpr size_t kMaxNumberBytes = 100;
  if (cell.size() > kMaxNumberBytes) return std::nullopt;
  const std::string text = NormalizeSpaces(cell);
  const size_t mark_at = std::min(text.find(mark), text.size());
  const std::vector<std::string> groups = absl::StrSplit(
      text.substr(0, mark_at), absl::ByAnyChar(mark == '.' ? ", '" : ". '"));
  std::string plain = groups[0];
  if (groups.size() > 1) {
    const int lead = ParseNumber<int>(plain).value_or(0);
    if (lead == 0 || lead <= -1000 || lead >= 1000) return std::nullopt;
  }
  for (const std::string& group : std::span(groups).subspan(1)) {
    if (group.size() != 3 || !ParseNumber<uint32_t>(group)) return std::nullopt;
    plain += group;
  }
  if (mark_at < text.size())
    absl::StrAppend(&plain, ".", text.substr(mark_at + 1));
  return ParseNumber<double>(plain);
}

// The fast path for most numbers: a point that cannot be a thousands separator.
std::optional<double> ParsePlainDecimal(std::string_view cell) {
  const size_t point = cell.find('.');
  if (point == std::string_view::npos || cell.size() - point == 4)
    return std::nullopt;
  return ParseNumber<double>(cell);
}

}  // namespace

absl::Status ForEachRow(std::string_view text, char separator,
                        const RowVisitor& visit) {
  constexpr size_t kChunk = 1 << 16;
  csv_parser parser;
  csv_init(&parser, CSV_REPALL_NL);
  const absl::Cleanup free_parser = [&] { csv_free(&parser); };
  csv_set_delim(&parser, separator);
  csv_set_blk_size(&parser, kChunk);
  RowCollector rows{visit};
  for (size_t at = 0; at < text.size() && rows.status.ok(); at += kChunk) {
    const std::string_view chunk = text.substr(at, kChunk);
    if (csv_parse(&parser, chunk.data(), chunk.size(), &RowCollector::AddCell,
                  &RowCollector::EndRow, &rows) != chunk.size()) {
      rows.Fail(InvalidArgument(csv_strerror(csv_error(&parser))));
    }
  }
  // A quote inside a cell is harmless, but an unclosed one consumes later rows.
  csv_set_opts(&parser, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
  if (rows.status.ok() && csv_fini(&parser, &RowCollector::AddCell,
                                   &RowCollector::EndRow, &rows) != 0) {
    rows.Fail(InvalidArgument("a quotation mark is never closed"));
  }
  return rows.status;
}

void TableNumbers::ObserveNumber(std::string_view cell) {
  // Digits with one point are no evidence of a decimal comma.
  const auto is_digit = [](char c) { return absl::ascii_isdigit(c); };
  const auto mark = std::find_if_not(cell.begin(), cell.end(), is_digit);
  if (mark == cell.end() || (seen_decimal_point_ && *mark == '.' &&
                             std::all_of(mark + 1, cell.end(), is_digit))) {
    return;
  }
  if (cell.find_first_of(".,") == std::string_view::npos) return;
  if (ParsePlainDecimal(cell)) {
    seen_decimal_point_ = true;
    return;
  }
  const bool with_point = ParseWithMark(cell, '.').has_value();
  const bool with_comma = ParseWithMark(cell, ',').has_value();
  seen_decimal_point_ |= with_point && !with_comma;
  seen_decimal_comma_ |= with_comma && !with_point;
}

double TableNumbers::Estimate(std::string_view cell) {
  if (cell.empty()) return 0;
  if (const auto number = ParseNumber<double>(cell)) return *number;
  if (const auto number = ParseWithMark(cell, ',')) return *number;
  return ParseWithMark(cell, '.').value_or(0);
}

absl::StatusOr<double> TableNumbers::Parse(std::string_view cell) const {
  if (const auto whole = ParseNumber<int64_t>(cell)) return *whole;
  if (const auto plain = seen_decimal_point_ && !seen_decimal_comma_
                             ? ParseNumber<double>(cell)
                             : ParsePlainDecimal(cell)) {
    return *plain;
  }
  const std::optional<double> with_point = ParseWithMark(cell, '.');
  const std::optional<double> with_comma = ParseWithMark(cell, ',');
  if (!with_point && !with_comma) {
    return InvalidArgument(QuoteText(cell), " is not a number");
  }
  if (!with_comma || with_point == with_comma) return *with_point;
  if (!with_point) return *with_comma;
  if (seen_decimal_point_ != seen_decimal_comma_) {
    return seen_decimal_point_ ? *with_point : *with_comma;
  }
  // Locales with a decimal comma separate with semicolons.
  const char usual_mark = separator_ == ';' ? ',' : '.';
  if (!seen_decimal_point_ && cell.find(usual_mark) != std::string_view::npos) {
    return usual_mark == '.' ? *with_point : *with_comma;
  }
  return InvalidArgument(
      QuoteText(cell), " could be ", *with_point, " or ", *with_comma,
      "; write it without a thousands separator, or with other than "
      "three decimals");
}

}  // namespace replan

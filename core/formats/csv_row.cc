#include "core/formats/csv_row.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/formats/file_limits.h"
#include "core/formats/lines.h"

namespace replan {
namespace {

// Values of an access column, from OpenStreetMap and from common use.
constexpr char kOpenAccessValues[] =
    "open active enabled available ok normal operational existing inservice "
    "allowed public permissive designated";
constexpr char kClosedAccessValues[] =
    "closed locked blocked disabled inactive unavailable forbidden prohibited "
    "restricted none outofservice maintenance construction planned proposed "
    "private permit customers delivery destination emergency";

std::optional<bool> ParseCsvFlag(std::string_view text) {
  return EqualsIgnoringCase(text, "x") ? std::optional(true) : ParseFlag(text);
}

// Splits "12 ft" into the number's text and the scale of its unit. Any other
// text is returned whole.
std::pair<std::string_view, std::optional<double>> SplitUnitSuffix(
    CsvLayout::Column column, std::string_view text) {
  if (text.empty() || absl::ascii_isdigit(text.back())) return {text, {}};
  const size_t end = text.find_last_of("0123456789") + 1;
  const std::optional<double> scale =
      FindUnitScale(CsvLayout::GetQuantity(column), text.substr(end));
  return {scale && end > 0 ? text.substr(0, end) : text, scale};
}

std::optional<CsvRow::Travel> ParseDirectionWord(std::string_view text) {
  if (text == "-1") return CsvRow::Travel::kReverse;
  const std::string word = NormalizeName(text);
  if (ContainsWord("forward forwards oneway unidirectional ft", word)) {
    return CsvRow::Travel::kForward;
  }
  if (ContainsWord("reverse reversed backward backwards tf", word)) {
    return CsvRow::Travel::kReverse;
  }
  if (ContainsWord("both bothways twoway bidirectional", word)) {
    return CsvRow::Travel::kBoth;
  }
  return std::nullopt;
}

}  // namespace

std::string_view CsvRow::GetNumberText(Column column) const {
  return SplitUnitSuffix(column, GetText(column)).first;
}

absl::StatusOr<double> CsvRow::ParseQuantity(Column column,
                                             std::string_view text) const {
  const auto [digits, scale] = SplitUnitSuffix(column, text);
  const absl::StatusOr<double> number = numbers_.Parse(digits);
  if (!number.ok())
    return AddErrorContext(number.status(), CsvLayout::GetColumnName(column));
  return *number * scale.value_or(layout_.scales[column].value_or(1));
}

absl::StatusOr<std::optional<double>> CsvRow::ReadNumber(Column column) const {
  if (GetText(column).empty()) return std::nullopt;
  REPLAN_ASSIGN_OR_RETURN(const double number,
                          ParseQuantity(column, GetText(column)));
  return number;
}

absl::StatusOr<std::optional<double>> CsvRow::ReadSpeedLimit() const {
  const std::string_view text = GetText(CsvLayout::kSpeedLimit);
  if (EqualsIgnoringCase(text, "none")) return std::nullopt;
  if (!text.starts_with('[')) return ReadNumber(CsvLayout::kSpeedLimit);
  std::optional<double> lowest;
  REPLAN_ASSIGN_OR_RETURN(const auto items, SplitCsvList(text));
  for (const std::string_view item : items) {
    REPLAN_ASSIGN_OR_RETURN(const double limit,
                            ParseQuantity(CsvLayout::kSpeedLimit, item));
    lowest = std::min(limit, lowest.value_or(limit));
  }
  return lowest;
}

absl::StatusOr<bool> CsvRow::ReadFlag(Column column) const {
  const std::string_view text = GetText(column);
  if (text.empty()) return false;
  if (const std::optional<bool> flag = ParseCsvFlag(text)) return *flag;
  return InvalidArgument(CsvLayout::GetColumnName(column), ": ",
                         QuoteText(text), " is not yes or no");
}

absl::StatusOr<CsvRow::Travel> CsvRow::ReadTravel() const {
  Travel travel = Travel::kUnstated;
  Column stating_column = CsvLayout::kOneWay;
  for (const Column column :
       {CsvLayout::kOneWay, CsvLayout::kTwoWay, CsvLayout::kDirection}) {
    const std::string_view text = GetText(column);
    if (text.empty()) continue;
    std::optional<Travel> stated;
    if (column != CsvLayout::kDirection) {
      if (const std::optional<bool> flag = ParseCsvFlag(text)) {
        const bool two_way = *flag == (column == CsvLayout::kTwoWay);
        stated = two_way ? Travel::kBoth : Travel::kForward;
      }
    }
    if (!stated && column != CsvLayout::kTwoWay) {
      stated = ParseDirectionWord(text);
    }
    if (!stated) {
      return InvalidArgument(
          CsvLayout::GetColumnName(column), ": ", QuoteText(text), " is not ",
          column == CsvLayout::kDirection
              ? "forward, reverse or both; rename the column if it "
                "has another meaning"
              : "yes or no");
    }
    if (travel != Travel::kUnstated &&
        (travel == Travel::kBoth) != (stated == Travel::kBoth)) {
      return InvalidArgument(CsvLayout::GetColumnName(stating_column), " and ",
                             CsvLayout::GetColumnName(column),
                             " contradict each other");
    }
    // A flag that says "one-way" agrees with either direction.
    if (travel != Travel::kReverse) travel = *stated;
    stating_column = column;
  }
  return travel;
}

absl::StatusOr<bool> CsvRow::IsClosedBy(
    const CsvLayout::AccessColumn& column) const {
  bool closed = false;
  REPLAN_ASSIGN_OR_RETURN(const auto values,
                          SplitCsvList(GetCell(column.position)));
  for (const std::string_view value : values) {
    if (const std::optional<bool> flag = ParseCsvFlag(value);
        flag && column.closing_value) {
      closed |= *flag == *column.closing_value;
    } else if (const std::string word = NormalizeName(value);
               ContainsWord(kClosedAccessValues, word)) {
      closed = true;
    } else if (!ContainsWord(kOpenAccessValues, word)) {
      return InvalidArgument(
          MakePrintable(column.heading), ": ", QuoteText(value), " is not ",
          column.closing_value ? "yes, no, " : "",
          "open or closed; rename the column if it does not say "
          "whether the edge may be used");
    }
  }
  return closed;
}

std::string_view CsvRow::GetTotalLabel() const {
  if (!GetText(CsvLayout::kFrom).empty() && !GetText(CsvLayout::kTo).empty()) {
    return {};
  }
  for (const std::string_view cell : cells_) {
    if (ContainsWord(
            "total totals subtotal grandtotal sum summe gesamt average "
            "mean count",
            NormalizeName(cell.substr(0, cell.find_first_of("(["))))) {
      return cell;
    }
  }
  return {};
}

absl::StatusOr<std::vector<std::string_view>> SplitCsvList(
    std::string_view cell) {
  std::vector<std::string_view> items;
  if (cell.empty()) return items;
  const bool is_python_list = cell.starts_with("['") && cell.ends_with("']");
  for (const auto item : absl::StrSplit(
           ToAbsl(cell), absl::ByAnyChar(is_python_list ? ",;|[]'" : ",;|"),
           absl::SkipWhitespace())) {
    items.push_back(Trim(FromAbsl(item)));
    if (items.size() > limits::kCsvColumns) {
      return limits::MakeLimitError("the list", limits::kCsvColumns, " items");
    }
  }
  return items;
}

}  // namespace replan

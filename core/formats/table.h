#ifndef REPLAN_CORE_FORMATS_TABLE_H_
#define REPLAN_CORE_FORMATS_TABLE_H_

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace replan {

// Receives a row's cells, trimmed and without trailing empty cells.
using RowVisitor = std::function<absl::Status(std::span<const std::string>)>;

// Visits each non-empty row of CSV text, until the visitor returns an error. An
// error names the row as a spreadsheet numbers it.
absl::Status ForEachRow(std::string_view text, char separator,
                        const RowVisitor& visit);

// Parses the numbers of one table, which may have a decimal point or a decimal
// comma, and thousands separators. Whether "1,234" is 1.234 or 1234 is inferred
// from the table's other numbers, or else from its separator.
class TableNumbers {
 public:
  explicit TableNumbers(char separator) : separator_(separator) {}

  // Call for every number before parsing any.
  void ObserveNumber(std::string_view cell);
  absl::StatusOr<double> Parse(std::string_view cell) const;
  // For comparing cells before every number has been observed: a single point
  // or comma is a decimal mark. 0 if `cell` is not a number.
  static double Estimate(std::string_view cell);

 private:
  char separator_;
  bool seen_decimal_point_ = false;
  bool seen_decimal_comma_ = false;
};

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_TABLE_H_

#ifndef REPLAN_CORE_FORMATS_CSV_ROW_H_
#define REPLAN_CORE_FORMATS_CSV_ROW_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/formats/csv_layout.h"
#include "core/formats/table.h"

namespace replan {

// Interprets the cells of one row of an edge list. Its arguments must outlive
// it. An error names the column and the value.
class CsvRow {
 public:
  using Column = CsvLayout::Column;

  enum class Travel : uint8_t { kUnstated, kForward, kReverse, kBoth };

  CsvRow(std::span<const std::string> cells, const CsvLayout& layout,
         const TableNumbers& numbers)
      : cells_(cells), layout_(layout), numbers_(numbers) {}

  // Empty if the table or the row lacks the column.
  std::string_view GetText(Column column) const {
    return GetCell(layout_.positions[column].value_or(cells_.size()));
  }
  // The text of a numeric cell without its unit.
  std::string_view GetNumberText(Column column) const;

  // In SI units; unset if the cell is empty.
  absl::StatusOr<std::optional<double>> ReadNumber(Column column) const;
  // As ReadNumber. Of a list of limits, the lowest.
  absl::StatusOr<std::optional<double>> ReadSpeedLimit() const;
  absl::StatusOr<bool> ReadFlag(Column column) const;
  // Combines the columns one_way, two_way and direction.
  absl::StatusOr<Travel> ReadTravel() const;
  absl::StatusOr<bool> IsClosedBy(const CsvLayout::AccessColumn& column) const;

  // The label of a row of totals, such as "Total"; empty for any other row.
  std::string_view GetTotalLabel() const;

 private:
  std::string_view GetCell(size_t position) const {
    return position < cells_.size() ? cells_[position] : std::string_view();
  }
  absl::StatusOr<double> ParseQuantity(Column column,
                                       std::string_view text) const;

  std::span<const std::string> cells_;
  const CsvLayout& layout_;
  const TableNumbers& numbers_;
};

// The items of "a|b", or of "['a', 'b']" as Python writes a list.
absl::StatusOr<std::vector<std::string_view>> SplitCsvList(
    std::string_view cell);

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_CSV_ROW_H_

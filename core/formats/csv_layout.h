#ifndef REPLAN_CORE_FORMATS_CSV_LAYOUT_H_
#define REPLAN_CORE_FORMATS_CSV_LAYOUT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/formats/import_rules.h"
#include "core/formats/notes.h"
#include "core/formats/units.h"

namespace replan {

// The column positions and units of a CSV edge list.
struct CsvLayout {
  // Those from kCost on hold numbers.
  enum Column : uint8_t {
    kFrom,
    kTo,
    kId,
    kTwoWay,
    kOneWay,
    kDirection,
    kLocked,
    kVehicleTypes,
    kFromLevel,
    kToLevel,
    kCost,
    kReverseCost,
    kLength,
    kSpeedLimit,
    kDelay,
    kFromX,
    kFromY,
    kToX,
    kToY,
    kColumnCount,
  };

  // A column other than kLocked that can close an edge, such as "status".
  struct AccessColumn {
    size_t position = 0;
    std::string heading;
    // As GetClosingValue gives it; unset if yes and no have no clear meaning.
    std::optional<bool> closing_value;
  };

  // The column's name in the manual.
  static std::string GetColumnName(Column column);
  static Quantity GetQuantity(Column column);

  char separator = ',';
  // Titles, the header and a row of units, not counting empty rows.
  size_t rows_to_skip = 0;
  size_t width = 0;
  std::array<std::optional<size_t>, kColumnCount> positions;
  // The factor that converts a column to SI units, if the file states its unit.
  std::array<std::optional<double>, kColumnCount> scales;
  std::vector<AccessColumn> access_columns;
};

absl::StatusOr<CsvLayout> FindCsvLayout(std::string_view text,
                                        ImportRules rules, Notes& notes);

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_CSV_LAYOUT_H_

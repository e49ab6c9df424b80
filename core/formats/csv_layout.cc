#include "core/formats/csv_layout.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/formats/closure_flags.h"
#include "core/formats/lines.h"
#include "core/formats/table.h"

namespace replan {
namespace {

using CsvCells = std::vector<std::string>;

// The comma is last, since it may also be a decimal mark.
constexpr char kCsvSeparators[] = {'\t', ';', '|', ','};

struct CsvHeading {
  // Matched by their letters and digits alone.
  const char* names;
  Quantity quantity = Quantity::kNone;
};

// In the order of CsvLayout::Column.
constexpr CsvHeading kCsvHeadings[CsvLayout::kColumnCount] = {
    {"from fromnode fromid fromnodeid source sourceid sourcenode src start "
     "startid startnode startnodeid origin u"},
    {"to tonode toid tonodeid target targetid targetnode destination dest dst "
     "end endid endnode endnodeid v"},
    {"id edge edgeid"},
    {"two_way bidirectional bothways undirected"},
    {"one_way directed"},
    {"direction"},
    {"locked closed blocked"},
    {"vehicle_types vehicletype alloweduses"},
    {"from_level"},
    {"to_level"},
    {"cost costs weight"},
    {"reverse_cost costreverse rcost"},
    {"length distance dist lengthm distancem", Quantity::kLength},
    {"speed_limit maxspeed", Quantity::kSpeed},
    {"delay", Quantity::kTime},
    {"from_x x1", Quantity::kLength},
    {"from_y y1", Quantity::kLength},
    {"to_x x2", Quantity::kLength},
    {"to_y y2", Quantity::kLength},
};

// Columns that ImportRules::kVersion1 ignores.
constexpr char kCsvNamesAfterVersion1[] =
    "direction alloweduses reversecost costreverse rcost";

// "Length (km)" has the name "length" and the unit "(km)".
struct CsvHeadingParts {
  explicit CsvHeadingParts(std::string_view heading) {
    const size_t bracket =
        std::min(heading.find_first_of("(["), heading.size());
    name = NormalizeName(heading.substr(0, bracket));
    unit = heading.substr(bracket);
  }

  std::string name;
  std::string_view unit;
};

std::optional<CsvLayout::Column> FindCsvColumn(std::string_view name) {
  static const auto& columns = *[] {
    auto* by_name = new absl::flat_hash_map<std::string, CsvLayout::Column>;
    for (size_t i = 0; i < CsvLayout::kColumnCount; ++i) {
      for (const auto known : absl::StrSplit(kCsvHeadings[i].names, ' ')) {
        by_name->emplace(NormalizeName(FromAbsl(known)),
                         static_cast<CsvLayout::Column>(i));
      }
    }
    return by_name;
  }();
  const auto found = columns.find(ToAbsl(name));
  if (found == columns.end()) return std::nullopt;
  return found->second;
}

bool IsCsvHeader(const CsvCells& row, const TableNumbers& numbers) {
  bool from = false;
  bool to = false;
  for (const std::string& cell : row) {
    const auto column = FindCsvColumn(CsvHeadingParts(cell).name);
    from |= column == CsvLayout::kFrom;
    to |= column == CsvLayout::kTo;
  }
  // "start,end,5" is an edge.
  return from && to && !(row.size() == 3 && numbers.Parse(row[2]).ok());
}

class CsvHeaderReader {
 public:
  CsvHeaderReader(const CsvCells& header, CsvLayout& layout, Notes& notes)
      : header_(header), layout_(layout), notes_(notes) {}

  // `later_rows` are those that follow the header.
  absl::Status Read(std::span<const CsvCells> later_rows, ImportRules rules) {
    const bool current = rules == ImportRules::kCurrent;
    layout_.width = header_.size();
    std::vector<size_t> unknown_positions;
    for (size_t i = 0; i < header_.size(); ++i) {
      const CsvHeadingParts heading(header_[i]);
      const std::optional<Column> column = FindCsvColumn(heading.name);
      if (!column ||
          (!current && ContainsWord(kCsvNamesAfterVersion1, heading.name))) {
        unknown_positions.push_back(i);
        continue;
      }
      if (const std::optional<size_t> earlier = layout_.positions[*column]) {
        return InvalidArgument("the columns ", QuoteText(header_[*earlier]),
                               " and ", QuoteText(header_[i]), " both mean \"",
                               CsvLayout::GetColumnName(*column),
                               "\"; rename one");
      }
      layout_.positions[*column] = i;
      if (!current) continue;
      if (heading.name == "lengthm" || heading.name == "distancem") {
        layout_.scales[*column] = 1;
      }
      REPLAN_RETURN_IF_ERROR(SetUnit(*column, heading.unit));
    }
    for (const size_t i : unknown_positions) {
      if (header_[i].empty() || AddAccessColumn(i)) continue;
      if (current && AddColumnWithUnitSuffix(i)) continue;
      notes_.List("columns that are ignored", header_[i]);
    }
    if (!current) return absl::OkStatus();
    if (!later_rows.empty()) REPLAN_RETURN_IF_ERROR(ReadUnitRow(later_rows[0]));
    return ApplyFormatUnits();
  }

 private:
  using Column = CsvLayout::Column;

  absl::Status SetUnit(Column column, std::string_view unit) {
    if (unit.empty() || column < CsvLayout::kCost) return absl::OkStatus();
    const std::string heading = QuoteText(header_[*layout_.positions[column]]);
    const Quantity quantity = CsvLayout::GetQuantity(column);
    if (quantity == Quantity::kNone) {
      notes_.Add(absl::StrCat(
          "the column ", heading,
          " is not converted: route costs are in its unit, ", QuoteText(unit)));
      return absl::OkStatus();
    }
    const std::optional<double> scale = FindUnitScale(quantity, unit);
    if (!scale) {
      return InvalidArgument("the column ", heading, " has the unknown unit ",
                             QuoteText(unit), "; use ", ListUnits(quantity));
    }
    if (layout_.scales[column].value_or(*scale) != *scale) {
      return InvalidArgument("the column ", heading, " has a second unit, ",
                             QuoteText(unit));
    }
    layout_.scales[column] = scale;
    return absl::OkStatus();
  }

  bool AddAccessColumn(size_t position) {
    const std::string name = CsvHeadingParts(header_[position]).name;
    const std::optional<bool> closing_value =
        name == "access" ? std::optional(false) : GetClosingValue(name);
    if (!closing_value && name != "status") return false;
    layout_.access_columns.push_back(
        {position, header_[position], closing_value});
    return true;
  }

  // Reads a heading such as "length_ft", unless another has its meaning.
  bool AddColumnWithUnitSuffix(size_t position) {
    constexpr size_t kMaxNameBytes = 16;
    const std::string& heading = header_[position];
    for (size_t i = 1; i < std::min(heading.size(), kMaxNameBytes); ++i) {
      const auto column = FindCsvColumn(NormalizeName(heading.substr(0, i)));
      if (!column || layout_.positions[*column]) continue;
      if (const std::optional<double> scale = FindUnitScale(
              CsvLayout::GetQuantity(*column), heading.substr(i))) {
        layout_.positions[*column] = position;
        layout_.scales[*column] = scale;
        return true;
      }
    }
    return false;
  }

  // A row of units has no node ids, and has text without digits where an
  // edge has a number.
  absl::Status ReadUnitRow(const CsvCells& row) {
    const auto get_cell = [&](int column) -> std::string_view {
      const size_t position = layout_.positions[column].value_or(row.size());
      return position < row.size() ? row[position] : std::string_view();
    };
    bool has_unit = false;
    for (int column = CsvLayout::kCost; column < CsvLayout::kColumnCount;
         ++column) {
      if (std::ranges::any_of(get_cell(column), absl::ascii_isdigit)) {
        return absl::OkStatus();
      }
      has_unit |= !get_cell(column).empty();
    }
    const auto is_blank = [&](Column column) {
      return get_cell(column).find_first_not_of("-/()[] ") ==
             std::string_view::npos;
    };
    if (!has_unit || !is_blank(CsvLayout::kTo)) return absl::OkStatus();
    if (!is_blank(CsvLayout::kFrom) &&
        !ContainsWord("unit units",
                      NormalizeName(get_cell(CsvLayout::kFrom)))) {
      return absl::OkStatus();
    }
    for (int i = CsvLayout::kCost; i < CsvLayout::kColumnCount; ++i) {
      const auto column = static_cast<Column>(i);
      if (is_blank(column)) continue;
      REPLAN_RETURN_IF_ERROR(SetUnit(column, get_cell(column)));
    }
    ++layout_.rows_to_skip;
    notes_.Add("the row below the header is read as units");
    return absl::OkStatus();
  }

  // For exports that the header identifies, and whose units are not SI.
  absl::Status ApplyFormatUnits() {
    const auto has_heading = [this](std::string_view name) {
      return std::ranges::any_of(header_, [name](const std::string& heading) {
        return NormalizeName(heading) == name;
      });
    };
    const auto lacks_unit = [this](Column column) {
      return layout_.positions[column] && !layout_.scales[column];
    };
    if (lacks_unit(CsvLayout::kLength) && has_heading("linkid") &&
        has_heading("fromnodeid")) {
      return InvalidArgument(
          "this is a GMNS link table, whose length unit is long_length in "
          "config.csv; state that unit in the header, as in \"length (mi)\"");
    }
    if (lacks_unit(CsvLayout::kSpeedLimit) &&
        (has_heading("osmid") || has_heading("highway"))) {
      notes_.Add("speed limits without a unit are km/h, as in OpenStreetMap");
      return SetUnit(CsvLayout::kSpeedLimit, "km/h");
    }
    return absl::OkStatus();
  }

  const CsvCells& header_;
  CsvLayout& layout_;
  Notes& notes_;
};

std::vector<CsvCells> ReadFirstCsvRows(std::string_view text, char separator) {
  constexpr size_t kRows = 50;
  constexpr size_t kBytes = 1 << 16;
  std::vector<CsvCells> rows;
  // Syntax errors are reported later, by the full parse.
  ForEachRow(text.substr(0, kBytes), separator, [&rows](auto cells) {
    rows.emplace_back(cells.begin(), cells.end());
    return rows.size() < kRows ? absl::OkStatus() : absl::CancelledError();
  }).IgnoreError();
  return rows;
}

void NoteTitleRows(std::span<const CsvCells> rows, Notes& notes) {
  for (const CsvCells& row : rows) {
    notes.Count("rows above the table are ignored",
                *std::ranges::find_if_not(row, &std::string::empty));
  }
}

}  // namespace

std::string CsvLayout::GetColumnName(Column column) {
  const std::string_view names = kCsvHeadings[column].names;
  return std::string(names.substr(0, names.find(' ')));
}

Quantity CsvLayout::GetQuantity(Column column) {
  return kCsvHeadings[column].quantity;
}

absl::StatusOr<CsvLayout> FindCsvLayout(std::string_view text,
                                        ImportRules rules, Notes& notes) {
  std::optional<CsvLayout> headerless_layout;
  std::vector<CsvCells> headerless_titles;
  for (const char separator : kCsvSeparators) {
    const TableNumbers numbers(separator);
    const std::vector<CsvCells> rows = ReadFirstCsvRows(text, separator);
    for (size_t i = 0; i < rows.size(); ++i) {
      if (!IsCsvHeader(rows[i], numbers)) continue;
      NoteTitleRows(std::span(rows).first(i), notes);
      CsvLayout layout{.separator = separator, .rows_to_skip = i + 1};
      REPLAN_RETURN_IF_ERROR(CsvHeaderReader(rows[i], layout, notes)
                                 .Read(std::span(rows).subspan(i + 1), rules));
      return layout;
    }
    const auto first = std::find_if(rows.begin(), rows.end(),
                                    [](auto& row) { return row.size() > 1; });
    if (!headerless_layout && first != rows.end() && first->size() == 3 &&
        numbers.Parse((*first)[2]).ok()) {
      headerless_titles.assign(rows.begin(), first);
      headerless_layout = {separator, headerless_titles.size(), 3};
    }
  }
  if (!headerless_layout) {
    return InvalidArgument(
        "no header was found; a CSV edge list needs the columns \"from\", "
        "\"to\" and \"cost\"");
  }
  headerless_layout->positions[CsvLayout::kFrom] = 0;
  headerless_layout->positions[CsvLayout::kTo] = 1;
  headerless_layout->positions[CsvLayout::kCost] = 2;
  NoteTitleRows(headerless_titles, notes);
  notes.Add(
      "there is no header, so the columns are taken as from, to and cost");
  return *std::move(headerless_layout);
}

}  // namespace replan

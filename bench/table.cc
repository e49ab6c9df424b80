#include "bench/table.h"

#include <algorithm>
#include <cmath>
#include <iostream>

#include "absl/strings/str_format.h"
#include "bench/measure.h"

namespace replan::bench {

std::string FormatNumber(double value) {
  if (std::isnan(value)) return "";
  if (value == 0) return "0";
  // 0.9996 rounds up to 1.00.
  const double magnitude = std::floor(std::log10(value / 0.9995));
  const int decimals = std::clamp(2 - static_cast<int>(magnitude), 0, 4);
  std::string text = absl::StrFormat("%.*f", decimals, value);
  if (decimals > 0) return text;
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

Table::Table(const std::string& caption, std::vector<Column> columns,
             size_t label_columns)
    : columns_(std::move(columns)), label_columns_(label_columns) {
  std::vector<std::string> headings;
  std::vector<std::string> rules;
  for (Column& column : columns_) {
    column.width = std::max(column.width, column.heading.size());
    headings.push_back(column.heading);
    rules.emplace_back(column.width, '-');
    if (rules.size() > label_columns_) rules.back().back() = ':';
  }
  std::cout << '\n' << caption << "\n\n";
  PrintRow(std::move(headings));
  PrintRow(std::move(rules));
}

void Table::PrintRow(std::vector<std::string> cells) const {
  cells.resize(columns_.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    const int width = static_cast<int>(columns_[i].width);
    std::cout << absl::StrFormat("| %*s ", i < label_columns_ ? -width : width,
                                 cells[i]);
  }
  std::cout << "|\n" << std::flush;
}

void SizeTable::Time(const std::string& operation,
                     const std::function<void()>& work, int runs) {
  Samples times;
  for (int run = 0; run < runs; ++run) times.Add(MeasureMicros(work));
  Add(operation, times.Percentile(50));
}

void SizeTable::Add(const std::string& operation, double micros) {
  auto row = std::ranges::find_if(
      rows_, [&](const auto& cells) { return cells[0] == operation; });
  if (row == rows_.end()) row = rows_.insert(row, {operation});
  row->resize(sizes_.size() + 1);
  row->back() = FormatNumber(micros / 1000);
}

void SizeTable::Print(const std::string& caption) const {
  std::vector<Table::Column> columns = {{"Milliseconds", 52}};
  for (const std::string& size : sizes_) columns.emplace_back(size, 10);
  const Table table(caption, std::move(columns));
  for (const auto& row : rows_) table.PrintRow(row);
}

}  // namespace replan::bench

#ifndef REPLAN_BENCH_TABLE_H_
#define REPLAN_BENCH_TABLE_H_

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace replan::bench {

// At least three significant digits, with commas; empty for NaN.
std::string FormatNumber(double value);

// Prints a Markdown table as its rows arrive. The first `label_columns` are
// aligned left and the others right.
class Table {
 public:
  struct Column {
    Column(const char* text) : heading(text) {}  // NOLINT(*explicit*)
    Column(std::string text, size_t min_width)
        : heading(std::move(text)), width(min_width) {}
    std::string heading;
    size_t width = 8;
  };

  Table(const std::string& caption, std::vector<Column> columns,
        size_t label_columns = 1);
  // Missing cells are left empty.
  void PrintRow(std::vector<std::string> cells) const;

 private:
  std::vector<Column> columns_;
  size_t label_columns_;
};

// Times the same operations on inputs of several sizes, and prints a row for
// each operation and a column for each size.
class SizeTable {
 public:
  void StartSize(const std::string& name) { sizes_.push_back(name); }
  // Records the median of `runs`.
  void Time(const std::string& operation, const std::function<void()>& work,
            int runs = 1);
  void Add(const std::string& operation, double micros);
  void Print(const std::string& caption) const;

 private:
  std::vector<std::string> sizes_;
  // Each begins with its operation.
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace replan::bench

#endif  // REPLAN_BENCH_TABLE_H_

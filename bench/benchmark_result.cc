#include "bench/benchmark_result.h"

#include <fstream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "bench/measure.h"
#include "core/formats/import.h"

namespace replan::bench {

std::vector<BenchmarkResult> ReadResults(const std::filesystem::path& path) {
  const MapFile file = CheckOk(ReadFile(path));
  std::vector<BenchmarkResult> results;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(file.content, '\n')) {
    ++number;
    const std::vector<std::string> fields =
        absl::StrSplit(line.substr(0, line.find('#')), absl::ByAnyChar(" \t\r"),
                       absl::SkipEmpty());
    if (fields.empty()) continue;
    double value = 0;
    if (fields.size() != 4 || !absl::SimpleAtod(fields[3], &value) ||
        !(value >= 0)) {
      Fail(absl::StrCat(path.string(), ":", number,
                        ": expected WORK INPUT WHO NUMBER"));
    }
    results.push_back({fields[0], fields[1], fields[2], value});
  }
  return results;
}

void WriteResults(const std::vector<BenchmarkResult>& results,
                  const std::filesystem::path& path) {
  std::ofstream file(path);
  for (const BenchmarkResult& result : results) {
    file << result.benchmark << ' ' << result.input << ' '
         << result.implementation << ' ' << result.value << '\n';
  }
  if (!file.flush()) Fail("cannot write " + path.string());
}

}  // namespace replan::bench

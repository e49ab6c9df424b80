// Times the import of a map against a lower bound for any reader: decompressing
// the files and splitting them into lines.
//
//   import_bench USA-road-d.NY.gr.gz USA-road-d.NY.co.gz

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string_view>
#include <utility>
#include <vector>

#include "core/formats/file_limits.h"
#include "core/formats/gzip.h"
#include "core/formats/import.h"

namespace replan {
namespace {

// Makes a list of the lines or, which is less work still, only counts them.
size_t UnpackAndSplit(const std::vector<MapFile>& files, bool list) {
  size_t count = 0;
  for (const MapFile& file : files) {
    std::string unpacked;
    std::string_view text = file.content;
    if (IsGzip(text)) {
      text = unpacked = Gunzip(text, limits::kUnpackedBytes).value();
    }
    std::vector<std::string_view> lines;
    for (; !text.empty(); ++count) {
      const size_t end = std::min(text.find('\n'), text.size() - 1);
      if (list) lines.push_back(text.substr(0, end));
      text.remove_prefix(end + 1);
    }
  }
  return count;
}

template <typename Work>
double MeasureMillis(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const auto end = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::milli>(end - start).count();
}

absl::Status CompareImport(const std::vector<std::filesystem::path>& paths) {
  const absl::StatusOr<std::vector<MapFile>> files = ReadMapFiles(paths);
  if (!files.ok()) return files.status();
  constexpr int kRuns = 9;
  std::vector<double> imports;
  std::vector<double> splits;
  std::vector<double> counts;
  size_t lines = 0;
  for (int run = 0; run < kRuns; ++run) {
    absl::StatusOr<ImportedMap> imported;
    imports.push_back(MeasureMillis([&] { imported = ImportMap(*files); }));
    if (!imported.ok()) return imported.status();
    splits.push_back(
        MeasureMillis([&] { lines = UnpackAndSplit(*files, true); }));
    counts.push_back(
        MeasureMillis([&] { lines = UnpackAndSplit(*files, false); }));
  }
  const auto median = [](std::vector<double>& times) {
    std::ranges::sort(times);
    return times[kRuns / 2];
  };
  const double load = median(imports);
  std::printf("%zu lines, median of %d runs\n%-17s %7.1f ms\n", lines, kRuns,
              "import", load);
  for (const auto& [name, time] :
       {std::pair("unpack and split", median(splits)),
        std::pair("unpack and count", median(counts))}) {
    std::printf("%-17s %7.1f ms  import takes %.2f times as long\n", name, time,
                load / time);
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace replan

int main(int argc, char** argv) {
  const absl::Status status = replan::CompareImport({argv + 1, argv + argc});
  if (status.ok()) return 0;
  std::fprintf(stderr, "%s\nusage: import_bench MAPFILE...\n",
               std::string(status.message()).c_str());
  return 1;
}

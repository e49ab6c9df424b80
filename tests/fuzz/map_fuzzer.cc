// A libFuzzer target for the reader that the program's name ends with, such as
// fuzz-lif. With REPLAN_FUZZ_SEEDS set, it writes its seeds into that
// directory.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "core/base/text.h"
#include "core/formats/import.h"
#include "core/formats/inspect.h"
#include "core/formats/scenario.h"
#include "core/formats/trace.h"
#include "core/planner/live_map.h"
#include "tests/core/formats/encode.h"
#include "tests/core/formats/samples.h"

namespace replan::samples {
namespace {

struct FuzzedReader {
  std::string name;
  // The name that the input is given, and the files that go with it.
  std::string file;
  std::vector<std::string> seeds;
  std::vector<MapFile> companions;
};

std::vector<FuzzedReader> ListFuzzedReaders() {
  const MapFile yaml{"yard.yaml", kRosYaml};
  const MapFile image{"yard.pgm", kAsciiPgm};
  const std::string rows = MakeBytes({0, 1, 0, 1, 0, 1, 1, 0});
  const std::string palette =
      MakeBytes({0, 0, 0, 0, 255, 255, 255, 0, 9, 9, 9, 0});
  return {
      {"moving-ai", "a.map", {kMovingAi}},
      {"scenario", "a.scen", {kScenario}},
      {"trace", "a.trace", {kTrace}},
      {"ros", "a.yaml", {kRosYaml}, {image}},
      {"keepout",
       "keepout.yaml",
       {kRosYaml + std::string("mode: scale\n")},
       {yaml, image}},
      {"image",
       "yard.pgm",
       {kAsciiPgm, "P5 4 2 255\n" + rows, "P4 8 1\nx",
        Png{3, 2, 8, 0, false, rows}.Encode(),
        Png{3, 2, 8, 3, false, rows, palette, "x"}.Encode(),
        Bmp{3, 2, 8, rows, palette}.Encode(), Bmp{1, 2, 32, rows}.Encode()},
       {yaml}},
      {"lif", "a.json", {kLif}},
      {"geojson", "a.geojson", {kGeoJson}},
      {"opentcs", "a.xml", {kOpenTcs}},
      {"rmf", "a.yaml", {kRmf}},
      {"dimacs", "a.gr", {kDimacsGraph, Gzip(kDimacsGraph)}},
      {"dimacs-coordinates",
       "a.co",
       {kDimacsCoordinates},
       {{"a.gr", kDimacsGraph}}},
      {"csv",
       "a.csv",
       {kCsv,
        "Lanes\nfrom;to;x1;y1;x2;y2;delay;speed limit (m/s);vehicle types\n"
        "A;B;0;1,5;1.234;1 000;2;3;tug|fork\n"}},
  };
}

FuzzedReader& GetSelectedReader() {
  static FuzzedReader reader;
  return reader;
}

void Require(bool holds, const std::string& detail) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", MakePrintable(detail).c_str());
  std::abort();
}

void RequirePrintable(const std::string& text) {
  Require(MakePrintable(text, SIZE_MAX) == text, text);
}

absl::Status ReadFuzzed(const FuzzedReader& reader, const MapFile& input) {
  if (reader.name == "scenario") return ParseScenario(input).status();
  if (reader.name == "trace") return ParseTrace(input).status();
  std::vector<MapFile> files = reader.companions;
  files.push_back(input);
  const absl::StatusOr<ImportedMap> imported = ImportMap(files);
  if (!imported.ok()) return imported.status();
  for (const std::string& note : imported->notes) RequirePrintable(note);
  // A few bytes can declare millions of nodes, which would slow the search.
  if (imported->map->counts().node_count < 10'000) InspectMap(*imported->map);
  if (!imported->changes.empty()) {
    const absl::Status fits = LiveMap(imported->map).Check(imported->changes);
    Require(fits.ok(), fits.ToString());
  }
  return absl::OkStatus();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** argv) {
  const std::string program = std::filesystem::path(**argv).filename();
  FuzzedReader& chosen = GetSelectedReader();
  for (const FuzzedReader& reader : ListFuzzedReaders()) {
    if (program == "fuzz-" + reader.name) chosen = reader;
  }
  Require(!chosen.name.empty(), "no reader goes by the name " + program);
  if (const char* const directory = std::getenv("REPLAN_FUZZ_SEEDS")) {
    for (size_t i = 0; i < chosen.seeds.size(); ++i) {
      const absl::Status read =
          ReadFuzzed(chosen, {chosen.file, chosen.seeds[i]});
      Require(read.ok(), read.ToString());
      std::ofstream(directory + ("/seed-" + std::to_string(i)))
          << chosen.seeds[i];
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const FuzzedReader& reader = GetSelectedReader();
  const absl::Status status =
      ReadFuzzed(reader, {reader.file, {data, data + size}});
  RequirePrintable(std::string(status.message()));
  return 0;
}

}  // namespace replan::samples

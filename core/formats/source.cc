#include "core/formats/source.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/formats/file_limits.h"
#include "core/formats/gzip.h"
#include "core/formats/image.h"
#include "core/formats/lines.h"

namespace replan {
namespace {

using Format = Source::Format;

constexpr char kKnownFormats[] =
    "; Replan reads ROS map_server, Moving AI, VDMA LIF, openTCS, Nav2 route "
    "GeoJSON, Open-RMF, DIMACS and CSV maps";

bool HasExtension(const Source& source,
                  std::initializer_list<const char*> extensions) {
  return std::any_of(extensions.begin(), extensions.end(), [&](const char* e) {
    return absl::EndsWithIgnoreCase(source.name, e);
  });
}

// Format detection reads only this prefix of a file.
std::string_view GetContentPrefix(const Source& source) {
  return source.content.substr(0, size_t{1} << 16);
}

bool LooksLikeYaml(const Source& source) {
  if (HasExtension(source, {".yaml", ".yml"})) return true;
  for (Lines lines(GetContentPrefix(source)); lines.Next();) {
    for (const char* key : {"image:", "levels:"}) {
      if (absl::StartsWithIgnoreCase(ToAbsl(lines.rest()), key)) return true;
    }
  }
  return false;
}

std::optional<Format> DetectLineFormat(const Source& source) {
  for (Lines lines(GetContentPrefix(source)); lines.Next();) {
    const std::string first = absl::AsciiStrToLower(ToAbsl(lines.ReadWord()));
    const std::string second = absl::AsciiStrToLower(ToAbsl(lines.ReadWord()));
    if (first == "c") continue;
    const bool numbered = ParseNumber<uint32_t>(second).has_value();
    if (first == "type" && second.starts_with("octile")) {
      return Format::kMovingAi;
    }
    if ((first == "p" && second == "sp") || (first == "a" && numbered)) {
      return Format::kDimacsGraph;
    }
    if ((first == "p" && second == "aux") || (first == "v" && numbered)) {
      return Format::kDimacsCoordinates;
    }
    break;
  }
  if (HasExtension(source, {".map"})) return Format::kMovingAi;
  if (HasExtension(source, {".gr"})) return Format::kDimacsGraph;
  if (HasExtension(source, {".co"})) return Format::kDimacsCoordinates;
  return std::nullopt;
}

absl::StatusOr<Format> DetectDocumentFormat(absl::StatusOr<Document> parsed,
                                            Source& source) {
  REPLAN_ASSIGN_OR_RETURN(source.document, std::move(parsed));
  if (const Value root = source.document->root(); root.is_mapping()) {
    if (root.FindFirstOf({"layouts", "origins"}).given()) return Format::kLif;
    if (root["features"].given()) return Format::kGeoJson;
    if (root["levels"].given()) return Format::kRmf;
    if (root.FindFirstOf({"image", "resolution"}).given()) return Format::kRos;
  }
  return InvalidArgument(
      "it has none of the keys \"image\", \"layouts\", \"features\" and "
      "\"levels\"",
      kKnownFormats);
}

absl::StatusOr<Format> DetectFormat(Source& source) {
  const std::string_view start = Trim(GetContentPrefix(source));
  if (Trim(source.content).empty()) return InvalidArgument("the file is empty");
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    return InvalidArgument("the text is UTF-16; save it as UTF-8");
  }
  if (start.starts_with("PK\x03\x04")) {
    return InvalidArgument(
        "this is a ZIP archive or a workbook; unpack it, or save the sheet as "
        "CSV");
  }
  // A table's title or first node id can resemble any other format.
  if (HasExtension(source, {".csv", ".tsv"})) return Format::kCsv;
  if (IsImage(source.content) ||
      HasExtension(source, {".pgm", ".png", ".bmp", ".jpg", ".jpeg", ".tif",
                            ".tiff", ".gif"})) {
    return Format::kImage;
  }
  if (HasExtension(source, {".scen", ".trace"})) {
    return InvalidArgument("this is a list of trips, not a map");
  }
  if (start.starts_with('<')) return Format::kOpenTcs;
  if (const std::optional<Format> format = DetectLineFormat(source))
    return *format;
  if (LooksLikeYaml(source)) {
    return DetectDocumentFormat(Document::ParseYaml(source.content), source);
  }
  if (start.starts_with('{') || HasExtension(source, {"json"})) {
    return DetectDocumentFormat(Document::ParseJson(source.content), source);
  }
  if (start.find('\0') == std::string_view::npos &&
      start.find_first_of(",;\t|") != std::string_view::npos) {
    return Format::kCsv;
  }
  return InvalidArgument("the format is not recognised", kKnownFormats);
}

absl::Status OpenSource(const MapFile& file, size_t& bytes_left,
                        Source& source) {
  source.name = NormalizeSlashes(file.name);
  source.content = file.content;
  if (file.content.size() > bytes_left) return MakeUnpackedLimitError();
  if (IsGzip(file.content)) {
    REPLAN_ASSIGN_OR_RETURN(std::string text, Gunzip(file.content, bytes_left));
    source.unpacked = std::make_unique<const std::string>(std::move(text));
    source.content = *source.unpacked;
  }
  if (HasExtension(source, {".gz"})) source.name.resize(source.name.size() - 3);
  bytes_left -= source.content.size();
  source.content = StripByteOrderMark(source.content);
  REPLAN_ASSIGN_OR_RETURN(source.format, DetectFormat(source));
  return absl::OkStatus();
}

}  // namespace

absl::Status Source::AnnotateError(const absl::Status& status) const {
  return name.empty() ? status : AddErrorContext(status, MakePrintable(name));
}

absl::StatusOr<std::vector<Source>> OpenSources(
    std::span<const MapFile> files) {
  if (files.empty()) return InvalidArgument("no map file was given");
  if (files.size() > limits::kMapFiles) {
    return limits::MakeLimitError("the map", limits::kMapFiles, " files");
  }
  std::vector<Source> sources;
  size_t bytes_left = limits::kUnpackedBytes;
  for (const MapFile& file : files) {
    Source& source = sources.emplace_back();
    REPLAN_RETURN_IF_ERROR(
        source.AnnotateError(OpenSource(file, bytes_left, source)));
  }
  return sources;
}

std::string NormalizeSlashes(std::string_view path) {
  std::string result(path);
  std::replace(result.begin(), result.end(), '\\', '/');
  return result;
}

std::string_view GetBaseName(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace replan

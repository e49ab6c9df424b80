#include <array>
#include <cmath>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/formats/image.h"
#include "core/formats/lines.h"
#include "core/formats/readers.h"

namespace replan {
namespace {

constexpr uint8_t kRosOccupied = 100;
constexpr uint8_t kRosUnknown = 255;
// What map savers write for unmapped space.
constexpr uint8_t kUnmappedGrey = 205;

struct RosSettings {
  enum class Mode : uint8_t { kTrinary, kScale, kRaw };

  uint8_t GetOccupancy(int grey) const {
    if (mode == Mode::kRaw) return grey <= kRosOccupied ? grey : kRosUnknown;
    const double p = (negate ? grey : UINT8_MAX - grey) / double{UINT8_MAX};
    if (p >= occupied) return kRosOccupied;
    if (p <= free) return 0;
    if (mode == Mode::kTrinary) return kRosUnknown;
    return std::lrint(kRosOccupied * (p - free) / (occupied - free));
  }

  Mode mode = Mode::kTrinary;
  bool negate = false;
  double free = 0;
  double occupied = 0;
};

absl::StatusOr<double> ReadRosThreshold(Value value) {
  REPLAN_ASSIGN_OR_RETURN(const double threshold, value.GetNumber());
  if (threshold < 0 || threshold > 1) return value.Error("must be from 0 to 1");
  return threshold;
}

absl::StatusOr<RosSettings> ReadRosSettings(Value root, Notes& notes) {
  RosSettings settings;
  if (const Value mode = root["mode"]; mode.filled()) {
    REPLAN_ASSIGN_OR_RETURN(const std::string_view name, mode.GetText());
    if (EqualsIgnoringCase(name, "scale")) {
      settings.mode = RosSettings::Mode::kScale;
    } else if (EqualsIgnoringCase(name, "raw")) {
      settings.mode = RosSettings::Mode::kRaw;
    } else if (!EqualsIgnoringCase(name, "trinary")) {
      return mode.Error("must be trinary, scale or raw, but is " +
                        QuoteText(name));
    }
  }
  if (const absl::StatusOr<double> number = root["negate"].GetNumber();
      number.ok()) {
    settings.negate = *number != 0;
  } else {
    REPLAN_ASSIGN_OR_RETURN(settings.negate, root["negate"].GetFlag());
  }
  REPLAN_ASSIGN_OR_RETURN(settings.free, ReadRosThreshold(root["free_thresh"]));
  REPLAN_ASSIGN_OR_RETURN(settings.occupied,
                          ReadRosThreshold(root["occupied_thresh"]));
  if (settings.mode == RosSettings::Mode::kRaw) {
    if (settings.negate) notes.Add("negate is ignored in raw mode, as in Nav2");
  } else if (settings.free > settings.occupied) {
    notes.Add(
        "free_thresh is above occupied_thresh; cells that meet both are walls");
  }
  return settings;
}

absl::StatusOr<GridSpec> ReadRosFrame(Value root, Notes& notes) {
  GridSpec spec{.encoding = CellEncoding::kOccupancy};
  REPLAN_ASSIGN_OR_RETURN(spec.resolution, root["resolution"].GetNumber());
  if (spec.resolution <= 0) return root["resolution"].Error("must be positive");
  REPLAN_ASSIGN_OR_RETURN(const auto origin, root["origin"].GetItems());
  if (origin.size() != 3) return root["origin"].Error("must be [x, y, yaw]");
  REPLAN_ASSIGN_OR_RETURN(spec.origin.x, origin[0].GetNumber());
  REPLAN_ASSIGN_OR_RETURN(spec.origin.y, origin[1].GetNumber());
  // Savers write this for a map whose orientation was never set.
  if (absl::EndsWithIgnoreCase(ToAbsl(origin[2].text()), "nan")) {
    notes.Add("the origin's yaw is not a number, and is taken as 0");
    return spec;
  }
  REPLAN_ASSIGN_OR_RETURN(spec.yaw, origin[2].GetNumber());
  if (spec.yaw != 0) {
    notes.Add(absl::StrCat("the origin's yaw of ", spec.yaw,
                           " rad is applied; Nav2's costmap disregards it"));
  }
  return spec;
}

void FillRosCells(const GreyImage& image, const RosSettings& settings,
                  GridSpec& spec, Notes& notes) {
  std::array<uint8_t, UINT8_MAX + 1> occupancy;
  for (size_t grey = 0; grey < occupancy.size(); ++grey) {
    occupancy[grey] = settings.GetOccupancy(grey);
  }
  const bool unmapped_reads_as_free =
      settings.mode == RosSettings::Mode::kTrinary && !settings.negate &&
      occupancy[kUnmappedGrey] == 0;
  if (unmapped_reads_as_free) occupancy[kUnmappedGrey] = kRosUnknown;

  spec.width = image.width;
  spec.height = image.height;
  spec.cells.resize(image.pixels.size());
  size_t unmapped = 0;
  size_t transparent = 0;
  for (size_t y = 0; y < image.height; ++y) {
    const size_t row = (image.height - 1 - y) * image.width;
    for (size_t x = 0; x < image.width; ++x) {
      const auto [grey, opaque] = image.pixels[row + x];
      const bool counts = opaque || settings.mode == RosSettings::Mode::kRaw;
      spec.cells[y * image.width + x] = counts ? occupancy[grey] : kRosUnknown;
      unmapped += counts && grey == kUnmappedGrey;
      transparent += !counts;
    }
  }
  if (unmapped_reads_as_free && unmapped > 0) {
    notes.Add(absl::StrCat(
        unmapped, " cells of grey 205 are read as unknown, though free_thresh ",
        settings.free, " would make them free; allow_unknown crosses them"));
  }
  if (transparent > 0) {
    notes.Add(absl::StrCat(transparent,
                           " cells that are not opaque are read as unknown"));
  }
}

}  // namespace

absl::StatusOr<GridSpec> ReadRosMap(const Source& yaml, const Source& image,
                                    Notes& notes) {
  const Value root = yaml.document->root();
  REPLAN_ASSIGN_OR_RETURN(GridSpec spec,
                          yaml.AnnotateError(ReadRosFrame(root, notes)));
  REPLAN_ASSIGN_OR_RETURN(const RosSettings settings,
                          yaml.AnnotateError(ReadRosSettings(root, notes)));
  REPLAN_ASSIGN_OR_RETURN(const GreyImage decoded,
                          image.AnnotateError(DecodeImage(image.content)));
  FillRosCells(decoded, settings, spec, notes);
  return spec;
}

const Source* FindRosImage(const Source& yaml,
                           std::span<const Source> sources) {
  const auto normal = [](std::string_view directory, std::string_view name) {
    constexpr size_t kMaxPathBytes = 4096;
    return (std::filesystem::path(directory.substr(0, kMaxPathBytes)) /
            name.substr(0, kMaxPathBytes))
        .lexically_normal();
  };
  const std::string text =
      NormalizeSlashes(yaml.document->root()["image"].text());
  const std::string_view named = FromAbsl(absl::StripSuffix(text, ".gz"));
  const std::string_view base = GetBaseName(named);
  const std::string directory = yaml.name.substr(0, yaml.name.rfind('/') + 1);
  const auto similarity = [&](const Source& image) {
    const std::filesystem::path path = normal("", image.name);
    if (path == normal(directory, named)) return 4;
    if (path == normal(directory, base)) return 3;
    if (GetBaseName(image.name) == base) return 2;
    return EqualsIgnoringCase(GetBaseName(image.name), base) ? 1 : 0;
  };
  const Source* best = nullptr;
  int best_similarity = 0;
  for (const Source& source : sources) {
    if (source.format != Source::Format::kImage) continue;
    if (const int value = similarity(source); value > best_similarity) {
      best = &source;
      best_similarity = value;
    }
  }
  return best;
}

}  // namespace replan

#include "client/common/values.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/planner/catalog.h"

namespace replan::cli {
namespace {

// Returns the text after the prefix, if it starts with the prefix.
std::optional<std::string> StripPrefix(const char* prefix,
                                       const std::string& text) {
  if (!absl::StartsWithIgnoreCase(text, prefix)) return std::nullopt;
  return text.substr(std::string_view(prefix).size());
}

// Empty unless the text is a comma-separated list of numbers.
std::vector<double> ParseNumbers(const std::string& text) {
  std::vector<double> numbers;
  for (const absl::string_view piece : absl::StrSplit(text, ',')) {
    if (!absl::SimpleAtod(piece, &numbers.emplace_back()) ||
        !std::isfinite(numbers.back())) {
      return {};
    }
  }
  return numbers;
}

bool IsCellNumber(double number) {
  return number == std::trunc(number) &&
         std::abs(number) <= std::numeric_limits<int32_t>::max();
}

// Reads X,Y,X,Y...[@LEVEL]; no corners if the text is anything else.
Area ParsePoints(const std::string& text) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(text, absl::MaxSplits('@', 1));
  const std::vector<double> numbers = ParseNumbers(parts.first);
  Area area{.level = parts.second};
  for (size_t i = 0; numbers.size() % 2 == 0 && i < numbers.size(); i += 2) {
    area.corners.push_back({numbers[i], numbers[i + 1]});
  }
  return area;
}

std::string FormatPoints(const Area& area) {
  const auto append = [](std::string* out, Point point) {
    absl::StrAppendFormat(out, "%.12g,%.12g", point.x, point.y);
  };
  return absl::StrCat(absl::StrJoin(area.corners, ",", append),
                      area.level.empty() ? "" : "@", area.level);
}

absl::Status CheckUtf8(const std::string& text) {
  if (IsUtf8(text)) return absl::OkStatus();
  return InvalidArgument(QuoteText(text), " is not UTF-8");
}

}  // namespace

absl::Status ParseInto(const std::string& text, std::string& out) {
  out = text;
  return CheckUtf8(text);
}

absl::Status ParseInto(const std::string& text, double& out) {
  if (absl::SimpleAtod(text, &out) && std::isfinite(out)) {
    return absl::OkStatus();
  }
  return InvalidArgument(QuoteText(text), " is not a number");
}

absl::Status ParseInto(const std::string& text, absl::Duration& out) {
  // A unit is required: confusing seconds with milliseconds would go unnoticed.
  if (absl::ParseDuration(text, &out) && out >= absl::ZeroDuration() &&
      out <= absl::Hours(24 * 365)) {
    return absl::OkStatus();
  }
  return InvalidArgument(
      QuoteText(text),
      " is not a duration with a unit, such as 5ms, 30s or 2h, of "
      "up to a year");
}

absl::Status ParseInto(const std::string& text, std::chrono::nanoseconds& out) {
  absl::Duration duration;
  REPLAN_RETURN_IF_ERROR(ParseInto(text, duration));
  out = absl::ToChronoNanoseconds(duration);
  return absl::OkStatus();
}

absl::Status ParseInto(const std::string& text, Algorithm& out) {
  REPLAN_ASSIGN_OR_RETURN(out, ParseAlgorithm(text));
  return absl::OkStatus();
}

absl::Status ParseInto(const std::string& text, Heuristic& out) {
  REPLAN_ASSIGN_OR_RETURN(out, ParseHeuristic(text));
  return absl::OkStatus();
}

absl::Status ParseInto(const std::string& text, Moves& out) {
  const std::string name = absl::AsciiStrToLower(text);
  if (name == "eight" || name == "8") {
    out = Moves::kEight;
  } else if (name == "four" || name == "4") {
    out = Moves::kFour;
  } else if (name == "cut-corners") {
    out = Moves::kEightCuttingCorners;
  } else {
    return InvalidArgument(QuoteText(text),
                           " is not eight, four or cut-corners");
  }
  return absl::OkStatus();
}

absl::Status ParseInto(const std::string& text, Location& out) {
  REPLAN_RETURN_IF_ERROR(CheckUtf8(text));
  if (const auto node = StripPrefix("node:", text)) {
    out.place = NodeRef{*node};
  } else if (const auto station = StripPrefix("station:", text)) {
    out.place = StationRef{*station};
  } else if (const auto point = StripPrefix("point:", text)) {
    const Area points = ParsePoints(*point);
    if (points.corners.size() != 1) {
      return InvalidArgument(QuoteText(text),
                             " is not point:X,Y or point:X,Y@LEVEL");
    }
    out = {.place = points.corners[0], .level = points.level};
  } else if (const auto edge = StripPrefix("edge:", text)) {
    const size_t at = edge->rfind('@');
    EdgePosition position{edge->substr(0, at)};
    if (at == std::string::npos ||
        !ParseInto(edge->substr(at + 1), position.fraction).ok()) {
      return InvalidArgument(QuoteText(text), " is not edge:ID@FRACTION");
    }
    out.place = position;
  } else if (const auto numbers = ParseNumbers(text); numbers.size() < 2) {
    out.place = NodeRef{text};
  } else if (numbers.size() == 2 && !absl::StrContains(text, '.') &&
             std::ranges::all_of(numbers, IsCellNumber)) {
    out.place = Cell{static_cast<int32_t>(numbers[0]),
                     static_cast<int32_t>(numbers[1])};
  } else {
    return InvalidArgument(QuoteText(text),
                           " is not a cell X,Y; for metres, write point:X,Y");
  }
  return absl::OkStatus();
}

absl::Status ParseInto(const std::string& text, Step& out) {
  const std::vector<std::string> ends = absl::StrSplit(text, "..");
  if (ends.size() != 2)
    return InvalidArgument(QuoteText(text), " is not LOCATION..LOCATION");
  REPLAN_RETURN_IF_ERROR(ParseInto(ends[0], out.from));
  return ParseInto(ends[1], out.to);
}

absl::Status ParseInto(const std::string& text, Target& out) {
  REPLAN_RETURN_IF_ERROR(CheckUtf8(text));
  if (const auto edge = StripPrefix("edge:", text)) {
    out = EdgeRef{*edge};
  } else if (const auto node = StripPrefix("node:", text)) {
    out = NodeRef{*node};
  } else if (const auto station = StripPrefix("station:", text)) {
    out = StationRef{*station};
  } else if (const auto step = StripPrefix("step:", text)) {
    return ParseInto(*step, out.emplace<Step>());
  } else if (const auto area = StripPrefix("area:", text)) {
    if (out.emplace<Area>(ParsePoints(*area)).corners.size() < 3) {
      return InvalidArgument(QuoteText(text),
                             " needs three or more corners X,Y");
    }
  } else {
    std::vector<double> numbers = ParseNumbers(text);
    if (numbers.size() == 2) numbers.resize(4, 1);
    if (numbers.size() != 4 || absl::StrContains(text, '.') ||
        !std::ranges::all_of(numbers, IsCellNumber) || numbers[2] < 1 ||
        numbers[3] < 1) {
      return InvalidArgument(
          QuoteText(text),
          " is not cells X,Y or X,Y,WIDTH,HEIGHT, nor does it start "
          "with area:, edge:, node:, station: or step:");
    }
    out = CellRect{
        static_cast<int32_t>(numbers[0]), static_cast<int32_t>(numbers[1]),
        static_cast<uint32_t>(numbers[2]), static_cast<uint32_t>(numbers[3])};
  }
  return absl::OkStatus();
}

std::string FormatLocation(const Location& location) {
  const auto* place = &location.place;
  if (const auto* cell = std::get_if<Cell>(place)) {
    return absl::StrCat(cell->x, ",", cell->y);
  }
  if (const auto* point = std::get_if<Point>(place)) {
    return "point:" + FormatPoints({{*point}, location.level});
  }
  if (const auto* node = std::get_if<NodeRef>(place)) {
    const bool plain = node->id.find_first_of(",:") == std::string::npos;
    return plain ? node->id : "node:" + node->id;
  }
  if (const auto* station = std::get_if<StationRef>(place)) {
    return "station:" + station->id;
  }
  if (const auto* along = std::get_if<EdgePosition>(place)) {
    return absl::StrCat("edge:", along->edge, "@", along->fraction);
  }
  return "";
}

std::string FormatTarget(const Target& target) {
  if (const auto* rect = std::get_if<CellRect>(&target)) {
    return absl::StrCat(rect->x, ",", rect->y, ",", rect->width, ",",
                        rect->height);
  }
  if (const auto* area = std::get_if<Area>(&target)) {
    return "area:" + FormatPoints(*area);
  }
  if (const auto* edge = std::get_if<EdgeRef>(&target)) {
    return "edge:" + edge->id;
  }
  if (const auto* node = std::get_if<NodeRef>(&target)) {
    return "node:" + node->id;
  }
  if (const auto* station = std::get_if<StationRef>(&target)) {
    return FormatLocation({*station});
  }
  if (const auto* step = std::get_if<Step>(&target)) {
    return absl::StrCat("step:", FormatLocation(step->from), "..",
                        FormatLocation(step->to));
  }
  return "";
}

}  // namespace replan::cli

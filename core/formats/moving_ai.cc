#include <algorithm>
#include <array>
#include <span>

#include "core/formats/image.h"
#include "core/formats/lines.h"
#include "core/formats/readers.h"

namespace replan {
namespace {

constexpr char kNoTerrain = '?';

// For each character, its cell in CellEncoding::kCost.
constexpr std::array<char, 256> kTerrainCosts = [] {
  std::array<char, 256> costs{};
  costs.fill(kNoTerrain);
  for (const uint8_t floor : std::string_view(".GgSsEe")) costs[floor] = 1;
  for (const uint8_t wall : std::string_view("@OoTtWw")) costs[wall] = 0;
  return costs;
}();

absl::Status ReadMovingAiHeader(Lines& lines, GridSpec& spec) {
  while (lines.Next()) {
    const std::string_view key = lines.ReadWord();
    if (EqualsIgnoringCase(key, "map")) {
      if (spec.width == 0 || spec.height == 0) {
        return lines.Error("a positive height and width must come first");
      }
      return CheckGridSize(spec.width, spec.height);
    }
    if (EqualsIgnoringCase(key, "height")) {
      REPLAN_RETURN_IF_ERROR(lines.Read("height ROWS", spec.height));
    } else if (EqualsIgnoringCase(key, "width")) {
      REPLAN_RETURN_IF_ERROR(lines.Read("width COLUMNS", spec.width));
    } else if (!EqualsIgnoringCase(key, "type")) {
      return lines.Error("expected type, height, width or map, but found ",
                         QuoteText(key));
    } else if (!EqualsIgnoringCase(lines.rest(), "octile")) {
      return lines.MakeFormatError("type octile");
    }
  }
  return InvalidArgument("the line \"map\" is missing");
}

}  // namespace

absl::StatusOr<GridSpec> ReadMovingAi(std::string_view text, Notes& notes) {
  Lines lines(text);
  GridSpec spec{.encoding = CellEncoding::kCost};
  REPLAN_RETURN_IF_ERROR(ReadMovingAiHeader(lines, spec));
  size_t water = 0;
  for (uint32_t y = 0; y < spec.height; ++y) {
    if (!lines.Next()) {
      return InvalidArgument("the file ends after ", y, " of ", spec.height,
                             " rows");
    }
    const std::string_view row = lines.rest();
    if (row.size() != spec.width) {
      return lines.Error("the row has ", row.size(),
                         " cells, but the width is ", spec.width);
    }
    spec.cells.append(row);
    const std::span cells = std::span(spec.cells).last(row.size());
    std::ranges::transform(cells, cells.begin(), [](uint8_t terrain) {
      return kTerrainCosts[terrain];
    });
    if (const size_t x =
            spec.cells.find(kNoTerrain, spec.cells.size() - row.size());
        x != std::string::npos) {
      return lines.Error("column ", x % spec.width + 1, ": unknown terrain ",
                         QuoteText(row.substr(x % spec.width, 1)));
    }
    water +=
        std::ranges::count_if(row, [](char c) { return c == 'W' || c == 'w'; });
  }
  if (lines.Next()) {
    return lines.Error("there are more rows than the height of ", spec.height);
  }
  if (water > 0) {
    notes.Add(absl::StrCat(water,
                           " cells of water (W) are read as walls, so no route "
                           "runs from water to water"));
  }
  return spec;
}

}  // namespace replan

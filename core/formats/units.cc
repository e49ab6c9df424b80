#include "core/formats/units.h"

#include <string>

#include "core/formats/lines.h"

namespace replan {
namespace {

struct UnitDefinition {
  Quantity quantity;
  // Separated by spaces, in the form that NormalizeName gives.
  std::string_view names;
  double scale;
};

constexpr double kMetresPerFoot = 0.3048;
constexpr double kMetresPerMile = 5280 * kMetresPerFoot;

constexpr UnitDefinition kUnitDefinitions[] = {
    {Quantity::kLength, "m metre metres meter meters", 1},
    {Quantity::kLength, "mm millimetre millimetres millimeter millimeters",
     1e-3},
    {Quantity::kLength, "cm centimetre centimetres centimeter centimeters",
     1e-2},
    {Quantity::kLength, "km kilometre kilometres kilometer kilometers", 1e3},
    {Quantity::kLength, "in inch inches", kMetresPerFoot / 12},
    {Quantity::kLength, "ft foot feet", kMetresPerFoot},
    {Quantity::kLength, "yd yds yard yards", 3 * kMetresPerFoot},
    {Quantity::kLength, "mi mile miles", kMetresPerMile},
    {Quantity::kSpeed, "ms mps msec", 1},
    {Quantity::kSpeed, "kmh kph kmph kmhr", 1e3 / 3600},
    {Quantity::kSpeed, "mph mih", kMetresPerMile / 3600},
    {Quantity::kSpeed, "mms", 1e-3},
    {Quantity::kSpeed, "cms", 1e-2},
    {Quantity::kSpeed, "mmin", 1.0 / 60},
    {Quantity::kSpeed, "fts fps", kMetresPerFoot},
    {Quantity::kSpeed, "ftmin fpm", kMetresPerFoot / 60},
    {Quantity::kTime, "s sec secs second seconds", 1},
    {Quantity::kTime, "ms msec millisecond milliseconds", 1e-3},
    {Quantity::kTime, "min mins minute minutes", 60},
    {Quantity::kTime, "h hr hour hours", 3600},
};

}  // namespace

std::optional<double> FindUnitScale(Quantity quantity, std::string_view unit) {
  // NormalizeName would reduce these to "m".
  for (const char* micro_sign : {"\u00B5", "\u03BC"}) {
    if (unit.find(micro_sign) != std::string_view::npos) return std::nullopt;
  }
  const std::string name = NormalizeName(unit);
  for (const UnitDefinition& definition : kUnitDefinitions) {
    if (definition.quantity != quantity) continue;
    if (ContainsWord(definition.names, name) ||
        (name.starts_with("in") &&
         ContainsWord(definition.names, name.substr(2)))) {
      return definition.scale;
    }
  }
  return std::nullopt;
}

const char* ListUnits(Quantity quantity) {
  if (quantity == Quantity::kLength) return "m, mm, cm, km, in, ft, yd or mi";
  if (quantity == Quantity::kTime) return "s, ms, min or h";
  return "m/s, mm/s, cm/s, m/min, km/h, ft/s, ft/min or mph";
}

}  // namespace replan

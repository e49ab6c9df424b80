#ifndef REPLAN_CORE_FORMATS_UNITS_H_
#define REPLAN_CORE_FORMATS_UNITS_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace replan {

enum class Quantity : uint8_t { kNone, kLength, kSpeed, kTime };

// The factor that converts `unit` to metres, metres per second or seconds.
// Letter case, punctuation and a leading "in" are ignored: "km/h", "(in KMH)".
std::optional<double> FindUnitScale(Quantity quantity, std::string_view unit);

// The common units of `quantity`, for an error message.
const char* ListUnits(Quantity quantity);

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_UNITS_H_

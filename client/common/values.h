#ifndef REPLAN_CLIENT_COMMON_VALUES_H_
#define REPLAN_CLIENT_COMMON_VALUES_H_

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/time/time.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/map/grid_spec.h"
#include "core/model/change.h"
#include "core/model/options.h"

// Parses and formats the values of the command line and its output.
namespace replan::cli {

inline constexpr char kLocationHelp[] =
    "A LOCATION is a cell X,Y, or point:X,Y[@LEVEL] in metres, or on a graph\n"
    "ID, node:ID, station:ID or edge:ID@FRACTION.\n";
inline constexpr char kTargetHelp[] =
    "A TARGET is cells X,Y[,WIDTH,HEIGHT], or area:X,Y,X,Y,X,Y...[@LEVEL] in\n"
    "metres, or edge:ID, node:ID, station:ID (as a goal or via point) or\n"
    "step:LOCATION..LOCATION (one direction).\n";

absl::Status ParseInto(const std::string& text, std::string& out);
absl::Status ParseInto(const std::string& text, double& out);
absl::Status ParseInto(const std::string& text, absl::Duration& out);
absl::Status ParseInto(const std::string& text, std::chrono::nanoseconds& out);
absl::Status ParseInto(const std::string& text, Algorithm& out);
absl::Status ParseInto(const std::string& text, Heuristic& out);
absl::Status ParseInto(const std::string& text, Moves& out);
absl::Status ParseInto(const std::string& text, Location& out);
absl::Status ParseInto(const std::string& text, Step& out);
absl::Status ParseInto(const std::string& text, Target& out);

template <std::unsigned_integral Number>
absl::Status ParseInto(const std::string& text, Number& out) {
  if (absl::SimpleAtoi(text, &out)) return absl::OkStatus();
  return InvalidArgument(QuoteText(text), " is not a whole number from 0 to ",
                         std::numeric_limits<Number>::max());
}

template <typename Value>
absl::Status ParseInto(const std::string& text, std::optional<Value>& out) {
  return ParseInto(text, out.emplace());
}

// Appends.
template <typename Value>
absl::Status ParseInto(const std::string& text, std::vector<Value>& out) {
  return ParseInto(text, out.emplace_back());
}

// ParseInto reads these back.
std::string FormatLocation(const Location& location);
std::string FormatTarget(const Target& target);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_COMMON_VALUES_H_

#ifndef REPLAN_CLIENT_COMMON_OUTPUT_H_
#define REPLAN_CLIENT_COMMON_OUTPUT_H_

#include <chrono>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

// Everything printed here has its control characters escaped, so that names
// from a map or a server cannot inject terminal escape sequences.
namespace replan::cli {

using Json = nlohmann::ordered_json;
using Row = std::vector<std::string>;

void PrintLine(const std::string& text);
// To standard error.
void PrintNote(const std::string& text);
void PrintError(const absl::Status& error, bool as_json);

// On one line. Messages follow protobuf's JSON mapping, with the field names of
// the .proto files.
void PrintJson(const google::protobuf::Message& message);
void PrintReport(const Json& json);

// `alignment` has 'l' or 'r' per column; its last applies to further columns.
void PrintTable(const std::vector<Row>& rows,
                const std::string& alignment = "l");

// "12,345"
std::string FormatCount(uint64_t count);
// "1 node", "2 nodes"
std::string FormatCount(uint64_t count, const std::string& noun);
std::string FormatCellCounts(uint64_t free, uint64_t blocked, uint64_t unknown);
// To three decimals, or four digits if that is more.
std::string FormatNumber(double number);
// "-" if unset.
std::string FormatNumber(std::optional<double> number);
// "36.1 us", "1.25 s"
std::string FormatElapsedTime(std::chrono::nanoseconds time);

// For JSON.
double ToMicroseconds(std::chrono::nanoseconds time);
Json NumberOrNull(std::optional<double> number);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_COMMON_OUTPUT_H_

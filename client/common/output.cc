#include "client/common/output.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/text.h"

namespace replan::cli {
namespace {

bool IsContinuation(char byte) { return (byte & 0xC0) == 0x80; }

std::string EscapeText(std::string_view text) {
  return MakePrintable(text, SIZE_MAX);
}

std::string FormatJsonLine(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
}

size_t CountCharacters(const std::string& utf8) {
  return utf8.size() - std::ranges::count_if(utf8, IsContinuation);
}

}  // namespace

void PrintLine(const std::string& text) {
  std::cout << EscapeText(text) + "\n" << std::flush;
}

void PrintNote(const std::string& text) {
  std::cerr << EscapeText(text) + "\n";
}

void PrintError(const absl::Status& error, bool as_json) {
  const std::string message(error.message());
  if (!as_json) return PrintNote("replan: " + message);
  Json json;
  json["error"]["code"] = error.raw_code();
  json["error"]["message"] = message;
  std::cerr << FormatJsonLine(json);
}

void PrintJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = true;
  std::string line;
  if (!google::protobuf::util::MessageToJsonString(message, &line, options)
           .ok()) {
    return std::cout.setstate(std::ios::failbit);
  }
  std::cout << line + "\n" << std::flush;
}

void PrintReport(const Json& json) {
  std::cout << FormatJsonLine(json) << std::flush;
}

void PrintTable(const std::vector<Row>& rows, const std::string& alignment) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], CountCharacters(EscapeText(row[i])));
    }
  }
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string text = EscapeText(row[i]);
      const bool right = alignment[std::min(i, alignment.size() - 1)] == 'r';
      const size_t padding = widths[i] - CountCharacters(text);
      if (right) line.append(padding, ' ');
      line += text;
      if (i + 1 < row.size()) line.append(2 + (right ? 0 : padding), ' ');
    }
    absl::StripTrailingAsciiWhitespace(&line);
    std::cout << line << '\n';
  }
}

std::string FormatCount(uint64_t count) {
  if (count < 1000) return absl::StrCat(count);
  return absl::StrFormat("%s,%03d", FormatCount(count / 1000), count % 1000);
}

std::string FormatCount(uint64_t count, const std::string& noun) {
  return absl::StrCat(FormatCount(count), " ", noun, count == 1 ? "" : "s");
}

std::string FormatCellCounts(uint64_t free, uint64_t blocked,
                             uint64_t unknown) {
  return absl::StrCat(FormatCount(free), " free, ", FormatCount(blocked),
                      " blocked, ", FormatCount(unknown), " unknown");
}

std::string FormatNumber(double number) {
  if (std::abs(number) < 1) return absl::StrFormat("%.4g", number);
  return absl::StrFormat("%.15g", std::round(number * 1000) / 1000);
}

std::string FormatNumber(std::optional<double> number) {
  return number ? FormatNumber(*number) : "-";
}

std::string FormatElapsedTime(std::chrono::nanoseconds time) {
  double amount = ToMicroseconds(time);
  const char* unit = "us";
  for (const char* larger : {"ms", "s"}) {
    if (amount < 999.5) break;
    amount /= 1000;
    unit = larger;
  }
  const int decimals = amount < 9.995 ? 2 : amount < 99.95 ? 1 : 0;
  return absl::StrFormat("%.*f %s", decimals, amount, unit);
}

double ToMicroseconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

Json NumberOrNull(std::optional<double> number) {
  return number ? Json(*number) : Json();
}

}  // namespace replan::cli

#include "core/formats/closure_flags.h"

#include <algorithm>
#include <string>

#include "core/formats/lines.h"
#include "core/formats/readers.h"

namespace replan {

std::optional<bool> GetClosingValue(std::string_view name) {
  std::string word = NormalizeName(name);
  if (word.starts_with("is")) word.erase(0, 2);
  if (ContainsWord("closed locked blocked disabled inactive forbidden "
                   "prohibited restricted noentry nogo keepout",
                   word)) {
    return true;
  }
  if (ContainsWord("open enabled active available allowed passable traversable",
                   word)) {
    return false;
  }
  return std::nullopt;
}

absl::StatusOr<bool> ReadClosureFlags(
    Value options, std::initializer_list<std::string_view> read_keys,
    ImportRules rules, Notes& notes) {
  bool closed = false;
  if (!options.is_mapping()) return closed;
  REPLAN_ASSIGN_OR_RETURN(const auto members, options.GetMembers());
  for (const Value& member : members) {
    const std::string_view key = member.key();
    if (!member.filled() || std::ranges::any_of(read_keys, [key](auto known) {
          return EqualsIgnoringCase(known, key);
        })) {
      continue;
    }
    const std::optional<bool> closing_value = GetClosingValue(key);
    if (!closing_value) {
      notes.List("keys that are ignored", key);
    } else if (const auto flag = ParseFlag(Trim(member.text()))) {
      closed |= *flag == *closing_value;
    } else {
      REPLAN_RETURN_IF_ERROR(options.AnnotateError(EnforceCheck(
          InvalidArgument(MakePrintable(key), " must be true or false"), rules,
          notes)));
    }
  }
  return closed;
}

}  // namespace replan

#ifndef REPLAN_CORE_FORMATS_CLOSURE_FLAGS_H_
#define REPLAN_CORE_FORMATS_CLOSURE_FLAGS_H_

#include <initializer_list>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/formats/document.h"
#include "core/formats/import_rules.h"
#include "core/formats/notes.h"

// Flags with which a file's author closes an edge or a node.
namespace replan {

// The value at which the flag `name` closes: true for "disabled" or
// "is_closed", false for "enabled". Nullopt if it is not a closure flag.
std::optional<bool> GetClosingValue(std::string_view name);

// Whether a flag in the mapping `options` closes its element. Keys that are
// neither such flags nor among `read_keys` are listed in a note.
absl::StatusOr<bool> ReadClosureFlags(
    Value options, std::initializer_list<std::string_view> read_keys,
    ImportRules rules, Notes& notes);

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_CLOSURE_FLAGS_H_

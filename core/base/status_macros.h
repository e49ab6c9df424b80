#ifndef REPLAN_CORE_BASE_STATUS_MACROS_H_
#define REPLAN_CORE_BASE_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define REPLAN_RETURN_IF_ERROR(expression)                              \
  do {                                                                  \
    if (absl::Status replan_status = (expression); !replan_status.ok()) \
      return replan_status;                                             \
  } while (false)

#define REPLAN_ASSIGN_OR_RETURN(target, expression) \
  REPLAN_ASSIGN_VIA(REPLAN_JOIN(replan_result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define REPLAN_ASSIGN_VIA(result, target, expression)  \
  auto result = (expression);                          \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define REPLAN_JOIN(a, b) REPLAN_JOIN_EXPANDED(a, b)
#define REPLAN_JOIN_EXPANDED(a, b) a##b

namespace replan {

template <typename... Parts>
absl::Status InvalidArgument(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// Prefixes an error message with its context: "goals[2]: ...".
template <typename... Parts>
absl::Status AddErrorContext(const absl::Status& status,
                             const Parts&... context) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context..., ": ", status.message())};
}

}  // namespace replan

#endif  // REPLAN_CORE_BASE_STATUS_MACROS_H_

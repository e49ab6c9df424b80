#ifndef REPLAN_CLIENT_CLI_LINE_READER_H_
#define REPLAN_CLIENT_CLI_LINE_READER_H_

#include <functional>
#include <string>

#include "absl/status/status.h"

namespace replan::cli {

// Invokes the callback for each line of a file, or of standard input for "-",
// as it is read: trimmed, skipping blank lines and "# " comments. Stops at the
// first error, and adds the file name and line number to an invalid-input
// error.
absl::Status ForEachLine(
    const std::string& path,
    const std::function<absl::Status(const std::string&)>& on_line);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_CLI_LINE_READER_H_

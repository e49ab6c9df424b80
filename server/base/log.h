#ifndef REPLAN_SERVER_BASE_LOG_H_
#define REPLAN_SERVER_BASE_LOG_H_

#include <string>

#include "absl/strings/str_cat.h"

namespace replan::server {

enum class Severity { kInfo, kWarning, kError };

// Logs to standard error, from this level ("info", "warn", "error") upwards.
void StartLog(const std::string& level);

// Escapes control characters in `text`, to prevent log injection.
void LogLine(Severity severity, const std::string& text);

template <typename... Parts>
void Log(Severity severity, const Parts&... parts) {
  LogLine(severity, absl::StrCat(parts...));
}

}  // namespace replan::server

#endif  // REPLAN_SERVER_BASE_LOG_H_

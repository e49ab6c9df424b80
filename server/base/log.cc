#include "server/base/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <array>
#include <memory>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"

namespace replan::server {

void StartLog(const std::string& level) {
  spdlog::set_default_logger(std::make_shared<spdlog::logger>(
      "replan", std::make_shared<spdlog::sinks::stderr_sink_mt>()));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v",
                      spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::from_str(level));
}

void LogLine(Severity severity, const std::string& text) {
  constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn,
                                  spdlog::level::err};
  const std::string line = absl::StrReplaceAll(absl::Utf8SafeCHexEscape(text),
                                               {{"\\\"", "\""}, {"\\'", "'"}});
  spdlog::default_logger_raw()->log(kLevels[static_cast<size_t>(severity)],
                                    spdlog::string_view_t(line));
}

}  // namespace replan::server

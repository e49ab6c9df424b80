#ifndef REPLAN_SERVER_VIEWER_ASSETS_H_
#define REPLAN_SERVER_VIEWER_ASSETS_H_

#include <span>
#include <string_view>

namespace replan::server {

struct Asset {
  std::string_view path;
  const char* type;
  std::string_view content;
};

// The files in assets/. embed.cmake generates the definition.
std::span<const Asset> Assets();

}  // namespace replan::server

#endif  // REPLAN_SERVER_VIEWER_ASSETS_H_

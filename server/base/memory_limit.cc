#include "server/base/memory_limit.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace replan::server {
namespace {

// A container may see its own cgroup at `mount_point` while /proc gives the
// host's path for it, so missing directories are skipped. So is v2's "max".
size_t ReadMinCgroupLimit(const std::string& mount_point,
                          std::string cgroup_path, const char* file_name) {
  size_t min_limit = SIZE_MAX;
  while (true) {
    std::ifstream file(absl::StrCat(mount_point, cgroup_path, "/", file_name));
    if (size_t limit = 0; file >> limit) min_limit = std::min(min_limit, limit);
    const size_t slash = cgroup_path.rfind('/');
    if (slash == std::string::npos) return min_limit;
    cgroup_path.resize(slash);
  }
}

}  // namespace

size_t GetUsableMemoryBytes(const std::string& root_directory) {
  std::string v1_path;
  std::string v2_path;
  // Each line is ID:CONTROLLERS:PATH, and v2's has no controllers.
  std::ifstream cgroups(root_directory + "/proc/self/cgroup");
  for (std::string line; std::getline(cgroups, line);) {
    const std::vector<std::string> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    if (fields[1].empty()) v2_path = fields[2];
    for (const auto controller : absl::StrSplit(fields[1], ',')) {
      if (controller == "memory") v1_path = fields[2];
    }
  }
  const std::string mount_point = root_directory + "/sys/fs/cgroup";
  return std::min(
      {static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
       ReadMinCgroupLimit(mount_point, v2_path, "memory.max"),
       ReadMinCgroupLimit(mount_point + "/memory", v1_path,
                          "memory.limit_in_bytes")});
}

}  // namespace replan::server

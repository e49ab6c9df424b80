#ifndef REPLAN_SERVER_BASE_MEMORY_LIMIT_H_
#define REPLAN_SERVER_BASE_MEMORY_LIMIT_H_

#include <cstddef>
#include <string>

namespace replan::server {

// The minimum of physical memory and the limits of this process's cgroup (v1 or
// v2) and its ancestors. `root_directory` contains proc/ and sys/.
size_t GetUsableMemoryBytes(const std::string& root_directory = "");

}  // namespace replan::server

#endif  // REPLAN_SERVER_BASE_MEMORY_LIMIT_H_

#ifndef REPLAN_TESTS_SUPPORT_POSIX_H_
#define REPLAN_TESTS_SUPPORT_POSIX_H_

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <vector>

namespace replan {

inline constexpr int kSignalExitBase = 128;

inline std::vector<char*> MakeNullTerminated(
    std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// The child's exit code, or 128 plus the signal that ended it.
inline int WaitForExit(pid_t pid) {
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFEXITED(status) ? WEXITSTATUS(status)
                           : kSignalExitBase + WTERMSIG(status);
}

inline sockaddr_in MakeLoopbackAddress(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(port),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

// A socket on a free port. Until it listens, a server may bind the port too.
inline int BindLoopback(int& port) {
  const int bound = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address = MakeLoopbackAddress(0);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  const int on = 1;
  if (bind(bound, generic, size) != 0 ||
      getsockname(bound, generic, &size) != 0 ||
      setsockopt(bound, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot bind");
  }
  port = ntohs(address.sin_port);
  return bound;
}

}  // namespace replan

#endif  // REPLAN_TESTS_SUPPORT_POSIX_H_

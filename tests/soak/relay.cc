#include "tests/soak/relay.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace replan::server_test {
namespace {

int CheckSystemCall(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

void CopySome(int from, int to) {
  std::array<char, 16'384> buffer{};
  const ssize_t size = recv(from, buffer.data(), buffer.size(), 0);
  if (size <= 0 || send(to, buffer.data(), size, MSG_NOSIGNAL) != size) {
    throw std::system_error(ECONNRESET, std::generic_category());
  }
}

}  // namespace

Relay::Relay(const std::string& server_address)
    : server_(CheckSystemCall(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))),
      listener_(
          CheckSystemCall(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))) {
  const int port =
      std::stoi(server_address.substr(server_address.rfind(':') + 1));
  sockaddr_in socket_address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&socket_address);
  socklen_t size = sizeof(socket_address);
  CheckSystemCall(connect(server_, generic, size));
  socket_address.sin_port = 0;
  CheckSystemCall(bind(listener_, generic, size));
  CheckSystemCall(listen(listener_, 1));
  CheckSystemCall(getsockname(listener_, generic, &size));
  address_ = "127.0.0.1:" + std::to_string(ntohs(socket_address.sin_port));
  thread_ = std::thread([this] { ForwardTraffic(); });
}

Relay::~Relay() {
  Freeze();
  const linger reset{.l_onoff = 1, .l_linger = 0};
  setsockopt(server_, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
  for (const int file : {server_, listener_, client_}) {
    if (file >= 0) close(file);
  }
}

void Relay::Freeze() {
  frozen_ = true;
  if (thread_.joinable()) thread_.join();
}

void Relay::ForwardTraffic() try {
  constexpr int kPollMilliseconds = 20;
  while (!frozen_) {
    const bool joined = client_ >= 0;
    std::array<pollfd, 2> ends = {
        {{joined ? client_ : listener_, POLLIN}, {server_, POLLIN}}};
    poll(ends.data(), joined ? 2 : 1, kPollMilliseconds);
    if (ends[1].revents != 0) CopySome(server_, client_);
    if (ends[0].revents == 0) continue;
    if (joined) {
      CopySome(client_, server_);
    } else {
      client_ =
          CheckSystemCall(accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC));
    }
  }
} catch (const std::system_error&) {
  // One side has closed, and no data remains to forward.
  return;
}

}  // namespace replan::server_test

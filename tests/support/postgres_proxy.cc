#include "tests/support/postgres_proxy.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <utility>

#include "tests/support/posix.h"

namespace replan {
namespace {

constexpr int kPollMilliseconds = 20;

// Empty once the other end has closed.
std::string Receive(int socket) {
  std::array<char, 65'536> buffer;
  const ssize_t size = read(socket, buffer.data(), buffer.size());
  return {buffer.data(), size > 0 ? static_cast<size_t>(size) : 0};
}

void SendAll(int socket, const std::string& bytes) {
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

}  // namespace

PostgresProxy::PostgresProxy(int database_port)
    : database_port_(database_port), listener_(BindLoopback(port_)) {
  listen(listener_, SOMAXCONN);
  acceptor_ = std::thread([this] {
    std::vector<std::jthread> relays;
    while (!stopping_) {
      pollfd waiting{.fd = listener_, .events = POLLIN};
      if (poll(&waiting, 1, kPollMilliseconds) <= 0) continue;
      const int client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
      if (client >= 0) relays.emplace_back([this, client] { Relay(client); });
    }
  });
}

PostgresProxy::~PostgresProxy() {
  stopping_ = true;
  acceptor_.join();
  close(listener_);
}

void PostgresProxy::InjectFaultOn(std::string text, Fault fault) {
  const std::lock_guard lock(mutex_);
  trigger_ = std::move(text);
  fault_ = fault;
}

bool PostgresProxy::Triggers(const std::string& bytes, Fault fault) {
  const std::lock_guard lock(mutex_);
  if (trigger_.empty() || fault != fault_ ||
      bytes.find(trigger_) == std::string::npos) {
    return false;
  }
  trigger_.clear();
  return true;
}

void PostgresProxy::WaitWhileFrozen() const {
  while (frozen_ && !stopping_) poll(nullptr, 0, kPollMilliseconds);
}

void PostgresProxy::Relay(int client) {
  const int database = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address = MakeLoopbackAddress(database_port_);
  bool open = connect(database, reinterpret_cast<const sockaddr*>(&address),
                      sizeof(address)) == 0;
  bool losing = false;
  std::string answers;
  while (open && !stopping_) {
    std::array<pollfd, 2> ends = {pollfd{.fd = client, .events = POLLIN},
                                  pollfd{.fd = database, .events = POLLIN}};
    poll(ends.data(), ends.size(), kPollMilliseconds);
    WaitWhileFrozen();
    if (ends[0].revents != 0) {
      const std::string bytes = Receive(client);
      open = !bytes.empty();
      losing |= Triggers(bytes, Fault::kDropResponse);
      if (Triggers(bytes, Fault::kFreeze)) Freeze();
      WaitWhileFrozen();
      SendAll(database, bytes);
    } else if (ends[1].revents != 0) {
      const std::string bytes = Receive(database);
      answers += bytes;
      const std::string whole = Filter(answers);
      open = !bytes.empty() &&
             !(losing && whole.find("COMMIT") != std::string::npos);
      if (open) SendAll(client, whole);
    }
  }
  close(client);
  close(database);
}

// A message is a type, and a length that counts itself.
std::string PostgresProxy::Filter(std::string& buffer) {
  constexpr char kNotification = 'A';
  std::string passed;
  for (uint32_t length = 0; buffer.size() > sizeof(length);) {
    std::memcpy(&length, &buffer[1], sizeof(length));
    const size_t size = 1 + ntohl(length);
    if (buffer.size() < size) break;
    if (drops_notifications_ && buffer[0] == kNotification) {
      ++dropped_;
    } else {
      passed.append(buffer, 0, size);
    }
    buffer.erase(0, size);
  }
  return passed;
}

}  // namespace replan

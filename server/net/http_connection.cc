#include "server/net/http_connection.h"

#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace replan::server {
namespace {

// A socket with a timeout reports EINTR even after SIGSTOP and SIGCONT.
template <typename Transfer>
ssize_t RetryOnEintr(const Transfer& transfer) {
  while (true) {
    errno = 0;
    const ssize_t count = transfer();
    if (count > 0 || errno != EINTR) return count;
  }
}

}  // namespace

HttpConnection::HttpConnection(int socket)
    : socket_(socket),
      buffer_(BIO_push(BIO_new(BIO_f_buffer()),
                       BIO_new_socket(socket, BIO_CLOSE))) {}

HttpConnection::~HttpConnection() { BIO_free_all(buffer_); }

bool HttpConnection::StartsWithTlsHandshake() const {
  char first = 0;
  RetryOnEintr([&] { return recv(socket_, &first, 1, MSG_PEEK); });
  return first == SSL3_RT_HANDSHAKE;
}

void HttpConnection::StartTls(SSL_CTX& context) {
  BIO* const tls = BIO_new_ssl(&context, /*client=*/0);
  if (tls == nullptr) return Abort();
  BIO_get_ssl(tls, &ssl_);
  BIO_push(buffer_, BIO_push(tls, BIO_pop(buffer_)));
}

bool HttpConnection::has_verified_certificate() const {
  return ssl_ != nullptr && SSL_get0_peer_certificate(ssl_) != nullptr &&
         SSL_get_verify_result(ssl_) == X509_V_OK;
}

bool HttpConnection::IsPeerDisconnected() const {
  pollfd watched{.fd = socket_, .events = POLLRDHUP};
  return poll(&watched, 1, 0) > 0;
}

void HttpConnection::Finish() {
  if (ssl_ != nullptr) SSL_shutdown(ssl_);
  shutdown(socket_, SHUT_WR);
  // Closing with input unread would reset the connection.
  constexpr int kMaxDrainReads = 256;
  std::array<char, 16'384> unread{};
  for (int i = 0; i < kMaxDrainReads; ++i) {
    if (recv(socket_, unread.data(), unread.size(), 0) <= 0) break;
  }
  Abort();
}

void HttpConnection::Abort() const { shutdown(socket_, SHUT_RDWR); }

ssize_t HttpConnection::read(char* data, size_t size) {
  const auto max_bytes =
      static_cast<int>(std::min(size, remaining_read_bytes_));
  const ssize_t count =
      RetryOnEintr([&] { return BIO_read(buffer_, data, max_bytes); });
  if (count <= 0) return -1;
  remaining_read_bytes_ -= count;
  return count;
}

ssize_t HttpConnection::write(const char* data, size_t size) {
  const auto part = static_cast<int>(std::min<size_t>(size, 1 << 20));
  const ssize_t count =
      RetryOnEintr([&] { return BIO_write(BIO_next(buffer_), data, part); });
  return count > 0 ? count : -1;
}

}  // namespace replan::server

#ifndef REPLAN_SERVER_NET_HTTP_CONNECTION_H_
#define REPLAN_SERVER_NET_HTTP_CONNECTION_H_

#include <httplib.h>
#include <openssl/types.h>

#include <cstddef>
#include <string>

namespace replan::server {

// One accepted socket, plain or with TLS. It limits what may be read, since
// cpp-httplib would buffer a line of any length. Only Abort is thread-safe.
class HttpConnection final : public httplib::Stream {
 public:
  // Takes ownership of `socket`, whose timeouts must be set.
  explicit HttpConnection(int socket);
  ~HttpConnection() override;
  HttpConnection(const HttpConnection&) = delete;
  HttpConnection& operator=(const HttpConnection&) = delete;

  // Waits for the first byte.
  bool StartsWithTlsHandshake() const;
  void StartTls(SSL_CTX& context);
  bool encrypted() const { return ssl_ != nullptr; }
  // Whether the peer presented a certificate signed by one of the context's
  // CAs.
  bool has_verified_certificate() const;

  // Reads fail after `bytes` more bytes.
  void SetReadLimit(size_t bytes) { remaining_read_bytes_ = bytes; }
  bool IsPeerDisconnected() const;
  // Closes gracefully, so that the peer can read the last response.
  void Finish();
  // Makes every read and write fail, including a blocked one.
  void Abort() const;

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  ssize_t read(char* data, size_t size) override;
  ssize_t write(const char* data, size_t size) override;
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return socket_; }

 private:
  const int socket_;
  // A chain: this read buffer, perhaps TLS, and the socket.
  BIO* const buffer_;
  SSL* ssl_ = nullptr;
  size_t remaining_read_bytes_ = 0;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_NET_HTTP_CONNECTION_H_

#include "server/net/http_server.h"

#include <openssl/ssl.h>

#include <algorithm>
#include <atomic>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "server/base/serial_executor.h"

namespace replan::server {
namespace {

constexpr size_t kMaxHttpConnections = 256;
constexpr size_t kMaxHttpPathBytes = 256;
constexpr size_t kMaxHttpHeaderBytes = 64 << 10;
constexpr size_t kMaxHttpBodyBytes = 256 << 10;

// Handles each new socket on the listener's thread.
class InlineQueue final : public httplib::TaskQueue {
 public:
  void enqueue(std::function<void()> work) override { work(); }
  void shutdown() override {}
};

// Checks whether the body may be read. Rejects a body that cpp-httplib would
// not read, or would decompress.
int CheckFraming(const httplib::Request& request) {
  const bool post = request.method == "POST";
  if (!post && request.method != "GET" && request.method != "HEAD") {
    return kHttpMethodNotAllowed;
  }
  if (request.path.size() > kMaxHttpPathBytes) return kHttpUriTooLong;
  if (request.has_header("Content-Encoding")) return kHttpUnsupportedMediaType;
  const size_t lengths = request.get_header_value_count("Content-Length");
  if (request.has_header("Transfer-Encoding") || (post && lengths == 0)) {
    return kHttpLengthRequired;
  }
  if (lengths == 0) return kHttpOk;
  size_t length = 0;
  if (lengths > 1 ||
      !absl::SimpleAtoi(request.get_header_value("Content-Length"), &length)) {
    return kHttpBadRequest;
  }
  return length > (post ? kMaxHttpBodyBytes : 0) ? kHttpPayloadTooLarge
                                                 : kHttpOk;
}

void ConfigureHttps(const Config& config, SSL_CTX* context) {
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // A resumed session would skip the check of the client's certificate.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context, 0);
  if (config.tls_client_ca.empty()) return;
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  // Tells a browser which of its certificates to offer.
  SSL_CTX_set_client_CA_list(
      context, SSL_load_client_CA_file(config.tls_client_ca.c_str()));
}

}  // namespace

struct HttpServer::Peer {
  explicit Peer(int socket) : connection(socket) {}
  ~Peer() {
    connection.Abort();
    if (thread.joinable()) thread.join();
  }

  HttpConnection connection;
  std::thread thread;
  std::atomic<bool> ended = false;
  // kNoDeadline while the connection must not be evicted.
  std::atomic<Clock::time_point> idle_since = Clock::now();

  // Of the request in progress.
  httplib::Request* request = nullptr;
  bool dispatched = false;
  std::shared_ptr<void> call_slot;
};

thread_local HttpServer::Peer* HttpServer::this_peer = nullptr;

HttpServer::HttpServer(const Config& config, Handler handler)
    : config_(config), handler_(std::move(handler)) {
  using httplib::Request;
  using httplib::Response;
  new_task_queue = [] { return new InlineQueue; };
  // The default, SO_REUSEPORT, would let a second server share the port.
  set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  });
  set_tcp_nodelay(true);
  set_pre_routing_handler([](const Request& request, Response& response) {
    response.status = CheckFraming(request);
    this_peer->connection.SetReadLimit(kMaxHttpBodyBytes);
    return response.status == kHttpOk ? HandlerResponse::Unhandled
                                      : HandlerResponse::Handled;
  });
  const auto dispatch = [this](const Request&, Response& response) {
    Dispatch(response);
  };
  Get(".*", dispatch);
  Post(".*", dispatch);
  set_post_routing_handler([](const Request&, Response& response) {
    response.headers.erase("Keep-Alive");
    if (!this_peer->dispatched && !response.has_header("Connection")) {
      response.set_header("Connection", "close");
    }
  });
}

HttpServer::~HttpServer() {
  stop();
  if (listener_.joinable()) listener_.join();
  for (const Peer& peer : peers_) peer.connection.Abort();
  peers_.clear();
}

bool HttpServer::Listen(Address& address) {
  if (address.port == 0) {
    address.port = bind_to_any_port(address.host);
  } else if (!bind_to_port(address.host, address.port)) {
    return false;
  }
  // The library's backlog of 5 is less than one page load.
  if (address.port < 0 || ::listen(svr_sock_, SOMAXCONN) != 0) return false;
  listener_ = std::thread([this] {
    SetThreadName("replan-http");
    listen_after_bind();
  });
  // Until then, stopping it would have no effect.
  while (!is_running()) std::this_thread::yield();
  return true;
}

bool HttpServer::process_and_close_socket(socket_t socket) {
  if (!FreeConnectionSlot()) return close(socket) == 0;
  Peer& peer = peers_.emplace_back(socket);
  try {
    peer.thread = std::thread([this, &peer] { ServeConnection(peer); });
  } catch (const std::system_error&) {
    peers_.pop_back();
  }
  return true;
}

bool HttpServer::FreeConnectionSlot() {
  peers_.remove_if([](const Peer& peer) { return peer.ended.load(); });
  const auto idle_since = [](const Peer& peer) {
    return peer.ended ? kNoDeadline : peer.idle_since.load();
  };
  if (peers_.size() < kMaxHttpConnections) return true;
  const auto oldest = std::ranges::min_element(peers_, {}, idle_since);
  // Its thread is not joined: it may just have begun a slow call.
  oldest->idle_since = kNoDeadline;
  oldest->connection.Abort();
  return peers_.size() < 2 * kMaxHttpConnections;
}

void HttpServer::ServeConnection(Peer& peer) {
  this_peer = &peer;
  HttpConnection& connection = peer.connection;
  if (!config_.tls_cert.empty() && connection.StartsWithTlsHandshake()) {
    if (const TlsContext tls = GetTlsContext()) connection.StartTls(*tls);
  }
  const auto prepare_request = [&peer](httplib::Request& request) {
    peer.request = &request;
    // Overlapping ranges would multiply a response.
    request.ranges.clear();
  };
  for (bool last = false; !last;) {
    connection.SetReadLimit(kMaxHttpHeaderBytes);
    peer.dispatched = false;
    // After a rejection, the offset of the next request is unknown.
    last = !process_request(connection, false, last, prepare_request) || last ||
           !peer.dispatched;
    peer.call_slot.reset();
    peer.idle_since = Clock::now();
  }
  connection.Finish();
  peer.ended = true;
}

void HttpServer::Dispatch(httplib::Response& response) {
  Peer& peer = *this_peer;
  httplib::Request& request = *peer.request;
  peer.dispatched = true;
  peer.idle_since = kNoDeadline;
  HttpCall call{request, response, peer.connection};
  handler_(call);
  peer.call_slot = std::move(call.call_slot);
  if (!peer.call_slot) peer.idle_since = Clock::now();

  // The library would prefer Brotli at its slowest setting.
  const bool gzip =
      call.compress &&
      absl::StrContains(request.get_header_value("Accept-Encoding"), "gzip");
  request.headers.erase("Accept-Encoding");
  if (gzip) request.set_header("Accept-Encoding", "gzip");
}

// As on the gRPC port, the files are cached for at most a second, and the old
// context stays in use if they are invalid.
TlsContext HttpServer::GetTlsContext() {
  const std::lock_guard lock(tls_mutex_);
  const Clock::time_point now = Clock::now();
  if (tls_ && now < tls_loaded_ + std::chrono::seconds(1)) return tls_;
  tls_loaded_ = now;
  if (auto loaded = LoadTlsContext(config_); loaded.ok()) {
    tls_ = *std::move(loaded);
    ConfigureHttps(config_, tls_.get());
  }
  return tls_;
}

}  // namespace replan::server

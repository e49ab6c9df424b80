#ifndef REPLAN_SERVER_NET_HTTP_SERVER_H_
#define REPLAN_SERVER_NET_HTTP_SERVER_H_

#include <httplib.h>

#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "core/base/clock.h"
#include "server/config.h"
#include "server/net/address.h"
#include "server/net/credentials.h"
#include "server/net/http_call.h"

namespace replan::server {

// Serves each connection on its own thread, so that no caller blocks another.
// At the connection limit, the longest-idle connection is evicted.
//
// With a certificate it accepts HTTPS as well as HTTP, and a client certificate
// is optional: the handler decides what each request needs.
class HttpServer final : private httplib::Server {
 public:
  // Called on several threads at once.
  using Handler = std::function<void(HttpCall&)>;

  HttpServer(const Config& config, Handler handler);
  // Waits for the handlers that are running.
  ~HttpServer() override;

  // Call once. Replaces port 0 in `address` with the bound port.
  bool Listen(Address& address);

 private:
  struct Peer;

  bool process_and_close_socket(socket_t socket) override;
  bool FreeConnectionSlot();
  void ServeConnection(Peer& peer);
  void Dispatch(httplib::Response& response);
  TlsContext GetTlsContext();

  // cpp-httplib passes its handlers no context.
  static thread_local Peer* this_peer;

  const Config& config_;
  const Handler handler_;
  std::thread listener_;
  // Only the listener's thread changes the list.
  std::list<Peer> peers_;

  std::mutex tls_mutex_;
  TlsContext tls_;
  Clock::time_point tls_loaded_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_NET_HTTP_SERVER_H_

#ifndef REPLAN_CLIENT_CONNECTION_H_
#define REPLAN_CLIENT_CONNECTION_H_

#include <string>

#include "absl/time/time.h"

namespace replan::client {

// A server's address, and the TLS and authentication settings.
struct Connection {
  // HOST:PORT, or any other gRPC target.
  std::string address = "127.0.0.1:50051";

  // Setting any of the files below also enables TLS.
  bool tls = false;
  // PEM authorities that the server must chain to; the system's if empty.
  std::string ca_file;
  // PEM certificate and key, for mutual TLS.
  std::string cert_file;
  std::string key_file;
  // The name on the server's certificate, if it is not the address's host.
  std::string server_name;

  // A bearer token, or a file that holds one.
  std::string token;
  std::string token_file;
  // A token is sent to a non-loopback address only over TLS, unless this is set
  // because a mesh or tunnel encrypts the traffic.
  bool allow_plaintext_token = false;

  // The deadline of each of a Client's calls.
  absl::Duration timeout = absl::Minutes(2);
};

}  // namespace replan::client

#endif  // REPLAN_CLIENT_CONNECTION_H_

#ifndef REPLAN_SERVER_NET_CREDENTIALS_H_
#define REPLAN_SERVER_NET_CREDENTIALS_H_

#include <openssl/types.h>

#include <memory>

#include "absl/status/statusor.h"
#include "server/config.h"

namespace grpc {
class ServerCredentials;
}  // namespace grpc

namespace replan::server {

using TlsContext = std::shared_ptr<SSL_CTX>;

// Reads the certificate, the key and any client authorities.
absl::StatusOr<TlsContext> LoadTlsContext(const Config& config);

// Plain text, TLS or mutual TLS, as configured. New connections use the files
// as they were at most a second before.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeCredentials(
    const Config& config);

}  // namespace replan::server

#endif  // REPLAN_SERVER_NET_CREDENTIALS_H_

#include "server/net/credentials.h"

#include <grpcpp/security/server_credentials.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <system_error>

#include "core/base/status_macros.h"

namespace replan::server {
namespace {

absl::Status MakeTlsFileError(const char* flag, const std::string& path) {
  const auto error = ERR_get_error();
  const char* reason = ERR_reason_error_string(error);
  ERR_clear_error();
  return InvalidArgument(
      flag, ": cannot use ", path, ": ",
      ERR_SYSTEM_ERROR(error)
          ? std::generic_category().message(ERR_GET_REASON(error))
          : std::string(reason != nullptr ? reason : "not PEM"));
}

}  // namespace

absl::StatusOr<TlsContext> LoadTlsContext(const Config& config) {
  TlsContext context(SSL_CTX_new(TLS_server_method()), &SSL_CTX_free);
  // Never asks for a pass phrase.
  SSL_CTX_set_default_passwd_cb(context.get(),
                                [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context.get(),
                                         config.tls_cert.c_str()) != 1) {
    return MakeTlsFileError("--tls-cert", config.tls_cert);
  }
  if (SSL_CTX_use_PrivateKey_file(context.get(), config.tls_key.c_str(),
                                  SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    return MakeTlsFileError("--tls-key", config.tls_key);
  }
  if (!config.tls_client_ca.empty() &&
      SSL_CTX_load_verify_file(context.get(), config.tls_client_ca.c_str()) !=
          1) {
    return MakeTlsFileError("--tls-client-ca", config.tls_client_ca);
  }
  return context;
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeCredentials(
    const Config& config) {
  namespace tls = grpc::experimental;
  if (config.tls_cert.empty()) return grpc::InsecureServerCredentials();
  // gRPC would start with invalid files, and then fail every handshake.
  REPLAN_RETURN_IF_ERROR(LoadTlsContext(config).status());
  tls::TlsServerCredentialsOptions options(
      std::make_shared<tls::FileWatcherCertificateProvider>(
          config.tls_key, config.tls_cert, config.tls_client_ca,
          /*refresh_interval_sec=*/1));
  options.watch_identity_key_cert_pairs();
  if (!config.tls_client_ca.empty()) {
    options.watch_root_certs();
    options.set_cert_request_type(
        GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return tls::TlsServerCredentials(options);
}

}  // namespace replan::server

#include "client/channel.h"

#include <arpa/inet.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace replan::client {
namespace {

bool IsLocalAddress(const std::string& address) {
  if (absl::StartsWith(address, "unix:")) return true;
  const std::string host = address.substr(0, address.rfind(':'));
  in_addr ipv4{};
  if (inet_pton(AF_INET, host.c_str(), &ipv4) == 1) {
    return ntohl(ipv4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  return host == "[::1]" || absl::EqualsIgnoreCase(host, "localhost");
}

// Leaves `content` unchanged if the path is empty.
absl::Status ReadCredential(const std::string& path, const char* must_contain,
                            std::string& content) {
  if (path.empty()) return absl::OkStatus();
  const std::ifstream file(path, std::ios::binary);
  if (!file) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot read ", path, ": ", std::strerror(errno)));
  }
  std::ostringstream text;
  text << file.rdbuf();
  content = text.str();
  if (content.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(path, " is empty"));
  }
  if (absl::StrContains(content, must_contain)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(path, " holds no PEM ", must_contain));
}

bool UsesTls(const Connection& connection) {
  return connection.tls || !connection.ca_file.empty() ||
         !connection.cert_file.empty() || !connection.key_file.empty() ||
         !connection.server_name.empty();
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>>
MakeTransportCredentials(const Connection& connection) {
  if (!UsesTls(connection)) return grpc::InsecureChannelCredentials();
  if (connection.cert_file.empty() != connection.key_file.empty()) {
    return absl::InvalidArgumentError(
        "mutual TLS needs both a certificate and its key");
  }
  grpc::SslCredentialsOptions pem;
  absl::Status status =
      ReadCredential(connection.ca_file, "CERTIFICATE", pem.pem_root_certs);
  status.Update(
      ReadCredential(connection.cert_file, "CERTIFICATE", pem.pem_cert_chain));
  status.Update(
      ReadCredential(connection.key_file, "PRIVATE KEY", pem.pem_private_key));
  if (!status.ok()) return status;
  return grpc::SslCredentials(pem);
}

// The value of the "authorization" header; empty without a token.
absl::StatusOr<std::string> MakeAuthorizationHeader(
    const Connection& connection) {
  if (!connection.token.empty() && !connection.token_file.empty()) {
    return absl::InvalidArgumentError("give a token or a token file, not both");
  }
  std::string token = connection.token;
  absl::Status status = ReadCredential(connection.token_file, "", token);
  if (!status.ok()) return status;
  absl::StripAsciiWhitespace(&token);
  if (token.empty()) return token;
  // gRPC aborts the process on a header that it cannot send.
  if (!std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(
        "a token must be one word of printable ASCII");
  }
  if (!UsesTls(connection) && !connection.allow_plaintext_token &&
      !IsLocalAddress(connection.address)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "refusing to send a token to ", connection.address,
        " unencrypted; use TLS, or allow plaintext tokens if a mesh or tunnel "
        "encrypts the traffic"));
  }
  return "Bearer " + token;
}

grpc::ChannelArguments MakeChannelArguments(const Connection& connection) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(256 << 20);
  // Keepalive detects a dead connection within 30 seconds.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 20'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // gRPC's own backoff grows to two minutes, and is shared between channels.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1'000);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  if (IsLocalAddress(connection.address)) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  if (!connection.server_name.empty()) {
    arguments.SetSslTargetNameOverride(connection.server_name);
  }
  return arguments;
}

}  // namespace

absl::StatusOr<Channel> Channel::Open(const Connection& connection) {
  if (connection.address.empty() ||
      absl::StartsWithIgnoreCase(connection.address, "http://") ||
      absl::StartsWithIgnoreCase(connection.address, "https://")) {
    return absl::InvalidArgumentError(
        absl::StrCat("the server's address must be HOST:PORT, not \"",
                     connection.address, "\""));
  }
  const auto authorization = MakeAuthorizationHeader(connection);
  if (!authorization.ok()) return authorization.status();
  const auto credentials = MakeTransportCredentials(connection);
  if (!credentials.ok()) return credentials.status();

  Channel channel;
  channel.address_ = connection.address;
  channel.authorization_ = *authorization;
  channel.channel_ = grpc::CreateCustomChannel(
      connection.address, *credentials, MakeChannelArguments(connection));
  return channel;
}

void Channel::Authorize(grpc::ClientContext& context) const {
  if (!authorization_.empty()) {
    context.AddMetadata("authorization", authorization_);
  }
}

absl::Status Channel::AnnotateError(const grpc::Status& status) const {
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  if (code != absl::StatusCode::kUnavailable) {
    return {code, status.error_message()};
  }
  return {code, absl::StrCat("the server at ", address_,
                             " is unavailable: ", status.error_message())};
}

}  // namespace replan::client

#include "server/net/access.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "server/base/log.h"
#include "server/net/address.h"

namespace replan::server {
namespace {

// In the order of Permission.
constexpr std::array kPermissionNames = {"read", "drive", "admin"};
constexpr size_t kMinTokenLength = 16;

Access::Digest ComputeDigest(absl::string_view token) {
  Access::Digest digest{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(),
         digest.data());
  return digest;
}

}  // namespace

Permission GetRequiredPermission(std::string_view method) {
  const auto is_one_of =
      [method](std::initializer_list<std::string_view> names) {
        return std::ranges::find(names, method) != names.end();
      };
  if (is_one_of({"GetMap", "ListMaps", "ListChanges", "Plan", "StreamPlan",
                 "CostMatrix", "GetSession", "ListSessions"})) {
    return Permission::kRead;
  }
  if (is_one_of(
          {"UpdateCosts", "Navigate", "UpdateSession", "DeleteSession"})) {
    return Permission::kDrive;
  }
  return Permission::kAdmin;
}

absl::StatusOr<std::unique_ptr<Access>> Access::Open(std::string token_file) {
  std::unique_ptr<Access> access(new Access(std::move(token_file)));
  if (!access->file_.empty()) {
    REPLAN_ASSIGN_OR_RETURN(access->tokens_, access->Read());
  }
  return access;
}

// Errors never quote the file: any word in it may be a token.
absl::StatusOr<std::vector<Access::Token>> Access::Read() const {
  std::ifstream in(file_);
  std::vector<Token> tokens;
  std::string line;
  for (int number = 1; std::getline(in, line); ++number) {
    const std::vector<absl::string_view> words =
        absl::StrSplit(absl::StripPrefix(line, "\xEF\xBB\xBF"),
                       absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.empty() || words[0][0] == '#') continue;
    const auto name =
        std::ranges::find(kPermissionNames, absl::AsciiStrToLower(words[0]));
    if (name == kPermissionNames.end() || words.size() < 2 ||
        (words.size() > 2 && words[2][0] != '#')) {
      return InvalidArgument(
          file_, ", line ", number,
          ": expected read, drive or admin, and then a token");
    }
    if (words[1].size() < kMinTokenLength) {
      return InvalidArgument(file_, ", line ", number,
                             ": a token needs at least ", kMinTokenLength,
                             " characters");
    }
    tokens.push_back(
        {ComputeDigest(words[1]),
         static_cast<Permission>(name - kPermissionNames.begin())});
  }
  if (!in.eof()) return absl::ErrnoToStatus(errno, "cannot read " + file_);
  // The file may have been read during a write.
  if (tokens.empty()) return InvalidArgument(file_, " contains no token");
  return tokens;
}

Access::Credential Access::GetCredential(std::string_view authorization) {
  constexpr absl::string_view kScheme = "bearer ";
  const absl::string_view value = ToAbsl(authorization);
  if (!absl::StartsWithIgnoreCase(value, kScheme)) return std::nullopt;
  return ComputeDigest(
      absl::StripAsciiWhitespace(value.substr(kScheme.size())));
}

absl::Status Access::Check(const Credential& credential,
                           Permission needed) const {
  if (file_.empty()) return absl::OkStatus();
  if (!credential) {
    return absl::UnauthenticatedError(
        "a token is needed: send \"authorization: Bearer TOKEN\"");
  }
  unsigned permissions = 0;
  {
    const std::lock_guard lock(mutex_);
    for (const Token& token : tokens_) {
      const auto matches = static_cast<unsigned>(
          CRYPTO_memcmp(token.digest.data(), credential->data(),
                        token.digest.size()) == 0);
      permissions |= matches << static_cast<unsigned>(token.permission);
    }
  }
  if (permissions == 0)
    return absl::UnauthenticatedError("the token is not valid");
  if (permissions >> static_cast<unsigned>(needed) != 0)
    return absl::OkStatus();
  return absl::PermissionDeniedError(
      absl::StrCat("this call needs a token with the permission \"",
                   kPermissionNames[static_cast<size_t>(needed)], "\""));
}

bool Access::Reload() {
  if (file_.empty()) return false;
  auto tokens = Read();
  if (std::exchange(last_read_, tokens.status()) != tokens.status() &&
      !tokens.ok()) {
    Log(Severity::kError,
        "keeping the old tokens: ", tokens.status().message());
  }
  const std::lock_guard lock(mutex_);
  if (!tokens.ok() || *tokens == tokens_) return false;
  tokens_ = *std::move(tokens);
  Log(Severity::kInfo, "loaded ", tokens_.size(), " token(s)");
  return true;
}

absl::Status CheckExposure(const Config& config) {
  if (config.tls_cert.empty() != config.tls_key.empty()) {
    return InvalidArgument("--tls-cert and --tls-key must both be set");
  }
  if (config.tls_cert.empty() && !config.tls_client_ca.empty()) {
    return InvalidArgument("--tls-client-ca needs --tls-cert and --tls-key");
  }
  REPLAN_ASSIGN_OR_RETURN(const Address address,
                          Address::Parse("--listen", config.listen));
  return CheckExposure(config, address);
}

absl::Status CheckExposure(const Config& config, const Address& address) {
  if (address.IsLoopback() || config.behind_proxy) return absl::OkStatus();
  if (config.token_file.empty() && config.tls_client_ca.empty()) {
    return InvalidArgument(
        "refusing to listen on ", address.ToString(),
        " without authentication: give --token-file or "
        "--tls-client-ca, or --behind-proxy if a mesh or proxy "
        "checks the callers");
  }
  if (!config.tls_cert.empty()) return absl::OkStatus();
  return InvalidArgument(
      "refusing to take tokens on ", address.ToString(),
      " without TLS: give --tls-cert and --tls-key, or "
      "--behind-proxy if a mesh or proxy encrypts the traffic");
}

}  // namespace replan::server

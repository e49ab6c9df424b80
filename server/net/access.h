#ifndef REPLAN_SERVER_NET_ACCESS_H_
#define REPLAN_SERVER_NET_ACCESS_H_

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/config.h"
#include "server/net/address.h"

namespace replan::server {

// Each includes those before it.
enum class Permission : uint8_t { kRead, kDrive, kAdmin };

// The permission that an API method, such as "Plan", requires.
Permission GetRequiredPermission(std::string_view method);

// Authorizes calls by bearer token. Stores only digests. Thread-safe.
class Access {
 public:
  using Digest = std::array<unsigned char, 32>;
  // The digest of a caller's token; unset if it sent none.
  using Credential = std::optional<Digest>;

  // If `token_file` is empty, every call is authorized.
  static absl::StatusOr<std::unique_ptr<Access>> Open(std::string token_file);

  // From the value of an "authorization" header.
  static Credential GetCredential(std::string_view authorization);
  // Takes the same time whichever token, if any, matches.
  absl::Status Check(const Credential& credential, Permission needed) const;

  // Rereads the file and returns whether the tokens changed. If the file is
  // invalid, logs the error and keeps the old tokens. One thread at a time.
  bool Reload();

 private:
  struct Token {
    Digest digest;
    Permission permission;
    bool operator==(const Token&) const = default;
  };

  explicit Access(std::string file) : file_(std::move(file)) {}
  absl::StatusOr<std::vector<Token>> Read() const;

  const std::string file_;
  absl::Status last_read_;
  mutable std::mutex mutex_;
  std::vector<Token> tokens_;
};

// Rejects a `config` that exposes the API without authentication, or tokens
// without encryption.
absl::Status CheckExposure(const Config& config);
// The same for the API on one address.
absl::Status CheckExposure(const Config& config, const Address& address);

}  // namespace replan::server

#endif  // REPLAN_SERVER_NET_ACCESS_H_

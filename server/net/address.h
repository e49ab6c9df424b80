#ifndef REPLAN_SERVER_NET_ADDRESS_H_
#define REPLAN_SERVER_NET_ADDRESS_H_

#include <string>

#include "absl/status/statusor.h"

namespace replan::server {

// A listen address.
struct Address {
  // HOST:PORT, with an IPv6 host in brackets. Port 0 means any free one.
  static absl::StatusOr<Address> Parse(const char* flag,
                                       const std::string& text);

  // True only for "localhost" and numeric loopback addresses. No DNS lookup.
  bool IsLoopback() const;
  std::string ToString() const;

  // Without brackets.
  std::string host;
  int port = 0;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_NET_ADDRESS_H_

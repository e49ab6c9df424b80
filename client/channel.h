#ifndef REPLAN_CLIENT_CHANNEL_H_
#define REPLAN_CLIENT_CHANNEL_H_

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/connection.h"

namespace replan::client {

// A gRPC channel with the credentials that each call on it carries. Internal.
class Channel {
 public:
  // Reads the connection's files, but does not connect yet.
  static absl::StatusOr<Channel> Open(const Connection& connection);

  const std::shared_ptr<grpc::Channel>& grpc() const { return channel_; }
  void Authorize(grpc::ClientContext& context) const;
  // Adds the server's address to an UNAVAILABLE error.
  absl::Status AnnotateError(const grpc::Status& status) const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::string address_;
  std::string authorization_;
};

}  // namespace replan::client

#endif  // REPLAN_CLIENT_CHANNEL_H_

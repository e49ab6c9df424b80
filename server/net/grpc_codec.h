#ifndef REPLAN_SERVER_NET_GRPC_CODEC_H_
#define REPLAN_SERVER_NET_GRPC_CODEC_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/status.h>

#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/message_lite.h"
#include "server/base/call.h"
#include "server/net/access.h"

// Conversions between gRPC's types and the server's. Messages arrive as bytes,
// so that permissions and message size are checked before decoding.
namespace replan::server {

struct SizeLimit {
  // Both before and after decompression.
  size_t sent = 0;
  // A message of empty submessages is a hundred times larger once decoded.
  size_t decoded = 0;
};

// `message` must be on an arena of its own. Returns the size of `bytes` once
// decompressed.
absl::StatusOr<size_t> Decode(grpc::ByteBuffer bytes, const SizeLimit& limit,
                              google::protobuf::MessageLite& message);
grpc::ByteBuffer ToByteBuffer(const std::string& bytes);

grpc::Status ToGrpcStatus(const absl::Status& status);
Access::Credential GetCredential(const grpc::CallbackServerContext& context);
// A call that arrives now, with the context's deadline.
Call MakeCall(const grpc::CallbackServerContext& context,
              std::shared_ptr<const std::atomic<bool>> cancel);

}  // namespace replan::server

#endif  // REPLAN_SERVER_NET_GRPC_CODEC_H_

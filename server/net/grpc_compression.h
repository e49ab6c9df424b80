#ifndef REPLAN_SERVER_NET_GRPC_COMPRESSION_H_
#define REPLAN_SERVER_NET_GRPC_COMPRESSION_H_

#include <grpcpp/server_builder.h>
#include <grpcpp/support/byte_buffer.h>

#include <cstddef>

#include "absl/status/status.h"

// gRPC 1.51 decompresses a message without any limit on the result, so the
// server turns that off and decompresses requests itself.
namespace replan::server {

// Handlers then receive messages as they were sent, and must call Decompress.
// gRPC's own health service is covered; its reflection service cannot be.
void AcceptCompressedRequests(grpc::ServerBuilder& builder);

// Does nothing to an uncompressed message. Stops with RESOURCE_EXHAUSTED once
// the result is over `max_bytes`.
absl::Status Decompress(grpc::ByteBuffer& message, size_t max_bytes);

}  // namespace replan::server

#endif  // REPLAN_SERVER_NET_GRPC_COMPRESSION_H_

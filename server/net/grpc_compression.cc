#include "server/net/grpc_compression.h"

#include <grpc/byte_buffer.h>
#include <grpcpp/support/server_interceptor.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "core/formats/gzip.h"

namespace replan::server {
namespace {

namespace experimental = grpc::experimental;

// ByteBuffer has no accessor for this. Its one member points to the C API's
// public struct, as its header asserts.
bool IsCompressed(const grpc::ByteBuffer& message) {
  static_assert(std::is_standard_layout_v<grpc::ByteBuffer> &&
                sizeof(grpc::ByteBuffer) == sizeof(void*));
  const auto* buffer = reinterpret_cast<grpc_byte_buffer* const&>(message);
  return buffer != nullptr &&
         buffer->data.raw.compression != GRPC_COMPRESS_NONE;
}

// The health service's handlers take a ByteBuffer, and reject one that is left
// compressed.
class HealthDecompressor final : public experimental::Interceptor {
 public:
  void Intercept(experimental::InterceptorBatchMethods* batch) override {
    constexpr size_t kMaxBytes = 4'096;
    if (batch->QueryInterceptionHookPoint(
            experimental::InterceptionHookPoints::POST_RECV_MESSAGE)) {
      auto* request = static_cast<grpc::ByteBuffer*>(batch->GetRecvMessage());
      if (request != nullptr && request->Length() <= kMaxBytes) {
        Decompress(*request, kMaxBytes).IgnoreError();
      }
    }
    batch->Proceed();
  }
};

class HealthDecompressorFactory final
    : public experimental::ServerInterceptorFactoryInterface {
 public:
  experimental::Interceptor* CreateServerInterceptor(
      experimental::ServerRpcInfo* call) override {
    // Null for a method that the server does not have.
    const std::string_view method = call->method() ? call->method() : "";
    const bool is_health = method == "/grpc.health.v1.Health/Check" ||
                           method == "/grpc.health.v1.Health/Watch";
    return is_health ? new HealthDecompressor : nullptr;
  }
};

}  // namespace

void AcceptCompressedRequests(grpc::ServerBuilder& builder) {
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  std::vector<std::unique_ptr<experimental::ServerInterceptorFactoryInterface>>
      factories;
  factories.push_back(std::make_unique<HealthDecompressorFactory>());
  builder.experimental().SetInterceptorCreators(std::move(factories));
}

absl::Status Decompress(grpc::ByteBuffer& message, size_t max_bytes) {
  // gRPC treats a compressed message of length 0 as an empty message.
  if (!IsCompressed(message) || message.Length() == 0) return absl::OkStatus();
  grpc::Slice compressed;
  if (!message.DumpToSingleSlice(&compressed).ok()) {
    return absl::InternalError("cannot read the compressed message");
  }
  // Gunzip also reads the zlib format, which is gRPC's "deflate".
  REPLAN_ASSIGN_OR_RETURN(
      std::string bytes,
      Gunzip({reinterpret_cast<const char*>(compressed.begin()),
              compressed.size()},
             max_bytes));
  auto* const owned = new std::string(std::move(bytes));
  const grpc::Slice slice(
      owned->data(), owned->size(),
      [](void* text) { delete static_cast<std::string*>(text); }, owned);
  grpc::ByteBuffer(&slice, 1).Swap(&message);
  return absl::OkStatus();
}

}  // namespace replan::server

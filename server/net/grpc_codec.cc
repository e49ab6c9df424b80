#include "server/net/grpc_codec.h"

#include <grpcpp/support/proto_buffer_reader.h>

#include <utility>

#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "server/base/names.h"
#include "server/config.h"
#include "server/net/grpc_compression.h"

namespace replan::server {
namespace {

// Feeds the parser in small chunks, and stops once its arena exceeds the limit.
class ArenaLimitedReader final : public grpc::ProtoBufferReader {
 public:
  ArenaLimitedReader(grpc::ByteBuffer* bytes,
                     const google::protobuf::Arena& arena, size_t limit)
      : ProtoBufferReader(bytes), arena_(arena), limit_(limit) {}

  bool over_limit() const { return arena_.SpaceAllocated() > limit_; }

  bool Next(const void** data, int* size) override {
    constexpr int kChunkBytes = 65'536;
    if (over_limit() || !ProtoBufferReader::Next(data, size)) return false;
    if (*size > kChunkBytes)
      BackUp(std::exchange(*size, kChunkBytes) - kChunkBytes);
    return true;
  }

 private:
  const google::protobuf::Arena& arena_;
  const size_t limit_;
};

absl::Status MakeTooLargeError(size_t limit, const char* when) {
  return absl::ResourceExhaustedError(absl::StrCat(
      "the message is over the limit of ", limit / kMiB, " MiB", when));
}

}  // namespace

absl::StatusOr<size_t> Decode(grpc::ByteBuffer bytes, const SizeLimit& limit,
                              google::protobuf::MessageLite& message) {
  if (bytes.Length() > limit.sent) return MakeTooLargeError(limit.sent, "");
  if (const auto status = Decompress(bytes, limit.sent); !status.ok()) {
    return absl::IsResourceExhausted(status)
               ? MakeTooLargeError(limit.sent, " once decompressed")
               : AddErrorContext(status, "cannot decompress the message");
  }
  ArenaLimitedReader reader(&bytes, *message.GetArena(), limit.decoded);
  const bool parsed =
      reader.status().ok() && message.ParseFromZeroCopyStream(&reader);
  if (reader.over_limit())
    return MakeTooLargeError(limit.decoded, " once decoded");
  if (parsed) return bytes.Length();
  return InvalidArgument("the message is not a ", message.GetTypeName(),
                         ", or has text that is not UTF-8");
}

grpc::ByteBuffer ToByteBuffer(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

grpc::Status ToGrpcStatus(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()),
          TruncateMessage(FromAbsl(status.message()))};
}

Access::Credential GetCredential(const grpc::CallbackServerContext& context) {
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return std::nullopt;
  return Access::GetCredential({header->second.data(), header->second.size()});
}

Call MakeCall(const grpc::CallbackServerContext& context,
              std::shared_ptr<const std::atomic<bool>> cancel) {
  // No search runs for this long, and a longer time could overflow.
  constexpr std::chrono::hours kNoLimit{24 * 365};
  Call call{.cancel = std::move(cancel)};
  const auto left = context.deadline() - std::chrono::system_clock::now();
  if (left < kNoLimit) call.deadline = call.arrival + left;
  return call;
}

}  // namespace replan::server

#include <grpc/byte_buffer.h>
#include <grpcpp/generic/generic_stub.h>

#include <future>
#include <memory>
#include <string>

#include "grpc/health/v1/health.pb.h"
#include "tests/core/formats/encode.h"
#include "tests/server/harness.h"

namespace replan::server_test {
namespace {

class Compression : public ServerTest {
 protected:
  std::unique_ptr<grpc::ClientContext> MakeContext(
      grpc_compression_algorithm algorithm = GRPC_COMPRESS_GZIP) const {
    auto context = api_->MakeClientContext();
    context->set_compression_algorithm(algorithm);
    return context;
  }

  // Sends `compressed` as it is, flagged as compressed. gRPC's own client
  // compresses only a message that shrinks; others compress every message.
  absl::StatusOr<std::string> SendCompressed(
      const std::string& method, const std::string& compressed) const {
    const grpc::Slice slice(compressed);
    grpc::ByteBuffer request(&slice, 1);
    reinterpret_cast<grpc_byte_buffer*&>(request)->data.raw.compression =
        GRPC_COMPRESS_GZIP;
    grpc::ByteBuffer response;
    std::promise<grpc::Status> done;
    const auto context = MakeContext();
    grpc::GenericStub(api_->channel())
        .UnaryCall(context.get(), method, {}, &request, &response,
                   [&](const grpc::Status& status) { done.set_value(status); });
    absl::Status status = ToStatus(done.get_future().get());
    if (!status.ok()) return status;
    grpc::Slice bytes;
    EXPECT_THAT(response.DumpToSingleSlice(&bytes), Succeeds());
    return std::string(bytes.begin(), bytes.end());
  }

  static constexpr const char* kUpdateCosts =
      "/replan.v1.MapService/UpdateCosts";
};

TEST_F(Compression, ServesUnaryCallsAndHealthChecks) {
  Start();
  EXPECT_THAT(SendCompressed(
                  "/replan.v1.MapService/CreateMap",
                  samples::Gzip(MakeGraphMap(kShortcut).SerializeAsString())),
              Succeeds());
  const Text<v1::UpdateCostsRequest> closure =
      "map: 'm' changes { edge: 'A>G' blocked: true }";
  EXPECT_THAT(SendCompressed(kUpdateCosts,
                             samples::Gzip((*closure).SerializeAsString())),
              Succeeds());
  EXPECT_THAT(api_->Route(), Costs(5));
  EXPECT_THAT(
      SendCompressed("/replan.v1.MapService/ListMaps", samples::Gzip("")),
      Succeeds());

  grpc::health::v1::HealthCheckRequest check;
  check.set_service("liveness");
  grpc::health::v1::HealthCheckResponse health;
  ASSERT_TRUE(health.ParseFromString(
      SendCompressed("/grpc.health.v1.Health/Check",
                     samples::Gzip(check.SerializeAsString()))
          .value()));
  EXPECT_EQ(health.status(), grpc::health::v1::HealthCheckResponse::SERVING);
}

TEST_F(Compression, ServesStreamsThatMixCompressedAndPlainMessages) {
  StartWith(MakeGraphMap(kShortcut));
  std::string goals;
  for (int i = 0; i < 500; ++i) goals += " goals { node: 'G' }";

  const auto plan_context = MakeContext(GRPC_COMPRESS_DEFLATE);
  const auto plans = api_->planner().StreamPlan(
      plan_context.get(),
      *Text<v1::StreamPlanRequest>("plan { map: 'm' start { node: 'S' }" +
                                   goals + "}"));
  v1::StreamPlanResponse plan;
  ASSERT_TRUE(plans->Read(&plan));
  EXPECT_THAT(plan, Costs(2));

  const auto context = MakeContext();
  const auto stream = api_->planner().Navigate(context.get());
  for (const std::string& update :
       {FormatNewSession("a") + goals, FormatNewSession("b"),
        FormatNewSession("c") + goals}) {
    ASSERT_TRUE(
        stream->Write(*Text<v1::NavigateRequest>("updates {" + update + "}")));
    v1::NavigateResponse response;
    ASSERT_TRUE(stream->Read(&response));
    EXPECT_THAT(response.events(0), Costs(2));
  }
}

TEST_F(Compression, StopsDecompressingAtTheSizeLimit) {
  Start({"--max-upload-mb=20"});
  // 64 MiB in members of 1 MiB. Only a decoder that passes the limit sees that
  // the last member is truncated.
  const std::string member = samples::Gzip(std::string(1 << 20, 'x'));
  std::string compressed;
  for (int i = 0; i < 64; ++i) compressed += member;
  compressed.pop_back();
  EXPECT_THAT(SendCompressed(kUpdateCosts, compressed),
              Fails(Code::kResourceExhausted, "16 MiB once decompressed"));
  EXPECT_THAT(SendCompressed("/replan.v1.MapService/CreateMap", compressed),
              Fails(Code::kResourceExhausted, "20 MiB once decompressed"));
  EXPECT_THAT(SendCompressed("/grpc.health.v1.Health/Check", member),
              Fails(Code::kInvalidArgument, ""));
}

TEST_F(Compression, ATruncatedMessageChangesNothing) {
  StartWith(MakeGraphMap(kShortcut));
  const Text<v1::UpdateCostsRequest> closure =
      "map: 'm' changes { edge: 'A>G' blocked: true }";
  std::string compressed = samples::Gzip((*closure).SerializeAsString());
  compressed.pop_back();
  EXPECT_THAT(SendCompressed(kUpdateCosts, compressed),
              Fails(Code::kInvalidArgument, "cannot decompress"));
  EXPECT_THAT(api_->Route(), Costs(2));
}

}  // namespace
}  // namespace replan::server_test

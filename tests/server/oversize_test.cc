#include <grpcpp/generic/generic_stub.h>

#include <fstream>
#include <future>

#include "tests/core/formats/encode.h"
#include "tests/server/harness.h"

namespace replan::server_test {
namespace {

// Each input here would take gigabytes or minutes if it were not validated. All
// of a test's rejections must fit a cap on the server's memory and CPU time.
class Oversize : public ServerTest {
 protected:
  static constexpr size_t kMebibyte = 1 << 20;

  void TearDown() override {
#ifndef __SANITIZE_ADDRESS__
    std::ifstream status(absl::StrCat("/proc/", server_->pid(), "/status"));
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    size_t peak_kibibytes = SIZE_MAX;
    status >> peak_kibibytes;
    EXPECT_LT(peak_kibibytes / 1024, 300);
    EXPECT_LT(GetMetric("process_cpu_seconds_total"), 5);
#endif
    EXPECT_THAT(Api(server_->address()).ListMaps(""), Succeeds());
    ServerTest::TearDown();
  }

  // The message is `copies` of `bytes`. It has a connection of its own.
  absl::Status SendBytes(
      const std::string& method, const std::string& bytes, size_t copies = 1,
      grpc_compression_algorithm compression = GRPC_COMPRESS_NONE) const {
    const std::vector<grpc::Slice> slices(copies, grpc::Slice(bytes));
    const grpc::ByteBuffer request(slices.data(), slices.size());
    grpc::ByteBuffer response;
    std::promise<grpc::Status> done;
    const Api api(server_->address());
    const auto context = api.MakeClientContext();
    context->set_compression_algorithm(compression);
    grpc::GenericStub(api.channel())
        .UnaryCall(context.get(), "/replan.v1." + method, {}, &request,
                   &response,
                   [&](const grpc::Status& status) { done.set_value(status); });
    return ToStatus(done.get_future().get());
  }

  absl::Status Upload(
      const std::vector<std::pair<std::string, std::string>>& files) const {
    v1::CreateMapRequest request;
    request.set_name("upload");
    for (const auto& [name, content] : files) {
      v1::MapFile& file = *request.mutable_files()->add_files();
      file.set_name(name);
      file.set_content(content);
    }
    return api_->CreateMap(request).status();
  }

  static std::string Repeat(const std::string& text, size_t count) {
    std::string all;
    for (size_t i = 0; i < count; ++i) all += text;
    return all;
  }
  static auto OverLimit(const std::string& limit) {
    return Fails(Code::kResourceExhausted, limit);
  }
};

TEST_F(Oversize, Messages) {
  Start({"--max-upload-mb=20"});
  const std::string mebibyte(kMebibyte, 'x');
  EXPECT_THAT(SendBytes("MapService/CreateMap", mebibyte, 21),
              OverLimit("larger than max"));
  EXPECT_THAT(SendBytes("PlannerService/Plan", mebibyte, 17),
              OverLimit("16 MiB"));
  const std::string empty_goals = Repeat({'\x1a', '\0'}, 10'000);
  EXPECT_THAT(SendBytes("PlannerService/Plan", empty_goals, 700),
              OverLimit("once decoded"));
  EXPECT_THAT(SendBytes("MapService/GetMap", "\x0a\x01\xff"),
              Fails(Code::kInvalidArgument, "UTF-8"));
  EXPECT_THAT(SendBytes("MapService/GetMap", mebibyte, 17, GRPC_COMPRESS_GZIP),
              OverLimit("once decompressed"));
}

TEST_F(Oversize, AMessageLargerThanTheCapOnRequestsIsNotBuffered) {
  Start({"--max-upload-mb=16", "--request-memory-mb=32"});
  EXPECT_THAT(
      SendBytes("MapService/CreateMap", std::string(kMebibyte, 'x'), 1'500),
      OverLimit(""));
}

TEST_F(Oversize, Maps) {
  Start();
  EXPECT_THAT(api_->CreateMap(R"(name: "m" grid { width: 30000 height: 30000
                                 encoding: CELL_ENCODING_COST })"),
              OverLimit("64000000"));
  EXPECT_THAT(
      Upload({{"a.map", "type octile\nheight 30000\nwidth 30000\nmap\n"}}),
      OverLimit("64000000"));
  EXPECT_THAT(Upload({{"a.yaml",
                       "image: a.pgm\nresolution: 1\norigin: [0, 0, 0]\n"
                       "negate: 0\noccupied_thresh: 0.6\nfree_thresh: 0.2\n"},
                      {"a.pgm", "P5 30000 30000 255\n"}}),
              OverLimit("64000000"));
  EXPECT_THAT(Upload({{"a.gr", "p sp 2000000000 1\na 1 2 1\n"}}),
              OverLimit("5000000"));
  EXPECT_THAT(
      Upload({{"a.gr.gz",
               Repeat(samples::Gzip(std::string(kMebibyte, '\n')), 4'000)}}),
      OverLimit("512 MiB"));
  EXPECT_THAT(Upload({{"a.json", R"({"layouts":)" + Repeat("[", 1'000'000)}}),
              OverLimit("64 levels"));
  std::string aliases = "levels: &a0 [x]\n";
  for (int i = 1; i < 40; ++i) {
    absl::StrAppendFormat(&aliases, "k%d: &a%d [*a%d, *a%d]\n", i, i, i - 1,
                          i - 1);
  }
  EXPECT_THAT(Upload({{"a.yaml", aliases}}), OverLimit("alias"));
  EXPECT_THAT(api_->ListMaps("").value().maps(), ::testing::IsEmpty());
}

TEST_F(Oversize, ChangesAndTrips) {
  StartWith(MakeRandomCostMap(300));
  const auto update = [&](int count, bool own_layers) {
    v1::UpdateCostsRequest request;
    request.set_map("m");
    for (int i = 0; i < count; ++i) {
      v1::Change& change = *request.add_changes();
      if (own_layers) change.set_layer(absl::StrCat(i));
      change.mutable_cells();
      change.set_blocked(true);
    }
    return api_->UpdateCosts(request);
  };
  EXPECT_THAT(update(100'001, false), OverLimit("100000"));
  EXPECT_THAT(update(10'001, true), OverLimit("10000"));
  EXPECT_THAT(api_->ListChanges("map: 'm'").value().changes(),
              ::testing::IsEmpty());

  const std::string trip = "map: 'm' start { cell {} } goals { cell {} }";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {Repeat(" goals { cell {} }", 10'000), "10000"},
      {Repeat(" via { cell {} }", 101), "100"},
      {"changes { blocked: true area {" + Repeat(" corners {}", 1'001) + "} }",
       "1000"},
      {"changes { blocked: true cells {} layer: '" + Repeat("x", 257) + "' }",
       "256"},
      {"options { vehicle { inflation_radius: 1e6 } }", "250"},
  };
  for (const auto& [extra, limit] : cases) {
    EXPECT_THAT(api_->Plan(trip + extra).status().ToString(), HasSubstr(limit));
  }
  EXPECT_THAT(api_->CostMatrix("map: 'm'" + Repeat(" starts { cell {} }", 710) +
                               Repeat(" goals { cell {} }", 710)),
              OverLimit("500000"));
}

}  // namespace
}  // namespace replan::server_test

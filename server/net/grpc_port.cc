#include "server/net/grpc_port.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>

#include <algorithm>
#include <future>

#include "absl/synchronization/mutex.h"
#include "core/base/status_macros.h"
#include "google/protobuf/stubs/logging.h"
#include "server/limits.h"
#include "server/net/credentials.h"
#include "server/net/grpc_codec.h"
#include "server/net/grpc_compression.h"
#include "server/net/grpc_services.h"

namespace replan::server {
namespace {

// Leaves out reflection, which every builder would otherwise add.
class NoPlugins final : public grpc::ServerBuilderOption {
 public:
  void UpdateArguments(grpc::ChannelArguments* /*arguments*/) override {}
  void UpdatePlugins(std::vector<std::unique_ptr<grpc::ServerBuilderPlugin>>*
                         plugins) override {
    plugins->clear();
  }
};

void LimitTransport(size_t message_bytes, size_t buffer_bytes,
                    grpc::ServerBuilder& builder) {
  // Each reflection stream holds one.
  constexpr int kMaxThreads = 32;
  builder.SetMaxReceiveMessageSize(static_cast<int>(message_bytes));
  // gRPC 1.51 buffers a whole message before it checks the size. Over the
  // quota, it cancels calls until usage is below the quota.
  builder.SetResourceQuota(
      grpc::ResourceQuota().Resize(buffer_bytes).SetMaxThreads(kMaxThreads));
}

void ConfigureTransport(grpc::ServerBuilder& builder) {
  AcceptCompressedRequests(builder);
  // By default a second server would share the port, and half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Keepalive detects dead clients, and lets clients detect a dead server.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(
      GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 1'000);
}

// Replaces port 0 in `address` with the bound port.
absl::StatusOr<std::unique_ptr<grpc::Server>> Listen(
    const char* flag, Address& address,
    std::shared_ptr<grpc::ServerCredentials> credentials,
    grpc::ServerBuilder& builder) {
  const std::string listen_address = address.ToString();
  ConfigureTransport(builder);
  builder.AddListeningPort(listen_address, std::move(credentials),
                           &address.port);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on ", listen_address,
                     "; is another server there? Choose another ", flag));
  }
  server->GetHealthCheckService()->SetServingStatus("liveness", true);
  return server;
}

}  // namespace

GrpcPort::GrpcPort(Service& service, AdmissionController& admission_controller)
    : service_(service),
      admission_controller_(admission_controller),
      services_(MakeGrpcServices(service, admission_controller)) {}

absl::StatusOr<std::unique_ptr<GrpcPort>> GrpcPort::Open(
    Service& service, AdmissionController& admission_controller) {
  const Config& config = service.runtime().config;
  std::unique_ptr<GrpcPort> port(new GrpcPort(service, admission_controller));
  // A malformed message is reported to the caller and must not flood the log.
  google::protobuf::SetLogHandler(nullptr);
  // Debian's Abseil would record each of gRPC's locks, under one global lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  REPLAN_RETURN_IF_ERROR(port->OpenApi(config));
  if (config.health != "off") REPLAN_RETURN_IF_ERROR(port->OpenHealth(config));
  port->self_ = port->servers_.front()->InProcessChannel({});
  service.runtime().journal.WatchAvailability(
      [&self = *port](bool ready, bool writable) {
        self.ReportHealth(ready, writable);
      });
  return port;
}

absl::Status GrpcPort::OpenApi(const Config& config) {
  REPLAN_ASSIGN_OR_RETURN(address_, Address::Parse("--listen", config.listen));
  REPLAN_ASSIGN_OR_RETURN(auto credentials, MakeCredentials(config));
  grpc::ServerBuilder builder;
  // With headroom, so that AdmissionController sheds calls before gRPC cancels
  // any.
  const size_t max_message_bytes =
      std::max(config.max_upload_mb * kMiB, limits::kRequestBytes);
  LimitTransport(max_message_bytes,
                 config.request_memory_mb * kMiB + 2 * max_message_bytes,
                 builder);
  for (const auto& grpc_service : services_)
    builder.RegisterService(grpc_service.get());
  REPLAN_ASSIGN_OR_RETURN(auto server, Listen("--listen", address_,
                                              std::move(credentials), builder));
  servers_.push_back(std::move(server));
  return absl::OkStatus();
}

absl::Status GrpcPort::OpenHealth(const Config& config) {
  constexpr size_t kCheckBytes = 4'096;
  constexpr size_t kBufferBytes = 16 * kMiB;
  REPLAN_ASSIGN_OR_RETURN(health_address_,
                          Address::Parse("--health", config.health));
  grpc::ServerBuilder builder;
  LimitTransport(kCheckBytes, kBufferBytes, builder);
  builder.SetOption(std::make_unique<NoPlugins>());
  // gRPC starts no server without a service.
  no_methods_ = std::make_unique<grpc::CallbackGenericService>();
  builder.RegisterCallbackGenericService(no_methods_.get());
  REPLAN_ASSIGN_OR_RETURN(auto server,
                          Listen("--health", *health_address_,
                                 grpc::InsecureServerCredentials(), builder));
  servers_.push_back(std::move(server));
  return absl::OkStatus();
}

GrpcPort::~GrpcPort() {
  constexpr std::chrono::seconds kShutdownGracePeriod{2};
  service_.runtime().journal.WatchAvailability(nullptr);
  self_.reset();
  for (auto& server : servers_) server->GetHealthCheckService()->Shutdown();
  admission_controller_.DrainStreams();
  const auto end = std::chrono::system_clock::now() + kShutdownGracePeriod;
  for (auto& server : servers_) server->Shutdown(end);
}

void GrpcPort::ReportHealth(bool ready, bool writable) {
  for (const auto& server : servers_) {
    for (const char* name :
         {"", "replan.v1.MapService", "replan.v1.PlannerService"}) {
      server->GetHealthCheckService()->SetServingStatus(name, ready);
    }
    server->GetHealthCheckService()->SetServingStatus("writes", writable);
  }
}

void GrpcPort::WakeCallbackThread() {
  grpc::ClientContext context;
  const grpc::ByteBuffer request = ToByteBuffer("");
  grpc::ByteBuffer response;
  std::promise<void> done;
  grpc::GenericStub(self_).UnaryCall(
      &context, "/grpc.health.v1.Health/Check", {}, &request, &response,
      [&done](const grpc::Status&) { done.set_value(); });
  done.get_future().wait();
}

}  // namespace replan::server

#ifndef REPLAN_SERVER_NET_GRPC_CALLS_H_
#define REPLAN_SERVER_NET_GRPC_CALLS_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <functional>

#include "google/protobuf/message_lite.h"
#include "server/base/metrics.h"
#include "server/net/admission_controller.h"
#include "server/net/grpc_codec.h"
#include "server/service.h"

// Reactors for unary, server-streaming and bidirectional calls.
namespace replan::server {

using google::protobuf::MessageLite;

// The policy shared by all calls of one method.
struct MethodPolicy {
  Metrics::Method& metrics;
  Permission permission;
  SizeLimit size;
  // An empty request.
  const MessageLite& prototype;
  // If unset, the class is kOrdinary.
  std::function<AdmissionController::CallClass(const MessageLite& request)>
      call_class;
  // If set, requests are decoded on this executor, not on gRPC's threads.
  SerialExecutor* decoder = nullptr;
};

// Gets the response, or null and an error.
using UnaryDone = std::function<void(const absl::Status&, const MessageLite*)>;
using UnaryHandler =
    std::function<void(const MessageLite& request, const Call&, UnaryDone)>;

// All arguments must outlive the call.
grpc::ServerUnaryReactor* ServeUnary(const MethodPolicy& policy,
                                     const UnaryHandler& handler,
                                     AdmissionController& admission_controller,
                                     grpc::CallbackServerContext& context,
                                     const grpc::ByteBuffer& request,
                                     grpc::ByteBuffer& response);

grpc::ServerWriteReactor<grpc::ByteBuffer>* ServeStreamPlan(
    const MethodPolicy& policy, PlannerApi& api,
    AdmissionController& admission_controller,
    grpc::CallbackServerContext& context, const grpc::ByteBuffer& request);

grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* ServeNavigate(
    const MethodPolicy& policy, PlannerApi& api,
    AdmissionController& admission_controller,
    grpc::CallbackServerContext& context);

}  // namespace replan::server

#endif  // REPLAN_SERVER_NET_GRPC_CALLS_H_

#include "server/net/grpc_services.h"

#include <utility>

#include "replan/v1/maps.grpc.pb.h"
#include "replan/v1/planner.grpc.pb.h"
#include "server/limits.h"
#include "server/net/grpc_calls.h"

namespace replan::server {
namespace {

using Context = grpc::CallbackServerContext;

AdmissionController::CallClass ClassifyUpdateCosts(
    const MessageLite& /*request*/) {
  return AdmissionController::CallClass::kCostUpdate;
}

AdmissionController::CallClass ClassifyUpdateSession(
    const MessageLite& request) {
  const auto& update =
      static_cast<const v1::UpdateSessionRequest&>(request).update();
  return update.changes().empty() ? AdmissionController::CallClass::kOrdinary
                                  : AdmissionController::CallClass::kCostUpdate;
}

template <typename Request>
MethodPolicy MakePolicy(Service& service, const char* name) {
  return {service.runtime().metrics.AddMethod(name),
          GetRequiredPermission(name),
          {limits::kRequestBytes, limits::kDecodedBytes},
          Request::default_instance()};
}

template <typename Api, typename Request, typename Response>
UnaryHandler MakeHandler(Api& api,
                         void (Api::*method)(const Request&, const Call&,
                                             const Reply<Response>&)) {
  return [&api, method](const MessageLite& request, const Call& call,
                        UnaryDone done) {
    (api.*method)(
        static_cast<const Request&>(request), call,
        [done = std::move(done)](const absl::StatusOr<Response>& result) {
          done(result.status(), result.ok() ? &*result : nullptr);
        });
  };
}

// Declares a unary method, with its policy in `member`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define REPLAN_UNARY(Method, member, api)                                   \
  MethodPolicy member = MakePolicy<v1::Method##Request>(service_, #Method); \
  const UnaryHandler member##handler_ = MakeHandler(                        \
      service_.api(), &std::decay_t<decltype(service_.api())>::Method);     \
  grpc::ServerUnaryReactor* Method(Context* context,                        \
                                   const grpc::ByteBuffer* request,         \
                                   grpc::ByteBuffer* response) override {   \
    return ServeUnary(member, member##handler_, admission_controller_,      \
                      *context, *request, *response);                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

// Applies each of the generated wrappers to `Base`.
template <typename Base, template <typename> typename... Wrappers>
struct Wrapped {
  using Type = Base;
};
template <typename Base, template <typename> typename First,
          template <typename> typename... Rest>
struct Wrapped<Base, First, Rest...> : Wrapped<First<Base>, Rest...> {};

using Maps = v1::MapService;

class MapGrpcService final
    : public Wrapped<Maps::Service, Maps::WithRawCallbackMethod_CreateMap,
                     Maps::WithRawCallbackMethod_GetMap,
                     Maps::WithRawCallbackMethod_ListMaps,
                     Maps::WithRawCallbackMethod_DeleteMap,
                     Maps::WithRawCallbackMethod_UpdateCosts,
                     Maps::WithRawCallbackMethod_ListChanges>::Type {
 public:
  MapGrpcService(server::Service& service,
                 AdmissionController& admission_controller)
      : service_(service), admission_controller_(admission_controller) {
    const size_t upload = service.runtime().config.max_upload_mb * kMiB;
    create_.size = {upload, upload * limits::kUploadGrowth};
    create_.decoder = &service.runtime().imports;
    update_costs_.call_class = ClassifyUpdateCosts;
  }

 private:
  server::Service& service_;
  AdmissionController& admission_controller_;

  REPLAN_UNARY(CreateMap, create_, maps)
  REPLAN_UNARY(GetMap, get_, maps)
  REPLAN_UNARY(ListMaps, list_, maps)
  REPLAN_UNARY(DeleteMap, delete_, maps)
  REPLAN_UNARY(UpdateCosts, update_costs_, maps)
  REPLAN_UNARY(ListChanges, list_changes_, maps)
};

using Plans = v1::PlannerService;

class PlannerGrpcService final
    : public Wrapped<Plans::Service, Plans::WithRawCallbackMethod_Plan,
                     Plans::WithRawCallbackMethod_StreamPlan,
                     Plans::WithRawCallbackMethod_CostMatrix,
                     Plans::WithRawCallbackMethod_Navigate,
                     Plans::WithRawCallbackMethod_UpdateSession,
                     Plans::WithRawCallbackMethod_GetSession,
                     Plans::WithRawCallbackMethod_ListSessions,
                     Plans::WithRawCallbackMethod_DeleteSession>::Type {
 public:
  PlannerGrpcService(server::Service& service,
                     AdmissionController& admission_controller)
      : service_(service), admission_controller_(admission_controller) {
    update_.call_class = ClassifyUpdateSession;
  }

 private:
  server::Service& service_;
  AdmissionController& admission_controller_;

  REPLAN_UNARY(Plan, plan_, planner)
  REPLAN_UNARY(CostMatrix, matrix_, planner)
  REPLAN_UNARY(UpdateSession, update_, planner)
  REPLAN_UNARY(GetSession, get_, planner)
  REPLAN_UNARY(ListSessions, list_, planner)
  REPLAN_UNARY(DeleteSession, delete_, planner)

  const MethodPolicy stream_plan_ =
      MakePolicy<v1::StreamPlanRequest>(service_, "StreamPlan");
  grpc::ServerWriteReactor<grpc::ByteBuffer>* StreamPlan(
      Context* context, const grpc::ByteBuffer* request) override {
    return ServeStreamPlan(stream_plan_, service_.planner(),
                           admission_controller_, *context, *request);
  }

  const MethodPolicy navigate_ =
      MakePolicy<v1::NavigateRequest>(service_, "Navigate");
  grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* Navigate(
      Context* context) override {
    return ServeNavigate(navigate_, service_.planner(), admission_controller_,
                         *context);
  }
};

#undef REPLAN_UNARY

}  // namespace

std::vector<std::unique_ptr<grpc::Service>> MakeGrpcServices(
    Service& service, AdmissionController& admission_controller) {
  std::vector<std::unique_ptr<grpc::Service>> services;
  services.push_back(
      std::make_unique<MapGrpcService>(service, admission_controller));
  services.push_back(
      std::make_unique<PlannerGrpcService>(service, admission_controller));
  return services;
}

}  // namespace replan::server

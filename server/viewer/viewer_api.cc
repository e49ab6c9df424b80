#include "server/viewer/viewer_api.h"

#include <future>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/planner/catalog.h"
#include "google/protobuf/util/json_util.h"
#include "server/base/names.h"
#include "server/viewer/map_encoding.h"
#include "server/viewer/visualized_search.h"

namespace replan::server {
namespace {

// Concurrent calls per CallClass; far below the port's connection limit.
constexpr size_t kMaxViewerCalls = 32;
constexpr std::chrono::minutes kMonitorIdleTimeout{1};
constexpr char kJsonType[] = "application/json";

int ToHttpStatus(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kOutOfRange:
      return kHttpBadRequest;
    case absl::StatusCode::kUnauthenticated:
      return kHttpUnauthorized;
    case absl::StatusCode::kPermissionDenied:
      return kHttpForbidden;
    case absl::StatusCode::kNotFound:
      return kHttpNotFound;
    case absl::StatusCode::kAborted:
      return kHttpConflict;
    case absl::StatusCode::kResourceExhausted:
      return kHttpTooManyRequests;
    case absl::StatusCode::kUnavailable:
      return kHttpUnavailable;
    default:
      return kHttpInternalError;
  }
}

absl::Status ReadJson(const HttpCall& call,
                      google::protobuf::Message& message) {
  const auto status =
      google::protobuf::util::JsonStringToMessage(call.request.body, &message);
  if (status.ok()) return absl::OkStatus();
  return InvalidArgument("the body is not a ", message.GetTypeName(), ": ",
                         status.message().ToString());
}

absl::Status WriteJson(const google::protobuf::Message& message,
                       const HttpCall& call) {
  call.response.set_content("", kJsonType);
  const auto status =
      google::protobuf::util::MessageToJsonString(message, &call.response.body);
  return status.ok() ? absl::OkStatus()
                     : absl::InternalError(status.ToString());
}

void WriteError(const absl::Status& status, const HttpCall& call) {
  v1::Error error;
  error.set_code(status.raw_code());
  error.set_message(TruncateMessage(FromAbsl(status.message())));
  WriteJson(error, call).IgnoreError();
  call.response.status = ToHttpStatus(status.code());
  if (call.response.status == kHttpUnauthorized) {
    call.response.set_header("WWW-Authenticate", "Bearer");
  }
}

Access::Credential GetCredential(const HttpCall& call) {
  return Access::GetCredential(call.request.get_header_value("Authorization"));
}

// Passes `start` a Reply, and waits until that has been called.
template <typename Value, typename Start>
absl::StatusOr<Value> WaitForReply(const Start& start) {
  const auto promise = std::make_shared<std::promise<absl::StatusOr<Value>>>();
  auto result = promise->get_future();
  start([promise](absl::StatusOr<Value> value) {
    promise->set_value(std::move(value));
  });
  return result.get();
}

// A handler that makes the call that gRPC would.
template <typename Request, typename Response>
auto MakeForwardingHandler(MapApi& api,
                           void (MapApi::*method)(const Request&, const Call&,
                                                  const Reply<Response>&)) {
  return [&api, method](const Request& request, HttpCall& call) {
    call.compress = true;
    return WaitForReply<Response>([&](const Reply<Response>& reply) {
      (api.*method)(request, Call(), reply);
    });
  };
}

viewer::HelloResponse MakeHelloResponse(bool may_change, bool is_replica) {
  viewer::HelloResponse response;
  response.set_may_change(may_change);
  response.set_is_replica(is_replica);
  for (const AlgorithmInfo& info : ListAlgorithms()) {
    viewer::HelloResponse::Algorithm& entry = *response.add_algorithms();
    entry.set_id(static_cast<v1::Algorithm>(info.algorithm));
    entry.set_title(std::string(info.title));
    entry.set_grids_only(info.grids_only);
  }
  return response;
}

}  // namespace

template <typename Request, typename Handler>
void ViewerApi::Add(const char* name, const char* grpc_method, Handler handler,
                    AdmissionController::CallClass call_class) {
  const auto run = [handler](HttpCall& call) -> absl::Status {
    Request request;
    REPLAN_RETURN_IF_ERROR(ReadJson(call, request));
    const auto response = handler(request, call);
    return response.ok() ? WriteJson(*response, call) : response.status();
  };
  methods_.emplace(name,
                   Method{service_.runtime().metrics.AddMethod(
                              absl::StrCat("viewer/", name)),
                          GetRequiredPermission(grpc_method), call_class, run});
}

ViewerApi::ViewerApi(Service& service,
                     AdmissionController& admission_controller)
    : service_(service), admission_controller_(admission_controller) {
  MapApi& maps = service.maps();
  Add<v1::ListMapsRequest>("ListMaps", "ListMaps",
                           MakeForwardingHandler(maps, &MapApi::ListMaps));
  Add<v1::GetMapRequest>("GetMap", "GetMap",
                         MakeForwardingHandler(maps, &MapApi::GetMap));
  Add<v1::ListChangesRequest>(
      "ListChanges", "ListChanges",
      [this, list = MakeForwardingHandler(maps, &MapApi::ListChanges)](
          const v1::ListChangesRequest& request,
          HttpCall& call) -> absl::StatusOr<viewer::ChangesResponse> {
        REPLAN_ASSIGN_OR_RETURN(const auto live, GetCurrentMap(request.map()));
        viewer::ChangesResponse response;
        REPLAN_ASSIGN_OR_RETURN(*response.mutable_page(), list(request, call));
        AddCovers(*live->map(), response.page().changes(),
                  *response.mutable_covers());
        return response;
      });
  Add<viewer::UpdateRequest>(
      "UpdateCosts", "UpdateCosts",
      [this](const viewer::UpdateRequest& request, const HttpCall&) {
        return UpdateCosts(request);
      },
      AdmissionController::CallClass::kCostUpdate);
  Add<viewer::HelloRequest>(
      "Hello", "ListMaps",
      [this](const auto&,
             const HttpCall& call) -> absl::StatusOr<viewer::HelloResponse> {
        return MakeHelloResponse(
            admission_controller_.access()
                .Check(GetCredential(call),
                       GetRequiredPermission("UpdateCosts"))
                .ok(),
            service_.runtime().journal.replica() != nullptr);
      });
  Add<viewer::FleetRequest>(
      "Fleet", "ListSessions",
      [this](const viewer::FleetRequest& request,
             const HttpCall&) -> absl::StatusOr<viewer::FleetResponse> {
        REPLAN_ASSIGN_OR_RETURN(const auto live, GetCurrentMap(request.map()));
        auto response =
            GetFleetMonitor(request.map(), *live)->Describe(request);
        response.set_map_revision(live->revision());
        return response;
      });
  Add<viewer::VehicleRequest>(
      "Vehicle", "GetSession",
      [this](const viewer::VehicleRequest& request,
             const HttpCall&) -> absl::StatusOr<viewer::VehicleResponse> {
        REPLAN_ASSIGN_OR_RETURN(const auto live, GetCurrentMap(request.map()));
        return GetFleetMonitor(request.map(), *live)->Describe(request);
      });
  Add<viewer::SearchRequest>(
      "Search", "StreamPlan",
      [this](const viewer::SearchRequest& request,
             const HttpCall& call) -> absl::StatusOr<viewer::SearchResponse> {
        REPLAN_ASSIGN_OR_RETURN(auto live, GetCurrentMap(request.plan().map()));
        return RunVisualizedSearch(
            service_.runtime(), std::move(live), request,
            [&call] { return call.connection.IsPeerDisconnected(); });
      });
}

void ViewerApi::Serve(const std::string& method, HttpCall& call) {
  const auto found = methods_.find(method);
  if (found == methods_.end())
    return WriteError(MakeNotFoundError("call", method), call);
  const Clock::time_point arrival = Clock::now();
  const absl::Status status = Run(found->second, call);
  if (!status.ok()) WriteError(status, call);
  found->second.metrics.Count(status.code());
  found->second.metrics.ObserveLatency(arrival);
}

absl::Status ViewerApi::Run(const Method& method, HttpCall& call) {
  REPLAN_RETURN_IF_ERROR(admission_controller_.access().Check(
      GetCredential(call), method.permission));
  // A cross-site request of this type needs a CORS preflight, which fails.
  if (!absl::StartsWith(call.request.get_header_value("Content-Type"),
                        kJsonType)) {
    return InvalidArgument("Content-Type must be ", kJsonType);
  }
  REPLAN_ASSIGN_OR_RETURN(call.call_slot, AcquireCallSlot(method.call_class));
  REPLAN_ASSIGN_OR_RETURN(
      const AdmissionController::Permit permit,
      admission_controller_.Admit(method.call_class, call.request.body.size()));
  return method.run(call);
}

absl::StatusOr<std::shared_ptr<void>> ViewerApi::AcquireCallSlot(
    AdmissionController::CallClass call_class) {
  std::atomic<size_t>& calls =
      call_class == AdmissionController::CallClass::kOrdinary
          ? ordinary_call_count_
          : cost_update_call_count_;
  const size_t before = calls++;
  std::shared_ptr<void> call_slot(&calls, [](auto* count) { --*count; });
  if (before < kMaxViewerCalls) return call_slot;
  return absl::ResourceExhaustedError(absl::StrCat(
      "the viewer is at its limit of ", kMaxViewerCalls, " calls in progress"));
}

absl::StatusOr<viewer::UpdateResponse> ViewerApi::UpdateCosts(
    const viewer::UpdateRequest& request) {
  REPLAN_ASSIGN_OR_RETURN(const auto live, GetCurrentMap(request.map()));
  if (request.has_watch() &&
      request.watch() != GetFleetMonitor(request.map(), *live)->id()) {
    return absl::AbortedError(
        absl::StrCat("the layout of the map ", QuoteText(request.map()),
                     " may have been replaced since the page loaded it"));
  }
  viewer::UpdateResponse response;
  if (AreAllAreasWithoutEdges(*live->map(), request.changes())) return response;
  if (request.changes_size() == 1 && request.changes(0).clear() &&
      request.changes(0).target_case() == v1::Change::TARGET_NOT_SET) {
    v1::ListChangesRequest listing;
    listing.set_map(request.map());
    listing.set_layer(request.changes(0).layer());
    listing.set_page_size(1);
    REPLAN_ASSIGN_OR_RETURN(
        const v1::ListChangesResponse page,
        WaitForReply<v1::ListChangesResponse>([&](const auto& reply) {
          service_.maps().ListChanges(listing, Call(), reply);
        }));
    if (page.changes().empty()) return response;
  }
  v1::UpdateCostsRequest update;
  update.set_map(request.map());
  *update.mutable_changes() = request.changes();
  REPLAN_ASSIGN_OR_RETURN(
      *response.mutable_update(),
      WaitForReply<v1::UpdateCostsResponse>([&](const auto& reply) {
        service_.maps().UpdateCostsOnLayout(update, live->map(), reply);
      }));
  AddCovers(*live->map(), request.changes(), *response.mutable_covers());
  return response;
}

absl::StatusOr<std::shared_ptr<LiveMap>> ViewerApi::GetCurrentMap(
    const std::string& name) const {
  return WaitForReply<std::shared_ptr<LiveMap>>([&](const auto& reply) {
    service_.map_table().FindCurrent(name, reply);
  });
}

std::shared_ptr<FleetMonitor> ViewerApi::GetFleetMonitor(
    const std::string& name, const LiveMap& live) {
  const std::lock_guard lock(mutex_);
  MonitorEntry& monitor_entry = monitors_[name];
  monitor_entry.last_use = Clock::now();
  if (!monitor_entry.watch || monitor_entry.watch->map() != live.map()) {
    monitor_entry.watch = std::make_shared<FleetMonitor>(
        service_.session_table(), name, live.map());
  }
  return monitor_entry.watch;
}

void ViewerApi::RunMaintenance() {
  const std::lock_guard lock(mutex_);
  std::erase_if(monitors_, [now = Clock::now()](const auto& entry) {
    return now - entry.second.last_use > kMonitorIdleTimeout;
  });
}

}  // namespace replan::server

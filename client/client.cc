#include "client/client.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/time/clock.h"
#include "client/channel.h"
#include "replan/v1/maps.grpc.pb.h"
#include "replan/v1/planner.grpc.pb.h"

namespace replan::client {
namespace {

using MapStub = v1::MapService::Stub;
using PlannerStub = v1::PlannerService::Stub;

template <typename Request>
Request MakeNamedRequest(const std::string& name) {
  Request request;
  request.set_name(name);
  return request;
}

template <typename Response>
absl::StatusOr<v1::Route> ExtractRoute(absl::StatusOr<Response> response) {
  if (!response.ok()) return response.status();
  return std::move(*response->mutable_route());
}

}  // namespace

class Client::Stubs {
 public:
  template <typename Stub, typename Request, typename Response>
  using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&,
                                        Response*);

  Stubs(Channel channel, absl::Duration timeout)
      : channel_(std::move(channel)),
        timeout_(timeout),
        maps_(channel_.grpc()),
        planner_(channel_.grpc()) {}

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(Method<Stub, Request, Response> method,
                                const Request& request) {
    grpc::ClientContext context;
    PrepareContext(context);
    Response response;
    Stub& stub = std::get<Stub&>(std::tie(maps_, planner_));
    const grpc::Status status = (stub.*method)(&context, request, &response);
    if (!status.ok()) return channel_.AnnotateError(status);
    return response;
  }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> CallForAllPages(
      Method<Stub, Request, Response> method, Request request) {
    Response all;
    do {
      const absl::StatusOr<Response> page = Call(method, request);
      if (!page.ok()) return page.status();
      all.MergeFrom(*page);
      request.set_page_token(page->next_page_token());
    } while (!request.page_token().empty());
    all.clear_next_page_token();
    return all;
  }

  absl::Status StreamPlan(
      const v1::StreamPlanRequest& request,
      const std::function<void(const v1::Route&)>& on_route) {
    grpc::ClientContext context;
    PrepareContext(context);
    const auto reader = planner_.StreamPlan(&context, request);
    v1::StreamPlanResponse response;
    while (reader->Read(&response)) on_route(response.route());
    return channel_.AnnotateError(reader->Finish());
  }

 private:
  void PrepareContext(grpc::ClientContext& context) const {
    // A failed channel fails calls immediately and, with no call polling it,
    // would take seconds to reconnect.
    if (channel_.grpc()->GetState(false) == GRPC_CHANNEL_TRANSIENT_FAILURE) {
      grpc::experimental::ChannelResetConnectionBackoff(channel_.grpc().get());
      channel_.grpc()->WaitForConnected(absl::ToChronoTime(
          absl::Now() + std::min(timeout_, absl::Milliseconds(250))));
    }
    channel_.Authorize(context);
    context.set_deadline(absl::ToChronoTime(absl::Now() + timeout_));
  }

  const Channel channel_;
  const absl::Duration timeout_;
  MapStub maps_;
  PlannerStub planner_;
};

absl::StatusOr<Client> Client::Open(const Connection& connection) {
  absl::StatusOr<Channel> channel = Channel::Open(connection);
  if (!channel.ok()) return channel.status();
  return Client(
      std::make_shared<Stubs>(*std::move(channel), connection.timeout));
}

absl::StatusOr<v1::CreateMapResponse> Client::CreateMap(
    const v1::CreateMapRequest& request) const {
  return stubs_->Call(&MapStub::CreateMap, request);
}

absl::StatusOr<v1::MapInfo> Client::GetMap(const std::string& name) const {
  const auto response =
      stubs_->Call(&MapStub::GetMap, MakeNamedRequest<v1::GetMapRequest>(name));
  if (!response.ok()) return response.status();
  return response->map();
}

absl::StatusOr<v1::GetMapResponse> Client::GetMapWithLayout(
    const std::string& name) const {
  auto request = MakeNamedRequest<v1::GetMapRequest>(name);
  request.set_with_layout(true);
  return stubs_->Call(&MapStub::GetMap, request);
}

absl::Status Client::DeleteMap(const std::string& name, bool force) const {
  auto request = MakeNamedRequest<v1::DeleteMapRequest>(name);
  request.set_force(force);
  return stubs_->Call(&MapStub::DeleteMap, request).status();
}

absl::StatusOr<uint64_t> Client::UpdateCosts(
    const v1::UpdateCostsRequest& request) const {
  const auto response = UpdateCostsWithCounts(request);
  if (!response.ok()) return response.status();
  return response->revision();
}

absl::StatusOr<v1::UpdateCostsResponse> Client::UpdateCostsWithCounts(
    const v1::UpdateCostsRequest& request) const {
  return stubs_->Call(&MapStub::UpdateCosts, request);
}

absl::StatusOr<v1::Route> Client::Plan(const v1::PlanRequest& request) const {
  return ExtractRoute(stubs_->Call(&PlannerStub::Plan, request));
}

absl::Status Client::StreamPlan(
    const v1::PlanRequest& request,
    const std::function<void(const v1::Route&)>& on_route) const {
  v1::StreamPlanRequest streamed;
  *streamed.mutable_plan() = request;
  return stubs_->StreamPlan(streamed, on_route);
}

absl::StatusOr<v1::CostMatrixResponse> Client::CostMatrix(
    const v1::CostMatrixRequest& request) const {
  return stubs_->Call(&PlannerStub::CostMatrix, request);
}

absl::StatusOr<v1::Route> Client::UpdateSession(
    const v1::SessionUpdate& update) const {
  v1::UpdateSessionRequest request;
  *request.mutable_update() = update;
  return ExtractRoute(stubs_->Call(&PlannerStub::UpdateSession, request));
}

absl::StatusOr<v1::GetSessionResponse> Client::GetSession(
    const std::string& name) const {
  return stubs_->Call(&PlannerStub::GetSession,
                      MakeNamedRequest<v1::GetSessionRequest>(name));
}

absl::Status Client::DeleteSession(const std::string& name) const {
  return stubs_
      ->Call(&PlannerStub::DeleteSession,
             MakeNamedRequest<v1::DeleteSessionRequest>(name))
      .status();
}

absl::StatusOr<v1::ListMapsResponse> Client::ListMaps() const {
  return stubs_->CallForAllPages(&MapStub::ListMaps, v1::ListMapsRequest());
}

absl::StatusOr<v1::ListChangesResponse> Client::ListChanges(
    const std::string& map, const std::optional<std::string>& layer) const {
  v1::ListChangesRequest request;
  request.set_map(map);
  if (layer) request.set_layer(*layer);
  // A change between two pages aborts the listing: use few pages, and retry.
  request.set_page_size(100'000);
  for (int retries_left = 5;; --retries_left) {
    auto listing = stubs_->CallForAllPages(&MapStub::ListChanges, request);
    if (!absl::IsAborted(listing.status()) || retries_left == 0) return listing;
  }
}

absl::StatusOr<v1::ListSessionsResponse> Client::ListSessions(
    const std::string& map) const {
  v1::ListSessionsRequest request;
  request.set_map(map);
  return stubs_->CallForAllPages(&PlannerStub::ListSessions, request);
}

}  // namespace replan::client

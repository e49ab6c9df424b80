#include "server/planning/planner_api.h"

#include <memory>
#include <optional>
#include <utility>

#include "proto/wire.h"
#include "server/limits.h"
#include "server/planning/matrix_job.h"
#include "server/planning/plan_job.h"
#include "server/sessions/answer.h"
#include "server/sessions/session_reports.h"

namespace replan::server {
namespace {

// How long after its arrival a message may keep the transport's thread busy.
constexpr std::chrono::microseconds kInlineTime{200};

// Large updates count more towards a stream's flow-control limit.
size_t GetUpdateWeight(const v1::SessionUpdate& update) {
  constexpr size_t kBytesPerUnit = 1'024;
  return 1 + update.ByteSizeLong() / kBytesPerUnit;
}

}  // namespace

void PlannerApi::PlanTrip(const v1::PlanRequest& request, const Call& call,
                          std::function<void(const Route&)> on_improved,
                          Reply<Route> reply) {
  maps_.FindCurrent(request.map(),
                    [this, &request, call, on_improved = std::move(on_improved),
                     reply = std::move(reply)](const auto& map) {
                      if (!map.ok()) return reply(map.status());
                      auto trip = wire::FromProto(request, absl::Now());
                      if (!trip.ok()) return reply(trip.status());
                      StartPlan(runtime_, *map, GetTaskGroup(request.map()),
                                *std::move(trip), call, on_improved, reply);
                    });
}

void PlannerApi::Plan(const v1::PlanRequest& request, const Call& call,
                      const Reply<v1::PlanResponse>& reply) {
  PlanTrip(request, call, nullptr, [reply](const absl::StatusOr<Route>& route) {
    if (!route.ok()) return reply(route.status());
    v1::PlanResponse response;
    wire::ToProto(*route, response.mutable_route());
    reply(std::move(response));
  });
}

void PlannerApi::StreamPlan(
    const v1::StreamPlanRequest& request, const Call& call,
    std::function<void(const v1::StreamPlanResponse&)> send,
    std::function<void(const absl::Status&)> done) {
  const auto send_if_new =
      [send = std::move(send),
       last = std::make_shared<std::optional<RouteSummary>>()](
          const Route& route) {
        if (*last && IsSameAnswer(**last, route)) return;
        *last = route;
        v1::StreamPlanResponse response;
        wire::ToProto(route, response.mutable_route());
        send(response);
      };
  PlanTrip(request.plan(), call, send_if_new,
           [send_if_new,
            done = std::move(done)](const absl::StatusOr<Route>& route) {
             if (route.ok()) send_if_new(*route);
             done(route.status());
           });
}

void PlannerApi::CostMatrix(const v1::CostMatrixRequest& request,
                            const Call& call,
                            const Reply<v1::CostMatrixResponse>& reply) {
  maps_.FindCurrent(request.map(),
                    [this, &request, call, reply](const auto& map) {
                      if (!map.ok()) return reply(map.status());
                      StartMatrix(runtime_, *map, request, call, reply);
                    });
}

void PlannerApi::Navigate(const v1::NavigateRequest& request,
                          Clock::time_point arrival, EventStream& stream) {
  if (std::cmp_greater(request.updates_size(), limits::kUpdatesPerMessage)) {
    return stream.Drain(absl::ResourceExhaustedError(
        absl::StrCat("the message is over the limit of ",
                     limits::kUpdatesPerMessage, " updates")));
  }
  for (const v1::SessionUpdate& update : request.updates()) {
    PostUpdate(update, {.call = {.arrival = arrival},
                        .ticket = stream.Admit(GetUpdateWeight(update))});
  }
}

void PlannerApi::UpdateSession(const v1::UpdateSessionRequest& request,
                               const Call& call,
                               const Reply<v1::UpdateSessionResponse>& reply) {
  PostUpdate(request.update(),
             {.call = call,
              .reply = [reply](absl::StatusOr<v1::GetSessionResponse> answer) {
                if (!answer.ok()) return reply(answer.status());
                v1::UpdateSessionResponse response;
                response.mutable_route()->Swap(answer->mutable_route());
                reply(std::move(response));
              }});
}

void PlannerApi::PostUpdate(const v1::SessionUpdate& update,
                            Requester requester) {
  requester.sequence = update.sequence();
  auto trip = wire::FromProto(update, absl::Now());
  if (!trip.ok()) {
    return requester.Reject(update.session(), trip.status(), runtime_.metrics);
  }
  const Clock::time_point inline_until = requester.call.arrival + kInlineTime;
  sessions_.Post(update.session(),
                 {.requester = std::move(requester),
                  .map = update.map(),
                  .trip = *std::move(trip)},
                 inline_until);
}

void PlannerApi::GetSession(const v1::GetSessionRequest& request,
                            const Call& call,
                            const Reply<v1::GetSessionResponse>& reply) {
  sessions_.Post(
      request.name(),
      {.kind = SessionRequest::Kind::kRead,
       .requester = {.call = call, .reply = reply, .include_session = true}});
}

void PlannerApi::ListSessions(const v1::ListSessionsRequest& request,
                              const Call& /*call*/,
                              const Reply<v1::ListSessionsResponse>& reply) {
  ListSessionPage(runtime_, maps_, sessions_, request, reply);
}

void PlannerApi::DeleteSession(const v1::DeleteSessionRequest& request,
                               const Call& call,
                               const Reply<v1::DeleteSessionResponse>& reply) {
  const auto done = [reply](const absl::StatusOr<v1::GetSessionResponse>& end) {
    if (!end.ok()) return reply(end.status());
    reply(v1::DeleteSessionResponse());
  };
  sessions_.Post(request.name(), {.kind = SessionRequest::Kind::kDelete,
                                  .requester = {.call = call, .reply = done}});
}

}  // namespace replan::server

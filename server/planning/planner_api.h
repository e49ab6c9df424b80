#ifndef REPLAN_SERVER_PLANNING_PLANNER_API_H_
#define REPLAN_SERVER_PLANNING_PLANNER_API_H_

#include <functional>

#include "core/model/route.h"
#include "replan/v1/planner.pb.h"
#include "server/base/call.h"
#include "server/maps/map_table.h"
#include "server/runtime.h"
#include "server/sessions/event_stream.h"
#include "server/sessions/session_table.h"

namespace replan::server {

// Implements PlannerService independently of the transport. Every call returns
// within a slice.
class PlannerApi {
 public:
  PlannerApi(Runtime& runtime, const MapTable& maps, SessionTable& sessions)
      : runtime_(runtime), maps_(maps), sessions_(sessions) {}

  void Plan(const v1::PlanRequest& request, const Call& call,
            const Reply<v1::PlanResponse>& reply);
  // Calls `send` for each route, and then `done`.
  void StreamPlan(const v1::StreamPlanRequest& request, const Call& call,
                  std::function<void(const v1::StreamPlanResponse&)> send,
                  std::function<void(const absl::Status&)> done);
  void CostMatrix(const v1::CostMatrixRequest& request, const Call& call,
                  const Reply<v1::CostMatrixResponse>& reply);

  // One message of a Navigate stream. It need not outlive this call.
  void Navigate(const v1::NavigateRequest& request, Clock::time_point arrival,
                EventStream& stream);
  void UpdateSession(const v1::UpdateSessionRequest& request, const Call& call,
                     const Reply<v1::UpdateSessionResponse>& reply);
  void GetSession(const v1::GetSessionRequest& request, const Call& call,
                  const Reply<v1::GetSessionResponse>& reply);
  void ListSessions(const v1::ListSessionsRequest& request, const Call& call,
                    const Reply<v1::ListSessionsResponse>& reply);
  void DeleteSession(const v1::DeleteSessionRequest& request, const Call& call,
                     const Reply<v1::DeleteSessionResponse>& reply);

 private:
  void PlanTrip(const v1::PlanRequest& request, const Call& call,
                std::function<void(const Route&)> on_improved,
                Reply<Route> reply);
  void PostUpdate(const v1::SessionUpdate& update, Requester requester);

  Runtime& runtime_;
  const MapTable& maps_;
  SessionTable& sessions_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_PLANNING_PLANNER_API_H_

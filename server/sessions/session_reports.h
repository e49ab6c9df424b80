#ifndef REPLAN_SERVER_SESSIONS_SESSION_REPORTS_H_
#define REPLAN_SERVER_SESSIONS_SESSION_REPORTS_H_

#include <functional>
#include <string>

#include "replan/v1/planner.pb.h"
#include "server/base/call.h"
#include "server/maps/map_table.h"
#include "server/runtime.h"
#include "server/sessions/session_table.h"

// Queries over many sessions. With a shared store they read the store, since a
// replica caches only the sessions that it has served.
namespace replan::server {

void ListSessionPage(Runtime& runtime, const MapTable& maps,
                     const SessionTable& sessions,
                     const v1::ListSessionsRequest& request,
                     const Reply<v1::ListSessionsResponse>& reply);

// A MapApi::FindLayoutConflicts.
void FindLayoutConflicts(Runtime& runtime, const MapTable& maps,
                         const std::string& map,
                         const std::function<void(MapObserver::Notes)>& report);

}  // namespace replan::server

#endif  // REPLAN_SERVER_SESSIONS_SESSION_REPORTS_H_

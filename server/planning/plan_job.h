#ifndef REPLAN_SERVER_PLANNING_PLAN_JOB_H_
#define REPLAN_SERVER_PLANNING_PLAN_JOB_H_

#include <functional>
#include <memory>

#include "core/model/route.h"
#include "core/model/trip.h"
#include "core/planner/live_map.h"
#include "server/base/call.h"
#include "server/runtime.h"

namespace replan::server {

// Plans one trip on the workers, at the revision that the map has when the
// search begins, or a later one. If `on_improved` is set it gets each route
// before the last.
void StartPlan(Runtime& runtime, std::shared_ptr<LiveMap> map, TaskGroup group,
               Trip trip, const Call& call,
               std::function<void(const Route&)> on_improved,
               Reply<Route> reply);

}  // namespace replan::server

#endif  // REPLAN_SERVER_PLANNING_PLAN_JOB_H_

#ifndef REPLAN_SERVER_PLANNING_MATRIX_JOB_H_
#define REPLAN_SERVER_PLANNING_MATRIX_JOB_H_

#include <memory>

#include "core/planner/live_map.h"
#include "replan/v1/planner.pb.h"
#include "server/base/call.h"
#include "server/runtime.h"

namespace replan::server {

// Computes a cost matrix on the workers.
void StartMatrix(Runtime& runtime, std::shared_ptr<LiveMap> map,
                 const v1::CostMatrixRequest& request, const Call& call,
                 Reply<v1::CostMatrixResponse> reply);

}  // namespace replan::server

#endif  // REPLAN_SERVER_PLANNING_MATRIX_JOB_H_

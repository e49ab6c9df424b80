#ifndef REPLAN_CLIENT_CLI_WHOLE_TRIP_H_
#define REPLAN_CLIENT_CLI_WHOLE_TRIP_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/planner/planner.h"

namespace replan::cli {

// Plans the trip from scratch. A real-time search, which returns only its next
// moves, is driven until the goal or `timeout`: the route is then the path
// driven, and the stats cover every decision. Fills `expanded` unless it is
// null.
absl::StatusOr<Route> PlanWholeTrip(const std::shared_ptr<LiveMap>& map,
                                    const Trip& trip, absl::Duration timeout,
                                    std::vector<Point>* expanded = nullptr);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_CLI_WHOLE_TRIP_H_

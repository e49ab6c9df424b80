#ifndef REPLAN_CORE_PLANNER_ROUTE_COMPARISON_H_
#define REPLAN_CORE_PLANNER_ROUTE_COMPARISON_H_

#include "core/costs/field.h"
#include "core/map/path.h"
#include "core/model/route.h"

// Tests of whether a client that has an earlier route needs the present one.
namespace replan {

bool IsSuffixOf(const Path& path, const Path& earlier);

// For a `path` that is a suffix of `earlier`: whether `earlier` also passes its
// start before that suffix. A client would continue from that first occurrence,
// and drive a loop that has been dropped.
bool SkipsLoop(const Field& field, const Path& path, const Path& earlier);

// Whether `summary` adds nothing to `earlier` but its cost, bound and path.
bool HaveSameResult(const RouteSummary& summary, const RouteSummary& earlier);

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_ROUTE_COMPARISON_H_

#ifndef REPLAN_SERVER_MAPS_WORK_ESTIMATE_H_
#define REPLAN_SERVER_MAPS_WORK_ESTIMATE_H_

#include <cstddef>
#include <span>

#include "core/model/change.h"
#include "core/planner/live_map.h"

namespace replan::server {

// Roughly the microseconds that checking or applying `changes` takes, without
// resolving their targets. Stops counting once the sum exceeds `limit`.
size_t EstimateUpdateWork(const LiveMap& live, std::span<const Change> changes,
                          size_t limit);

// The same for listing and encoding all active changes.
size_t EstimateSnapshotWork(const LiveMap& live);

LayerUsage AddUsage(const LayerUsage& a, const LayerUsage& b);
bool IsWithinLimits(const LayerUsage& usage);

}  // namespace replan::server

#endif  // REPLAN_SERVER_MAPS_WORK_ESTIMATE_H_

#ifndef REPLAN_CORE_HEURISTICS_DISTANCE_TABLE_H_
#define REPLAN_CORE_HEURISTICS_DISTANCE_TABLE_H_

#include <atomic>
#include <cstdint>
#include <vector>

#include "core/costs/graph_field.h"
#include "core/costs/grid_field.h"

// A landmark's distances, in a coarse unit and as Landmarks describes them.
namespace replan {

Cost GetDistanceUnit(const GridField& field);
Cost GetDistanceUnit(const GraphField& field);

// From `source` to every node. If cancelled, the distances are unspecified. The
// grid must have no changed steps.
void ComputeDistanceTable(const GridField& field, NodeId source,
                          std::vector<int32_t>& distances,
                          const std::atomic<bool>* cancel);
void ComputeDistanceTable(const GraphField& field, NodeId source,
                          std::vector<int32_t>& distances,
                          const std::atomic<bool>* cancel);
// From every node to `target`.
void ComputeBackwardDistanceTable(const GraphField& field, NodeId target,
                                  std::vector<int32_t>& distances,
                                  const std::atomic<bool>* cancel);

}  // namespace replan

#endif  // REPLAN_CORE_HEURISTICS_DISTANCE_TABLE_H_

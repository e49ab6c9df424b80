#ifndef REPLAN_CORE_PLANNER_SEARCH_PRUNING_H_
#define REPLAN_CORE_PLANNER_SEARCH_PRUNING_H_

#include "core/kernels/search.h"

// Proofs that make a search unnecessary.
namespace replan {

// False if no path from the start to a goal that uses a cost decreased by
// `delta` can cost less than `cost`.
bool MayImproveCost(const Map& map, const Query& query, const Delta& delta,
                    Cost cost);

// A lower bound on the cost from the start to the nearest goal.
Cost EstimateCost(const Map& map, const Query& query);

// True if every goal is closed, or the landmarks show that none can be reached.
bool ProveUnreachable(const Map& map, const Query& query);

// A flood fill from one end of a query that ignores costs. Interleaved with a
// search from the other end, it detects a small disconnected component before
// that search has expanded the rest of the map.
class ReachabilityProbe {
 public:
  virtual ~ReachabilityProbe() = default;
  static std::unique_ptr<ReachabilityProbe> Start(const Map& map,
                                                  const Query& query,
                                                  Direction direction);

  // Expands up to `nodes` nodes. Returns true if it has proven that no path
  // exists. `query` must be unchanged, except for the addresses of its field
  // and landmark_heuristic and, for a backward probe, its start.
  virtual bool Expand(const Query& query, size_t nodes) = 0;
  virtual size_t bytes() const = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_SEARCH_PRUNING_H_

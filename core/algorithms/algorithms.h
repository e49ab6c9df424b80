#ifndef REPLAN_CORE_ALGORITHMS_ALGORITHMS_H_
#define REPLAN_CORE_ALGORITHMS_ALGORITHMS_H_

#include <memory>

#include "core/kernels/search.h"
#include "core/model/options.h"

// Each of these makes a search for a GridField or a GraphField. MakeSearch is
// the one to call.
namespace replan {

// Dijkstra, greedy best-first, A* and weighted A*.
template <typename F>
std::unique_ptr<Search> MakeBestFirst(const PlanOptions& options);
template <typename F>
std::unique_ptr<Search> MakeBidirectional(const PlanOptions& options);
template <typename F>
std::unique_ptr<Search> MakeAraStar(const PlanOptions& options);
// LPA*, D* Lite and Anytime D*.
template <typename F>
std::unique_ptr<Search> MakeRepairing(const PlanOptions& options);
template <typename F>
std::unique_ptr<Search> MakeDStar(const PlanOptions& options);
// LRTA* and RTAA*.
template <typename F>
std::unique_ptr<Search> MakeRealTime(const PlanOptions& options);

// Grids only.
std::unique_ptr<Search> MakeJumpPointSearch(const PlanOptions& options,
                                            Moves moves);
std::unique_ptr<Search> MakeThetaStar(const PlanOptions& options);

// Graphs only, and only for queries whose landmark_heuristic has a hierarchy.
std::unique_ptr<Search> MakeHierarchyAStar(const PlanOptions& options);

// For checked options that name an algorithm. The search serves any field of
// the same kind of vehicle as `field`.
std::unique_ptr<Search> MakeSearch(const Map& map, const Field& field,
                                   const PlanOptions& options);

inline double GetHeuristicWeight(const PlanOptions& options) {
  return options.epsilon.value_or(2);
}

}  // namespace replan

#endif  // REPLAN_CORE_ALGORITHMS_ALGORITHMS_H_

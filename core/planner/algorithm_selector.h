#ifndef REPLAN_CORE_PLANNER_ALGORITHM_SELECTOR_H_
#define REPLAN_CORE_PLANNER_ALGORITHM_SELECTOR_H_

#include <cstdint>

#include "core/base/patch.h"
#include "core/heuristics/landmark_heuristic.h"
#include "core/map/map.h"
#include "core/map/path.h"
#include "core/model/options.h"

namespace replan {

// Picks the default algorithm's next search for one leg, from the statistics of
// previous ones. A fresh search that keeps close to its route beats any repair:
// jump point search on a grid, and A* on a graph that has a hierarchy. Where
// the costs are too uneven for that, D* Lite takes over.
class AlgorithmSelector {
 public:
  explicit AlgorithmSelector(const Map& map)
      : on_grid_(map.grid_spec() != nullptr),
        algorithm_(on_grid_ ? Algorithm::kJps : Algorithm::kDStarLite) {}

  Algorithm algorithm() const { return algorithm_; }
  // Call before each search. Returns whether it needs another algorithm.
  bool SelectAlgorithm(const Field& field,
                       const LandmarkHeuristic& landmark_heuristic);
  // Whether so much has changed since the last search that a repair would cost
  // more than a restart.
  bool ShouldRestart(const Delta& delta);

  void OnSearchStarted(bool from_scratch);
  void AddExpansions(uint64_t expansions) { expansion_count_ += expansions; }
  // Whether to drop the unfinished search, and choose again.
  bool ShouldSwitchAlgorithm(uint64_t jumped);
  void OnSearchFinished(const Path& path, uint64_t jumped);
  // For when there is nothing to repair any more.
  void ResetHistory() {
    prefers_repair_ = false;
    excess_ = 0;
  }

 private:
  bool on_grid_;
  // Whether D* Lite would use BlockRepair.
  bool by_blocks_ = false;
  bool prefers_repair_ = false;
  bool from_scratch_ = true;
  Algorithm algorithm_;
  uint64_t landmarks_id_ = 0;
  // Expansions of this search, and of the last one that was no repair.
  uint64_t expansion_count_ = 0;
  uint64_t full_search_expansions_ = 0;
  // What recent fresh searches have expanded beyond the estimated cost of
  // repairs.
  uint64_t excess_ = 0;
  // Cells or edges; by blocks, pages.
  uint64_t changed_ = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_ALGORITHM_SELECTOR_H_

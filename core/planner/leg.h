#ifndef REPLAN_CORE_PLANNER_LEG_H_
#define REPLAN_CORE_PLANNER_LEG_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/kernels/search.h"
#include "core/planner/algorithm_selector.h"
#include "core/planner/catalog.h"
#include "core/planner/search_pruning.h"

namespace replan {

// The map, costs and options that all legs of a trip share.
struct PlanningContext {
  OptimalityGuarantee guarantee() const {
    return GetAlgorithmInfo(options.algorithm).guarantee;
  }
  // The maximum ratio of a finished search's cost to the optimum; infinity if
  // unbounded.
  double slack() const;

  const Map* map = nullptr;
  const Field* field = nullptr;
  const LandmarkHeuristic* landmark_heuristic = nullptr;
  PlanOptions options;
};

// One slice of searching.
struct SliceBudget {
  Clock::time_point pause_at = kNoDeadline;
  uint64_t expansions_left = Budget::kUnlimited;
  // The deadline is near: any bounded route is better than none.
  bool deadline_near = false;
  std::vector<NodeId>* record = nullptr;
};

// Plans from `start` to the nearest of `goals`. Keeps the incumbent path, and
// searches only when it cannot prove that path still acceptable.
class Leg {
 public:
  // `planning_context` must outlive it. Goals are sorted and distinct.
  Leg(const PlanningContext& planning_context, NodeId start,
      std::vector<NodeId> goals)
      : planning_context_(planning_context),
        start_(start),
        goals_(std::move(goals)),
        selector_(*planning_context.map) {}

  // A leg with the same ends, paths and bound.
  std::unique_ptr<Leg> CloneWithoutSearchState() const;

  NodeId start() const { return start_; }
  const std::vector<NodeId>& goals() const { return goals_; }

  // Call this before the costs change, if both do. `approach` is edges; if they
  // lead to the old start, a new start on them keeps the incumbent path.
  void MoveTo(NodeId start, std::span<const Run> approach = {});
  void SetGoals(std::vector<NodeId> goals);
  // Applies a change of the PlanningContext's costs; `delta` is null if
  // anything may have changed. Returns whether the incumbent path's cost did.
  bool ApplyCostDelta(const Delta* delta);
  // Marks the leg as needing a search.
  void Reopen();
  // The same, and discards its paths.
  void ResetPaths();
  void DropSearchState();

  bool settled() const { return settled_; }
  // Searches until `slice_budget` is exhausted. Returns true early if the
  // search finds a path or proves that none exists.
  bool RunSlice(SliceBudget& slice_budget);

  // The path last returned to the caller, if it can still be driven; else null.
  const Path* incumbent() const { return incumbent_ ? &*incumbent_ : nullptr; }
  // The cheapest one known.
  const Path* best() const {
    return improved_path_ ? &*improved_path_ : incumbent();
  }
  void SetBestAsIncumbent();
  // No path costs less; kInfinite if there is none.
  Cost lower_bound() const { return lower_; }
  // Takes a bound from the heuristic, if it has none.
  void EstimateLowerBound();
  // Whether best() stops short of the goals.
  bool partial() const { return partial_; }
  Algorithm algorithm() const;
  size_t bytes() const;

 private:
  Query query() const {
    return {planning_context_.field, planning_context_.landmark_heuristic,
            start_, goals_};
  }

  bool is_default() const {
    return planning_context_.options.algorithm == Algorithm::kDefault;
  }
  Algorithm GetMainAlgorithm() const;
  void CheckIncumbentOptimal();
  void KeepTail(size_t first_run);
  void TrimTail(const Delta& delta);
  void PrepareSearch();
  std::unique_ptr<Search> CreateSearch(Algorithm algorithm) const;
  void RecordPath(Search& search);
  void FinishSearch(SearchResult result);
  bool RunReachabilityProbe(size_t nodes);

  const PlanningContext& planning_context_;
  NodeId start_;
  std::vector<NodeId> goals_;

  std::optional<Path> incumbent_;
  // Strictly cheaper than `incumbent_`.
  std::optional<Path> improved_path_;
  Cost lower_ = 0;
  bool partial_ = false;
  bool settled_ = false;
  bool from_fallback_ = false;
  // The default algorithm only.
  bool incumbent_is_optimal_ = false;

  // For the default algorithm's next search: a cheapest path to the goals from
  // somewhere along an earlier path. It may have no runs.
  Path tail_;

  AlgorithmSelector selector_;
  std::unique_ptr<Search> search_;
  bool query_is_set_ = false;
  // What has changed since `search_` last had SetQuery called, if known.
  std::optional<Delta> pending_delta_;
  // The default algorithm's anytime search, for SliceBudget::deadline_near.
  std::unique_ptr<Search> fallback_;
  std::unique_ptr<ReachabilityProbe> reachability_probe_;
  // Expansions since it last settled.
  uint64_t expansion_count_ = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_LEG_H_

#ifndef REPLAN_CORE_KERNELS_SEARCH_H_
#define REPLAN_CORE_KERNELS_SEARCH_H_

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/costs/field.h"
#include "core/heuristics/landmark_heuristic.h"
#include "core/kernels/search_space.h"
#include "core/map/path.h"
#include "core/model/options.h"

namespace replan {

// The referenced objects must not change until the next SetQuery.
struct Query {
  const Field* field = nullptr;
  const LandmarkHeuristic* landmark_heuristic = nullptr;
  // Open.
  NodeId start = kNoNode;
  // Sorted and distinct; some may be closed.
  std::span<const NodeId> goals;
  // If not null, a cheapest path to the goals from some node, which SetQuery
  // may move from.
  Path* tail = nullptr;
};

enum class SearchResult : uint8_t {
  kInProgress,
  // A path, and a further Run may find a better one.
  kInterimPath,
  kPath,
  // The next few moves.
  kPartialPath,
  kNoPath,
};

// One algorithm's search from one start, which can pause and resume.
class Search {
 public:
  virtual ~Search() = default;

  // `changes` is all that changed since the last call, or null if not known.
  // Each algorithm keeps what it can.
  virtual void SetQuery(const Query& query, const Delta* changes) = 0;
  // After any result but the first two, SetQuery or ReleaseMemory comes next.
  virtual SearchResult Run(Budget& budget) = 0;

  // Call each once, right after Run has found a path.
  virtual Path path() = 0;
  // No path costs less. 0 if the algorithm proves nothing.
  virtual Cost ProveBound() { return 0; }

  // How many nodes it has skipped without expanding them, since SetQuery.
  virtual uint64_t jumped() const { return 0; }
  // About how many cells A* expands in the time of one of these expansions.
  virtual uint32_t expansion_size() const { return 1; }

  // Frees the memory that the next SetQuery could not use.
  virtual void ReleaseMemory() {}
  virtual size_t bytes() const = 0;
  virtual Direction direction() const { return Direction::kForward; }
};

// Holds the query, and passes what changed to OnQueryChanged.
template <SearchSpace F>
class SearchBase : public Search {
 public:
  explicit SearchBase(const PlanOptions& options)
      : heuristic_(options.heuristic) {}

  void SetQuery(const Query& query, const Delta* changes) final {
    const QueryDiff query_diff{
        field_ == nullptr ? nullptr : changes, start_, query.start != start_,
        !std::ranges::equal(query.goals, goals_), query.tail};
    field_ = static_cast<const F*>(query.field);
    landmark_heuristic_ = query.landmark_heuristic;
    start_ = query.start;
    if (query_diff.goals_moved)
      goals_.assign(query.goals.begin(), query.goals.end());
    OnQueryChanged(query_diff);
  }

 protected:
  struct QueryDiff {
    // Null if the search must restart.
    const Delta* changes;
    NodeId last_start;
    bool start_moved;
    bool goals_moved;
    Path* tail;
  };
  virtual void OnQueryChanged(const QueryDiff& query_diff) = 0;

  const F& field() const { return *field_; }
  const LandmarkHeuristic& landmark_heuristic() const {
    return *landmark_heuristic_;
  }
  Heuristic heuristic() const { return heuristic_; }
  NodeId start() const { return start_; }
  bool IsGoal(NodeId node) const { return ContainsNode(goals_, node); }
  std::span<const NodeId> goals() const { return goals_; }

  // The goals for kForward; the start for kBackward.
  std::span<const NodeId> GetTargets(Direction direction) const {
    return direction == Direction::kForward ? goals() : std::span(&start_, 1);
  }
  template <typename E>
  void ConfigureEstimator(E& estimator, Direction direction) const {
    estimator.SetTargets(field(), landmark_heuristic(), heuristic_,
                         GetTargets(direction), direction);
  }

  Path BuildPath(std::span<const NodeId> nodes) const {
    return field().BuildPath(nodes);
  }

 private:
  Heuristic heuristic_;
  const F* field_ = nullptr;
  const LandmarkHeuristic* landmark_heuristic_ = nullptr;
  NodeId start_ = kNoNode;
  std::vector<NodeId> goals_;
};

}  // namespace replan

#endif  // REPLAN_CORE_KERNELS_SEARCH_H_

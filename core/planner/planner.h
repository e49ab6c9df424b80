#ifndef REPLAN_CORE_PLANNER_PLANNER_H_
#define REPLAN_CORE_PLANNER_PLANNER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/base/clock.h"
#include "core/model/route.h"
#include "core/model/trip.h"
#include "core/planner/live_map.h"

namespace replan {

// Keeps one vehicle's route up to date. Not thread-safe, but any number of
// planners may share a LiveMap.
//
//   auto planner = Planner::Create(map, {.position = a, .goals = {b}});
//   Route route = (*planner)->Plan();
//   status = (*planner)->Update({.position = c, .changes = {...}});
//   route = (*planner)->Plan();
//
// A scheduler calls Sync, StartAnswer, Run and TakeRoute instead of Plan.
class Planner {
 public:
  enum class Progress : uint8_t {
    // The slice is over.
    kWorking,
    // There is a new route or bound, and a better one may follow.
    kImproved,
    // The budget is exhausted: the route is the best so far. To go on,
    // ClearBudget.
    kOutOfBudget,
    // The route is final until the trip or the map changes.
    kSettled,
  };

  // The trip needs a position and goals. The first vehicle of its kind on a
  // map takes time in proportion to the map, here or in Update.
  static absl::StatusOr<std::unique_ptr<Planner>> Create(
      std::shared_ptr<LiveMap> map, const Trip& trip);
  // The same for a trip that will not be updated. Diagnosis::via_index then
  // also counts the via points that the start is at.
  static absl::StatusOr<std::unique_ptr<Planner>> CreateOneShot(
      std::shared_ptr<LiveMap> map, const Trip& trip);
  // As Create, for a trip that `trip` gave, whose changes may be more than one
  // update could bring.
  static absl::StatusOr<std::unique_ptr<Planner>> Restore(
      std::shared_ptr<LiveMap> map, const Trip& trip);
  virtual ~Planner() = default;

  // Applies all of the update or none of it, and loads the map's newest
  // revision. Does not search.
  virtual absl::Status Update(const Trip& update) = 0;
  // Update in two steps, for callers that store the result before they publish
  // it. PrepareUpdate changes no observable state, and returns what trip(false)
  // will after CommitUpdate, which cannot fail. A prepared update is discarded
  // by the next Update or PrepareUpdate.
  virtual absl::StatusOr<Trip> PrepareUpdate(const Trip& update) = 0;
  // `update` must be the one last prepared.
  virtual void CommitUpdate(const Trip& update) = 0;

  // Loads the map's newest revision, which nothing else but Update and Plan
  // does: a search sees one revision from start to end. Returns false, having
  // only tested the changed cells or edges against the route, if the answer was
  // settled and is unchanged. May abandon an unfinished search.
  virtual bool Sync() = 0;

  // Syncs, and searches until settled or out of the options' budget.
  virtual Route Plan() = 0;

  // Sets the budget for the next answer: `deadline`, which replaces the
  // options' time_budget, and the options' max_expansions.
  virtual void StartAnswer(Clock::time_point deadline) = 0;
  virtual void ClearBudget() = 0;
  // Run ends by diagnosing an outcome without a route. If that is not required,
  // it keeps the last diagnosis of the same outcome, unless that names a layer
  // which has been cleared. Initially it is required.
  virtual void SetDiagnosisRequired(bool required) = 0;
  // Searches until there is something to report, or about `pause_at`.
  virtual Progress Run(Clock::time_point pause_at) = 0;
  // Whether the algorithm is meant to go on after kOutOfBudget.
  virtual bool anytime() const = 0;

  // The best answer so far; never a route through something closed at its
  // revision. The stats cover the work since either was last called.
  virtual Route TakeRoute() = 0;
  virtual RouteSummary TakeSummary() = 0;
  // Leaves the stats to accumulate.
  virtual RouteSummary summary() const = 0;

  // What is left of the trip: Restore on it gives an equivalent planner.
  // Listing the private changes takes time in proportion to them.
  virtual Trip trip(bool with_changes) const = 0;
  // The private layers' expiry, as in LiveMap.
  virtual std::optional<absl::Time> GetNextExpiry() const = 0;
  virtual std::vector<Change> ListExpiredChanges(absl::Time now) const = 0;

  // Memory that DropSearchState would free. The route stays, and later searches
  // start from scratch.
  virtual size_t GetSearchStateBytes() const = 0;
  virtual void DropSearchState() = 0;
  // The same for all legs but the one being searched, so that a search in
  // progress loses no work.
  virtual void DropIdleSearchState() = 0;

  // For visualization. Once enabled, TakeExpanded gives where searches have
  // expanded since it was last called, in order, in the map's frame.
  virtual void RecordExpansions() = 0;
  virtual std::vector<Point> TakeExpanded() = 0;
  // The same, one for each expansion; blocks are marked with
  // blocks::kBlockMarkerBit.
  virtual std::vector<NodeId> TakeExpandedNodes() = 0;
  // The path of the answer that was last taken, with whole edges.
  virtual const Path& taken_path() const = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_PLANNER_H_

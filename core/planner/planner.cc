#include "core/planner/planner.h"

#include <algorithm>
#include <utility>

#include "core/base/status_macros.h"
#include "core/costs/graph_field.h"
#include "core/planner/diagnoser.h"
#include "core/planner/diagnosis_text.h"
#include "core/planner/expanded_points.h"
#include "core/planner/layer_removal.h"
#include "core/planner/route_comparison.h"
#include "core/planner/session_costs.h"
#include "core/planner/trip_plan.h"

namespace replan {
namespace {

// The default algorithm looks for a bounded route too, once this much of its
// budget has gone.
constexpr int kFallbackBudgetDivisor = 4;

// Adds its lifetime to a total.
class Stopwatch {
 public:
  explicit Stopwatch(std::chrono::nanoseconds& total) : total_(total) {}
  ~Stopwatch() { total_ += Clock::now() - start_; }
  Clock::time_point start() const { return start_; }

 private:
  std::chrono::nanoseconds& total_;
  Clock::time_point start_ = Clock::now();
};

// Completes a route that Map::FillRouteGeometry gave whole edges.
void TrimToFractions(const GraphField& field, const Path& path, Route& route) {
  for (const Run& run : path.runs) route.length += field.GetEdgeLength(run.arc);
  route.length -=
      field.GetEdgeLength(path.runs[0].arc) * route.start_fraction.value_or(0);
  if (!route.end_fraction) return;
  route.length =
      std::max(0.0, route.length - field.GetEdgeLength(path.runs.back().arc) *
                                       (1 - *route.end_fraction));
  route.nodes.pop_back();
  if (!route.points.empty()) route.points.pop_back();
}

// Whether a search for one set of options serves for another.
bool HaveSameSearchOptions(PlanOptions a, const PlanOptions& b) {
  a.vehicle = b.vehicle;
  a.time_budget = b.time_budget;
  a.max_expansions = b.max_expansions;
  a.allow_escape = b.allow_escape;
  a.every_cell = b.every_cell;
  return a == b;
}

// An update that can no longer fail.
struct ResolvedUpdate {
  ResolvedTrip resolved_trip;
  // Null if the options stay as they are.
  std::shared_ptr<VehicleCostCache> kind;
};

class TripPlanner final : public Planner {
 public:
  explicit TripPlanner(std::shared_ptr<LiveMap> map, bool is_one_shot = false)
      : map_(std::move(map)),
        is_one_shot_(is_one_shot),
        planning_context_{map_->map().get()},
        trip_plan_(planning_context_) {}

  absl::Status Update(const Trip& update) override {
    const Stopwatch stopwatch(stats_.search_time);
    prepared_.reset();
    REPLAN_ASSIGN_OR_RETURN(ResolvedUpdate resolved,
                            Resolve(update, /*restoring=*/false));
    Apply(update, std::move(resolved), change_coverage_);
    return absl::OkStatus();
  }

  absl::Status Restore(const Trip& trip) {
    REPLAN_ASSIGN_OR_RETURN(ResolvedUpdate resolved,
                            Resolve(trip, /*restoring=*/true));
    Apply(trip, std::move(resolved), std::exchange(change_coverage_, {}));
    return absl::OkStatus();
  }

  absl::StatusOr<Trip> PrepareUpdate(const Trip& update) override {
    const Stopwatch stopwatch(stats_.search_time);
    prepared_.reset();
    REPLAN_ASSIGN_OR_RETURN(prepared_, Resolve(update, /*restoring=*/false));
    Trip result = prepared_->resolved_trip.ToTrip();
    result.options = update.options.value_or(planning_context_.options);
    return result;
  }

  void CommitUpdate(const Trip& update) override {
    const Stopwatch stopwatch(stats_.search_time);
    Apply(update, *std::exchange(prepared_, {}), change_coverage_);
  }

  bool Sync() override {
    if (UpdateCosts({}, change_coverage_)) {
      SetIncumbent();
      if (trip_plan_.ApplyCostDelta(&costs_.delta()) || !trip_plan_.settled())
        Invalidate();
    }
    return !composed_ || !trip_plan_.settled() ||
           (diagnoser_ &&
            diagnoser_->NamesClearedLayer(GetClosureVersion(*map_, costs_)));
  }

  Route Plan() override {
    Clock::time_point deadline = kNoDeadline;
    {
      const Stopwatch stopwatch(stats_.search_time);
      if (const auto& budget = planning_context_.options.time_budget;
          budget && *budget < kNoDeadline - stopwatch.start()) {
        deadline = stopwatch.start() + *budget;
      }
      Sync();
    }
    StartAnswer(deadline);
    while (Run(kNoDeadline) == Progress::kImproved) {
    }
    return TakeRoute();
  }

  void StartAnswer(Clock::time_point deadline) override {
    ClearBudget();
    closure_version_ = GetClosureVersion(*map_, costs_);
    if (deadline != kNoDeadline) {
      const Clock::time_point now = Clock::now();
      deadline_ = deadline;
      fallback_time_ =
          now + (std::max(deadline, now) - now) / kFallbackBudgetDivisor;
    }
    if (const uint64_t limit = planning_context_.options.max_expansions;
        limit > 0) {
      expansions_left_ = limit;
      fallback_expansions_left_ = limit - limit / kFallbackBudgetDivisor;
    }
  }

  void ClearBudget() override {
    deadline_ = fallback_time_ = kNoDeadline;
    expansions_left_ = Budget::kUnlimited;
    fallback_expansions_left_ = 0;
  }

  void SetDiagnosisRequired(bool required) override {
    diagnosis_required_ = required;
  }

  Progress Run(Clock::time_point pause_at) override {
    const Stopwatch stopwatch(stats_.search_time);
    for (Clock::time_point now = stopwatch.start(); !trip_plan_.settled();) {
      const bool has_result = RunSlice(now, pause_at);
      if (trip_plan_.settled()) break;
      if (has_result && CheckImproved()) return Progress::kImproved;
      now = Clock::now();
      if (now >= deadline_ || (expansions_left_ == 0 && !has_result)) {
        return Progress::kOutOfBudget;
      }
      if (now >= pause_at) return Progress::kWorking;
    }
    if (Diagnose(std::min(pause_at, deadline_))) return Progress::kSettled;
    return Clock::now() >= deadline_ ? Progress::kOutOfBudget
                                     : Progress::kWorking;
  }

  bool anytime() const override {
    return planning_context_.guarantee() == OptimalityGuarantee::kAnytime ||
           planning_context_.options.algorithm == Algorithm::kDefault;
  }

  Route TakeRoute() override {
    const Clock::time_point start = Clock::now();
    Route route{TakeSummary()};
    if (!issued_path_.runs.empty() || issued_path_.start != kNoNode) {
      planning_context_.map->FillRouteGeometry(
          issued_path_, planning_context_.options.every_cell, route);
      if (!route.edges.empty())
        TrimToFractions(AsGraph(*planning_context_.field), issued_path_, route);
    }
    route.stats.search_time += Clock::now() - start;
    return route;
  }

  RouteSummary TakeSummary() override {
    const RouteSummary taken = summary();
    SetIncumbent();
    if (std::exchange(path_is_new_, false)) std::swap(issued_path_, path_);
    issued_ = taken;
    issued_may_loop_ = taken.start_fraction ||
                       !trip_plan_.resolved_trip().via().empty() ||
                       !trip_plan_.resolved_trip().commitment().empty();
    geometry_is_stale_ = false;
    stats_ = {};
    return taken;
  }

  RouteSummary summary() const override {
    Compose();
    RouteSummary summary = summary_;
    summary.map_revision = costs_.revision();
    summary.stats = stats_;
    return summary;
  }

  Trip trip(bool with_changes) const override {
    Trip trip = trip_plan_.resolved_trip().ToTrip();
    trip.options = planning_context_.options;
    if (with_changes)
      trip.changes = costs_.layers().List(*planning_context_.map);
    return trip;
  }
  std::optional<absl::Time> GetNextExpiry() const override {
    return costs_.layers().GetNextExpiry();
  }
  std::vector<Change> ListExpiredChanges(absl::Time now) const override {
    return costs_.layers().ListExpiredChanges(now);
  }

  size_t GetSearchStateBytes() const override {
    return trip_plan_.chain().CountSearchBytes() +
           (diagnoser_ ? diagnoser_->CountSearchBytes() : 0);
  }
  void DropSearchState() override {
    trip_plan_.chain().DropSearchState(/*keep_running_search=*/false);
    if (diagnoser_) diagnoser_->Cancel();
  }
  void DropIdleSearchState() override {
    trip_plan_.chain().DropSearchState(/*keep_running_search=*/true);
  }

  void RecordExpansions() override { expanded_.emplace(); }
  std::vector<Point> TakeExpanded() override {
    return GetExpandedPoints(*planning_context_.map, TakeExpandedNodes());
  }
  std::vector<NodeId> TakeExpandedNodes() override {
    return expanded_ ? std::exchange(*expanded_, {}) : std::vector<NodeId>();
  }
  const Path& taken_path() const override { return issued_path_; }

 private:
  // Leaves the coverage of the update's changes in change_coverage_.
  absl::StatusOr<ResolvedUpdate> Resolve(const Trip& update, bool restoring) {
    if (update.options) {
      REPLAN_RETURN_IF_ERROR(CheckOptions(
          *update.options, planning_context_.map->grid_spec() != nullptr));
    }
    const bool is_first = costs_.kind() == nullptr;
    const std::optional<Vehicle>& vehicle =
        (update.options ? *update.options : planning_context_.options).vehicle;
    VehicleKind kind = is_first ? VehicleKind() : costs_.kind()->kind();
    if (update.options) {
      absl::StatusOr<VehicleKind> requested =
          vehicle ? planning_context_.map->GetVehicleKind(*vehicle)
                  : VehicleKind();
      if (!requested.ok())
        return AddErrorContext(requested.status(), "vehicle");
      kind = *requested;
    }
    if (!is_first) SetIncumbent();
    const bool new_kind =
        !is_first && update.options && kind != costs_.kind()->kind();
    REPLAN_ASSIGN_OR_RETURN(
        ResolvedTrip resolved_trip,
        trip_plan_.Resolve(update, {kind, new_kind, restoring}));
    if (!update.changes.empty()) {
      REPLAN_RETURN_IF_ERROR(change_coverage_.Resolve(
          *planning_context_.map, update.changes, restoring));
      if (!restoring)
        REPLAN_RETURN_IF_ERROR(
            costs_.layers().CheckLimits(update.changes, change_coverage_));
    }
    ResolvedUpdate resolved{std::move(resolved_trip)};
    if (is_first || new_kind) {
      REPLAN_ASSIGN_OR_RETURN(resolved.kind, map_->GetCostCache(vehicle));
    }
    return resolved;
  }

  void Apply(const Trip& update, ResolvedUpdate resolved,
             const ChangeCoverage& change_coverage) {
    const bool is_first = costs_.kind() == nullptr;
    if (is_first) {
      SetKind(std::move(resolved.kind));
    } else {
      SetIncumbent();
    }
    if (update.options || !update.goals.empty()) {
      diagnoser_.reset();
    } else if (diagnoser_ && !resolved.resolved_trip.HasSameWaypoints(
                                 trip_plan_.resolved_trip())) {
      ++trip_version_;
    }
    const bool new_search =
        update.options &&
        !HaveSameSearchOptions(*update.options, planning_context_.options);
    if (update.options) {
      geometry_is_stale_ |=
          update.options->every_cell != planning_context_.options.every_cell;
      if (new_search) Restart(*update.options);
      planning_context_.options = *update.options;
    }
    trip_plan_.Move(std::move(resolved.resolved_trip), new_search);

    const bool new_kind = !is_first && resolved.kind != nullptr;
    if (new_kind) SetKind(std::move(resolved.kind));
    if (UpdateCosts(update.changes, change_coverage) || new_kind) {
      trip_plan_.ApplyCostDelta(new_kind ? nullptr : &costs_.delta());
    }
    Invalidate();
  }

  void SetKind(std::shared_ptr<VehicleCostCache> kind) {
    costs_.SetKind(std::move(kind));
    RebindPlanningContext();
  }

  // As SessionCosts::Update.
  bool UpdateCosts(std::span<const Change> changes,
                   const ChangeCoverage& change_coverage) {
    const NodeId escape_from =
        planning_context_.options.allow_escape
            ? trip_plan_.resolved_trip().positions()[0].exit
            : kNoNode;
    const bool changed = costs_.Update(changes, change_coverage, escape_from);
    RebindPlanningContext();
    return changed;
  }

  void RebindPlanningContext() {
    planning_context_.field = &costs_.field();
    planning_context_.landmark_heuristic = &costs_.landmark_heuristic();
  }

  std::shared_ptr<const Diagnosis> GetDiagnosis() const {
    std::shared_ptr<const Diagnosis> result =
        diagnoser_ ? diagnoser_->GetResult(summary_.outcome) : nullptr;
    if (result != nullptr && !is_one_shot_) return result;
    Diagnosis diagnosis =
        result != nullptr
            ? *result
            : MakeProvisionalDiagnosis(planning_context_, trip_plan_);
    if (is_one_shot_ && diagnosis.via_index)
      *diagnosis.via_index += trip_plan_.resolved_trip().passed_via_count();
    return std::make_shared<Diagnosis>(std::move(diagnosis));
  }

  void Compose() const {
    if (composed_) return;
    trip_plan_.Compose(summary_, path_);
    if (!HasRoute(summary_.outcome)) summary_.diagnosis = GetDiagnosis();
    const bool same =
        issued_.serial > 0 && !geometry_is_stale_ &&
        HaveSameResult(summary_, issued_) && IsSuffixOf(path_, issued_path_) &&
        !(issued_may_loop_ &&
          SkipsLoop(*planning_context_.field, path_, issued_path_));
    summary_.serial = same ? issued_.serial : ++last_serial_;
    composed_ = path_is_new_ = true;
  }

  // For a settled TripPlan. Returns false if `pause_at` came first.
  bool Diagnose(Clock::time_point pause_at) {
    Compose();
    if (HasRoute(summary_.outcome)) {
      diagnoser_.reset();
      return true;
    }
    if (!diagnoser_)
      diagnoser_ = std::make_unique<Diagnoser>(*map_, costs_, planning_context_,
                                               trip_plan_);
    const Diagnoser::Key key{summary_.outcome, closure_version_, trip_version_};
    if (diagnoser_->IsCurrent(key) ||
        (!diagnosis_required_ && summary_.serial == issued_.serial &&
         diagnoser_->GetResult(key.outcome) &&
         !diagnoser_->NamesClearedLayer(closure_version_))) {
      return true;
    }
    if (!diagnoser_->Run(key, pause_at)) return false;
    composed_ = false;
    return true;
  }

  void Invalidate() {
    composed_ = false;
    incumbent_is_stale_ = true;
  }

  void SetIncumbent() {
    if (std::exchange(incumbent_is_stale_, false)) trip_plan_.SetIncumbent();
  }

  // Reopens every leg with other options. Their paths stay if the new algorithm
  // could have found them.
  void Restart(const PlanOptions& options) {
    const auto has_special_paths = [](OptimalityGuarantee guarantee) {
      return guarantee == OptimalityGuarantee::kAnyAngle ||
             guarantee == OptimalityGuarantee::kRealTime;
    };
    const bool keep =
        !has_special_paths(planning_context_.guarantee()) &&
        !has_special_paths(GetAlgorithmInfo(options.algorithm).guarantee);
    trip_plan_.chain().DropSearchState(/*keep_running_search=*/false);
    trip_plan_.chain().Reopen(keep);
  }

  // Searches up to the next point at which the budget calls for a decision.
  bool RunSlice(Clock::time_point now, Clock::time_point pause_at) {
    const bool deadline_near =
        now >= fallback_time_ || expansions_left_ <= fallback_expansions_left_;
    SliceBudget slice_budget{
        std::min({pause_at, deadline_,
                  deadline_near ? kNoDeadline : fallback_time_}),
        expansions_left_ - (deadline_near ? 0 : fallback_expansions_left_),
        deadline_near, expanded_ ? &*expanded_ : nullptr};
    const uint64_t granted = slice_budget.expansions_left;
    const bool has_result = trip_plan_.chain().RunSlice(slice_budget);
    stats_.expansions += granted - slice_budget.expansions_left;
    expansions_left_ -= granted - slice_budget.expansions_left;
    if (has_result) Invalidate();
    return has_result;
  }

  // Whether the answer is a route, and better than the last one announced.
  bool CheckImproved() {
    if (trip_plan_.GetOutcome() != Outcome::kFound) return false;
    const RouteSummary now = summary();
    if (now.outcome != Outcome::kFound) return false;
    const std::pair quality(now.cost, now.bound);
    return std::exchange(announced_, quality) != quality;
  }

  std::shared_ptr<LiveMap> map_;
  const bool is_one_shot_;
  SessionCosts costs_;
  PlanningContext planning_context_;
  TripPlan trip_plan_;
  ChangeCoverage change_coverage_;
  std::optional<ResolvedUpdate> prepared_;

  // Null while there is a route.
  std::unique_ptr<Diagnoser> diagnoser_;
  bool diagnosis_required_ = true;
  // As of the answer's start, so that further closures cannot starve it.
  uint64_t closure_version_ = 0;
  uint64_t trip_version_ = 0;

  Clock::time_point deadline_ = kNoDeadline;
  Clock::time_point fallback_time_ = kNoDeadline;
  uint64_t expansions_left_ = Budget::kUnlimited;
  uint64_t fallback_expansions_left_ = 0;
  SearchStats stats_;
  std::optional<std::vector<NodeId>> expanded_;
  // Whether the TripPlan may have a route that is not yet its incumbent.
  bool incumbent_is_stale_ = false;
  std::pair<double, std::optional<double>> announced_;

  // The answer so far, computed on first use.
  mutable bool composed_ = false;
  mutable RouteSummary summary_;
  mutable Path path_;
  mutable bool path_is_new_ = false;
  mutable uint64_t last_serial_ = 0;
  // The answer last taken.
  RouteSummary issued_;
  Path issued_path_;
  bool issued_may_loop_ = false;
  bool geometry_is_stale_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Planner>> Planner::Create(
    std::shared_ptr<LiveMap> map, const Trip& trip) {
  auto planner = std::make_unique<TripPlanner>(std::move(map));
  REPLAN_RETURN_IF_ERROR(planner->Update(trip));
  return planner;
}

absl::StatusOr<std::unique_ptr<Planner>> Planner::CreateOneShot(
    std::shared_ptr<LiveMap> map, const Trip& trip) {
  auto planner =
      std::make_unique<TripPlanner>(std::move(map), /*is_one_shot=*/true);
  REPLAN_RETURN_IF_ERROR(planner->Update(trip));
  return planner;
}

absl::StatusOr<std::unique_ptr<Planner>> Planner::Restore(
    std::shared_ptr<LiveMap> map, const Trip& trip) {
  auto planner = std::make_unique<TripPlanner>(std::move(map));
  REPLAN_RETURN_IF_ERROR(planner->Restore(trip));
  return planner;
}

}  // namespace replan

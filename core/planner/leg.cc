#include "core/planner/leg.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/algorithms/algorithms.h"

namespace replan {
namespace {

// A search alternates with the ReachabilityProbe after this many expansions.
constexpr uint64_t kQuantum = 512;
constexpr uint64_t kFallbackQuantum = 64;
constexpr size_t kExpansionsPerFloodNode = 8;
// After more than this, a restart is quicker than any repair.
constexpr size_t kMaxPendingDeltas = 16384;

}  // namespace

double PlanningContext::slack() const {
  switch (guarantee()) {
    case OptimalityGuarantee::kOptimal:
    case OptimalityGuarantee::kAnytime:
      return 1;
    case OptimalityGuarantee::kBounded:
      return GetHeuristicWeight(options);
    case OptimalityGuarantee::kAnyRoute:
    case OptimalityGuarantee::kAnyAngle:
    case OptimalityGuarantee::kRealTime:
      break;
  }
  return std::numeric_limits<double>::infinity();
}

std::unique_ptr<Leg> Leg::CloneWithoutSearchState() const {
  auto clone = std::make_unique<Leg>(planning_context_, start_, goals_);
  if (!incumbent_ || partial_) return clone;
  clone->incumbent_ = incumbent_;
  clone->lower_ = lower_;
  clone->settled_ = settled_;
  return clone;
}

void Leg::EstimateLowerBound() {
  if (settled_ || lower_ > 0 || ContainsNode(goals_, start_)) return;
  // Every move costs at least 1, so this is done once.
  lower_ = std::max<Cost>(1, EstimateCost(*planning_context_.map, query()));
}

Algorithm Leg::GetMainAlgorithm() const {
  return is_default() ? selector_.algorithm()
                      : planning_context_.options.algorithm;
}

Algorithm Leg::algorithm() const {
  return from_fallback_ ? Algorithm::kAraStar : GetMainAlgorithm();
}

size_t Leg::bytes() const {
  return (search_ ? search_->bytes() : 0) +
         (fallback_ ? fallback_->bytes() : 0) +
         (reachability_probe_ ? reachability_probe_->bytes() : 0) +
         (pending_delta_ ? pending_delta_->capacity() * sizeof(PageDelta) : 0);
}

void Leg::Reopen() {
  if (settled_) query_is_set_ = false;
  settled_ = incumbent_is_optimal_ = false;
  // A real-time search discards its previous result.
  if (planning_context_.guarantee() == OptimalityGuarantee::kRealTime)
    ResetPaths();
}

void Leg::ResetPaths() {
  incumbent_.reset();
  improved_path_.reset();
  lower_ = 0;
  partial_ = settled_ = query_is_set_ = incumbent_is_optimal_ = false;
}

void Leg::DropSearchState() {
  search_.reset();
  fallback_.reset();
  reachability_probe_.reset();
  pending_delta_.reset();
  selector_.ResetHistory();
  query_is_set_ = false;
}

void Leg::CheckIncumbentOptimal() {
  incumbent_is_optimal_ =
      is_default() && incumbent_ && incumbent_->cost() == lower_;
}

void Leg::KeepTail(size_t first_run) {
  const auto first =
      incumbent_->runs.begin() + static_cast<ptrdiff_t>(first_run);
  tail_.runs.assign(first, incumbent_->runs.end());
  tail_.start = tail_.runs.empty() ? kNoNode : first->from;
  tail_.pages = incumbent_->pages;
}

// Shortens `tail_` until no cost decrease in `delta` can improve on it.
void Leg::TrimTail(const Delta& delta) {
  Query rest = query();
  while (!tail_.runs.empty()) {
    rest.start = tail_.start;
    if (!MayImproveCost(*planning_context_.map, rest, delta, tail_.cost()))
      return;
    const ptrdiff_t half = (std::ssize(tail_.runs) + 1) / 2;
    tail_.DropRuns(half, tail_.runs[half - 1].to);
  }
}

void Leg::MoveTo(NodeId start, std::span<const Run> approach) {
  if (start == start_) return;
  start_ = start;
  query_is_set_ = false;
  improved_path_.reset();
  if (search_ && search_->direction() == Direction::kBackward)
    reachability_probe_.reset();
  const Field& field = *planning_context_.field;
  if (!incumbent_) return ResetPaths();
  if (const std::optional<Cost> driven = field.Advance(*incumbent_, start)) {
    lower_ = std::max<Cost>(lower_ - *driven, 0);
    if (incumbent_->cost() == kInfinite) ResetPaths();
    return;
  }
  if (incumbent_is_optimal_) KeepTail(0);
  const auto first = std::ranges::find(approach, start, &Run::from);
  if (first == approach.end() || approach.back().to != incumbent_->start)
    return ResetPaths();
  incumbent_->start = start;
  incumbent_->runs.insert(incumbent_->runs.begin(), first, approach.end());
  field.Finish(*incumbent_);
  if (incumbent_->cost() == kInfinite) incumbent_.reset();
  lower_ = 0;
  Reopen();
}

void Leg::SetGoals(std::vector<NodeId> goals) {
  goals_ = std::move(goals);
  reachability_probe_.reset();
  tail_ = {};
  selector_.ResetHistory();
  std::optional<Path> incumbent = std::move(incumbent_);
  ResetPaths();
  // It may still win a tie, or stay within the margin.
  if (incumbent && std::ranges::binary_search(goals_, incumbent->end())) {
    incumbent_ = std::move(incumbent);
  }
}

bool Leg::ApplyCostDelta(const Delta* delta) {
  query_is_set_ = false;
  if (delta != nullptr && delta->empty()) return false;
  improved_path_.reset();
  reachability_probe_.reset();
  if (delta == nullptr || !pending_delta_ ||
      (is_default() && selector_.ShouldRestart(*delta)) ||
      pending_delta_->size() + delta->size() > kMaxPendingDeltas) {
    pending_delta_.reset();
  } else if (GetAlgorithmInfo(GetMainAlgorithm()).incremental ||
             pending_delta_->empty()) {
    // The others only need to know that something changed.
    pending_delta_->insert(pending_delta_->end(), delta->begin(), delta->end());
  }

  const Field& field = *planning_context_.field;
  if (delta == nullptr) {
    // Another kind of vehicle may have other moves.
    search_.reset();
    tail_ = {};
    incumbent_is_optimal_ = false;
  } else if (!tail_.runs.empty()) {
    if (const size_t changed = field.UpdatePathCosts(tail_, delta);
        changed > 0) {
      tail_.DropRuns(static_cast<ptrdiff_t>(changed),
                     tail_.runs[changed - 1].to);
    }
  }
  const size_t repriced =
      incumbent_ ? field.UpdatePathCosts(*incumbent_, delta) : 0;
  if (repriced > 0) {
    if (incumbent_is_optimal_) KeepTail(repriced);
    if (incumbent_->cost() == kInfinite) incumbent_.reset();
    Reopen();
  }
  // Cost increases keep the lower bound valid; a decrease may not.
  const Cost cost_threshold =
      std::isinf(planning_context_.slack()) && incumbent_ ? incumbent_->cost()
                                                          : lower_;
  const bool has_result = incumbent_ || settled_;
  if (delta == nullptr || !has_result ||
      (!partial_ && MayImproveCost(*planning_context_.map, query(), *delta,
                                   cost_threshold))) {
    if (incumbent_is_optimal_) KeepTail(0);
    lower_ = 0;
    Reopen();
  }
  if (!tail_.runs.empty()) TrimTail(*delta);
  return repriced > 0;
}

void Leg::SetBestAsIncumbent() {
  if (!improved_path_) return;
  incumbent_ = std::exchange(improved_path_, std::nullopt);
  CheckIncumbentOptimal();
}

std::unique_ptr<Search> Leg::CreateSearch(Algorithm algorithm) const {
  PlanOptions options = planning_context_.options;
  options.algorithm = algorithm;
  return is_default() && algorithm == Algorithm::kAStar
             ? MakeHierarchyAStar(options)
             : MakeSearch(*planning_context_.map, *planning_context_.field,
                          options);
}

void Leg::PrepareSearch() {
  if ((is_default() &&
       selector_.SelectAlgorithm(*planning_context_.field,
                                 *planning_context_.landmark_heuristic)) ||
      search_ == nullptr) {
    search_ = CreateSearch(GetMainAlgorithm());
    // The probe's direction depends on the search's.
    reachability_probe_.reset();
    pending_delta_.reset();
  }
  selector_.OnSearchStarted(!pending_delta_ ||
                            !GetAlgorithmInfo(GetMainAlgorithm()).incremental);
  Query search_query = query();
  search_query.tail = &tail_;
  search_->SetQuery(search_query, pending_delta_ ? &*pending_delta_ : nullptr);
  tail_.runs.clear();
  if (!pending_delta_) pending_delta_.emplace();
  pending_delta_->clear();
  fallback_.reset();
  query_is_set_ = true;
}

bool Leg::RunReachabilityProbe(size_t nodes) {
  if (reachability_probe_ == nullptr) {
    reachability_probe_ = ReachabilityProbe::Start(
        *planning_context_.map, query(), Reverse(search_->direction()));
  }
  return reachability_probe_->Expand(query(), nodes);
}

bool Leg::RunSlice(SliceBudget& slice_budget) {
  if (!query_is_set_) {
    if (ProveUnreachable(*planning_context_.map, query())) {
      FinishSearch(SearchResult::kNoPath);
      return true;
    }
    PrepareSearch();
  }
  while (true) {
    const bool uses_fallback =
        slice_budget.deadline_near &&
        planning_context_.options.algorithm == Algorithm::kDefault &&
        (best() == nullptr || lower_ == 0);
    if (uses_fallback && fallback_ == nullptr) {
      fallback_ = CreateSearch(Algorithm::kAraStar);
      fallback_->SetQuery(query(), nullptr);
    }
    // The optimal search keeps a share, as it may be about to finish.
    const uint64_t quantum = uses_fallback ? kFallbackQuantum : kQuantum;
    Search& search = uses_fallback && expansion_count_ / quantum % 4 != 3
                         ? *fallback_
                         : *search_;
    // Quanta end at fixed expansion counts, so that pauses do not change what
    // is found.
    Budget budget(slice_budget.pause_at,
                  std::min(slice_budget.expansions_left,
                           quantum - expansion_count_ % quantum),
                  slice_budget.record);
    SearchResult result = search.Run(budget);
    slice_budget.expansions_left -= budget.spent();
    expansion_count_ += budget.spent();
    selector_.AddExpansions(budget.spent());
    const bool quantum_expired = result == SearchResult::kInProgress &&
                                 budget.spent() > 0 &&
                                 expansion_count_ % quantum == 0;
    const bool unproven = result == SearchResult::kPartialPath ||
                          (quantum_expired && best() == nullptr &&
                           slice_budget.expansions_left > 0);
    const uint64_t share = quantum_expired ? quantum : budget.spent();
    if (unproven &&
        RunReachabilityProbe(
            share * search.expansion_size() / kExpansionsPerFloodNode + 1)) {
      result = SearchResult::kNoPath;
    }
    if (result != SearchResult::kInProgress) {
      if (result != SearchResult::kNoPath) RecordPath(search);
      if (result != SearchResult::kInterimPath) FinishSearch(result);
      return true;
    }
    if (quantum_expired && !slice_budget.deadline_near && is_default() &&
        selector_.ShouldSwitchAlgorithm(search_->jumped())) {
      PrepareSearch();
    }
    if (slice_budget.expansions_left == 0 || budget.IsDeadlineReached())
      return false;
  }
}

void Leg::RecordPath(Search& search) {
  Path path = search.path();
  lower_ = std::max(lower_, search.ProveBound());
  from_fallback_ = &search == fallback_.get();
  if (is_default() && !from_fallback_)
    selector_.OnSearchFinished(path, search.jumped());
  if (best() != nullptr && best()->cost() <= path.cost()) return;
  planning_context_.field->Finish(path);
  improved_path_ = std::move(path);
}

void Leg::FinishSearch(SearchResult result) {
  settled_ = true;
  expansion_count_ = 0;
  partial_ = result == SearchResult::kPartialPath;
  if (result == SearchResult::kNoPath) {
    incumbent_.reset();
    improved_path_.reset();
    lower_ = kInfinite;
  }
  CheckIncumbentOptimal();
  if (search_ != nullptr) search_->ReleaseMemory();
  fallback_.reset();
  if (!partial_) reachability_probe_.reset();
}

}  // namespace replan

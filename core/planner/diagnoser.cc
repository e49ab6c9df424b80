#include "core/planner/diagnoser.h"

#include <algorithm>
#include <utility>

#include "core/planner/diagnosis_text.h"
#include "core/planner/layer_removal.h"

namespace replan {

// Whether a trip has any route on other costs.
class Diagnoser::Probe {
 public:
  Probe(const PlanningContext& original, const ResolvedTrip& resolved_trip,
        SessionCosts::Variant costs)
      : costs_(std::move(costs)),
        planning_context_{original.map,
                          costs_.field.get(),
                          &costs_.landmark_heuristic,
                          {.vehicle = original.options.vehicle}},
        trip_plan_(planning_context_) {
    trip_plan_.Move(resolved_trip, /*rearrange=*/true);
  }

  // Empty if `pause_at` came first.
  std::optional<bool> FindRoute(Clock::time_point pause_at) {
    SliceBudget slice_budget{.pause_at = pause_at};
    while (!trip_plan_.settled() &&
           trip_plan_.GetOutcome() != Outcome::kFound) {
      if (!trip_plan_.chain().RunSlice(slice_budget)) return std::nullopt;
      trip_plan_.chain().DropSearchState(/*keep_running_search=*/true);
    }
    return trip_plan_.GetOutcome() == Outcome::kFound;
  }

  const PlanningContext& planning_context() const { return planning_context_; }
  const TripPlan& trip_plan() const { return trip_plan_; }

 private:
  const SessionCosts::Variant costs_;
  const PlanningContext planning_context_;
  TripPlan trip_plan_;
};

Diagnoser::Diagnoser(LiveMap& map, const SessionCosts& costs,
                     const PlanningContext& planning_context,
                     const TripPlan& trip_plan)
    : map_(map),
      costs_(costs),
      planning_context_(planning_context),
      trip_plan_(trip_plan) {}

Diagnoser::~Diagnoser() = default;

size_t Diagnoser::CountSearchBytes() const {
  return probe_ ? probe_->trip_plan().chain().CountSearchBytes() : 0;
}

void Diagnoser::Cancel() { probe_.reset(); }

bool Diagnoser::NamesClearedLayer(uint64_t closure_version) {
  if (result_ && checked_closure_version_ != closure_version) {
    // The check takes the map's lock, so it is left to a thread that may block.
    if (VehicleCostCache::NonBlockingScope::IsActive()) return true;
    checked_closure_version_ = closure_version;
    names_cleared_layer_ =
        !std::ranges::all_of(result_->layers, [&](const std::string& name) {
          return IsBlockingLayer(map_, costs_, name);
        });
  }
  return names_cleared_layer_;
}

bool Diagnoser::Run(const Key& key, Clock::time_point pause_at) {
  if (VehicleCostCache::NonBlockingScope::IsActive()) return false;
  if (probe_ == nullptr || key != key_) {
    key_ = key;
    Start();
  }
  while (probe_ != nullptr) {
    const std::optional<bool> found_route = probe_->FindRoute(pause_at);
    if (!found_route) return false;
    OnProbeDone(*found_route);
    if (probe_ != nullptr && pause_at != kNoDeadline &&
        Clock::now() >= pause_at)
      return false;
  }
  return true;
}

void Diagnoser::Start() {
  std::vector<BlockingLayer> layers = ListBlockingLayers(map_, costs_);
  std::ranges::stable_sort(layers, {}, [](const BlockingLayer& layer) {
    return std::pair(layer.opens, layer.page_count);
  });
  plain_layer_count_ = std::ranges::count(layers, false, &BlockingLayer::opens);
  tried_opening_count_ = 0;
  blocking_layers_.clear();
  for (BlockingLayer& layer : layers)
    blocking_layers_.push_back(std::move(layer.name));
  required_.clear();
  candidates_.clear();
  if (blocking_layers_.empty())
    return DiagnoseLayout(planning_context_, trip_plan_);
  if (result_ == nullptr || NamesClearedLayer(key_.closure_version))
    return Grow();
  phase_ = Phase::kRetest;
  candidates_ = result_->layers;
  if (candidates_.empty()) {
    candidates_.assign(
        blocking_layers_.begin(),
        blocking_layers_.begin() + static_cast<ptrdiff_t>(plain_layer_count_));
    phase_ = Phase::kGrow;
    if (candidates_.empty()) return Grow();
  }
  StartProbe(candidates_);
}

void Diagnoser::OnProbeDone(bool found_route) {
  switch (phase_) {
    case Phase::kRetest:
    case Phase::kGrow:
      if (found_route) {
        chunk_size_ = (candidates_.size() + 1) / 2;
        needs_another_pass_ = false;
        return Shrink();
      }
      if (phase_ == Phase::kGrow &&
          candidates_.size() == blocking_layers_.size()) {
        return DiagnoseLayout(probe_->planning_context(), probe_->trip_plan());
      }
      if (phase_ == Phase::kRetest) candidates_.clear();
      return Grow();
    case Phase::kShrink:
      // A layer that is restored may open a path without one that seemed
      // needed.
      needs_another_pass_ |= found_route && !required_.empty() &&
                             plain_layer_count_ < blocking_layers_.size();
      if (found_route || chunk_size_ == 1) {
        if (!found_route) required_.push_back(std::move(candidates_.back()));
        candidates_.resize(candidates_.size() - chunk_size_);
        chunk_size_ = (candidates_.size() + 1) / 2;
      } else {
        chunk_size_ /= 2;
      }
      return Shrink();
    case Phase::kTestRadius:
      return Finish(
          std::move(found_route ? too_narrow_message_ : layout_message_), {});
  }
}

void Diagnoser::Grow() {
  constexpr size_t kGrowthFactor = 4;
  constexpr size_t kMaxOpeningLayersTried = 16;
  phase_ = Phase::kGrow;
  const bool grows_plain = candidates_.size() < plain_layer_count_;
  const size_t count =
      std::min(std::max<size_t>(candidates_.size() * kGrowthFactor, 1),
               plain_layer_count_);
  candidates_.assign(blocking_layers_.begin(),
                     blocking_layers_.begin() + static_cast<ptrdiff_t>(count));
  if (!grows_plain) {
    // Then each of those that also open something, and last all of them.
    const size_t index = plain_layer_count_ + tried_opening_count_++;
    if (index < blocking_layers_.size() &&
        tried_opening_count_ <= kMaxOpeningLayersTried) {
      candidates_.push_back(blocking_layers_[index]);
    } else {
      candidates_ = blocking_layers_;
    }
  }
  StartProbe(candidates_);
}

void Diagnoser::Shrink() {
  phase_ = Phase::kShrink;
  if (candidates_.empty() && std::exchange(needs_another_pass_, false)) {
    candidates_.swap(required_);
    chunk_size_ = 1;
  }
  // With no layer removed, there is known to be no route.
  if (required_.empty() && candidates_.size() == 1) required_.swap(candidates_);
  if (candidates_.empty()) {
    std::ranges::sort(required_);
    return Finish(
        DescribeBlockingLayers(planning_context_, trip_plan_, required_),
        required_);
  }
  std::vector<std::string> removed_layers = required_;
  removed_layers.insert(
      removed_layers.end(), candidates_.begin(),
      candidates_.end() - static_cast<ptrdiff_t>(chunk_size_));
  StartProbe(removed_layers);
}

void Diagnoser::DiagnoseLayout(const PlanningContext& planning_context,
                               const TripPlan& trip_plan) {
  const VehicleKind& kind = costs_.kind()->kind();
  layout_message_ = DescribeLayoutCause(planning_context, kind, trip_plan);
  if (kind.clearance_squared == 0 ||
      trip_plan.GetOutcome() != Outcome::kNoRoute) {
    return Finish(std::move(layout_message_), {});
  }
  too_narrow_message_ = DescribeTooNarrow(planning_context, trip_plan);
  phase_ = Phase::kTestRadius;
  SessionCosts point_costs;
  point_costs.SetKind(*map_.GetCostCache(std::nullopt));
  probe_ = std::make_unique<Probe>(
      planning_context_, trip_plan_.resolved_trip(),
      BuildCostsWithoutLayers(map_, point_costs, blocking_layers_));
}

void Diagnoser::StartProbe(const std::vector<std::string>& removed_layers) {
  probe_.reset();
  probe_ = std::make_unique<Probe>(
      planning_context_, trip_plan_.resolved_trip(),
      BuildCostsWithoutLayers(map_, costs_, removed_layers));
}

void Diagnoser::Finish(std::string message, std::vector<std::string> layers) {
  result_ = std::make_shared<Diagnosis>(Diagnosis{
      std::move(message), std::move(layers), trip_plan_.FindUnreachableVia()});
  result_key_ = key_;
  checked_closure_version_ = key_.closure_version;
  names_cleared_layer_ = false;
  probe_.reset();
  blocking_layers_ = candidates_ = {};
}

}  // namespace replan

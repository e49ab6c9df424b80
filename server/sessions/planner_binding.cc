#include "server/sessions/planner_binding.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/time/clock.h"
#include "core/base/status_macros.h"
#include "server/base/names.h"

namespace replan::server {
namespace {

bool AltersTrip(const Trip& update) {
  return update.position || !update.goals.empty() || update.options ||
         update.commitment;
}

absl::Status MakeLayoutError(const absl::Status& cause) {
  return absl::FailedPreconditionError(absl::StrCat(
      "the trip does not fit the map's new layout: ", cause.message()));
}

}  // namespace

absl::StatusOr<std::unique_ptr<PlannerBinding>> PlannerBinding::Create(
    std::shared_ptr<ServedMap> map, const Trip& trip,
    std::weak_ptr<MapObserver> observer) {
  std::unique_ptr<PlannerBinding> binding(new PlannerBinding(std::move(map)));
  if (binding->LoadCurrentLayout()) {
    REPLAN_ASSIGN_OR_RETURN(binding->planner_,
                            Planner::Create(binding->live_, trip));
    binding->image_frame_ = binding->GetPlannerFrame();
    if (binding->map_->AddObserver(binding.get(), std::move(observer)))
      return binding;
  }
  return MakeNotFoundError("map", binding->map_->name());
}

std::unique_ptr<PlannerBinding> PlannerBinding::Restore(
    std::shared_ptr<ServedMap> map, SessionImage image,
    std::weak_ptr<MapObserver> observer, std::vector<std::string>& notes) {
  std::unique_ptr<PlannerBinding> binding(new PlannerBinding(std::move(map)));
  binding->map_->AddObserver(binding.get(), std::move(observer));
  if (!binding->LoadCurrentLayout()) return nullptr;
  binding->image_changes_ = std::exchange(image.trip.changes, {});
  binding->image_has_log_ = true;
  binding->image_frame_ = image.change_frame;
  binding->image_trip_ = std::make_unique<Trip>(std::move(image.trip));
  binding->RebuildPlanner(notes);
  return binding;
}

absl::StatusOr<std::unique_ptr<PlannerBinding>> PlannerBinding::Repair(
    Trip update, std::weak_ptr<MapObserver> observer) const {
  // The fields that `update` replaces need not be valid on the layout.
  SessionImage image = GetImage();
  Trip& kept = image.trip;
  kept.changes = ListImageChanges();
  if (!update.goals.empty()) {
    kept.goals = update.goals;
    kept.via = update.via;
  }
  if (update.options) kept.options = update.options;
  if (update.commitment) kept.commitment.reset();
  std::vector<std::string> notes;
  std::unique_ptr<PlannerBinding> binding =
      Restore(map_, image, observer, notes);
  if (binding && !binding->planner_ && update.position) {
    // Without the old position, the commitment is checked as a new one is.
    kept.position = update.position;
    kept.resolved_position.reset();
    if (!update.commitment)
      update.commitment = std::exchange(kept.commitment, {});
    binding = Restore(map_, std::move(image), std::move(observer), notes);
  }
  if (!binding) return MakeNotFoundError("map", map_->name());
  REPLAN_RETURN_IF_ERROR(binding->layout_error_);
  if (const absl::Status status = binding->Update(update); !status.ok()) {
    return MakeLayoutError(status);
  }
  return binding;
}

Trip PlannerBinding::trip(bool with_changes) const {
  if (planner_) return planner_->trip(with_changes);
  Trip trip = *image_trip_;
  if (with_changes) trip.changes = *image_changes_;
  return trip;
}

absl::Status PlannerBinding::Update(const Trip& update) {
  REPLAN_RETURN_IF_ERROR(planner_->Update(update));
  RecordUpdate(update);
  return absl::OkStatus();
}

absl::StatusOr<SessionImage> PlannerBinding::PrepareUpdate(const Trip& update) {
  SessionImage image{.change_frame = update.changes.empty()
                                         ? image_frame_
                                         : GetPlannerFrame()};
  REPLAN_ASSIGN_OR_RETURN(image.trip, planner_->PrepareUpdate(update));
  if (image_trip_ && !AltersTrip(update)) image.trip = *image_trip_;
  return image;
}

void PlannerBinding::CommitUpdate(const Trip& update) {
  planner_->CommitUpdate(update);
  RecordUpdate(update);
}

void PlannerBinding::RecordUpdate(const Trip& update) {
  if (AltersTrip(update)) image_trip_.reset();
  if (update.changes.empty()) return;
  image_changes_.reset();
  image_frame_ = GetPlannerFrame();
  changes_diverged_ = false;
}

bool PlannerBinding::RemoveExpiredLayers(absl::Time now) {
  const Trip expiry{.changes = planner_->ListExpiredChanges(now)};
  if (expiry.changes.empty() || !planner_->Update(expiry).ok()) return false;
  changes_diverged_ = true;
  if (image_changes_) {
    absl::flat_hash_set<std::string> layers;
    for (const Change& clear : expiry.changes) layers.insert(clear.layer);
    std::erase_if(*image_changes_, [&](const Change& change) {
      return layers.contains(change.layer);
    });
  }
  return true;
}

SessionImage PlannerBinding::GetImage() const {
  return {.trip = image_trip_ ? *image_trip_
                              : planner_->trip(/*with_changes=*/false),
          .change_frame = image_frame_};
}

std::vector<Change> PlannerBinding::ListImageChanges() const {
  return image_changes_ ? *image_changes_
                        : planner_->trip(/*with_changes=*/true).changes;
}

bool PlannerBinding::Sync() {
  const uint64_t revision = map_->revision();
  if (revision == revision_ || map_->live() != live_) return false;
  revision_ = revision;
  return planner_ && planner_->Sync();
}

bool PlannerBinding::MigrateToLayout(std::vector<std::string>& notes) {
  if (!image_trip_) image_trip_ = std::make_unique<Trip>(GetImage().trip);
  if (!image_changes_) image_changes_ = ListImageChanges();
  planner_.reset();
  if (!LoadCurrentLayout()) return false;
  RebuildPlanner(notes);
  return true;
}

bool PlannerBinding::RetryCapacity() {
  std::vector<std::string> notes;
  RebuildPlanner(notes);
  return !awaits_capacity();
}

bool PlannerBinding::LoadCurrentLayout() {
  revision_ = map_->revision();
  live_ = map_->live();
  return live_ != nullptr;
}

// On a graph, targets in cells are dormant and stay in their last frame.
std::optional<GridFrame> PlannerBinding::GetPlannerFrame() const {
  const std::optional<GridFrame> frame = GetGridFrame(*live_->map());
  return frame ? frame : image_frame_;
}

void PlannerBinding::RebuildPlanner(std::vector<std::string>& notes) {
  // This reference prevents eviction of the cache before the planner has it.
  const auto kind = live_->GetCostCache(
      image_trip_->options ? image_trip_->options->vehicle : std::nullopt);
  if (absl::IsResourceExhausted(kind.status())) {
    layout_error_ = kind.status();
    return;
  }
  const absl::Status status = BuildPlanner(*image_trip_, notes);
  layout_error_ = status.ok() ? status : MakeLayoutError(status);
  if (!status.ok()) return;
  if (image_frame_ == GetPlannerFrame()) {
    image_changes_.reset();
  } else {
    changes_diverged_ = true;
  }
  // No timer runs for a binding that has no planner or is not loaded.
  RemoveExpiredLayers(absl::Now());
}

absl::Status PlannerBinding::BuildPlanner(Trip trip,
                                          std::vector<std::string>& notes) {
  const std::optional<GridFrame> frame = GetPlannerFrame();
  trip.changes = *image_changes_;
  if (image_frame_ && image_frame_ != frame && !trip.changes.empty()) {
    if (image_has_log_) {
      // ReframeChanges takes a listing, which is the same on every layout.
      REPLAN_ASSIGN_OR_RETURN(const auto replayed,
                              Planner::Restore(live_, trip));
      image_changes_ = trip.changes =
          replayed->trip(/*with_changes=*/true).changes;
    }
    trip.changes =
        ReframeChanges(*image_frame_, *frame, std::move(trip.changes), notes);
  }
  REPLAN_ASSIGN_OR_RETURN(planner_, Planner::Restore(live_, trip));
  image_has_log_ = false;
  NoteUnresolvedChanges(*live_->map(),
                        planner_->trip(/*with_changes=*/true).changes, notes);
  return absl::OkStatus();
}

}  // namespace replan::server

#include "core/planner/live_map.h"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "core/base/status_macros.h"
#include "core/costs/change_coverage.h"
#include "core/costs/layer.h"
#include "core/model/limits.h"

namespace replan {

LiveMap::LiveMap(std::shared_ptr<const Map> map, uint64_t revision,
                 std::function<void()> on_unprepared)
    : map_(std::move(map)),
      base_costs_(*map_, revision),
      kinds_(base_costs_, std::move(on_unprepared)) {}

absl::StatusOr<uint64_t> LiveMap::Update(std::span<const Change> changes,
                                         std::optional<uint64_t> revision) {
  return Apply(changes, revision, false);
}

absl::Status LiveMap::Replay(std::span<const Change> changes,
                             uint64_t revision) {
  return Apply(changes, revision, true).status();
}

absl::Status LiveMap::Check(std::span<const Change> changes,
                            std::vector<uint64_t>* matched_counts,
                            LayerUsage* max_growth) const {
  ChangeCoverage change_coverage;
  REPLAN_RETURN_IF_ERROR(change_coverage.Resolve(*map_, changes));
  if (matched_counts != nullptr) {
    matched_counts->resize(changes.size());
    for (size_t i = 0; i < changes.size(); ++i) {
      (*matched_counts)[i] = change_coverage[i].CountElements();
    }
  }
  if (max_growth != nullptr) {
    std::set<std::string_view> names;
    for (const Change& change : changes) names.insert(change.layer);
    *max_growth = {changes.size(), names.size(), change_coverage.patch_count()};
  }
  const std::lock_guard lock(layers_mutex_);
  return layers_.CheckLimits(changes, change_coverage);
}

LayerUsage LiveMap::GetUsage() const {
  const std::lock_guard lock(layers_mutex_);
  return layers_.usage();
}

LayerUsage LiveMap::GetUsage(const std::string& layer) const {
  const std::lock_guard lock(layers_mutex_);
  return layers_.GetUsage(layer);
}

absl::StatusOr<uint64_t> LiveMap::Apply(std::span<const Change> changes,
                                        std::optional<uint64_t> revision,
                                        bool stored) {
  ChangeCoverage change_coverage;
  REPLAN_RETURN_IF_ERROR(change_coverage.Resolve(*map_, changes, stored));
  {
    const std::lock_guard lock(layers_mutex_);
    const BaseCostPublisher::Version last = base_costs_.latest();
    if (!revision) revision = last.revision + 1;
    if (*revision <= last.revision) {
      return InvalidArgument("revision ", *revision, " is not after ",
                             last.revision);
    }
    if (!stored) {
      REPLAN_RETURN_IF_ERROR(layers_.CheckLimits(changes, change_coverage));
    }
    CopyListedLayers(changes);
    std::vector<Patch> dirty;
    layers_.Apply(changes, change_coverage, dirty);
    std::unique_ptr<Field> base_field = last.field->Clone();
    Delta delta;
    base_field->Compose(LayerView(layers_), dirty, nullptr, delta);
    base_field->ShareEqualPages(*base_costs_.unchanged_field(), delta, false);
    base_costs_.Publish({std::move(base_field), *revision});
    closure_version_ = layers_.closure_version();
  }
  kinds_.OnBaseCostsChanged();
  return *revision;
}

LiveMap::Listing LiveMap::ListChanges() const {
  const std::lock_guard lock(layers_mutex_);
  return {layers_.List(*map_), revision()};
}

std::shared_ptr<ChangeListing> LiveMap::OpenListing(
    std::optional<std::string> layer) const {
  const std::lock_guard lock(layers_mutex_);
  auto listing = std::make_shared<ChangeListing>(std::move(layer), revision());
  std::erase_if(listings_, [](const auto& open) { return open.expired(); });
  listings_.push_back(listing);
  return listing;
}

std::vector<Change> LiveMap::ReadListing(ChangeListing& listing, size_t offset,
                                         size_t count) const {
  const std::lock_guard lock(layers_mutex_);
  return listing.Read(layers_, *map_, offset, count);
}

void LiveMap::CopyListedLayers(std::span<const Change> changes) {
  // Listings share a copy.
  std::map<std::string_view, std::shared_ptr<const Layer>> copies;
  for (const std::weak_ptr<ChangeListing>& open : listings_) {
    const std::shared_ptr<ChangeListing> listing = open.lock();
    if (listing == nullptr) continue;
    for (const Change& change : changes) {
      if (!listing->NeedsCopy(change.layer)) continue;
      std::shared_ptr<const Layer>& copy = copies[change.layer];
      const Layer* layer = layers_.FindLayer(change.layer);
      if (copy == nullptr && layer != nullptr) {
        copy = std::make_shared<const Layer>(*layer);
      }
      listing->copies_.emplace(change.layer, copy);
    }
  }
}

void LiveMap::SummarizeClosures(ClosureSummaries& summaries) const {
  const std::lock_guard lock(layers_mutex_);
  layers_.SummarizeClosures(summaries);
}

bool LiveMap::IsBlocking(const std::string& layer) const {
  const std::lock_guard lock(layers_mutex_);
  return layers_.IsBlocking(layer);
}

std::unique_ptr<Field> LiveMap::BuildBaseFieldWithoutLayers(
    std::span<const std::string> names) const {
  const std::lock_guard lock(layers_mutex_);
  std::unique_ptr<Field> base_field = base_costs_.latest().field->Clone();
  std::vector<Patch> dirty;
  const LayerView remaining(layers_, names, dirty);
  Delta delta;
  base_field->Compose(remaining, dirty, nullptr, delta);
  return base_field;
}

std::optional<absl::Time> LiveMap::GetNextExpiry() const {
  const std::lock_guard lock(layers_mutex_);
  return layers_.GetNextExpiry();
}

std::vector<Change> LiveMap::ListExpiredChanges(absl::Time now) const {
  const std::lock_guard lock(layers_mutex_);
  return layers_.ListExpiredChanges(now);
}

}  // namespace replan

#include "core/costs/change_coverage.h"

#include <cmath>
#include <variant>

#include "core/base/status_macros.h"
#include "core/map/polygon.h"
#include "core/model/limits.h"

namespace replan {
namespace {

// The checks that are the same on every layout.
absl::Status ValidateChange(const Change& change) {
  if (change.layer.size() > limits::kIdBytes) {
    return InvalidArgument("the layer's name is over the limit of ",
                           limits::kIdBytes, " bytes");
  }
  if (change.expires_at && change.layer.empty()) {
    return InvalidArgument("a ttl needs a named layer");
  }
  const auto [kind, value, open] = change.effect;
  if (kind == Effect::Kind::kFactor && !(value > 0 && std::isfinite(value))) {
    return InvalidArgument("factor must be finite and above 0, not ", value);
  }
  if (kind == Effect::Kind::kCost && !(value >= 0 && std::isfinite(value))) {
    return InvalidArgument("cost must be finite and not negative, not ", value);
  }
  if (open && kind != Effect::Kind::kFactor && kind != Effect::Kind::kCost) {
    return InvalidArgument("open needs cost or factor, not blocked or clear");
  }
  if (const auto* area = std::get_if<Area>(&change.target)) {
    return CheckPolygon(area->corners);
  }
  if (std::holds_alternative<std::monostate>(change.target) &&
      kind != Effect::Kind::kClear) {
    return InvalidArgument(
        "a change needs a target, unless it clears its layer");
  }
  return absl::OkStatus();
}

}  // namespace

uint64_t CoverageView::CountElements() const {
  uint64_t count = 0;
  for (const Patch& patch : patches) count += patch.size();
  for (const Patch& patch : border_patches) count += patch.size();
  return count;
}

absl::Status ChangeCoverage::AddChange(const Change& change, bool stored) {
  REPLAN_RETURN_IF_ERROR(ValidateChange(change));
  bool dormant = false;
  if (!std::holds_alternative<std::monostate>(change.target)) {
    const size_t old_patch_count = patch_count();
    absl::Status status = map_->AddCoverage(change, stored, coverage_);
    if (!status.ok() && !stored) {
      if (change.effect.kind != Effect::Kind::kClear) return status;
      unresolved_clears_.emplace_back(offsets_.size() - 1, status);
      status = map_->AddCoverage(change, /*stored=*/true, coverage_);
    }
    dormant = !status.ok() || (patch_count() == old_patch_count &&
                               std::holds_alternative<Area>(change.target));
  }
  offsets_.push_back({coverage_.patches.size(), coverage_.border_patches.size(),
                      coverage_.parts.size(), dormant});
  return absl::OkStatus();
}

absl::Status ChangeCoverage::Resolve(const Map& map,
                                     std::span<const Change> changes,
                                     bool stored) {
  if (!stored && changes.size() > limits::kChangesPerUpdate) {
    return absl::ResourceExhaustedError(
        absl::StrCat(changes.size(), " changes are over the limit of ",
                     limits::kChangesPerUpdate, " in one update"));
  }
  map_ = &map;
  coverage_.Clear();
  offsets_.assign(1, {});
  unresolved_clears_.clear();
  for (const Change& change : changes) {
    if (const absl::Status status = AddChange(change, stored); !status.ok()) {
      return AddErrorContext(status, "changes[", offsets_.size() - 1, "]");
    }
    if (!stored && patch_count() > limits::kLayerPages) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "the changes cover more than the limit of ", limits::kLayerPages,
          " pages (of 16 x 16 cells or 256 edges) and parts of edges in one "
          "update"));
    }
  }
  return absl::OkStatus();
}

}  // namespace replan

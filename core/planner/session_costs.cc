#include "core/planner/session_costs.h"

#include <utility>

#include "core/costs/grid_field.h"

namespace replan {
namespace {

// A copy of `field` with an escape path from `from`; null if none is needed or
// possible. Adds the cells that it opens to `delta`.
std::unique_ptr<Field> BuildEscapeField(const Field& field,
                                        const Field& base_field, NodeId from,
                                        Delta& delta) {
  // Only a grid has nodes that are not open.
  if (from == kNoNode || field.IsNodeOpen(from)) return nullptr;
  auto escape = std::make_unique<GridField>(AsGrid(field));
  if (!escape->OpenEscape(AsGrid(base_field), from, delta)) return nullptr;
  return escape;
}

}  // namespace

void SessionCosts::SetKind(std::shared_ptr<VehicleCostCache> kind) {
  kind_ = std::move(kind);
  snapshot_ = kind_->GetLatestSnapshot();
  base_field_.reset();
  field_.reset();
  escape_.reset();
  escape_from_ = kNoNode;
  escape_cells_.clear();
  if (layers_.empty()) return;
  landmark_heuristic_ = snapshot_->landmark_heuristic;
  own_delta_.clear();
  layers_.AddPages(dirty_);
  Recompose(false);
  landmark_heuristic_.Update(snapshot_->landmark_heuristic.landmarks(), field(),
                             own_delta_);
}

bool SessionCosts::Update(std::span<const Change> changes,
                          const ChangeCoverage& change_coverage,
                          NodeId escape_from) {
  own_delta_.clear();
  delta_ = &own_delta_;
  std::shared_ptr<const Snapshot> latest = kind_->GetLatestSnapshot();
  const bool stale = latest != snapshot_;
  if (!stale && changes.empty() && escape_from == escape_from_) return false;

  const bool was_private = is_private();
  const bool stays_shared =
      !was_private && changes.empty() &&
      (escape_from == kNoNode || latest->field->IsNodeOpen(escape_from));
  if (stays_shared && latest->serial == snapshot_->serial + 1) {
    // The common case: reuse the snapshot's delta.
    snapshot_ = std::move(latest);
    escape_from_ = escape_from;
    delta_ = &snapshot_->delta;
    return true;
  }
  if (stale) ApplySnapshot(std::move(latest));
  if (!changes.empty()) {
    layers_.Apply(changes, change_coverage, dirty_);
    Recompose(false);
    if (layers_.empty()) {
      base_field_.reset();
      field_.reset();
    }
  }
  UpdateEscapeField(escape_from);
  if (is_private()) {
    if (!was_private) landmark_heuristic_ = snapshot_->landmark_heuristic;
    landmark_heuristic_.Update(snapshot_->landmark_heuristic.landmarks(),
                               field(), own_delta_);
  } else if (was_private) {
    landmark_heuristic_ = LandmarkHeuristic();
  }
  return stale || !changes.empty() || was_private || is_private();
}

void SessionCosts::ApplySnapshot(std::shared_ptr<const Snapshot> next) {
  const std::shared_ptr<const Snapshot> last =
      std::exchange(snapshot_, std::move(next));
  if (base_field_ == nullptr) {
    snapshot_->field->Diff(*last->field, own_delta_);
    return;
  }
  snapshot_->base_field->AppendChangedPages(*last->base_field, dirty_);
  Recompose(true);
}

void SessionCosts::Recompose(bool shared) {
  if (base_field_ == nullptr) {
    base_field_ = snapshot_->base_field->Clone();
    if (!is_default_kind()) field_ = snapshot_->field->Clone();
  }
  Delta& base_delta = field_ ? base_delta_ : own_delta_;
  base_delta_.clear();
  base_field_->Compose(LayerView(layers_), dirty_, snapshot_->base_field.get(),
                       base_delta);
  dirty_.clear();
  if (field_) field_->ApplyBaseDelta(*base_field_, base_delta_, own_delta_);
  // Otherwise changes that are added and removed would eventually make the
  // whole map private.
  base_field_->ShareEqualPages(*snapshot_->base_field, base_delta, !shared);
  if (field_) field_->ShareEqualPages(*snapshot_->field, own_delta_, !shared);
}

void SessionCosts::UpdateEscapeField(NodeId from) {
  escape_from_ = from;
  for (const PageDelta& opened : escape_cells_)
    own_delta_.push_back({opened.patch});
  escape_cells_.clear();
  escape_ = BuildEscapeField(GetFieldBeforeEscape(), GetBaseField(), from,
                             escape_cells_);
  own_delta_.insert(own_delta_.end(), escape_cells_.begin(),
                    escape_cells_.end());
}

SessionCosts::Variant SessionCosts::BuildVariant(
    const Field& shared_base_field,
    std::span<const std::string> excluded_layers) const {
  std::vector<Patch> dirty;
  shared_base_field.AppendChangedPages(*snapshot_->base_field, dirty);
  const LayerView remaining(layers_, excluded_layers, dirty);
  std::unique_ptr<Field> base_field = GetBaseField().Clone();
  Delta delta;
  base_field->Compose(remaining, dirty, &shared_base_field, delta);

  Variant variant{nullptr, landmark_heuristic()};
  if (is_default_kind()) {
    variant.field = std::move(base_field);
  } else {
    variant.field = GetFieldBeforeEscape().Clone();
    const Delta base_delta = std::exchange(delta, {});
    variant.field->ApplyBaseDelta(*base_field, base_delta, delta);
    if (auto escape = BuildEscapeField(*variant.field, *base_field,
                                       escape_from_, delta)) {
      variant.field = std::move(escape);
    }
  }
  variant.landmark_heuristic.Update(landmark_heuristic().landmarks(),
                                    *variant.field, delta);
  return variant;
}

}  // namespace replan

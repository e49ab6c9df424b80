#ifndef REPLAN_CORE_PLANNER_SESSION_COSTS_H_
#define REPLAN_CORE_PLANNER_SESSION_COSTS_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/costs/change_coverage.h"
#include "core/costs/layers.h"
#include "core/planner/vehicle_cost_cache.h"

namespace replan {

// The costs that one vehicle sees: its kind's snapshot, with its private layers
// on top, and an escape path if it stands too near an obstacle. With neither,
// it owns no field.
class SessionCosts {
 public:
  // Resets to the kind's latest snapshot.
  void SetKind(std::shared_ptr<VehicleCostCache> kind);

  // Applies the latest snapshot and some private changes, and opens an escape
  // path from `escape_from` unless that is kNoNode. Returns false if the field
  // and the landmark heuristic are the same objects, with the same contents, as
  // before.
  bool Update(std::span<const Change> changes,
              const ChangeCoverage& change_coverage, NodeId escape_from);
  // What the last Update changed.
  const Delta& delta() const { return *delta_; }

  const Field& field() const {
    return escape_ ? *escape_ : GetFieldBeforeEscape();
  }
  const LandmarkHeuristic& landmark_heuristic() const {
    return is_private() ? landmark_heuristic_ : snapshot_->landmark_heuristic;
  }
  uint64_t revision() const { return snapshot_->revision; }
  const std::shared_ptr<VehicleCostCache>& kind() const { return kind_; }
  const Layers& layers() const { return layers_; }

  // The field and landmark heuristic that it would have on another shared base
  // field, and without some of its private layers.
  struct Variant {
    std::unique_ptr<Field> field;
    LandmarkHeuristic landmark_heuristic;
  };
  Variant BuildVariant(const Field& shared_base_field,
                       std::span<const std::string> excluded_layers) const;

 private:
  bool is_private() const {
    return base_field_ != nullptr || escape_ != nullptr;
  }
  bool is_default_kind() const {
    return snapshot_->field == snapshot_->base_field;
  }
  const Field& GetBaseField() const {
    return base_field_ ? *base_field_ : *snapshot_->base_field;
  }
  const Field& GetFieldBeforeEscape() const {
    if (base_field_ == nullptr) return *snapshot_->field;
    return field_ ? *field_ : *base_field_;
  }

  void ApplySnapshot(std::shared_ptr<const Snapshot> next);
  // Recomputes `dirty_` in the private fields, after `shared` changes or the
  // session's own.
  void Recompose(bool shared);
  void UpdateEscapeField(NodeId from);

  std::shared_ptr<VehicleCostCache> kind_;
  std::shared_ptr<const Snapshot> snapshot_;
  Layers layers_;
  // Null unless there are private layers; `field_` also for the default kind.
  std::unique_ptr<Field> base_field_;
  std::unique_ptr<Field> field_;
  std::unique_ptr<Field> escape_;
  NodeId escape_from_ = kNoNode;
  Delta escape_cells_;
  LandmarkHeuristic landmark_heuristic_;

  const Delta* delta_ = nullptr;
  Delta own_delta_;
  Delta base_delta_;
  std::vector<Patch> dirty_;
};

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_SESSION_COSTS_H_

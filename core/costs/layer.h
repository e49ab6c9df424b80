#ifndef REPLAN_CORE_COSTS_LAYER_H_
#define REPLAN_CORE_COSTS_LAYER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "core/costs/change_coverage.h"
#include "core/costs/change_log.h"
#include "core/costs/layer_effects.h"

namespace replan {

// One layer: its changes as stated, and their effects on the current layout.
// Not thread-safe, even if const.
//
// Rectangles within the grid need no log, since the cells that each still owns
// describe its remainder on any layout. That keeps the most frequent updates
// fast. The log is created for the first target of another type.
class Layer {
 public:
  using Position = ChangeLog::Position;

  void Apply(const Map& map, const Change& change,
             const CoverageView& coverage_view, LayerEffects::Outputs outputs);
  // Call after an update's last change.
  void FinishUpdate() {
    if (log_) log_->EraseRedundantClears();
  }

  size_t change_count() const {
    return log_ ? log_->entries().size() : effects_.record_count();
  }
  const LayerEffects& effects() const { return effects_; }
  const std::optional<absl::Time>& expires_at() const { return expires_at_; }
  bool HasUnresolvedTarget(const Target& target) const {
    return log_ && log_->HasUnresolvedTarget(target);
  }

  // Visits the changes from `start` on, oldest first, until `visit` returns
  // false. Positions stay valid until the layer is modified.
  void ForEachChange(const Map& map, const std::string& name, Position start,
                     absl::FunctionRef<bool(Position, Change)> visit) const;

 private:
  // A log of this size is searched for obsolete areas.
  static constexpr size_t kMinCompactionSize = 2048;

  void Clear(LayerEffects::Outputs outputs);
  void StartLog(const Map& map);
  void AppendToLog(const Map& map, const Change& change,
                   const CoverageView& coverage_view);
  bool IsLive(const std::pair<uint64_t, uint32_t>& ordered_record) const;
  // The remaining pieces of the rectangle of `record`.
  const std::vector<CellRect>& GetPieces(const Map& map, uint32_t record) const;

  LayerEffects effects_;
  std::optional<absl::Time> expires_at_;
  uint64_t last_order_ = 0;

  std::optional<ChangeLog> log_;
  size_t compaction_size_ = kMinCompactionSize;

  // Without a log: (order, record), sorted, including some that were freed.
  std::vector<std::pair<uint64_t, uint32_t>> ordered_records_;
  // GetPieces's last result, which may span many pages of a listing.
  mutable uint32_t pieces_record_ = LayerEffects::kNoRecord;
  mutable std::vector<CellRect> pieces_;
};

}  // namespace replan

#endif  // REPLAN_CORE_COSTS_LAYER_H_

#ifndef REPLAN_CORE_HEURISTICS_LANDMARK_HEURISTIC_H_
#define REPLAN_CORE_HEURISTICS_LANDMARK_HEURISTIC_H_

#include <bit>
#include <cstdint>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "core/costs/field.h"
#include "core/heuristics/landmarks.h"

namespace replan {

// Landmarks, and the discount that keeps them admissible as the field changes.
class LandmarkHeuristic {
 public:
  // Call after each change of the field or of the landmarks, which may be null.
  void Update(const std::shared_ptr<const Landmarks>& landmarks,
              const Field& field, const Delta& delta);

  const std::shared_ptr<const Landmarks>& landmarks() const {
    return landmarks_;
  }
  // The cost per unit of difference between landmark rows: less than the
  // landmarks' own unit once costs fall below their floor, and 0 once a wall
  // opens.
  Cost unit() const { return unit_; }
  // Null if weak() or if no hierarchy has been built.
  const Hierarchy* hierarchy() const {
    return weak() ? nullptr : landmarks_->hierarchy();
  }
  // Converts a cost on the landmarks' floor to a lower bound on a graph's
  // field. Preserves consistency, and keeps kInfinite above any path cost.
  Cost ApplyDiscount(Cost cost) const {
    __extension__ using Wide = __int128;
    return static_cast<Cost>(
        Wide{cost} * unit_ >>
        std::countr_zero(static_cast<uint64_t>(landmarks_->unit())));
  }
  // Whether the landmarks are missing, or weak enough to build again.
  bool weak() const {
    return landmarks_ == nullptr || unit_ * 20 < landmarks_->unit() * 19;
  }

 private:
  std::shared_ptr<const Landmarks> landmarks_;
  // Of each page that has a cost below the floor.
  absl::flat_hash_map<uint32_t, double> discounts_;
  Cost unit_ = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_HEURISTICS_LANDMARK_HEURISTIC_H_

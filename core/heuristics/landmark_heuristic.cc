#include "core/heuristics/landmark_heuristic.h"

#include <algorithm>

namespace replan {

void LandmarkHeuristic::Update(
    const std::shared_ptr<const Landmarks>& landmarks, const Field& field,
    const Delta& delta) {
  bool changed = landmarks != landmarks_;
  Delta from_floor;
  if (changed) {
    landmarks_ = landmarks;
    discounts_.clear();
    unit_ = 0;
    if (landmarks_ != nullptr) field.Diff(landmarks_->floor(), from_floor);
  }
  if (landmarks_ == nullptr) return;
  for (const PageDelta& page_delta : changed ? from_floor : delta) {
    const uint32_t page = page_delta.patch.page;
    if (!page_delta.decreased && !discounts_.contains(page)) continue;
    if (const double discount = field.GetDiscount(landmarks_->floor(), page);
        discount < 1) {
      discounts_[page] = discount;
      changed = true;
    } else {
      changed |= discounts_.erase(page) > 0;
    }
  }
  if (!changed) return;
  unit_ = landmarks_->unit();
  if (discounts_.empty()) return;
  double minimum = 1;
  for (const auto& [page, discount] : discounts_) {
    minimum = std::min(minimum, discount);
  }
  // The margin covers the rounding of the ratio.
  unit_ = static_cast<Cost>(static_cast<double>(unit_) * minimum * (1 - 1e-9));
}

}  // namespace replan

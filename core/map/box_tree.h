#ifndef REPLAN_CORE_MAP_BOX_TREE_H_
#define REPLAN_CORE_MAP_BOX_TREE_H_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "core/model/geometry.h"

namespace replan {

// A rectangle in metres; empty until it includes something.
struct Extent {
  void Include(Point p) {
    low = {std::min(low.x, p.x), std::min(low.y, p.y)};
    high = {std::max(high.x, p.x), std::max(high.y, p.y)};
  }
  bool Intersects(const Extent& other) const {
    return low.x <= other.high.x && other.low.x <= high.x &&
           low.y <= other.high.y && other.low.y <= high.y;
  }

  static constexpr double kFar = std::numeric_limits<double>::infinity();
  Point low{kFar, kFar};
  Point high{-kFar, -kFar};
};

// A static bounding-box hierarchy for range queries.
class BoxTree {
 public:
  BoxTree(uint32_t count, const std::function<Extent(uint32_t)>& get_extent);

  // Visits every item that intersects `extent`, with some false positives.
  void Search(const Extent& extent,
              const std::function<void(uint32_t)>& visit) const;

 private:
  std::vector<uint32_t> items_;
  // A complete binary tree from index 1; each leaf has an even share of items.
  std::vector<Extent> extents_;
  size_t leaves_;
};

}  // namespace replan

#endif  // REPLAN_CORE_MAP_BOX_TREE_H_

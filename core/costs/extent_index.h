#ifndef REPLAN_CORE_COSTS_EXTENT_INDEX_H_
#define REPLAN_CORE_COSTS_EXTENT_INDEX_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <tuple>

#include "absl/container/btree_map.h"
#include "core/map/box_tree.h"

namespace replan {

// A spatial index with insertion and removal. Extents are grouped by the powers
// of two above their width and height, then by row, and sorted by x.
template <typename Id>
class ExtentIndex {
 public:
  void Insert(const Extent& extent, const Id& id) {
    extents_.emplace(MakeKey(extent, id), extent);
  }
  void Erase(const Extent& extent, const Id& id) {
    extents_.erase(MakeKey(extent, id));
  }

  // Calls `visit(id)` for each extent that intersects `query`. Returns false if
  // it stopped early: because `visit` returned false, or after testing
  // `max_candidates` extents.
  template <typename Visit>
  bool Search(const Extent& query, size_t max_candidates, Visit visit) const {
    for (auto next = extents_.begin(); next != extents_.end();) {
      const auto& [x_exponent, y_exponent, row, x, id] = next->first;
      const double first_x = query.low.x - std::ldexp(1, x_exponent);
      const double first_row = GetRow(query.low.y, y_exponent) - 1;
      Key target = next->first;
      if (row < first_row) {
        target = {x_exponent, y_exponent, first_row, first_x, Id()};
      } else if (row > GetRow(query.high.y, y_exponent)) {
        target = {x_exponent, y_exponent, Extent::kFar, 0, Id()};
      } else if (x < first_x) {
        target = {x_exponent, y_exponent, row, first_x, Id()};
      } else if (x > query.high.x) {
        target = {x_exponent, y_exponent, row, Extent::kFar, Id()};
      } else {
        if (max_candidates-- == 0) return false;
        if (next->second.Intersects(query) && !visit(id)) return false;
        ++next;
        continue;
      }
      next = extents_.lower_bound(target);
    }
    return true;
  }

 private:
  using Key = std::tuple<int, int, double, double, Id>;

  static int GetExponent(double size) {
    constexpr double kMinSize = 1.0 / 32;
    return std::ilogb(std::max(size, kMinSize)) + 1;
  }
  static double GetRow(double y, int exponent) {
    return std::floor(std::ldexp(y, -exponent));
  }
  static Key MakeKey(const Extent& extent, const Id& id) {
    const int y_exponent = GetExponent(extent.high.y - extent.low.y);
    return {GetExponent(extent.high.x - extent.low.x), y_exponent,
            GetRow(extent.low.y, y_exponent), extent.low.x, id};
  }

  absl::btree_map<Key, Extent> extents_;
};

}  // namespace replan

#endif  // REPLAN_CORE_COSTS_EXTENT_INDEX_H_

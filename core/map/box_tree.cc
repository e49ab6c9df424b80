#include "core/map/box_tree.h"

#include <bit>
#include <cstddef>
#include <span>

namespace replan {

BoxTree::BoxTree(uint32_t count,
                 const std::function<Extent(uint32_t)>& get_extent)
    : leaves_(std::bit_ceil(count / 16 + 1)) {
  struct Item {
    Extent extent;
    uint32_t id;
  };
  std::vector<Item> items(count);
  for (uint32_t id = 0; id < count; ++id) items[id] = {get_extent(id), id};
  extents_.resize(2 * leaves_);
  for (size_t index = 1; index < extents_.size(); ++index) {
    const size_t level_size = std::bit_floor(index);
    const auto item_at = [&](size_t halves) {
      const size_t share = 2 * (index - level_size) + halves;
      return items.begin() +
             static_cast<ptrdiff_t>(share * count / (2 * level_size));
    };
    Extent& extent = extents_[index];
    for (const Item& item : std::span(item_at(0), item_at(2))) {
      extent.Include(item.extent.low);
      extent.Include(item.extent.high);
    }
    if (index >= leaves_) continue;
    const bool wide =
        extent.high.x - extent.low.x > extent.high.y - extent.low.y;
    std::ranges::nth_element(
        item_at(0), item_at(1), item_at(2), {}, [wide](const Item& item) {
          return wide ? item.extent.low.x : item.extent.low.y;
        });
  }
  items_.reserve(count);
  for (const Item& item : items) items_.push_back(item.id);
}

void BoxTree::Search(const Extent& extent,
                     const std::function<void(uint32_t)>& visit) const {
  std::vector<size_t> pending = {1};
  while (!pending.empty()) {
    const size_t index = pending.back();
    pending.pop_back();
    if (!extents_[index].Intersects(extent)) continue;
    if (index < leaves_) {
      pending.insert(pending.end(), {2 * index, 2 * index + 1});
      continue;
    }
    const size_t leaf = index - leaves_;
    for (size_t i = leaf * items_.size() / leaves_;
         i < (leaf + 1) * items_.size() / leaves_; ++i) {
      visit(items_[i]);
    }
  }
}

}  // namespace replan

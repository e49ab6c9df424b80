#include "core/planner/change_listing.h"

#include <iterator>

#include "core/costs/layer.h"

namespace replan {

std::vector<Change> ChangeListing::Read(const Layers& layers, const Map& map,
                                        size_t offset, size_t count) {
  std::vector<Change> changes;
  if (count == 0) return changes;
  cursors_.try_emplace(0, Cursor{layer_.value_or("")});
  const auto nearest = std::prev(cursors_.upper_bound(offset));
  size_t index = nearest->first;
  const Cursor start = nearest->second;

  // Merges the names of the present layers and of the copies.
  auto present = layers.layers().lower_bound(start.layer);
  auto copy = copies_.lower_bound(start.layer);
  const auto present_end = layers.layers().end();
  while (changes.size() < count &&
         (present != present_end || copy != copies_.end())) {
    const bool use_copy =
        copy != copies_.end() &&
        (present == present_end || copy->first <= present->first);
    const std::string& name = use_copy ? copy->first : present->first;
    const Layer* layer = use_copy ? copy->second.get() : present->second.get();
    if (layer_ && name != *layer_) break;
    if (present != present_end && present->first == name) ++present;
    if (use_copy) ++copy;
    if (layer == nullptr) continue;
    layer->ForEachChange(
        map, name, name == start.layer ? start.position : Layer::Position(),
        [&](Layer::Position position, Change change) {
          if (index >= offset) changes.push_back(std::move(change));
          if (index == offset || changes.size() == count) {
            cursors_.try_emplace(index, Cursor{name, position});
          }
          ++index;
          return changes.size() < count;
        });
  }
  return changes;
}

}  // namespace replan

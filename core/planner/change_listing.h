#ifndef REPLAN_CORE_PLANNER_CHANGE_LISTING_H_
#define REPLAN_CORE_PLANNER_CHANGE_LISTING_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/costs/layers.h"

namespace replan {

// A LiveMap's changes at one revision, to be read a page at a time. It copies a
// layer only when an update is about to modify it.
class ChangeListing {
 public:
  // Of one layer, or of all.
  ChangeListing(std::optional<std::string> layer, uint64_t revision)
      : layer_(std::move(layer)), revision_(revision) {}

  uint64_t revision() const { return revision_; }

 private:
  // LiveMap::layers_mutex_ guards everything below.
  friend class LiveMap;

  struct Cursor {
    std::string layer;
    std::pair<uint64_t, uint64_t> position;
  };

  bool NeedsCopy(const std::string& name) const {
    return (!layer_ || *layer_ == name) && !copies_.contains(name);
  }
  std::vector<Change> Read(const Layers& layers, const Map& map, size_t offset,
                           size_t count);

  const std::optional<std::string> layer_;
  const uint64_t revision_;
  // The layers that have been modified since; null if one did not exist.
  std::map<std::string, std::shared_ptr<const Layer>> copies_;
  // By offset: where earlier reads began and ended.
  std::map<size_t, Cursor> cursors_;
};

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_CHANGE_LISTING_H_

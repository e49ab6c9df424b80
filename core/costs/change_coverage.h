#ifndef REPLAN_CORE_COSTS_CHANGE_COVERAGE_H_
#define REPLAN_CORE_COSTS_CHANGE_COVERAGE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "core/base/patch.h"
#include "core/map/map.h"
#include "core/model/change.h"

namespace replan {

// The part of a Coverage that belongs to one change.
struct CoverageView {
  uint64_t CountElements() const;

  std::span<const Patch> patches;
  std::span<const Patch> border_patches;
  std::span<const EdgePart> parts;
  // The layout lacks the target, or has nothing within its area.
  bool dormant = false;
};

// The map elements that each change in a batch targets.
class ChangeCoverage {
 public:
  // Runs every check that does not depend on the active changes. If `stored`,
  // the changes may exceed the limits of one update and need not resolve on
  // `map`, which must outlive this object.
  absl::Status Resolve(const Map& map, std::span<const Change> changes,
                       bool stored = false);

  CoverageView operator[](size_t change) const {
    const Offsets& from = offsets_[change];
    const Offsets& to = offsets_[change + 1];
    return {{coverage_.patches.data() + from.patch, to.patch - from.patch},
            {coverage_.border_patches.data() + from.border_patch,
             to.border_patch - from.border_patch},
            {coverage_.parts.data() + from.part, to.part - from.part},
            to.dormant};
  }
  // An upper bound on the pages that applying the changes adds to the layers.
  size_t patch_count() const {
    return coverage_.patches.size() + coverage_.border_patches.size() +
           coverage_.parts.size();
  }
  const Map& map() const { return *map_; }
  // The index and error of each new clear whose target does not resolve on the
  // map. It is valid only if it removes a dormant change.
  const std::vector<std::pair<size_t, absl::Status>>& unresolved_clears()
      const {
    return unresolved_clears_;
  }

 private:
  // The end of one change's range in `coverage_`.
  struct Offsets {
    size_t patch = 0;
    size_t border_patch = 0;
    size_t part = 0;
    bool dormant = false;
  };

  absl::Status AddChange(const Change& change, bool stored);

  const Map* map_ = nullptr;
  Coverage coverage_;
  std::vector<Offsets> offsets_;
  std::vector<std::pair<size_t, absl::Status>> unresolved_clears_;
};

}  // namespace replan

#endif  // REPLAN_CORE_COSTS_CHANGE_COVERAGE_H_

#ifndef REPLAN_CORE_FORMATS_KEEPOUT_H_
#define REPLAN_CORE_FORMATS_KEEPOUT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/formats/notes.h"
#include "core/map/map.h"
#include "core/model/change.h"

namespace replan {

// Overlays the occupancy grid `mask` on `map`, in the map's frame. Its walls
// block what they overlap, its graded cells raise costs, and its unknown cells
// change nothing. The changes cover the whole mask, since a later layout may
// extend further than `map`.
absl::StatusOr<std::vector<Change>> MakeKeepoutChanges(const GridSpec& mask,
                                                       const Map& map,
                                                       const std::string& layer,
                                                       Notes& notes);

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_KEEPOUT_H_

#include "core/map/map.h"

#include <variant>

#include "core/base/status_macros.h"

namespace replan {

absl::Status Map::AppendCoveredPatches(const Change& change,
                                       std::vector<Patch>& patches) const {
  Coverage coverage;
  REPLAN_RETURN_IF_ERROR(AddCoverage(change, /*stored=*/true, coverage));
  if (std::holds_alternative<StationRef>(change.target)) {
    return absl::OkStatus();
  }
  for (const auto* added : {&coverage.patches, &coverage.border_patches}) {
    patches.insert(patches.end(), added->begin(), added->end());
  }
  return absl::OkStatus();
}

}  // namespace replan

#ifndef REPLAN_CLIENT_FLEET_JOB_SITES_H_
#define REPLAN_CLIENT_FLEET_JOB_SITES_H_

#include <optional>
#include <random>
#include <vector>

#include "absl/status/statusor.h"
#include "client/common/hosted_map.h"
#include "core/map/map.h"

namespace replan::cli {

// Up to a few thousand random cells or nodes, at least two, between all of
// which the server can route the vehicle.
absl::StatusOr<std::vector<Location>> ChooseJobSites(
    const Map& layout, const HostedMap& map,
    const std::optional<Vehicle>& vehicle, std::mt19937_64& random);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_FLEET_JOB_SITES_H_

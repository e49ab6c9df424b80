#ifndef REPLAN_CLIENT_CLI_TRIP_FLAGS_H_
#define REPLAN_CLIENT_CLI_TRIP_FLAGS_H_

#include <optional>
#include <vector>

#include "client/common/command.h"
#include "core/model/trip.h"

// Flags that several commands share.
namespace replan::cli {

struct TripFlags {
  // With the flags below applied to its locations and changes.
  Trip ToTrip(const PlanOptions& options) const;

  Trip trip;
  std::optional<double> snap_distance;
  std::optional<double> tolerance;
  std::vector<Target> opened_targets;
};

// --from, --to, --via and the what-if changes.
void AddTripFlags(const Command& command, TripFlags& flags);
void AddAlgorithmFlag(const Command& command, PlanOptions& options);
// The heuristic, the budgets and the weights.
void AddSearchFlags(const Command& command, PlanOptions& options);
// Leaves the vehicle unset unless one of them is given.
void AddVehicleFlags(const Command& command, std::optional<Vehicle>& vehicle);
// The same, with --allow-escape.
void AddVehicleFlags(const Command& command, PlanOptions& options);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_CLI_TRIP_FLAGS_H_

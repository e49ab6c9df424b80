#ifndef REPLAN_CORE_MODEL_TRIP_H_
#define REPLAN_CORE_MODEL_TRIP_H_

#include <optional>
#include <string>
#include <vector>

#include "core/model/change.h"
#include "core/model/location.h"
#include "core/model/options.h"

namespace replan {

// A vehicle's routing task, or an update to it: unset fields are unchanged.
struct Trip {
  std::optional<Location> position;
  // The route ends at whichever is cheapest to reach. Giving goals also
  // replaces the via points.
  std::vector<Location> goals;
  // Visited in order before the goal.
  std::vector<Location> via;
  // Changes that apply only to this vehicle.
  std::vector<Change> changes;
  std::optional<PlanOptions> options;
  // The edges ahead that the vehicle will drive regardless of cost changes.
  // Empty clears the commitment.
  std::optional<std::vector<std::string>> commitment;

  // The rest is state that Planner::trip returns and only Planner::Restore
  // reads.

  // Graphs: the node or edge position that a point `position` resolved to.
  std::optional<Location> resolved_position;
  // The vehicle was reported off its commitment, and has been given neither a
  // commitment nor goals since.
  bool commitment_lifted = false;
};

}  // namespace replan

#endif  // REPLAN_CORE_MODEL_TRIP_H_

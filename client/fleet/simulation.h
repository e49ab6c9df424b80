#ifndef REPLAN_CLIENT_FLEET_SIMULATION_H_
#define REPLAN_CLIENT_FLEET_SIMULATION_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "client/common/hosted_map.h"
#include "client/fleet/fleet.h"

namespace replan::cli {

struct SimulationOptions {
  uint32_t vehicles = 20;
  // Per second: reports of each vehicle, and changes to the map.
  double report_rate = 10;
  double change_rate = 1;
  // Overrides `report_rate`: sends as fast as the server answers, with one
  // update in flight per vehicle on average.
  bool unthrottled = false;
  absl::Duration duration = absl::Seconds(10);
  uint64_t seed = 1;
  uint32_t stride = 1;
  // Each change closes one target, and reopens the oldest beyond this count.
  uint32_t incidents = 10;
  // Grids: the side of a closed square, in cells. A metre if unset.
  std::optional<uint32_t> incident_size;
  PlanOptions plan;
};

// Updates that were due and not yet answered, sampled at every tick.
struct Backlog {
  // Means over the run's second quarter and its last.
  double early = 0;
  double late = 0;
  uint64_t peak = 0;
  // It rose between the two by over 2% of the updates that fell due.
  bool growing = false;
};

struct SimulationReport {
  // Until every vehicle had its first route; not part of the rest.
  Clock::duration start_up{0};
  // Until the last answer.
  Clock::duration elapsed{0};
  FleetStats fleet;
  // Unset if the run is unthrottled.
  std::optional<Backlog> backlog;
  // From sending a change: to its acknowledgement, and to each event pushed at
  // its revision.
  Histogram change_latency;
  Histogram push_latency;
};

// Sends at the given rates whether or not the server keeps up. An interrupt
// ends the run early, with a report.
absl::StatusOr<SimulationReport> Simulate(const client::Connection& connection,
                                          const HostedMap& map,
                                          const Map& layout,
                                          const SimulationOptions& options);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_FLEET_SIMULATION_H_

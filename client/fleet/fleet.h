#ifndef REPLAN_CLIENT_FLEET_FLEET_H_
#define REPLAN_CLIENT_FLEET_FLEET_H_

#include <cstdint>
#include <deque>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "client/common/histogram.h"
#include "client/common/hosted_map.h"
#include "client/common/route_cursor.h"
#include "core/base/clock.h"
#include "core/map/map.h"

namespace replan::cli {

// Translated or clipped as needed to lie within the grid.
CellRect MakeCentredSquare(Cell centre, uint32_t side, const GridSpec& grid);

struct FleetStats {
  // Route events, answers and pushes alike; and those with no path to drive.
  uint64_t routes = 0;
  uint64_t blocked = 0;
  uint64_t jobs_done = 0;
  uint64_t errors = 0;
  std::string first_error;
  // From when an update was due until its answer.
  Histogram latency;
};

// Vehicles that drive their routes from one random site to the next. It builds
// their updates and handles their events, but sends nothing. Thread-safe.
class Fleet {
 public:
  // An event that a change of costs caused.
  struct Push {
    uint64_t revision = 0;
    Clock::time_point arrived;
  };

  // Each report moves a vehicle `stride` cells or nodes.
  Fleet(const HostedMap& map, std::vector<Location> sites, size_t vehicles,
        size_t stride, uint64_t seed);

  // The updates that create the sessions.
  std::vector<v1::SessionUpdate> Start(const PlanOptions& options);
  // Moves the next `count` vehicles, in rotation.
  std::vector<v1::SessionUpdate> AdvanceVehicles(size_t count,
                                                 Clock::time_point due);
  void HandleEvent(const v1::SessionEvent& event);

  // Somewhere ahead of a random vehicle: an edge, or a square of this side.
  Target PickIncidentTarget(const Map& layout, uint32_t side);

  FleetStats stats() const;
  uint64_t updates_answered() const;
  void ResetStats();
  std::vector<Push> TakePushes();

 private:
  struct Driver {
    Location position;
    Location goal;
    // At `position`, or without a route.
    RouteCursor route;
    // Of the last update, and of the one that gave the goal.
    uint64_t sequence = 0;
    uint64_t job_sequence = 0;
    // When each unanswered update was due; the last is number `sequence`.
    std::deque<Clock::time_point> unanswered;
  };

  // These require the mutex to be held.
  void AssignGoal(Driver& driver, Trip& trip);
  v1::SessionUpdate MakeSequencedUpdate(size_t index, const Trip& trip,
                                        Clock::time_point due);
  void AdoptRoute(const v1::Route& message, Driver& driver);

  const HostedMap& map_;
  const std::vector<Location> sites_;
  const size_t stride_;

  mutable std::mutex mutex_;
  std::mt19937_64 job_random_;
  std::mt19937_64 incident_random_;
  std::vector<Driver> drivers_;
  size_t next_driver_ = 0;
  FleetStats stats_;
  std::vector<Push> pushes_;
};

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_FLEET_FLEET_H_

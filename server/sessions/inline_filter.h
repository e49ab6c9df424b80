#ifndef REPLAN_SERVER_SESSIONS_INLINE_FILTER_H_
#define REPLAN_SERVER_SESSIONS_INLINE_FILTER_H_

#include <optional>

#include "core/map/map.h"
#include "core/model/trip.h"
#include "core/planner/planner.h"

namespace replan::server {

// Finds the updates of one session that are small, yet take too long for a
// transport's thread because of the map, the vehicle or the session's history.
// Not thread-safe.
class InlineFilter {
 public:
  bool CanRunInline(const Trip& update, const Planner& planner, const Map& map);
  // Call for each update that is too large to be handled inline.
  void RecordLargeUpdate(const Trip& update) {
    has_large_layers_ = has_large_layers_ || !update.changes.empty();
  }
  // Call when a worker may have changed the trip or the layout.
  void InvalidateTripTraits() { trip_traits_.reset(); }

 private:
  struct TripTraits {
    // In cells.
    int inflation_reach = 0;
    bool has_via_points = false;
  };
  static TripTraits GetTripTraits(const Planner& planner, const Map& map);

  std::optional<TripTraits> trip_traits_;
  bool has_large_layers_ = false;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_SESSIONS_INLINE_FILTER_H_

#ifndef REPLAN_CORE_PLANNER_RESOLVED_TRIP_H_
#define REPLAN_CORE_PLANNER_RESOLVED_TRIP_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/map/map.h"
#include "core/model/trip.h"
#include "core/planner/stop.h"

namespace replan {

// Where a vehicle is, and where it must go. Copies share their stops.
class ResolvedTrip {
 public:
  // What an update is resolved against.
  struct Context {
    const VehicleKind& kind;
    // Whether `kind` is not the one that the trip was resolved for.
    bool new_kind = false;
    // Whether the trip is one that ToTrip gave.
    bool restoring = false;
    // Its committed_edges are ignored.
    LanePreference preference;
  };

  explicit ResolvedTrip(const Map& map) : map_(&map) {}

  // Applies the locations and the commitment of `update`. After an error the
  // trip is unusable, so call it on a copy. Returns true if the vehicle has
  // moved and only the costs can tell whether it has gone past via points.
  absl::StatusOr<bool> Apply(const Trip& update, const Context& context);
  // Drops `count` via points, and then those that the vehicle has reached.
  void PassVia(size_t count);

  bool empty() const { return goals_ == nullptr; }
  const Location& position_location() const { return position_.location; }
  // Where the vehicle may be taken to be.
  std::span<const Waypoint> positions() const {
    return committed_position_ ? std::span(&*committed_position_, 1)
                               : std::span(position_.waypoints);
  }
  // The committed edges after the one under the vehicle.
  const std::vector<uint32_t>& commitment() const { return commitment_; }
  bool commitment_lifted() const { return commitment_lifted_; }
  std::span<const Stop> via() const {
    return via_ ? std::span(*via_).subspan(passed_via_count_)
                : std::span<const Stop>();
  }
  // Of those that came with the goals.
  size_t passed_via_count() const { return passed_via_count_; }
  // The pointer changes whenever the goals or via points are resolved anew.
  const std::shared_ptr<const std::vector<Stop>>& goals() const {
    return goals_;
  }

  // Whether the two have the same waypoints to start from and to reach.
  bool HasSameWaypoints(const ResolvedTrip& other) const;

  // The edge under the vehicle, if it is on one, and then the commitment. Empty
  // if the vehicle may be on any of several edges.
  std::vector<PartialEdge> GetCommittedParts() const;
  // How many via points a vehicle passes, in order, as it drives `parts`.
  size_t CountViaAlong(std::span<const PartialEdge> parts) const;

  // With no options or changes. The commitment is set, though empty, while the
  // edge under the vehicle is the last of it.
  Trip ToTrip() const;

 private:
  absl::Status ResolveStops(const Trip& update, const Context& context);
  absl::Status MoveTo(const Location& location,
                      const std::optional<Location>& resolved,
                      const Context& context,
                      std::span<const uint32_t> preferred_edges);
  // Consumes the commitment as far as the new position, or lifts it. Returns
  // the parts that were driven, unless the position is off it.
  std::optional<std::vector<PartialEdge>> AdvanceCommitment(
      std::vector<PartialEdge> committed_parts);
  absl::Status Commit(std::vector<uint32_t> edges);
  absl::Status RestoreCommitment(std::vector<uint32_t> edges,
                                 const std::optional<Location>& resolved);
  absl::Status CheckLegCount() const;
  std::optional<Location> GetResolvedPosition() const;

  const Map* map_;
  Stop position_;
  // Which of the position's waypoints the commitment starts at. Set while any
  // of it is left, the edge under the vehicle included.
  std::optional<Waypoint> committed_position_;
  std::vector<uint32_t> commitment_;
  bool commitment_lifted_ = false;
  std::shared_ptr<const std::vector<Stop>> via_;
  size_t passed_via_count_ = 0;
  std::shared_ptr<const std::vector<Stop>> goals_;
};

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_RESOLVED_TRIP_H_

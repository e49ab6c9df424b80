#include "server/viewer/vehicle_snapshot.h"

#include <algorithm>
#include <string>

#include "absl/time/clock.h"
#include "proto/wire.h"
#include "server/viewer/map_encoding.h"

namespace replan::server {
namespace {

const PlannerBinding* GetBindingOnLayout(const SessionState& state,
                                         const Map& map) {
  const PlannerBinding* binding = state.binding();
  if (binding == nullptr) return nullptr;
  // In this order, since the layout can be replaced in between.
  const std::shared_ptr<LiveMap> live = binding->map()->live();
  const bool on =
      live && live->map().get() == &map && !binding->has_stale_layout();
  return on ? binding : nullptr;
}

void AddPositions(const PositionEncoder& encoder,
                  const std::vector<Location>& locations,
                  wire::Repeated<viewer::Position>& out) {
  for (const Location& location : locations) {
    const auto encoded = encoder.EncodeLocation(location);
    if (!encoded) continue;
    viewer::Position& position = *out.Add();
    position.set_place(encoded->place);
    position.set_fraction(encoded->fraction);
    position.set_east(static_cast<float>(encoded->offset.x));
    position.set_north(static_cast<float>(encoded->offset.y));
  }
}

// A route that ends where it starts in mid-lane has a run, but none to drive.
uint32_t CountRunsAhead(const Path& path, const RouteSummary& summary) {
  const bool arrived = path.runs.size() == 1 && summary.end_fraction &&
                       summary.start_fraction >= summary.end_fraction;
  return arrived ? 0 : static_cast<uint32_t>(path.runs.size());
}

}  // namespace

std::optional<VehicleSnapshot> CaptureVehicleSnapshot(
    const SessionState& state, const PositionEncoder& encoder,
    std::optional<Clock::time_point> known) {
  const Map& map = *encoder.map();
  const PlannerBinding* binding = GetBindingOnLayout(state, map);
  if (binding == nullptr) return std::nullopt;
  VehicleSnapshot snapshot;
  if (const auto position = binding->trip(/*with_changes=*/false).position) {
    snapshot.position =
        encoder.EncodeLocation(*position).value_or(EncodedPosition());
  }
  const auto& published = state.search().published();
  if (!published || binding->planner() == nullptr) return snapshot;
  const Path& path = binding->planner()->taken_path();
  snapshot.ahead = CountRunsAhead(path, published->newest);
  snapshot.end_fraction = published->newest.end_fraction;
  snapshot.diagnosis = published->newest.diagnosis;
  snapshot.commitment_lifted = published->newest.commitment_lifted;
  snapshot.replanned_at = published->replanned_at;
  snapshot.serial = published->replan.serial;
  snapshot.outcome = static_cast<v1::Outcome>(published->newest.outcome);
  snapshot.reason = published->replan_reason;
  if (known != published->replanned_at)
    snapshot.encoded_path = EncodePath(map, path);
  return snapshot;
}

std::optional<viewer::VehicleResponse> DescribeVehicle(
    const SessionState& state, const PositionEncoder& encoder,
    bool with_changes) {
  constexpr size_t kMaxDisplayedGoals = 100;
  constexpr size_t kMaxDisplayedChanges = 2'000;
  const PlannerBinding* binding = GetBindingOnLayout(state, *encoder.map());
  if (binding == nullptr) return std::nullopt;
  Trip trip = binding->trip(with_changes);
  trip.goals.resize(std::min(trip.goals.size(), kMaxDisplayedGoals));
  trip.changes.resize(std::min(trip.changes.size(), kMaxDisplayedChanges));

  viewer::VehicleResponse response;
  wire::ToProto(trip, absl::Now(), response.mutable_trip());
  AddPositions(encoder, trip.goals, *response.mutable_goal_positions());
  AddPositions(encoder, trip.via, *response.mutable_via_positions());
  response.set_has_stream(state.has_stream());
  response.set_misfit(std::string(binding->layout_error().message()));
  if (const auto& published = state.search().published()) {
    wire::ToProto(Route{published->newest}, response.mutable_newest());
    wire::ToProto(Route{published->replan}, response.mutable_replan());
    response.set_replan_reason(published->replan_reason);
    wire::ToProto(Clock::now() - published->replanned_at,
                  response.mutable_since_replan());
  }
  return response;
}

}  // namespace replan::server

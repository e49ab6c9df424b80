#ifndef REPLAN_PROTO_WIRE_H_
#define REPLAN_PROTO_WIRE_H_

#include <chrono>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/base/status_macros.h"
#include "core/map/map.h"
#include "core/model/route.h"
#include "core/model/trip.h"
#include "replan/v1/maps.pb.h"
#include "replan/v1/planner.pb.h"

// Conversions between the API's messages and the planning library's types.
//
// FromProto rejects values that the library's types cannot represent, and names
// the field. The library validates values against a map. ToProto expects an
// empty message. `now` converts between a change's ttl and its expiry.
namespace replan::wire {

template <typename Message>
using Repeated = google::protobuf::RepeatedPtrField<Message>;

// For enums with the same numbering in the API and the library.
template <typename Enum>
absl::StatusOr<Enum> ToEnum(const char* field, int value, int max,
                            int min = 0) {
  if (value < min || value > max) {
    return InvalidArgument(field, ": unknown value ", value);
  }
  return static_cast<Enum>(value);
}

absl::StatusOr<std::chrono::nanoseconds> FromProto(
    const google::protobuf::Duration& duration);
void ToProto(std::chrono::nanoseconds duration,
             google::protobuf::Duration* out);

Point FromProto(const v1::Point& point);
void ToProto(const Point& point, v1::Point* out);

Location FromProto(const v1::Location& location);
void ToProto(const Location& location, v1::Location* out);
std::vector<Location> FromProto(const Repeated<v1::Location>& locations);
void ToProto(const std::vector<Location>& locations,
             Repeated<v1::Location>* out);

absl::StatusOr<Change> FromProto(const v1::Change& change, absl::Time now);
// An expiry in the past becomes the minimum positive ttl.
void ToProto(const Change& change, absl::Time now, v1::Change* out);
absl::StatusOr<std::vector<Change>> FromProto(
    const Repeated<v1::Change>& changes, absl::Time now);
void ToProto(const std::vector<Change>& changes, absl::Time now,
             Repeated<v1::Change>* out);

Vehicle FromProto(const v1::Vehicle& vehicle);
void ToProto(const Vehicle& vehicle, v1::Vehicle* out);

absl::StatusOr<PlanOptions> FromProto(const v1::PlanOptions& options);
void ToProto(const PlanOptions& options, v1::PlanOptions* out);

// These ignore the map name, the session name and the sequence.
absl::StatusOr<Trip> FromProto(const v1::SessionUpdate& update, absl::Time now);
void ToProto(const Trip& trip, absl::Time now, v1::SessionUpdate* out);
absl::StatusOr<Trip> FromProto(const v1::PlanRequest& request, absl::Time now);
void ToProto(const Trip& trip, absl::Time now, v1::PlanRequest* out);

Diagnosis FromProto(const v1::Diagnosis& diagnosis);
void ToProto(const Diagnosis& diagnosis, v1::Diagnosis* out);

absl::StatusOr<Route> FromProto(const v1::Route& route);
void ToProto(const Route& route, v1::Route* out);
void ToProto(const RouteSummary& summary, v1::Unchanged* out);
void ToProto(const SearchStats& stats, v1::SearchStats* out);

absl::StatusOr<Moves> FromProto(v1::Moves moves);
v1::Moves ToProto(Moves moves);
// A grid's moves are a separate field of CreateMapRequest.
absl::StatusOr<GridSpec> FromProto(const v1::Grid& grid, v1::Moves moves);
void ToProto(const GridSpec& spec, v1::Grid* out);

// These build the map, and so validate all of it.
absl::StatusOr<std::shared_ptr<const Map>> MakeMap(const v1::Grid& grid,
                                                   v1::Moves moves);
absl::StatusOr<std::shared_ptr<const Map>> MakeMap(const v1::Graph& graph);
absl::StatusOr<std::shared_ptr<const Map>> MakeMap(
    const v1::GetMapResponse& response);
// Sets the layout and the moves.
void ToProto(const Map& map, v1::GetMapResponse* out);

}  // namespace replan::wire

#endif  // REPLAN_PROTO_WIRE_H_

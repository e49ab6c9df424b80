#ifndef REPLAN_CLIENT_PLACES_H_
#define REPLAN_CLIENT_PLACES_H_

#include <cstdint>
#include <string>
#include <utility>

#include "replan/v1/types.pb.h"

// Shorthand for the API's locations.
namespace replan::client {

inline v1::Location AtCell(int32_t x, int32_t y) {
  v1::Location location;
  location.mutable_cell()->set_x(x);
  location.mutable_cell()->set_y(y);
  return location;
}

// Metres in the map's frame.
inline v1::Location AtPoint(double x, double y, std::string level = "") {
  v1::Location location;
  location.mutable_point()->set_x(x);
  location.mutable_point()->set_y(y);
  location.set_level(std::move(level));
  return location;
}

inline v1::Location AtNode(std::string id) {
  v1::Location location;
  location.set_node(std::move(id));
  return location;
}

inline v1::Location AtStation(std::string id) {
  v1::Location location;
  location.set_station(std::move(id));
  return location;
}

inline v1::Location OnEdge(std::string id, double fraction) {
  v1::Location location;
  location.mutable_on_edge()->set_edge(std::move(id));
  location.mutable_on_edge()->set_fraction(fraction);
  return location;
}

}  // namespace replan::client

#endif  // REPLAN_CLIENT_PLACES_H_

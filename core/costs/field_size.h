#ifndef REPLAN_CORE_COSTS_FIELD_SIZE_H_
#define REPLAN_CORE_COSTS_FIELD_SIZE_H_

#include <cstddef>

#include "core/map/map.h"

namespace replan {

// A conservative estimate of the memory that Field::BuildForVehicleKind
// allocates for `map` with no changes. Reads each cell of a grid once.
size_t EstimateFieldBytes(const Map& map, const VehicleKind& kind);

}  // namespace replan

#endif  // REPLAN_CORE_COSTS_FIELD_SIZE_H_

#ifndef REPLAN_CORE_FORMATS_INSPECT_H_
#define REPLAN_CORE_FORMATS_INSPECT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/map/map.h"
#include "core/model/location.h"

namespace replan {

// A layout's size and connectivity. Locked edges, walls and unknown cells count
// as closed; vehicle types and loads are ignored.
struct MapReport {
  struct Extent {
    Point min;
    Point max;
  };
  struct Part {
    // Nodes or cells.
    uint64_t size = 0;
    // One of them: a NodeRef or a Cell.
    Location example;
  };

  MapCounts counts;
  // Metres; unset for a graph without coordinates.
  std::optional<Extent> extent;
  std::vector<std::string> levels;
  std::vector<std::string> vehicle_types;
  uint64_t station_count = 0;
  uint64_t locked_edge_count = 0;

  // Each list below has its largest parts first.

  // The weakly connected components.
  std::vector<Part> parts;
  // Graphs: groups of nodes that a vehicle can enter but never leave, and ones
  // that it can leave but never enter. The largest strongly connected component
  // of each part is in neither list.
  std::vector<Part> dead_ends;
  std::vector<Part> unreachable;
};

// Takes time linear in the map size.
MapReport InspectMap(const Map& map);

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_INSPECT_H_

#ifndef REPLAN_CORE_PLANNER_LAYER_REMOVAL_H_
#define REPLAN_CORE_PLANNER_LAYER_REMOVAL_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/planner/live_map.h"
#include "core/planner/session_costs.h"

// What a session's costs would be without some layers. A name stands for both
// the shared and the private layer that have it. The shared layers are those of
// the map's newest revision, which may be later than the session's.
namespace replan {

struct BlockingLayer {
  std::string name;
  size_t page_count = 0;
  // Removing it may also close something.
  bool opens = false;
};

// The layers that block something, by name. Takes time in proportion to the
// number of layers.
std::vector<BlockingLayer> ListBlockingLayers(const LiveMap& map,
                                              const SessionCosts& costs);

// Whether ListBlockingLayers would list the name. Takes one look-up.
bool IsBlockingLayer(const LiveMap& map, const SessionCosts& costs,
                     const std::string& name);

// Increases whenever a blocked or open change is added or removed, in the
// session or in the map. Takes no lock.
uint64_t GetClosureVersion(const LiveMap& map, const SessionCosts& costs);

// Takes time in proportion to the pages of those layers.
SessionCosts::Variant BuildCostsWithoutLayers(
    const LiveMap& map, const SessionCosts& costs,
    std::span<const std::string> names);

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_LAYER_REMOVAL_H_

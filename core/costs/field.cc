#include "core/costs/field.h"

#include "core/costs/graph_field.h"
#include "core/costs/grid_field.h"

namespace replan {

std::unique_ptr<Field> MakeUnchangedField(const Map& map) {
  if (map.grid_spec() != nullptr) {
    return std::make_unique<GridField>(static_cast<const Grid&>(map));
  }
  return std::make_unique<GraphField>(static_cast<const Graph&>(map));
}

}  // namespace replan

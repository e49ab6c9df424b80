#include "server/viewer/position_encoder.h"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <variant>

#include "core/map/graph.h"
#include "server/viewer/map_encoding.h"

namespace replan::server {

PositionEncoder::PositionEncoder(std::shared_ptr<const Map> map)
    : map_(std::move(map)) {
  const GraphSpec* spec = map_->graph_spec();
  if (spec == nullptr) return;
  origin_nodes_.resize(std::max<size_t>(spec->levels.size(), 1));
  for (NodeId node = 0; node < spec->node_levels.size(); ++node) {
    origin_nodes_[spec->node_levels[node]] = node;
  }
}

std::optional<EncodedPosition> PositionEncoder::EncodeLocation(
    const Location& location) const {
  const auto* point = std::get_if<Point>(&location.place);
  if (point != nullptr && map_->graph_spec() != nullptr) {
    const auto level =
        static_cast<const Graph&>(*map_).FindLevel(location.level);
    if (!level.ok()) return std::nullopt;
    const NodeId node = origin_nodes_[level->value_or(0)];
    const Point origin = map_->GetNodePoint(node);
    return EncodedPosition{
        .place = static_cast<int32_t>(node),
        .offset = {point->x - origin.x, point->y - origin.y}};
  }
  const absl::StatusOr<ResolvedLocation> resolved = map_->Locate(location);
  if (!resolved.ok()) return std::nullopt;
  if (resolved->edge != kNoEdge) {
    return EncodedPosition{.place = static_cast<int32_t>(resolved->edge),
                           .fraction = static_cast<float>(resolved->fraction)};
  }
  return EncodedPosition{
      .place = static_cast<int32_t>(EncodeNode(*map_, resolved->nodes[0]))};
}

}  // namespace replan::server

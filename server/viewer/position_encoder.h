#ifndef REPLAN_SERVER_VIEWER_POSITION_ENCODER_H_
#define REPLAN_SERVER_VIEWER_POSITION_ENCODER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/map/map.h"

namespace replan::server {

// A location, as viewer.Position defines it.
struct EncodedPosition {
  int32_t place = -1;
  float fraction = -1;
  Point offset;
};

// Encodes locations on one layout. A point on a graph stays where it is,
// however far that is from a node. Thread-safe.
class PositionEncoder {
 public:
  explicit PositionEncoder(std::shared_ptr<const Map> map);

  const std::shared_ptr<const Map>& map() const { return map_; }
  // Unset if the layout lacks `location`.
  std::optional<EncodedPosition> EncodeLocation(const Location& location) const;

 private:
  const std::shared_ptr<const Map> map_;
  // Graphs: for each level, the node that offsets are measured from.
  std::vector<NodeId> origin_nodes_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_VIEWER_POSITION_ENCODER_H_

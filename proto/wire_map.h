#ifndef REPLAN_PROTO_WIRE_MAP_H_
#define REPLAN_PROTO_WIRE_MAP_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/formats/import_rules.h"
#include "core/map/map.h"
#include "replan/v1/maps.pb.h"

namespace replan::wire {

// As MakeMap(graph) in wire.h, which uses ImportRules::kCurrent.
absl::StatusOr<std::shared_ptr<const Map>> MakeMap(const v1::Graph& graph,
                                                   ImportRules rules);

}  // namespace replan::wire

#endif  // REPLAN_PROTO_WIRE_MAP_H_

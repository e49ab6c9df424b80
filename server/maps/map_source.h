#ifndef REPLAN_SERVER_MAPS_MAP_SOURCE_H_
#define REPLAN_SERVER_MAPS_MAP_SOURCE_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/formats/import.h"
#include "replan/v1/maps.pb.h"

namespace replan::server {

// Builds the map that `request` specifies, inline or as files.
absl::StatusOr<ImportedMap> BuildMap(const v1::CreateMapRequest& request);

// Serialize a request for the store, and rebuild its map from the result.
std::string EncodeSource(const v1::CreateMapRequest& request);
absl::StatusOr<ImportedMap> BuildStoredMap(const std::string& name,
                                           const std::string& source);

}  // namespace replan::server

#endif  // REPLAN_SERVER_MAPS_MAP_SOURCE_H_

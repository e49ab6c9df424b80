#ifndef REPLAN_SERVER_VIEWER_MAP_ENCODING_H_
#define REPLAN_SERVER_VIEWER_MAP_ENCODING_H_

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "core/map/map.h"
#include "proto/wire.h"
#include "server/viewer/viewer.pb.h"

// Packed encodings of numbers, locations, paths and coverage; see viewer.proto.
namespace replan::server {

template <typename Number>
void AppendPacked(Number number, std::string* bytes) {
  static_assert(sizeof(number) == 4 &&
                std::endian::native == std::endian::little);
  bytes->append(reinterpret_cast<const char*>(&number), sizeof(number));
}

uint32_t EncodeNode(const Map& map, NodeId node);
// For an entry in a record of expansions.
uint32_t EncodeExpansion(const Map& map, NodeId entry);
std::vector<uint32_t> EncodePath(const Map& map, const Path& path);
void AddCovers(const Map& map, const wire::Repeated<v1::Change>& changes,
               wire::Repeated<viewer::Cover>& covers);
// False if a change is invalid, so that applying it reports the cause.
bool AreAllAreasWithoutEdges(const Map& map,
                             const wire::Repeated<v1::Change>& changes);

}  // namespace replan::server

#endif  // REPLAN_SERVER_VIEWER_MAP_ENCODING_H_

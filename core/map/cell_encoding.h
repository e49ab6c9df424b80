#ifndef REPLAN_CORE_MAP_CELL_ENCODING_H_
#define REPLAN_CORE_MAP_CELL_ENCODING_H_

#include <array>
#include <cstdint>

#include "core/map/grid_spec.h"
#include "core/map/weight.h"

namespace replan {

// 0 for a byte that is invalid in `encoding`.
constexpr Weight DecodeCell(CellEncoding encoding, uint8_t byte) {
  constexpr uint8_t kUnknownByte = 255;
  if (encoding == CellEncoding::kCost) {
    return byte == 0 ? kWall : byte * kUnitWeight;
  }
  if (byte == kUnknownByte) return GetCostmapWeight(byte) | kClosedBit;
  if (encoding == CellEncoding::kOccupancy) {
    if (byte > 100) return 0;
    return byte >= 99 ? kWall : GetCostmapWeight(byte * 254 / 100);
  }
  return byte >= 253 ? kWall : GetCostmapWeight(byte);
}

// The weight of each byte.
constexpr std::array<Weight, 256> MakeCellWeightTable(CellEncoding encoding) {
  std::array<Weight, 256> weights{};
  for (uint32_t byte = 0; byte < weights.size(); ++byte) {
    weights[byte] = DecodeCell(encoding, static_cast<uint8_t>(byte));
  }
  return weights;
}

}  // namespace replan

#endif  // REPLAN_CORE_MAP_CELL_ENCODING_H_

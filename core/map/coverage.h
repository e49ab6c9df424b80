#ifndef REPLAN_CORE_MAP_COVERAGE_H_
#define REPLAN_CORE_MAP_COVERAGE_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/base/patch.h"

namespace replan {

inline bool HasSlot(const Patch& patch, uint32_t slot) {
  return (patch.words[slot / 64] >> (slot % 64) & 1) != 0;
}

// A closed interval of an edge. Its ends are fractions in fixed point, so that
// subtracting one interval from another leaves no rounding residue.
struct EdgeInterval {
  static constexpr uint32_t kEnd = 1U << 30;

  static EdgeInterval FromFractions(double from, double to) {
    const auto quantize = [](double fraction) {
      return static_cast<uint32_t>(
          std::lround(std::clamp(fraction, 0.0, 1.0) * kEnd));
    };
    return {quantize(std::min(from, to)), quantize(std::max(from, to))};
  }
  bool Overlaps(const EdgeInterval& other) const {
    return first <= other.last && other.first <= last;
  }
  auto operator<=>(const EdgeInterval&) const = default;

  uint32_t first = 0;
  uint32_t last = kEnd;
};

struct EdgePart {
  uint32_t edge = 0;
  EdgeInterval interval;
};

// The elements (cells, steps, edges or stations) that changes target. A change
// adds each element once.
struct Coverage {
  void Clear() {
    patches.clear();
    border_patches.clear();
    parts.clear();
  }

  std::vector<Patch> patches;
  // The cells that an area on kCellsLevel covers only partly.
  std::vector<Patch> border_patches;
  // Of the edges in `patches` that an area covers only partly, in order.
  std::vector<EdgePart> parts;
};

}  // namespace replan

#endif  // REPLAN_CORE_MAP_COVERAGE_H_

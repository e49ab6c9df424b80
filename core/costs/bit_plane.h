#ifndef REPLAN_CORE_COSTS_BIT_PLANE_H_
#define REPLAN_CORE_COSTS_BIT_PLANE_H_

#include <algorithm>
#include <cstdint>

#include "core/base/paged_array.h"

namespace replan {

// Two bits for each cell of a grid, 64 cells of a line per word, for scanning
// along rows or (in a second plane) along columns. Lines and positions count
// from the ring of walls around the map.
class BitPlane {
 public:
  struct Word {
    uint64_t open = 0;
    // Open, at the map's minimum cost, and not an endpoint of a changed step.
    uint64_t plain = 0;
    bool operator==(const Word&) const = default;
  };

  BitPlane(uint32_t lines, uint32_t length)
      : lines_((lines + kPageSize - 1) / kPageSize * kPageSize),
        words_(size_t{lines_} * (length / 64 + 1), Word{}) {}

  // The words of neighbouring lines are adjacent in memory.
  uint32_t GetIndex(uint32_t line, uint32_t position) const {
    return position / 64 * lines_ + line;
  }
  uint32_t stride() const { return lines_; }
  const Word& operator[](uint32_t index) const { return words_[index]; }

  // Tests the cells of `line` from position `a` to `b`, inclusive.
  bool AreAllPlain(uint32_t line, uint32_t a, uint32_t b) const {
    const auto [first, last] = std::minmax(a, b);
    for (uint32_t at = first; at <= last; at = (at | 63) + 1) {
      uint64_t mask = ~0ULL << (at % 64);
      if ((at | 63) > last) mask &= ~0ULL >> (63 - last % 64);
      if ((mask & ~words_[GetIndex(line, at)].plain) != 0) return false;
    }
    return true;
  }

  // Whether each word of the previous and the next line is at offset -1 and 1
  // in memory from the corresponding word of `line`.
  static bool IsInner(uint32_t line) { return (line + 1) % kPageSize > 1; }

  // The 16 words from `line`, a multiple of 16, that hold `position`.
  Word* MutableTile(uint32_t line, uint32_t position) {
    return &words_.Mutable(GetIndex(line, position));
  }
  void ShareTile(const BitPlane& other, uint32_t line, uint32_t position) {
    words_.ShareIfEqual(other.words_, GetPageIndex(GetIndex(line, position)));
  }
  size_t CountBytesNotSharedWith(const BitPlane& other) const {
    return words_.CountBytesNotSharedWith(other.words_);
  }

 private:
  uint32_t lines_;
  PagedArray<Word, 4> words_;
};

}  // namespace replan

#endif  // REPLAN_CORE_COSTS_BIT_PLANE_H_

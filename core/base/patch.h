#ifndef REPLAN_CORE_BASE_PATCH_H_
#define REPLAN_CORE_BASE_PATCH_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace replan {

// Cells, edges and nodes are numbered so that 256 neighbours make a page: the
// unit in which costs are stored, copied and compared.
inline constexpr uint32_t kPageBits = 8;
inline constexpr uint32_t kPageSize = 1 << kPageBits;

constexpr uint32_t GetPageIndex(uint32_t element) {
  return element >> kPageBits;
}
constexpr uint32_t GetSlotIndex(uint32_t element) {
  return element % kPageSize;
}

// A subset of the elements of one page.
struct Patch {
  static Patch FromPage(uint32_t page) {
    return {page, {~0ULL, ~0ULL, ~0ULL, ~0ULL}};
  }
  static Patch FromElement(uint32_t element) {
    Patch patch{GetPageIndex(element)};
    patch.Add(GetSlotIndex(element));
    return patch;
  }

  uint32_t GetElement(uint32_t slot) const { return page << kPageBits | slot; }
  void Add(uint32_t slot) { words[slot / 64] |= 1ULL << (slot % 64); }
  void Add(const Patch& other) {
    for (size_t i = 0; i < words.size(); ++i) words[i] |= other.words[i];
  }
  uint32_t size() const {
    uint32_t size = 0;
    for (const uint64_t word : words) size += std::popcount(word);
    return size;
  }
  bool empty() const {
    return (words[0] | words[1] | words[2] | words[3]) == 0;
  }

  template <typename Visit>
  void ForEachSlot(Visit visit) const {
    for (uint32_t word = 0; word < words.size(); ++word) {
      for (uint64_t bits = words[word]; bits != 0; bits &= bits - 1) {
        visit(word * 64 + static_cast<uint32_t>(std::countr_zero(bits)));
      }
    }
  }

  uint32_t page = 0;
  std::array<uint64_t, kPageSize / 64> words{};
};

// Cells or edges whose cost changed.
struct PageDelta {
  Patch patch;
  // Whether any of their costs decreased.
  bool decreased = false;
  // Grids: the cells are the ends of a directed step that changed.
  bool step = false;
};

using Delta = std::vector<PageDelta>;

}  // namespace replan

#endif  // REPLAN_CORE_BASE_PATCH_H_

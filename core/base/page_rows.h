#ifndef REPLAN_CORE_BASE_PAGE_ROWS_H_
#define REPLAN_CORE_BASE_PAGE_ROWS_H_

#include <array>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "core/base/patch.h"

// Processes a page 16 elements at a time, in loops that the compiler
// vectorises. The callbacks must be branch-free.
namespace replan {

inline constexpr uint32_t kRowSize = 16;

// Visits (first slot, bits) for each non-empty row of `patch`.
template <typename Visit>
[[gnu::always_inline]] inline void ForEachRow(const Patch& patch, Visit visit) {
  for (uint32_t word = 0; word < patch.words.size(); ++word) {
    uint32_t slot = word * 64;
    for (uint64_t bits = patch.words[word]; bits != 0; bits >>= kRowSize) {
      if ((bits & 0xFFFF) != 0)
        visit(slot, static_cast<uint32_t>(bits & 0xFFFF));
      slot += kRowSize;
    }
  }
}

inline void AddRow(Patch& patch, uint32_t slot, uint32_t bits) {
  patch.words[slot / 64] |= uint64_t{bits} << (slot % 64);
}

// Bit i is `test(i)`.
template <typename Test>
[[gnu::always_inline]] inline uint32_t ComputeRowBits(Test test) {
#ifdef __SSE2__
  alignas(16) std::array<int8_t, kRowSize> flags;
#pragma GCC unroll 1
  for (size_t i = 0; i < kRowSize; ++i) flags[i] = test(i) ? -1 : 0;
  __m128i lanes;
  std::memcpy(&lanes, flags.data(), sizeof lanes);
  return _mm_movemask_epi8(lanes);
#else
  uint32_t bits = 0;
  for (size_t i = 0; i < kRowSize; ++i) bits |= (test(i) ? 1U : 0U) << i;
  return bits;
#endif
}

// Sets row[i] to `value(i)` where bit i is set.
template <typename Value>
[[gnu::always_inline]] inline void SetRow(uint32_t* row, uint32_t bits,
                                          Value value) {
  static constexpr std::array<uint32_t, kRowSize> kBit = {
      1,   2,   4,    8,    16,   32,   64,    128,
      256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
#ifndef __clang__
#pragma GCC ivdep
#endif
#pragma GCC unroll 1
  for (size_t i = 0; i < kRowSize; ++i) {
    const uint32_t chosen = (bits & kBit[i]) != 0 ? ~0U : 0;
    row[i] = (value(i) & chosen) | (row[i] & ~chosen);
  }
}

// Splits a patch by the value that each element has in a page, and visits
// (part, value) for each.
template <typename Visit>
void ForEachValue(const std::array<uint32_t, kPageSize>& page, Patch patch,
                  Visit visit) {
  for (uint32_t word = 0; word < patch.words.size(); ++word) {
    while (patch.words[word] != 0) {
      const uint32_t value =
          page[word * 64 + std::countr_zero(patch.words[word])];
      Patch part{patch.page};
      ForEachRow(patch, [&](uint32_t slot, uint32_t bits) {
        const uint32_t* row = &page[slot];
        AddRow(part, slot, bits & ComputeRowBits([&](size_t i) {
                             return row[i] == value;
                           }));
      });
      for (uint32_t i = 0; i < patch.words.size(); ++i)
        patch.words[i] ^= part.words[i];
      visit(part, value);
    }
  }
}

}  // namespace replan

#endif  // REPLAN_CORE_BASE_PAGE_ROWS_H_

#ifndef REPLAN_CORE_BASE_PAGED_ARRAY_H_
#define REPLAN_CORE_BASE_PAGED_ARRAY_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/base/cow_ptr.h"
#include "core/base/patch.h"

namespace replan {

// A copy-on-write array of pages. Copying, writing and comparing two versions
// take negligible time for the pages that they share.
template <typename T, uint32_t kChunkBits = 7>
class PagedArray {
 public:
  using Page = std::array<T, kPageSize>;

  PagedArray() = default;
  PagedArray(size_t size, const T& fill) : PagedArray(size, MakePage(fill)) {}
  PagedArray(size_t size, const CowPtr<Page>& page) {
    Chunk chunk;
    chunk.fill(page);
    chunks_.assign((size >> (kPageBits + kChunkBits)) + 1,
                   CowPtr<Chunk>(chunk));
  }

  bool empty() const { return chunks_.empty(); }
  const T& operator[](uint32_t index) const {
    return page(GetPageIndex(index))[GetSlotIndex(index)];
  }
  const Page& page(uint32_t number) const { return *GetPagePointer(number); }

  Page& MutablePage(uint32_t number) {
    return MutablePagePointer(number).Mutable();
  }
  T& Mutable(uint32_t index) {
    return MutablePage(GetPageIndex(index))[GetSlotIndex(index)];
  }
  void SetPage(uint32_t number, CowPtr<Page> page) {
    MutablePagePointer(number) = std::move(page);
  }

  // Frees this array's copy of a page if `other` has the same values there.
  void ShareIfEqual(const PagedArray& other, uint32_t number) {
    if (!GetPagePointer(number).SharesWith(other.GetPagePointer(number)) &&
        page(number) == other.page(number)) {
      SetPage(number, other.GetPagePointer(number));
    }
  }

  // Visits the number of each page that is not shared with `other`, which
  // must have the same size.
  template <typename Visit>
  void ForEachUnsharedPage(const PagedArray& other, Visit visit) const {
    for (uint32_t chunk = 0; chunk < chunks_.size(); ++chunk) {
      if (chunks_[chunk].SharesWith(other.chunks_[chunk])) continue;
      const Chunk& own_pages = *chunks_[chunk];
      const Chunk& other_pages = *other.chunks_[chunk];
      for (uint32_t i = 0; i < kChunkSize; ++i) {
        if (!own_pages[i].SharesWith(other_pages[i]))
          visit(chunk << kChunkBits | i);
      }
    }
  }

  // An upper bound on the memory of the pages that `other` does not share. A
  // page that repeats its predecessor counts once.
  size_t CountBytesNotSharedWith(const PagedArray& other) const {
    size_t page_count = 0;
    const Page* previous = nullptr;
    ForEachUnsharedPage(other, [&](uint32_t number) {
      if (std::exchange(previous, &page(number)) != &page(number)) ++page_count;
    });
    return page_count * sizeof(Page);
  }

  // Adds to `delta` the elements that differ from `older`. A lower value sets
  // PageDelta::decreased.
  void Diff(const PagedArray& older, Delta& delta) const {
    ForEachUnsharedPage(older, [&](uint32_t number) {
      const Page& now = page(number);
      const Page& before = older.page(number);
      PageDelta page_delta{{number}};
      for (uint32_t slot = 0; slot < kPageSize; ++slot) {
        if (now[slot] == before[slot]) continue;
        page_delta.patch.Add(slot);
        page_delta.decreased |= now[slot] < before[slot];
      }
      if (!page_delta.patch.empty()) delta.push_back(page_delta);
    });
  }

  // Sets each element to the minimum of its value and that in `other`.
  void LowerTo(const PagedArray& other) {
    Delta delta;
    other.Diff(*this, delta);
    for (const PageDelta& page_delta : delta) {
      if (!page_delta.decreased) continue;
      Page& own_pages = MutablePage(page_delta.patch.page);
      const Page& other_pages = other.page(page_delta.patch.page);
      for (uint32_t slot = 0; slot < kPageSize; ++slot) {
        own_pages[slot] = std::min(own_pages[slot], other_pages[slot]);
      }
    }
  }

 private:
  static constexpr uint32_t kChunkSize = 1 << kChunkBits;
  using Chunk = std::array<CowPtr<Page>, kChunkSize>;

  static CowPtr<Page> MakePage(const T& fill) {
    Page page;
    page.fill(fill);
    return CowPtr<Page>(page);
  }

  const CowPtr<Page>& GetPagePointer(uint32_t number) const {
    return (*chunks_[number >> kChunkBits])[number % kChunkSize];
  }
  CowPtr<Page>& MutablePagePointer(uint32_t number) {
    return chunks_[number >> kChunkBits].Mutable()[number % kChunkSize];
  }

  std::vector<CowPtr<Chunk>> chunks_;
};

}  // namespace replan

#endif  // REPLAN_CORE_BASE_PAGED_ARRAY_H_

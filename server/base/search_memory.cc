#include "server/base/search_memory.h"

#include <malloc.h>

#include <algorithm>

#include "core/base/recycled.h"

namespace replan::server {

SearchMemory::SearchMemory(size_t cap) : MemoryBudget(cap) {
  RecycledBuffers::SetMaxBytes(cap / 16);
}

void SearchMemory::RecordSearchGrowth(size_t bytes) {
  constexpr size_t kMinGrowthBytes = size_t{8} << 20;
  const size_t growth = growth_since_trim_ += bytes;
  if (growth < std::max(cap() / 2, kMinGrowthBytes)) return;
  growth_since_trim_ = 0;
  malloc_trim(0);
}

void SearchMemory::TrimHeap() {
  // Trimming pauses the threads that allocate.
  constexpr size_t kMinFreedBytes = size_t{32} << 20;
  if (peak_bytes() < GetTotalBytes() + used() + kMinFreedBytes) return;
  ResetPeak();
  malloc_trim(0);
}

}  // namespace replan::server

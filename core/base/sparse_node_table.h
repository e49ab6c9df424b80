#ifndef REPLAN_CORE_BASE_SPARSE_NODE_TABLE_H_
#define REPLAN_CORE_BASE_SPARSE_NODE_TABLE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/base/cost.h"

namespace replan {

// As NodeTable, for searches that visit few, widely spaced nodes. At()
// invalidates references. Unlike a standard hash map it resets in O(1).
template <typename T>
class SparseNodeTable {
 public:
  void Reset(size_t /*node_limit*/) {
    // Consecutive searches tend to have similar sizes.
    const bool is_underused = remaining_capacity_ > (size_t{1} << bits_) / 4;
    InitializeTable(std::max(kMinBits + 1, bits_ + (is_underused ? 0 : 1)) - 1);
  }

  const T& Get(NodeId node) const {
    const Entry& entry = entries_[Probe(node)];
    return entry.stamp == stamp_ ? entry.value : kBlank;
  }

  [[gnu::always_inline]] T& At(NodeId node) {
    if (remaining_capacity_ == 0) [[unlikely]]
      Grow();
    Entry& entry = entries_[Probe(node)];
    if (entry.stamp != stamp_) {
      entry = {node, stamp_, T{}};
      --remaining_capacity_;
    }
    return entry.value;
  }

  size_t bytes() const {
    return (entries_.capacity() + rehash_buffer_.capacity()) * sizeof(Entry);
  }

 private:
  struct Entry {
    NodeId node = kNoNode;
    uint32_t stamp = 0;
    T value;
  };
  static constexpr uint32_t kMinBits = 10;
  static constexpr T kBlank{};

  size_t Probe(NodeId node) const {
    size_t index = (node * 0x9E3779B1U) >> (32 - bits_);
    while (entries_[index].stamp == stamp_ && entries_[index].node != node) {
      index = (index + 1) & ((size_t{1} << bits_) - 1);
    }
    return index;
  }

  // Starts an empty table in the first 2^bits entries.
  void InitializeTable(uint32_t bits) {
    if (++stamp_ == 0) {
      entries_.clear();
      stamp_ = 1;
    }
    bits_ = bits;
    const size_t size = size_t{1} << bits;
    if (entries_.size() < size) entries_.resize(size);
    remaining_capacity_ = size / 3;
  }

  [[gnu::noinline]] void Grow() {
    rehash_buffer_.clear();
    for (size_t i = 0; i < size_t{1} << bits_; ++i) {
      if (entries_[i].stamp == stamp_) rehash_buffer_.push_back(entries_[i]);
    }
    InitializeTable(bits_ + 2);
    for (const Entry& entry : rehash_buffer_) {
      entries_[Probe(entry.node)] = {entry.node, stamp_, entry.value};
    }
    remaining_capacity_ -= rehash_buffer_.size();
  }

  std::vector<Entry> entries_;
  std::vector<Entry> rehash_buffer_;
  uint32_t bits_ = 0;
  uint32_t stamp_ = 0;
  size_t remaining_capacity_ = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_BASE_SPARSE_NODE_TABLE_H_

#ifndef REPLAN_CORE_BASE_OPEN_LIST_H_
#define REPLAN_CORE_BASE_OPEN_LIST_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/cost.h"

namespace replan {

// A node's priority: by f, then by tie, compared as one integer.
class Key {
 public:
  Key() = default;
  Key(Cost f, uint32_t tie, NodeId node)
      : bits_(Wide{static_cast<uint64_t>(f) ^ kSign} << 64 |
              uint64_t{tie} << 32 | node) {}

  // The tie-breaker that orders a larger g first. Its top bit is always set, so
  // a tie below kMinDepthTie precedes all of these.
  static uint32_t MakeDepthTie(Cost g) {
    return ~std::bit_cast<uint32_t>(static_cast<float>(g));
  }
  static constexpr uint32_t kMinDepthTie = 1U << 31;

  Cost f() const { return static_cast<Cost>(rank() ^ kSign); }
  // Unsigned, and in the same order as f.
  uint64_t rank() const { return static_cast<uint64_t>(bits_ >> 64); }
  uint32_t tie() const { return static_cast<uint32_t>(bits_ >> 32); }
  NodeId node() const { return static_cast<NodeId>(bits_); }
  bool operator<(const Key& other) const { return bits_ < other.bits_; }

 private:
  __extension__ using Wide = unsigned __int128;
  static constexpr uint64_t kSign = 1ULL << 63;

  Wide bits_ = 0;
};

// The comparator that makes a standard heap a min-heap.
inline constexpr auto kGreaterKey = [](Key a, Key b) { return b < a; };

// A priority queue with no decrease-key: a search pushes a node again, and
// skips stale entries. Keys may be pushed in any order.
//
// Only the keys with f up to a limit are kept in order. With a good heuristic a
// new key is nearly always among the smallest few, so they form a sorted stack,
// and a heap stores the exceptions. The rest are in radix buckets, by the
// highest bit in which f differs from the limit, and are sorted only if the
// search reaches their f.
class OpenList {
 public:
  bool empty() const { return size_ == 0; }
  size_t size() const { return size_; }

  [[gnu::always_inline]] Key top() {
    if (!heap_.empty()) [[unlikely]] {
      if (stack_.empty() || heap_[0] < stack_.back()) TakeFromHeap();
    } else if (stack_.empty()) {
      RaiseLimit();
    }
    return stack_.back();
  }
  // Requires a preceding call to top().
  void Pop() {
    --stack_.last;
    --size_;
  }

  [[gnu::always_inline]] void Push(Key key) {
    ++size_;
    if (key.rank() > limit_) {
      PushToBucket(key);
    } else if (stack_.size() >= kMaxInsertionDepth &&
               *(stack_.last - kMaxInsertionDepth) < key) {
      PushOnHeap(key);
    } else {
      PushToStack(key);
    }
  }

  void Clear() {
    for (; occupied_ != 0; occupied_ &= occupied_ - 1) {
      buckets_[std::countr_zero(occupied_)].Clear();
    }
    stack_.Clear();
    heap_.clear();
    size_ = 0;
    limit_ = 0;
  }

  // Visits every entry's node, in no order.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const Key& key : stack_.keys()) visit(key.node());
    for (const Key& key : heap_) visit(key.node());
    for (uint64_t bits = occupied_; bits != 0; bits &= bits - 1) {
      for (const Key& key : buckets_[std::countr_zero(bits)].keys())
        visit(key.node());
    }
  }

  // An estimate.
  size_t bytes() const {
    return (stack_.store.size() + heap_.capacity() + 4 * peak_size_) *
           sizeof(Key);
  }

 private:
  // A bucket of at most this size is moved to the stack without splitting.
  static constexpr size_t kSmallBucketSize = 8;
  // The maximum depth of a sorted insertion into the stack.
  static constexpr size_t kMaxInsertionDepth = 16;

  // A vector whose push_back is always inlined.
  struct KeyVector {
    KeyVector() = default;
    KeyVector(const KeyVector&) = delete;
    KeyVector& operator=(const KeyVector&) = delete;

    bool empty() const { return last == store.data(); }
    size_t size() const { return last - store.data(); }
    std::span<const Key> keys() const { return {store.data(), last}; }
    Key back() const { return *(last - 1); }
    void Clear() { last = store.data(); }
    [[gnu::always_inline]] void Add(Key key) {
      if (last == store.data() + store.size()) [[unlikely]]
        Grow();
      *last++ = key;
    }
    [[gnu::noinline]] void Grow() {
      const size_t used = size();
      store.resize(2 * used + 16);
      last = store.data() + used;
    }

    std::vector<Key> store;
    // One past the last key.
    Key* last = nullptr;
  };

  [[gnu::always_inline]] void PushToBucket(Key key) {
    const int bucket = 63 - std::countl_zero(key.rank() ^ limit_);
    buckets_[bucket].Add(key);
    occupied_ |= 1ULL << bucket;
  }

  [[gnu::always_inline]] void PushToStack(Key key) {
    stack_.Add(key);
    Key* hole = stack_.last - 1;
    for (; hole != stack_.store.data() && *(hole - 1) < key; --hole)
      *hole = *(hole - 1);
    *hole = key;
  }

  [[gnu::noinline]] void PushOnHeap(Key key) {
    heap_.push_back(key);
    std::ranges::push_heap(heap_, kGreaterKey);
  }
  [[gnu::noinline]] void TakeFromHeap() {
    std::ranges::pop_heap(heap_, kGreaterKey);
    stack_.Add(heap_.back());
    heap_.pop_back();
  }

  // Raises the limit to a value in the lowest bucket, so that the keys of the
  // other buckets need not move.
  [[gnu::noinline]] void RaiseLimit() {
    peak_size_ = std::max(peak_size_, size_);
    KeyVector& bucket = buckets_[std::countr_zero(occupied_)];
    occupied_ &= occupied_ - 1;
    uint64_t min_rank = UINT64_MAX;
    uint64_t max_rank = 0;
    for (const Key& key : bucket.keys()) {
      min_rank = std::min(min_rank, key.rank());
      max_rank = std::max(max_rank, key.rank());
    }
    if (bucket.size() <= kSmallBucketSize) {
      limit_ = max_rank;
      for (const Key& key : bucket.keys()) PushToStack(key);
    } else {
      limit_ = min_rank;
      for (const Key& key : bucket.keys()) {
        if (key.rank() > limit_) {
          PushToBucket(key);
        } else {
          stack_.Add(key);
        }
      }
      std::sort(stack_.store.data(), stack_.last, kGreaterKey);
    }
    bucket.Clear();
  }

  size_t size_ = 0;
  size_t peak_size_ = 0;
  uint64_t limit_ = 0;
  uint64_t occupied_ = 0;
  // The minimum key is last.
  KeyVector stack_;
  std::vector<Key> heap_;
  std::array<KeyVector, 64> buckets_;
};

}  // namespace replan

#endif  // REPLAN_CORE_BASE_OPEN_LIST_H_

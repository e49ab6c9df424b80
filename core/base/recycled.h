#ifndef REPLAN_CORE_BASE_RECYCLED_H_
#define REPLAN_CORE_BASE_RECYCLED_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace replan {

// Counts the pooled memory of every Recycled type in the process.
class RecycledBuffers {
 public:
  static size_t GetBytes() { return total_bytes; }
  // Unlimited by default. It applies to buffers released from now on.
  static void SetMaxBytes(size_t bytes) { max_bytes = bytes; }

 private:
  template <typename T>
  friend class Recycled;

  static inline std::atomic<size_t> total_bytes = 0;
  static inline std::atomic<size_t> max_bytes = SIZE_MAX;
};

// Pooled working memory. A search reuses the memory of an earlier one, still
// mapped and mostly still cached, and must reset it. T has bytes().
template <typename T>
class Recycled {
 public:
  Recycled() = default;
  Recycled(const Recycled&) = delete;
  Recycled& operator=(const Recycled&) = delete;
  ~Recycled() { Release(); }

  T& Acquire() {
    if (item_ == nullptr) {
      const std::lock_guard lock(pool().mutex);
      if (pool().items.empty()) {
        item_ = std::make_unique<T>();
      } else {
        item_ = std::move(pool().items.back());
        pool().items.pop_back();
        RecycledBuffers::total_bytes -= item_->bytes();
      }
    }
    return *item_;
  }

  void Release() {
    std::unique_ptr<T> item = std::move(item_);
    if (item == nullptr) return;
    const size_t bytes = item->bytes();
    if (bytes > kMaxBytes ||
        RecycledBuffers::total_bytes + bytes > RecycledBuffers::max_bytes) {
      return;
    }
    const std::lock_guard lock(pool().mutex);
    if (pool().items.size() < kMaxItems) {
      pool().items.push_back(std::move(item));
      RecycledBuffers::total_bytes += bytes;
    }
  }

  bool held() const { return item_ != nullptr; }
  T* operator->() const { return item_.get(); }
  T& operator*() const { return *item_; }
  size_t bytes() const { return held() ? item_->bytes() : 0; }

 private:
  static constexpr size_t kMaxItems = 4;
  static constexpr size_t kMaxBytes = size_t{16} << 20;

  struct Pool {
    std::mutex mutex;
    std::vector<std::unique_ptr<T>> items;
  };
  static Pool& pool() {
    static auto* const pool = new Pool;
    return *pool;
  }

  std::unique_ptr<T> item_;
};

}  // namespace replan

#endif  // REPLAN_CORE_BASE_RECYCLED_H_

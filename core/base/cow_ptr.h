#ifndef REPLAN_CORE_BASE_COW_PTR_H_
#define REPLAN_CORE_BASE_COW_PTR_H_

#include <atomic>
#include <cstdint>
#include <utility>

namespace replan {

// Shares a value between copies until one of them writes. Copies may be used
// on different threads; std::shared_ptr::use_count does not order a write
// after another thread's last read, so the count is kept here.
template <typename T>
class CowPtr {
 public:
  CowPtr() = default;
  explicit CowPtr(const T& value) : box_(new Box{value}) {}
  CowPtr(const CowPtr& other) : box_(other.box_) {
    if (box_ != nullptr) box_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  CowPtr(CowPtr&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
  CowPtr& operator=(CowPtr other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  ~CowPtr() {
    if (box_ != nullptr &&
        box_->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) {
      delete box_;
    }
  }

  const T& operator*() const { return box_->value; }
  bool SharesWith(const CowPtr& other) const { return box_ == other.box_; }

  T& Mutable() {
    if (box_->owners.load(std::memory_order_acquire) != 1) [[unlikely]] {
      *this = CowPtr(box_->value);
    }
    return box_->value;
  }

 private:
  struct Box {
    T value;
    std::atomic<uint32_t> owners{1};
  };

  Box* box_ = nullptr;
};

}  // namespace replan

#endif  // REPLAN_CORE_BASE_COW_PTR_H_

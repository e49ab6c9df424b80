#ifndef REPLAN_CORE_HEURISTICS_LANDMARKS_H_
#define REPLAN_CORE_HEURISTICS_LANDMARKS_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/costs/field.h"
#include "core/heuristics/hierarchy.h"

namespace replan {

// Distances between every node and a few distant ones. By the triangle
// inequality, no path from a to b costs less than unit() times row(b)[i] -
// row(a)[i] for any i, on any field that is nowhere below floor().
//
// A grid's row has the distance from each landmark, and serves both directions.
// A graph's continues with the distance to each, negated. Each move is rounded
// down before it is summed, which keeps the estimate consistent.
class Landmarks {
 public:
  static constexpr int kCount = 8;
  // A difference above kMaxDistance involves kUnreachable: no path exists.
  static constexpr int32_t kMaxDistance = (1 << 28) - 1;
  static constexpr int32_t kUnreachable = 1 << 29;

  // Null if cancelled.
  static std::shared_ptr<Landmarks> Build(const Map& map,
                                          std::shared_ptr<const Field> floor,
                                          const std::atomic<bool>* cancel);
  // The size of the result without its floor, and what Build needs beside it.
  static size_t CountBytes(const Map& map);
  static size_t CountWorkspaceBytes(const Map& map);

  template <typename F>
  static constexpr int kWidth = F::kSymmetric ? kCount : 2 * kCount;

  template <typename F>
  const int32_t* row(NodeId node) const {
    return values_.get() + size_t{node} * kWidth<F>;
  }
  // Unique per instance; an address may be reused.
  uint64_t id() const { return id_; }
  Cost unit() const { return unit_; }
  const Field& floor() const { return *floor_; }
  const std::shared_ptr<const Field>& shared_floor() const { return floor_; }

  // A graph's floor gets a hierarchy later, as that takes longer. Set it once.
  const Hierarchy* hierarchy() const { return published_; }
  void SetHierarchy(std::unique_ptr<const Hierarchy> hierarchy) {
    hierarchy_ = std::move(hierarchy);
    published_ = hierarchy_.get();
  }

 private:
  struct Free {
    void operator()(int32_t* values) const;
  };

  template <typename F>
  bool Fill(const F& field, const std::atomic<bool>* cancel);

  std::shared_ptr<const Field> floor_;
  uint64_t id_ = 0;
  Cost unit_ = 1;
  std::unique_ptr<int32_t, Free> values_;
  std::unique_ptr<const Hierarchy> hierarchy_;
  std::atomic<const Hierarchy*> published_ = nullptr;
};

}  // namespace replan

#endif  // REPLAN_CORE_HEURISTICS_LANDMARKS_H_

#ifndef REPLAN_CORE_KERNELS_REJOINING_SEARCH_H_
#define REPLAN_CORE_KERNELS_REJOINING_SEARCH_H_

#include <algorithm>

#include "core/base/sparse_node_table.h"
#include "core/kernels/forward_search.h"
#include "core/kernels/search_space.h"

namespace replan {

// An optimal forward search that goes no further from a node where it meets the
// query's tail, since the remaining path is known. Derived supplies Rank(node,
// g), ExpandTop() and BuildPathTo(node).
template <typename Derived, SearchSpace F>
class RejoiningSearch
    : public ForwardSearch<Derived, F, SparseNodeTable<Label>> {
  using Base = ForwardSearch<Derived, F, SparseNodeTable<Label>>;

 public:
  using Base::Base;

  void Expand() {
    const NodeId node = this->tree().top().node();
    if (const Cost tail_cost = tail_costs_->Get(node); tail_cost == 0)
        [[likely]] {
      static_cast<Derived*>(this)->ExpandTop();
    } else {
      const Cost g = this->tree().Close().g;
      this->tree().Relax(tail_.end(), g + tail_cost, node, this->rank(),
                         kByTail);
    }
  }

  Path path() final {
    const auto& derived = static_cast<const Derived&>(*this);
    const Label& last = this->tree().label(this->goal());
    if (last.arrival != kByTail) return derived.BuildPathTo(this->goal());
    Path path = derived.BuildPathTo(last.parent);
    auto run = std::ranges::find(tail_.runs, last.parent, &replan::Run::from);
    F::Append(path, *run);
    path.runs.insert(path.runs.end(), ++run, tail_.runs.end());
    return path;
  }
  Cost ProveBound() final { return this->tree().label(this->goal()).g; }

  void ReleaseMemory() final {
    Base::ReleaseMemory();
    tail_costs_.Release();
    tail_ = {};
  }
  size_t bytes() const override { return Base::bytes() + tail_costs_.bytes(); }

 protected:
  void OnQueryChanged(const typename Base::QueryDiff& query_diff) override {
    Base::OnQueryChanged(query_diff);
    tail_costs_.Acquire().Reset(0);
    tail_ = query_diff.tail != nullptr ? std::move(*query_diff.tail) : Path();
    Cost tail_cost = tail_.cost();
    for (const replan::Run& run : tail_.runs) {
      tail_costs_->At(run.from) = tail_cost;
      tail_cost -= run.cost;
    }
  }

 private:
  static constexpr uint32_t kByTail = 15;

  Path tail_;
  // What the tail costs from each of its corners; 0 elsewhere.
  Recycled<SparseNodeTable<Cost>> tail_costs_;
};

}  // namespace replan

#endif  // REPLAN_CORE_KERNELS_REJOINING_SEARCH_H_

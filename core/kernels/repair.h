#ifndef REPLAN_CORE_KERNELS_REPAIR_H_
#define REPLAN_CORE_KERNELS_REPAIR_H_

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/base/node_table.h"
#include "core/base/open_list.h"
#include "core/heuristics/estimator.h"
#include "core/kernels/search_space.h"

namespace replan {

// The g/rhs repair of LPA*, D* Lite and Anytime D*: distances from some
// sources, kept correct under changes as far as is needed to reach a target.
//
// A node's rhs is the minimum of g + arc cost over its predecessors. Each node
// whose two differ has an entry in the queue at or below its key, or else was
// expanded in this pass (anytime only) and waits in `inconsistent_`.
//
// Keys at equal f put the underconsistent first, and then the larger g. So the
// search may stop with ties still queued: none of them can improve the path,
// and no node on it can be underconsistent.
template <SearchSpace F, Direction kDirection, bool kAnytime>
class Repair {
 public:
  // The estimator must be configured for the targets, which are sorted. Follow
  // it with Restart, Rekey or Shift if the estimator has changed.
  void Attach(const F& field, const Estimator<F>& estimate,
              std::span<const NodeId> targets) {
    field_ = &field;
    estimate_ = &estimate;
    targets_ = targets;
  }

  // Anytime only. Follow it with Restart or Rekey.
  void SetEpsilon(double epsilon) { epsilon_ = epsilon; }

  void Restart(std::span<const NodeId> sources) {
    states_.Reset(field_->map().node_limit());
    open_.Clear();
    changes_.clear();
    inconsistent_.clear();
    for (const NodeId source : sources) {
      states_.At(source).rhs = 0;
      inconsistent_.push_back(source);
    }
    Rekey();
  }

  void ApplyCostDelta(const Delta& changes) {
    changes_.insert(changes_.end(), changes.begin(), changes.end());
  }

  // D* Lite's k_m: no estimate has fallen by more than this.
  void Shift(Cost by) {
    shift_ += by;
    if (shift_ > kMaxCost / 4) Rekey();
  }

  // Begins a pass, with every inconsistent node queued at its present key.
  void Rekey() {
    if constexpr (kAnytime) expanded_.Reset(field_->map().node_limit());
    open_.ForEach([&](NodeId node) { inconsistent_.push_back(node); });
    std::vector<NodeId> nodes = std::move(inconsistent_);
    inconsistent_.clear();
    Requeue(nodes);
  }

  // Returns false if the budget ran out first.
  bool Run(Budget& budget) {
    // Stale entries may accumulate at keys that the search never reaches.
    if (!kAnytime && open_.size() > 4 * rekeyed_size_ + 4096) Rekey();
    for (size_t taken = 1; !changes_.empty(); ++taken) {
      ApplyPageDelta(changes_.back());
      changes_.pop_back();
      if (taken % 8 == 0 && budget.IsDeadlineReached()) return false;
    }
    FindNearestTarget();
    while (!open_.empty()) {
      const Key top = open_.top();
      if (!(top < termination_key_)) break;
      const NodeId node = top.node();
      State& state = states_.At(node);
      if (state.g == state.rhs || IsExpanded(node)) {
        open_.Pop();
        continue;
      }
      if (const Key key = CalculateKey(node, state); top < key) {
        open_.Pop();
        open_.Push(key);
        continue;
      }
      if (!budget.Spend(node)) return false;
      open_.Pop();
      if (state.g > state.rhs) {
        Lower(node, state);
        if (IsTarget(node)) FindNearestTarget();
      } else {
        Raise(node, budget);
      }
    }
    return true;
  }

  // Of the nearest target, once Run is done; kInfinite if none can be reached.
  Cost cost() const { return states_.Get(nearest_).g; }

  // Between the nearest target and a source, in the direction of travel.
  Path Trace() const {
    std::vector<NodeId> nodes = {nearest_};
    while (states_.Get(nodes.back()).rhs != 0) {
      nodes.push_back(FindBestNeighbour(nodes.back()).second);
      field_->ExtendStraight(states_, nodes);
    }
    if (kDirection == Direction::kForward) std::ranges::reverse(nodes);
    return field_->BuildPath(nodes);
  }

  // No path through an inconsistent node costs less.
  Cost GetMinInconsistentCost() const {
    Cost minimum = kInfinite;
    const auto consider = [&](NodeId node) {
      const State& state = states_.Get(node);
      if (state.g == state.rhs) return;
      minimum =
          std::min(minimum, std::min(state.g, state.rhs) + (*estimate_)(node));
    };
    open_.ForEach(consider);
    std::ranges::for_each(inconsistent_, consider);
    return minimum;
  }

  size_t bytes() const {
    return states_.bytes() + expanded_.bytes() + open_.bytes() +
           changes_.capacity() * sizeof(PageDelta);
  }

 private:
  struct State {
    Cost g = kInfinite;
    // 0 only at a source.
    Cost rhs = kInfinite;
  };

  bool IsExpanded(NodeId node) const { return kAnytime && expanded_.Get(node); }

  [[gnu::always_inline]] Key CalculateKey(NodeId node,
                                          const State& state) const {
    const Cost h = (*estimate_)(node);
    // An underconsistent key is never inflated, or a stale g could outlast the
    // pass and end up on the path.
    if (state.g < state.rhs) {
      return Key(state.g + h + shift_, ~Key::MakeDepthTie(state.g), node);
    }
    return Key(state.rhs + (kAnytime ? Inflate(h, epsilon_) : h) + shift_,
               Key::MakeDepthTie(state.rhs), node);
  }

  [[gnu::always_inline]] void Enqueue(NodeId node, const State& state) {
    if (state.g == state.rhs) return;
    if (IsExpanded(node)) {
      inconsistent_.push_back(node);
    } else {
      open_.Push(CalculateKey(node, state));
    }
  }

  void Requeue(std::vector<NodeId>& nodes) {
    std::erase_if(nodes, [&](NodeId node) {
      return states_.Get(node).g == states_.Get(node).rhs;
    });
    std::ranges::sort(nodes);
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    open_.Clear();
    shift_ = reached_f_ = 0;
    for (const NodeId node : nodes) Enqueue(node, states_.Get(node));
    rekeyed_size_ = nodes.size();
  }

  void FindNearestTarget() {
    nearest_ = std::ranges::min(
        targets_, {}, [&](NodeId node) { return states_.Get(node).g; });
    if (cost() < kInfinite) reached_f_ = cost() + shift_;
    termination_key_ = Key(cost() < kInfinite ? cost() + shift_ : INT64_MAX,
                           Key::kMinDepthTie, 0);
  }

  [[gnu::always_inline]] std::pair<Cost, NodeId> FindBestNeighbour(
      NodeId node) const {
    return field_->template FindBestArc<Reverse(kDirection)>(node, states_);
  }

  // Recomputes a node's rhs from all of its neighbours. Returns whether that
  // lowered its key, or gave it one.
  bool UpdateRhs(NodeId node) {
    const State before = states_.Get(node);
    if (before.rhs == 0) return false;
    const Cost rhs = FindBestNeighbour(node).first;
    if (rhs == before.rhs) return false;
    states_.At(node).rhs = rhs;
    // An underconsistent node's key does not depend on its rhs, and an
    // overconsistent one's old entry suffices if its key has only risen.
    if (before.g < rhs) return before.g >= before.rhs;
    return before.g > rhs && (before.g <= before.rhs || rhs < before.rhs);
  }

  void ApplyPageDelta(const PageDelta& page_delta) {
    field_->ForEachEnd(
        page_delta, [&](NodeId node) { return states_.IsPageAllocated(node); },
        [&](NodeId node) {
          if (UpdateRhs(node)) Enqueue(node, states_.Get(node));
        });
  }

  [[gnu::flatten]] void Lower(NodeId node, State& state) {
    const Cost g = state.g = state.rhs;
    if constexpr (kAnytime) expanded_.At(node) = true;
    field_->template ForEachArcIf<kDirection>(
        node, states_,
        [g](const State& next, Cost cost) { return g + cost < next.rhs; },
        [&](NodeId next, Cost cost) {
          State& other = states_.At(next);
          other.rhs = g + cost;
          estimate_->PrefetchBeyond(node, next);
          if (other.g > other.rhs) Enqueue(next, other);
        });
  }

  // Propagates a cost increase as far as keys that the search is sure to reach.
  // Their order does not matter, so they bypass the queue, and each raised node
  // is queued once at the end instead of at every change of its rhs.
  [[gnu::flatten]] void Raise(NodeId first, Budget& budget) {
    raised_.assign(1, first);
    for (size_t i = 0; i < raised_.size(); ++i) {
      const NodeId node = raised_[i];
      State& state = states_.At(node);
      if (state.g >= state.rhs || (i > 0 && !budget.Spend(node))) continue;
      const Cost g = std::exchange(state.g, kInfinite);
      field_->template ForEachArcIf<kDirection>(
          node, states_,
          [g](const State& next, Cost cost) { return next.rhs == g + cost; },
          [&](NodeId next, Cost /*cost*/) {
            if (!UpdateRhs(next)) return;
            const State& other = states_.Get(next);
            if (!kAnytime && CalculateKey(next, other).f() <= reached_f_) {
              raised_.push_back(next);
            } else {
              Enqueue(next, other);
            }
          });
    }
    for (const NodeId node : raised_) Enqueue(node, states_.Get(node));
    if (std::ranges::any_of(raised_,
                            [&](NodeId node) { return IsTarget(node); })) {
      FindNearestTarget();
    }
  }

  bool IsTarget(NodeId node) const { return ContainsNode(targets_, node); }

  const F* field_ = nullptr;
  const Estimator<F>* estimate_ = nullptr;
  std::span<const NodeId> targets_;

  NodeTable<State> states_;
  NodeTable<bool> expanded_;
  OpenList open_;
  std::vector<NodeId> inconsistent_;
  std::vector<NodeId> raised_;
  // Not yet applied.
  Delta changes_;
  size_t rekeyed_size_ = 0;
  double epsilon_ = 1;
  Cost shift_ = 0;
  NodeId nearest_ = kNoNode;
  // Keys from here up cannot improve on the nearest target.
  Key termination_key_;
  // The last finite f of `termination_key_`: cost increases only make the
  // search go further.
  Cost reached_f_ = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_KERNELS_REPAIR_H_

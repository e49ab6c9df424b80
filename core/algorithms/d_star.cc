#include "core/algorithms/algorithms.h"
#include "core/base/node_table.h"
#include "core/base/open_list.h"
#include "core/costs/graph_field.h"
#include "core/costs/grid_field.h"

namespace replan {
namespace {

// The original D* (Stentz, 1994), with no heuristic. Each node has its cost h
// to the goal through `next`, and k, the least h since it was last opened. An
// open node with k < h is raising: it propagates a cost increase.
template <SearchSpace F>
class DStar final : public SearchBase<F> {
 public:
  using SearchBase<F>::SearchBase;

  SearchResult Run(Budget& budget) override {
    for (size_t taken = 1; !changes_.empty(); ++taken) {
      this->field().ForEachEnd(
          changes_.back(),
          [&](NodeId node) { return states_.IsPageAllocated(node); },
          [&](NodeId node) {
            const State& state = states_.Get(node);
            if (state.tag == Tag::kClosed) Insert(node, state.h);
          });
      changes_.pop_back();
      if (taken % 8 == 0 && budget.IsDeadlineReached())
        return SearchResult::kInProgress;
    }
    while (!open_.empty()) {
      const Key top = open_.top();
      const State& state = states_.Get(top.node());
      if (state.tag != Tag::kOpen || state.k != top.f()) {
        open_.Pop();
        continue;
      }
      if (top.f() >= states_.Get(this->start()).h) break;
      if (!budget.Spend(top.node())) return SearchResult::kInProgress;
      open_.Pop();
      Process(top.node());
    }
    return ProveBound() < kInfinite ? SearchResult::kPath
                                    : SearchResult::kNoPath;
  }

  Path path() override {
    std::vector<NodeId> nodes;
    for (NodeId at = this->start(); at != kNoNode; at = states_.Get(at).next) {
      nodes.push_back(at);
    }
    return this->BuildPath(nodes);
  }
  Cost ProveBound() override { return states_.Get(this->start()).h; }

  size_t bytes() const override { return states_.bytes() + open_.bytes(); }
  Direction direction() const override { return Direction::kBackward; }

 private:
  enum class Tag : uint8_t { kNew, kOpen, kClosed };
  struct State {
    Cost h = kInfinite;
    Cost k = kInfinite;
    NodeId next = kNoNode;
    Tag tag = Tag::kNew;
  };

  void OnQueryChanged(
      const typename SearchBase<F>::QueryDiff& query_diff) override {
    if (query_diff.changes != nullptr && !query_diff.goals_moved) {
      changes_.insert(changes_.end(), query_diff.changes->begin(),
                      query_diff.changes->end());
      return;
    }
    states_.Reset(this->field().map().node_limit());
    open_.Clear();
    changes_.clear();
    for (const NodeId goal : this->goals()) Insert(goal, 0);
  }

  void Insert(NodeId node, Cost h) {
    State& state = states_.At(node);
    const bool open = state.tag == Tag::kOpen;
    const Cost k = std::min(open ? state.k : state.h, h);
    if (!open || k != state.k) open_.Push(Key(k, 0, node));
    state = {h, k, state.next, Tag::kOpen};
  }

  // Visits (Y, h(X) + c(Y, X)) for each Y next to X, closed moves included.
  template <typename Visit>
  void ForEachPredecessor(NodeId x, Visit visit) {
    const Cost h = states_.Get(x).h;
    this->field().template ForEachNeighbour<Direction::kBackward>(
        x, [&](NodeId y) {
          if (y != x)
            visit(y, AddCosts(h, this->field().GetMoveRun(y, x).cost));
        });
  }

  void Process(NodeId x) {
    State& state = states_.At(x);
    const Cost k_old = state.k;
    state.tag = Tag::kClosed;
    if (k_old < state.h) {
      // A neighbour that is known to be optimal may avoid the increase.
      this->field().template ForEachArc<Direction::kForward>(
          x, [&](NodeId y, Cost cost) {
            const Cost h = states_.Get(y).h;
            if (h <= k_old && h + cost < state.h) {
              state.next = y;
              state.h = h + cost;
            }
          });
    }
    const bool lowering = k_old == state.h;
    ForEachPredecessor(x, [&](NodeId y, Cost through) {
      const State& other = states_.Get(y);
      const bool follows = other.next == x;
      if (follows ? other.h == through : other.h <= through) return;
      if (lowering || follows || other.tag == Tag::kNew) {
        Insert(y, through);
        states_.At(y).next = x;
      } else {
        // X may improve Y, but only once X itself is optimal.
        Insert(x, state.h);
      }
    });
    if (lowering) return;
    // Neighbours that may improve X are processed once they are optimal.
    this->field().template ForEachArc<Direction::kForward>(
        x, [&](NodeId y, Cost cost) {
          const State& other = states_.Get(y);
          if (other.next != x && other.tag == Tag::kClosed && other.h > k_old &&
              other.h + cost < state.h) {
            Insert(y, other.h);
          }
        });
  }

  NodeTable<State> states_;
  OpenList open_;
  Delta changes_;
};

}  // namespace

template <typename F>
std::unique_ptr<Search> MakeDStar(const PlanOptions& options) {
  return std::make_unique<DStar<F>>(options);
}

template std::unique_ptr<Search> MakeDStar<GridField>(const PlanOptions&);
template std::unique_ptr<Search> MakeDStar<GraphField>(const PlanOptions&);

}  // namespace replan

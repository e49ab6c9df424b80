#ifndef REPLAN_CORE_KERNELS_BEST_FIRST_H_
#define REPLAN_CORE_KERNELS_BEST_FIRST_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/node_table.h"
#include "core/base/open_list.h"
#include "core/kernels/search_space.h"

namespace replan {

struct Label {
  Cost g = kInfinite;
  NodeId parent = kNoNode;
  // The last pass that expanded the node.
  uint32_t pass : 27 = 0;
  // Reached more cheaply since.
  uint32_t inconsistent : 1 = 0;
  // For the algorithm's own use.
  uint32_t arrival : 4 = 0;
};

// Best-first search, one step at a time. The algorithm supplies the successors
// and `rank(node, g)`, the f by which they are ordered. No node is expanded
// twice in a pass.
template <typename Table = NodeTable<Label>>
class BestFirst {
 public:
  void Reset(size_t node_limit) {
    labels_.Reset(node_limit);
    open_.Clear();
    inconsistent_.clear();
    pass_ = 1;
  }

  const Label& label(NodeId node) const { return labels_.Get(node); }
  bool closed(NodeId node) const { return label(node).pass == pass_; }

  // Returns whether `g` is the node's least cost so far.
  template <typename Rank>
  [[gnu::always_inline]] bool Relax(NodeId node, Cost g, NodeId parent,
                                    const Rank& rank, uint32_t arrival = 0) {
    Label& label = labels_.At(node);
    if (g >= label.g) return false;
    label.g = g;
    label.parent = parent;
    label.arrival = arrival;
    if (label.pass != pass_) [[likely]] {
      open_.Push(Key(rank(node, g), Key::MakeDepthTie(g), node));
    } else if (label.inconsistent == 0) {
      label.inconsistent = 1;
      inconsistent_.push_back(node);
    }
    return true;
  }

  // Returns whether any node is open. Call it before top or Close.
  bool HasOpen() {
    while (!open_.empty()) {
      if (!closed(open_.top().node())) return true;
      open_.Pop();
    }
    return false;
  }
  Key top() { return open_.top(); }
  const Label& Close() {
    Label& label = labels_.At(open_.top().node());
    open_.Pop();
    label.pass = pass_;
    return label;
  }

  // Closes the top node and relaxes its arcs.
  template <Direction kDirection, SearchSpace F, typename Rank>
  [[gnu::always_inline]] void Expand(const F& field, const Rank& rank) {
    const NodeId node = top().node();
    const Cost g = Close().g;
    field.template ForEachArcIf<kDirection>(
        node, labels_,
        [g](const Label& next, Cost cost) { return g + cost < next.g; },
        [&](NodeId next, Cost cost) { Relax(next, g + cost, node, rank); });
  }

  // Ends the pass, and visits (node, g) once for each node whose arcs have not
  // been relaxed with its present g. Reopen puts one in the next pass.
  template <typename Visit>
  void EndPass(Visit visit) {
    open_.ForEach([&](NodeId node) {
      if (closed(node)) return;
      labels_.At(node).pass = pass_;
      inconsistent_.push_back(node);
    });
    open_.Clear();
    ++pass_;
    for (const NodeId node : inconsistent_) {
      labels_.At(node).inconsistent = 0;
      visit(node, label(node).g);
    }
    inconsistent_.clear();
  }
  void Reopen(NodeId node, Cost g, Cost f) {
    open_.Push(Key(f, Key::MakeDepthTie(g), node));
  }

  // From a node along its parents to where the search began.
  std::vector<NodeId> GetPathToRoot(NodeId node) const {
    std::vector<NodeId> nodes;
    for (; node != kNoNode; node = label(node).parent) nodes.push_back(node);
    return nodes;
  }
  // The same, in reverse order.
  std::vector<NodeId> GetPathFromRoot(NodeId node) const {
    std::vector<NodeId> nodes = GetPathToRoot(node);
    std::ranges::reverse(nodes);
    return nodes;
  }

  size_t bytes() const {
    return labels_.bytes() + open_.bytes() +
           inconsistent_.capacity() * sizeof(NodeId);
  }

 private:
  Table labels_;
  OpenList open_;
  std::vector<NodeId> inconsistent_;
  uint32_t pass_ = 1;
};

}  // namespace replan

#endif  // REPLAN_CORE_KERNELS_BEST_FIRST_H_

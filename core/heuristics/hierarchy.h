#ifndef REPLAN_CORE_HEURISTICS_HIERARCHY_H_
#define REPLAN_CORE_HEURISTICS_HIERARCHY_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/base/cost.h"

namespace replan {

class GraphField;

// A contraction hierarchy (Geisberger et al.) of a graph: a cheapest path
// between any two nodes goes only up and then only down, by shortcuts that cost
// exactly what they stand for. Nodes that would need too many shortcuts stay at
// the top, and the arcs among them count as going down.
class Hierarchy {
 public:
  struct Arc {
    Cost cost;
    NodeId node;
  };
  // No upward path has more arcs.
  static constexpr uint32_t kMaxLevels = 512;

  // Null if the graph is huge or has too little structure to benefit, or once
  // `stop` returns true. Takes time in proportion to the graph, at most. `stop`
  // gets the peak memory that the build needs so far, the result included, and
  // is first called before anything is allocated.
  static std::unique_ptr<const Hierarchy> Build(
      const GraphField& field, const std::function<bool(size_t)>& stop);

  size_t bytes() const { return up_.bytes() + down_.bytes(); }

  // The arcs up from a node, and those down to it, each with its other end.
  std::span<const Arc> GetUpwardArcs(NodeId node) const {
    return up_.GetArcs(node);
  }
  std::span<const Arc> GetDownwardArcs(NodeId node) const {
    return down_.GetArcs(node);
  }

 private:
  struct Adjacency {
    std::span<const Arc> GetArcs(NodeId node) const {
      return {arcs.data() + first[node], arcs.data() + first[node + 1]};
    }
    size_t bytes() const {
      return first.capacity() * sizeof(size_t) + arcs.capacity() * sizeof(Arc);
    }
    std::vector<size_t> first = {0};
    std::vector<Arc> arcs;
  };

  Adjacency up_;
  Adjacency down_;
};

}  // namespace replan

#endif  // REPLAN_CORE_HEURISTICS_HIERARCHY_H_

#ifndef REPLAN_CORE_HEURISTICS_POTENTIALS_H_
#define REPLAN_CORE_HEURISTICS_POTENTIALS_H_

#include <algorithm>
#include <cstddef>
#include <span>

#include "core/base/open_list.h"
#include "core/base/sparse_node_table.h"
#include "core/heuristics/hierarchy.h"

namespace replan {

// The exact cost from any node to the nearest of some goals, on the costs that
// a hierarchy was built for. Each is computed on first use (Strasser and
// Zeitz's CH-Potentials).
class Potentials {
 public:
  // The hierarchy must outlive their use.
  void SetTargets(const Hierarchy& hierarchy, std::span<const NodeId> goals) {
    hierarchy_ = &hierarchy;
    potentials_.Reset(0);
    OpenList open;
    const auto relax = [&](NodeId node, Cost cost) {
      Potential& potential = potentials_.At(node);
      if (cost >= potential.cost) return;
      potential.cost = cost;
      open.Push(Key(cost, 0, node));
    };
    for (const NodeId goal : goals) relax(goal, 0);
    while (!open.empty()) {
      const Key top = open.top();
      open.Pop();
      if (top.f() > potentials_.Get(top.node()).cost) continue;
      for (const Hierarchy::Arc& arc : hierarchy.GetDownwardArcs(top.node())) {
        relax(arc.node, top.f() + arc.cost);
      }
    }
  }

  // kInfinite if there is no path.
  Cost operator()(NodeId node) {
    const Potential& potential = potentials_.Get(node);
    return potential.exact ? potential.cost
                           : ComputePotential(node, potential.cost);
  }

  size_t bytes() const { return potentials_.bytes(); }

 private:
  struct Potential {
    // Until it is exact, the least cost over downward arcs only.
    Cost cost = kInfinite;
    bool exact = false;
  };

  // Recurses no deeper than Hierarchy::kMaxLevels.
  Cost ComputePotential(NodeId node, Cost cost) {
    for (const Hierarchy::Arc& arc : hierarchy_->GetUpwardArcs(node)) {
      cost = std::min(cost, arc.cost + (*this)(arc.node));
    }
    potentials_.At(node) = {cost, true};
    return cost;
  }

  const Hierarchy* hierarchy_ = nullptr;
  SparseNodeTable<Potential> potentials_;
};

}  // namespace replan

#endif  // REPLAN_CORE_HEURISTICS_POTENTIALS_H_

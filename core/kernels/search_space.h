#ifndef REPLAN_CORE_KERNELS_SEARCH_SPACE_H_
#define REPLAN_CORE_KERNELS_SEARCH_SPACE_H_

#include <concepts>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "core/costs/graph_field.h"
#include "core/costs/grid_field.h"

namespace replan {

// Stands for a kernel's per-state table in SearchSpace. A real table stores the
// entries of one page contiguously, and has `g` and `rhs` where they are read.
struct StateTableArchetype {
  struct Entry {
    Cost g;
    Cost rhs;
  };
  const Entry& Get(NodeId state) const;
};

// Arc iteration: over a state's outgoing arcs for kForward, and its incoming
// arcs for kBackward. Both directions must give an arc the same cost, at
// least 1.
template <typename F, Direction kDirection>
concept HasArcs =
    requires(const F& field, NodeId state, const StateTableArchetype& table,
             void (*visit_state)(NodeId), void (*visit_arc)(NodeId, Cost),
             bool (*predicate)(const StateTableArchetype::Entry&, Cost)) {
  // Visits (neighbour, cost) for each open arc.
  field.template ForEachArc<kDirection>(state, visit_arc);
  // The same, only where predicate(table.Get(neighbour), cost) is true. It may
  // call `predicate` for closed arcs too, and before any visit.
  field.template ForEachArcIf<kDirection>(state, table, predicate, visit_arc);
  // The minimum of cost + table.Get(neighbour).g over the open arcs, and that
  // neighbour; {kInfinite, kNoNode} if no sum is below kInfinite.
  {
    field.template FindBestArc<kDirection>(state, table)
    } -> std::same_as<std::pair<Cost, NodeId>>;
  // Visits the neighbour of each arc, open or closed.
  field.template ForEachNeighbour<kDirection>(state, visit_state);
};

// What BestFirst, Repair and the generic algorithms require of a field. A state
// is a NodeId. An algorithm that uses Estimator<F> also needs a specialization
// of Metric<F>.
template <typename F>
concept SearchSpace = std::derived_from<F, Field> &&
    HasArcs<F, Direction::kForward> && HasArcs<F, Direction::kBackward> &&
    requires(const F& field, NodeId state, const PageDelta& page_delta,
             bool (*is_page_allocated)(NodeId), void (*visit_state)(NodeId),
             const StateTableArchetype& table, std::vector<NodeId>& states,
             Path& path, const Run& run) {
  // State count: every state is below node_limit(), which never changes.
  { field.map().node_limit() } -> std::convertible_to<size_t>;
  // False for a state that no path may start or end at.
  { field.IsNodeOpen(state) } -> std::same_as<bool>;
  // Whether an arc and its reverse cost the same, apart from changes to arcs.
  { F::kSymmetric } -> std::convertible_to<bool>;

  // Changed states: visits both ends of every arc whose cost `page_delta` may
  // have changed, possibly with duplicates and other states. May skip an arc if
  // is_page_allocated is false for both ends.
  field.ForEachEnd(page_delta, is_page_allocated, visit_state);

  // Path construction. The cheapest arc between two neighbours; its cost is
  // kInfinite if it is closed.
  { field.GetMoveRun(state, state) } -> std::same_as<Run>;
  // Joins one or more neighbouring states, given in the order of travel.
  { field.BuildPath(std::span<const NodeId>(states)) } -> std::same_as<Path>;
  // Appends `run`, which starts at path.end(); may merge it into the last run.
  F::Append(path, run);
  // Appends to `states`, which has at least two, states in line with its last
  // two while g + arc cost equals the previous state's rhs. May append none.
  field.ExtendStraight(table, states);
};

static_assert(SearchSpace<GridField>);
static_assert(SearchSpace<GraphField>);

}  // namespace replan

#endif  // REPLAN_CORE_KERNELS_SEARCH_SPACE_H_

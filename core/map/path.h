#ifndef REPLAN_CORE_MAP_PATH_H_
#define REPLAN_CORE_MAP_PATH_H_

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/cost.h"

namespace replan {

// A straight segment of a path: one edge, or some steps in one direction.
struct Run {
  NodeId from = kNoNode;
  NodeId to = kNoNode;
  // The edge, or the grid heading.
  uint32_t arc = 0;
  uint32_t steps = 1;
  Cost cost = 0;
};

struct Path {
  NodeId end() const { return runs.empty() ? start : runs.back().to; }
  Cost cost() const {
    Cost sum = 0;
    for (const Run& run : runs) sum = AddCosts(sum, run.cost);
    return sum;
  }
  // Removes the first `count` runs, and returns their cost.
  Cost DropRuns(ptrdiff_t count, NodeId new_start) {
    start = new_start;
    Cost sum = 0;
    for (ptrdiff_t i = 0; i < count; ++i) {
      sum = AddCosts(sum, runs[i].cost);
    }
    runs.erase(runs.begin(), runs.begin() + count);
    return sum;
  }

  NodeId start = kNoNode;
  std::vector<Run> runs;
  // Graphs: the pages of its edges, modulo the bitset's size, so that most
  // changes can be ruled out without iterating over the runs.
  std::bitset<2048> pages;
};

}  // namespace replan

#endif  // REPLAN_CORE_MAP_PATH_H_

#ifndef REPLAN_TESTS_SERVER_HISTORY_ORACLE_H_
#define REPLAN_TESTS_SERVER_HISTORY_ORACLE_H_

#include <cstddef>
#include <optional>
#include <set>
#include <vector>

#include "tests/server/history_model.h"

// What the right answer for a trip is, by Dijkstra's search on a CostModel. A
// trip is a v1::Session whose commitment, unless empty, starts with the edge
// under the vehicle.
namespace replan::server_test::history {

// Positions with the least cost of reaching each.
struct ReachedPosition {
  Position position;
  double cost;
};
using Frontier = std::vector<ReachedPosition>;

Frontier MakeFrontier(const Positions& positions);
// Those of `targets` that can be reached from `sources`.
Frontier AdvanceFrontier(const CostModel& model, const Frontier& sources,
                         const Positions& targets);
// Infinity if `frontier` is empty.
double GetMinCost(const Frontier& frontier);

Positions JoinPositions(const std::vector<Positions>& sets);
bool ContainsPosition(const Positions& positions, const Position& position);
// Whether one of `positions` is at `stop`, or within its tolerance.
bool IsWithinTolerance(const CostModel& model, const Positions& positions,
                       const v1::Location& stop);
// The arcs of `commitment`; empty if one is missing or they are not connected.
std::optional<std::vector<int>> FindCommittedArcs(
    const CostModel& model, const v1::Commitment& commitment);

// The positions that the vehicle may be at. A point stays on its committed
// edge, or where it was, even if the vehicle can no longer use that lane.
Positions ResolveStarts(const CostModel& model, const v1::Session& trip);

struct Solution {
  // Either FOUND, or each outcome whose cause is present.
  std::set<v1::Outcome> outcomes;
  double cost = kInfinity;
  // -1 if every via point can be reached.
  int unreachable_via_index = -1;
  // Whether the route ends elsewhere than at a goal's own location.
  bool uses_tolerance = false;

  // What a route must start at, begin with, visit and end at.
  Positions starts;
  std::vector<int> committed_arcs;
  std::vector<Positions> via;
  std::vector<Positions> goals;
};

// One solution for each way to break ties between the open cells nearest to a
// closed stop. None if the trip does not fit the layout.
std::vector<Solution> SolveTrip(const CostModel& model,
                                const v1::Session& trip);

struct PathEvaluation {
  // One for each choice of where the path visits the via points on its arcs,
  // least first.
  std::vector<double> costs;
  // How many of the via points it visits in order.
  size_t via_count = 0;
  // At the end of an arc, both `node` and `arc` are set.
  Position end;
};
// A via point on an arc divides it into parts, each with its own cost, except
// on the first `undivided_count` arcs.
PathEvaluation EvaluatePath(const CostModel& model, const Path& path,
                            const std::vector<Positions>& via,
                            size_t undivided_count);

// The rest of `path` from each of its points that is one of `positions`.
std::vector<Path> GetRemainders(const CostModel& model, const Path& path,
                                const Positions& positions);

}  // namespace replan::server_test::history

#endif  // REPLAN_TESTS_SERVER_HISTORY_ORACLE_H_

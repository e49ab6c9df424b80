#include "tests/server/history_oracle.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>
#include <string>
#include <utility>

namespace replan::server_test::history {
namespace {

std::vector<double> RunDijkstra(const CostModel& model,
                                const Frontier& sources) {
  std::vector<double> costs(model.node_count(), kInfinity);
  using Entry = std::pair<double, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  const auto relax_node = [&](int node, double cost) {
    if (cost >= costs[node]) return;
    costs[node] = cost;
    queue.emplace(cost, node);
  };
  for (const auto& [source, cost] : sources) {
    if (source.IsOnArc()) {
      relax_node(model.arcs()[source.arc].to,
                 cost + model.GetPartCost({source.arc, {source.fraction, 1}}));
    } else if (model.IsNodeOpen(source.node)) {
      relax_node(source.node, cost);
    }
  }
  while (!queue.empty()) {
    const auto [cost, node] = queue.top();
    queue.pop();
    if (cost > costs[node]) continue;
    for (const int arc : model.outgoing_arcs(node)) {
      relax_node(model.arcs()[arc].to, cost + model.arcs()[arc].cost);
    }
  }
  return costs;
}

bool IsAheadOnArc(const Position& from, const Position& to) {
  return from.IsOnArc() && from.arc == to.arc &&
         from.fraction <= to.fraction + kEpsilon;
}

// `targets` is what `stop` resolves to.
double GetDistanceToStop(const CostModel& model, const Position& position,
                         const v1::Location& stop, const Positions& targets) {
  const Vector2 point = model.GetCoordinates(position);
  if (model.IsGrid() && stop.has_point()) {
    return GetDistance(point, ToVector(stop.point()));
  }
  double distance = kInfinity;
  for (const Position& target : targets) {
    distance =
        std::min(distance, GetDistance(point, model.GetCoordinates(target)));
  }
  return distance;
}

bool IsClosedStation(const CostModel& model, const v1::Location& stop) {
  return stop.has_station() && !model.IsStationOpen(stop.station());
}

// The open cells or nodes within the tolerance of `stop`, with their distances.
Frontier FindNearbyNodes(const CostModel& model, const v1::Location& stop) {
  if (stop.tolerance() == 0 || IsClosedStation(model, stop)) return {};
  const Positions targets = model.ResolveLocation(stop);
  Frontier nearby;
  for (int node = 0; node < model.node_count(); ++node) {
    const double distance =
        GetDistanceToStop(model, {.node = node}, stop, targets);
    if (model.IsNodeOpen(node) && distance <= stop.tolerance()) {
      nearby.push_back({{.node = node}, distance});
    }
  }
  return nearby;
}

// Each set of positions that the server may aim at for `stop`. A closed stop
// has one, which is empty.
std::vector<Positions> GetTargetChoices(const CostModel& model,
                                        const v1::Location& stop) {
  if (IsClosedStation(model, stop)) return {Positions()};
  const Positions targets = model.ResolveLocation(stop);
  if (!model.IsGrid() || model.IsNodeOpen(targets[0].node)) return {targets};
  const Frontier nearby = FindNearbyNodes(model, stop);
  const double least_distance = GetMinCost(nearby);
  std::vector<Positions> choices;
  for (const auto& [position, distance] : nearby) {
    if (distance < least_distance + kEpsilon) choices.push_back({position});
  }
  if (choices.empty()) choices.emplace_back();
  return choices;
}

// Sets the cost, and adds to `solution.goals` what the tolerances allow.
void ReachGoals(const CostModel& model, const v1::Session& trip,
                const Frontier& frontier, Solution& solution) {
  const size_t under_vehicle_count = solution.starts[0].IsOnArc() ? 1 : 0;
  const bool may_have_arrived =
      solution.via.empty() &&
      solution.committed_arcs.size() <= under_vehicle_count;
  for (int i = 0; i < trip.goals_size(); ++i) {
    Positions& targets = solution.goals[i];
    if (may_have_arrived && !targets.empty() &&
        IsWithinTolerance(model, solution.starts, trip.goals(i))) {
      targets = JoinPositions({targets, solution.starts});
    }
  }
  solution.cost = GetMinCost(
      AdvanceFrontier(model, frontier, JoinPositions(solution.goals)));
  if (solution.cost < kInfinity) return;
  for (int i = 0; i < trip.goals_size(); ++i) {
    for (const ReachedPosition& nearby :
         FindNearbyNodes(model, trip.goals(i))) {
      solution.goals[i].push_back(nearby.position);
      solution.uses_tolerance = true;
    }
  }
  if (!solution.uses_tolerance) return;
  solution.cost = GetMinCost(
      AdvanceFrontier(model, frontier, JoinPositions(solution.goals)));
}

// `departures` is where the vehicle is first free to choose, and `fixed_cost`
// the cost of the commitment up to there.
std::set<v1::Outcome> FindBlockedOutcomes(const CostModel& model,
                                          const Solution& solution,
                                          const Positions& departures,
                                          double fixed_cost) {
  std::set<v1::Outcome> outcomes;
  if (model.IsGrid() && !model.IsNodeOpen(departures[0].node)) {
    outcomes.insert(v1::OUTCOME_START_BLOCKED);
  }
  const Positions goals = JoinPositions(solution.goals);
  if (goals.empty()) outcomes.insert(v1::OUTCOME_GOAL_BLOCKED);
  const auto is_closed_ahead = [&](const Position& start) {
    return start.IsOnArc() &&
           model.GetPartCost({start.arc, {start.fraction, 1}}) == kInfinity;
  };
  if (fixed_cost == kInfinity ||
      std::ranges::all_of(departures, is_closed_ahead)) {
    outcomes.insert(v1::OUTCOME_COMMITMENT_BLOCKED);
  }
  // A stop that comes before the closure on the vehicle's edge can be reached.
  const Positions stops = JoinPositions({goals, JoinPositions(solution.via)});
  const bool can_reach_stop =
      fixed_cost < kInfinity &&
      !AdvanceFrontier(model, MakeFrontier(departures), stops).empty();
  if (outcomes.empty() || (can_reach_stop && !goals.empty())) {
    outcomes.insert(v1::OUTCOME_NO_ROUTE);
  }
  return outcomes;
}

// `solution` has its starts, commitment and targets.
void CompleteSolution(const CostModel& model, const v1::Session& trip,
                      Solution& solution) {
  // The route may end on the last committed edge, so the search starts there.
  Positions departures = solution.starts;
  Path fixed{solution.starts[0], {}};
  const std::vector<int>& committed = solution.committed_arcs;
  for (size_t i = 0; i + 1 < committed.size(); ++i) {
    fixed.traversals.push_back(
        {committed[i], {i == 0 ? fixed.start.fraction : 0, 1}});
  }
  if (!committed.empty()) {
    departures = {
        {.arc = committed.back(),
         .fraction = committed.size() == 1 ? fixed.start.fraction : 0}};
  }
  const PathEvaluation prefix =
      committed.empty()
          ? PathEvaluation{.costs = {0}}
          : EvaluatePath(model, fixed, solution.via, fixed.traversals.size());
  Frontier frontier = MakeFrontier(departures);
  for (ReachedPosition& departure : frontier) departure.cost = prefix.costs[0];
  for (size_t i = prefix.via_count; i < solution.via.size(); ++i) {
    frontier = AdvanceFrontier(model, frontier, solution.via[i]);
    if (!frontier.empty()) continue;
    solution.unreachable_via_index =
        static_cast<int>(trip.via_size() - solution.via.size() + i);
    break;
  }
  ReachGoals(model, trip, frontier, solution);
  solution.outcomes =
      solution.cost < kInfinity
          ? std::set{v1::OUTCOME_FOUND}
          : FindBlockedOutcomes(model, solution, departures, prefix.costs[0]);
}

}  // namespace

Frontier MakeFrontier(const Positions& positions) {
  Frontier frontier;
  for (const Position& position : positions) frontier.push_back({position, 0});
  return frontier;
}

Frontier AdvanceFrontier(const CostModel& model, const Frontier& sources,
                         const Positions& targets) {
  const std::vector<double> costs = RunDijkstra(model, sources);
  Frontier reached;
  for (const Position& target : targets) {
    double least =
        target.IsOnArc()
            ? costs[model.arcs()[target.arc].from] +
                  model.GetPartCost({target.arc, {0, target.fraction}})
            : costs[target.node];
    for (const auto& [source, cost] : sources) {
      if (!IsAheadOnArc(source, target)) continue;
      least = std::min(
          least, cost + model.GetPartCost(
                            {source.arc, {source.fraction, target.fraction}}));
    }
    if (least < kInfinity) reached.push_back({target, least});
  }
  return reached;
}

double GetMinCost(const Frontier& frontier) {
  return frontier.empty()
             ? kInfinity
             : std::ranges::min(frontier, {}, &ReachedPosition::cost).cost;
}

Positions JoinPositions(const std::vector<Positions>& sets) {
  Positions all;
  for (const Positions& set : sets)
    all.insert(all.end(), set.begin(), set.end());
  return all;
}

bool ContainsPosition(const Positions& positions, const Position& position) {
  return std::ranges::any_of(positions, [&](const Position& candidate) {
    if (!candidate.IsOnArc()) return candidate.node == position.node;
    return candidate.arc == position.arc &&
           std::abs(candidate.fraction - position.fraction) < kEpsilon;
  });
}

bool IsWithinTolerance(const CostModel& model, const Positions& positions,
                       const v1::Location& stop) {
  const Positions targets = model.ResolveLocation(stop);
  return std::ranges::any_of(positions, [&](const Position& position) {
    return ContainsPosition(targets, position) ||
           (stop.tolerance() > 0 &&
            GetDistanceToStop(model, position, stop, targets) <=
                stop.tolerance());
  });
}

std::optional<std::vector<int>> FindCommittedArcs(
    const CostModel& model, const v1::Commitment& commitment) {
  std::vector<int> arcs;
  for (const std::string& id : commitment.edges()) {
    const std::optional<int> arc = model.FindEdge(id);
    if (!arc || (!arcs.empty() &&
                 model.arcs()[arcs.back()].to != model.arcs()[*arc].from)) {
      return std::nullopt;
    }
    arcs.push_back(*arc);
  }
  return arcs;
}

Positions ResolveStarts(const CostModel& model, const v1::Session& trip) {
  Positions starts = model.ResolveOnAnyLane(trip.position());
  if (trip.commitment().edges().empty()) {
    const Positions usable = model.ResolveLocation(trip.position());
    return usable.empty() ? starts : usable;
  }
  const std::optional<int> first = model.FindEdge(trip.commitment().edges(0));
  std::erase_if(starts, [&](const Position& start) {
    return !first ||
           (start.arc != *first && start.node != model.arcs()[*first].from);
  });
  return starts;
}

std::vector<Solution> SolveTrip(const CostModel& model,
                                const v1::Session& trip) {
  const auto is_missing = [&](const v1::Location& location) {
    return model.ResolveLocation(location).empty();
  };
  const auto committed = FindCommittedArcs(model, trip.commitment());
  if (!committed || std::ranges::any_of(trip.via(), is_missing) ||
      std::ranges::any_of(trip.goals(), is_missing)) {
    return {};
  }
  Solution base;
  base.committed_arcs = *committed;
  base.starts = ResolveStarts(model, trip);
  if (base.starts.empty()) return {};

  std::vector<Solution> solutions = {base};
  const auto add_stop = [&](const v1::Location& stop,
                            std::vector<Positions> Solution::*stops) {
    const std::vector<Positions> choices = GetTargetChoices(model, stop);
    for (const Solution& partial : std::exchange(solutions, {})) {
      for (const Positions& targets : choices) {
        (solutions.emplace_back(partial).*stops).push_back(targets);
      }
    }
  };
  for (const v1::Location& stop : trip.via()) {
    if (solutions[0].via.empty() &&
        IsWithinTolerance(model, base.starts, stop)) {
      continue;
    }
    add_stop(stop, &Solution::via);
  }
  for (const v1::Location& stop : trip.goals())
    add_stop(stop, &Solution::goals);
  for (Solution& solution : solutions) CompleteSolution(model, trip, solution);
  return solutions;
}

PathEvaluation EvaluatePath(const CostModel& model, const Path& path,
                            const std::vector<Positions>& via,
                            size_t undivided_count) {
  // The count of via points visited, and the cost so far.
  std::set<std::pair<size_t, double>> states;
  const auto add_state = [&](size_t via_count, double cost,
                             const Position& position) {
    while (via_count < via.size() && ContainsPosition(via[via_count], position))
      ++via_count;
    states.emplace(via_count, cost);
  };
  Position end = path.start;
  add_state(0, end.IsOnArc() || model.IsNodeOpen(end.node) ? 0 : kInfinity,
            end);
  for (size_t i = 0; i < path.traversals.size(); ++i) {
    const auto [arc, whole] = path.traversals[i];
    end = {whole.to == 1 ? model.arcs()[arc].to : -1, arc, whole.to};
    for (auto [via_count, cost] : std::exchange(states, {})) {
      const double undivided_cost = cost + model.GetPartCost({arc, whole});
      for (Interval rest = whole;; ++via_count) {
        add_state(via_count,
                  i < undivided_count ? undivided_cost
                                      : cost + model.GetPartCost({arc, rest}),
                  end);
        if (via_count == via.size()) break;
        const auto target =
            std::ranges::find(via[via_count], arc, &Position::arc);
        if (target == via[via_count].end() ||
            target->fraction < rest.from - kEpsilon ||
            target->fraction > rest.to + kEpsilon) {
          break;
        }
        cost += model.GetPartCost({arc, {rest.from, target->fraction}});
        rest.from = target->fraction;
      }
    }
  }
  PathEvaluation evaluation{.via_count = states.rbegin()->first, .end = end};
  for (const auto& [via_count, cost] : states) {
    if (via_count == evaluation.via_count) evaluation.costs.push_back(cost);
  }
  return evaluation;
}

std::vector<Path> GetRemainders(const CostModel& model, const Path& path,
                                const Positions& positions) {
  std::vector<Path> remainders;
  if (!path.start.IsOnArc() && ContainsPosition(positions, path.start)) {
    remainders.push_back(path);
  }
  const auto end = path.traversals.end();
  for (auto next = path.traversals.begin(); next != end; ++next) {
    for (const Position& position : positions) {
      if (position.arc == next->arc &&
          position.fraction <= next->part.to + kEpsilon) {
        remainders.push_back({position, {next, end}});
        remainders.back().traversals[0].part.from = position.fraction;
      } else if (next->part.to == 1 &&
                 position.node == model.arcs()[next->arc].to) {
        remainders.push_back({position, {next + 1, end}});
      }
    }
  }
  return remainders;
}

}  // namespace replan::server_test::history

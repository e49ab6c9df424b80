#include "tests/server/history_session.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "tests/server/history_oracle.h"

namespace replan::server_test::history {
namespace {

void SetCommitment(const CostModel& model, const std::vector<int>& arcs,
                   v1::Session& trip) {
  trip.clear_commitment();
  for (const int arc : arcs) {
    trip.mutable_commitment()->add_edges(
        model.ToLocation({.arc = arc}).on_edge().edge());
  }
}

struct CommitmentProgress {
  // Starts with the edge under the vehicle.
  std::vector<int> remaining_arcs;
  // From the first edge's start.
  std::vector<Traversal> driven;
};

// Finds `positions` on the edges, or on an edge that leads into the one at
// `first_ahead_index`. Where an edge or node comes again, the vehicle is at its
// first occurrence. `prefers_start` decides for the first edge's start node.
std::optional<CommitmentProgress> AdvanceCommitment(
    const CostModel& model, const std::vector<int>& arcs,
    const Positions& positions, size_t first_ahead_index, bool prefers_start) {
  const bool is_at_start = positions[0].node == model.arcs()[arcs[0]].from;
  if (is_at_start && prefers_start) return CommitmentProgress{arcs, {}};
  std::vector<Traversal> driven;
  for (auto arc = arcs.begin(); arc != arcs.end(); ++arc) {
    const auto under = std::ranges::find(positions, *arc, &Position::arc);
    if (under != positions.end()) {
      driven.push_back({*arc, {0, under->fraction}});
      return CommitmentProgress{{arc, arcs.end()}, driven};
    }
    driven.push_back({*arc, {}});
    if (positions[0].node == model.arcs()[*arc].to) {
      return CommitmentProgress{{arc + 1, arcs.end()}, driven};
    }
  }
  if (is_at_start) return CommitmentProgress{arcs, {}};
  for (const Position& position : positions) {
    if (position.IsOnArc() && first_ahead_index < arcs.size() &&
        model.arcs()[position.arc].to ==
            model.arcs()[arcs[first_ahead_index]].from) {
      std::vector<int> remaining = {position.arc};
      remaining.insert(remaining.end(), arcs.begin() + first_ahead_index,
                       arcs.end());
      return CommitmentProgress{remaining, {}};
    }
  }
  return std::nullopt;
}

// A point is on a lane that the vehicle can use, is committed to, or was on.
Positions ResolveReportedPosition(const CostModel& model,
                                  const v1::Session& before,
                                  const v1::SessionUpdate& update) {
  const v1::Location& location =
      update.has_position() ? update.position() : before.position();
  const Positions usable = model.ResolveLocation(location);
  Positions positions = model.ResolveOnAnyLane(location);
  if (usable.empty() && !update.has_position()) return positions;
  const auto is_committed = [&](const Position& position,
                                const v1::Commitment& commitment) {
    return std::ranges::any_of(commitment.edges(), [&](const std::string& id) {
      const std::optional<int> arc = model.FindEdge(id);
      return arc && (position.arc == *arc ||
                     position.node == model.arcs()[*arc].from ||
                     position.node == model.arcs()[*arc].to);
    });
  };
  std::erase_if(positions, [&](const Position& position) {
    return !ContainsPosition(usable, position) &&
           !is_committed(position, before.commitment()) &&
           !is_committed(position, update.commitment());
  });
  return positions;
}

// A point that is further back on the lane of `last` is on the lane's other
// direction, if the commitment turns round at the lane's end.
Positions ResolveTurn(const CostModel& model, const std::vector<int>& arcs,
                      const Position& last, const Positions& positions) {
  constexpr double kPositionErrorMetres = 0.5;
  if (!last.IsOnArc() || arcs.size() < 2) return positions;
  const auto same = std::ranges::find(positions, arcs[0], &Position::arc);
  const auto returning = std::ranges::find(positions, arcs[1], &Position::arc);
  const bool has_turned =
      same != positions.end() && returning != positions.end() &&
      same->fraction < last.fraction &&
      GetDistance(model.GetCoordinates(*same), model.GetCoordinates(last)) >
          kPositionErrorMetres;
  return has_turned ? Positions{*returning} : positions;
}

std::vector<Positions> ResolveVia(const CostModel& model,
                                  const v1::Session& trip) {
  std::vector<Positions> via;
  for (const v1::Location& stop : trip.via()) {
    via.push_back(model.ResolveLocation(stop));
  }
  return via;
}

// A via point must stay if the vehicle is on a cheapest way to it. It must be
// passed if it lies on a cheapest way between the two positions, and the new
// one lies on a cheapest way from it to the next stop.
PassedViaRange GetSkippedViaRange(const CostModel& model,
                                  const Solution& before,
                                  const Positions& positions) {
  constexpr double kRounding = 1e-3;
  constexpr double kMaxStraightDetour = 2;
  const auto get_cost = [&](const Frontier& from, const Positions& to) {
    return GetMinCost(AdvanceFrontier(model, from, to));
  };
  const int via_count = static_cast<int>(before.via.size());
  Frontier frontier = MakeFrontier(before.starts);
  const double direct_cost = get_cost(frontier, positions);
  PassedViaRange range{0, via_count};
  for (int i = 0; i < via_count; ++i) {
    const Frontier at_position = AdvanceFrontier(model, frontier, positions);
    frontier = AdvanceFrontier(model, frontier, before.via[i]);
    const double via_cost = GetMinCost(frontier);
    if (via_cost == kInfinity) break;
    const double onward_cost = get_cost(frontier, positions);
    const bool is_before_via =
        get_cost(at_position, before.via[i]) <= via_cost + kRounding;
    const bool is_after_via =
        onward_cost < kInfinity && onward_cost <= direct_cost + kRounding;
    // Edges that cost nothing can make both true.
    if (is_before_via && GetMinCost(at_position) < via_cost - kRounding) {
      range.max_count = i;
    }
    if (is_before_via || !is_after_via) break;
    // A position near the last one may be an error, and not the end of a loop.
    const Vector2 from = model.GetCoordinates(before.starts[0]);
    const Vector2 to = model.GetCoordinates(positions[0]);
    const auto is_on_detour = [&](const Position& target) {
      const Vector2 via = model.GetCoordinates(target);
      return GetDistance(from, via) + GetDistance(via, to) >
             kMaxStraightDetour * GetDistance(from, to);
    };
    if (std::ranges::any_of(before.via[i], is_on_detour)) break;
    const Positions next_stop =
        i + 1 < via_count ? before.via[i + 1] : JoinPositions(before.goals);
    const double next_cost = get_cost(frontier, next_stop);
    if (next_cost < kInfinity &&
        get_cost(AdvanceFrontier(model, frontier, positions), next_stop) <=
            next_cost + kRounding) {
      range.min_count = i + 1;
    }
  }
  return range;
}

// Moves the vehicle of `before` to the position in `prediction`, with the
// effects on its commitment and via points.
void PredictProgress(const CostModel& model, const v1::Session& before,
                     const Positions& positions, Prediction& prediction) {
  const std::vector<Solution> solutions = SolveTrip(model, before);
  prediction.passed_via = {0, before.via_size()};
  if (solutions.empty()) return;
  const Solution& solution = solutions[0];
  const std::vector<int>& arcs = solution.committed_arcs;
  const Position& last = solution.starts[0];
  if (!arcs.empty()) {
    auto progress = AdvanceCommitment(
        model, arcs, ResolveTurn(model, arcs, last, positions),
        last.IsOnArc() ? 1 : 0, last.fraction < 0.5);
    SetCommitment(model,
                  progress ? progress->remaining_arcs : std::vector<int>(),
                  prediction.model.trip);
    if (progress) {
      if (!progress->driven.empty())
        progress->driven[0].part.from = last.fraction;
      const int count = static_cast<int>(
          EvaluatePath(model, {last, progress->driven},
                       ResolveVia(model, before), progress->driven.size())
              .via_count);
      // Past its end, the vehicle may have skipped more.
      prediction.passed_via = {
          count, progress->remaining_arcs.empty() ? before.via_size() : count};
      return;
    }
    // On an edge that leaves its end, the vehicle has completed it.
    prediction.lifts_commitment =
        std::ranges::none_of(positions, [&](const Position& position) {
          return position.IsOnArc() && model.arcs()[position.arc].from ==
                                           model.arcs()[arcs.back()].to;
        });
  } else if (ContainsPosition(positions, last)) {
    prediction.passed_via = {0, 0};
  } else if (solutions.size() == 1 &&
             std::ssize(solution.via) == before.via_size()) {
    prediction.passed_via = GetSkippedViaRange(model, solution, positions);
  }
}

std::string FormatSession(v1::Session session) {
  session.clear_name();
  session.clear_map();
  if (session.commitment().edges().empty()) session.clear_commitment();
  return session.ShortDebugString();
}

}  // namespace

v1::Change MakeLayerClear(const std::string& layer) {
  v1::Change change;
  change.set_layer(layer);
  change.set_clear(true);
  return change;
}

Validity ValidateChanges(const Layout& layout, const ChangeHistory& history,
                         const Changes& changes) {
  Validity validity = Validity::kValid;
  for (const v1::Change& change : changes) {
    if (change.factor() < 0 ||
        (change.open() && (change.blocked() || change.clear()))) {
      return Validity::kInvalid;
    }
    if (MatchTarget(layout, change).is_valid) continue;
    // Whether the layer still has a dormant change to clear depends on which
    // changes the server has forgotten.
    const bool has_layer =
        std::ranges::any_of(history, [&](const StatedChange& stated) {
          return stated.change.layer() == change.layer();
        });
    if (!change.clear() || !has_layer) return Validity::kInvalid;
    validity = Validity::kUnspecified;
  }
  return validity;
}

Prediction PredictUpdate(const Layout& layout,
                         const ChangeHistory& shared_changes,
                         const SessionModel& before,
                         const v1::SessionUpdate& update) {
  Prediction prediction{.model = before};
  SessionModel& after = prediction.model;
  v1::Session& trip = after.trip;
  if (update.has_position()) *trip.mutable_position() = update.position();
  if (update.has_options()) *trip.mutable_options() = update.options();
  AppendChanges(update.changes(), layout, /*is_private=*/true, after.changes);
  const auto model = EvaluateCosts(
      layout, GroupByLayer(shared_changes, after.changes), trip.options());
  const Positions positions =
      ResolveReportedPosition(*model, before.trip, update);
  if (positions.empty()) return prediction;

  if (update.has_position() && !before.trip.goals().empty()) {
    PredictProgress(
        *EvaluateCosts(layout, GroupByLayer(shared_changes, before.changes),
                       before.trip.options()),
        before.trip, positions, prediction);
    // Either the old or the new costs may decide.
    if (update.has_options() || !update.changes().empty()) {
      prediction.passed_via = {0, trip.via_size()};
    }
  }
  if (!update.goals().empty()) {
    *trip.mutable_goals() = update.goals();
    *trip.mutable_via() = update.via();
    prediction.passed_via = {0, 0};
    after.commitment_lifted = false;
  }
  if (update.has_commitment()) {
    const auto arcs = FindCommittedArcs(*model, update.commitment());
    if (!arcs) return prediction;
    const auto progress = arcs->empty()
                              ? CommitmentProgress()
                              : AdvanceCommitment(*model, *arcs, positions, 0,
                                                  /*prefers_start=*/true);
    if (!progress) return prediction;
    // The commitment as listed, without the edge under the vehicle, changes
    // nothing.
    const auto& held = trip.commitment().edges();
    const bool is_as_listed = positions[0].IsOnArc() && held.size() > 1 &&
                              std::equal(held.begin() + 1, held.end(),
                                         update.commitment().edges().begin(),
                                         update.commitment().edges().end());
    if (!is_as_listed) SetCommitment(*model, progress->remaining_arcs, trip);
    after.commitment_lifted = prediction.lifts_commitment = false;
  }
  after.commitment_lifted |= prediction.lifts_commitment;
  if (SolveTrip(*model, trip).empty()) return prediction;

  PassedViaRange& range = prediction.passed_via;
  range = {SkipReachedVia(*model, trip, range.min_count),
           SkipReachedVia(*model, trip, range.max_count)};
  prediction.validity =
      ValidateChanges(layout, before.changes, update.changes());
  return prediction;
}

int SkipReachedVia(const CostModel& model, const v1::Session& trip,
                   int first_index) {
  const Positions positions = ResolveStarts(model, trip);
  int index = first_index;
  while (index < trip.via_size() &&
         IsWithinTolerance(model, positions, trip.via(index))) {
    ++index;
  }
  return index;
}

int AdoptPassedVia(const v1::Session& listed, PassedViaRange range,
                   v1::Session& trip) {
  const int count = trip.via_size() - listed.via_size();
  RequireThat(count >= range.min_count && count <= range.max_count, count,
              " via points were passed, expected from ", range.min_count,
              " to ", range.max_count);
  trip.mutable_via()->DeleteSubrange(0, count);
  return count;
}

void CheckListedSession(const SessionModel& model, const v1::Session& listed) {
  v1::Session expected = model.trip;
  // The listing leaves out the edge under the vehicle.
  if (expected.commitment().edges_size() ==
          listed.commitment().edges_size() + 1 &&
      !expected.position().has_node()) {
    expected.mutable_commitment()->mutable_edges()->DeleteSubrange(0, 1);
  }
  RequireThat(FormatSession(listed) == FormatSession(expected),
              "the session is listed as ", FormatSession(listed));
}

}  // namespace replan::server_test::history

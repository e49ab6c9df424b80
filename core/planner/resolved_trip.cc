#include "core/planner/resolved_trip.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/map/graph.h"
#include "core/model/limits.h"

namespace replan {
namespace {

absl::Status CheckCount(size_t count, size_t limit, const char* what) {
  if (count <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat(count, " ", what, " are over the limit of ", limit));
}

std::vector<Location> GetLocations(std::span<const Stop> stops) {
  std::vector<Location> locations;
  locations.reserve(stops.size());
  for (const Stop& stop : stops) locations.push_back(stop.location);
  return locations;
}

absl::StatusOr<std::vector<uint32_t>> FindConnectedEdges(
    const Map& map, std::span<const std::string> ids) {
  std::vector<uint32_t> edges;
  if (ids.empty()) return edges;
  if (map.graph_spec() == nullptr)
    return InvalidArgument("a grid has no edges");
  REPLAN_RETURN_IF_ERROR(
      CheckCount(ids.size(), limits::kCommittedEdges, "edges"));
  const auto& graph = static_cast<const Graph&>(map);
  for (const std::string& id : ids) {
    REPLAN_ASSIGN_OR_RETURN(const uint32_t edge, graph.FindEdge(id));
    if (!edges.empty() &&
        graph.spec().edges[edges.back()].to != graph.spec().edges[edge].from) {
      return InvalidArgument("edge ", QuoteText(id), " does not start where ",
                             QuoteText(ids[edges.size() - 1]), " ends");
    }
    edges.push_back(edge);
  }
  return edges;
}

// Where a position lies in a sequence of edges.
struct EdgeMatch {
  Waypoint waypoint;
  // The index of the first edge that is wholly ahead of it.
  size_t next_index;
};

std::optional<EdgeMatch> MatchEdge(std::span<const uint32_t> edges,
                                   const Waypoints& position) {
  for (size_t i = 0; i < edges.size(); ++i) {
    const auto found = std::ranges::find(position, edges[i], &Waypoint::edge);
    if (found != position.end()) return EdgeMatch{*found, i + 1};
  }
  return std::nullopt;
}

// Matches a position at, or on an edge into, the start of edges[index].
std::optional<EdgeMatch> MatchStart(const GraphSpec& graph,
                                    std::span<const uint32_t> edges,
                                    size_t index, const Waypoints& position) {
  if (index >= edges.size()) return std::nullopt;
  const auto found = std::ranges::find(position, graph.edges[edges[index]].from,
                                       &Waypoint::exit);
  if (found == position.end()) return std::nullopt;
  return EdgeMatch{*found, index};
}

// The same for the end of any of the edges.
std::optional<EdgeMatch> MatchEnd(const GraphSpec& graph,
                                  std::span<const uint32_t> edges,
                                  const Waypoints& position) {
  for (size_t i = 0; i < edges.size(); ++i) {
    const auto found =
        std::ranges::find(position, graph.edges[edges[i]].to, &Waypoint::exit);
    if (found != position.end()) return EdgeMatch{*found, i + 1};
  }
  return std::nullopt;
}

// Whether `now` is further back on the same edge than a position error
// explains.
bool HasMovedBack(const Map& map, const Waypoint& before, const Waypoint& now) {
  constexpr double kPositionErrorMetres = 0.5;
  return now.edge == before.edge && now.fraction < before.fraction &&
         Distance(GetPoint(map, before), GetPoint(map, now)) >
             kPositionErrorMetres;
}

}  // namespace

absl::StatusOr<bool> ResolvedTrip::Apply(const Trip& update,
                                         const Context& context) {
  const bool is_new = empty();
  if (is_new && !update.position)
    return InvalidArgument("a new trip needs a position to start from");
  absl::StatusOr<std::vector<uint32_t>> new_commitment =
      std::vector<uint32_t>();
  if (update.commitment)
    new_commitment = FindConnectedEdges(*map_, *update.commitment);
  if (!new_commitment.ok())
    return AddErrorContext(new_commitment.status(), "commitment");

  if (!update.goals.empty()) commitment_lifted_ = false;
  bool may_skip_via = update.position && !via().empty() && update.goals.empty();
  if (update.position) {
    std::vector<PartialEdge> committed_parts;
    if (committed_position_) committed_parts = GetCommittedParts();
    std::vector<uint32_t> preferred_edges = *new_commitment;
    for (const PartialEdge& part : committed_parts)
      preferred_edges.push_back(part.edge);
    REPLAN_RETURN_IF_ERROR(
        MoveTo(*update.position,
               context.restoring ? update.resolved_position : std::nullopt,
               context, preferred_edges));
    if (!committed_parts.empty()) {
      if (const auto driven = AdvanceCommitment(std::move(committed_parts))) {
        passed_via_count_ += CountViaAlong(*driven);
        may_skip_via &= !committed_position_;
      }
    }
  } else if ((context.new_kind || update.commitment) && GetResolvedPosition()) {
    position_.waypoints =
        AddLaneAlternatives(static_cast<const Graph&>(*map_), context.kind,
                            positions()[0], *new_commitment);
  }
  REPLAN_RETURN_IF_ERROR(ResolveStops(update, context));
  if (update.commitment) {
    REPLAN_RETURN_IF_ERROR(AddErrorContext(
        context.restoring ? RestoreCommitment(*std::move(new_commitment),
                                              update.resolved_position)
                          : Commit(*std::move(new_commitment)),
        "commitment"));
  }
  if (context.restoring) commitment_lifted_ = update.commitment_lifted;
  REPLAN_RETURN_IF_ERROR(CheckLegCount());
  return may_skip_via;
}

absl::Status ResolvedTrip::MoveTo(const Location& location,
                                  const std::optional<Location>& resolved,
                                  const Context& context,
                                  std::span<const uint32_t> preferred_edges) {
  LanePreference preference = context.preference;
  preference.committed_edges = preferred_edges;
  if (resolved) {
    const absl::StatusOr<Stop> previous =
        ResolvePosition(*map_, context.kind, *resolved);
    if (previous.ok()) preference.previous = previous->waypoints[0];
  }
  absl::StatusOr<Stop> stop =
      ResolvePosition(*map_, context.kind, location, preference);
  if (!stop.ok()) return AddErrorContext(stop.status(), "position");
  position_ = *std::move(stop);
  return absl::OkStatus();
}

absl::Status ResolvedTrip::ResolveStops(const Trip& update,
                                        const Context& context) {
  const auto resolve = [&](std::span<const Location> via,
                           std::span<const Location> goals) -> absl::Status {
    REPLAN_RETURN_IF_ERROR(CheckCount(goals.size(), limits::kGoals, "goals"));
    REPLAN_RETURN_IF_ERROR(
        CheckCount(via.size(), limits::kViaPoints, "via points"));
    REPLAN_ASSIGN_OR_RETURN(auto via_stops,
                            ResolveTargets(*map_, context.kind, via, "via"));
    REPLAN_ASSIGN_OR_RETURN(
        auto goal_stops, ResolveTargets(*map_, context.kind, goals, "goals"));
    via_ = via.empty()
               ? nullptr
               : std::make_shared<std::vector<Stop>>(std::move(via_stops));
    passed_via_count_ = 0;
    goals_ = std::make_shared<std::vector<Stop>>(std::move(goal_stops));
    return absl::OkStatus();
  };
  if (!update.goals.empty()) return resolve(update.via, update.goals);
  if (empty()) return InvalidArgument("a new trip needs at least one goal");
  if (!update.via.empty())
    return InvalidArgument("via points must come with goals");
  // Which lane a point is on depends on the vehicle.
  if (!context.new_kind || map_->graph_spec() == nullptr)
    return absl::OkStatus();
  return resolve(GetLocations(via()), GetLocations(*goals_));
}

std::optional<std::vector<PartialEdge>> ResolvedTrip::AdvanceCommitment(
    std::vector<PartialEdge> committed_parts) {
  const GraphSpec& graph = *map_->graph_spec();
  const Waypoints& position = position_.waypoints;
  const Waypoint before = *committed_position_;
  std::vector<uint32_t> edges;
  edges.reserve(committed_parts.size());
  for (const PartialEdge& part : committed_parts) edges.push_back(part.edge);

  // Where an edge or node comes again, the vehicle is at its first occurrence.
  std::optional<EdgeMatch> match;
  // Not so if it is on another edge that leads into the commitment.
  bool has_driven = true;
  if (position[0].on_edge()) {
    match = MatchEdge(edges, position);
    if (match && HasMovedBack(*map_, before, match->waypoint)) {
      // It may have turned at the edge's end, and be on the lane's other
      // direction.
      const auto returning = MatchEdge(
          std::span(edges).first(std::min<size_t>(2, edges.size())).subspan(1),
          position);
      if (returning) match = {returning->waypoint, 2};
    }
    if (!match) {
      match = MatchStart(graph, edges, before.on_edge() ? 1 : 0, position);
      has_driven = false;
    }
  } else {
    if (before.fraction < 0.5) match = MatchStart(graph, edges, 0, position);
    if (!match) match = MatchEnd(graph, edges, position);
    if (!match) match = MatchStart(graph, edges, 0, position);
  }
  committed_position_.reset();
  commitment_.clear();
  if (!match) {
    const bool completed =
        std::ranges::count(position, graph.edges[edges.back()].to,
                           &Waypoint::entry) > 0;
    if (completed) return committed_parts;
    commitment_lifted_ = true;
    return std::nullopt;
  }
  commitment_.assign(edges.begin() + static_cast<ptrdiff_t>(match->next_index),
                     edges.end());
  committed_parts.resize(has_driven ? match->next_index : 0);
  const bool on_committed_edge =
      !committed_parts.empty() &&
      committed_parts.back().edge == match->waypoint.edge;
  if (on_committed_edge) committed_parts.back().to = match->waypoint.fraction;
  if (on_committed_edge || !commitment_.empty())
    committed_position_ = match->waypoint;
  return committed_parts;
}

absl::Status ResolvedTrip::Commit(std::vector<uint32_t> edges) {
  const Waypoints& position = position_.waypoints;
  commitment_lifted_ = false;
  // What ToTrip gave may list the edge under the vehicle for a later lap.
  if (!edges.empty() && edges == commitment_) return absl::OkStatus();
  committed_position_.reset();
  commitment_.clear();
  if (edges.empty()) return absl::OkStatus();
  const GraphSpec& graph = *map_->graph_spec();
  std::optional<EdgeMatch> match = MatchEdge(edges, position);
  if (!match) match = MatchStart(graph, edges, 0, position);
  if (!match) match = MatchEnd(graph, edges, position);
  if (!match) {
    return InvalidArgument(
        "the vehicle's position is neither on these edges nor at the start of ",
        QuoteText(graph.edge_ids.GetName(edges[0])));
  }
  commitment_.assign(edges.begin() + static_cast<ptrdiff_t>(match->next_index),
                     edges.end());
  if (!commitment_.empty() || match->waypoint.edge == edges.back()) {
    committed_position_ = match->waypoint;
  }
  return absl::OkStatus();
}

// On another layout, a commitment must not come to mean other edges.
absl::Status ResolvedTrip::RestoreCommitment(
    std::vector<uint32_t> edges, const std::optional<Location>& resolved) {
  const Waypoint& first = position_.waypoints[0];
  if (resolved && std::holds_alternative<EdgePosition>(resolved->place)) {
    const absl::StatusOr<ResolvedLocation> before = map_->Locate(*resolved);
    if (!before.ok()) return before.status();
    if (before->edge != first.edge) {
      return InvalidArgument(
          "the position is no longer on edge ",
          QuoteText(std::get<EdgePosition>(resolved->place).edge));
    }
  }
  if (edges.empty()) {
    if (first.on_edge()) committed_position_ = first;
    return absl::OkStatus();
  }
  const GraphSpec& graph = *map_->graph_spec();
  const auto match =
      MatchStart(graph, edges, 0,
                 first.on_edge() ? Waypoints{first} : position_.waypoints);
  if (!match) {
    return InvalidArgument("edge ", QuoteText(graph.edge_ids.GetName(edges[0])),
                           " does not start at the vehicle's next node");
  }
  committed_position_ = match->waypoint;
  commitment_ = std::move(edges);
  return absl::OkStatus();
}

// As BuildLinks: a leg between each two waypoints of neighbouring stops, but
// one for all of the goals' nodes.
absl::Status ResolvedTrip::CheckLegCount() const {
  if (map_->graph_spec() == nullptr) return absl::OkStatus();
  size_t origin_count = position_.waypoints.size();
  size_t leg_count = 0;
  for (const Stop& stop : via()) {
    leg_count += std::exchange(origin_count, stop.waypoints.size()) *
                 stop.waypoints.size();
  }
  size_t target_count = 1;
  for (const Stop& goal : *goals_) {
    if (goal.waypoints[0].on_edge()) target_count += goal.waypoints.size();
  }
  return CheckCount(leg_count + origin_count * target_count, limits::kLegs,
                    "legs between the nodes and edges of the trip's locations");
}

void ResolvedTrip::PassVia(size_t count) {
  passed_via_count_ += count;
  // A position that is a station has reached only what all of its nodes have.
  const auto has_reached = [&](const Stop& stop) {
    const auto reached = [&](const Waypoint& position) {
      return HasReached(*map_, position, stop);
    };
    return positions()[0].on_edge() ? std::ranges::any_of(positions(), reached)
                                    : std::ranges::all_of(positions(), reached);
  };
  while (!via().empty() && has_reached(via()[0])) ++passed_via_count_;
}

bool ResolvedTrip::HasSameWaypoints(const ResolvedTrip& other) const {
  return goals_ == other.goals_ &&
         passed_via_count_ == other.passed_via_count_ &&
         commitment_ == other.commitment_ &&
         std::ranges::equal(positions(), other.positions());
}

std::vector<PartialEdge> ResolvedTrip::GetCommittedParts() const {
  std::vector<PartialEdge> parts;
  if (positions().size() > 1) return parts;
  if (const auto part = GetExitPart(positions()[0])) parts.push_back(*part);
  for (const uint32_t edge : commitment_) parts.push_back({edge});
  return parts;
}

size_t ResolvedTrip::CountViaAlong(std::span<const PartialEdge> parts) const {
  size_t count = 0;
  for (PartialEdge part : parts) {
    for (; count < via().size(); ++count) {
      const Waypoints& targets = via()[count].waypoints;
      const auto passed =
          std::ranges::find_if(targets, [&](const Waypoint& target) {
            if (target.on_edge()) {
              return target.edge == part.edge && target.fraction >= part.from &&
                     target.fraction <= part.to;
            }
            return part.to == 1 &&
                   target.exit == map_->graph_spec()->edges[part.edge].to;
          });
      if (passed == targets.end()) break;
      part.from = passed->on_edge() ? passed->fraction : 1;
    }
  }
  return count;
}

std::optional<Location> ResolvedTrip::GetResolvedPosition() const {
  const GraphSpec* graph = map_->graph_spec();
  if (graph == nullptr ||
      !std::holds_alternative<Point>(position_.location.place)) {
    return std::nullopt;
  }
  const Waypoint& waypoint = positions()[0];
  if (!waypoint.on_edge())
    return Location{NodeRef{graph->node_ids.GetName(waypoint.exit)}};
  return Location{
      EdgePosition{graph->edge_ids.GetName(waypoint.edge), waypoint.fraction}};
}

Trip ResolvedTrip::ToTrip() const {
  Trip trip{.position = position_.location,
            .goals = GetLocations(*goals_),
            .via = GetLocations(via()),
            .resolved_position = GetResolvedPosition(),
            .commitment_lifted = commitment_lifted_};
  if (committed_position_) trip.commitment.emplace();
  for (const uint32_t edge : commitment_) {
    trip.commitment->push_back(map_->graph_spec()->edge_ids.GetName(edge));
  }
  return trip;
}

}  // namespace replan

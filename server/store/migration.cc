#include "server/store/migration.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/time/clock.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/map/graph.h"
#include "core/map/graph_builder.h"
#include "core/map/grid.h"
#include "core/map/grid_frame.h"
#include "core/map/polygon.h"
#include "core/planner/planner.h"
#include "proto/wire.h"
#include "server/base/log.h"
#include "server/maps/map_source.h"
#include "server/store/records.h"

namespace replan::server {
namespace {

// Version 1 resolved a point on a graph to the nearest node within its
// snap_distance, as the end of a step still is. Returns that node, if
// `location` is such a point.
std::optional<Location> SnapToNearestNode(const Map& map,
                                          const Location& location) {
  if (map.graph_spec() == nullptr) return std::nullopt;
  Location resolved = map.ResolveStep({location, location}).from;
  if (resolved == location) return std::nullopt;
  return resolved;
}

// Returns a target that covers `edge` and no other edge.
EdgeRef GetSingleEdgeTarget(const Graph& graph, uint32_t edge) {
  const std::string id = graph.spec().edge_ids.GetName(edge);
  std::vector<Patch> patches;
  const bool is_unique =
      graph.AppendCoveredPatches({.target = EdgeRef{id}}, patches).ok() &&
      patches.size() == 1 && patches[0].size() == 1;
  return {is_unique ? id : id + kForwardSuffix};
}

// In version 1, an area covered all of each edge that it touched and that has
// an end on its level, including a lift that only passes through that level.
std::vector<uint32_t> FindVersion1AreaEdges(const Graph& graph,
                                            const Area& area) {
  const std::optional<uint32_t> level = *graph.FindLevel(area.level);
  const GraphSpec& spec = graph.spec();
  Extent extent;
  for (const Point& corner : area.corners) extent.Include(corner);
  std::vector<uint32_t> edges;
  graph.SearchEdges(extent, [&](uint32_t edge) {
    if (level && spec.node_levels[spec.edges[edge].from] != *level &&
        spec.node_levels[spec.edges[edge].to] != *level) {
      return;
    }
    bool touches = false;
    graph.ForEachSegment(edge, [&](const Graph::Segment& segment) {
      touches =
          touches || IntersectsPolygon(area.corners, segment.from, segment.to);
    });
    if (touches) edges.push_back(edge);
  });
  return edges;
}

// Cells or edges.
using ElementSet = absl::flat_hash_set<uint32_t>;

// Replays the changes of one map or session by the rules of version 1, and
// lists the changes of version 2 that give the same costs on the layout.
class Version1Layers {
 public:
  using ElementPredicate = absl::FunctionRef<bool(uint32_t)>;

  // `map` must outlive this.
  explicit Version1Layers(const Map& map)
      : map_(map),
        grid_(dynamic_cast<const Grid*>(&map)),
        graph_(dynamic_cast<const Graph*>(&map)) {}

  absl::Status Replay(std::span<const ChangeRecord> records) {
    REPLAN_ASSIGN_OR_RETURN(std::vector<Change> changes,
                            DecodeChanges(records));
    for (Change& change : ResolveSteps(map_, std::move(changes))) {
      ApplyChange(std::move(change));
    }
    return absl::OkStatus();
  }
  const std::vector<Change>& changes() const { return changes_; }

  // Returns the cells or edges that the layout has closed and on which some
  // layer has an effect of `kind`.
  ElementSet FindClosedElements(Effect::Kind kind) const {
    ElementSet elements;
    ForEachOwner([&](uint32_t element, const Change& owner) {
      if (owner.effect.kind == kind && IsClosed(element)) {
        elements.insert(element);
      }
    });
    return elements;
  }

  // In version 1, a `factor` kept a cell unknown under another layer's `cost`.
  // Restates each `cost` without `open` on the unknown cells that `has_factor`,
  // and removes those cells from `opened`.
  void KeepCellsUnknown(ElementPredicate has_factor, ElementSet& opened) {
    std::vector<Change> overrides;
    ForEachOwner([&](uint32_t element, const Change& owner) {
      if (owner.effect.open && IsUnknownCell(element) && has_factor(element)) {
        AddOverride(owner.layer, element, Effect::Cost(owner.effect.value),
                    overrides);
        opened.erase(element);
      }
    });
    std::ranges::move(overrides, std::back_inserter(changes_));
  }

  // In version 1, a `factor` kept a closed cell or edge, or a step at a wall,
  // closed under another layer's `cost`. Appends `blocked` for each to the
  // factor's layer, so that the closure ends when the factor would have.
  void BlockOpenedFactors(ElementPredicate is_opened) {
    const auto is_opened_wall = [&](Cell cell) {
      const NodeId node = grid_->shape().GetNode(cell);
      return !IsUnknownCell(node) && is_opened(node);
    };
    std::vector<Change> overrides;
    ForEachOwner([&](uint32_t element, const Change& owner) {
      if (owner.effect.kind != Effect::Kind::kFactor) return;
      if (!IsGridStep(element)) {
        if (is_opened(element)) {
          AddOverride(owner.layer, element, Effect::Blocked(), overrides);
        }
        return;
      }
      const auto& step = std::get<Step>(owner.target);
      if (is_opened_wall(std::get<Cell>(step.from.place)) ||
          is_opened_wall(std::get<Cell>(step.to.place))) {
        overrides.push_back({owner.layer, step, Effect::Blocked()});
      }
    });
    std::ranges::move(overrides, std::back_inserter(changes_));
  }

 private:
  static constexpr uint32_t kNoOwner = 0;

  struct LayerState {
    // By page and slot: 1 + the index in `changes_` of the change in force, or
    // kNoOwner. No page is empty.
    std::map<uint32_t, std::array<uint32_t, kPageSize>> owners;
    bool has_dormant_change = false;
    std::optional<absl::Time> expires_at;
  };

  void ApplyChange(Change change) {
    // A step on a grid opened nothing.
    change.effect.open =
        change.effect.kind == Effect::Kind::kCost &&
        (!std::holds_alternative<Step>(change.target) || grid_ == nullptr);
    const bool clears = change.effect.kind == Effect::Kind::kClear;
    const bool has_target =
        !std::holds_alternative<std::monostate>(change.target);
    LayerState& layer = layers_[change.layer];
    if (change.expires_at) layer.expires_at = change.expires_at;
    Coverage coverage;
    if (has_target &&
        !map_.AddCoverage(change, /*stored=*/true, coverage).ok()) {
      layer.has_dormant_change |= !clears;
    } else if (graph_ != nullptr &&
               std::holds_alternative<Area>(change.target)) {
      ExtendAreaToWholeEdges(change, layer, coverage);
      // The edge clears may have emptied the layer, which removes its ttl.
      change.expires_at = layer.expires_at;
    }
    changes_.push_back(std::move(change));
    const auto owner =
        clears ? kNoOwner : static_cast<uint32_t>(changes_.size());
    for (const Patch& patch : coverage.patches) {
      auto& page = layer.owners[patch.page];
      patch.ForEachSlot([&](uint32_t slot) { page[slot] = owner; });
      if (clears && std::ranges::max(page) == kNoOwner) {
        layer.owners.erase(patch.page);
      }
    }
    // Version 1 removed a layer, and its ttl, as soon as it covered nothing on
    // the layout. Later changes to that layer must not inherit the ttl.
    if (!has_target || (layer.owners.empty() && !layer.has_dormant_change)) {
      Change& last = changes_.back();
      layers_.erase(last.layer);
      last = {.layer = last.layer, .effect = Effect::Clear()};
    }
  }

  // Appends the edge changes that must precede `change`, an area, for it to
  // replace the layer's effects on whole edges. Adds to `coverage` the edges
  // that only version 1 covered.
  void ExtendAreaToWholeEdges(const Change& change, const LayerState& layer,
                              Coverage& coverage) {
    ElementSet covered_edges;
    for (const Patch& patch : coverage.patches) {
      patch.ForEachSlot(
          [&](uint32_t slot) { covered_edges.insert(patch.GetElement(slot)); });
    }
    for (const uint32_t edge :
         FindVersion1AreaEdges(*graph_, std::get<Area>(change.target))) {
      const auto page = layer.owners.find(GetPageIndex(edge));
      const uint32_t owner = page == layer.owners.end()
                                 ? kNoOwner
                                 : page->second[GetSlotIndex(edge)];
      if (!covered_edges.contains(edge)) {
        AddOverride(change.layer, edge, change.effect, changes_);
        coverage.patches.push_back(Patch::FromElement(edge));
      } else if (owner != kNoOwner &&
                 changes_[owner - 1].target != change.target &&
                 std::ranges::binary_search(coverage.parts, edge, {},
                                            &EdgePart::edge)) {
        AddOverride(change.layer, edge, Effect::Clear(), changes_);
      }
    }
  }

  // Appends a change to one cell or edge, or widens the last of `changes`.
  void AddOverride(const std::string& layer, uint32_t element,
                   const Effect& effect, std::vector<Change>& changes) const {
    if (graph_ != nullptr) {
      changes.push_back({layer, GetSingleEdgeTarget(*graph_, element), effect});
      return;
    }
    const Cell cell = grid_->shape().GetCell(element);
    if (!changes.empty() && changes.back().layer == layer &&
        changes.back().effect == effect) {
      auto* row = std::get_if<CellRect>(&changes.back().target);
      if (row != nullptr && row->y == cell.y && GetEndX(*row) == cell.x) {
        ++row->width;
        return;
      }
    }
    changes.push_back({layer, CellRect{cell.x, cell.y, 1, 1}, effect});
  }

  // Visits each layer's elements, with the change that is in force on each.
  void ForEachOwner(
      absl::FunctionRef<void(uint32_t, const Change&)> visit) const {
    for (const auto& [name, layer] : layers_) {
      for (const auto& [page, owners] : layer.owners) {
        for (uint32_t slot = 0; slot < kPageSize; ++slot) {
          if (owners[slot] == kNoOwner) continue;
          visit(page * kPageSize + slot, changes_[owners[slot] - 1]);
        }
      }
    }
  }

  bool IsGridStep(uint32_t element) const {
    return grid_ != nullptr && GetPageIndex(element) >= kStepPages;
  }
  bool IsClosed(uint32_t element) const {
    if (graph_ != nullptr) return std::isinf(graph_->GetMapCost(element));
    return !IsGridStep(element) && !IsOpen(grid_->weights()[element]);
  }
  bool IsUnknownCell(uint32_t element) const {
    return grid_ != nullptr && IsClosed(element) &&
           grid_->weights()[element] != kWall;
  }

  const Map& map_;
  // Exactly one of these is not null.
  const Grid* grid_;
  const Graph* graph_;
  std::map<std::string, LayerState> layers_;
  std::vector<Change> changes_;
};

// Keeps closed what a `factor` kept closed under a `cost`. The shared layers
// combine with those of each session.
void PreserveFactorClosures(Version1Layers& shared,
                            std::vector<Version1Layers>& sessions) {
  const ElementSet shared_factors =
      shared.FindClosedElements(Effect::Kind::kFactor);
  ElementSet shared_opened = shared.FindClosedElements(Effect::Kind::kCost);
  shared.KeepCellsUnknown(
      [&](uint32_t cell) { return shared_factors.contains(cell); },
      shared_opened);
  ElementSet all_opened = shared_opened;
  for (Version1Layers& session : sessions) {
    const ElementSet factors =
        session.FindClosedElements(Effect::Kind::kFactor);
    ElementSet opened = session.FindClosedElements(Effect::Kind::kCost);
    session.KeepCellsUnknown(
        [&](uint32_t cell) {
          return factors.contains(cell) || shared_factors.contains(cell);
        },
        opened);
    session.BlockOpenedFactors([&](uint32_t element) {
      return opened.contains(element) || shared_opened.contains(element);
    });
    all_opened.insert(opened.begin(), opened.end());
  }
  shared.BlockOpenedFactors(
      [&](uint32_t element) { return all_opened.contains(element); });
}

absl::StatusOr<SessionImage> DecodeVersion1Trip(const std::string& bytes) {
  v1::SessionUpdate message;
  if (!message.ParseFromString(bytes)) {
    return absl::DataLossError("the record of its trip is damaged");
  }
  REPLAN_ASSIGN_OR_RETURN(Trip trip, wire::FromProto(message, absl::Now()));
  return SessionImage{std::move(trip), message.sequence()};
}

// Removes from the trip's via points and commitment what the position in
// `update` passed. Returns false, and leaves them, if the trip does not fit the
// layout.
bool ApplyProgress(const std::shared_ptr<LiveMap>& live, Trip update,
                   Trip& trip) {
  Trip before = trip;
  for (std::optional<Location>* position :
       {&before.position, &update.position}) {
    if (!*position) continue;
    *position =
        SnapToNearestNode(*live->map(), **position).value_or(**position);
  }
  for (std::vector<Location>* via : {&before.via, &update.via}) {
    for (Location& location : *via) {
      location = SnapToNearestNode(*live->map(), location).value_or(location);
    }
  }
  const auto planner = Planner::Restore(live, before);
  if (!planner.ok() || !(*planner)->Update(update).ok()) return false;
  const Trip after = (*planner)->trip(/*with_changes=*/false);
  trip.via.erase(trip.via.begin(),
                 trip.via.end() - static_cast<ptrdiff_t>(after.via.size()));
  trip.commitment = after.commitment;
  trip.commitment_lifted = after.commitment_lifted;
  return true;
}

absl::Status MigrateSession(const std::shared_ptr<LiveMap>& live,
                            const StoredSession& session,
                            const std::string& last_update,
                            const std::vector<Change>& changes,
                            std::vector<Write>& batch) {
  const Map& map = *live->map();
  REPLAN_ASSIGN_OR_RETURN(SessionImage image, DecodeVersion1Trip(session.trip));
  REPLAN_ASSIGN_OR_RETURN(const SessionImage last,
                          DecodeVersion1Trip(last_update));
  Trip& trip = image.trip;
  const Trip& update = last.trip;
  trip.changes = changes;
  if (update.options) trip.options = update.options;
  if (!update.goals.empty()) {
    trip.goals = update.goals;
    trip.via = update.via;
  }
  if ((!trip.via.empty() || trip.commitment || update.commitment) &&
      !ApplyProgress(live, update, trip) && update.commitment) {
    trip.commitment = update.commitment;
  }
  if (update.position) trip.position = update.position;
  // The commitment continues from the node that version 1 resolved.
  if (trip.position && trip.commitment && !trip.commitment->empty()) {
    trip.resolved_position = SnapToNearestNode(map, *trip.position);
  }
  image.change_frame = GetGridFrame(map);

  ChangeRecord record = EncodeChanges(std::exchange(trip.changes, {}));
  batch.emplace_back(writes::PutSession{session.name, session.map,
                                        EncodeSession(image), GenerateStamp()});
  batch.emplace_back(writes::AddSessionChanges{session.name, std::move(record),
                                               /*snapshot=*/true});
  return absl::OkStatus();
}

absl::Status MigrateMap(const StoredMap& map, const StoredState& state,
                        const LastUpdates& last_updates,
                        std::vector<Write>& batch) {
  if (map.records.empty()) return absl::DataLossError("its record is damaged");
  REPLAN_ASSIGN_OR_RETURN(const ImportedMap built,
                          BuildStoredMap(map.name, map.source));
  Version1Layers shared(*built.map);
  REPLAN_RETURN_IF_ERROR(shared.Replay(map.records));
  std::vector<const StoredSession*> sessions;
  std::vector<Version1Layers> session_layers;
  for (const StoredSession& session : state.sessions) {
    if (session.map != map.name) continue;
    sessions.push_back(&session);
    REPLAN_RETURN_IF_ERROR(AddErrorContext(
        session_layers.emplace_back(*built.map).Replay(session.records),
        "session ", QuoteText(session.name)));
  }
  PreserveFactorClosures(shared, session_layers);

  const std::vector<Change>& changes = shared.changes();
  const auto live = std::make_shared<LiveMap>(built.map, /*revision=*/0);
  REPLAN_RETURN_IF_ERROR(live->Replay(changes, map.revision));
  batch.emplace_back(writes::AddMapChanges{
      map.name, map.revision, EncodeChanges(changes), /*snapshot=*/true});
  for (size_t i = 0; i < sessions.size(); ++i) {
    const StoredSession& session = *sessions[i];
    REPLAN_RETURN_IF_ERROR(AddErrorContext(
        MigrateSession(live, session, last_updates.at(session.name),
                       session_layers[i].changes(), batch),
        "session ", QuoteText(session.name)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Write>> MigrateVersion1(
    const StoredState& state, const LastUpdates& last_updates) {
  Log(Severity::kWarning, "migrating the store from schema version 1 to ",
      kSchemaVersion, ": ", state.maps.size(), " map(s) and ",
      state.sessions.size(), " session(s)");
  std::vector<Write> batch;
  for (const StoredMap& map : state.maps) {
    REPLAN_RETURN_IF_ERROR(
        AddErrorContext(MigrateMap(map, state, last_updates, batch), "map ",
                        QuoteText(map.name)));
  }
  return batch;
}

}  // namespace replan::server

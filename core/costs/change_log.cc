#include "core/costs/change_log.h"

#include <algorithm>
#include <variant>

#include "core/map/graph.h"
#include "core/map/graph_builder.h"

namespace replan {

ChangeLog::ChangeLog(const Map& map) : map_(&map), frame_(GetGridFrame(map)) {}

void ChangeLog::Append(Entry entry) {
  const Target& target = entry.target;
  if (const auto* rect = std::get_if<CellRect>(&target)) {
    SubtractRect(*rect);
    EraseContainedShapes(entry);
  } else if (std::holds_alternative<Area>(target)) {
    for (const bool blocks : {false, true}) {
      const std::optional<Position> same = Find(target, blocks);
      if (same && CanReplace(entry, *same)) Erase(*same);
    }
    EraseContainedShapes(entry);
  } else {
    EraseTarget(target);
  }
  if (const auto* edge = std::get_if<EdgeRef>(&target)) SubtractEdge(*edge);
  if (const auto* node = std::get_if<NodeRef>(&target)) {
    const std::pair prefix(GetStepKeyPrefix(*node, map_->graph_spec()), false);
    for (auto step = by_key_.lower_bound(prefix);
         step != by_key_.end() && step->first.first.starts_with(prefix.first);
         step = by_key_.lower_bound(prefix)) {
      Erase(step->second);
    }
  }
  const Position position(++next_number_, 0);
  if (!entry.clears() || IsClearNeeded(target, position)) {
    Insert(position, std::move(entry));
  }
  while (!entries_.empty() && entries_.begin()->second.clears()) {
    Erase(entries_.begin()->first);
  }
}

std::pair<std::string, bool> ChangeLog::GetKey(const Target& target,
                                               bool blocks) const {
  return {GetTargetKey(target, map_->graph_spec()),
          blocks && std::holds_alternative<Area>(target)};
}

void ChangeLog::Insert(Position position, Entry entry) {
  const TargetKind kind = GetTargetKind(entry.target);
  auto& positions =
      entry.clears() ? clears_ : effects_[static_cast<size_t>(kind)];
  // Most entries are the newest.
  positions.insert(positions.end(), position);
  if (kind == TargetKind::kRect) {
    rects_.Insert(GetExtent(entry.target), position);
  } else {
    by_key_[GetKey(entry.target, entry.blocks())] = position;
  }
  if (kind == TargetKind::kArea) {
    areas_.Insert(GetExtent(entry.target), position);
  }
  entries_.emplace_hint(entries_.end(), position, std::move(entry));
}

ChangeLog::Entry ChangeLog::Erase(Position position) {
  Entry entry = std::move(entries_.extract(position).mapped());
  const TargetKind kind = GetTargetKind(entry.target);
  (entry.clears() ? clears_ : effects_[static_cast<size_t>(kind)])
      .erase(position);
  has_erased_effects_ |= !entry.clears();
  if (kind == TargetKind::kRect) {
    rects_.Erase(GetExtent(entry.target), position);
  } else {
    by_key_.erase(GetKey(entry.target, entry.blocks()));
  }
  if (kind == TargetKind::kArea) {
    areas_.Erase(GetExtent(entry.target), position);
  }
  return entry;
}

std::optional<ChangeLog::Position> ChangeLog::Find(const Target& target,
                                                   bool blocks) const {
  const auto found = by_key_.find(GetKey(target, blocks));
  if (found == by_key_.end()) return std::nullopt;
  return found->second;
}

void ChangeLog::EraseTarget(const Target& target) {
  if (const std::optional<Position> position = Find(target)) Erase(*position);
}

void ChangeLog::SubtractEdge(const EdgeRef& edge) {
  const auto [lane, suffix] = SplitEdgeId(edge.id);
  if (map_->graph_spec() != nullptr &&
      !static_cast<const Graph*>(map_)->IsUnionOfDirections(lane)) {
    return;
  }
  if (suffix.empty()) {
    EraseTarget(EdgeRef{lane + kForwardSuffix});
    EraseTarget(EdgeRef{lane + kReverseSuffix});
  } else if (const std::optional<Position> position = Find(EdgeRef{lane})) {
    const EdgeRef opposite{
        lane + (suffix == kForwardSuffix ? kReverseSuffix : kForwardSuffix)};
    std::vector<Patch> patches;
    const bool dormant =
        !map_->AppendCoveredPatches({.target = opposite}, patches).ok();
    Insert(*position, {opposite, Erase(*position).effect, dormant});
  }
}

void ChangeLog::EraseRedundantClears() {
  // Bounds the work of an update; EraseObsoleteAreas handles further clears.
  constexpr size_t kMaxClears = 256;
  if (!std::exchange(has_erased_effects_, false)) return;
  std::vector<Position> redundant;
  size_t checked_count = 0;
  for (auto clear = clears_.rbegin();
       clear != clears_.rend() && checked_count++ < kMaxClears; ++clear) {
    if (!IsClearNeeded(entries_.at(*clear).target, *clear)) {
      redundant.push_back(*clear);
    }
  }
  for (const Position& position : redundant) Erase(position);
}

bool ChangeLog::HasEarlierKind(std::initializer_list<TargetKind> kinds,
                               Position position) const {
  return std::ranges::any_of(kinds, [&](TargetKind kind) {
    const auto& positions = effects_[static_cast<size_t>(kind)];
    return !positions.empty() && *positions.begin() < position;
  });
}

bool ChangeLog::HasEarlierTarget(const Target& target,
                                 Position position) const {
  const std::optional<Position> found = Find(target);
  return found && *found < position && !clears_.contains(*found);
}

bool ChangeLog::HasEarlierEdgeChange(Position position) const {
  using enum TargetKind;
  return HasEarlierKind({kEdge, kNode, kNodeStep, kOtherStep}, position);
}

bool ChangeLog::HasEarlierRelatedEdge(const EdgeRef& edge,
                                      Position position) const {
  const std::string prefix = GetEdgeKeyPrefix(edge, map_->graph_spec());
  const DirectedLane own = SplitEdgeId(edge.id);
  size_t candidate_count = 0;
  for (auto next = by_key_.lower_bound({prefix, false});
       next != by_key_.end() && next->first.first.starts_with(prefix); ++next) {
    if (++candidate_count > kMaxCandidates) return true;
    const Entry& entry = entries_.at(next->second);
    if (next->second >= position || entry.clears()) continue;
    const DirectedLane other = SplitEdgeId(std::get<EdgeRef>(entry.target).id);
    if (own.lane != other.lane || own.suffix.empty() || other.suffix.empty()) {
      return true;
    }
  }
  return false;
}

bool ChangeLog::IsClearNeeded(const Target& target, Position position) const {
  using enum TargetKind;
  switch (GetTargetKind(target)) {
    case kRect:
      return OverlapsEarlierShape(target, position);
    case kArea:
      return HasEarlierEdgeChange(position) ||
             OverlapsEarlierShape(target, position);
    case kEdge:
      return HasEarlierKind({kArea, kNode, kNodeStep, kOtherStep}, position) ||
             HasEarlierRelatedEdge(std::get<EdgeRef>(target), position);
    case kNode:
      return HasEarlierKind({kArea, kEdge, kOtherStep}, position);
    case kNodeStep:
      return HasEarlierKind({kArea, kEdge, kOtherStep}, position) ||
             HasEarlierTarget(
                 std::get<NodeRef>(std::get<Step>(target).to.place), position);
    case kCellStep:
      return HasEarlierKind({kOtherStep}, position);
    case kOtherStep:
      return HasEarlierEdgeChange(position) ||
             HasEarlierKind({kArea, kCellStep}, position);
    case kStation:
      return false;
  }
  return true;
}

bool ChangeLog::HasUnresolvedTarget(const Target& target) const {
  const auto* rect = std::get_if<CellRect>(&target);
  if (rect == nullptr) {
    return std::ranges::any_of(std::array{false, true}, [&](bool blocks) {
      const std::optional<Position> position = Find(target, blocks);
      return position && !clears_.contains(*position);
    });
  }
  return !rects_.Search(GetExtent(target), SIZE_MAX, [&](Position position) {
    const Entry& entry = entries_.at(position);
    const auto shared = IntersectRects(*rect, std::get<CellRect>(entry.target));
    return entry.clears() || !shared ||
           IsWithinGrid(*shared, map_->grid_spec());
  });
}

}  // namespace replan

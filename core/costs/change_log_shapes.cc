// How the rectangles and areas of a ChangeLog replace each other.

#include <algorithm>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/costs/change_coverage.h"
#include "core/costs/change_log.h"
#include "core/costs/layer_effects.h"
#include "core/map/polygon.h"

namespace replan {
namespace {

// In metres. A clear within this distance of an area is kept on any layout, so
// that it survives a replacement by a finer grid and back.
constexpr double kMinAreaMargin = 1.5;

bool IsOnCellsLevel(const Target& target) {
  const auto* area = std::get_if<Area>(&target);
  return area != nullptr && area->level == kCellsLevel;
}

// Empty for the cells of a grid, in any form.
std::string GetShapeLevel(const Target& target) {
  const auto* area = std::get_if<Area>(&target);
  return area == nullptr || IsOnCellsLevel(target) ? "" : area->level;
}

// Whether it replaces edge, step and node changes on the edges that it touches.
bool ReplacesWholeEdges(const ChangeLog::Entry& entry) {
  return std::holds_alternative<Area>(entry.target) && !entry.blocks();
}

// The parts of `rect` around `hole`, which lies within it.
std::vector<CellRect> SplitAround(const CellRect& rect, const CellRect& hole) {
  std::vector<CellRect> pieces;
  const auto add_piece = [&](int64_t x, int64_t y, int64_t end_x,
                             int64_t end_y) {
    if (x >= end_x || y >= end_y) return;
    pieces.push_back({static_cast<int32_t>(x), static_cast<int32_t>(y),
                      static_cast<uint32_t>(end_x - x),
                      static_cast<uint32_t>(end_y - y)});
  };
  add_piece(rect.x, rect.y, GetEndX(rect), hole.y);
  add_piece(rect.x, hole.y, hole.x, GetEndY(hole));
  add_piece(GetEndX(hole), hole.y, GetEndX(rect), GetEndY(hole));
  add_piece(rect.x, GetEndY(hole), GetEndX(rect), GetEndY(rect));
  return pieces;
}

// A set of the elements of a map.
class ElementSet {
 public:
  void Add(const CoverageView& coverage_view) {
    for (const auto patches :
         {coverage_view.patches, coverage_view.border_patches}) {
      for (const Patch& patch : patches) pages_[patch.page].Add(patch);
    }
  }
  bool Overlaps(const CoverageView& coverage_view) const {
    const auto overlaps = [&](const Patch& patch) {
      const auto found = pages_.find(patch.page);
      for (size_t i = 0; found != pages_.end() && i < patch.words.size(); ++i) {
        if ((patch.words[i] & found->second.words[i]) != 0) return true;
      }
      return false;
    };
    return std::ranges::any_of(coverage_view.patches, overlaps) ||
           std::ranges::any_of(coverage_view.border_patches, overlaps);
  }

 private:
  absl::flat_hash_map<uint32_t, Patch> pages_;
};

}  // namespace

std::vector<Point> ChangeLog::GetPolygon(const Target& target) const {
  const auto* area = std::get_if<Area>(&target);
  if (area == nullptr) return GetCorners(std::get<CellRect>(target));
  std::vector<Point> corners = area->corners;
  if (frame_) {
    for (Point& corner : corners) corner = frame_->ConvertToCells(corner);
  }
  return corners;
}

Extent ChangeLog::GetExtent(const Target& target) const {
  Extent extent;
  for (const Point& corner : GetPolygon(target)) extent.Include(corner);
  return extent;
}

void ChangeLog::SubtractRect(const CellRect& rect) {
  std::vector<Position> candidates;
  rects_.Search(GetExtent(rect), SIZE_MAX, [&](Position position) {
    candidates.push_back(position);
    return true;
  });
  for (const Position& position : candidates) {
    const CellRect old = std::get<CellRect>(entries_.at(position).target);
    const std::optional<CellRect> hole = IntersectRects(old, rect);
    if (!hole) continue;
    const Effect effect = Erase(position).effect;
    for (const CellRect& piece : SplitAround(old, *hole)) {
      Insert({position.first, ++next_number_},
             {piece, effect, !ClipRect(piece, map_->grid_spec())});
    }
  }
}

bool ChangeLog::CanReplace(const Entry& later, Position position) const {
  const Entry& earlier = entries_.at(position);
  if (IsOnCellsLevel(later.target) && !later.blocks() && earlier.blocks()) {
    return false;
  }
  return ReplacesWholeEdges(later) || !ReplacesWholeEdges(earlier) ||
         !HasEarlierEdgeChange(position);
}

void ChangeLog::EraseContainedShapes(const Entry& entry) {
  const bool is_rect = std::holds_alternative<CellRect>(entry.target);
  // Without a frame, rectangles and areas cannot be compared.
  if (IsOnCellsLevel(entry.target) || (is_rect && !frame_)) return;
  const std::vector<Point> polygon = GetPolygon(entry.target);
  std::vector<Position> contained;
  const auto check_entry = [&](Position position) {
    const Target& target = entries_.at(position).target;
    if (GetShapeLevel(target) == GetShapeLevel(entry.target) &&
        ContainsPolygon(polygon, GetPolygon(target)) &&
        CanReplace(entry, position)) {
      contained.push_back(position);
    }
    return true;
  };
  // Erasures amortize the search, so it repeats while it erases entries.
  const Extent extent = GetExtent(entry.target);
  for (const auto* index : {&areas_, &rects_}) {
    if (index == &rects_ && (is_rect || !frame_)) break;
    for (size_t limit = kMaxCandidates;; limit *= 2) {
      const bool complete = index->Search(extent, limit, check_entry);
      for (const Position& position : contained) Erase(position);
      if (std::exchange(contained, {}).empty() || complete) break;
    }
  }
}

bool ChangeLog::OverlapsEarlierShape(const Target& target,
                                     Position position) const {
  const auto is_irrelevant = [&](Position other) {
    return other >= position || clears_.contains(other);
  };
  const auto overlaps = [&](const ExtentIndex<Position>& index, TargetKind kind,
                            const Extent& extent) {
    return HasEarlierKind({kind}, position) &&
           !index.Search(extent, kMaxCandidates, is_irrelevant);
  };
  Extent extent = GetExtent(target);
  if (std::holds_alternative<CellRect>(target)) {
    return frame_ ? overlaps(areas_, TargetKind::kArea, extent)
                  : HasEarlierKind({TargetKind::kArea}, position);
  }
  if (frame_ ? overlaps(rects_, TargetKind::kRect, extent)
             : HasEarlierKind({TargetKind::kRect}, position)) {
    return true;
  }
  const double margin = std::max(map_->GetAreaMargin(), kMinAreaMargin) /
                        (frame_ ? frame_->resolution : 1);
  extent.Include({extent.low.x - margin, extent.low.y - margin});
  extent.Include({extent.high.x + margin, extent.high.y + margin});
  return overlaps(areas_, TargetKind::kArea, extent);
}

bool ChangeLog::IsCoveredLater(Position position) const {
  constexpr size_t kMaxPointCandidates = 4096;
  const Target& target = entries_.at(position).target;
  std::vector<Point> points = GetPolygon(target);
  Point centre;
  for (const Point& corner : points) {
    centre.x += corner.x / static_cast<double>(points.size());
    centre.y += corner.y / static_cast<double>(points.size());
  }
  points.insert(points.begin(), centre);
  return std::ranges::all_of(points, [&](Point point) {
    bool covered = false;
    const auto check_entry = [&](Position other) {
      if (other <= position) return true;
      const Target& later = entries_.at(other).target;
      covered = GetShapeLevel(later) == GetShapeLevel(target) &&
                IntersectsPolygon(GetPolygon(later), point, point);
      return !covered;
    };
    areas_.Search({point, point}, kMaxPointCandidates, check_entry);
    if (!covered && frame_) {
      rects_.Search({point, point}, kMaxPointCandidates, check_entry);
    }
    return covered;
  });
}

void ChangeLog::EraseObsoleteAreas() {
  ChangeCoverage change_coverage;
  const auto resolve = [&](const Change& change) {
    // Entries were valid when they were appended.
    change_coverage.Resolve(*map_, {&change, 1}, /*stored=*/true).IgnoreError();
    return change_coverage[0];
  };
  // The orders of the entries, clears included, that are the last to change
  // some element of the current layout.
  absl::flat_hash_set<uint64_t> effective;
  LayerEffects replay;
  for (const auto& [position, entry] : entries_) {
    const Change change{
        .target = entry.target,
        .effect = entry.clears() ? Effect::Cost(1) : entry.effect};
    if (replay.Apply(change, resolve(change), position.first, {})
            .replaced_named_change) {
      effective.insert(position.first);
    }
  }
  for (const LayerEffects::Record& record : replay.records()) {
    if (record.live_count > 0) effective.insert(record.order);
  }

  ElementSet changed;
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto& [position, entry] = *next++;
    const bool is_area = std::holds_alternative<Area>(entry.target);
    if (is_area && !effective.contains(position.first) &&
        IsCoveredLater(position)) {
      Erase(position);
      continue;
    }
    const CoverageView coverage_view = resolve({.target = entry.target});
    if (!entry.clears()) {
      changed.Add(coverage_view);
    } else if (is_area && !changed.Overlaps(coverage_view) &&
               !OverlapsEarlierShape(entry.target, position)) {
      Erase(position);
    }
  }
}

}  // namespace replan

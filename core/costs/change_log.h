#ifndef REPLAN_CORE_COSTS_CHANGE_LOG_H_
#define REPLAN_CORE_COSTS_CHANGE_LOG_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "core/costs/extent_index.h"
#include "core/costs/target_key.h"
#include "core/map/grid_frame.h"
#include "core/model/change.h"

namespace replan {

// One layer's changes as they were stated, oldest first. Replaying them on any
// layout gives what the whole history would have given there.
//
// An entry is erased when a later change has the same or a containing target.
// Rectangles are subtracted from each other, and so are the directions of a
// two-way lane. A clear is kept only while it may overlap an earlier entry.
class ChangeLog {
 public:
  // The order of a change, and a number that distinguishes its pieces.
  using Position = std::pair<uint64_t, uint64_t>;
  struct Entry {
    bool clears() const { return effect.kind == Effect::Kind::kClear; }
    bool blocks() const { return effect.kind == Effect::Kind::kBlocked; }

    Target target;
    Effect effect;
    bool dormant = false;
  };

  // `map` must outlive the log.
  explicit ChangeLog(const Map& map);

  void Append(Entry entry);
  // Erases the clears that no longer overlap an earlier entry.
  void EraseRedundantClears();
  // Erases the areas that have no effect on the current layout, and negligible
  // effect on any other. Takes as long as applying all entries.
  void EraseObsoleteAreas();

  const std::map<Position, Entry>& entries() const { return entries_; }
  // Whether clearing `target`, which does not resolve, removes an entry.
  bool HasUnresolvedTarget(const Target& target) const;

 private:
  // Bounds the work of a spatial search whose result is only an optimisation.
  static constexpr size_t kMaxCandidates = 128;

  std::pair<std::string, bool> GetKey(const Target& target, bool blocks) const;
  void Insert(Position position, Entry entry);
  // Returns the entry.
  Entry Erase(Position position);
  std::optional<Position> Find(const Target& target, bool blocks = false) const;
  void EraseTarget(const Target& target);

  void SubtractRect(const CellRect& rect);
  void SubtractEdge(const EdgeRef& edge);
  void EraseContainedShapes(const Entry& entry);
  // For a later rectangle or area that contains the one at `position`.
  bool CanReplace(const Entry& later, Position position) const;

  bool IsClearNeeded(const Target& target, Position position) const;
  // These query the entries before `position` that are not clears.
  bool HasEarlierKind(std::initializer_list<TargetKind> kinds,
                      Position position) const;
  bool HasEarlierTarget(const Target& target, Position position) const;
  bool HasEarlierEdgeChange(Position position) const;
  bool HasEarlierRelatedEdge(const EdgeRef& edge, Position position) const;
  bool OverlapsEarlierShape(const Target& target, Position position) const;
  // Whether later entries cover the corners and the centre of an area.
  bool IsCoveredLater(Position position) const;

  // Of a rectangle or area: in cells on a grid, and as stated on a graph.
  std::vector<Point> GetPolygon(const Target& target) const;
  Extent GetExtent(const Target& target) const;

  const Map* map_;
  std::optional<GridFrame> frame_;
  std::map<Position, Entry> entries_;
  uint64_t next_number_ = 0;
  bool has_erased_effects_ = false;

  absl::btree_set<Position> clears_;
  // The other entries, by TargetKind.
  std::array<absl::btree_set<Position>, kTargetKindCount> effects_;
  // All but rectangles. A blocked area has a key of its own, as it need not
  // replace the same area with another effect.
  absl::btree_map<std::pair<std::string, bool>, Position> by_key_;
  ExtentIndex<Position> rects_;
  ExtentIndex<Position> areas_;
};

}  // namespace replan

#endif  // REPLAN_CORE_COSTS_CHANGE_LOG_H_

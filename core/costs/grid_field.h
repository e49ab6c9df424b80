#ifndef REPLAN_CORE_COSTS_GRID_FIELD_H_
#define REPLAN_CORE_COSTS_GRID_FIELD_H_

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/paged_array.h"
#include "core/costs/bit_plane.h"
#include "core/costs/field.h"
#include "core/costs/inflation.h"
#include "core/costs/overrides.h"
#include "core/costs/sweeps.h"
#include "core/map/grid.h"

namespace replan {

// See GraphField for the interface that the search templates use.
class GridField final : public Field {
 public:
  static constexpr bool kSymmetric = true;

  explicit GridField(const Grid& grid);

  const Grid& map() const { return *grid_; }
  const GridShape& shape() const { return shape_; }
  Moves moves() const { return moves_; }
  Weight weight(NodeId node) const { return weights_[node]; }
  // The weights of the square that starts at `corner`, on the map or its ring.
  SquareWeights GetSquareWeights(Cell corner) const;
  // No step costs less than one between two cells of this weight.
  Weight min_weight() const { return static_cast<Weight>(rate_.value()); }

  const BitPlane& rows() const { return rows_; }
  const BitPlane& columns() const { return columns_; }
  // Tests the cells from `a` to `b`, which share a row or column.
  bool AreAllPlain(Cell a, Cell b) const {
    return a.y == b.y ? rows_.AreAllPlain(a.y + 1, a.x + 1, b.x + 1)
                      : columns_.AreAllPlain(a.x + 1, a.y + 1, b.y + 1);
  }
  // Whether nothing is cheaper than a plain cell.
  bool plain_is_minimum() const { return !rate_.lowered(); }
  // Whether a significant fraction of the open cells was not plain at
  // construction, as on a costmap or with inflation.
  bool graded() const { return graded_; }
  bool has_changed_steps() const { return changed_steps_ > 0; }
  // Whether a square's weights determine the costs of all moves within it.
  bool divides_into_blocks() const { return !has_changed_steps(); }
  bool IsStepChanged(NodeId from, uint32_t heading) const {
    return has_changed_steps() &&
           steps_[GetStepIndex(from, heading)] != kNoOverride;
  }

  // For a cell of the map.
  bool EndsChangedStep(NodeId node) const;

  struct Neighbourhood {
    std::array<NodeId, kHeadings> nodes;
    std::array<Weight, kHeadings> weights;
    Weight centre;
  };
  [[gnu::always_inline]] Neighbourhood GetNeighbourhood(NodeId node) const {
    Neighbourhood around;
    const Weight* centre = &weights_[node];
    around.centre = *centre;
    if (IsInnerCell(node)) {
#pragma GCC unroll 8
      for (uint32_t h = 0; h < kHeadings; ++h) {
        around.nodes[h] = node + GetHeadingOffset(h);
        around.weights[h] = centre[GetHeadingOffset(h)];
      }
    } else if (IsOpen(around.centre)) {
#pragma GCC unroll 8
      for (uint32_t h = 0; h < kHeadings; ++h) {
        around.nodes[h] = shape_.GetNeighbour(node, h);
        around.weights[h] = weights_[around.nodes[h]];
      }
    }
    return around;
  }

  // Whether `node` is interior to its tile and its neighbours' weights are
  // equal.
  bool HasUniformNeighbourhood(NodeId node) const {
    if (!IsInnerCell(node)) return false;
    const Weight* centre = &weights_[node];
    Weight differing = 0;
    for (uint32_t h = 0; h < kHeadings; ++h)
      differing |= centre[GetHeadingOffset(h)] ^ *centre;
    return differing == 0;
  }

  // The mask of legal headings, given the mask of `open` neighbours.
  static constexpr uint32_t GetLegalHeadings(uint32_t open, Moves moves) {
    if (moves == Moves::kFour) return open & 0xF;
    if (moves == Moves::kEightCuttingCorners) return open;
    const uint32_t next = (open >> 1 & 7) | (open & 1) << 3;
    return open & (0xF | (open & next & 0xF) << 4);
  }
  static uint32_t GetOpenHeadings(const Neighbourhood& around) {
    uint32_t open = 0;
#pragma GCC unroll 8
    for (uint32_t h = 0; h < kHeadings; ++h) {
      open |= (IsOpen(around.weights[h]) ? 1U : 0U) << h;
    }
    return open;
  }

  // These three compute all eight moves before branching, since branches on
  // individual moves are unpredictable.
  template <Direction kDirection, typename Visit>
  [[gnu::always_inline]] void ForEachArc(NodeId node, Visit visit) const {
    Arcs arcs;
    FindArcs<kDirection>(node, arcs, [](uint32_t, NodeId, Cost, auto) {});
    arcs.ForEach(arcs.legal, visit);
  }
  template <Direction kDirection, typename Table, typename Predicate,
            typename Visit>
  [[gnu::always_inline]] void ForEachArcIf(NodeId node, const Table& table,
                                           Predicate predicate,
                                           Visit visit) const {
    Arcs arcs;
    uint32_t chosen = 0;
    FindArcs<kDirection>(
        node, arcs, [&](uint32_t h, NodeId next, Cost cost, auto same_page) {
          chosen |=
              (predicate(Entry(table, node, h, next, same_page), cost) ? 1U
                                                                       : 0U)
              << h;
        });
    arcs.ForEach(arcs.legal & chosen, visit);
  }
  template <Direction kDirection, typename Table>
  [[gnu::always_inline]] std::pair<Cost, NodeId> FindBestArc(
      NodeId node, const Table& table) const {
    Arcs arcs;
    std::pair best(kInfinite, kNoNode);
    FindArcs<kDirection>(
        node, arcs, [&](uint32_t h, NodeId next, Cost cost, auto same_page) {
          const Cost closed = Cost{~arcs.legal >> h & 1} << 62;
          const Cost sum =
              (Entry(table, node, h, next, same_page).g + cost) | closed;
          best.second = sum < best.first ? next : best.second;
          best.first = std::min(best.first, sum);
        });
    return best;
  }

  template <Direction kDirection, typename Visit>
  void ForEachNeighbour(NodeId node, Visit visit) const {
    const Cell cell = shape_.GetCell(node);
    for (uint32_t h = 0; h < (moves_ == Moves::kFour ? 4 : kHeadings); ++h) {
      const Cell next{cell.x + kDx[h], cell.y + kDy[h]};
      if (shape_.bounds().Contains(next)) visit(shape_.GetNode(next));
    }
  }

  // The cells at the ends of every move that may have changed.
  Box GetAffectedCells(const PageDelta& page_delta) const {
    return shape_.GetBoundingBox(page_delta.patch)
        .Dilate(1)
        .Intersect(shape_.bounds());
  }
  template <typename IsPageAllocated, typename Visit>
  void ForEachEnd(const PageDelta& page_delta, IsPageAllocated near,
                  Visit visit) const {
    const Box box = GetAffectedCells(page_delta);
    // The box is at most 18 cells wide, so these samples hit each of its pages.
    bool has_allocated_page = false;
    for (const int y : {box.y0, (box.y0 + box.y1) / 2, box.y1}) {
      for (const int x : {box.x0, (box.x0 + box.x1) / 2, box.x1}) {
        has_allocated_page |= near(shape_.GetNode({x, y}));
      }
    }
    if (!has_allocated_page) return;
    for (int y = box.y0; y <= box.y1; ++y) {
      for (int x = box.x0; x <= box.x1; ++x) visit(shape_.GetNode({x, y}));
    }
  }

  // The cost of one step; kInfinite if it is closed.
  Cost GetMoveCost(NodeId from, uint32_t heading) const;
  // The cost of a straight line between two cell centres, at any angle.
  Cost GetLineCost(NodeId from, NodeId to) const;
  Run GetMoveRun(NodeId from, NodeId to) const;
  Path BuildPath(std::span<const NodeId> nodes) const;
  template <typename Table>
  void ExtendStraight(const Table& table, std::vector<NodeId>& nodes) const {
    if (has_changed_steps()) return;
    NodeId node = nodes.back();
    const Cell before = shape_.GetCell(nodes[nodes.size() - 2]);
    const int dx = shape_.GetCell(node).x - before.x;
    const int dy = shape_.GetCell(node).y - before.y;
    const bool diagonal = dx != 0 && dy != 0;
    while (true) {
      const NodeId next = shape_.OffsetNode(node, dx, dy);
      if (!IsNodeOpen(next) ||
          table.Get(next).g +
                  GetStepCost(weight(node), weight(next), diagonal) !=
              table.Get(node).rhs ||
          (diagonal && moves_ == Moves::kEight &&
           !(IsNodeOpen(shape_.OffsetNode(node, dx, 0)) &&
             IsNodeOpen(shape_.OffsetNode(node, 0, dy))))) {
        return;
      }
      nodes.push_back(node = next);
    }
  }
  // A run of `steps` from a cell, with its cost.
  Run MakeRun(NodeId from, uint32_t heading, uint32_t steps) const;
  // Merges `run` into the last run if they have the same heading.
  static void Append(Path& path, const Run& run);

  // For a vehicle that is too near an obstacle: opens the cells of its escape
  // paths. Returns false, and changes nothing, if there are none.
  bool OpenEscape(const GridField& base_field, NodeId start, Delta& delta);

  std::unique_ptr<Field> Clone() const override;
  void Compose(const LayerView& layers, std::span<const Patch> dirty,
               const Field* underlying, Delta& delta) override;
  void AppendChangedPages(const Field& older,
                          std::vector<Patch>& dirty) const override;
  std::unique_ptr<Field> BuildForVehicleKind(
      const VehicleKind& kind) const override;
  void ApplyBaseDelta(const Field& base_field, const Delta& base_delta,
                      Delta& delta) override;
  void Diff(const Field& older, Delta& delta) const override;
  void ShareEqualPages(const Field& other, const Delta& touched,
                       bool expected) override;
  size_t CountBytesNotSharedWith(const Field& other) const override;
  double GetDiscount(const Field& floor, uint32_t page) const override;
  void LowerTo(const Field& other) override;
  bool IsNodeOpen(NodeId node) const override { return IsOpen(weights_[node]); }
  size_t UpdatePathCosts(Path& path, const Delta* delta) const override;
  std::optional<Cost> Advance(Path& path, NodeId node) const override;
  void Finish(Path& path) const override;
  double GetCost(std::span<const Run> runs) const override;

 private:
  using Page = PagedArray<Weight>::Page;
  using Steps = PagedArray<double, 10>;

  struct Arcs {
    template <typename Visit>
    [[gnu::always_inline]] void ForEach(uint32_t headings, Visit& visit) const {
      for (; headings != 0; headings &= headings - 1) {
        const int h = std::countr_zero(headings);
        visit(nodes[h], costs[h]);
      }
    }
    uint32_t legal = 0;
    std::array<NodeId, kHeadings> nodes;
    std::array<Cost, kHeadings> costs;
  };

  static constexpr bool IsInnerCell(NodeId node) {
    return (node & 0xF) - 1 < 14 && (node & 0xF0) - 0x10 < 0xE0;
  }
  static constexpr int GetHeadingOffset(uint32_t heading) {
    return kDy[heading] * GridShape::kTile + kDx[heading];
  }
  template <typename Table, typename SamePage>
  [[gnu::always_inline]] static const auto& Entry(const Table& table,
                                                  NodeId node, uint32_t heading,
                                                  NodeId next,
                                                  SamePage /*same_page*/) {
    if constexpr (SamePage::value)
      return (&table.Get(node))[GetHeadingOffset(heading)];
    return table.Get(next);
  }

  // Sets `arcs.legal`, and then unless the cell is closed calls
  // `each(heading, neighbour, cost, same_page)` for all headings.
  template <Direction kDirection, typename Each>
  [[gnu::always_inline]] void FindArcs(NodeId node, Arcs& arcs,
                                       Each each) const {
    const Weight* centre = &weights_[node];
    if (!IsOpen(*centre)) return;
    if (IsInnerCell(node) && !has_changed_steps()) [[likely]] {
      uint32_t open = 0;
#pragma GCC unroll 8
      for (uint32_t h = 0; h < kHeadings; ++h)
        open |= (~centre[GetHeadingOffset(h)] >> 31) << h;
      arcs.legal = GetLegalHeadings(open, moves_);
#pragma GCC unroll 8
      for (uint32_t h = 0; h < kHeadings; ++h) {
        each(h, arcs.nodes[h] = node + GetHeadingOffset(h),
             arcs.costs[h] = GetStepCost(*centre, centre[GetHeadingOffset(h)],
                                         IsDiagonal(h)),
             std::true_type());
      }
      return;
    }
    FindAnyArcs(node, kDirection, arcs);
#pragma GCC unroll 8
    for (uint32_t h = 0; h < kHeadings; ++h)
      each(h, arcs.nodes[h], arcs.costs[h], std::false_type());
  }
  void FindAnyArcs(NodeId node, Direction direction, Arcs& arcs) const;

  bool IsPlain(NodeId node) const {
    const Cell cell = shape_.GetCell(node);
    const uint32_t index = rows_.GetIndex(cell.y + 1, cell.x + 1);
    return (rows_[index].plain >> ((cell.x + 1) % 64) & 1) != 0;
  }

  // Copies the weights of the cells in `patch` from `page`.
  void Write(const Patch& patch, const Page& page, Delta& delta);
  void WriteBits(const Patch& patch);
  bool DetectGradedCosts() const;
  // A changed step's cost can decrease when one of its cells' weights
  // increases.
  bool EndsChangedStep(const Patch& patch) const;
  // The one page of covered_ for all that no layer has an effect on.
  static const CowPtr<Page>& GetEmptyOverrides();
  void ComposeCells(const LayerView& layers, const Patch& patch,
                    const GridField* underlying, Delta& delta);
  void ComposeSteps(const LayerView& layers, const Patch& patch,
                    const GridField* underlying, Delta& delta);
  void WriteStep(uint32_t step, double cost, Delta& delta);
  double GetStepOverride(uint32_t step) const {
    return steps_.empty() ? kNoOverride : steps_[step];
  }
  Cost GetFixedStepCost(double cost, uint32_t heading) const;
  void AddStepDelta(uint32_t step, Delta& delta) const;
  // Visits each step whose override is not the same in `other`.
  void ForEachDifferingStep(const GridField& other,
                            absl::FunctionRef<void(uint32_t)> visit) const;
  void Inflate(const GridField& base_field, const Box& box, Delta& delta);

  // Two runs in the other order, if that costs no more.
  std::optional<std::pair<Run, Run>> TrySwapRuns(const Run& a,
                                                 const Run& b) const;

  const Grid* grid_;
  GridShape shape_;
  Moves moves_;
  PagedArray<Weight> weights_;
  BitPlane rows_;
  BitPlane columns_;
  bool graded_ = false;
  // In weights.
  MinCostRate rate_;
  // In user units; empty until a change first targets a step.
  Steps steps_;
  int64_t changed_steps_ = 0;
  // Shared base fields only: each cell's override, as weight.h describes.
  PagedArray<Weight> covered_;
  // Null for a base field.
  std::shared_ptr<const Inflation> inflation_;
};

// `field` must be of a grid.
inline const GridField& AsGrid(const Field& field) {
  return static_cast<const GridField&>(field);
}

}  // namespace replan

#endif  // REPLAN_CORE_COSTS_GRID_FIELD_H_

// Jump point search (Harabor and Grastien), for any weights. It jumps across
// plain cells, and stops beside costlier ones as it does at corners. Among
// those it takes single steps, pruned by the rule in jump_pruning.h.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "core/algorithms/algorithms.h"
#include "core/algorithms/jump_pruning.h"
#include "core/kernels/rejoining_search.h"

namespace replan {
namespace {

// The goals on each row or column, in BitPlane's coordinates.
class GoalLines {
 public:
  void Clear() {
    lines_ = 0;
    keys_.clear();
  }
  void Add(uint32_t line, uint32_t position) {
    lines_ |= 1ULL << (line % 64);
    keys_.push_back(line << 16 | position);
  }
  void Sort() { std::ranges::sort(keys_); }

  // Moves `stop` back to the first goal after `from`, if there is one by then.
  template <int kStep>
  bool Clip(uint32_t line, uint32_t from, uint32_t& stop) const {
    if ((lines_ >> (line % 64) & 1) == 0) [[likely]]
      return false;
    const uint32_t key = line << 16 | from;
    const auto next = kStep > 0 ? std::ranges::upper_bound(keys_, key)
                                : std::ranges::lower_bound(keys_, key);
    if (next == (kStep > 0 ? keys_.end() : keys_.begin())) return false;
    const uint32_t goal = kStep > 0 ? *next : *(next - 1);
    const uint32_t end = line << 16 | stop;
    if (kStep > 0 ? goal > end : goal < end) return false;
    stop = goal & 0xFFFF;
    return true;
  }

 private:
  uint64_t lines_ = 0;
  std::vector<uint32_t> keys_;
};

// The first position after `from` on a line that is not plain, or that has a
// neighbour beside it to which an optimal path may lead through that position.
struct LineStop {
  uint32_t position;
  bool open;
};
template <Moves kMoves, int kStep, bool kInner>
[[gnu::always_inline]] inline LineStop ScanLine(const BitPlane& plane,
                                                uint32_t line, uint32_t from) {
  uint32_t index = plane.GetIndex(line, from);
  uint32_t base = from & ~63U;
  uint64_t ahead = kStep > 0 ? ~1ULL << (from % 64) : ~(~0ULL << (from % 64));
  // Whether the last cell of the word before was plain, on each side.
  uint64_t left_carry = 0;
  uint64_t right_carry = 0;
  while (true) {
    const BitPlane::Word* word = &plane[index];
    const BitPlane::Word left = kInner ? word[-1] : plane[index - 1];
    const BitPlane::Word right = kInner ? word[1] : plane[index + 1];
    const auto beside = [](BitPlane::Word side, uint64_t& carry) {
      if (kMoves == Moves::kEightCuttingCorners) return ~side.plain;
      const uint64_t behind = kStep > 0 ? side.plain << 1 | carry >> 63
                                        : side.plain >> 1 | carry << 63;
      carry = side.plain;
      return side.open & ~(side.plain & behind);
    };
    const uint64_t stops = ahead & (~word->plain | beside(left, left_carry) |
                                    beside(right, right_carry));
    if (stops != 0) {
      const uint32_t bit =
          kStep > 0 ? std::countr_zero(stops) : 63 - std::countl_zero(stops);
      return {base + bit, (word->open >> bit & 1) != 0};
    }
    ahead = ~0ULL;
    index += kStep * plane.stride();
    base += kStep * 64;
  }
}

template <Moves kMoves>
class JumpPointSearch final
    : public RejoiningSearch<JumpPointSearch<kMoves>, GridField> {
  using Base = RejoiningSearch<JumpPointSearch, GridField>;
  using Base::field;
  using Base::tree;

 public:
  using Base::Base;

  Cost Rank(NodeId node, Cost g) const { return g + this->estimate()(node); }

  void ExpandTop() {
    parent_ = tree().top().node();
    const Label& label = tree().Close();
    const uint32_t arrival = label.arrival;
    const Cost g = label.g;
    const GridField::Neighbourhood around = field().GetNeighbourhood(parent_);
    const bool irregular =
        field().has_changed_steps() && IsNearChangedStep(around);
    uint32_t headings = parent_ == this->start() || irregular
                            ? GridField::GetLegalHeadings(
                                  GridField::GetOpenHeadings(around), kMoves)
                            : GetSuccessorHeadings(around, arrival, kMoves);
    const bool jumps =
        around.centre == plain_ && field().plain_is_minimum() && !irregular;
    const Cell cell = field().shape().GetCell(parent_);
    if (jumps && TryDirectPath(cell, g)) headings = 0;
    for (; headings != 0; headings &= headings - 1) {
      const uint32_t heading = std::countr_zero(headings);
      if (jumps) {
        Jump(heading, cell.x + 1, cell.y + 1, g);
        continue;
      }
      if (!irregular) {
        Step(around, heading, g);
      } else if (const Cost cost = field().GetMoveCost(parent_, heading);
                 cost < kInfinite) {
        AddSuccessor(around.nodes[heading], g + cost, heading);
      }
    }
    for (const Successor& at :
         std::span(successors_.data(), std::exchange(successor_count_, 0))) {
      tree().Relax(at.node, at.g, parent_, this->rank(), at.heading);
    }
  }

  Path BuildPathTo(NodeId end) const {
    const GridShape& shape = field().shape();
    Path path{this->start()};
    const std::vector<NodeId> nodes = tree().GetPathFromRoot(end);
    path.runs.reserve(2 * nodes.size());
    for (size_t i = 1; i < nodes.size(); ++i) {
      const Cell from = shape.GetCell(nodes[i - 1]);
      const Cell to = shape.GetCell(nodes[i]);
      const Label& label = tree().label(nodes[i]);
      Cost cost = label.g - tree().label(nodes[i - 1]).g;
      const auto [sweep, swept, corner, scanned] = SplitJump(from, to);
      if (swept > 0 && scanned > 0) {
        const Cost sweep_cost = swept * GetStepCost(plain_, plain_, !kFour);
        GridField::Append(path, {path.end(), shape.GetNode(corner), sweep,
                                 static_cast<uint32_t>(swept), sweep_cost});
        cost -= sweep_cost;
      }
      const auto steps = static_cast<uint32_t>(scanned > 0 ? scanned : swept);
      GridField::Append(path,
                        {path.end(), nodes[i], label.arrival, steps, cost});
    }
    return path;
  }

  uint64_t jumped() const override { return jumped_; }

 private:
  static constexpr bool kFour = kMoves == Moves::kFour;
  // A sweep stops every kSweepRows rows, so that the heuristic can drop one
  // that leads away, and two along the same line become one.
  static constexpr uint32_t kSweepRows = 16;

  // Limits the steps of failed TryDirectPath calls, per expansion.
  static constexpr int kDirectStepsPerExpansion = 64;

  // A jump is a sweep over plain cells and then a scan; either may be empty.
  struct JumpParts {
    uint32_t sweep;
    int swept;
    Cell corner;
    int scanned;
  };
  static JumpParts SplitJump(Cell from, Cell to) {
    const int width = std::abs(to.x - from.x);
    const int height = std::abs(to.y - from.y);
    const uint32_t sweep = GetHeading(kFour ? 0 : to.x - from.x, to.y - from.y);
    const int swept = kFour ? height : std::min(width, height);
    return {sweep,
            swept,
            {from.x + kDx[sweep] * swept, from.y + kDy[sweep] * swept},
            kFour ? width : std::abs(width - height)};
  }

  void OnQueryChanged(const typename Base::QueryDiff& query_diff) override {
    Base::OnQueryChanged(query_diff);
    plain_ = field().map().min_weight();
    jumped_ = 0;
    direct_path_credit_ = 0;
    if (!query_diff.goals_moved) return;
    goal_rows_.Clear();
    goal_columns_.Clear();
    for (const NodeId goal : this->goals()) {
      const Cell cell = field().shape().GetCell(goal);
      goal_rows_.Add(cell.y + 1, cell.x + 1);
      goal_columns_.Add(cell.x + 1, cell.y + 1);
    }
    goal_rows_.Sort();
    goal_columns_.Sort();
  }

  bool IsNearChangedStep(const GridField::Neighbourhood& around) const {
    return std::ranges::any_of(around.nodes, [&](NodeId node) {
      return field().IsNodeOpen(node) && field().EndsChangedStep(node);
    });
  }

  // Buffers the successor while its landmark row is prefetched.
  [[gnu::always_inline]] void AddSuccessor(NodeId node, Cost g,
                                           uint32_t heading) {
    this->estimate().Prefetch(node);
    successors_[successor_count_++] = {g, node, heading};
  }

  // One step and, straight across a uniform region of costlier cells, those
  // that would only follow from it, up to the edge of the tile.
  void Step(const GridField::Neighbourhood& around, uint32_t heading, Cost g) {
    NodeId node = around.nodes[heading];
    const Weight weight = around.weights[heading];
    g += GetStepCost(around.centre, weight, IsDiagonal(heading));
    if (weight == around.centre && !IsSweep(heading, kMoves) &&
        !field().has_changed_steps()) {
      while (field().HasUniformNeighbourhood(node) && !this->IsGoal(node)) {
        node = field().shape().GetNeighbour(node, heading);
        g += GetStepCost(weight, weight, false);
      }
    }
    AddSuccessor(node, g, heading);
  }

  // Reaches the goal by one sweep and one scan, if they cross only plain cells
  // and cost no more than the estimate. That ends the search.
  bool TryDirectPath(Cell from, Cost g) {
    const NodeId goal = this->goals()[0];
    const Cell to = field().shape().GetCell(goal);
    const auto [sweep, swept, corner, scanned] = SplitJump(from, to);
    const Cost cost = g + swept * GetStepCost(plain_, plain_, !kFour) +
                      scanned * GetStepCost(plain_, plain_, false);
    direct_path_credit_ += kDirectStepsPerExpansion;
    if (direct_path_credit_ < 0 || cost != Rank(parent_, g) ||
        !field().AreAllPlain(corner, to)) {
      return false;
    }
    uint32_t x = from.x + 1;
    uint32_t y = from.y + 1;
    for (int i = 0; i < swept; ++i, --direct_path_credit_) {
      const uint32_t next_x = x + kDx[sweep];
      const uint32_t next_y = y + kDy[sweep];
      if ((GetMoveBits(x, y, next_x, next_y).plain & 1) == 0) return false;
      x = next_x;
      y = next_y;
    }
    AddSuccessor(
        goal, cost,
        scanned == 0 ? sweep : GetHeading(to.x - corner.x, to.y - corner.y));
    return true;
  }

  // In bit 0: whether one step of a sweep can be taken, and is all plain.
  [[gnu::always_inline]] BitPlane::Word GetMoveBits(uint32_t x, uint32_t y,
                                                    uint32_t next_x,
                                                    uint32_t next_y) const {
    const BitPlane& rows = field().rows();
    const auto bits_at = [&](uint32_t column, uint32_t row) {
      const BitPlane::Word& word = rows[rows.GetIndex(row, column)];
      return BitPlane::Word{word.open >> (column % 64),
                            word.plain >> (column % 64)};
    };
    BitPlane::Word all = bits_at(next_x, next_y);
    if constexpr (!kFour) {
      const BitPlane::Word a = bits_at(next_x, y);
      const BitPlane::Word b = bits_at(x, next_y);
      all.plain &= a.plain & b.plain;
      if (kMoves == Moves::kEight) all.open &= a.open & b.open;
    }
    return all;
  }

  NodeId GetNode(uint32_t x, uint32_t y) const {
    return field().shape().GetNode(
        {static_cast<int>(x) - 1, static_cast<int>(y) - 1});
  }

  // From here on, x and y are in BitPlane's coordinates, of a plain cell.
  void Jump(uint32_t heading, uint32_t x, uint32_t y, Cost g) {
    switch (heading) {
      case 0:
        return JumpAlong<0>(x, y, g);
      case 1:
        return JumpAlong<1>(x, y, g);
      case 2:
        return JumpAlong<2>(x, y, g);
      case 3:
        return JumpAlong<3>(x, y, g);
      case 4:
        return JumpAlong<4>(x, y, g);
      case 5:
        return JumpAlong<5>(x, y, g);
      case 6:
        return JumpAlong<6>(x, y, g);
      default:
        return JumpAlong<7>(x, y, g);
    }
  }

  template <uint32_t kHeading>
  void JumpAlong(uint32_t x, uint32_t y, Cost g) {
    if constexpr (IsSweep(kHeading, kMoves)) {
      Sweep<kHeading>(x, y, g);
    } else if constexpr (!IsDiagonal(kHeading)) {
      Scan<kHeading>(x, y, g);
    }
  }

  template <int kStep>
  [[gnu::noinline]] static LineStop ScanOuterLine(const BitPlane& plane,
                                                  uint32_t line,
                                                  uint32_t from) {
    return ScanLine<kMoves, kStep, false>(plane, line, from);
  }

  template <uint32_t kHeading>
  [[gnu::always_inline]] void Scan(uint32_t x, uint32_t y, Cost g) {
    constexpr bool kAlongRow = kDy[kHeading] == 0;
    constexpr int kStep = kDx[kHeading] + kDy[kHeading];
    const BitPlane& plane = kAlongRow ? field().rows() : field().columns();
    const uint32_t line = kAlongRow ? y : x;
    const uint32_t from = kAlongRow ? x : y;
    auto [stop, open] = BitPlane::IsInner(line)
                            ? ScanLine<kMoves, kStep, true>(plane, line, from)
                            : ScanOuterLine<kStep>(plane, line, from);
    const GoalLines& goals = kAlongRow ? goal_rows_ : goal_columns_;
    if (!goals.template Clip<kStep>(line, from, stop) && !open) return;
    const NodeId node = kAlongRow ? GetNode(stop, y) : GetNode(x, stop);
    const Weight last = field().weight(node);
    if (!IsOpen(last)) return;
    const Cost steps = kStep > 0 ? stop - from : from - stop;
    jumped_ += steps - 1;
    AddSuccessor(node,
                 g + (steps - 1) * GetStepCost(plain_, plain_, false) +
                     GetStepCost(plain_, last, false),
                 kHeading);
  }

  template <uint32_t kHeading>
  void Sweep(uint32_t x, uint32_t y, Cost g) {
    while (true) {
      const uint32_t next_x = x + kDx[kHeading];
      const uint32_t next_y = y + kDy[kHeading];
      const BitPlane::Word all = GetMoveBits(x, y, next_x, next_y);
      if ((all.open & 1) == 0) return;
      x = next_x;
      y = next_y;
      if ((all.plain & 1) == 0 || y % kSweepRows == 0 ||
          this->IsGoal(GetNode(x, y))) {
        const NodeId node = GetNode(x, y);
        return AddSuccessor(
            node, g + GetStepCost(plain_, field().weight(node), !kFour),
            kHeading);
      }
      g += GetStepCost(plain_, plain_, !kFour);
      Scan<kFour ? 0 : kHeading % 4>(x, y, g);
      Scan<kFour ? 2 : (kHeading + 1) % 4>(x, y, g);
    }
  }

  Weight plain_ = kUnitWeight;
  uint64_t jumped_ = 0;
  int64_t direct_path_credit_ = 0;
  GoalLines goal_rows_;
  GoalLines goal_columns_;
  // The node being expanded.
  NodeId parent_ = kNoNode;
  struct Successor {
    Cost g;
    NodeId node;
    uint32_t heading;
  };
  // Four scans, and four sweeps with two scans a row.
  static inline thread_local std::array<Successor, 4 + 4 * 2 * kSweepRows>
      successors_;
  size_t successor_count_ = 0;
};

}  // namespace

std::unique_ptr<Search> MakeJumpPointSearch(const PlanOptions& options,
                                            Moves moves) {
  if (moves == Moves::kFour) {
    return std::make_unique<JumpPointSearch<Moves::kFour>>(options);
  }
  if (moves == Moves::kEight) {
    return std::make_unique<JumpPointSearch<Moves::kEight>>(options);
  }
  return std::make_unique<JumpPointSearch<Moves::kEightCuttingCorners>>(
      options);
}

}  // namespace replan

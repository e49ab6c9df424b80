#include "core/costs/sweeps.h"

#include <cstddef>
#include <cstring>
#include <utility>
#include <vector>

namespace replan {
namespace {

constexpr size_t kSide = GridShape::kTile;

template <typename T, size_t kLanes>
struct VectorOf {
  using Type [[gnu::vector_size(kLanes * sizeof(T))]] = T;
};

// All of it is inlined into a function that may use vectors of this width.
template <size_t... kLane>
class Sweeps {
 public:
  [[gnu::always_inline]] static void Run(const SquareWeights& square,
                                         Moves moves, SquareCosts& costs) {
    const Lanes no_diagonals = Lanes{} + (moves == Moves::kFour ? kFar : 0);
    const Lanes corners = Lanes{} + (moves == Moves::kEight ? kFar : 0);
    HalfStepCosts row_major;
    HalfStepCosts transposed;
    Gather(square, row_major.straight);
    Transpose(row_major.straight, transposed.straight);
    ComputeHalfStepCosts(row_major, no_diagonals, square.coarse);
    ComputeHalfStepCosts(transposed, no_diagonals, square.coarse);
    // A cell that one sweep lowers after the opposite sweep has passed it can
    // only help cells that the next pair of sweeps lowers too.
    SquareCosts transposed_costs;
    SweepBothWays(row_major, corners, costs);
    do {
      Transpose(costs, transposed_costs);
      if (!SweepBothWays(transposed, corners, transposed_costs)) return;
      Transpose(transposed_costs, costs);
    } while (SweepBothWays(row_major, corners, costs));
  }

 private:
  static constexpr size_t kLanes = sizeof...(kLane);
  static constexpr size_t kParts = kSide / kLanes;
  using Lanes = typename VectorOf<Cost, kLanes>::Type;
  using Row = std::array<Lanes, kParts>;

  // Each cell's share of a step's cost; kFar or a little more if it is closed.
  struct HalfStepCosts {
    SquareCosts straight;
    SquareCosts diagonal;
  };

  [[gnu::always_inline]] static Lanes Load(const SquareCosts& from, size_t at) {
    Lanes lanes;
    std::memcpy(&lanes, &from[at], sizeof lanes);
    return lanes;
  }
  [[gnu::always_inline]] static void Store(Lanes lanes, SquareCosts& to,
                                           size_t at) {
    std::memcpy(&to[at], &lanes, sizeof lanes);
  }
  [[gnu::always_inline]] static Lanes Min(Lanes a, Lanes b) {
    return a < b ? a : b;
  }

  // The result is negative for a closed cell.
  [[gnu::always_inline]] static void Gather(const SquareWeights& square,
                                            SquareCosts& weights) {
    alignas(64) std::array<std::array<int32_t, 2 * kSide>, kSide> rows;
    for (size_t y = 0; y < kSide; ++y) {
      const size_t row = square.row + y;
      for (size_t half = 0; half < 2; ++half) {
        std::memcpy(&rows[y][half * kSide],
                    square.pages[row / kSide * 2 + half] + row % kSide * kSide,
                    kSide * sizeof(Weight));
      }
    }
    for (size_t y = 0; y < kSide; ++y) {
      for (size_t x = 0; x < kSide; ++x) {
        weights[y * kSide + x] = rows[y][square.column + x];
      }
    }
  }

  template <Cost kLength>
  [[gnu::always_inline]] static Lanes GetHalfStepCost(Lanes weight,
                                                      bool coarse) {
    if (!coarse) return weight * kLength;
    // There is no vector division. This product is equivalent up to kMaxWeight.
    constexpr int kShift = 37;
    constexpr Cost kMaxWeight = 256 * Cost{kUnitWeight};
    static_assert(kMaxWeight * kUnitWeight < Cost{1} << kShift);
    return Min(weight, Lanes{} + kMaxWeight) *
               ((kLength << kShift) / kUnitWeight + 1) >>
           kShift;
  }

  // From weights in `halves.straight`.
  [[gnu::always_inline]] static void ComputeHalfStepCosts(HalfStepCosts& halves,
                                                          Lanes no_diagonals,
                                                          bool coarse) {
    for (size_t at = 0; at < kPageSize; at += kLanes) {
      const Lanes weight = Load(halves.straight, at);
      const Lanes closed = weight & kFar;
      const Lanes magnitude = weight & INT32_MAX;
      Store(GetHalfStepCost<kStraight>(magnitude, coarse) | closed,
            halves.straight, at);
      Store(
          GetHalfStepCost<kDiagonal>(magnitude, coarse) | closed | no_diagonals,
          halves.diagonal, at);
    }
  }

  // Swaps successively smaller quadrants of a square of vectors.
  template <size_t kSize>
  [[gnu::always_inline]] static void Transpose(
      std::array<Lanes, kLanes>& rows) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kLanes; ++i) {
      if ((i & kSize) != 0) continue;
      const Lanes a = rows[i];
      const Lanes b = rows[i + kSize];
      rows[i] = __builtin_shufflevector(
          a, b, ((kLane & kSize) != 0 ? kLanes + kLane - kSize : kLane)...);
      rows[i + kSize] = __builtin_shufflevector(
          a, b, ((kLane & kSize) != 0 ? kLanes + kLane : kLane + kSize)...);
    }
    if constexpr (kSize > 1) Transpose<kSize / 2>(rows);
  }
  [[gnu::always_inline]] static void Transpose(const SquareCosts& from,
                                               SquareCosts& to) {
    for (size_t y = 0; y < kSide; y += kLanes) {
      for (size_t x = 0; x < kSide; x += kLanes) {
        std::array<Lanes, kLanes> rows = {
            Load(from, (y + kLane) * kSide + x)...};
        Transpose<kLanes / 2>(rows);
        (Store(rows[kLane], to, (x + kLane) * kSide + y), ...);
      }
    }
  }

  // Relaxes the row at `to` by steps from `last`, which holds the costs of the
  // row at `from` and receives the new ones.
  [[gnu::always_inline]] static void Step(const HalfStepCosts& halves,
                                          Lanes corners, size_t from, size_t to,
                                          Row& last, SquareCosts& costs,
                                          Lanes& lowered) {
    // A diagonal step passes the cell ahead of its start and the one behind its
    // end, for either diagonal direction.
    std::array<Lanes, kParts + 2> leaving;
    leaving.front() = leaving.back() = Lanes{} + kFar;
#pragma GCC unroll 8
    for (size_t part = 0; part < kParts; ++part) {
      const size_t x = part * kLanes;
      leaving[part + 1] =
          last[part] + (Load(halves.diagonal, from + x) |
                        (Load(halves.straight, to + x) & corners));
    }
#pragma GCC unroll 8
    for (size_t part = 0; part < kParts; ++part) {
      const size_t x = part * kLanes;
      const Lanes behind = Load(halves.straight, from + x);
      const Lanes before = Load(costs, to + x);
      const Lanes straight =
          last[part] + (behind + Load(halves.straight, to + x));
      const Lanes diagonal =
          Min(__builtin_shufflevector(leaving[part], leaving[part + 1],
                                      (kLane + kLanes - 1)...),
              __builtin_shufflevector(leaving[part + 1], leaving[part + 2],
                                      (kLane + 1)...)) +
          (Load(halves.diagonal, to + x) | (behind & corners));
      last[part] = Min(Min(before, straight), diagonal);
      lowered |= last[part] ^ before;
      Store(last[part], costs, to + x);
    }
  }

  // Returns whether any cost decreased. The two sweeps are interleaved, so that
  // the processor can overlap them.
  [[gnu::always_inline]] static bool SweepBothWays(const HalfStepCosts& halves,
                                                   Lanes corners,
                                                   SquareCosts& costs) {
    constexpr size_t kLast = kPageSize - kSide;
    Row up;
    Row down;
#pragma GCC unroll 8
    for (size_t part = 0; part < kParts; ++part) {
      up[part] = Load(costs, part * kLanes);
      down[part] = Load(costs, kLast + part * kLanes);
    }
    Lanes lowered{};
#pragma GCC unroll 1
    for (size_t at = 0; at < kLast; at += kSide) {
      Step(halves, corners, at, at + kSide, up, costs, lowered);
      Step(halves, corners, kLast - at, kLast - at - kSide, down, costs,
           lowered);
    }
    return (lowered[kLane] | ...) != 0;
  }
};

#ifdef __x86_64__
[[gnu::target("avx512f,avx512dq")]] void SweepByEight(
    const SquareWeights& square, Moves moves, SquareCosts& costs) {
  Sweeps<0, 1, 2, 3, 4, 5, 6, 7>::Run(square, moves, costs);
}

[[gnu::target("avx2")]] void SweepByFour(const SquareWeights& square,
                                         Moves moves, SquareCosts& costs) {
  Sweeps<0, 1, 2, 3>::Run(square, moves, costs);
}
#endif

void SweepByTwo(const SquareWeights& square, Moves moves, SquareCosts& costs) {
  Sweeps<0, 1>::Run(square, moves, costs);
}

}  // namespace

std::span<const Sweeper> GetSweepers() {
  static const auto* const sweepers = [] {
    auto* found = new std::vector<Sweeper>;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512dq")) found->push_back(SweepByEight);
    if (__builtin_cpu_supports("avx2")) found->push_back(SweepByFour);
#endif
    found->push_back(SweepByTwo);
    return found;
  }();
  return *sweepers;
}

}  // namespace replan

// Checks the sweeps for each vector width against a scalar relaxation.

#include "core/costs/sweeps.h"

#include <algorithm>
#include <array>
#include <random>

#include "gtest/gtest.h"

namespace replan {
namespace {

class RandomSquare {
 public:
  explicit RandomSquare(uint32_t seed) : random_(seed) {
    const uint32_t wall_percent = random_() % 45;
    const Weight spread = std::array<Weight, 3>{
        1, 8 * kUnitWeight, kClosedBit - kUnitWeight}[random_() % 3];
    for (auto& page : pages_) {
      for (Weight& weight : page) {
        weight = kUnitWeight + random_() % spread;
        if (random_() % 100 >= wall_percent) continue;
        weight = random_() % 2 == 0 ? kWall : weight | kClosedBit;
      }
    }
    column_ = random_() % 16;
    row_ = random_() % 16;
    coarse_ = random_() % 3 == 0;
  }

  SquareWeights weights() const {
    return {{pages_[0].data(), pages_[1].data(), pages_[2].data(),
             pages_[3].data()},
            column_,
            row_,
            coarse_};
  }

  // Some are so high that paths from them exceed the maximum cost.
  SquareCosts GenerateSeeds() {
    SquareCosts costs;
    costs.fill(kFar);
    const Cost base = random_() % 4 == 0 ? kFar - (Cost{1} << 32) : 0;
    for (uint32_t count = random_() % 6; count > 0; --count) {
      costs[random_() % kPageSize] =
          base + static_cast<Cost>(random_() % (1 << 27));
    }
    return costs;
  }

  // Returns whether any cost decreased.
  bool RelaxEveryStep(Moves moves, SquareCosts& costs) const {
    bool fell = false;
    for (int from = 0; from < 256; ++from) {
      for (int way = 0; way < 9; ++way) {
        const int x = from % 16 + way % 3 - 1;
        const int y = from / 16 + way / 3 - 1;
        if (std::min(x, y) < 0 || std::max(x, y) > 15) continue;
        const Weight a = At(from % 16, from / 16);
        const bool diagonal = way % 2 == 0;
        const bool clear = IsOpen(At(x, from / 16) | At(from % 16, y));
        if (!IsOpen(a | At(x, y)) ||
            (diagonal &&
             (moves == Moves::kFour || (moves == Moves::kEight && !clear)))) {
          continue;
        }
        const Cost cost = costs[from] + GetHalfStepCost(a, diagonal) +
                          GetHalfStepCost(At(x, y), diagonal);
        fell |= cost < costs[y * 16 + x];
        costs[y * 16 + x] = std::min(costs[y * 16 + x], cost);
      }
    }
    return fell;
  }

 private:
  Cost GetHalfStepCost(Weight weight, bool diagonal) const {
    if (!coarse_) return GetStepCost(weight, 0, diagonal);
    return GetStepCost(std::min(weight, 256 * kUnitWeight), 0, diagonal) /
           kUnitWeight;
  }
  Weight At(uint32_t x, uint32_t y) const {
    x += column_;
    y += row_;
    return pages_[y / 16 * 2 + x / 16][y % 16 * 16 + x % 16];
  }

  std::mt19937 random_;
  std::array<std::array<Weight, kPageSize>, 4> pages_{};
  uint32_t column_;
  uint32_t row_;
  bool coarse_;
};

TEST(SweepsTest, EveryWidthFindsTheShortestPaths) {
  ASSERT_FALSE(GetSweepers().empty());
  for (uint32_t seed = 0; seed < 600; ++seed) {
    RandomSquare square(seed);
    const auto moves = static_cast<Moves>(seed % 3);
    const SquareCosts seeds = square.GenerateSeeds();
    SquareCosts expected = seeds;
    while (square.RelaxEveryStep(moves, expected)) {
    }
    for (const Sweeper sweep : GetSweepers()) {
      SquareCosts costs = seeds;
      sweep(square.weights(), moves, costs);
      ASSERT_TRUE(costs == expected) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace replan

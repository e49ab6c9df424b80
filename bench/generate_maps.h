#ifndef REPLAN_BENCH_GENERATE_MAPS_H_
#define REPLAN_BENCH_GENERATE_MAPS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "core/map/map.h"
#include "core/model/options.h"

// Everything here gives the same result for the same seed on every platform.
namespace replan::bench {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}
  // Both bounds are inclusive.
  int DrawInteger(int low, int high) {
    return low + static_cast<int>(engine_() % (high - low + 1));
  }
  template <typename T>
  const T& DrawItem(const std::vector<T>& values) {
    return values[engine_() % values.size()];
  }

 private:
  std::mt19937_64 engine_;
};

// Rows of racks with pallets between them, inside a wall. Aisles are `aisle`
// cells and 2 m wide; the one along the wall is kept free.
GridSpec GenerateWarehouse(int width, int height, int aisle, Random& random);

// Open floor, about a fifth of it under blocks of many sizes.
GridSpec GenerateHall(int width, int height, Random& random);

// A strongly connected lattice of side x side junctions. Every tenth street is
// fast and two-way; the others are one-way, in alternating directions.
std::shared_ptr<const Map> GenerateLanes(int side, Random& random);

// Samples cells of the largest connected component of free cells.
std::vector<Cell> SampleCells(const GridSpec& spec, int count, Random& random,
                              const std::optional<Vehicle>& vehicle = {});

}  // namespace replan::bench

#endif  // REPLAN_BENCH_GENERATE_MAPS_H_

#ifndef REPLAN_BENCH_SIZES_H_
#define REPLAN_BENCH_SIZES_H_

#include <vector>

#include "bench/generate_maps.h"
#include "core/model/change.h"

namespace replan::bench {

struct InputSize {
  const char* name;
  int grid_side;
  int lane_side;
  // Of sessions, of changes in one update, or of starts in a matrix.
  int count;
  int matrix_goals;
};

// The large size has ten times the cells, nodes and count of the usual one.
inline constexpr InputSize kInputSizes[] = {{"small", 128, 50, 20, 5},
                                            {"usual", 1265, 500, 2'000, 50},
                                            {"large", 4000, 1581, 20'000, 5}};

inline constexpr char kInputSizesCaption[] =
    "Warehouses of 128, 1,265 and 4,000 cells a side. N is 20, 2,000 and "
    "20,000; a matrix has N starts, and 5, 50 and 5 goals.";

// A generated warehouse, and locations in it.
struct Site {
  explicit Site(const InputSize& size);

  GridSpec grid;
  // Opposite corners of the aisle along the wall, and a location 20 cells from
  // the first.
  Location corner;
  Location far_corner;
  Location nearby;
  std::vector<Location> starts;
  std::vector<Location> goals;
  // A square across the middle that covers a tenth of the map.
  CellRect tenth;
  // N single cells, tripled in cost.
  std::vector<Change> scattered;
};

}  // namespace replan::bench

#endif  // REPLAN_BENCH_SIZES_H_

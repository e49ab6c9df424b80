#ifndef REPLAN_CORE_FORMATS_CSV_PAIRING_H_
#define REPLAN_CORE_FORMATS_CSV_PAIRING_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace replan {

// Finds the two-way lanes that a table lists once for each direction, as
// exports of directed graphs do. Two rows are one lane if they have opposite
// ends, the same vehicle types, and lengths within 1% of each other.
class TwoWayRowPairing {
 public:
  struct Row {
    size_t index = 0;
    std::string_view from;
    std::string_view to;
    std::string_view vehicle_types;
    // 0 if the row states none.
    double length = 0;
    bool locked = false;
  };

  // kPairedAndLocked if either row of the pair is locked.
  enum class State : uint8_t { kUnpaired, kPaired, kPairedAndLocked };

  // `row` must be two-way.
  void AddRow(const Row& row);
  // The state of each index below `row_count`.
  std::vector<State> PairRows(size_t row_count) &&;

 private:
  struct Entry {
    // A 64-bit hash of the vehicle types and of the two ends in either order.
    size_t lane_hash;
    bool ascending;
    bool locked;
    double length;
    size_t index;
  };

  std::vector<Entry> entries_;
};

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_CSV_PAIRING_H_

#include "core/formats/csv_pairing.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <tuple>

#include "absl/hash/hash.h"
#include "core/base/text.h"

namespace replan {

void TwoWayRowPairing::AddRow(const Row& row) {
  const std::optional<std::string> normalized_from = NormalizeId(row.from);
  const std::optional<std::string> normalized_to = NormalizeId(row.to);
  const std::string_view from = normalized_from ? *normalized_from : row.from;
  const std::string_view to = normalized_to ? *normalized_to : row.to;
  const bool ascending = from < to;
  const size_t lane_hash = absl::HashOf(
      ascending ? from : to, ascending ? to : from, row.vehicle_types);
  entries_.push_back({lane_hash, ascending, row.locked, row.length, row.index});
}

std::vector<TwoWayRowPairing::State> TwoWayRowPairing::PairRows(
    size_t row_count) && {
  constexpr double kMinLengthRatio = 0.99;
  std::ranges::sort(entries_, [](const Entry& a, const Entry& b) {
    if (a.lane_hash != b.lane_hash) return a.lane_hash < b.lane_hash;
    return std::tie(a.length, a.index) < std::tie(b.length, b.index);
  });
  std::vector<State> states(row_count, State::kUnpaired);
  // Unpaired rows that a later one may match. All have one direction.
  std::deque<const Entry*> candidates;
  for (const Entry& entry : entries_) {
    while (!candidates.empty() &&
           (candidates.front()->lane_hash != entry.lane_hash ||
            candidates.front()->length < kMinLengthRatio * entry.length)) {
      candidates.pop_front();
    }
    if (candidates.empty() ||
        candidates.front()->ascending == entry.ascending) {
      candidates.push_back(&entry);
      continue;
    }
    const Entry& opposite = *candidates.front();
    candidates.pop_front();
    states[entry.index] = states[opposite.index] =
        entry.locked || opposite.locked ? State::kPairedAndLocked
                                        : State::kPaired;
  }
  return states;
}

}  // namespace replan

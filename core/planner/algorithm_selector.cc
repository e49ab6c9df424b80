#include "core/planner/algorithm_selector.h"

#include <algorithm>
#include <utility>

#include "core/costs/grid_field.h"

namespace replan {
namespace {

// A search that expands more for each step of its route has expanded a whole
// area, and would do so again after every change.
constexpr uint64_t kMaxExpansionsPerStep = 32;
// Fewer expansions or changes than this take too little time to matter.
constexpr uint64_t kNegligibleCount = 1024;
// What JPS expands in the time of a repair by blocks on the shortest route.
constexpr uint64_t kMinRepairExpansions = 64;
// Without landmarks, JPS can expand most of a large map, at many times the
// memory that blocks take.
constexpr uint64_t kMaxExpansionsWithoutLandmarks = 128 * kNegligibleCount;

}  // namespace

bool AlgorithmSelector::SelectAlgorithm(
    const Field& field, const LandmarkHeuristic& landmark_heuristic) {
  const uint64_t id =
      landmark_heuristic.landmarks() ? landmark_heuristic.landmarks()->id() : 0;
  if (std::exchange(landmarks_id_, id) != id) ResetHistory();
  Algorithm best = Algorithm::kDStarLite;
  if (on_grid_) {
    const auto& grid = static_cast<const GridField&>(field);
    // D* Lite restarts when it changes between blocks and cells.
    if (by_blocks_ != grid.divides_into_blocks()) {
      by_blocks_ = !by_blocks_;
      from_scratch_ = true;
      expansion_count_ = 0;
    }
    if (!prefers_repair_ && !(by_blocks_ && grid.graded()))
      best = Algorithm::kJps;
  }
  if (!prefers_repair_ && landmark_heuristic.hierarchy() != nullptr)
    best = Algorithm::kAStar;
  return std::exchange(algorithm_, best) != best;
}

bool AlgorithmSelector::ShouldRestart(const Delta& delta) {
  if (algorithm_ != Algorithm::kDStarLite) return false;
  if (by_blocks_) {
    changed_ += delta.size();
    return changed_ > 4 * full_search_expansions_ + kNegligibleCount;
  }
  for (const PageDelta& page_delta : delta) changed_ += page_delta.patch.size();
  return changed_ > full_search_expansions_ / 16 + kNegligibleCount;
}

void AlgorithmSelector::OnSearchStarted(bool from_scratch) {
  // A repair that follows an unfinished search finishes that search.
  from_scratch_ = from_scratch_ || from_scratch;
  if (from_scratch) expansion_count_ = 0;
  changed_ = 0;
}

bool AlgorithmSelector::ShouldSwitchAlgorithm(uint64_t jumped) {
  // Blocks cross an area of uneven costs many times faster than single steps.
  const bool is_uneven = expansion_count_ >= 2 * kNegligibleCount &&
                         jumped <= 2 * expansion_count_;
  const bool is_too_large =
      landmarks_id_ == 0 && expansion_count_ >= kMaxExpansionsWithoutLandmarks;
  if (algorithm_ != Algorithm::kJps || !by_blocks_ ||
      !(is_uneven || is_too_large)) {
    return false;
  }
  return prefers_repair_ = true;
}

void AlgorithmSelector::OnSearchFinished(const Path& path, uint64_t jumped) {
  if (std::exchange(from_scratch_, false))
    full_search_expansions_ = expansion_count_;
  if (algorithm_ == Algorithm::kDStarLite) return;
  uint64_t steps = 0;
  for (const Run& run : path.runs) steps += run.steps;
  if (by_blocks_) {
    // One expensive search may be an outlier, so switching requires an
    // accumulated `excess_`.
    const uint64_t repair = steps / 2 + kMinRepairExpansions;
    excess_ = std::max(excess_ + expansion_count_, repair) - repair;
    prefers_repair_ = excess_ > repair;
    return;
  }
  // While jumps cover most of that area, a repair has far more to keep
  // consistent.
  prefers_repair_ =
      expansion_count_ > kMaxExpansionsPerStep * steps + kNegligibleCount &&
      jumped < expansion_count_;
}

}  // namespace replan

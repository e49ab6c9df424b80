#ifndef REPLAN_CORE_PLANNER_COST_MATRIX_H_
#define REPLAN_CORE_PLANNER_COST_MATRIX_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/clock.h"
#include "core/model/location.h"
#include "core/model/options.h"
#include "core/planner/live_map.h"

namespace replan {

// Optimal costs from many locations to many at one revision, as Planner gives
// them. It searches once for each location on the shorter side, and once more
// for each further edge or tolerance that one has. Not thread-safe.
class CostMatrix {
 public:
  static absl::StatusOr<std::unique_ptr<CostMatrix>> Create(
      LiveMap& map, std::span<const Location> starts,
      std::span<const Location> goals, const std::optional<Vehicle>& vehicle);
  virtual ~CostMatrix() = default;

  // Returns true once done; otherwise at about `pause_at`.
  virtual bool Run(Clock::time_point pause_at) = 0;

  // One row per start; infinity where there is no route. Valid once done.
  virtual const std::vector<double>& costs() const = 0;
  virtual uint64_t map_revision() const = 0;
  virtual uint64_t searches() const = 0;
  virtual uint64_t expansions() const = 0;
  virtual size_t GetSearchStateBytes() const = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_COST_MATRIX_H_

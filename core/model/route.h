#ifndef REPLAN_CORE_MODEL_ROUTE_H_
#define REPLAN_CORE_MODEL_ROUTE_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/model/geometry.h"
#include "core/model/options.h"

namespace replan {

// Numbered as in the gRPC API, which says what each one means.
enum class Outcome : uint8_t {
  kFound = 1,
  kPartial,
  kNoRoute,
  kBudgetExhausted,
  kStartBlocked,
  kGoalBlocked,
  kCommitmentBlocked,
};

struct SearchStats {
  uint64_t expansions = 0;
  // Time spent applying the changes, searching and building the route.
  std::chrono::nanoseconds search_time{0};
};

// Why there is no route.
struct Diagnosis {
  // One sentence for an operator.
  std::string message;
  // Removing these layers gives a route, and none of them can be left out.
  // Sorted. Empty if the layout or the vehicle is the cause.
  std::vector<std::string> layers;
  // The first via point that cannot be reached.
  std::optional<uint32_t> via_index;
  bool operator==(const Diagnosis&) const = default;
};

constexpr bool HasRoute(Outcome outcome) {
  return outcome == Outcome::kFound || outcome == Outcome::kPartial;
}

// A Route without its geometry.
struct RouteSummary {
  Outcome outcome = Outcome::kBudgetExhausted;
  // The sum of the route's edge costs at `map_revision`.
  double cost = 0;
  // Proven: cost <= bound * optimum.
  std::optional<double> bound;
  uint32_t goal_index = 0;
  uint64_t map_revision = 0;
  // The algorithm that actually ran.
  Algorithm algorithm = Algorithm::kDefault;
  SearchStats stats;
  // Two results of one Planner share a serial only if the later route is a
  // suffix of the earlier one, with the same outcome and goal.
  uint64_t serial = 0;
  // Null if and only if HasRoute(outcome).
  std::shared_ptr<const Diagnosis> diagnosis;
  // As Trip::commitment_lifted.
  bool commitment_lifted = false;
  // Graphs: where the route starts on its first edge and ends on its last.
  // Unset at a node.
  std::optional<double> start_fraction;
  std::optional<double> end_fraction;
};

struct Route : RouteSummary {
  // Metres.
  double length = 0;
  // Grids: start, corners and goal.
  std::vector<Cell> cells;
  // Graphs: edges[i] leads to nodes[i + 1], or to nodes[i] when the route
  // starts on an edge. If it ends on an edge, that edge's end is not listed.
  std::vector<std::string> nodes;
  std::vector<std::string> edges;
  // The position of each cell or node, if the map has coordinates.
  std::vector<Point> points;
};

}  // namespace replan

#endif  // REPLAN_CORE_MODEL_ROUTE_H_

#ifndef REPLAN_CORE_MODEL_OPTIONS_H_
#define REPLAN_CORE_MODEL_OPTIONS_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace replan {

// Numbered as in the gRPC API.
enum class Algorithm : uint8_t {
  kDefault = 0,
  kDijkstra,
  kGreedy,
  kAStar,
  kWeightedAStar,
  kBidirectionalAStar,
  kJps,
  kThetaStar,
  kAraStar,
  kLpaStar,
  kDStar,
  kDStarLite,
  kAnytimeDStar,
  kLrtaStar,
  kRtaaStar,
};

// Numbered as in the gRPC API. Each is scaled until it never overestimates.
enum class Heuristic : uint8_t {
  kDefault = 0,
  kZero,
  kManhattan,
  kChebyshev,
  kOctile,
  kEuclidean,
  kLandmarks,
};

struct Vehicle {
  // Grids: metres to keep from the edge of every closed cell, and from the
  // map's border.
  double radius = 0;
  // Grids: cells nearer to an obstacle than this cost more, fading with
  // `cost_scaling` (10 if unset), as in Nav2's inflation layer.
  double inflation_radius = 0;
  std::optional<double> cost_scaling;
  bool allow_unknown = false;
  // Graphs: use only what this type, in this load state, may use.
  std::string type;
  bool loaded = false;
  // Metres per second. When set, costs are seconds and speed limits count.
  double max_speed = 0;
  bool operator==(const Vehicle&) const = default;
};

struct PlanOptions {
  Algorithm algorithm = Algorithm::kDefault;
  Heuristic heuristic = Heuristic::kDefault;
  // Unset means a point that may use every edge.
  std::optional<Vehicle> vehicle;
  std::optional<std::chrono::nanoseconds> time_budget;
  // 0 means no limit.
  uint64_t max_expansions = 0;
  // Weighted A*'s weight (2 if unset), or an anytime search's first one (3).
  std::optional<double> epsilon;
  // How much an anytime search lowers it between passes (0.5 if unset).
  std::optional<double> epsilon_step;
  // Expansions per decision of a real-time search. If 0: 1 for LRTA*, 64 for
  // RTAA*.
  uint32_t lookahead = 0;
  // A drivable route is kept until it costs more than (1 + switch_margin)
  // times the best one.
  double switch_margin = 0;
  // Grids: let a vehicle that is too near an obstacle drive away from it.
  bool allow_escape = false;
  // Grids: list every cell instead of the corners only.
  bool every_cell = false;
  bool operator==(const PlanOptions&) const = default;
};

}  // namespace replan

#endif  // REPLAN_CORE_MODEL_OPTIONS_H_

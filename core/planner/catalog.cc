#include "core/planner/catalog.h"

#include <array>
#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/model/limits.h"

namespace replan {
namespace {

using A = Algorithm;
using P = OptimalityGuarantee;

// In the order of the enum.
constexpr auto kAlgorithms = std::to_array<AlgorithmInfo>({
    {A::kDefault, "default", "Default", P::kOptimal},
    {A::kDijkstra, "dijkstra", "Dijkstra", P::kOptimal},
    {A::kGreedy, "greedy", "Greedy best-first", P::kAnyRoute},
    {A::kAStar, "a-star", "A*", P::kOptimal},
    {A::kWeightedAStar, "weighted-a-star", "Weighted A*", P::kBounded},
    {A::kBidirectionalAStar, "bidirectional-a-star", "Bidirectional A*",
     P::kOptimal},
    {A::kJps, "jps", "JPS", P::kOptimal, true},
    {A::kThetaStar, "theta-star", "Theta*", P::kAnyAngle, true},
    {A::kAraStar, "ara-star", "ARA*", P::kAnytime},
    {A::kLpaStar, "lpa-star", "LPA*", P::kOptimal, false, true},
    {A::kDStar, "d-star", "D*", P::kOptimal, false, true},
    {A::kDStarLite, "d-star-lite", "D* Lite", P::kOptimal, false, true},
    {A::kAnytimeDStar, "anytime-d-star", "Anytime D*", P::kAnytime, false,
     true},
    {A::kLrtaStar, "lrta-star", "LRTA*", P::kRealTime, false, true},
    {A::kRtaaStar, "rtaa-star", "RTAA*", P::kRealTime, false, true},
});

constexpr auto kHeuristicNames =
    std::to_array<const char*>({"default", "zero", "manhattan", "chebyshev",
                                "octile", "euclidean", "landmarks"});

// "D* Lite", "D_STAR_LITE" and "dstar-lite" are one name.
std::string NormalizeOptionName(std::string_view name) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(std::string(name)),
                             {{"*", "star"}, {"-", ""}, {"_", ""}, {" ", ""}});
}

absl::Status CheckRange(const char* name, double value, double low,
                        double high) {
  if (value >= low && value <= high) return absl::OkStatus();
  return InvalidArgument(name, " must be between ", low, " and ", high,
                         ", not ", value);
}

absl::Status CheckVehicle(const Vehicle& vehicle) {
  constexpr double kLarge = 1e6;
  REPLAN_RETURN_IF_ERROR(CheckRange("radius", vehicle.radius, 0, kLarge));
  REPLAN_RETURN_IF_ERROR(
      CheckRange("inflation_radius", vehicle.inflation_radius, 0, kLarge));
  REPLAN_RETURN_IF_ERROR(
      CheckRange("cost_scaling", vehicle.cost_scaling.value_or(0), 0, kLarge));
  if (vehicle.type.size() > limits::kIdBytes) {
    return InvalidArgument("type is over the limit of ", limits::kIdBytes,
                           " bytes");
  }
  if (vehicle.max_speed == 0) return absl::OkStatus();
  return CheckRange("max_speed", vehicle.max_speed, 1 / kLarge, kLarge);
}

}  // namespace

std::span<const AlgorithmInfo> ListAlgorithms() { return kAlgorithms; }

const AlgorithmInfo& GetAlgorithmInfo(Algorithm algorithm) {
  return kAlgorithms[static_cast<size_t>(algorithm)];
}

absl::StatusOr<Algorithm> ParseAlgorithm(std::string_view name) {
  std::string known;
  for (const AlgorithmInfo& info : kAlgorithms) {
    if (NormalizeOptionName(info.name) == NormalizeOptionName(name))
      return info.algorithm;
    known.append(known.empty() ? "" : ", ").append(info.name);
  }
  return InvalidArgument("unknown algorithm ", QuoteText(name), "; use one of ",
                         known);
}

absl::StatusOr<Heuristic> ParseHeuristic(std::string_view name) {
  for (size_t i = 0; i < kHeuristicNames.size(); ++i) {
    if (kHeuristicNames[i] == NormalizeOptionName(name))
      return static_cast<Heuristic>(i);
  }
  return InvalidArgument("unknown heuristic ", QuoteText(name), "; use one of ",
                         absl::StrJoin(kHeuristicNames, ", "));
}

absl::Status CheckOptions(const PlanOptions& options, bool on_grid) {
  if (static_cast<size_t>(options.algorithm) >= kAlgorithms.size()) {
    return InvalidArgument("unknown algorithm ",
                           static_cast<int>(options.algorithm));
  }
  if (static_cast<size_t>(options.heuristic) >= kHeuristicNames.size()) {
    return InvalidArgument("unknown heuristic ",
                           static_cast<int>(options.heuristic));
  }
  const AlgorithmInfo& info = GetAlgorithmInfo(options.algorithm);
  if (info.grids_only && !on_grid) {
    return InvalidArgument(std::string(info.title),
                           " works only on grids, and this map is a graph");
  }
  if (options.time_budget && options.time_budget->count() <= 0) {
    return InvalidArgument("time_budget must be positive");
  }
  REPLAN_RETURN_IF_ERROR(
      CheckRange("epsilon", options.epsilon.value_or(1), 1, limits::kEpsilon));
  REPLAN_RETURN_IF_ERROR(CheckRange("epsilon_step",
                                    options.epsilon_step.value_or(1), 0.001,
                                    limits::kEpsilon));
  REPLAN_RETURN_IF_ERROR(
      CheckRange("switch_margin", options.switch_margin, 0, limits::kEpsilon));
  if (!options.vehicle) return absl::OkStatus();
  return AddErrorContext(CheckVehicle(*options.vehicle), "vehicle");
}

}  // namespace replan

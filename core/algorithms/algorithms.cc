#include "core/algorithms/algorithms.h"

#include <cstdlib>

#include "core/costs/graph_field.h"
#include "core/costs/grid_field.h"

namespace replan {
namespace {

template <typename F>
std::unique_ptr<Search> MakeSearchForField(const Field& field,
                                           const PlanOptions& options) {
  switch (options.algorithm) {
    case Algorithm::kBidirectionalAStar:
      return MakeBidirectional<F>(options);
    case Algorithm::kJps:
      return MakeJumpPointSearch(options, AsGrid(field).moves());
    case Algorithm::kThetaStar:
      return MakeThetaStar(options);
    case Algorithm::kAraStar:
      return MakeAraStar<F>(options);
    case Algorithm::kLpaStar:
    case Algorithm::kDStarLite:
    case Algorithm::kAnytimeDStar:
      return MakeRepairing<F>(options);
    case Algorithm::kDStar:
      return MakeDStar<F>(options);
    case Algorithm::kLrtaStar:
    case Algorithm::kRtaaStar:
      return MakeRealTime<F>(options);
    case Algorithm::kDefault:
    case Algorithm::kDijkstra:
    case Algorithm::kGreedy:
    case Algorithm::kAStar:
    case Algorithm::kWeightedAStar:
      return MakeBestFirst<F>(options);
  }
  std::abort();  // CheckOptions rejects values outside the enum.
}

}  // namespace

std::unique_ptr<Search> MakeSearch(const Map& map, const Field& field,
                                   const PlanOptions& options) {
  return map.grid_spec() != nullptr
             ? MakeSearchForField<GridField>(field, options)
             : MakeSearchForField<GraphField>(field, options);
}

}  // namespace replan

#include "client/cli/whole_trip.h"

#include "core/base/status_macros.h"

namespace replan::cli {
namespace {

// `next` starts where `path` ends.
template <typename Item>
void AppendPath(std::vector<Item>& path, const std::vector<Item>& next) {
  if (!next.empty()) path.insert(path.end(), next.begin() + 1, next.end());
}

}  // namespace

absl::StatusOr<Route> PlanWholeTrip(const std::shared_ptr<LiveMap>& map,
                                    const Trip& trip, absl::Duration timeout,
                                    std::vector<Point>* expanded) {
  REPLAN_ASSIGN_OR_RETURN(const auto planner, Planner::Create(map, trip));
  if (expanded != nullptr) planner->RecordExpansions();
  const Clock::time_point deadline =
      Clock::now() + absl::ToChronoNanoseconds(timeout);
  Route whole = planner->Plan();
  while (whole.outcome == Outcome::kPartial && Clock::now() < deadline) {
    const Location reached =
        whole.end_fraction
            ? Location{EdgePosition{whole.edges.back(), *whole.end_fraction}}
        : whole.cells.empty() ? Location{NodeRef{whole.nodes.back()}}
                              : Location{whole.cells.back()};
    REPLAN_RETURN_IF_ERROR(planner->Update({.position = reached}));
    const Route next = planner->Plan();
    AppendPath(whole.cells, next.cells);
    if (next.start_fraction) {
      whole.nodes.insert(whole.nodes.end(), next.nodes.begin(),
                         next.nodes.end());
      AppendPath(whole.edges, next.edges);
    } else {
      AppendPath(whole.nodes, next.nodes);
      whole.edges.insert(whole.edges.end(), next.edges.begin(),
                         next.edges.end());
    }
    whole.end_fraction = next.end_fraction;
    whole.diagnosis = next.diagnosis;
    whole.outcome = next.outcome;
    whole.cost += next.cost;
    whole.bound.reset();
    whole.stats.expansions += next.stats.expansions;
    whole.stats.search_time += next.stats.search_time;
  }
  if (expanded != nullptr) *expanded = planner->TakeExpanded();
  return whole;
}

}  // namespace replan::cli

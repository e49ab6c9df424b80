#ifndef REPLAN_CORE_PLANNER_DIAGNOSIS_TEXT_H_
#define REPLAN_CORE_PLANNER_DIAGNOSIS_TEXT_H_

#include <span>
#include <string>

#include "core/map/map.h"
#include "core/model/route.h"
#include "core/planner/trip_plan.h"

// The sentences of a Diagnosis. Each `trip_plan` has no route in its
// `planning_context`.
namespace replan {

// For a search that has not ended, or whose cause has not been looked for yet.
Diagnosis MakeProvisionalDiagnosis(const PlanningContext& planning_context,
                                   const TripPlan& trip_plan);

std::string DescribeBlockingLayers(const PlanningContext& planning_context,
                                   const TripPlan& trip_plan,
                                   std::span<const std::string> layers);
// For a `planning_context` in which no layer blocks anything.
std::string DescribeLayoutCause(const PlanningContext& planning_context,
                                const VehicleKind& kind,
                                const TripPlan& trip_plan);
std::string DescribeTooNarrow(const PlanningContext& planning_context,
                              const TripPlan& trip_plan);

}  // namespace replan

#endif  // REPLAN_CORE_PLANNER_DIAGNOSIS_TEXT_H_

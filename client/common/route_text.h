#ifndef REPLAN_CLIENT_COMMON_ROUTE_TEXT_H_
#define REPLAN_CLIENT_COMMON_ROUTE_TEXT_H_

#include <string>

#include "core/model/route.h"

namespace replan::cli {

// Whether `route` has a path to drive.
bool HasRoute(const RouteSummary& route);

std::string FormatOutcome(Outcome outcome);
std::string GetAlgorithmTitle(Algorithm algorithm);
// "cost 12.5, optimal", or why there is no route.
std::string FormatResult(const RouteSummary& route);
// FormatResult, followed by any diagnosis with its layers and via point index.
std::string FormatResultWithDiagnosis(const RouteSummary& route);
// "A*, 120 expansions, 35.0 us"
std::string FormatSearchStats(const RouteSummary& route);
// "2,8 > 6,8 > 9,5", or "edge:in@0.4 > A > edge:out@0.9"
std::string FormatWaypoints(const Route& route);

// Prints the result, the search statistics and the waypoints.
void PrintRoute(const Route& route);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_COMMON_ROUTE_TEXT_H_

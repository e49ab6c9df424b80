#include "client/common/route_text.h"

#include <vector>

#include "absl/strings/str_join.h"
#include "client/common/output.h"
#include "client/common/route_cursor.h"
#include "client/common/values.h"
#include "core/base/text.h"
#include "core/planner/catalog.h"

namespace replan::cli {
namespace {

std::string FormatLayers(const std::vector<std::string>& layers) {
  return absl::StrJoin(layers, ", ",
                       [](std::string* out, const std::string& layer) {
                         *out += layer.empty() ? "(unnamed)" : QuoteText(layer);
                       });
}

}  // namespace

bool HasRoute(const RouteSummary& route) {
  return replan::HasRoute(route.outcome);
}

std::string FormatOutcome(Outcome outcome) {
  switch (outcome) {
    case Outcome::kFound:
      return "found";
    case Outcome::kPartial:
      return "partial";
    case Outcome::kNoRoute:
      return "no route";
    case Outcome::kBudgetExhausted:
      return "budget exhausted";
    case Outcome::kStartBlocked:
      return "start blocked";
    case Outcome::kGoalBlocked:
      return "goal blocked";
    case Outcome::kCommitmentBlocked:
      return "commitment blocked";
  }
  return "unknown";
}

std::string GetAlgorithmTitle(Algorithm algorithm) {
  return std::string(GetAlgorithmInfo(algorithm).title);
}

std::string FormatResult(const RouteSummary& route) {
  if (!HasRoute(route)) return FormatOutcome(route.outcome);
  std::string cost = "cost " + FormatNumber(route.cost);
  if (route.outcome == Outcome::kPartial) return cost + " for the first moves";
  if (!route.bound) return cost;
  if (*route.bound == 1) return cost + ", optimal";
  return absl::StrCat(cost, ", at most ", *route.bound, " times the optimum");
}

std::string FormatResultWithDiagnosis(const RouteSummary& route) {
  if (!route.diagnosis) return FormatResult(route);
  const Diagnosis& diagnosis = *route.diagnosis;
  std::string text = FormatResult(route) + ": " + diagnosis.message;
  if (!diagnosis.layers.empty()) {
    absl::StrAppend(&text, " [layers: ", FormatLayers(diagnosis.layers), "]");
  }
  if (diagnosis.via_index) {
    absl::StrAppend(&text, " [via index: ", *diagnosis.via_index, "]");
  }
  return text;
}

std::string FormatSearchStats(const RouteSummary& route) {
  return absl::StrCat(GetAlgorithmTitle(route.algorithm), ", ",
                      FormatCount(route.stats.expansions, "expansion"), ", ",
                      FormatElapsedTime(route.stats.search_time));
}

std::string FormatWaypoints(const Route& route) {
  Row texts;
  for (const Location& waypoint : ListWaypoints(route)) {
    const auto* node = std::get_if<NodeRef>(&waypoint.place);
    texts.push_back(node != nullptr ? node->id : FormatLocation(waypoint));
  }
  return absl::StrJoin(texts, " > ");
}

void PrintRoute(const Route& route) {
  std::vector<Row> rows = {{"Result", FormatResult(route)}};
  if (const auto& diagnosis = route.diagnosis) {
    rows.push_back({"Cause", diagnosis->message});
    if (!diagnosis->layers.empty()) {
      rows.push_back({"Layers", FormatLayers(diagnosis->layers)});
    }
    if (diagnosis->via_index) {
      rows.push_back({"Via index", absl::StrCat(*diagnosis->via_index)});
    }
  }
  if (route.commitment_lifted) {
    rows.push_back({"Commitment", "lifted: the vehicle was reported off it"});
  }
  if (route.length > 0) {
    rows.push_back({"Length", FormatNumber(route.length) + " m"});
  }
  rows.push_back({"Search", FormatSearchStats(route)});
  if (HasRoute(route)) rows.push_back({"Route", FormatWaypoints(route)});
  // Unless a cell is a metre, and says as much.
  if (!route.cells.empty() && route.points.size() == route.cells.size() &&
      route.points[0] !=
          Point{route.cells[0].x + 0.5, route.cells[0].y + 0.5}) {
    Row points;
    for (const Point point : route.points) {
      points.push_back(FormatNumber(point.x) + "," + FormatNumber(point.y));
    }
    rows.push_back({"In metres", absl::StrJoin(points, " > ")});
  }
  if (!route.edges.empty()) {
    rows.push_back({"Edges", absl::StrJoin(route.edges, ", ")});
  }
  PrintTable(rows);
}

}  // namespace replan::cli

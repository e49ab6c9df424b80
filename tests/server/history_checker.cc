#include "tests/server/history_checker.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"

namespace replan::server_test::history {
namespace {

constexpr const char* kUnfitMessage = "the trip does not fit the layout";

void CheckOutcome(const Solution& solution, v1::Outcome outcome) {
  RequireThat(solution.outcomes.contains(outcome), "the outcome is ",
              v1::Outcome_Name(outcome), ", expected ",
              v1::Outcome_Name(*solution.outcomes.begin()), " at cost ",
              solution.cost);
}

void CheckSameCosts(const Layout& layout, const Layers& expected_layers,
                    const Layers& listed_layers, const std::string& name) {
  const auto expected = EvaluateCosts(layout, expected_layers, {});
  const auto listed = EvaluateCosts(layout, listed_layers, {});
  const int part_count = expected->IsGrid() ? 1 : 5;
  for (int arc = 0; std::cmp_less(arc, expected->arcs().size()); ++arc) {
    for (double part = 0; part < part_count; ++part) {
      const Traversal traversal{arc,
                                {part / part_count, (part + 1) / part_count}};
      const double cost = listed->GetPartCost(traversal);
      if (AreCostsEqual(cost, expected->GetPartCost(traversal))) continue;
      const auto format_node = [&](int node) {
        return expected->ToLocation({.node = node}).ShortDebugString();
      };
      throw Mismatch(absl::StrCat(
          "the listing of layer '", name, "' gives a cost of ", cost, ", not ",
          expected->GetPartCost(traversal), ", to part ", part, " from ",
          format_node(expected->arcs()[arc].from), " to ",
          format_node(expected->arcs()[arc].to)));
    }
  }
  for (const v1::Station& station : layout.graph().stations()) {
    RequireThat(expected->IsStationOpen(station.id()) ==
                    listed->IsStationOpen(station.id()),
                "the listing of layer '", name, "' is wrong for ",
                station.id());
  }
}

void CheckListedTtl(const std::vector<const StatedChange*>& history,
                    const v1::Change& listed) {
  bool may_have_ttl = false;
  bool must_have_ttl = false;
  for (const StatedChange* stated : history) {
    may_have_ttl |= stated->change.has_ttl();
    // A clear may have emptied the layer, which then loses its ttl.
    must_have_ttl =
        stated->change.has_ttl() || (must_have_ttl && !stated->change.clear());
  }
  RequireThat(listed.has_ttl() ? may_have_ttl : !must_have_ttl,
              "wrong ttl in the listing: ", listed.ShortDebugString());
}

}  // namespace

bool AreCostsEqual(double a, double b) {
  return a == b || std::abs(a - b) <= 1e-4 * std::min(a, b) + 1e-4;
}

RouteChecker::RouteChecker(const Layout& layout, Layers layers,
                           v1::Session trip)
    : layout_(layout),
      layers_(std::move(layers)),
      trip_(std::move(trip)),
      model_(EvaluateCosts(layout, layers_, trip_.options())),
      solutions_(SolveTrip(*model_, trip_)) {}

void RouteChecker::CheckRoute(const v1::Route& route) const {
  const bool is_found = route.outcome() == v1::OUTCOME_FOUND;
  const v1::Diagnosis& diagnosis = route.diagnosis();
  CheckAnyOf(solutions_, kUnfitMessage, [&](const Solution& solution) {
    CheckOutcome(solution, route.outcome());
    if (is_found) {
      CheckPath(solution, model_->ParseRoute(route), route, route.cost());
      const double limit = route.bound() * solution.cost;
      RequireThat(route.cost() <= limit || AreCostsEqual(route.cost(), limit),
                  "the bound is unset or false: the optimum is ",
                  solution.cost);
    } else if (route.outcome() == v1::OUTCOME_NO_ROUTE) {
      const int via_index = diagnosis.has_via_index()
                                ? static_cast<int>(diagnosis.via_index())
                                : -1;
      RequireThat(via_index == solution.unreachable_via_index, "via_index is ",
                  via_index, ", expected ", solution.unreachable_via_index);
    }
  });
  if (is_found) {
    return RequireThat(!route.has_diagnosis(), "a route has a diagnosis");
  }
  RequireThat(
      route.cost() == 0 && route.cells().empty() && route.edges().empty(),
      "an outcome without a route has a cost or a path");
  RequireThat(!diagnosis.message().empty(), "the diagnosis has no message");
  CheckDiagnosisLayers(diagnosis);
}

void RouteChecker::CheckRemainder(const v1::Route& route, double cost) const {
  CheckAnyOf(solutions_, kUnfitMessage, [&](const Solution& solution) {
    CheckOutcome(solution, route.outcome());
    if (route.outcome() != v1::OUTCOME_FOUND) {
      return RequireThat(cost == kInfinity, "the cost without a route is ",
                         cost);
    }
    // A route with a loop passes the position more than once.
    CheckAnyOf(
        GetRemainders(*model_, model_->ParseRoute(route), solution.starts),
        "the position is not on the route",
        [&](const Path& rest) { CheckPath(solution, rest, route, cost); });
  });
}

void RouteChecker::CheckPath(const Solution& solution, const Path& path,
                             const v1::Route& route, double cost) const {
  RequireThat(ContainsPosition(solution.starts, path.start),
              "the route does not start at the position");
  RequireThat(
      path.traversals.size() >= solution.committed_arcs.size() &&
          std::equal(solution.committed_arcs.begin(),
                     solution.committed_arcs.end(), path.traversals.begin(),
                     [](int arc, const Traversal& t) { return arc == t.arc; }),
      "the route does not begin with the commitment");
  model_->CheckClearance(path);
  const PathEvaluation evaluation =
      EvaluatePath(*model_, path, solution.via,
                   std::max<size_t>(solution.committed_arcs.size(), 1) - 1);
  RequireThat(evaluation.costs[0] < kInfinity,
              "the route crosses something that is closed");
  RequireThat(evaluation.via_count == solution.via.size(),
              "the route misses via point ", evaluation.via_count);
  RequireThat(
      route.goal_index() < solution.goals.size() &&
          ContainsPosition(solution.goals[route.goal_index()], evaluation.end),
      "the route does not end at goal ", route.goal_index());
  RequireThat(
      std::ranges::any_of(evaluation.costs,
                          [&](double sum) { return AreCostsEqual(cost, sum); }),
      "the cost is ", cost, ", but the route sums to ", evaluation.costs[0]);
  const double limit = solution.cost * (1 + trip_.options().switch_margin());
  RequireThat(AreCostsEqual(cost, std::clamp(cost, solution.cost, limit)),
              "the cost is ", cost, ", but the optimum is ", solution.cost);
}

bool RouteChecker::CanResultWithout(const std::set<std::string>& layer_names,
                                    bool has_route) const {
  Layers layers = layers_;
  std::erase_if(layers, [&](const auto& layer) {
    return layer_names.contains(layer.first.second);
  });
  return std::ranges::any_of(
      SolveTrip(*EvaluateCosts(layout_, layers, trip_.options()), trip_),
      [&](const Solution& solution) {
        return (solution.cost < kInfinity) == has_route;
      });
}

void RouteChecker::CheckDiagnosisLayers(const v1::Diagnosis& diagnosis) const {
  const std::set<std::string> named(diagnosis.layers().begin(),
                                    diagnosis.layers().end());
  if (!named.empty()) {
    RequireThat(CanResultWithout(named, /*has_route=*/true),
                "removing the diagnosis's layers gives no route");
    for (const std::string& name : named) {
      std::set<std::string> others = named;
      others.erase(name);
      RequireThat(CanResultWithout(others, /*has_route=*/false),
                  "the diagnosis can do without '", name, "'");
    }
    return;
  }
  // Removing a layer that has `open` can also close the route.
  std::set<std::string> all;
  for (const auto& [key, changes] : layers_) all.insert(key.second);
  std::set<std::string> without_open = all;
  for (const auto& [key, changes] : layers_) {
    for (const StatedChange* stated : changes) {
      if (stated->change.open()) without_open.erase(key.second);
    }
  }
  for (const std::set<std::string>& names : std::set{all, without_open}) {
    RequireThat(CanResultWithout(names, /*has_route=*/false),
                "the diagnosis names no layer, but removing '",
                absl::StrJoin(names, "', '"), "' gives a route");
  }
}

void CheckChangeListing(const Layout& layout, const ChangeHistory& history,
                        const v1::ListChangesResponse& listing) {
  ChangeHistory listed_history;
  AppendChanges(listing.changes(), layout, /*is_private=*/false,
                listed_history);
  const Layers expected = GroupByLayer(history);
  Layers listed = GroupByLayer(listed_history);
  for (const v1::Change& change : listing.changes()) {
    const auto layer = expected.find({false, change.layer()});
    RequireThat(layer != expected.end(), "the removed layer '", change.layer(),
                "' is listed");
    CheckListedTtl(layer->second, change);
    const TargetMatch match = MatchTarget(layout, change);
    // An area may miss every lane, and a node may have no edge into it.
    const bool may_be_dormant = match.count == 0;
    const bool must_be_dormant = match.count == 0 && !match.is_valid;
    RequireThat(change.dormant() ? may_be_dormant : !must_be_dormant,
                "wrong `dormant` in the listing: ", change.ShortDebugString());
  }
  for (const auto& [key, changes] : expected) {
    CheckSameCosts(layout, {{key, changes}}, {{key, listed[key]}}, key.second);
  }
}

}  // namespace replan::server_test::history

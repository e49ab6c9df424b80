#include "tests/server/model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace replan::server_test {
namespace {

constexpr double kClosed = std::numeric_limits<double>::infinity();

std::string FormatChange(const ModelChange& change) {
  std::string effect = "clear: true";
  if (change.cost) {
    effect = *change.cost == kClosed ? "blocked: true"
                                     : absl::StrCat("cost: ", *change.cost);
  }
  return absl::StrFormat(R"(layer: "w%d" edge: "%d" %s)", change.layer,
                         change.edge, effect);
}

}  // namespace

std::string ModelChange::FormatRequest() const {
  return "map: 'm' changes {" + FormatChange(*this) + "}";
}

v1::SessionUpdate ModelVehicle::Drive(const std::string& name, int number,
                                      bool must_move, std::mt19937& random) {
  constexpr std::array kAlgorithms = {
      v1::ALGORITHM_UNSPECIFIED,    v1::ALGORITHM_D_STAR_LITE,
      v1::ALGORITHM_A_STAR,         v1::ALGORITHM_LPA_STAR,
      v1::ALGORITHM_D_STAR,         v1::ALGORITHM_ARA_STAR,
      v1::ALGORITHM_ANYTIME_D_STAR, v1::ALGORITHM_BIDIRECTIONAL_A_STAR};
  const auto any = [&](int count) {
    return static_cast<int>(random() % count);
  };
  const bool first = trips.empty();
  ModelTrip& trip = trips.emplace_back(first ? ModelTrip() : trips.back());
  std::string update =
      absl::StrFormat("session: '%s' sequence: %d ", name, trips.size());
  if (first) {
    absl::StrAppend(&update, "map: 'm' options { algorithm: ",
                    kAlgorithms[number % kAlgorithms.size()], " }");
  }
  if (first || must_move || any(2) == 0) {
    trip.position = any(FleetModel::kNodes);
    absl::StrAppend(&update, "position { node: '", trip.position, "' }");
  }
  if (first || any(4) == 0) {
    trip.goal = any(FleetModel::kNodes);
    trip.blocked_edge = any(FleetModel::kEdges);
    absl::StrAppend(&update, "goals { node: '", trip.goal,
                    "' } changes { layer: 'own' clear: true }",
                    "changes { layer: 'own' blocked: true edge: '",
                    trip.blocked_edge, "' }");
  }
  return *Text<v1::SessionUpdate>(update);
}

void ModelVehicle::HandleEvent(const v1::SessionEvent& event) {
  EXPECT_FALSE(event.has_error()) << event.ShortDebugString();
  EXPECT_GE(event.sequence(), sequence);
  sequence = event.sequence();
  const uint64_t before = route.map_revision();
  if (event.has_route()) {
    route = event.route();
  } else {
    EXPECT_NE(route.outcome(), v1::OUTCOME_UNSPECIFIED);
    route.set_cost(event.unchanged().cost());
    route.set_map_revision(event.unchanged().map_revision());
  }
  EXPECT_GE(route.map_revision(), before);
}

FleetModel::FleetModel(int seed) {
  std::mt19937 random(seed);
  for (int i = 0; i < kEdges; ++i) {
    const int from = i % kNodes;
    edges_.push_back({from, static_cast<int>(from + 1 + random() % 9) % kNodes,
                      1.0 + static_cast<double>(random() % 20)});
  }
}

v1::CreateMapRequest FleetModel::MakeMapRequest() const {
  std::string text = "name: 'm' graph {";
  for (int i = 0; i < kNodes; ++i) {
    absl::StrAppend(&text, "nodes { id: '", i, "' }");
  }
  for (int i = 0; i < kEdges; ++i) {
    absl::StrAppendFormat(&text,
                          "edges { id: '%d' from: '%d' to: '%d' cost: %f }", i,
                          edges_[i].from, edges_[i].to, edges_[i].cost);
  }
  return *Text<v1::CreateMapRequest>(text + "}");
}

ModelChange FleetModel::RandomChange(int layer, std::mt19937& random) {
  ModelChange change{layer, static_cast<int>(random() % kEdges)};
  if (const auto kind = random() % 6; kind == 0) {
    change.cost = kClosed;
  } else if (kind < 3) {
    change.cost = 0.5 + static_cast<double>(random() % 30);
  }
  return change;
}

void FleetModel::Acknowledge(const ModelChange& change, uint64_t revision,
                             std::optional<uint64_t> unsure_after) {
  const std::lock_guard lock(mutex_);
  const CommittedChange committed{change, unsure_after.value_or(revision)};
  EXPECT_TRUE(history_.emplace(revision, committed).second)
      << "two changes made revision " << revision;
}

uint64_t FleetModel::last_revision() const {
  const std::lock_guard lock(mutex_);
  return history_.empty() ? 0 : history_.rbegin()->first;
}

std::vector<std::string> FleetModel::ListActiveChanges() const {
  const LayerCosts layer_costs = GetLayerCosts(last_revision(), 0);
  std::vector<std::string> changes;
  for (int i = 0; i < kEdges * kWriters; ++i) {
    if (!layer_costs[i]) continue;
    changes.push_back(
        FormatChange({i % kWriters, i / kWriters, layer_costs[i]}));
  }
  return changes;
}

FleetModel::LayerCosts FleetModel::GetLayerCosts(
    uint64_t revision, unsigned unsure_layers_taken) const {
  LayerCosts layer_costs(kEdges * kWriters);
  const std::lock_guard lock(mutex_);
  for (const auto& [at, committed] : history_) {
    const ModelChange& change = committed.change;
    if (at <= revision || (committed.unsure_after < revision &&
                           (unsure_layers_taken >> change.layer & 1) != 0)) {
      layer_costs[change.edge * kWriters + change.layer] = change.cost;
    }
  }
  return layer_costs;
}

double FleetModel::ComputeMinCost(const std::vector<Edge>& edges, int from,
                                  int to) {
  std::array<double, kNodes> distance;
  distance.fill(kClosed);
  distance[from] = 0;
  for (bool shortened = true; std::exchange(shortened, false);) {
    for (const Edge& edge : edges) {
      if (distance[edge.from] + edge.cost >= distance[edge.to]) continue;
      distance[edge.to] = distance[edge.from] + edge.cost;
      shortened = true;
    }
  }
  return distance[to];
}

::testing::AssertionResult FleetModel::CheckOptimal(const v1::Route& route,
                                                    const ModelTrip& trip,
                                                    uint64_t revision) const {
  auto result = CheckOptimalFor(route, trip, GetLayerCosts(revision, 0));
  for (unsigned taken = 1; !result && taken < 1U << kWriters; ++taken) {
    if (CheckOptimalFor(route, trip, GetLayerCosts(revision, taken))) {
      return ::testing::AssertionSuccess();
    }
  }
  return result << " at revision " << revision;
}

::testing::AssertionResult FleetModel::CheckOptimalFor(
    const v1::Route& route, const ModelTrip& trip,
    const LayerCosts& layer_costs) const {
  std::vector<Edge> edges = edges_;
  for (int i = 0; i < kEdges; ++i) {
    const auto* const first = &layer_costs[i * kWriters];
    edges[i].cost =
        std::max_element(first, first + kWriters)->value_or(edges[i].cost);
  }
  if (trip.blocked_edge >= 0) edges[trip.blocked_edge].cost = kClosed;

  const double best = ComputeMinCost(edges, trip.position, trip.goal);
  double cost = kClosed;
  const auto here =
      std::ranges::find(route.nodes(), absl::StrCat(trip.position));
  if (route.outcome() == v1::OUTCOME_FOUND && here != route.nodes().end()) {
    int node = trip.position;
    cost = 0;
    for (auto i = here - route.nodes().begin(); i < route.edges_size(); ++i) {
      const Edge& edge = edges[std::stoi(route.edges(static_cast<int>(i)))];
      cost += edge.from == node ? edge.cost : kClosed;
      node = edge.to;
    }
    if (node == trip.goal && std::abs(cost - best) < 1e-2 &&
        std::abs(cost - route.cost()) < 1e-2) {
      return ::testing::AssertionSuccess();
    }
  } else if (best == kClosed && (route.outcome() == v1::OUTCOME_NO_ROUTE ||
                                 route.outcome() == v1::OUTCOME_GOAL_BLOCKED)) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure()
         << "the best costs " << best << " and this " << cost << ": "
         << route.ShortDebugString();
}

}  // namespace replan::server_test

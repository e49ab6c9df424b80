#include "tests/core/oracle.h"

#include <algorithm>
#include <set>

namespace replan {

int Oracle::RandomOpenNode() {
  int node = DrawBelow(size());
  for (int tries = 0; tries < 50 && !IsOpen(node); ++tries)
    node = DrawBelow(size());
  return node;
}

Change Oracle::RandomChange(const std::string& owner, int near) {
  Change change{.layer = std::string(DrawBelow(3), 'a')};
  auto& layer = layers_[owner + "/" + change.layer];
  if (DrawOneIn(12)) {
    change.effect = Effect::Clear();
    layer.clear();
  } else {
    const std::vector<int> elements = GenerateTargetAndEffect(change, near);
    const auto* step = std::get_if<Step>(&change.target);
    change.effect.open =
        change.effect.kind != Effect::Kind::kBlocked &&
        change.effect.kind != Effect::Kind::kClear &&
        (step == nullptr || !std::holds_alternative<Cell>(step->from.place)) &&
        DrawOneIn(2);
    for (const int element : elements) {
      layer[element] = change.effect;
      if (change.effect == Effect::Clear()) layer.erase(element);
    }
  }
  Refresh();
  return change;
}

std::optional<double> Oracle::GetOverriddenCost(int element, double own,
                                                double opened_cost) const {
  std::optional<double> highest;
  bool closed = own == kInfiniteCost;
  const double base = closed ? opened_cost : own;
  for (const auto& [name, layer] : layers_) {
    const auto found = layer.find(element);
    if (found == layer.end()) continue;
    const auto [kind, value, open] = found->second;
    const double cost = kind == Effect::Kind::kBlocked ? kInfiniteCost
                        : kind == Effect::Kind::kCost  ? value
                                                       : value * base;
    highest = std::max(highest.value_or(0), cost);
    if (open) closed = false;
  }
  return highest && closed ? kInfiniteCost : highest;
}

std::vector<double> Oracle::ComputeDistances(int from) const {
  std::vector<double> distances(size(), kInfiniteCost);
  if (!IsOpen(from)) return distances;
  distances[from] = 0;
  std::set<std::pair<double, int>> queue = {{0, from}};
  while (!queue.empty()) {
    const auto [distance, node] = queue.extract(queue.begin()).value();
    for (const auto& [next, cost] : GetMovesFrom(node)) {
      if (!(distance + cost < distances[next])) continue;
      queue.erase({distances[next], next});
      distances[next] = distance + cost;
      queue.emplace(distances[next], next);
    }
  }
  return distances;
}

}  // namespace replan

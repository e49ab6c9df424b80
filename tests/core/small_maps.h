#ifndef REPLAN_TESTS_CORE_SMALL_MAPS_H_
#define REPLAN_TESTS_CORE_SMALL_MAPS_H_

#include <memory>
#include <string>
#include <vector>

#include "core/planner/planner.h"

// Maps and trips written in a line, for tests. A mistake in one aborts.
namespace replan {

using LiveMapPtr = std::shared_ptr<LiveMap>;

// Rows split by '/', from y = 0: '#' is a wall, '?' unknown, the rest floor.
GridSpec ParseGrid(const std::string& rows, Moves moves = Moves::kFour);
GridSpec MakeOpenGrid(uint32_t width, uint32_t height);
LiveMapPtr MakeLiveGrid(GridSpec spec);

// "A>B 3, B>C 1": one-way edges, each named as it is written.
LiveMapPtr MakeLiveGraph(
    const std::string& edges,
    const std::vector<std::pair<std::string, Point>>& points = {});

inline Location At(int x, int y) { return {Cell{x, y}}; }
inline Location At(const char* node) { return {NodeRef{node}}; }

inline Change Block(Target target, std::string layer = "") {
  return {std::move(layer), std::move(target), Effect::Blocked()};
}
inline Change Clear(Target target, std::string layer = "") {
  return {std::move(layer), std::move(target), Effect::Clear()};
}
inline Change SetCost(Target target, double cost) {
  return {"", std::move(target), Effect::Cost(cost)};
}

std::unique_ptr<Planner> MakePlanner(const LiveMapPtr& map, const Trip& trip);
// Makes shared changes.
void Apply(const LiveMapPtr& map, const std::vector<Change>& changes);
Route UpdateAndPlan(Planner& planner, const Trip& update);

}  // namespace replan

#endif  // REPLAN_TESTS_CORE_SMALL_MAPS_H_

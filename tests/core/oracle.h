#ifndef REPLAN_TESTS_CORE_ORACLE_H_
#define REPLAN_TESTS_CORE_ORACLE_H_

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "core/map/map.h"
#include "core/model/change.h"
#include "core/model/options.h"
#include "core/model/route.h"

namespace replan {

inline constexpr double kInfiniteCost = std::numeric_limits<double>::infinity();

// A random map with its changes, modelled naively and in floating point. It
// shares no code with the planners that it checks.
class Oracle {
 public:
  explicit Oracle(uint32_t seed) : random_(seed) {}
  virtual ~Oracle() = default;

  // `scale` stretches both sides, and the changes.
  static std::unique_ptr<Oracle> RandomGrid(uint32_t seed, int scale = 1);
  static std::unique_ptr<Oracle> RandomGraph(uint32_t seed);

  int DrawBelow(int limit) { return static_cast<int>(random_() % limit); }
  bool DrawOneIn(int odds) { return DrawBelow(odds) == 0; }

  virtual std::shared_ptr<const Map> MakeMap() const = 0;
  virtual int size() const = 0;
  virtual Location GetLocation(int node) const = 0;
  virtual bool IsOpen(int node) const = 0;
  int RandomOpenNode();

  // Each of these takes effect in the model. `owner` keeps layers of the same
  // name apart; `near` is a node to change something beside.
  Change RandomChange(const std::string& owner, int near);
  virtual std::optional<Vehicle> RandomVehicle() = 0;

  // The cost from a node to each other.
  std::vector<double> ComputeDistances(int from) const;

  // The nodes of a route, each one listed, and what driving it costs.
  struct RouteEvaluation {
    std::vector<int> nodes;
    double cost = 0;
  };
  virtual RouteEvaluation EvaluateRoute(const Route& route) const = 0;

 protected:
  virtual std::vector<std::pair<int, double>> GetMovesFrom(int node) const = 0;
  // Sets the target and effect, and returns the elements that it covers.
  virtual std::vector<int> GenerateTargetAndEffect(Change& change,
                                                   int near) = 0;
  virtual void Refresh() {}

  // The highest cost that a layer gives an element, if any does. If `own` is
  // kInfiniteCost, so is that, unless a layer opens it; a factor then
  // multiplies `opened_cost`.
  std::optional<double> GetOverriddenCost(int element, double own,
                                          double opened_cost = 1) const;

 private:
  std::mt19937 random_;
  std::map<std::string, std::map<int, Effect>> layers_;
};

}  // namespace replan

#endif  // REPLAN_TESTS_CORE_ORACLE_H_

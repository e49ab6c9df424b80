#ifndef REPLAN_TESTS_SERVER_HISTORY_CHECKER_H_
#define REPLAN_TESTS_SERVER_HISTORY_CHECKER_H_

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tests/server/history_model.h"
#include "tests/server/history_oracle.h"

// Compares the server's answers with the model. Every check throws Mismatch.
namespace replan::server_test::history {

// Within the 0.01% that the API promises.
bool AreCostsEqual(double a, double b);

// Checks routes for one trip in one state of the map. `layout` and the changes
// in `layers` must outlive it.
class RouteChecker {
 public:
  RouteChecker(const Layout& layout, Layers layers, v1::Session trip);

  const CostModel& model() const { return *model_; }
  const std::vector<Solution>& solutions() const { return solutions_; }
  bool FitsLayout() const { return !solutions_.empty(); }
  // A new trip must also start on a lane that the vehicle can use.
  bool IsValidAsNewTrip() const {
    return FitsLayout() && !model_->ResolveLocation(trip_.position()).empty();
  }

  void CheckRoute(const v1::Route& route) const;
  // Checks what a client has after `unchanged`: the rest of an earlier route,
  // and the cost that is left.
  void CheckRemainder(const v1::Route& route, double cost) const;

 private:
  void CheckPath(const Solution& solution, const Path& path,
                 const v1::Route& route, double cost) const;
  void CheckDiagnosisLayers(const v1::Diagnosis& diagnosis) const;
  // Whether removing the layers can leave the trip with a route, or with
  // `has_route` false without one. Ties can allow both.
  bool CanResultWithout(const std::set<std::string>& layer_names,
                        bool has_route) const;

  const Layout& layout_;
  Layers layers_;
  v1::Session trip_;
  std::unique_ptr<CostModel> model_;
  std::vector<Solution> solutions_;
};

// Checks that each layer of `listing`, applied to an empty map, has the effect
// of that layer in `history`, and that `dormant` and `ttl` are right.
void CheckChangeListing(const Layout& layout, const ChangeHistory& history,
                        const v1::ListChangesResponse& listing);

}  // namespace replan::server_test::history

#endif  // REPLAN_TESTS_SERVER_HISTORY_CHECKER_H_

#ifndef REPLAN_TESTS_SERVER_MODEL_H_
#define REPLAN_TESTS_SERVER_MODEL_H_

#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "tests/server/harness.h"

// A random graph that several writers change while vehicles drive on it, and an
// oracle that checks each route against the costs at the route's own revision.
namespace replan::server_test {

// Sets the edge's cost in a layer, or with no cost clears it.
struct ModelChange {
  // As an UpdateCostsRequest.
  std::string FormatRequest() const;

  int layer;
  int edge;
  std::optional<double> cost;
};

struct ModelTrip {
  int position = 0;
  int goal = 0;
  // An edge that is blocked for this vehicle only; -1 if there is none.
  int blocked_edge = -1;
};

// One vehicle's side of its session.
struct ModelVehicle {
  // Generates its next update, whose sequence is the new trip's index plus one.
  // `number` selects the algorithm.
  v1::SessionUpdate Drive(const std::string& name, int number, bool must_move,
                          std::mt19937& random);
  // Applies `event` as a client would.
  void HandleEvent(const v1::SessionEvent& event);
  bool answered() const { return sequence == trips.size(); }

  std::vector<ModelTrip> trips;
  // The state that results from the events so far.
  v1::Route route;
  uint64_t sequence = 0;
};

// Thread-safe.
class FleetModel {
 public:
  static constexpr int kNodes = 60;
  static constexpr int kEdges = 240;
  // Each has a layer, and makes one change at a time.
  static constexpr int kWriters = 3;

  explicit FleetModel(int seed);

  v1::CreateMapRequest MakeMapRequest() const;
  static ModelChange RandomChange(int layer, std::mt19937& random);

  // If attempts failed before the one that made `revision`, the change may have
  // been in force at any revision after `unsure_after`.
  void Acknowledge(const ModelChange& change, uint64_t revision,
                   std::optional<uint64_t> unsure_after = {});
  uint64_t last_revision() const;
  // What ListChanges should give at the last revision, in any order.
  std::vector<std::string> ListActiveChanges() const;

  // Whether the rest of the route is an optimal one at the revision, at the
  // cost that it claims. Every change up to there must have been acknowledged.
  ::testing::AssertionResult CheckOptimal(const v1::Route& route,
                                          const ModelTrip& trip,
                                          uint64_t revision) const;

 private:
  struct Edge {
    int from;
    int to;
    double cost;
  };
  struct CommittedChange {
    ModelChange change;
    uint64_t unsure_after;
  };
  // By edge, and then by layer.
  using LayerCosts = std::vector<std::optional<double>>;

  LayerCosts GetLayerCosts(uint64_t revision,
                           unsigned unsure_layers_taken) const;
  ::testing::AssertionResult CheckOptimalFor(
      const v1::Route& route, const ModelTrip& trip,
      const LayerCosts& layer_costs) const;
  static double ComputeMinCost(const std::vector<Edge>& edges, int from,
                               int to);

  std::vector<Edge> edges_;
  mutable std::mutex mutex_;
  std::map<uint64_t, CommittedChange> history_;
};

}  // namespace replan::server_test

#endif  // REPLAN_TESTS_SERVER_MODEL_H_

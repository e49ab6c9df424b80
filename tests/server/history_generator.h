#ifndef REPLAN_TESTS_SERVER_HISTORY_GENERATOR_H_
#define REPLAN_TESTS_SERVER_HISTORY_GENERATOR_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tests/server/history_layouts.h"
#include "tests/server/history_model.h"

namespace replan::server_test::history {

// Long enough never to expire during a test.
inline constexpr int kLongTtlSeconds = 1'000'000;

// Generates the parts of requests for the present layout. Most are valid; the
// model, not the generator, decides which.
class RequestGenerator {
 public:
  explicit RequestGenerator(RandomSource& random) : random_(random) {}

  // `layout` must outlive its use here.
  void SetLayout(const Layout& layout);

  // A change on `route`, if it has one, is more likely than one elsewhere.
  Changes GenerateChanges(bool is_private, const v1::Route& route);
  v1::Change GenerateClosure(const std::string& layer, const v1::Route& route);
  // A change that the server must refuse on every layout.
  v1::Change GenerateInvalidChange();

  v1::PlanOptions GenerateOptions();
  v1::Location GeneratePosition();
  v1::Location GenerateStop();
  // Sets `goals` and `via`.
  void GenerateStops(v1::SessionUpdate& update);
  // A position some way along `route`, or beside it.
  v1::Location GeneratePositionAlong(const v1::Route& route);
  // A walk from `position`, which may follow `route` or contain loops.
  v1::Commitment GenerateCommitment(const v1::Location& position,
                                    const v1::Route& route);

 private:
  // Empty if the route has none, or belongs to another layout.
  std::vector<Traversal> GetTraversals(const v1::Route& route) const;
  int DrawArc(const v1::Route& route);
  Position DrawPosition();
  v1::Location ExpressPosition(const Position& position);

  void GenerateTarget(const v1::Route& route, v1::Change& change);
  void GenerateGridTarget(int arc, v1::Change& change);
  void GenerateGraphTarget(int arc, v1::Change& change);
  void GenerateArea(Vector2 centre, double unit, v1::Area& area);
  void GenerateEffect(v1::Change& change);

  RandomSource& random_;
  const Layout* layout_ = nullptr;
  // Without layers or a vehicle.
  std::unique_ptr<CostModel> model_;
  // Reused, so that changes overlap and name targets of other layouts.
  std::vector<v1::Change> earlier_targets_;
};

}  // namespace replan::server_test::history

#endif  // REPLAN_TESTS_SERVER_HISTORY_GENERATOR_H_

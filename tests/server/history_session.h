#ifndef REPLAN_TESTS_SERVER_HISTORY_SESSION_H_
#define REPLAN_TESTS_SERVER_HISTORY_SESSION_H_

#include <string>

#include "tests/server/history_model.h"

// The reference model of a session, and of which requests are valid.
namespace replan::server_test::history {

enum class Validity { kValid, kUnspecified, kInvalid };

v1::Change MakeLayerClear(const std::string& layer);

// `history` is what the layers of `changes` have had so far.
Validity ValidateChanges(const Layout& layout, const ChangeHistory& history,
                         const Changes& changes);

struct SessionModel {
  // A commitment that is not empty starts with the edge under the vehicle.
  v1::Session trip;
  ChangeHistory changes;
  bool commitment_lifted = false;
};

// The rules leave some freedom in whether a via point that no position fell on
// was passed.
struct PassedViaRange {
  int min_count = 0;
  int max_count = 0;
};

struct Prediction {
  Validity validity = Validity::kInvalid;
  // With the via points that `passed_via` applies to.
  SessionModel model;
  PassedViaRange passed_via;
  bool lifts_commitment = false;
};

// `before` has no goals if the session does not exist.
Prediction PredictUpdate(const Layout& layout,
                         const ChangeHistory& shared_changes,
                         const SessionModel& before,
                         const v1::SessionUpdate& update);

// The index of the first via point, from `first_index`, that the vehicle is not
// within the tolerance of.
int SkipReachedVia(const CostModel& model, const v1::Session& trip,
                   int first_index);

// Removes the via points that `listed` lacks from `trip`, and returns their
// count. Throws Mismatch unless it is in `range`.
int AdoptPassedVia(const v1::Session& listed, PassedViaRange range,
                   v1::Session& trip);

// Throws Mismatch unless `listed` is the session of `model`.
void CheckListedSession(const SessionModel& model, const v1::Session& listed);

}  // namespace replan::server_test::history

#endif  // REPLAN_TESTS_SERVER_HISTORY_SESSION_H_

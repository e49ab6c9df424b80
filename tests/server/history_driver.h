#ifndef REPLAN_TESTS_SERVER_HISTORY_DRIVER_H_
#define REPLAN_TESTS_SERVER_HISTORY_DRIVER_H_

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tests/server/history_checker.h"
#include "tests/server/history_cluster.h"
#include "tests/server/history_generator.h"
#include "tests/server/history_session.h"

namespace replan::server_test::history {

// How often each kind of operation and result occurred.
using Coverage = std::map<std::string, int>;

// Runs one random history on a new map, one operation at a time, and compares
// the servers with the model after each.
class HistoryDriver {
 public:
  HistoryDriver(Cluster& cluster, uint64_t seed, Coverage& coverage);

  // These throw Mismatch.
  void CreateMap();
  void RunOperation();

  // Also deletes the sessions.
  void DeleteMap();
  // The layout, and the writes that led to the present state of the map and of
  // the session that was checked last.
  std::string FormatHistory() const;

 private:
  static constexpr std::chrono::milliseconds kShortTtl{15};
  static constexpr std::chrono::seconds kPushTimeout{20};

  // What a client knows from the events on a session's stream.
  struct ClientView {
    // The replica whose stream the session is attached to; -1 if none.
    int replica = -1;
    // Empty after an error event.
    std::optional<v1::Route> route;
    double cost = kInfinity;
    // Whether a layout has not fitted the session, which the stream reports.
    bool may_get_error = false;
  };

  struct TrackedSession {
    SessionModel model;
    uint64_t sequence = 0;
    // Events with this sequence may or may not reflect an expiry.
    uint64_t expiry_sequence = 0;
    ClientView view;
    // The last route that was checked, for the generator to follow.
    v1::Route route;
    // Earlier positions that SIGKILL may bring back.
    std::vector<v1::Location> unsynced_positions;
    // Reset whenever the model changes.
    std::unique_ptr<RouteChecker> checker;
  };

  struct LogEntry {
    // Empty if the entry concerns every session.
    std::string session;
    std::string text;
  };

  // history_driver.cc
  const Layout& layout() const { return layouts_[layout_index_]; }
  int DrawReplica();
  void CountEvent(const std::string& name) { ++coverage_[name]; }
  void CountChanges(const Changes& changes, bool is_private);
  void CountRoute(const RouteChecker& checker, const v1::Session& trip,
                  const v1::Route& route);
  // Checks the status of a request, and returns whether it was accepted.
  bool CheckStatus(Validity validity, const absl::Status& status);
  void RunPlan();
  void RunCostMatrix();
  void RunReconnect();
  void RunRestart();
  void RestartRandomReplica();
  void CheckListings();

  // history_driver_map.cc
  void SetRevision(uint64_t revision);
  void UpdateCosts(const Changes& changes, Validity validity);
  v1::ListChangesResponse ListChanges(int replica);
  void RunSharedChanges();
  void RunRefusedMapUpdate();
  void RunDormantClear();
  void RunSharedExpiry();
  void RunRenewal();
  void RunReplace();

  // history_driver_sessions.cc
  std::string DrawSessionName();
  v1::Route DrawRoute();
  v1::SessionUpdate GenerateUpdate(const std::string& name);
  void UpdateSession(v1::SessionUpdate update, int replica, bool is_streamed);
  void UpdateSessionAnywhere(const v1::SessionUpdate& update);
  void ResumeSession(const std::string& name, int replica);
  void RunSessionUpdate();
  void RunRefusedSessionUpdate();
  void RunPrivateExpiry();
  void RunGetSession();
  void RunDeleteSession();

  // history_driver_views.cc
  const RouteChecker& GetChecker(const std::string& name);
  std::map<std::string, v1::Session> ListSessions(int replica);
  v1::SessionEvent SendUpdate(const v1::SessionUpdate& update, int replica,
                              bool is_streamed);
  void ReceiveEvent(int replica, const v1::SessionEvent& event);
  void CheckSessionRoute(const std::string& name, const v1::Route& route);
  void CheckSession(const std::string& name, int replica);
  void CheckView(const std::string& name);
  void WaitForViews();

  Cluster& cluster_;
  Coverage& coverage_;
  RandomSource random_;
  RequestGenerator generator_{random_};
  const std::vector<Layout> layouts_ = GenerateLayouts(random_);
  int layout_index_ = 0;
  ChangeHistory shared_changes_;
  uint64_t revision_ = 0;
  uint64_t last_sequence_ = 0;
  std::map<std::string, TrackedSession> sessions_;
  std::vector<LogEntry> log_;
  // For failure reports: the session and the message that are being checked.
  std::string checked_session_;
  std::string checked_message_;
};

}  // namespace replan::server_test::history

#endif  // REPLAN_TESTS_SERVER_HISTORY_DRIVER_H_

#ifndef REPLAN_CLIENT_SESSION_LEDGER_H_
#define REPLAN_CLIENT_SESSION_LEDGER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "replan/v1/planner.pb.h"

namespace replan::client {

// What a Navigator must send, and send again on a new stream. Internal, and
// not thread-safe.
class SessionLedger {
 public:
  // Assigns a sequence unless `update` has one, and returns the sequence. While
  // `offline`, a position-only update replaces a preceding position-only
  // update.
  absl::StatusOr<uint64_t> Add(v1::SessionUpdate update, bool offline);
  // Removes the updates that `event` answers. May queue more to send.
  void AcknowledgeUpdates(const v1::SessionEvent& event);
  void Forget(const std::string& session);

  // For a new stream: marks all unanswered updates as unsent, and every session
  // that the server knows as needing to be resumed.
  void Rewind();
  bool has_unsent() const { return !to_send_.empty(); }
  // Fills the request up to about a megabyte, keeping each session's order.
  void TakeUnsent(v1::NavigateRequest& request);

  size_t unanswered() const { return unanswered_; }

 private:
  struct Session {
    bool ShouldResumeNow() const;

    std::string name;
    // Oldest first. The first `sent` are on the current stream.
    std::deque<v1::SessionUpdate> unanswered;
    size_t sent = 0;
    uint64_t last_sequence = 0;
    // As of the last update that the server accepted; 0 before the first.
    uint64_t accepted_sequence = 0;
    std::optional<v1::Location> accepted_position;
    // The server must see every position to know which via points are done.
    bool has_had_via = false;
    // The stream has yet to attach it and give its position, which a restart of
    // the server may have lost.
    bool needs_resuming = false;
    bool in_to_send = false;
  };

  void Schedule(Session& session);

  absl::node_hash_map<std::string, Session> sessions_;
  std::deque<Session*> to_send_;
  size_t unanswered_ = 0;
};

}  // namespace replan::client

#endif  // REPLAN_CLIENT_SESSION_LEDGER_H_

#ifndef REPLAN_CLIENT_NAVIGATOR_H_
#define REPLAN_CLIENT_NAVIGATOR_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/connection.h"
#include "client/events.h"
#include "replan/v1/planner.pb.h"

namespace replan::client {

// The callbacks run one at a time on the navigator's thread. They may call
// Send and Forget, but must neither wait for the navigator nor destroy it.
struct NavigatorOptions {
  // If unset, events queue up for Navigator::Next.
  std::function<void(const v1::SessionEvent&)> on_event;
  // OK on connecting, and the cause when the stream is lost or cannot be
  // opened. Until the next OK, no closure reaches the vehicles.
  std::function<void(const absl::Status&)> on_connection;

  // The retry delay doubles from `min_backoff` to `max_backoff`, with jitter.
  absl::Duration min_backoff = absl::Milliseconds(50);
  absl::Duration max_backoff = absl::Seconds(5);
  // The maximum duration of an outage before the navigator stops permanently.
  absl::Duration give_up_after = absl::InfiniteDuration();
  // If false, the navigator stops when its very first attempt fails.
  bool wait_for_server = true;
  // Send rejects updates while this many are unanswered.
  size_t max_unanswered = 1'000'000;
};

// Drives any number of sessions over one Navigate stream. When the stream
// breaks it opens another, resumes each session at its last position and
// resends what was not answered. Thread-safe.
//
// It stops permanently on a non-retryable error, such as a rejected token;
// every method then returns that error.
class Navigator {
 public:
  static absl::StatusOr<std::unique_ptr<Navigator>> Open(
      const Connection& connection, NavigatorOptions options = {});
  // Drops unsent updates; call Flush first. The server keeps the sessions.
  virtual ~Navigator() = default;

  // Queues `update` without blocking, and returns its sequence: the one given,
  // which must increase within the session, or else the next.
  virtual absl::StatusOr<uint64_t> Send(v1::SessionUpdate update) = 0;
  // Like Send, in one message. Stops at the first update that it rejects.
  virtual absl::Status SendAll(std::vector<v1::SessionUpdate> updates) = 0;

  // The oldest queued event, or DEADLINE_EXCEEDED. While 10,000 are queued the
  // stream is not read, and the server keeps only each session's newest route.
  virtual absl::StatusOr<v1::SessionEvent> Next(absl::Duration timeout) = 0;
  absl::StatusOr<v1::SessionEvent> Next() {
    return Next(absl::InfiniteDuration());
  }

  // Waits until at most `leave` updates are without a delivered answer.
  virtual absl::Status Flush(absl::Duration timeout, size_t leave) = 0;
  absl::Status Flush(absl::Duration timeout = absl::InfiniteDuration()) {
    return Flush(timeout, 0);
  }
  virtual size_t unanswered() const = 0;
  // OK unless the navigator has stopped.
  virtual absl::Status status() const = 0;

  // Stops resuming a session that was deleted or handed to another client.
  virtual void Forget(const std::string& session) = 0;
};

}  // namespace replan::client

#endif  // REPLAN_CLIENT_NAVIGATOR_H_

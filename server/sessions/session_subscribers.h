#ifndef REPLAN_SERVER_SESSIONS_SESSION_SUBSCRIBERS_H_
#define REPLAN_SERVER_SESSIONS_SESSION_SUBSCRIBERS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "replan/v1/planner.pb.h"
#include "server/base/call.h"
#include "server/base/metrics.h"
#include "server/sessions/answer.h"
#include "server/sessions/event_stream.h"

namespace replan::server {

// The origin of a session request: a stream, a unary call, or neither for an
// internal request.
struct Requester {
  // Reports `status` for a request that was not applied.
  void Reject(const std::string& session, const absl::Status& status,
              Metrics& metrics) const;
  bool is_disconnected() const {
    return ticket.stream() ? !ticket.stream()->open() : call.cancelled();
  }

  Call call;
  uint64_t sequence = 0;
  EventStream::Ticket ticket;
  Reply<v1::GetSessionResponse> reply;
  // The reply is to describe the session too.
  bool include_session = false;
};

// The recipients of one session's routes: the requesters that await an answer,
// and the stream that last updated the session. Not thread-safe.
class SessionSubscribers {
 public:
  SessionSubscribers(const std::string& session, Metrics& metrics)
      : session_(session), metrics_(metrics) {}

  // Subscribes `requester` to the next answer. If it is a stream, it becomes
  // the session's stream.
  void Add(Requester requester);
  // Removes closed streams and cancelled calls. Returns true if a subscriber
  // remains.
  bool PruneAndCheckActive();
  bool has_stream() const { return stream_ != nullptr && stream_->open(); }
  // Whether PublishRoute would send a whole route even if the answer has the
  // serial of the last one. A new serial always does, to a stream that is
  // present.
  bool NeedsWholeRoute() const;

  // Answers the requesters, and notifies the stream if the answer has changed.
  void PublishRoute(Answer& answer, const Planner& planner,
                    const std::string& map, uint64_t sequence,
                    v1::Reason reason);
  // Sends `status` to the requesters and the stream in place of a route. The
  // requesters' updates have been applied, so it is not a rejection.
  void PublishError(const absl::Status& status, uint64_t sequence);

  // New goals are about to reset `commitment_lifted`. If the stream has not
  // been sent the flag, its next route keeps it.
  void RetainLiftedFlag();
  // A new commitment makes a retained flag false.
  void DropLiftedFlag() { lifted_flag_ = LiftedFlag::kNone; }

  // The next route comes from another planner, and is sent in full.
  void ClearSentRoute() { sent_.reset(); }
  void DetachStream();
  // A stream on another replica has become the session's.
  void DisplaceStream();
  // Whether `requester` is the displaced stream, and has not resubscribed.
  bool IsDisplaced(const Requester& requester) const;
  // Ends the session's stream and the requesters' streams, so that their
  // clients reconnect.
  void EndStreams(const absl::Status& status);

 private:
  // The state of a retained flag. A queued route can still be replaced.
  enum class LiftedFlag : uint8_t { kNone, kPending, kQueued };

  // Whether `stream_` cannot be sent `unchanged`, whatever the answer.
  bool StreamLacksRoute() const;
  void Send(EventStream& stream, Answer& answer, uint64_t sequence,
            v1::Reason reason);
  // Reports that the updates up to `sequence` were applied and have no route.
  void SendFailure(EventStream& stream, const absl::Status& status,
                   uint64_t sequence);
  // Call before the stream's queued route is replaced or withdrawn.
  void RefreshLiftedFlag();

  const std::string& session_;
  Metrics& metrics_;
  std::vector<Requester> requesters_;
  std::shared_ptr<EventStream> stream_;
  std::weak_ptr<EventStream> displaced_;
  // The route last sent to `stream_`.
  std::optional<RouteSummary> sent_;
  LiftedFlag lifted_flag_ = LiftedFlag::kNone;
};

void DescribeSession(const std::string& name, const std::string& map,
                     const Trip& trip, v1::Session* out);

}  // namespace replan::server

#endif  // REPLAN_SERVER_SESSIONS_SESSION_SUBSCRIBERS_H_

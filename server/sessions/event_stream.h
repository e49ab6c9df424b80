#ifndef REPLAN_SERVER_SESSIONS_EVENT_STREAM_H_
#define REPLAN_SERVER_SESSIONS_EVENT_STREAM_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "replan/v1/planner.pb.h"

namespace replan::server {

// The server's end of one Navigate stream. Thread-safe; no call waits for the
// client.
//
// It queues at most one route per session, the newest, and every error. An
// error is sent before any later answer. Reading pauses while too much is
// unanswered or unsent, so a slow reader blocks only itself.
class EventStream : public std::enable_shared_from_this<EventStream> {
 public:
  // One Read and one Write at a time. End comes last, and not during a
  // Write. None may call back before it returns.
  class Transport {
   public:
    virtual ~Transport() = default;
    virtual void Read() = 0;
    // A serialized NavigateResponse.
    virtual void Write(const std::string& response) = 0;
    virtual void End(const absl::Status& status) = 0;
  };

  // Represents an update until it has been answered.
  class Ticket {
   public:
    Ticket() = default;
    Ticket(Ticket&&) = default;
    Ticket& operator=(Ticket&& other) noexcept {
      stream_.swap(other.stream_);
      std::swap(weight_, other.weight_);
      return *this;
    }
    ~Ticket() {
      if (stream_) stream_->ReleaseTicket(weight_);
    }
    const std::shared_ptr<EventStream>& stream() const { return stream_; }

   private:
    friend class EventStream;
    std::shared_ptr<EventStream> stream_;
    size_t weight_ = 0;
  };

  // A SessionEvent's result, serialized.
  struct Result {
    std::string bytes;
    bool is_route = false;
  };

  explicit EventStream(Transport& transport) : transport_(&transport) {}

  // For the transport. Start begins reading. Each Read ends with EndInput, or
  // with BeginMessage and EndMessage; events in between share a response. If
  // BeginMessage returns false the stream is ending, and the message is
  // ignored.
  void Start() { EndMessage(); }
  bool BeginMessage();
  void EndMessage();
  void EndInput();
  void OnWriteDone(bool ok);
  // Stops reading, answers the pending updates, and finishes with `status`.
  void Drain(const absl::Status& status);
  // Finishes as soon as it can, and drops what is unsent.
  void Abort(const absl::Status& status);

  // `weight` counts towards the flow-control limit; a plain update's is 1.
  Ticket Admit(size_t weight);
  // Whether events can still reach the client.
  bool open() const;
  // If so, `unchanged` would replace a route that the client has not seen.
  bool HasQueuedRoute(const std::string& session) const;
  void EnqueueResult(const std::string& session, uint64_t sequence,
                     v1::Reason reason, Result result);
  void EnqueueError(const std::string& session, uint64_t sequence,
                    v1::Reason reason, const absl::Status& status);
  // Drops the session's unsent route, which is stale.
  void DropQueuedRoute(const std::string& session);

 private:
  struct Event {
    std::string session;
    uint64_t sequence = 0;
    v1::Reason reason = v1::REASON_UNSPECIFIED;
    Result result;
    bool is_error = false;
  };

  void ReleaseTicket(size_t weight);
  // Starts any Read, Write or End that the state allows. May release `lock`.
  void AdvanceIo(std::unique_lock<std::mutex>& lock);
  std::string TakeResponse();

  mutable std::mutex mutex_;
  // Null once finished.
  Transport* transport_;
  std::list<Event> events_;
  absl::flat_hash_map<std::string, std::list<Event>::iterator> latest_events_;
  size_t error_count_ = 0;
  size_t unanswered_weight_ = 0;
  bool reading_ = true;
  bool in_message_ = false;
  bool writing_ = false;
  bool aborted_ = false;
  // Set once no more is to be read.
  std::optional<absl::Status> final_status_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_SESSIONS_EVENT_STREAM_H_

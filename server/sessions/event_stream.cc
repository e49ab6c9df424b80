#include "server/sessions/event_stream.h"

#include <utility>

#include "core/base/text.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "server/base/names.h"
#include "server/limits.h"

namespace replan::server {
namespace {

// Reading pauses when any of these limits is reached.
constexpr size_t kMaxUnanswered = 8'192;
constexpr size_t kMaxUnsentErrors = 16'384;
constexpr size_t kMaxUnsentEvents = 131'072;
static_assert(kMaxUnanswered + limits::kUpdatesPerMessage <=
              limits::kWaitingUpdates);

// Small, because what has been handed to gRPC can no longer be replaced.
constexpr size_t kResponseTargetBytes = 131'072;

}  // namespace

bool EventStream::BeginMessage() {
  const std::lock_guard lock(mutex_);
  in_message_ = !final_status_;
  return in_message_;
}

void EventStream::EndMessage() {
  std::unique_lock lock(mutex_);
  reading_ = in_message_ = false;
  AdvanceIo(lock);
}

void EventStream::EndInput() { Drain(absl::OkStatus()); }

void EventStream::OnWriteDone(bool ok) {
  if (!ok) Abort(absl::CancelledError());
  std::unique_lock lock(mutex_);
  writing_ = false;
  AdvanceIo(lock);
}

void EventStream::Drain(const absl::Status& status) {
  std::unique_lock lock(mutex_);
  if (!final_status_) final_status_ = status;
  AdvanceIo(lock);
}

void EventStream::Abort(const absl::Status& status) {
  std::unique_lock lock(mutex_);
  if (std::exchange(aborted_, true)) return;
  final_status_ = status;
  events_.clear();
  latest_events_.clear();
  AdvanceIo(lock);
}

EventStream::Ticket EventStream::Admit(size_t weight) {
  Ticket ticket;
  ticket.stream_ = shared_from_this();
  ticket.weight_ = weight;
  const std::lock_guard lock(mutex_);
  unanswered_weight_ += weight;
  return ticket;
}

void EventStream::ReleaseTicket(size_t weight) {
  std::unique_lock lock(mutex_);
  unanswered_weight_ -= weight;
  AdvanceIo(lock);
}

bool EventStream::open() const {
  const std::lock_guard lock(mutex_);
  return transport_ != nullptr && !aborted_;
}

bool EventStream::HasQueuedRoute(const std::string& session) const {
  const std::lock_guard lock(mutex_);
  const auto found = latest_events_.find(session);
  return found != latest_events_.end() && found->second->result.is_route;
}

void EventStream::EnqueueResult(const std::string& session, uint64_t sequence,
                                v1::Reason reason, Result result) {
  std::unique_lock lock(mutex_);
  if (transport_ == nullptr || aborted_) return;
  const auto [found, is_first] = latest_events_.try_emplace(session);
  if (is_first) {
    found->second = events_.insert(events_.end(), {session, 0, reason});
  } else if (error_count_ > 0) {
    events_.splice(events_.end(), events_, found->second);
  }
  Event& event = *found->second;
  event.sequence = sequence;
  // The merged reason is by precedence: update, cost change, improvement.
  event.reason = std::min(event.reason, reason);
  event.result = std::move(result);
  AdvanceIo(lock);
}

void EventStream::EnqueueError(const std::string& session, uint64_t sequence,
                               v1::Reason reason, const absl::Status& status) {
  v1::SessionEvent message;
  message.mutable_error()->set_code(status.raw_code());
  message.mutable_error()->set_message(
      TruncateMessage(FromAbsl(status.message())));
  std::unique_lock lock(mutex_);
  if (transport_ == nullptr || aborted_) return;
  events_.push_back({TruncateMessage(session),
                     sequence,
                     reason,
                     {message.SerializeAsString()},
                     /*is_error=*/true});
  ++error_count_;
  AdvanceIo(lock);
}

void EventStream::DropQueuedRoute(const std::string& session) {
  const std::lock_guard lock(mutex_);
  if (const auto unsent = latest_events_.extract(session)) {
    events_.erase(unsent.mapped());
  }
}

void EventStream::AdvanceIo(std::unique_lock<std::mutex>& lock) {
  if (transport_ == nullptr || in_message_) return;
  Transport& transport = *transport_;
  // Under the lock, or another thread could finish the stream first.
  if (!reading_ && !final_status_ && unanswered_weight_ < kMaxUnanswered &&
      error_count_ < kMaxUnsentErrors && events_.size() < kMaxUnsentEvents) {
    reading_ = true;
    transport.Read();
  }
  if (writing_) return;
  if (!events_.empty()) {
    writing_ = true;
    const std::string response = TakeResponse();
    lock.unlock();
    transport.Write(response);
  } else if (final_status_ && (aborted_ || unanswered_weight_ == 0)) {
    transport_ = nullptr;
    const absl::Status status = *final_status_;
    lock.unlock();
    transport.End(status);
  }
}

// Concatenating serialized messages merges them, so each event is its header
// followed by its result, as one length-delimited field.
std::string EventStream::TakeResponse() {
  constexpr uint32_t kEventsTag =
      (v1::NavigateResponse::kEventsFieldNumber << 3) | 2;
  std::string response;
  {
    google::protobuf::io::StringOutputStream sink(&response);
    google::protobuf::io::CodedOutputStream out(&sink);
    v1::SessionEvent header;
    for (size_t bytes = 0; !events_.empty(); events_.pop_front()) {
      const Event& event = events_.front();
      header.set_session(event.session);
      header.set_sequence(event.sequence);
      header.set_reason(event.reason);
      const size_t size = header.ByteSizeLong() + event.result.bytes.size();
      if (bytes > 0 && bytes + size > kResponseTargetBytes) break;
      bytes += size;
      out.WriteTag(kEventsTag);
      out.WriteVarint64(size);
      header.SerializeWithCachedSizes(&out);
      out.WriteString(event.result.bytes);
      if (event.is_error) {
        --error_count_;
      } else {
        latest_events_.erase(event.session);
      }
    }
  }
  return response;
}

}  // namespace replan::server

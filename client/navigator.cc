#include "client/navigator.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <random>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/channel.h"
#include "client/session_ledger.h"
#include "replan/v1/planner.grpc.pb.h"

namespace replan::client {
namespace {

using NavigateStream =
    grpc::ClientReaderWriter<v1::NavigateRequest, v1::NavigateResponse>;
using Lock = std::unique_lock<std::mutex>;

constexpr size_t kMaxQueuedEvents = 10'000;

bool IsPermanent(const absl::Status& status) {
  return absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status) ||
         absl::IsUnimplemented(status) || absl::IsInvalidArgument(status);
}

template <typename Predicate>
bool WaitFor(std::condition_variable& signal, Lock& lock,
             absl::Duration timeout, Predicate predicate) {
  // An infinite duration would overflow the clock.
  constexpr absl::Duration kCentury = absl::Hours(24 * 365 * 100);
  return signal.wait_for(
      lock, absl::ToChronoNanoseconds(std::min(timeout, kCentury)), predicate);
}

// One thread connects and reads; each stream has another that writes.
class StreamNavigator final : public Navigator {
 public:
  StreamNavigator(Connection connection, Channel channel,
                  NavigatorOptions options)
      : connection_(std::move(connection)),
        options_(std::move(options)),
        thread_(&StreamNavigator::KeepConnected, this, std::move(channel)) {}

  ~StreamNavigator() override {
    Stop(absl::CancelledError("the navigator is closed"));
    thread_.join();
  }

  absl::StatusOr<uint64_t> Send(v1::SessionUpdate update) override {
    Lock lock(mutex_);
    absl::StatusOr<uint64_t> sequence = Add(std::move(update));
    lock.unlock();
    writable_.notify_one();
    return sequence;
  }

  absl::Status SendAll(std::vector<v1::SessionUpdate> updates) override {
    Lock lock(mutex_);
    absl::Status status = status_;
    for (size_t i = 0; i < updates.size() && status.ok(); ++i) {
      status = Add(std::move(updates[i])).status();
    }
    lock.unlock();
    writable_.notify_one();
    return status;
  }

  absl::StatusOr<v1::SessionEvent> Next(absl::Duration timeout) override {
    if (options_.on_event) {
      return absl::FailedPreconditionError(
          "Navigator::Next is unavailable because on_event is set");
    }
    Lock lock(mutex_);
    if (!WaitFor(changed_, lock, timeout,
                 [&] { return !events_.empty() || !status_.ok(); })) {
      return absl::DeadlineExceededError(absl::StrCat(
          "Navigator::Next received no SessionEvent within timeout=",
          absl::FormatDuration(timeout)));
    }
    if (events_.empty()) return status_;
    v1::SessionEvent event = std::move(events_.front());
    events_.pop_front();
    if (events_.size() == kMaxQueuedEvents - 1) changed_.notify_all();
    return event;
  }

  absl::Status Flush(absl::Duration timeout, size_t leave) override {
    Lock lock(mutex_);
    if (WaitFor(changed_, lock, timeout, [&] {
          return ledger_.unanswered() <= leave || !status_.ok();
        })) {
      return status_;
    }
    return absl::DeadlineExceededError(absl::StrCat(
        "timed out with ", ledger_.unanswered(), " updates unanswered"));
  }

  size_t unanswered() const override {
    const Lock lock(mutex_);
    return ledger_.unanswered();
  }

  absl::Status status() const override {
    const Lock lock(mutex_);
    return status_;
  }

  void Forget(const std::string& session) override {
    const Lock lock(mutex_);
    ledger_.Forget(session);
    changed_.notify_all();
  }

 private:
  struct Attempt {
    absl::Status end;
    bool connected = false;
    // The stream made progress, so the previous outage is over.
    bool served = false;
  };

  // Requires the mutex to be held.
  absl::StatusOr<uint64_t> Add(v1::SessionUpdate update) {
    if (!status_.ok()) return status_;
    if (ledger_.unanswered() >= options_.max_unanswered) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the limit of ", options_.max_unanswered,
                       " unanswered updates is reached"));
    }
    return ledger_.Add(std::move(update), offline_);
  }

  void Stop(const absl::Status& cause) {
    const Lock lock(mutex_);
    status_.Update(cause);
    if (context_ != nullptr) context_->TryCancel();
    changed_.notify_all();
  }

  void ReportConnectionState(const absl::Status& state) const {
    if (options_.on_connection) options_.on_connection(state);
  }

  void KeepConnected(absl::StatusOr<Channel> channel) {
    std::minstd_rand random(std::random_device{}());
    std::uniform_real_distribution<double> jitter(0.5, 1);
    absl::Duration backoff = options_.min_backoff;
    absl::Time outage_start_time = absl::Now();
    bool may_retry = options_.wait_for_server;
    while (true) {
      const Attempt attempt =
          channel.ok() ? RunStream(*channel) : Attempt{channel.status()};
      if (!status().ok()) return;
      ReportConnectionState(attempt.end);
      may_retry |= attempt.connected;
      if (attempt.served) {
        backoff = options_.min_backoff;
        outage_start_time = absl::Now();
      }
      if (!may_retry || (channel.ok() && IsPermanent(attempt.end)) ||
          absl::Now() - outage_start_time >= options_.give_up_after) {
        return Stop(attempt.end);
      }
      Lock lock(mutex_);
      if (WaitFor(changed_, lock, backoff * jitter(random),
                  [&] { return !status_.ok(); })) {
        return;
      }
      lock.unlock();
      backoff = std::min(backoff * 2, options_.max_backoff);
      // A new channel resolves the name again and reads renewed credentials.
      channel = Channel::Open(connection_);
    }
  }

  // Runs one stream to its end.
  Attempt RunStream(const Channel& channel) {
    grpc::ClientContext context;
    channel.Authorize(context);
    {
      const Lock lock(mutex_);
      if (!status_.ok()) return {status_};
      context_ = &context;
    }
    v1::PlannerService::Stub stub(channel.grpc());
    const std::unique_ptr<NavigateStream> stream = stub.Navigate(&context);
    const absl::Time opened = absl::Now();
    Attempt attempt;
    attempt.connected = channel.grpc()->GetState(false) == GRPC_CHANNEL_READY;
    if (attempt.connected) ReportConnectionState(absl::OkStatus());
    {
      const Lock lock(mutex_);
      offline_ = false;
    }
    std::thread writer([&] { WriteUpdates(*stream); });

    v1::NavigateResponse response;
    while (stream->Read(&response)) {
      attempt.connected = attempt.served = true;
      DeliverEvents(response);
    }
    attempt.served |= absl::Now() - opened > options_.max_backoff;

    Lock lock(mutex_);
    offline_ = true;
    ledger_.Rewind();
    lock.unlock();
    writable_.notify_one();
    writer.join();
    const grpc::Status end = stream->Finish();
    attempt.end = channel.AnnotateError(
        end.ok() ? grpc::Status(grpc::UNAVAILABLE, "it ended the stream")
                 : end);
    lock.lock();
    context_ = nullptr;
    return attempt;
  }

  void WriteUpdates(NavigateStream& stream) {
    v1::NavigateRequest request;
    do {
      request.Clear();
      Lock lock(mutex_);
      writable_.wait(lock, [&] { return offline_ || ledger_.has_unsent(); });
      if (offline_) return;
      ledger_.TakeUnsent(request);
    } while (stream.Write(request));
  }

  // Acknowledges after the callback, so that Flush waits for it.
  void DeliverEvents(v1::NavigateResponse& response) {
    if (options_.on_event) {
      for (const auto& event : response.events()) options_.on_event(event);
    }
    Lock lock(mutex_);
    for (v1::SessionEvent& event : *response.mutable_events()) {
      ledger_.AcknowledgeUpdates(event);
      if (!options_.on_event) events_.push_back(std::move(event));
    }
    if (ledger_.has_unsent()) writable_.notify_one();
    changed_.notify_all();
    changed_.wait(lock, [&] {
      return events_.size() < kMaxQueuedEvents || !status_.ok();
    });
  }

  const Connection connection_;
  const NavigatorOptions options_;

  // Guards all members below except the thread.
  mutable std::mutex mutex_;
  std::condition_variable writable_;
  std::condition_variable changed_;
  SessionLedger ledger_;
  std::deque<v1::SessionEvent> events_;
  absl::Status status_;
  // Between a stream's end and the next one's start.
  bool offline_ = false;
  grpc::ClientContext* context_ = nullptr;

  std::thread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Navigator>> Navigator::Open(
    const Connection& connection, NavigatorOptions options) {
  if (options.min_backoff <= absl::ZeroDuration() ||
      options.max_backoff < options.min_backoff) {
    return absl::InvalidArgumentError(
        "min_backoff must be positive, and at most max_backoff");
  }
  absl::StatusOr<Channel> channel = Channel::Open(connection);
  if (!channel.ok()) return channel.status();
  return std::make_unique<StreamNavigator>(connection, *std::move(channel),
                                           std::move(options));
}

}  // namespace replan::client

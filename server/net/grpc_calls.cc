#include "server/net/grpc_calls.h"

#include <array>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "core/base/status_macros.h"
#include "google/protobuf/arena.h"

namespace replan::server {
namespace {

using google::protobuf::Arena;
using grpc::ByteBuffer;

// The request of a single-request call, and its admission permit.
class AdmittedCall {
 public:
  AdmittedCall(const MethodPolicy& policy,
               AdmissionController& admission_controller,
               const grpc::CallbackServerContext& context)
      : policy_(policy),
        admission_controller_(admission_controller),
        call_(MakeCall(context, cancel_)) {}

  // Call before the request is queued.
  absl::Status Authorize(const grpc::CallbackServerContext& context,
                         const ByteBuffer& bytes) {
    REPLAN_RETURN_IF_ERROR(admission_controller_.access().Check(
        GetCredential(context), policy_.permission));
    if (policy_.decoder == nullptr) return absl::OkStatus();
    REPLAN_ASSIGN_OR_RETURN(
        permit_,
        admission_controller_.Admit(AdmissionController::CallClass::kOrdinary,
                                    bytes.Length()));
    return absl::OkStatus();
  }

  absl::StatusOr<const MessageLite*> Open(const ByteBuffer& bytes) {
    MessageLite* request = policy_.prototype.New(&arena_);
    REPLAN_ASSIGN_OR_RETURN(const size_t byte_count,
                            Decode(bytes, policy_.size, *request));
    permit_.reset();
    REPLAN_ASSIGN_OR_RETURN(
        permit_,
        admission_controller_.Admit(
            policy_.call_class ? policy_.call_class(*request)
                               : AdmissionController::CallClass::kOrdinary,
            byte_count + arena_.SpaceAllocated()));
    return request;
  }

  const Call& call() const { return call_; }
  void Cancel() { *cancel_ = true; }

  grpc::Status End(const absl::Status& status) {
    permit_.reset();
    policy_.metrics.Count(status.code());
    policy_.metrics.ObserveLatency(call_.arrival);
    return ToGrpcStatus(status);
  }

 private:
  const MethodPolicy& policy_;
  AdmissionController& admission_controller_;
  const std::shared_ptr<std::atomic<bool>> cancel_ =
      std::make_shared<std::atomic<bool>>(false);
  const Call call_;
  Arena arena_;
  AdmissionController::Permit permit_;
};

// Each reactor deletes itself in OnDone, which follows its Finish.

class UnaryReactor final : public grpc::ServerUnaryReactor {
 public:
  UnaryReactor(const MethodPolicy& policy, const UnaryHandler& handler,
               AdmissionController& admission_controller,
               grpc::CallbackServerContext& context, const ByteBuffer& request,
               ByteBuffer& response)
      : admission_(policy, admission_controller, context),
        handler_(handler),
        request_(request),
        response_(response) {
    if (auto status = admission_.Authorize(context, request); !status.ok()) {
      Finish(admission_.End(status));
    } else if (policy.decoder != nullptr) {
      policy.decoder->Post([this] { Handle(); });
    } else {
      Handle();
    }
  }

  void OnCancel() override { admission_.Cancel(); }
  void OnDone() override { delete this; }

 private:
  void Handle() {
    const auto request = admission_.Open(request_);
    if (!request.ok()) return Finish(admission_.End(request.status()));
    handler_(**request, Call(admission_.call()),
             [this](const absl::Status& status, const MessageLite* response) {
               if (response)
                 response_ = ToByteBuffer(response->SerializeAsString());
               Finish(admission_.End(status));
             });
  }

  AdmittedCall admission_;
  const UnaryHandler& handler_;
  const ByteBuffer& request_;
  ByteBuffer& response_;
};

class StreamPlanReactor final : public grpc::ServerWriteReactor<ByteBuffer> {
 public:
  StreamPlanReactor(const MethodPolicy& policy, PlannerApi& api,
                    AdmissionController& admission_controller,
                    grpc::CallbackServerContext& context,
                    const ByteBuffer& bytes)
      : admission_(policy, admission_controller, context) {
    const absl::Status allowed = admission_.Authorize(context, bytes);
    const auto request = allowed.ok() ? admission_.Open(bytes) : allowed;
    if (!request.ok()) {
      End(request.status());
      return;
    }
    api.StreamPlan(
        static_cast<const v1::StreamPlanRequest&>(**request), admission_.call(),
        [this](const MessageLite& response) { Send(response); },
        [this](const absl::Status& status) { End(status); });
  }

  void OnWriteDone(bool ok) override {
    if (!ok) admission_.Cancel();
    std::unique_lock lock(mutex_);
    unsent_.pop_front();
    Continue(lock);
  }
  void OnCancel() override { admission_.Cancel(); }
  void OnDone() override { delete this; }

 private:
  // A slow reader may miss intermediate routes, but never the last.
  void Send(const MessageLite& response) {
    constexpr size_t kMaxUnsent = 16;
    const ByteBuffer bytes = ToByteBuffer(response.SerializeAsString());
    std::unique_lock lock(mutex_);
    if (unsent_.size() == kMaxUnsent) unsent_.pop_back();
    unsent_.push_back(bytes);
    if (unsent_.size() == 1) Continue(lock);
  }

  void End(const absl::Status& status) {
    std::unique_lock lock(mutex_);
    end_ = admission_.End(status);
    if (unsent_.empty()) Continue(lock);
  }

  // No write is in progress.
  void Continue(std::unique_lock<std::mutex>& lock) {
    if (!unsent_.empty() && !admission_.call().cancelled()) {
      return StartWrite(&unsent_.front());
    }
    unsent_.clear();
    if (!end_) return;
    const grpc::Status status = *end_;
    lock.unlock();
    Finish(status);
  }

  AdmittedCall admission_;
  std::mutex mutex_;
  // The first is being written.
  std::deque<ByteBuffer> unsent_;
  std::optional<grpc::Status> end_;
};

class NavigateReactor final
    : public grpc::ServerBidiReactor<ByteBuffer, ByteBuffer>,
      private EventStream::Transport {
 public:
  NavigateReactor(const MethodPolicy& policy, PlannerApi& api,
                  AdmissionController& admission_controller,
                  grpc::CallbackServerContext& context)
      : policy_(policy),
        api_(api),
        admission_controller_(admission_controller),
        stream_(std::make_shared<EventStream>(static_cast<Transport&>(*this))) {
    const absl::Status status =
        admission_controller.AddStream(stream_, GetCredential(context));
    if (!status.ok()) stream_->Abort(status);
    stream_->Start();
  }

  void OnReadDone(bool ok) override {
    if (!ok) return stream_->EndInput();
    const Clock::time_point arrival = Clock::now();
    if (!stream_->BeginMessage()) return;
    constexpr size_t kArenaBytes = 4'096;
    alignas(8) std::array<char, kArenaBytes> space;
    Arena arena(space.data(), space.size());
    auto& request = *Arena::CreateMessage<v1::NavigateRequest>(&arena);
    if (const auto size = Decode(in_, policy_.size, request); size.ok()) {
      api_.Navigate(request, arrival, *stream_);
    } else {
      stream_->Drain(size.status());
    }
    in_.Clear();
    // The answer goes out first: starting a read sends a window update, and
    // the system call for that would delay it.
    DeferReads(true);
    stream_->EndMessage();
    DeferReads(false);
  }
  void OnWriteDone(bool ok) override { stream_->OnWriteDone(ok); }
  void OnCancel() override { stream_->Abort(absl::CancelledError()); }
  void OnDone() override {
    admission_controller_.RemoveStream(stream_);
    delete this;
  }

 private:
  void DeferReads(bool defer) {
    const std::lock_guard lock(read_mutex_);
    reads_deferred_ = defer;
    ReadIfDue();
  }
  void ReadIfDue() {
    if (!reads_deferred_ && std::exchange(read_requested_, false))
      StartRead(&in_);
  }

  void Read() override {
    const std::lock_guard lock(read_mutex_);
    read_requested_ = true;
    ReadIfDue();
  }
  void Write(const std::string& response) override {
    out_ = ToByteBuffer(response);
    StartWrite(&out_);
  }
  void End(const absl::Status& status) override {
    {
      const std::lock_guard lock(read_mutex_);
      read_requested_ = false;
    }
    policy_.metrics.Count(status.code());
    Finish(ToGrpcStatus(status));
  }

  const MethodPolicy& policy_;
  PlannerApi& api_;
  AdmissionController& admission_controller_;
  const std::shared_ptr<EventStream> stream_;
  ByteBuffer in_;
  ByteBuffer out_;
  std::mutex read_mutex_;
  bool reads_deferred_ = false;
  bool read_requested_ = false;
};

}  // namespace

grpc::ServerUnaryReactor* ServeUnary(const MethodPolicy& policy,
                                     const UnaryHandler& handler,
                                     AdmissionController& admission_controller,
                                     grpc::CallbackServerContext& context,
                                     const ByteBuffer& request,
                                     ByteBuffer& response) {
  return new UnaryReactor(policy, handler, admission_controller, context,
                          request, response);
}

grpc::ServerWriteReactor<ByteBuffer>* ServeStreamPlan(
    const MethodPolicy& policy, PlannerApi& api,
    AdmissionController& admission_controller,
    grpc::CallbackServerContext& context, const ByteBuffer& request) {
  return new StreamPlanReactor(policy, api, admission_controller, context,
                               request);
}

grpc::ServerBidiReactor<ByteBuffer, ByteBuffer>* ServeNavigate(
    const MethodPolicy& policy, PlannerApi& api,
    AdmissionController& admission_controller,
    grpc::CallbackServerContext& context) {
  return new NavigateReactor(policy, api, admission_controller, context);
}

}  // namespace replan::server

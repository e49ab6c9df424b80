#include "server/net/admission_controller.h"

#include "core/base/status_macros.h"
#include "server/base/names.h"

namespace replan::server {

absl::StatusOr<AdmissionController::Permit> AdmissionController::Admit(
    CallClass call_class, size_t bytes) {
  Load& load =
      call_class == CallClass::kOrdinary ? ordinary_load_ : cost_update_load_;
  const std::lock_guard lock(mutex_);
  if (load.calls >= config_.max_pending) {
    return MakeLimitError(config_.max_pending, "calls in progress",
                          "--max-pending");
  }
  if (load.calls > 0 && load.bytes + bytes > config_.request_memory_mb * kMiB) {
    return MakeLimitError(config_.request_memory_mb, "MiB of calls in progress",
                          "--request-memory-mb");
  }
  ++load.calls;
  load.bytes += bytes;
  return Permit(&load, [this, bytes](Load* counted_load) {
    const std::lock_guard release(mutex_);
    --counted_load->calls;
    counted_load->bytes -= bytes;
  });
}

absl::Status AdmissionController::AddStream(
    const std::shared_ptr<EventStream>& stream,
    const Access::Credential& credential) {
  // Checked under the lock, so that RecheckStreams cannot miss this stream.
  const std::lock_guard lock(mutex_);
  REPLAN_RETURN_IF_ERROR(access_.Check(credential, Permission::kDrive));
  REPLAN_RETURN_IF_ERROR(draining_);
  if (streams_.size() >= config_.max_streams) {
    return MakeLimitError(config_.max_streams, "streams", "--max-streams");
  }
  streams_.emplace(stream, credential);
  return absl::OkStatus();
}

void AdmissionController::RemoveStream(
    const std::shared_ptr<EventStream>& stream) {
  const std::lock_guard lock(mutex_);
  streams_.erase(stream);
}

size_t AdmissionController::stream_count() const {
  const std::lock_guard lock(mutex_);
  return streams_.size();
}

AdmissionController::Streams AdmissionController::CopyStreams() const {
  const std::lock_guard lock(mutex_);
  return streams_;
}

void AdmissionController::RecheckStreams() {
  for (const auto& [stream, credential] : CopyStreams()) {
    const absl::Status status = access_.Check(credential, Permission::kDrive);
    if (!status.ok()) stream->Abort(status);
  }
}

void AdmissionController::DrainStreams() {
  const absl::Status status =
      absl::UnavailableError("the server is shutting down");
  {
    const std::lock_guard lock(mutex_);
    draining_ = status;
  }
  for (const auto& [stream, credential] : CopyStreams()) stream->Drain(status);
}

}  // namespace replan::server

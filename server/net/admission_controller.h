#ifndef REPLAN_SERVER_NET_ADMISSION_CONTROLLER_H_
#define REPLAN_SERVER_NET_ADMISSION_CONTROLLER_H_

#include <cstddef>
#include <memory>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "server/config.h"
#include "server/net/access.h"
#include "server/sessions/event_stream.h"

namespace replan::server {

// Admits or rejects calls by permission and by current load. Thread-safe.
class AdmissionController {
 public:
  // Each class has its own limits, so neither can starve the other.
  enum class CallClass : uint8_t { kOrdinary, kCostUpdate };
  // Reserves a call's capacity until it is destroyed.
  using Permit = std::shared_ptr<void>;

  AdmissionController(const Config& config, const Access& access)
      : config_(config), access_(access) {}

  const Access& access() const { return access_; }

  absl::StatusOr<Permit> Admit(CallClass call_class, size_t bytes);

  absl::Status AddStream(const std::shared_ptr<EventStream>& stream,
                         const Access::Credential& credential);
  void RemoveStream(const std::shared_ptr<EventStream>& stream);
  size_t stream_count() const;
  // Ends the streams whose tokens no longer grant Permission::kDrive.
  void RecheckStreams();
  // Lets every stream send its pending answers, and rejects new streams.
  void DrainStreams();

 private:
  using Streams =
      absl::flat_hash_map<std::shared_ptr<EventStream>, Access::Credential>;
  struct Load {
    size_t calls = 0;
    size_t bytes = 0;
  };

  Streams CopyStreams() const;

  const Config& config_;
  const Access& access_;
  mutable std::mutex mutex_;
  Load ordinary_load_;
  Load cost_update_load_;
  Streams streams_;
  absl::Status draining_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_NET_ADMISSION_CONTROLLER_H_

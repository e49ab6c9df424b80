#include "server/store/records.h"

#include <algorithm>
#include <iterator>
#include <variant>

#include "absl/time/clock.h"
#include "core/base/status_macros.h"
#include "proto/wire.h"
#include "server/store/stored_session.pb.h"

namespace replan::server {

ChangeRecord EncodeChanges(const std::vector<Change>& changes) {
  const absl::Time now = absl::FromUnixNanos(absl::GetCurrentTimeNanos());
  v1::UpdateCostsRequest message;
  wire::ToProto(changes, now, message.mutable_changes());
  return {message.SerializeAsString(), now};
}

std::vector<Change> ResolveSteps(const Map& map, std::vector<Change> changes) {
  std::vector<Patch> patches;
  for (Change& change : changes) {
    auto* const step = std::get_if<Step>(&change.target);
    patches.clear();
    if (step != nullptr && map.AppendCoveredPatches(change, patches).ok()) {
      *step = map.ResolveStep(*step);
    }
  }
  return changes;
}

absl::StatusOr<std::vector<Change>> DecodeChanges(
    std::span<const ChangeRecord> records) {
  std::vector<Change> all;
  v1::UpdateCostsRequest message;
  for (const ChangeRecord& record : records) {
    if (!message.ParseFromString(record.changes)) {
      return absl::DataLossError("a record of changes is damaged");
    }
    REPLAN_ASSIGN_OR_RETURN(
        std::vector<Change> changes,
        wire::FromProto(message.changes(), record.written_at));
    std::ranges::move(changes, std::back_inserter(all));
  }
  return all;
}

std::string EncodeSession(const SessionImage& image) {
  stored::Session message;
  wire::ToProto(image.trip, absl::Now(), message.mutable_trip());
  message.mutable_trip()->clear_changes();
  message.mutable_trip()->set_sequence(image.sequence);
  if (const auto& resolved = image.trip.resolved_position) {
    wire::ToProto(*resolved, message.mutable_resolved_position());
  }
  message.set_commitment_lifted(image.trip.commitment_lifted);
  if (const auto& frame = image.change_frame) {
    stored::GridFrame& out = *message.mutable_change_frame();
    out.set_resolution(frame->resolution);
    wire::ToProto(frame->origin, out.mutable_origin());
    out.set_yaw(frame->yaw);
  }
  return message.SerializeAsString();
}

absl::StatusOr<SessionImage> DecodeSession(const StoredSession& session) {
  stored::Session message;
  if (!message.ParseFromString(session.trip) || !message.has_trip()) {
    return absl::DataLossError("the record of its trip is damaged");
  }
  SessionImage image{.sequence = message.trip().sequence()};
  REPLAN_ASSIGN_OR_RETURN(image.trip,
                          wire::FromProto(message.trip(), absl::Now()));
  REPLAN_ASSIGN_OR_RETURN(image.trip.changes, DecodeChanges(session.records));
  if (message.has_resolved_position()) {
    image.trip.resolved_position = wire::FromProto(message.resolved_position());
  }
  image.trip.commitment_lifted = message.commitment_lifted();
  if (message.has_change_frame()) {
    const stored::GridFrame& frame = message.change_frame();
    image.change_frame = GridFrame{
        frame.resolution(), wire::FromProto(frame.origin()), frame.yaw()};
  }
  return image;
}

void CompactionPolicy::RecordWrite(const ChangeRecord& record, bool snapshot) {
  constexpr size_t kRowOverhead = 64;
  if (snapshot) {
    *this = {};
    snapshot_bytes_ = record.changes.size();
  } else {
    log_bytes_ += record.changes.size() + kRowOverhead;
    first_log_write_time_ = std::min(first_log_write_time_, record.written_at);
  }
}

void CompactionPolicy::OnLoaded(std::span<const ChangeRecord> records) {
  *this = {};
  for (const ChangeRecord& record : records) {
    RecordWrite(record, &record == records.data());
  }
}

bool CompactionPolicy::due() const {
  constexpr size_t kMinCompactionBytes = 65'536;
  if (log_bytes_ == 0) return false;
  return log_bytes_ > std::max(snapshot_bytes_, kMinCompactionBytes) ||
         absl::Now() - first_log_write_time_ > absl::Minutes(1);
}

}  // namespace replan::server

#include "server/sessions/session_record.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "server/base/names.h"

namespace replan::server {
namespace {

bool HasViaOrCommitment(const Trip& trip) {
  return !trip.via.empty() || trip.commitment.has_value();
}

// Under a shared store's lock: whether the session may be written.
absl::Status CheckWriteFence(const Runtime& runtime, const std::string& name,
                             uint64_t stamp) {
  Replica* const replica = runtime.journal.replica();
  if (replica == nullptr) return absl::OkStatus();
  if (!replica->HasStamp(name, stamp)) {
    return absl::AbortedError("another replica has written to the session");
  }
  if (stamp != 0) return absl::OkStatus();
  REPLAN_ASSIGN_OR_RETURN(const bool added,
                          replica->AddSession(runtime.config.max_sessions));
  return added ? absl::OkStatus() : MakeSessionLimitError(runtime.config);
}

}  // namespace

void SessionRecord::OnLoaded(const StoredSession& stored,
                             const PlannerBinding& binding) {
  compaction_.OnLoaded(stored.records);
  stored_version_ = {stored.stamp, stored.streamed_here,
                     HasViaOrCommitment(binding.GetImage().trip)};
}

void SessionRecord::Fetch(MapScope maps, Done done) {
  runtime_.journal.replica()->Fetch(name_, stored_version_.stamp,
                                    std::move(done), std::move(maps));
}

// A crash may lose an unflushed position, but not the fact that a via point was
// passed. Another replica may load the session at any time, so with a shared
// store even a position is written synchronously.
bool SessionRecord::MustStore(const Trip& update, bool streamed) const {
  if (!runtime_.journal.durable()) return false;
  const bool shared = runtime_.journal.replica() != nullptr;
  return !update.goals.empty() || !update.via.empty() ||
         !update.changes.empty() || update.options || update.commitment ||
         (update.position &&
          (shared || stored_version_.has_via_or_commitment)) ||
         (shared && streamed && !stored_version_.streamed_here);
}

void SessionRecord::Put(const PlannerBinding& binding, uint64_t sequence,
                        bool streamed, Done done) {
  SessionImage image = binding.GetImage();
  image.sequence = sequence;
  WriteSession(binding, image, binding.ListImageChanges(), {}, streamed,
               std::move(done));
}

void SessionRecord::Append(const PlannerBinding& binding,
                           const SessionImage& image,
                           const std::vector<Change>& changes, bool streamed,
                           Done done) {
  std::optional<std::vector<Change>> snapshot;
  if (!changes.empty() && binding.changes_diverged()) {
    snapshot = binding.trip(/*with_changes=*/true).changes;
  } else if (compaction_.due()) {
    snapshot = binding.ListImageChanges();
  }
  WriteSession(binding, image, snapshot, changes, streamed, std::move(done));
}

void SessionRecord::Delete(Done done) {
  pending_version_ = {};
  Submit(nullptr, {writes::DeleteSession{name_}}, std::move(done));
}

// Writes nothing that a later write depends on, since it may fail unnoticed.
void SessionRecord::Flush(const PlannerBinding& binding, uint64_t sequence) {
  if (!runtime_.journal.durable() ||
      (!*position_dirty_ && !compaction_.due())) {
    return;
  }
  SessionImage image = binding.GetImage();
  image.sequence = sequence;
  Append(binding, image, {}, /*streamed=*/false, [](const Result&) {});
}

void SessionRecord::UpdateLastUseTime(Clock::time_point last_use) {
  const Clock::time_point now = Clock::now();
  if (last_use <= stored_version_.used_at ||
      now - stored_version_.used_at <
          GetLastUseWriteInterval(runtime_.config)) {
    return;
  }
  stored_version_.used_at = now;
  runtime_.journal.Submit({.stage =
                               [name = name_](std::vector<Write>& batch) {
                                 batch.emplace_back(writes::TouchSession{name});
                                 return absl::OkStatus();
                               },
                           .done = [](const absl::Status&) {}});
}

void SessionRecord::WriteSession(
    const PlannerBinding& binding, const SessionImage& image,
    const std::optional<std::vector<Change>>& snapshot,
    const std::vector<Change>& changes, bool streamed, Done done) {
  pending_version_ = {GenerateStamp(),
                      streamed || stored_version_.streamed_here,
                      HasViaOrCommitment(image.trip), Clock::now()};
  std::vector<Write> writes;
  writes.emplace_back(writes::PutSession{name_, binding.map()->name(),
                                         EncodeSession(image),
                                         pending_version_.stamp, streamed});
  if (snapshot) AddChanges(*snapshot, /*snapshot=*/true, writes);
  if (!changes.empty()) {
    AddChanges(ResolveSteps(binding.layout(), changes), /*snapshot=*/false,
               writes);
  }
  Submit(
      binding.map(), std::move(writes),
      [had_moved = position_dirty_->exchange(false), unstored = position_dirty_,
       done = std::move(done)](const Result& result) {
        if (!result.ok() && had_moved) *unstored = true;
        done(result);
      });
}

void SessionRecord::AddChanges(const std::vector<Change>& changes,
                               bool snapshot, std::vector<Write>& writes) {
  ChangeRecord record = EncodeChanges(changes);
  compaction_.RecordWrite(record, snapshot);
  writes.emplace_back(
      writes::AddSessionChanges{name_, std::move(record), snapshot});
}

void SessionRecord::Submit(std::shared_ptr<ServedMap> map,
                           std::vector<Write> writes, Done done) {
  runtime_.journal.Submit(
      {.stage =
           [&runtime = runtime_, name = name_, stamp = stored_version_.stamp,
            map = std::move(map),
            writes = std::move(writes)](std::vector<Write>& batch) mutable {
             if (map && !map->live())
               return MakeNotFoundError("map", map->name());
             REPLAN_RETURN_IF_ERROR(CheckWriteFence(runtime, name, stamp));
             std::ranges::move(writes, std::back_inserter(batch));
             return absl::OkStatus();
           },
       .done =
           [done = std::move(done)](const absl::Status& status) {
             done(status.ok() ? Result(Replica::FetchResult())
                              : Result(status));
           },
       .session = name_});
}

absl::StatusOr<RestoredSession> RestoreSession(
    const StoredSession& stored, const MapTable& maps,
    std::weak_ptr<MapObserver> observer) {
  REPLAN_ASSIGN_OR_RETURN(auto map, maps.Find(stored.map));
  REPLAN_ASSIGN_OR_RETURN(SessionImage image, DecodeSession(stored));
  RestoredSession restored{.sequence = image.sequence};
  restored.binding = PlannerBinding::Restore(
      std::move(map), std::move(image), std::move(observer), restored.notes);
  if (!restored.binding) return MakeNotFoundError("map", stored.map);
  return restored;
}

std::vector<std::string> PrefixSessionNotes(const std::string& name,
                                            std::vector<std::string> notes) {
  for (std::string& note : notes) {
    note = absl::StrCat("session ", QuoteText(name), ": ", note);
  }
  return notes;
}

absl::Status MakeSessionLimitError(const Config& config) {
  return MakeLimitError(config.max_sessions, "sessions", "--max-sessions");
}

Clock::duration GetLastUseWriteInterval(const Config& config) {
  return std::min<Clock::duration>(FromSeconds(config.session_idle_seconds) / 4,
                                   kCachedSessionTtl / 2);
}

}  // namespace replan::server

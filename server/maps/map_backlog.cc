// How a MapWriter changes its layout, and applies what is read from the store.

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "server/base/log.h"
#include "server/base/names.h"
#include "server/maps/map_writer.h"
#include "server/maps/work_estimate.h"

namespace replan::server {

absl::StatusOr<std::shared_ptr<LiveMap>> MapWriter::GetLive() const {
  {
    const std::lock_guard lock(backlog_mutex_);
    REPLAN_RETURN_IF_ERROR(load_status_);
  }
  if (auto live = map_->live()) return live;
  return MakeNotFoundError("map", map_->name());
}

bool MapWriter::IsLockedByReader() const {
  const std::shared_ptr<LiveMap> live = map_->live();
  return live && live->AreLayersLocked();
}

void MapWriter::Install(ServedMap::Layout layout,
                        ImportedChanges imported_changes,
                        const CompactionPolicy& compaction) {
  imported_changes_ = std::move(imported_changes);
  compaction_ = compaction;
  records_after_snapshot_.reset();
  {
    const std::lock_guard lock(publish_mutex_);
    if (removed_) return;
    const uint64_t revision = layout.live->revision();
    Log(Severity::kInfo, "serving map ", QuoteText(map_->name()), " (",
        layout.format, ") at revision ", revision);
    PublishLayout(std::move(layout), revision);
  }
  ScheduleExpiry();
}

void MapWriter::Remove() {
  const std::lock_guard lock(publish_mutex_);
  removed_ = true;
  PublishLayout({}, map_->revision() + 1);
  Log(Severity::kInfo, "deleted map ", QuoteText(map_->name()));
}

void MapWriter::PublishLayout(ServedMap::Layout layout, uint64_t revision) {
  std::shared_ptr<LiveMap> old = map_->live();
  map_->SetLayout(std::move(layout), revision);
  if (old) runtime().map_workers.Post(map_->name(), [old = std::move(old)] {});
}

void MapWriter::Load(Loader loader) {
  ExtendBacklog([&](Backlog& backlog) { backlog = {std::move(loader)}; });
}

void MapWriter::ApplyReplicatedRecord(writes::AddMapChanges record) {
  ExtendBacklog([&](Backlog& backlog) {
    // This bounds the backlog as compaction bounds the store.
    if (record.snapshot) backlog.records.clear();
    backlog.records.push_back(std::move(record));
  });
}

void MapWriter::ExtendBacklog(const std::function<void(Backlog&)>& extend) {
  std::unique_lock lock(backlog_mutex_);
  const bool has_task = backlog_.loader || !backlog_.records.empty();
  extend(backlog_);
  lock.unlock();
  if (has_task) return;
  PostTask([this](bool on_worker) { return ApplyBacklog(on_worker); });
}

bool MapWriter::CanApplyInline(const Backlog& backlog) const {
  // Stored bytes that take one unit of work to decode.
  constexpr size_t kBytesPerUnit = 16;
  const std::shared_ptr<LiveMap> live = map_->live();
  if (backlog.loader || !live || live->AreLayersLocked()) return false;
  size_t work = reader_work();
  for (const writes::AddMapChanges& write : backlog.records) {
    if (write.revision <= live->revision()) continue;
    work += write.record.changes.size() / kBytesPerUnit;
    if (write.snapshot || work > kInlineWork) return false;
    const auto changes = DecodeChanges({&write.record, 1});
    if (changes.ok()) work += EstimateUpdateWork(*live, *changes, kInlineWork);
  }
  return work <= kInlineWork;
}

bool MapWriter::ApplyBacklog(bool on_worker) {
  std::unique_lock lock(backlog_mutex_);
  if (!on_worker && !CanApplyInline(backlog_)) return false;
  Backlog backlog = std::exchange(backlog_, {});
  if (backlog.loader) load_status_ = absl::OkStatus();
  if (!load_status_.ok()) return true;
  lock.unlock();

  absl::Status status;
  if (backlog.loader) status = backlog.loader(*this);
  for (writes::AddMapChanges& write : backlog.records) {
    if (status.ok()) status = ApplyRecord(std::move(write));
  }
  ScheduleExpiry();
  {
    const std::lock_guard publish_lock(publish_mutex_);
    if (status.ok() || removed_) return true;
  }
  status = absl::UnavailableError(absl::StrCat(
      "the stored map ", QuoteText(map_->name()), ": ", status.message()));
  if (Replica* replica = runtime().journal.replica()) {
    replica->ReportFailure(status);
  }
  lock.lock();
  load_status_ = status;
  return true;
}

absl::Status MapWriter::ApplyRecord(writes::AddMapChanges write) {
  REPLAN_ASSIGN_OR_RETURN(const auto live, GetLive());
  compaction_.RecordWrite(write.record, write.snapshot);
  if (write.snapshot) records_after_snapshot_.reset();
  if (write.revision <= live->revision()) return absl::OkStatus();
  REPLAN_ASSIGN_OR_RETURN(std::vector<Change> changes,
                          DecodeChanges({&write.record, 1}));
  if (write.snapshot) {
    // The snapshot replaces records that this replica never read. The listing
    // includes dormant changes, and clearing a layer removes its expiry.
    std::vector<Change> clears;
    for (Change& old : live->ListChanges().changes) {
      if (!clears.empty() && clears.back().layer == old.layer) continue;
      clears.push_back(
          {.layer = std::move(old.layer), .effect = Effect::Clear()});
    }
    changes.insert(changes.begin(), std::make_move_iterator(clears.begin()),
                   std::make_move_iterator(clears.end()));
  }
  REPLAN_RETURN_IF_ERROR(Apply(changes, write.revision));
  if (records_after_snapshot_) {
    records_after_snapshot_->push_back(std::move(write));
  }
  return absl::OkStatus();
}

}  // namespace replan::server

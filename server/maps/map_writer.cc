// The writes that change a map's layers. map_backlog.cc has the rest.

#include "server/maps/map_writer.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/base/status_macros.h"
#include "server/base/names.h"
#include "server/maps/work_estimate.h"

namespace replan::server {

absl::Status CheckRevision(std::optional<uint64_t> if_revision,
                           uint64_t revision) {
  if (!if_revision || *if_revision == revision) return absl::OkStatus();
  return absl::AbortedError(absl::StrCat("if_revision is ", *if_revision,
                                         ", but the map is at ", revision));
}

class MapWriter::UpdateWrite : public MapWrite {
 public:
  UpdateWrite(MapWriter& writer, UpdateRequest request,
              Reply<UpdateResult> reply)
      : writer_(writer),
        request_(std::move(request)),
        reply_(std::move(reply)) {}

  bool IsExclusive() const override { return false; }

  size_t EstimateWork() const override {
    const std::vector<Change> clears = ListImplicitClears();
    return Estimate(request_.changes) + (clears.empty() ? 0 : Estimate(clears));
  }

  absl::Status Prepare() override {
    std::vector<Change>& changes = request_.changes;
    changes.erase(changes.begin(),
                  changes.begin() + std::exchange(implicit_clear_count_, 0));
    REPLAN_ASSIGN_OR_RETURN(live_, writer_.GetLive());
    checked_revision_ = live_->revision();
    if (request_.if_layout && request_.if_layout != live_->map()) {
      return absl::AbortedError("the map's layout has been replaced");
    }
    // A higher one may yet be reached by the writes before this one.
    if (request_.if_revision < checked_revision_) {
      REPLAN_RETURN_IF_ERROR(
          CheckRevision(request_.if_revision, checked_revision_));
    }
    REPLAN_RETURN_IF_ERROR(live_->Check(changes, &matched_counts_, &growth_));
    // After the check, whose errors and counts use the request's indices.
    const std::vector<Change> clears = ListImplicitClears();
    changes.insert(changes.begin(), clears.begin(), clears.end());
    implicit_clear_count_ = std::ssize(clears);
    if (writer_.runtime().journal.durable()) record_ = EncodeChanges(changes);
    return absl::OkStatus();
  }

  // On one layout, Prepare depends on other updates only through the limits,
  // and through renewals of the layers that it clears.
  bool IsStillValid() const override {
    return IsOnCheckedLayout() &&
           (IsAtCheckedRevision() ||
            (implicit_clear_count_ == 0 &&
             IsWithinLimits(
                 AddUsage(live_->GetUsage(),
                          AddUsage(writer_.staged_growth_, growth_)))));
  }

  absl::Status Stage(std::vector<Write>& batch) override {
    const uint64_t current =
        std::max(writer_.staged_revision_, live_->revision());
    REPLAN_RETURN_IF_ERROR(CheckRevision(request_.if_revision, current));
    revision_ = current;
    if (request_.changes.empty()) return absl::OkStatus();
    writer_.staged_revision_ = ++revision_;
    writer_.staged_growth_ = AddUsage(writer_.staged_growth_, growth_);
    if (writer_.runtime().journal.durable()) {
      writer_.compaction_.RecordWrite(record_, /*snapshot=*/false);
      batch.emplace_back(writes::AddMapChanges{writer_.map_->name(), revision_,
                                               std::move(record_)});
    }
    return absl::OkStatus();
  }

  void Finish(const absl::Status& status) override {
    writer_.staged_revision_ = 0;
    writer_.staged_growth_ = {};
    if (!status.ok()) return reply_(status);
    if (!request_.changes.empty()) {
      const absl::Status applied = writer_.Apply(request_.changes, revision_);
      if (!applied.ok()) return reply_(applied);
    }
    reply_(UpdateResult{revision_, std::move(matched_counts_)});
    writer_.ScheduleExpiry();
    writer_.CompactIfDue();
  }

 protected:
  size_t Estimate(std::span<const Change> changes) const {
    const std::shared_ptr<LiveMap> live = writer_.map_->live();
    // Counting further distinguishes groups that a worker may prepare together.
    constexpr size_t kLimit = 16 * kInlineWork;
    return live ? EstimateUpdateWork(*live, changes, kLimit) : 0;
  }
  bool IsOnCheckedLayout() const {
    return writer_.GetLive().value_or(nullptr) == live_;
  }
  bool IsAtCheckedRevision() const {
    return writer_.staged_revision_ == 0 &&
           live_->revision() == checked_revision_;
  }
  // Expiry is judged at the write's arrival, so that it cannot preempt a timely
  // renewal that is queued behind it.
  std::vector<Change> ListExpired() const {
    if (writer_.next_expiry_ > arrival_time_) return {};
    const std::shared_ptr<LiveMap> live = writer_.map_->live();
    return live ? live->ListExpiredChanges(arrival_time_)
                : std::vector<Change>();
  }
  void set_changes(std::vector<Change> changes) {
    request_.changes = std::move(changes);
  }

 private:
  // Clears of the expired layers that the request changes without renewing
  // them. Their pending removal would otherwise delete the new changes too.
  std::vector<Change> ListImplicitClears() const {
    std::vector<Change> clears = ListExpired();
    if (clears.empty()) return clears;
    absl::flat_hash_set<std::string_view> changed_layers;
    absl::flat_hash_set<std::string_view> renewed_layers;
    for (const Change& change : request_.changes) {
      if (change.expires_at) {
        renewed_layers.insert(change.layer);
      } else if (!std::holds_alternative<std::monostate>(change.target)) {
        changed_layers.insert(change.layer);
      }
    }
    std::erase_if(clears, [&](const Change& clear) {
      return !changed_layers.contains(clear.layer) ||
             renewed_layers.contains(clear.layer);
    });
    return clears;
  }

  MapWriter& writer_;
  UpdateRequest request_;
  const Reply<UpdateResult> reply_;
  const absl::Time arrival_time_ = absl::Now();

  // Set by Prepare, which prepends this many clears to `request_.changes`.
  std::ptrdiff_t implicit_clear_count_ = 0;
  std::shared_ptr<LiveMap> live_;
  uint64_t checked_revision_ = 0;
  std::vector<uint64_t> matched_counts_;
  LayerUsage growth_;
  ChangeRecord record_;
  // Set by Stage: the map's revision after this update.
  uint64_t revision_ = 0;
};

// Clears the layers that have expired. Every replica tries, and those after the
// first find nothing left to expire.
class MapWriter::ExpiryWrite final : public UpdateWrite {
 public:
  explicit ExpiryWrite(MapWriter& writer)
      : UpdateWrite(writer, {},
                    [&writer](const absl::StatusOr<UpdateResult>& result) {
                      if (result.ok()) return;
                      writer.ScheduleExpiry(/*after_failure=*/true);
                    }) {}

  size_t EstimateWork() const override { return Estimate(ListExpired()); }

  absl::Status Prepare() override {
    set_changes(ListExpired());
    return UpdateWrite::Prepare();
  }

  // Any update since may have been a renewal.
  bool IsStillValid() const override {
    return IsOnCheckedLayout() && IsAtCheckedRevision();
  }
};

// Replaces the map's records by its active changes. On failure the old records
// remain, and later records trigger a retry.
class MapWriter::SnapshotWrite final : public MapWrite {
 public:
  explicit SnapshotWrite(MapWriter& writer) : writer_(writer) {}

  // So that a full disk fails only the snapshot, not other writes.
  bool IsExclusive() const override { return true; }

  size_t EstimateWork() const override {
    const std::shared_ptr<LiveMap> live = writer_.map_->live();
    return live ? EstimateSnapshotWork(*live) : 0;
  }

  absl::Status Prepare() override {
    REPLAN_ASSIGN_OR_RETURN(const auto live, writer_.GetLive());
    if (!writer_.compaction_.due()) return absl::CancelledError();
    const LiveMap::Listing listing = live->ListChanges();
    snapshot_ = {writer_.map_->name(), listing.revision,
                 EncodeChanges(listing.changes), /*snapshot=*/true};
    writer_.records_after_snapshot_.emplace();
    return absl::OkStatus();
  }

  bool IsStillValid() const override {
    return writer_.records_after_snapshot_ && writer_.GetLive().ok();
  }

  // A snapshot deletes all of the map's records, so those that other replicas
  // have written since are written again.
  absl::Status Stage(std::vector<Write>& batch) override {
    const auto add = [&](writes::AddMapChanges& write) {
      writer_.compaction_.RecordWrite(write.record, write.snapshot);
      batch.emplace_back(std::move(write));
    };
    add(snapshot_);
    if (auto& records = writer_.records_after_snapshot_) {
      std::ranges::for_each(*records, add);
    }
    return absl::OkStatus();
  }

  void Finish(const absl::Status& /*status*/) override {
    writer_.records_after_snapshot_.reset();
    writer_.snapshot_queued_ = false;
  }

 private:
  MapWriter& writer_;
  writes::AddMapChanges snapshot_;
};

MapWriter::MapWriter(std::shared_ptr<ServedMap> map, Runtime& runtime)
    : MapSequencer(map->name(), runtime),
      map_(std::move(map)),
      expiry_(runtime.timers) {}

void MapWriter::Update(UpdateRequest request, Reply<UpdateResult> reply) {
  Submit(std::make_unique<UpdateWrite>(*this, std::move(request),
                                       std::move(reply)));
}

absl::Status MapWriter::Apply(std::span<const Change> changes,
                              uint64_t revision) {
  REPLAN_ASSIGN_OR_RETURN(const auto live, GetLive());
  REPLAN_RETURN_IF_ERROR(live->Replay(changes, revision));
  const std::lock_guard lock(publish_mutex_);
  if (!removed_) map_->Publish(revision);
  return absl::OkStatus();
}

void MapWriter::ScheduleExpiry(bool after_failure) {
  const std::shared_ptr<LiveMap> live = map_->live();
  const auto expiry = live ? live->GetNextExpiry() : std::nullopt;
  next_expiry_ = expiry.value_or(absl::InfiniteFuture());
  if (!expiry) return expiry_.Cancel();
  expiry_.Set(GetExpiryCheckTime(*expiry, after_failure),
              [this, weak = weak_from_this()] {
                if (const auto self = weak.lock()) {
                  Submit(std::make_unique<ExpiryWrite>(*this));
                }
              });
}

void MapWriter::RunMaintenance() {
  if (!runtime().journal.durable() || !runtime().journal.health().ok()) return;
  RunIfIdle([this] { CompactIfDue(); });
}

void MapWriter::CompactIfDue() {
  if (!compaction_.due() || std::exchange(snapshot_queued_, true)) return;
  Submit(std::make_unique<SnapshotWrite>(*this));
}

}  // namespace replan::server

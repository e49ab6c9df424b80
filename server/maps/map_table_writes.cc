// The writes that create, replace and delete a map.

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "server/base/names.h"
#include "server/maps/change_migration.h"
#include "server/maps/map_table.h"
#include "server/store/records.h"

namespace replan::server {

class MapTable::CreateWrite final : public MapWrite {
 public:
  // `writer` is not yet in the table if the map is new. `live` is on the
  // uploaded layout, and has no changes.
  CreateWrite(MapTable& table, MapWriter& writer, bool is_new, Upload upload,
              std::shared_ptr<LiveMap> live, Reply<CreateResult> reply)
      : table_(table),
        writer_(writer),
        is_new_(is_new),
        upload_(std::move(upload)),
        reply_(std::move(reply)),
        live_(std::move(live)) {}

  // Sessions' writes are staged according to which maps exist.
  bool IsExclusive() const override { return true; }
  size_t EstimateWork() const override { return kInlineWork + 1; }

  absl::Status Prepare() override {
    REPLAN_RETURN_IF_ERROR(CheckPrecondition());
    const ImportedMap& built = upload_.built;
    if (live_->revision() != 0) live_ = table_.CreateLiveMap(name(), built.map);
    notes_ = built.notes;
    if (is_new_) {
      REPLAN_RETURN_IF_ERROR(
          live_->Replay(built.changes, table_.retired_revision_ + 1));
    } else {
      REPLAN_ASSIGN_OR_RETURN(const auto old, writer_.GetLive());
      old_ = old;
      REPLAN_RETURN_IF_ERROR(live_->Replay(
          MigrateChanges(*old, writer_.imported_changes(), built, notes_),
          old->revision() + 1));
    }
    if (table_.runtime_.journal.durable()) {
      snapshot_ = EncodeChanges(live_->ListChanges().changes);
    }
    return absl::OkStatus();
  }

  bool IsStillValid() const override {
    if (is_new_) return true;
    const std::shared_ptr<LiveMap> old = writer_.GetLive().value_or(nullptr);
    return old && old == old_.lock() &&
           old->revision() + 1 == live_->revision();
  }

  absl::Status Stage(std::vector<Write>& batch) override {
    REPLAN_RETURN_IF_ERROR(CheckPrecondition());
    if (const uint64_t retired = table_.retired_revision_;
        is_new_ && live_->revision() <= retired) {
      REPLAN_RETURN_IF_ERROR(live_->Replay({}, retired + 1));
    }
    batch.emplace_back(writes::PutMap{name(), std::move(upload_.source)});
    if (table_.runtime_.journal.durable()) {
      compaction_.RecordWrite(snapshot_, /*snapshot=*/true);
      batch.emplace_back(writes::AddMapChanges{
          name(), live_->revision(), std::move(snapshot_), /*snapshot=*/true});
    }
    return absl::OkStatus();
  }

  void Finish(const absl::Status& status) override {
    if (has_wrong_writer_) return Resubmit();
    if (!status.ok()) return reply_(status);
    writer_.Install({std::move(live_), upload_.built.format},
                    std::move(upload_.built.changes), compaction_);
    table_.Add(std::static_pointer_cast<MapWriter>(writer_.shared_from_this()));
    reply_(CreateResult{writer_.map(), std::move(notes_)});
  }

 private:
  const std::string& name() const { return upload_.precondition.name; }

  // The name may have been taken, or its map deleted, since `writer_` was
  // chosen.
  absl::Status CheckPrecondition() {
    REPLAN_RETURN_IF_ERROR(table_.Check(upload_.precondition));
    const auto current = table_.FindWriter(name()).value_or(nullptr);
    has_wrong_writer_ = current.get() != (is_new_ ? nullptr : &writer_);
    return has_wrong_writer_ ? absl::CancelledError() : absl::OkStatus();
  }

  void Resubmit() {
    const std::string key = name();
    table_.runtime_.layout_workers.Post(
        key, [&table = table_, upload = std::move(upload_),
              reply = reply_]() mutable {
          table.Create(std::move(upload), std::move(reply));
        });
  }

  MapTable& table_;
  MapWriter& writer_;
  const bool is_new_;
  Upload upload_;
  const Reply<CreateResult> reply_;
  bool has_wrong_writer_ = false;

  // Set by Prepare.
  std::shared_ptr<LiveMap> live_;
  std::weak_ptr<LiveMap> old_;
  std::vector<std::string> notes_;
  ChangeRecord snapshot_;
  CompactionPolicy compaction_;
};

class MapTable::DeleteWrite final : public MapWrite {
 public:
  DeleteWrite(MapTable& table, MapWriter& writer, bool force,
              std::function<void(const absl::Status&)> reply)
      : table_(table),
        writer_(writer),
        force_(force),
        reply_(std::move(reply)) {}

  bool IsExclusive() const override { return true; }
  size_t EstimateWork() const override { return 0; }
  absl::Status Prepare() override { return absl::OkStatus(); }
  bool IsStillValid() const override { return true; }

  absl::Status Stage(std::vector<Write>& batch) override {
    REPLAN_RETURN_IF_ERROR(writer_.GetLive().status());
    ServedMap& map = *writer_.map();
    REPLAN_ASSIGN_OR_RETURN(const size_t sessions, table_.CountSessions(map));
    // On a replica, observers may be cached copies of deleted sessions.
    closed_ = (sessions == 0 || force_) &&
              map.Close(force_ || table_.runtime_.journal.replica() != nullptr);
    if (!closed_) {
      return absl::FailedPreconditionError(
          absl::StrCat("the map ", QuoteText(map.name()), " has ",
                       std::max<size_t>(sessions, 1),
                       " session(s); delete them first, or set force"));
    }
    batch.emplace_back(writes::DeleteMap{map.name()});
    return absl::OkStatus();
  }

  void Finish(const absl::Status& status) override {
    if (status.ok()) {
      table_.Remove(writer_);
    } else if (closed_) {
      writer_.map()->Reopen();
    }
    reply_(status);
  }

 private:
  MapTable& table_;
  MapWriter& writer_;
  const bool force_;
  const std::function<void(const absl::Status&)> reply_;
  bool closed_ = false;
};

void MapTable::Create(Upload upload, Reply<CreateResult> reply) {
  const std::string name = upload.precondition.name;
  std::shared_ptr<LiveMap> live = CreateLiveMap(name, upload.built.map);
  const auto existing = FindWriter(name);
  const auto writer = existing.ok() ? *existing : CreateWriter(name);
  writer->Submit(std::make_unique<CreateWrite>(
      *this, *writer, /*is_new=*/!existing.ok(), std::move(upload),
      std::move(live), std::move(reply)));
}

void MapTable::Delete(const std::string& name, bool force,
                      const std::function<void(const absl::Status&)>& reply) {
  const auto submit = [this, name, force, reply] {
    const auto writer = FindWriter(name);
    if (!writer.ok()) return reply(writer.status());
    (*writer)->Submit(
        std::make_unique<DeleteWrite>(*this, **writer, force, reply));
  };
  runtime_.journal.WhenCurrent(reply, submit, std::vector<std::string>());
}

}  // namespace replan::server

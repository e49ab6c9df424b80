#include "server/maps/map_table.h"

#include <algorithm>
#include <future>
#include <utility>

#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "server/base/names.h"
#include "server/maps/map_source.h"

namespace replan::server {

void MapTable::ApplyDelta(ReplicationDelta delta) {
  retired_revision_ =
      std::max(retired_revision_.load(), delta.retired_revision);
  for (const std::string& name : delta.deleted_maps) {
    if (const auto writer = FindWriter(name); writer.ok()) Remove(**writer);
  }
  for (StoredMap& stored : delta.maps) StartLoad(std::move(stored));
  for (writes::AddMapChanges& write : delta.changes) {
    const auto writer = FindWriter(write.map);
    if (writer.ok()) {
      (*writer)->ApplyReplicatedRecord(std::move(write));
    } else {
      runtime_.journal.replica()->ReportFailure(
          AddErrorContext(writer.status(), "a stored change"));
    }
  }
}

// One map at a time, which bounds the memory that building takes.
absl::Status MapTable::Reload(ReplicationDelta delta) {
  std::vector<StoredMap> maps = std::exchange(delta.maps, {});
  ApplyDelta(std::move(delta));
  for (StoredMap& stored : maps) {
    const std::shared_ptr<MapWriter> writer = StartLoad(std::move(stored));
    const auto loaded = std::make_shared<std::promise<void>>();
    const std::future<void> future = loaded->get_future();
    writer->WhenApplied([loaded] { loaded->set_value(); });
    future.wait();
    REPLAN_RETURN_IF_ERROR(writer->GetLive().status());
  }
  return absl::OkStatus();
}

std::shared_ptr<MapWriter> MapTable::StartLoad(StoredMap stored) {
  const auto existing = FindWriter(stored.name);
  auto writer = existing.ok() ? *existing : CreateWriter(stored.name);
  writer->Load([this, stored = std::move(stored)](MapWriter& target) {
    return Load(stored, target);
  });
  Add(writer);
  return writer;
}

absl::Status MapTable::Load(const StoredMap& stored, MapWriter& writer) {
  if (stored.records.empty()) {
    return absl::DataLossError("its records of changes are missing");
  }
  REPLAN_ASSIGN_OR_RETURN(ImportedMap built,
                          BuildStoredMap(stored.name, stored.source));
  REPLAN_ASSIGN_OR_RETURN(const std::vector<Change> changes,
                          DecodeChanges(stored.records));
  std::shared_ptr<LiveMap> live = CreateLiveMap(stored.name, built.map);
  REPLAN_RETURN_IF_ERROR(live->Replay(changes, stored.revision));
  CompactionPolicy compaction;
  compaction.OnLoaded(stored.records);
  writer.Install({std::move(live), std::move(built.format)},
                 std::move(built.changes), compaction);
  return absl::OkStatus();
}

std::vector<std::shared_ptr<MapWriter>> MapTable::FindWriters(
    const MapScope& scope) const {
  if (!scope) return ListAfter("");
  std::vector<std::shared_ptr<MapWriter>> writers;
  for (const std::string& name : *scope) {
    if (auto writer = FindWriter(name); writer.ok()) {
      writers.push_back(*std::move(writer));
    }
  }
  return writers;
}

bool MapTable::IsApplied(const MapScope& scope) const {
  return std::ranges::none_of(FindWriters(scope),
                              &MapWriter::HasUnappliedCommits);
}

void MapTable::WhenApplied(const MapScope& scope,
                           std::function<void()> done) const {
  const auto all_applied = MakeCompletionBarrier<bool>(
      [done = std::move(done)](bool& /*unused*/) { done(); });
  for (const auto& writer : FindWriters(scope)) {
    writer->WhenApplied([all_applied] {});
  }
}

std::shared_ptr<LiveMap> MapTable::CreateLiveMap(
    const std::string& name, std::shared_ptr<const Map> map) {
  return std::make_shared<LiveMap>(std::move(map), 0, [this, name] {
    if (const auto served = Find(name); served.ok())
      (*served)->SchedulePreparation();
  });
}

std::shared_ptr<MapWriter> MapTable::CreateWriter(const std::string& name) {
  return std::make_shared<MapWriter>(
      std::make_shared<ServedMap>(name, runtime_), runtime_);
}

absl::StatusOr<std::shared_ptr<MapWriter>> MapTable::FindWriter(
    const std::string& name) const {
  REPLAN_RETURN_IF_ERROR(CheckName("map", name));
  const std::lock_guard lock(mutex_);
  const auto found = maps_.find(name);
  if (found == maps_.end()) return MakeNotFoundError("map", name);
  return found->second;
}

absl::StatusOr<std::shared_ptr<ServedMap>> MapTable::Find(
    const std::string& name) const {
  REPLAN_ASSIGN_OR_RETURN(const auto writer, FindWriter(name));
  return writer->map();
}

absl::StatusOr<std::shared_ptr<LiveMap>> MapTable::FindLive(
    const std::string& name) const {
  REPLAN_ASSIGN_OR_RETURN(const auto map, Find(name));
  if (auto live = map->live()) return live;
  return MakeNotFoundError("map", name);
}

void MapTable::FindCurrent(const std::string& name,
                           const Reply<std::shared_ptr<LiveMap>>& found) const {
  runtime_.journal.WhenCurrent(
      found, [=, this] { found(FindLive(name)); }, std::vector{name});
}

absl::StatusOr<size_t> MapTable::CountSessions(const ServedMap& map) const {
  Replica* const replica = runtime_.journal.replica();
  if (replica == nullptr) return map.observer_count();
  return replica->store().CountSessions(map.name());
}

std::vector<std::shared_ptr<MapWriter>> MapTable::ListAfter(
    const std::string& name, size_t count) const {
  std::vector<std::shared_ptr<MapWriter>> found;
  const std::lock_guard lock(mutex_);
  for (auto it = maps_.upper_bound(name);
       it != maps_.end() && found.size() < count; ++it) {
    found.push_back(it->second);
  }
  return found;
}

size_t MapTable::size() const {
  const std::lock_guard lock(mutex_);
  return maps_.size();
}

absl::Status MapTable::Check(const Precondition& precondition) const {
  const auto& [name, replace, if_revision] = precondition;
  REPLAN_RETURN_IF_ERROR(CheckName("map", name));
  if (if_revision && !replace)
    return InvalidArgument("if_revision needs replace");
  const auto map = Find(name);
  if (map.ok()) {
    if (replace) return CheckRevision(if_revision, (*map)->revision());
    return absl::AlreadyExistsError(
        absl::StrCat("there is already a map ", QuoteText(name),
                     "; set replace to overwrite its layout"));
  }
  if (if_revision) return AddErrorContext(map.status(), "if_revision");
  if (size() < runtime_.config.max_maps) return absl::OkStatus();
  return MakeLimitError(runtime_.config.max_maps, "maps", "--max-maps");
}

void MapTable::Add(std::shared_ptr<MapWriter> writer) {
  const std::lock_guard lock(mutex_);
  const std::string& name = writer->map()->name();
  maps_[name] = std::move(writer);
}

void MapTable::Remove(MapWriter& writer) {
  const ServedMap& map = *writer.map();
  {
    const std::lock_guard lock(mutex_);
    maps_.erase(map.name());
  }
  retired_revision_ = std::max(retired_revision_.load(), map.revision());
  writer.Remove();
}

}  // namespace replan::server

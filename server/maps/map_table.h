#ifndef REPLAN_SERVER_MAPS_MAP_TABLE_H_
#define REPLAN_SERVER_MAPS_MAP_TABLE_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/formats/import.h"
#include "server/base/call.h"
#include "server/maps/map_writer.h"
#include "server/maps/served_map.h"
#include "server/runtime.h"

namespace replan::server {

// The maps by name. A creation, replacement or deletion is committed before it
// becomes visible. Thread-safe.
class MapTable {
 public:
  // The condition for assigning a new layout to a name.
  struct Precondition {
    std::string name;
    bool replace = false;
    std::optional<uint64_t> if_revision;
  };
  struct Upload {
    Precondition precondition;
    ImportedMap built;
    // What to store: the serialized request.
    std::string source;
  };
  struct CreateResult {
    std::shared_ptr<ServedMap> map;
    std::vector<std::string> notes;
  };

  explicit MapTable(Runtime& runtime) : runtime_(runtime) {}

  // As Replica::Observer describes them. Reload must also be the first call.
  void ApplyDelta(ReplicationDelta delta);
  absl::Status Reload(ReplicationDelta delta);
  bool IsApplied(const MapScope& scope) const;
  void WhenApplied(const MapScope& scope, std::function<void()> done) const;

  // As FindLive, once every change that any replica has acknowledged on this
  // map is visible. The other lookups do not wait for that.
  void FindCurrent(const std::string& name,
                   const Reply<std::shared_ptr<LiveMap>>& found) const;
  absl::StatusOr<std::shared_ptr<ServedMap>> Find(
      const std::string& name) const;
  absl::StatusOr<std::shared_ptr<LiveMap>> FindLive(
      const std::string& name) const;
  absl::StatusOr<std::shared_ptr<MapWriter>> FindWriter(
      const std::string& name) const;
  // Up to `count` maps, by name, from the first after `name`.
  std::vector<std::shared_ptr<MapWriter>> ListAfter(
      const std::string& name, size_t count = SIZE_MAX) const;
  size_t size() const;
  // On every replica. With a shared store, only on the journal's thread.
  absl::StatusOr<size_t> CountSessions(const ServedMap& map) const;

  absl::Status Check(const Precondition& precondition) const;
  // Blocks for a time linear in the map's size. Success is reported on the
  // journal's thread.
  void Create(Upload upload, Reply<CreateResult> reply);
  void Delete(const std::string& name, bool force,
              const std::function<void(const absl::Status&)>& reply);

 private:
  class CreateWrite;
  class DeleteWrite;

  // Starts to replace the map, or to add it, and returns its writer.
  std::shared_ptr<MapWriter> StartLoad(StoredMap stored);
  absl::Status Load(const StoredMap& stored, MapWriter& writer);
  std::vector<std::shared_ptr<MapWriter>> FindWriters(
      const MapScope& scope) const;
  std::shared_ptr<MapWriter> CreateWriter(const std::string& name);
  // With no changes yet, at revision 0.
  std::shared_ptr<LiveMap> CreateLiveMap(const std::string& name,
                                         std::shared_ptr<const Map> map);
  // These two are for the journal's thread.
  void Add(std::shared_ptr<MapWriter> writer);
  void Remove(MapWriter& writer);

  Runtime& runtime_;
  // An upper bound on the revisions of deleted maps. Only the journal's thread
  // writes it.
  std::atomic<uint64_t> retired_revision_ = 0;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<MapWriter>> maps_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_MAPS_MAP_TABLE_H_

#ifndef REPLAN_SERVER_MAPS_SERVED_MAP_H_
#define REPLAN_SERVER_MAPS_SERVED_MAP_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/planner/live_map.h"
#include "server/base/actor.h"
#include "server/runtime.h"

namespace replan::server {

// The interface through which a map notifies a session.
class MapObserver {
 public:
  using Notes = std::vector<std::string>;
  virtual ~MapObserver() = default;

  // The map has a new revision. Returns quickly.
  virtual void OnMapChanged() = 0;
  // The map has dropped landmarks that the observer may still reference.
  virtual void OnLandmarksDropped() = 0;
  // Migrates to the map's new layout asynchronously, and passes the conflicts
  // to `report`.
  virtual void MigrateToLayout(std::function<void(Notes)> report) = 0;
};

// A named map, whose identity survives layout replacements. After each change
// it notifies its observers, a slice at a time. Thread-safe.
class ServedMap final : public Actor {
 public:
  struct Layout {
    // Null once the map is deleted.
    std::shared_ptr<LiveMap> live;
    std::string format;
  };

  ServedMap(std::string name, Runtime& runtime);

  const std::string& name() const { return name_; }
  // Increases with each change, replacement or deletion, after the layout has
  // been updated.
  uint64_t revision() const { return revision_; }
  Layout layout() const;
  std::shared_ptr<LiveMap> live() const;

  // The map's writer calls these two, one at a time.
  void SetLayout(Layout layout, uint64_t revision);
  void Publish(uint64_t revision);

  void SchedulePreparation();
  void CancelPreparation();

  // `key` identifies the registration. Fails while the map is closed.
  bool AddObserver(const void* key, std::weak_ptr<MapObserver> observer);
  void RemoveObserver(const void* key);
  // Closes the map, unless it has observers and `force` is false.
  bool Close(bool force);
  void Reopen();
  size_t observer_count() const;
  std::vector<std::weak_ptr<MapObserver>> ListObservers() const;

 private:
  void RunSlice(Clock::time_point pause_at) override;
  std::optional<TaskPriority> GetPendingPriority() override;

  void Prepare();

  const std::string name_;
  Runtime& runtime_;
  std::atomic<uint64_t> revision_ = 0;
  std::atomic<bool> preparation_scheduled_ = false;
  std::atomic<bool> has_dropped_landmarks_ = false;

  mutable std::mutex state_mutex_;
  Layout layout_;
  std::shared_ptr<std::atomic<bool>> cancel_preparation_;
  absl::flat_hash_map<const void*, std::weak_ptr<MapObserver>> observers_;
  bool closed_ = false;

  // Under the claim.
  uint64_t notified_revision_ = 0;
  bool notify_landmarks_dropped_ = false;
  std::vector<std::weak_ptr<MapObserver>> pending_observers_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_MAPS_SERVED_MAP_H_

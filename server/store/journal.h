#ifndef REPLAN_SERVER_STORE_JOURNAL_H_
#define REPLAN_SERVER_STORE_JOURNAL_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "server/base/metrics.h"
#include "server/config.h"
#include "server/store/replica.h"
#include "server/store/store.h"

namespace replan::server {

// The only thread that writes to the store, which serializes all writes.
// Entries that arrive during one commit are grouped into the next.
class Journal {
 public:
  // Both functions run on the journal's thread, and must be quick. A whole
  // group is staged before its commit, and is done, in the same order, after
  // it. With a shared store, every other replica's commits have been passed to
  // the observer before staging, and none can come in between.
  struct Entry {
    // Adds its writes to the batch, or fails and adds none. Optional.
    std::function<absl::Status(std::vector<Write>& batch)> stage;
    // Receives the status of `stage` or of the commit.
    std::function<void(const absl::Status&)> done;
    // Shares its group with nothing, and so sees every earlier entry done.
    bool exclusive = false;
    // The session that it writes, if any.
    std::string session;
  };

  Journal(std::unique_ptr<Store> store, const Config& config, Metrics& metrics);
  ~Journal() { Stop(); }

  // Call once, after the stored state has been restored. `observer` receives a
  // shared store's deltas.
  void Start(Replica::Observer observer);

  bool durable() const { return durable_; }
  std::string store_description() const { return store_->description(); }
  // Null unless the store is shared.
  Replica* replica() const { return replica_.get(); }

  // Calls `work` once every write that any replica has acknowledged on `maps`
  // is visible here, or else `on_error` with the cause. Without replicas the
  // call is inline; with them, `work` runs on the journal's thread.
  template <typename ErrorCallback, typename Function>
  void WhenCurrent(const ErrorCallback& on_error, const Function& work,
                   MapScope maps = kAllMaps) const {
    if (!replica_) return work();
    replica_->WhenCurrent(std::move(maps),
                          [on_error, work](const absl::Status& status) {
                            if (!status.ok()) return on_error(status);
                            work();
                          });
  }

  void Submit(Entry entry);
  // Finishes what has been submitted. Drops anything later.
  void Stop();

  // An error while disconnected from a shared store, when reads fail too.
  absl::Status readiness() const;
  // The error of readiness(), or else that of the last commit. While it is not
  // OK, the store is probed every second.
  absl::Status health() const;
  // Calls `watcher` now and whenever readiness() or health() changes, until it
  // is replaced. `watcher` must not call the journal.
  using AvailabilityWatcher = std::function<void(bool ready, bool writable)>;
  void WatchAvailability(AvailabilityWatcher watcher);

 private:
  void RunLoop();
  void WaitForWork(std::unique_lock<std::mutex>& lock);
  std::vector<Entry> TakeGroup();
  void ProcessGroup(std::vector<Entry> group);
  absl::Status BeginTransaction(const std::vector<Entry>& group);
  absl::Status Commit(const std::vector<Write>& batch);
  absl::Status RecordWriteStatus(const absl::Status& status);
  void ReportHealth();

  const std::unique_ptr<Store> store_;
  const std::unique_ptr<Replica> replica_;
  const bool durable_;
  Metrics& metrics_;

  // For the journal's thread.
  absl::Status last_write_;
  Clock::time_point next_probe_;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Entry> queue_;
  absl::Status readiness_;
  absl::Status health_;
  AvailabilityWatcher watcher_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_STORE_JOURNAL_H_

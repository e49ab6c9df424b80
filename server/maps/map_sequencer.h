#ifndef REPLAN_SERVER_MAPS_MAP_SEQUENCER_H_
#define REPLAN_SERVER_MAPS_MAP_SEQUENCER_H_

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/runtime.h"
#include "server/store/store.h"

namespace replan::server {

// Work is estimated in units of about a microsecond. One map may take this much
// of the journal's thread before a commit, and as much after it.
inline constexpr size_t kInlineWork = 2'000;

// One write to one map. Each method has exclusive access to the map, and sees
// all earlier commits applied.
class MapWrite {
 public:
  virtual ~MapWrite() = default;

  // Whether it shares its commit with nothing. Finish must then be quick, and
  // after a commit runs on the journal's thread, before any other entry.
  virtual bool IsExclusive() const = 0;
  // Of Prepare, and of Finish. Need not be accurate above kInlineWork.
  virtual size_t EstimateWork() const = 0;
  // All that can be done before the commit. May be called again.
  virtual absl::Status Prepare() = 0;
  // Whether the result of Prepare holds after what has been committed or staged
  // since. Always true if nothing has.
  virtual bool IsStillValid() const = 0;
  // On the journal's thread, under a shared store's lock. Quick.
  virtual absl::Status Stage(std::vector<Write>& batch) = 0;
  // Called once, with the error of Prepare, of Stage or of the commit.
  virtual void Finish(const absl::Status& status) = 0;
};

// Runs one map's work serially, without a thread of its own. Light work runs on
// the journal's thread, which saves two context switches per write. Heavy work
// runs in Runtime::map_workers, so that it delays no other map.
//
// Whichever thread holds the claim has exclusive access to the map. The map has
// at most one entry in the journal, which takes the writes that are waiting
// when it is staged. Thread-safe.
class MapSequencer : public std::enable_shared_from_this<MapSequencer> {
 public:
  virtual ~MapSequencer() = default;

  void Submit(std::unique_ptr<MapWrite> write);

  // Whether a commit that the journal has made or seen is yet to be applied.
  bool HasUnappliedCommits() const;
  // Calls `done`, on any thread, once those commits have been applied.
  void WhenApplied(std::function<void()> done);

  // Adds `work` to the estimate for each commit until the result is released.
  // For a reader whose state the next update has to copy.
  std::shared_ptr<void> AddReaderWork(size_t work);

 protected:
  // Applies a commit. Unless `on_worker`, it may instead return false, and is
  // then called again on a worker.
  using Task = std::function<bool(bool on_worker)>;

  MapSequencer(std::string name, Runtime& runtime)
      : name_(std::move(name)), runtime_(runtime) {}

  // Whether a reader, such as a diagnosis, would make even light work wait.
  virtual bool IsLockedByReader() const = 0;

  // Tasks run in order, and before any write that has not been staged.
  void PostTask(Task task);
  // Calls `function` with exclusive access, unless the map is busy.
  void RunIfIdle(const std::function<void()>& function);

  Runtime& runtime() const { return runtime_; }
  size_t reader_work() const { return reader_work_; }

 private:
  struct QueuedWrite {
    std::unique_ptr<MapWrite> write;
    bool prepared = false;
    // How often its preparation has been invalidated.
    int conflict_count = 0;
    // Set when it is prepared.
    size_t work = 0;
    absl::Status status;
  };
  using Lock = std::unique_lock<std::mutex>;

  // These three may release `lock`, and the last two need the claim.
  void RunUnlessClaimed(Lock& lock);
  void Run(Lock& lock, bool on_worker);
  void ContinueOnWorker(Lock& lock);

  // Under the claim.
  void TakeIncomingWrites();
  bool NeedsWorker() const;
  void PrepareOnWorker();
  bool PrepareInline(QueuedWrite& queued, size_t& spent_work);
  bool FinishGroup(const absl::Status& commit_status, bool on_worker);

  // The journal's entry.
  bool ClaimForStaging();
  void StageGroup(std::vector<Write>& batch);
  void HandleCommit(const absl::Status& status);

  const std::string name_;
  Runtime& runtime_;
  std::atomic<size_t> reader_work_ = 0;

  mutable std::mutex mutex_;
  bool claimed_ = false;
  // Notified when the claim is released while `in_journal_`.
  std::condition_variable claim_released_;
  bool in_journal_ = false;
  // A task stays until it has ended. Empty while there is no claim.
  std::deque<Task> tasks_;
  std::vector<QueuedWrite> incoming_writes_;

  // Under the claim.
  std::deque<QueuedWrite> writes_;
  std::vector<QueuedWrite> staged_writes_;

  // For the journal's thread: whether it holds the claim across a commit.
  bool journal_has_claim_ = false;
  // How often the entry has found the map claimed since it last staged a write.
  int failed_claim_count_ = 0;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_MAPS_MAP_SEQUENCER_H_

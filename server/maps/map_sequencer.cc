#include "server/maps/map_sequencer.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "server/base/call.h"

namespace replan::server {
namespace {

// A write that other replicas have invalidated this often is prepared under the
// store's lock, however heavy it is, so that it cannot starve.
constexpr int kMaxConflictCount = 3;
// Bounds how long the first write of a group waits for a worker to prepare the
// others.
constexpr size_t kMaxGroupWork = 16 * kInlineWork;

}  // namespace

void MapSequencer::Submit(std::unique_ptr<MapWrite> write) {
  Lock lock(mutex_);
  incoming_writes_.push_back({.write = std::move(write)});
  RunUnlessClaimed(lock);
}

bool MapSequencer::HasUnappliedCommits() const {
  const Lock lock(mutex_);
  return !tasks_.empty();
}

void MapSequencer::WhenApplied(std::function<void()> done) {
  Lock lock(mutex_);
  if (tasks_.empty()) {
    lock.unlock();
    return done();
  }
  tasks_.emplace_back([done = std::move(done)](bool /*on_worker*/) {
    done();
    return true;
  });
}

std::shared_ptr<void> MapSequencer::AddReaderWork(size_t work) {
  reader_work_ += work;
  return MakeCompletionBarrier<bool>(
      [weak = weak_from_this(), work](bool& /*unused*/) {
        if (const auto self = weak.lock()) self->reader_work_ -= work;
      });
}

void MapSequencer::PostTask(Task task) {
  Lock lock(mutex_);
  tasks_.push_back(std::move(task));
  RunUnlessClaimed(lock);
}

void MapSequencer::RunIfIdle(const std::function<void()>& function) {
  Lock lock(mutex_);
  if (in_journal_ || std::exchange(claimed_, true)) return;
  lock.unlock();
  function();
  lock.lock();
  Run(lock, /*on_worker=*/false);
}

void MapSequencer::RunUnlessClaimed(Lock& lock) {
  if (!std::exchange(claimed_, true)) Run(lock, /*on_worker=*/false);
}

void MapSequencer::Run(Lock& lock, bool on_worker) {
  bool ready_to_stage = false;
  while (true) {
    if (!tasks_.empty()) {
      // Appending to a deque leaves references valid.
      Task& task = tasks_.front();
      lock.unlock();
      const bool ended = task(on_worker);
      if (ended) task = nullptr;
      lock.lock();
      if (!ended) return ContinueOnWorker(lock);
      tasks_.pop_front();
      ready_to_stage = false;
      continue;
    }
    TakeIncomingWrites();
    if (in_journal_ || writes_.empty()) {
      claimed_ = false;
      if (in_journal_) claim_released_.notify_one();
      return;
    }
    if (ready_to_stage) break;
    lock.unlock();
    ready_to_stage = !NeedsWorker();
    if (!ready_to_stage && on_worker) PrepareOnWorker();
    lock.lock();
    if (!ready_to_stage && !on_worker) return ContinueOnWorker(lock);
  }
  const bool exclusive = writes_.front().write->IsExclusive();
  in_journal_ = true;
  claimed_ = false;
  lock.unlock();
  runtime_.journal.Submit(
      {.stage =
           [this](std::vector<Write>& batch) {
             StageGroup(batch);
             return absl::OkStatus();
           },
       .done = [self = shared_from_this()](
                   const absl::Status& status) { self->HandleCommit(status); },
       .exclusive = exclusive});
}

void MapSequencer::ContinueOnWorker(Lock& lock) {
  lock.unlock();
  runtime_.map_workers.Post(name_, [self = shared_from_this()] {
    Lock worker_lock(self->mutex_);
    self->Run(worker_lock, /*on_worker=*/true);
  });
}

// Needs `mutex_` too.
void MapSequencer::TakeIncomingWrites() {
  std::ranges::move(incoming_writes_, std::back_inserter(writes_));
  incoming_writes_.clear();
}

// Whether the writes that could share the next commit are too heavy together.
bool MapSequencer::NeedsWorker() const {
  const QueuedWrite& first = writes_.front();
  if (first.prepared || first.conflict_count >= kMaxConflictCount) return false;
  if (IsLockedByReader()) return true;
  if (first.write->IsExclusive())
    return first.write->EstimateWork() > kInlineWork;
  size_t work = reader_work_;
  for (const QueuedWrite& queued : writes_) {
    if (queued.prepared || queued.write->IsExclusive()) break;
    work += queued.write->EstimateWork();
    if (work > kInlineWork) return true;
  }
  return false;
}

void MapSequencer::PrepareOnWorker() {
  size_t group_work = 0;
  for (auto it = writes_.begin(); it != writes_.end() && !it->prepared;) {
    const bool exclusive = it->write->IsExclusive();
    it->work = it->write->EstimateWork();
    group_work += it->work;
    if (it != writes_.begin() && (exclusive || group_work > kMaxGroupWork))
      return;
    if (const absl::Status status = it->write->Prepare(); !status.ok()) {
      it->write->Finish(status);
      it = writes_.erase(it);
      continue;
    }
    (it++)->prepared = true;
    if (exclusive) return;
  }
}

// Returns whether the write can join the group that is being staged.
bool MapSequencer::PrepareInline(QueuedWrite& queued, size_t& spent_work) {
  const bool must_proceed =
      staged_writes_.empty() &&
      (queued.prepared || queued.conflict_count >= kMaxConflictCount);
  if (!must_proceed && IsLockedByReader()) return false;
  if (queued.prepared) {
    if (queued.write->IsStillValid()) return true;
    if (!staged_writes_.empty()) return false;
    queued.prepared = false;
    ++queued.conflict_count;
  }
  queued.work = queued.write->EstimateWork();
  spent_work += queued.work;
  if (spent_work > kInlineWork && queued.conflict_count < kMaxConflictCount) {
    return false;
  }
  queued.status = queued.write->Prepare();
  queued.prepared = true;
  return !queued.status.ok() || queued.write->IsStillValid();
}

// Fails while a worker applies another replica's commits. After
// kMaxConflictCount failures it waits for the worker under the store's lock,
// which keeps further commits out.
bool MapSequencer::ClaimForStaging() {
  Lock lock(mutex_);
  if (failed_claim_count_ >= kMaxConflictCount) {
    // The database disconnects a lock holder that is idle for a whole timeout.
    claim_released_.wait_for(
        lock, FromSeconds(runtime_.config.store_timeout_seconds / 3),
        [this] { return !claimed_; });
  }
  if (std::exchange(claimed_, true)) {
    ++failed_claim_count_;
    return false;
  }
  TakeIncomingWrites();
  return true;
}

// If it stages nothing, the entry is submitted again.
void MapSequencer::StageGroup(std::vector<Write>& batch) {
  journal_has_claim_ = ClaimForStaging();
  if (!journal_has_claim_) return;
  size_t spent_work = 0;
  while (!writes_.empty()) {
    QueuedWrite& queued = writes_.front();
    const bool exclusive = queued.write->IsExclusive();
    if (exclusive && !staged_writes_.empty()) return;
    if (!PrepareInline(queued, spent_work)) return;
    if (queued.status.ok()) queued.status = queued.write->Stage(batch);
    staged_writes_.push_back(std::move(queued));
    writes_.pop_front();
    failed_claim_count_ = 0;
    if (exclusive) return;
  }
}

void MapSequencer::HandleCommit(const absl::Status& status) {
  Lock lock(mutex_);
  in_journal_ = false;
  if (std::exchange(journal_has_claim_, false)) {
    tasks_.emplace_front([this, status](bool on_worker) {
      return FinishGroup(status, on_worker);
    });
    return Run(lock, /*on_worker=*/false);
  }
  if (!status.ok()) {
    // The store is failing, so each queued write would fail too.
    tasks_.emplace_back([this, status](bool /*on_worker*/) {
      for (const QueuedWrite& queued : std::exchange(writes_, {})) {
        queued.write->Finish(status);
      }
      return true;
    });
  }
  RunUnlessClaimed(lock);
}

bool MapSequencer::FinishGroup(const absl::Status& commit_status,
                               bool on_worker) {
  if (staged_writes_.empty()) return true;
  if (!on_worker && !staged_writes_.front().write->IsExclusive()) {
    size_t work = reader_work_;
    for (const QueuedWrite& queued : staged_writes_) work += queued.work;
    if (work > kInlineWork || IsLockedByReader()) return false;
  }
  for (const QueuedWrite& queued : staged_writes_) {
    // A write's rejection may depend on an earlier write that has now failed.
    queued.write->Finish(commit_status.ok() ? queued.status : commit_status);
  }
  staged_writes_.clear();
  return true;
}

}  // namespace replan::server

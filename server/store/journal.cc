#include "server/store/journal.h"

#include <algorithm>
#include <utility>

#include "core/base/status_macros.h"
#include "server/base/log.h"
#include "server/base/serial_executor.h"

namespace replan::server {
namespace {

constexpr std::chrono::seconds kProbeInterval{1};

absl::Status StageProbe(std::vector<Write>& batch) {
  batch.emplace_back(writes::Probe());
  return absl::OkStatus();
}

}  // namespace

Journal::Journal(std::unique_ptr<Store> store, const Config& config,
                 Metrics& metrics)
    : store_(std::move(store)),
      replica_(store_->shared() == nullptr
                   ? nullptr
                   : std::make_unique<Replica>(
                         *store_->shared(),
                         FromSeconds(config.store_timeout_seconds))),
      durable_(store_->durable()),
      metrics_(metrics) {}

void Journal::Start(Replica::Observer observer) {
  if (replica_) replica_->Observe(std::move(observer));
  thread_ = std::thread([this] { RunLoop(); });
}

void Journal::Submit(Entry entry) {
  {
    const std::lock_guard lock(mutex_);
    if (stopping_) return;
    queue_.push_back(std::move(entry));
    if (replica_ && queue_.size() == 1) replica_->Wake();
  }
  wake_.notify_one();
}

void Journal::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  if (replica_) replica_->Wake();
  if (thread_.joinable()) thread_.join();
  if (replica_) replica_->Stop();
  // Entries remain if the thread never started. They may own objects that must
  // not outlive the rest of the Runtime, and are destroyed outside the lock.
  std::deque<Entry> unprocessed;
  const std::lock_guard lock(mutex_);
  unprocessed.swap(queue_);
}

absl::Status Journal::readiness() const {
  const std::lock_guard lock(mutex_);
  return readiness_;
}

absl::Status Journal::health() const {
  const std::lock_guard lock(mutex_);
  return health_;
}

void Journal::WatchAvailability(AvailabilityWatcher watcher) {
  const std::lock_guard lock(mutex_);
  watcher_ = std::move(watcher);
  if (watcher_) watcher_(readiness_.ok(), health_.ok());
}

void Journal::RunLoop() {
  SetThreadName("replan-journal");
  std::unique_lock lock(mutex_);
  while (!stopping_ || !queue_.empty()) {
    WaitForWork(lock);
    std::vector<Entry> group = TakeGroup();
    lock.unlock();
    if (!last_write_.ok() && group.empty() && Clock::now() >= next_probe_) {
      group.push_back({StageProbe, [](const absl::Status&) {}});
    }
    ProcessGroup(std::move(group));
    lock.lock();
  }
}

// May return with no work queued.
void Journal::WaitForWork(std::unique_lock<std::mutex>& lock) {
  const auto woken = [this] { return stopping_ || !queue_.empty(); };
  if (!replica_) {
    if (last_write_.ok()) return wake_.wait(lock, woken);
    wake_.wait_until(lock, next_probe_, woken);
  } else if (!stopping_) {
    const bool idle = queue_.empty();
    lock.unlock();
    replica_->Serve(idle);
    ReportHealth();
    lock.lock();
  }
}

std::vector<Journal::Entry> Journal::TakeGroup() {
  // Bounds how long a commit delays the next.
  constexpr size_t kMaxGroup = 1'000;
  std::vector<Entry> group;
  while (!queue_.empty() && group.size() < kMaxGroup) {
    if (!group.empty() && (group[0].exclusive || queue_.front().exclusive))
      break;
    group.push_back(std::move(queue_.front()));
    queue_.pop_front();
  }
  return group;
}

void Journal::ProcessGroup(std::vector<Entry> group) {
  std::vector<absl::Status> staged(group.size());
  absl::Status status;
  if (std::ranges::any_of(
          group, [](const Entry& entry) { return entry.stage != nullptr; })) {
    status = BeginTransaction(group);
    if (status.ok()) {
      std::vector<Write> batch;
      for (size_t i = 0; i < group.size(); ++i) {
        if (group[i].stage) staged[i] = group[i].stage(batch);
      }
      status = Commit(batch);
    }
  }
  for (size_t i = 0; i < group.size(); ++i) {
    // An entry's rejection may depend on an earlier entry that has now failed.
    group[i].done(status.ok() ? staged[i] : status);
  }
}

absl::Status Journal::BeginTransaction(const std::vector<Entry>& group) {
  if (!replica_) return absl::OkStatus();
  std::vector<std::string> sessions;
  for (const Entry& entry : group) {
    if (!entry.session.empty()) sessions.push_back(entry.session);
  }
  const absl::Status status = replica_->Lock(sessions);
  return status.ok() ? status : RecordWriteStatus(status);
}

absl::Status Journal::Commit(const std::vector<Write>& batch) {
  if (batch.empty()) {
    if (replica_) replica_->Unlock();
    return absl::OkStatus();
  }
  const Clock::time_point start = Clock::now();
  const absl::Status status =
      replica_ ? replica_->Commit(batch) : store_->Commit(batch);
  metrics_.ObserveCommit(Clock::now() - start);
  return RecordWriteStatus(status);
}

absl::Status Journal::RecordWriteStatus(const absl::Status& status) {
  // A disconnected replica is healthy again as soon as it reconnects.
  const bool disconnected = replica_ && !replica_->connection_status().ok();
  last_write_ = disconnected
                    ? absl::OkStatus()
                    : AddErrorContext(status, "the store cannot be written to");
  next_probe_ = Clock::now() + kProbeInterval;
  ReportHealth();
  return disconnected ? status : last_write_;
}

void Journal::ReportHealth() {
  const absl::Status connection_status =
      replica_ ? replica_->connection_status() : absl::OkStatus();
  const absl::Status status =
      connection_status.ok() ? last_write_ : connection_status;
  const std::lock_guard lock(mutex_);
  readiness_ = connection_status;
  if (std::exchange(health_, status) == status) return;
  if (status.ok()) {
    Log(Severity::kWarning, "the store takes writes again");
  } else {
    Log(Severity::kError, status.message());
  }
  if (watcher_) watcher_(connection_status.ok(), status.ok());
}

}  // namespace replan::server

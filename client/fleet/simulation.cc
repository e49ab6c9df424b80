#include "client/fleet/simulation.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/time/clock.h"
#include "client/common/terminal.h"
#include "client/fleet/job_sites.h"

namespace replan::cli {
namespace {

using Seconds = std::chrono::duration<double>;

// The reports that fall due within a tick share a message.
constexpr std::chrono::milliseconds kTick(5);

// `samples` has one value for each tick.
Backlog AnalyzeBacklog(const std::vector<uint32_t>& samples, double per_tick) {
  const size_t quarter = samples.size() / 4;
  if (quarter == 0) return {};
  const auto mean = [&](size_t first) {
    const auto begin = samples.begin() + first;
    return std::accumulate(begin, begin + quarter, 0.0) / quarter;
  };
  Backlog backlog{mean(quarter), mean(3 * quarter), std::ranges::max(samples)};
  backlog.growing =
      backlog.late - backlog.early > 1 + 0.02 * per_tick * 2 * quarter;
  return backlog;
}

class Simulation {
 public:
  Simulation(const HostedMap& map, const Map& layout,
             const SimulationOptions& options, std::vector<Location> sites)
      : map_(map),
        layout_(layout),
        options_(options),
        fleet_(map, std::move(sites), options.vehicles, options.stride,
               options.seed) {}

  absl::StatusOr<SimulationReport> Run(const client::Connection& connection) {
    client::NavigatorOptions stream = MakeFailFastOptions();
    stream.on_event = [this](const auto& event) { fleet_.HandleEvent(event); };
    REPLAN_ASSIGN_OR_RETURN(
        navigator_, client::Navigator::Open(connection, std::move(stream)));
    REPLAN_RETURN_IF_ERROR(StartFleet(connection.timeout));

    start_time_ = Clock::now();
    std::promise<void> stop;
    std::future<absl::Status> incidents =
        std::async(std::launch::async, &Simulation::InjectIncidents, this,
                   stop.get_future());
    absl::Status status =
        options_.unthrottled ? DriveUnthrottled(incidents) : Drive(incidents);
    stop.set_value();
    status.Update(incidents.get());
    REPLAN_RETURN_IF_ERROR(status);
    if (!IsInterrupted()) {
      REPLAN_RETURN_IF_ERROR(WaitForAnswers("draining", connection.timeout));
    }
    report_.elapsed = Clock::now() - start_time_;
    navigator_.reset();

    report_.fleet = fleet_.stats();
    for (const auto& [revision, arrived] : fleet_.TakePushes()) {
      const auto sent = change_sent_.find(revision);
      if (sent == change_sent_.end()) continue;
      report_.push_latency.Add(arrived - sent->second);
    }
    return report_;
  }

 private:
  absl::Status StartFleet(absl::Duration timeout) {
    const Clock::time_point began = Clock::now();
    REPLAN_RETURN_IF_ERROR(navigator_->SendAll(fleet_.Start(options_.plan)));
    REPLAN_RETURN_IF_ERROR(WaitForAnswers("first routes", timeout));
    report_.start_up = Clock::now() - began;
    if (const FleetStats stats = fleet_.stats(); stats.errors > 0) {
      return absl::FailedPreconditionError(absl::StrCat(
          "the server refused ", FormatCount(stats.errors, "vehicle"), ": ",
          stats.first_error));
    }
    fleet_.ResetStats();
    // A new vehicle kind makes the server prepare the map again.
    return map_.WaitUntilPrepared();
  }

  absl::Status WaitForAnswers(const std::string& label,
                              absl::Duration timeout) {
    const double total = navigator_->unanswered();
    const absl::Time deadline = absl::Now() + timeout;
    ProgressBar progress;
    while (true) {
      absl::Status status = navigator_->Flush(absl::Milliseconds(100));
      if (!absl::IsDeadlineExceeded(status) || absl::Now() > deadline) {
        return status;
      }
      REPLAN_RETURN_IF_ERROR(CheckInterrupt());
      if (progress.due()) {
        progress.Show(1 - navigator_->unanswered() / total, label);
      }
    }
  }

  // Ends early if the incidents fail.
  absl::Status Drive(const std::future<absl::Status>& incidents) {
    const double per_tick =
        options_.vehicles * options_.report_rate * Seconds(kTick).count();
    const int64_t ticks = options_.duration / absl::FromChrono(kTick);
    const auto due_by = [&](int64_t tick) {
      return static_cast<uint64_t>(per_tick * std::min(tick, ticks) + 1e-6);
    };
    std::vector<uint32_t> backlog;
    ProgressBar progress;
    for (int64_t tick = 1; tick <= ticks && !IsInterrupted(); ++tick) {
      const Clock::time_point due = start_time_ + tick * kTick;
      if (incidents.wait_until(due) == std::future_status::ready) break;
      // If this loop runs late, what it has yet to send is backlog too.
      const int64_t last_due = (Clock::now() - start_time_) / kTick - 1;
      backlog.push_back(due_by(last_due) - fleet_.updates_answered());
      REPLAN_RETURN_IF_ERROR(navigator_->SendAll(
          fleet_.AdvanceVehicles(due_by(tick) - due_by(tick - 1), due)));
      if (progress.due()) {
        progress.Show(static_cast<double>(tick) / ticks,
                      FormatProgress(backlog.back()));
      }
    }
    report_.backlog = AnalyzeBacklog(backlog, per_tick);
    return absl::OkStatus();
  }

  absl::Status DriveUnthrottled(const std::future<absl::Status>& incidents) {
    ProgressBar progress;
    while (!IsInterrupted() &&
           incidents.wait_for(Seconds(0)) != std::future_status::ready) {
      const double share = absl::FDivDuration(
          absl::FromChrono(Clock::now() - start_time_), options_.duration);
      if (share >= 1) break;
      const size_t free_slots = options_.vehicles - navigator_->unanswered();
      REPLAN_RETURN_IF_ERROR(navigator_->SendAll(
          fleet_.AdvanceVehicles(free_slots, Clock::now())));
      // A failure is reported by the next send.
      navigator_->Flush(absl::Milliseconds(100), options_.vehicles / 2)
          .IgnoreError();
      if (progress.due())
        progress.Show(share, FormatProgress(options_.vehicles - free_slots));
    }
    return absl::OkStatus();
  }

  std::string FormatProgress(uint64_t backlog) const {
    const Histogram latency = fleet_.stats().latency;
    const double rate =
        latency.count() / Seconds(Clock::now() - start_time_).count();
    return absl::StrCat(FormatCount(std::llround(rate)), " updates/s, p50 ",
                        FormatElapsedTime(latency.Percentile(50)), ", p99 ",
                        FormatElapsedTime(latency.Percentile(99)), ", backlog ",
                        FormatCount(backlog));
  }

  // Returns before `stop` only on failure.
  absl::Status InjectIncidents(std::future<void> stop) {
    if (options_.change_rate == 0) {
      stop.wait();
      return absl::OkStatus();
    }
    const Seconds period(1 / options_.change_rate);
    const GridSpec* grid = layout_.grid_spec();
    const uint32_t side = options_.incident_size.value_or(
        grid ? std::clamp(std::round(1 / grid->resolution), 1.0, 1000.0) : 1);
    // The closures expire even if this process is killed.
    const absl::Duration ttl =
        absl::Minutes(1) +
        std::min(options_.duration,
                 absl::Seconds(period.count()) * options_.incidents);
    for (uint64_t number = 0;; ++number) {
      const auto due = start_time_ + period * (number + 0.5);
      if (stop.wait_until(due) == std::future_status::ready) {
        return absl::OkStatus();
      }
      // An incident reuses the layer of the one that it replaces.
      const std::string layer =
          absl::StrCat(map_.prefix(), number % options_.incidents);
      const std::vector<Change> changes = {
          {.layer = layer, .effect = Effect::Clear()},
          {layer, fleet_.PickIncidentTarget(layout_, side), Effect::Blocked(),
           absl::Now() + ttl}};
      const Clock::time_point sent = Clock::now();
      const absl::StatusOr<uint64_t> revision = map_.Apply(changes);
      // The navigator decides how long an outage may last.
      if (absl::IsUnavailable(revision.status())) continue;
      REPLAN_RETURN_IF_ERROR(revision.status());
      report_.change_latency.Add(Clock::now() - sent);
      change_sent_[*revision] = sent;
    }
  }

  const HostedMap& map_;
  const Map& layout_;
  const SimulationOptions& options_;
  Fleet fleet_;
  std::unique_ptr<client::Navigator> navigator_;
  Clock::time_point start_time_;
  SimulationReport report_;
  // By revision.
  absl::flat_hash_map<uint64_t, Clock::time_point> change_sent_;
};

}  // namespace

absl::StatusOr<SimulationReport> Simulate(const client::Connection& connection,
                                          const HostedMap& map,
                                          const Map& layout,
                                          const SimulationOptions& options) {
  std::mt19937_64 random(options.seed + 1);
  REPLAN_ASSIGN_OR_RETURN(
      auto sites, ChooseJobSites(layout, map, options.plan.vehicle, random));
  return Simulation(map, layout, options, std::move(sites)).Run(connection);
}

}  // namespace replan::cli

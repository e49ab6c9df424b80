#include "server/base/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/metric_family.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <fstream>
#include <list>
#include <mutex>
#include <utility>
#include <vector>

#include "core/base/recycled.h"

namespace replan::server {
namespace {

using Buckets = prometheus::Histogram::BucketBoundaries;
using Counters = prometheus::Family<prometheus::Counter>;
using Histograms = prometheus::Family<prometheus::Histogram>;

Buckets MakeTimeBuckets() {
  return {1e-5,  2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01,
          0.025, 0.05,   0.1,  0.25, 0.5,    1,    2.5,  10,     30};
}

double ToSeconds(Clock::duration time) {
  return std::chrono::duration<double>(time).count();
}

size_t GetResidentBytes() {
  size_t mapped = 0;
  size_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

prometheus::MetricFamily CollectMemoryUses(const MemoryBudget& memory) {
  prometheus::MetricFamily family{"replan_memory_bytes",
                                  "Memory that counts against the cap.",
                                  prometheus::MetricType::Gauge};
  for (const auto& [use, bytes] :
       {std::pair("search", memory.GetBytes(MemoryUse::kSearch)),
        std::pair("fields", memory.GetBytes(MemoryUse::kFields)),
        std::pair("heuristics", memory.GetBytes(MemoryUse::kHeuristics)),
        std::pair("transient", memory.GetBytes(MemoryUse::kTransient)),
        std::pair("recycled", RecycledBuffers::GetBytes())}) {
    prometheus::ClientMetric& metric = family.metric.emplace_back();
    metric.label = {{"use", use}};
    metric.gauge.value = static_cast<double>(bytes);
  }
  return family;
}

}  // namespace

class MethodSeries final : public Metrics::Method {
 public:
  MethodSeries(const std::string& name, Counters& requests, Counters& errors,
               Histograms& latency)
      : name_(name),
        requests_(requests.Add({{"method", name}})),
        errors_(errors),
        latency_(latency.Add({{"method", name}}, MakeTimeBuckets())) {
    // An empty family would not be listed at all.
    GetErrorCounter(absl::StatusCode::kInvalidArgument);
  }

  void Count(absl::StatusCode code) override {
    requests_.Increment();
    if (code != absl::StatusCode::kOk) GetErrorCounter(code).Increment();
  }
  void ObserveLatency(Clock::time_point arrival) override {
    latency_.Observe(ToSeconds(Clock::now() - arrival));
  }

 private:
  prometheus::Counter& GetErrorCounter(absl::StatusCode code) {
    return errors_.Add(
        {{"method", name_}, {"code", absl::StatusCodeToString(code)}});
  }

  const std::string name_;
  prometheus::Counter& requests_;
  Counters& errors_;
  prometheus::Histogram& latency_;
};

struct Metrics::Series {
  Counters& AddCounters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }
  Histograms& AddHistograms(const char* name, const char* help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(
        registry);
  }
  prometheus::Counter& AddOutcomeCounter(const char* name) {
    return answers.Add({{"outcome", name}});
  }
  void CountOutcome(Outcome outcome) {
    switch (outcome) {
      case Outcome::kFound:
        return found.Increment();
      case Outcome::kPartial:
        return partial.Increment();
      case Outcome::kNoRoute:
        return no_route.Increment();
      case Outcome::kBudgetExhausted:
        return budget_exhausted.Increment();
      case Outcome::kStartBlocked:
        return start_blocked.Increment();
      case Outcome::kGoalBlocked:
        return goal_blocked.Increment();
      case Outcome::kCommitmentBlocked:
        return commitment_blocked.Increment();
    }
  }

  prometheus::Registry registry;
  Counters& requests =
      AddCounters("replan_requests_total", "Requests completed.");
  Counters& errors = AddCounters("replan_errors_total", "Requests refused.");
  Histograms& latency = AddHistograms(
      "replan_request_seconds", "From a request's arrival to its answer.");
  Counters& events =
      AddCounters("replan_events_total", "Routes queued for streams.");
  Counters& answers =
      AddCounters("replan_answers_total", "Plans and replans completed.");
  // In the order of Metrics::Counter.
  std::array<prometheus::Counter*, 4> counters = {
      &events.Add({{"reason", "update"}}),
      &events.Add({{"reason", "costs_changed"}}),
      &events.Add({{"reason", "improved"}}),
      &AddCounters("replan_evictions_total",
                   "Search states dropped to stay under the memory cap.")
           .Add({})};
  prometheus::Counter& found = AddOutcomeCounter("found");
  prometheus::Counter& partial = AddOutcomeCounter("partial");
  prometheus::Counter& no_route = AddOutcomeCounter("no_route");
  prometheus::Counter& budget_exhausted = AddOutcomeCounter("budget_exhausted");
  prometheus::Counter& start_blocked = AddOutcomeCounter("start_blocked");
  prometheus::Counter& goal_blocked = AddOutcomeCounter("goal_blocked");
  prometheus::Counter& commitment_blocked =
      AddOutcomeCounter("commitment_blocked");
  prometheus::Histogram& expansions =
      AddHistograms("replan_search_expansions", "Nodes expanded per answer.")
          .Add({}, Buckets{0, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7});
  prometheus::Histogram& search_time =
      AddHistograms("replan_search_seconds", "Planning work per answer.")
          .Add({}, MakeTimeBuckets());
  prometheus::Histogram& commit_time =
      AddHistograms("replan_store_commit_seconds", "Time per commit.")
          .Add({}, MakeTimeBuckets());

  MethodSeries stream_updates{"NavigateUpdate", requests, errors, latency};
  std::mutex methods_mutex;
  std::list<MethodSeries> methods;
};

Metrics::Metrics() : series_(std::make_unique<Series>()) {}
Metrics::~Metrics() = default;

Metrics::Method& Metrics::AddMethod(const std::string& name) {
  const std::lock_guard lock(series_->methods_mutex);
  return series_->methods.emplace_back(name, series_->requests, series_->errors,
                                       series_->latency);
}

Metrics::Method& Metrics::stream_updates() { return series_->stream_updates; }

void Metrics::Count(Counter counter) {
  series_->counters[static_cast<size_t>(counter)]->Increment();
}

void Metrics::ObserveAnswer(const RouteSummary& answer) {
  series_->CountOutcome(answer.outcome);
  series_->expansions.Observe(static_cast<double>(answer.stats.expansions));
  series_->search_time.Observe(ToSeconds(answer.stats.search_time));
}

void Metrics::ObserveCommit(Clock::duration time) {
  series_->commit_time.Observe(ToSeconds(time));
}

std::string Metrics::Render(const Gauges& gauges) const {
  std::vector<prometheus::MetricFamily> families = series_->registry.Collect();
  const auto add = [&](const char* name, const char* help, auto value,
                       prometheus::MetricType type =
                           prometheus::MetricType::Gauge) {
    prometheus::ClientMetric metric;
    metric.gauge.value = metric.counter.value = static_cast<double>(value);
    families.push_back({name, help, type, {metric}});
  };
  add("replan_queue_depth", "Tasks that wait for a worker.",
      gauges.queue_depth);
  add("replan_maps", "Maps.", gauges.maps);
  add("replan_sessions", "Sessions.", gauges.sessions);
  add("replan_streams", "Open Navigate streams.", gauges.streams);
  add("replan_search_memory_bytes", "Bytes of search state.",
      gauges.memory.GetBytes(MemoryUse::kSearch));
  add("replan_search_memory_cap_bytes", "The cap on replan_memory_bytes.",
      gauges.memory.cap());
  families.push_back(CollectMemoryUses(gauges.memory));
  add("replan_store_healthy", "1 while the store takes writes.",
      gauges.store_healthy);
  add("process_resident_memory_bytes", "Resident memory.", GetResidentBytes());
  add("process_cpu_seconds_total", "Processor time used.",
      static_cast<double>(std::clock()) / CLOCKS_PER_SEC,
      prometheus::MetricType::Counter);
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace replan::server

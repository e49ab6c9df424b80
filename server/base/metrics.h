#ifndef REPLAN_SERVER_BASE_METRICS_H_
#define REPLAN_SERVER_BASE_METRICS_H_

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "core/base/clock.h"
#include "core/base/memory_budget.h"
#include "core/model/route.h"

namespace replan::server {

// What /metrics reports. Thread-safe. Only errors look up a label.
class Metrics {
 public:
  // One method's series.
  class Method {
   public:
    virtual ~Method() = default;
    virtual void Count(absl::StatusCode code) = 0;
    virtual void ObserveLatency(Clock::time_point arrival) = 0;
  };

  enum class Counter { kAnswers, kCostPushes, kImprovedPushes, kEvictions };

  // Read at the time of a scrape.
  struct Gauges {
    size_t queue_depth = 0;
    size_t maps = 0;
    size_t sessions = 0;
    size_t streams = 0;
    const MemoryBudget& memory;
    bool store_healthy = true;
  };

  Metrics();
  ~Metrics();

  // The result lives as long as this object.
  Method& AddMethod(const std::string& name);
  // Each update on a Navigate stream, counted as a request of its own.
  Method& stream_updates();

  void Count(Counter counter);
  void ObserveAnswer(const RouteSummary& answer);
  void ObserveCommit(Clock::duration time);

  // Prometheus's text format.
  std::string Render(const Gauges& gauges) const;

 private:
  struct Series;
  std::unique_ptr<Series> series_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_BASE_METRICS_H_

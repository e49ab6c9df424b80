#ifndef REPLAN_SERVER_RUNTIME_H_
#define REPLAN_SERVER_RUNTIME_H_

#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>

#include "absl/time/clock.h"
#include "server/base/keyed_pool.h"
#include "server/base/metrics.h"
#include "server/base/scheduler.h"
#include "server/base/search_memory.h"
#include "server/base/serial_executor.h"
#include "server/config.h"
#include "server/store/journal.h"

namespace replan::server {

// The configuration and threads that maps, sessions and requests share. It
// outlives them all.
struct Runtime {
  Runtime(Config settings, std::unique_ptr<Store> store)
      : config(std::move(settings)),
        journal(std::move(store), config, metrics) {}

  const Config config;
  Metrics metrics;
  SearchMemory memory{config.search_memory_mb * kMiB};
  Journal journal;
  Scheduler scheduler{config.workers, memory};
  // Only for short, non-blocking functions.
  SerialExecutor timers{"replan-timers"};
  // Listings of sessions, and evictions.
  SerialExecutor background_executor{"replan-chores"};
  // Decodes uploads, and checks stored sessions against a new layout.
  SerialExecutor imports{"replan-imports"};
  // Keyed by map: its heavy writes. The limit is far above the number of
  // processors, so that the kernel shares them among the busy maps.
  KeyedPool map_workers{"replan-maps", 32};
  // Keyed by map: listings of its changes.
  KeyedPool listing_workers{"replan-listings", 4};
  // Keyed by map: building and exporting layouts, which takes much memory.
  KeyedPool layout_workers{"replan-layouts", 2};
  // Keyed by map: builds of landmarks and hierarchies.
  KeyedPool preparation{"replan-prepare", 8};
};

// When to recheck layers that expire at `expiry`: at least once a minute, in
// case the wall clock is adjusted, and with a delay if `after_failure`.
inline Clock::time_point GetExpiryCheckTime(absl::Time expiry,
                                            bool after_failure) {
  const absl::Duration wait =
      std::clamp(expiry - absl::Now(), absl::Seconds(after_failure ? 1 : 0),
                 absl::Minutes(1));
  return Clock::now() + absl::ToChronoNanoseconds(wait);
}

}  // namespace replan::server

#endif  // REPLAN_SERVER_RUNTIME_H_

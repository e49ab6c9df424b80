#include "server/service.h"

#include <utility>

#include "core/base/status_macros.h"

namespace replan::server {

absl::StatusOr<std::unique_ptr<Service>> Service::Open(const Config& config) {
  REPLAN_ASSIGN_OR_RETURN(auto store, OpenStore(config));
  REPLAN_ASSIGN_OR_RETURN(StoredState state, store->Load());
  std::unique_ptr<Service> service(new Service(config, std::move(store)));
  REPLAN_RETURN_IF_ERROR(
      service->maps_.Reload({.retired_revision = state.highest_revision,
                             .maps = std::move(state.maps)}));
  REPLAN_RETURN_IF_ERROR(service->sessions_.Restore(state.sessions));
  service->runtime_.journal.Start(
      {.apply_delta =
           [&self = *service](ReplicationDelta delta) {
             const auto sessions = std::move(delta.sessions);
             self.maps_.ApplyDelta(std::move(delta));
             self.sessions_.ScheduleRefresh(sessions);
           },
       .reload = std::bind_front(&MapTable::Reload, &service->maps_),
       .is_applied = std::bind_front(&MapTable::IsApplied, &service->maps_),
       .when_applied = std::bind_front(&MapTable::WhenApplied, &service->maps_),
       .on_disconnect =
           [&self = *service](const absl::Status& cause) {
             self.sessions_.OnStoreDisconnected(cause);
           }});
  return service;
}

Service::~Service() {
  runtime_.timers.Stop();
  runtime_.imports.Stop();
  runtime_.layout_workers.Stop();
  runtime_.listing_workers.Stop();
  runtime_.background_executor.Stop();
  runtime_.scheduler.Stop();
  // Writes the last positions.
  sessions_.RunMaintenance();
  runtime_.journal.Stop();
  // After the journal, which waits for them when it reconnects.
  runtime_.map_workers.Stop();
  for (const auto& writer : maps_.ListAfter(""))
    writer->map()->CancelPreparation();
  runtime_.preparation.Stop();
}

void Service::RunMaintenance() {
  sessions_.RunMaintenance();
  for (const auto& writer : maps_.ListAfter("")) writer->RunMaintenance();
  runtime_.memory.TrimHeap();
}

std::string Service::RenderMetrics(size_t streams) const {
  return runtime_.metrics.Render(
      {.queue_depth = runtime_.scheduler.depth(),
       .maps = maps_.size(),
       .sessions = sessions_.size(),
       .streams = streams,
       .memory = runtime_.memory,
       .store_healthy = runtime_.journal.health().ok()});
}

}  // namespace replan::server

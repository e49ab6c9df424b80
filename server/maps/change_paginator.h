#ifndef REPLAN_SERVER_MAPS_CHANGE_PAGINATOR_H_
#define REPLAN_SERVER_MAPS_CHANGE_PAGINATOR_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/clock.h"
#include "core/planner/change_listing.h"
#include "core/planner/live_map.h"
#include "replan/v1/maps.pb.h"
#include "server/base/serial_executor.h"
#include "server/maps/map_writer.h"
#include "server/runtime.h"

namespace replan::server {

// Paginates the active changes. The last few unfinished listings are cached for
// a minute, so that their pages show one revision despite concurrent updates.
// Thread-safe.
class ChangePaginator {
 public:
  explicit ChangePaginator(Runtime& runtime)
      : expiry_(runtime.background_executor) {}

  absl::StatusOr<v1::ListChangesResponse> ListPage(
      const v1::ListChangesRequest& request, MapWriter& writer);

 private:
  struct OpenListing {
    std::optional<std::string> layer;
    // Weak, so that a listing does not keep a replaced layout in memory.
    std::weak_ptr<LiveMap> live;
    std::shared_ptr<ChangeListing> listing;
    // An upper bound on the number of changes that the listing retains.
    size_t change_count = 0;
    // Moves the update that copies those changes off the journal's thread.
    std::shared_ptr<void> reader_work;
    Clock::time_point expires_at;
  };

  // Returns a cached listing at `revision`, or else opens one at the latest.
  OpenListing FindOrOpen(const v1::ListChangesRequest& request,
                         MapWriter& writer,
                         const std::shared_ptr<LiveMap>& live,
                         uint64_t revision);
  void CacheListing(OpenListing open);
  void DropExcessListings();

  std::mutex mutex_;
  // Least recently read first.
  std::deque<OpenListing> cached_listings_;
  SerialExecutor::Timer expiry_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_MAPS_CHANGE_PAGINATOR_H_

#ifndef REPLAN_CLIENT_COMMON_HOSTED_MAP_H_
#define REPLAN_CLIENT_COMMON_HOSTED_MAP_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "client/common/context.h"
#include "client/common/map_source.h"
#include "client/navigator.h"
#include "core/model/trip.h"

namespace replan::cli {

absl::StatusOr<v1::CreateMapResponse> UploadMap(
    const client::Client& server, const std::string& name,
    const MapSource& source, bool replace = false,
    std::optional<uint64_t> if_revision = {});

// A map on the server, for one command's run. Files are uploaded under a new
// name. The destructor removes the upload, and the sessions and layers named
// with `prefix`, so Open catches interrupts.
class HostedMap {
 public:
  // Returns once the map is prepared. `purpose` starts the prefix.
  static absl::StatusOr<std::unique_ptr<HostedMap>> Open(
      const Context& context, const MapSource& source,
      const std::string& purpose);
  ~HostedMap();
  HostedMap(const HostedMap&) = delete;
  HostedMap& operator=(const HostedMap&) = delete;

  const client::Client& server() const { return server_; }
  const std::string& name() const { return name_; }
  // Unique to this run.
  const std::string& prefix() const { return prefix_; }

  absl::Status WaitUntilPrepared() const;
  // Returns the new revision.
  absl::StatusOr<uint64_t> Apply(const std::vector<Change>& changes) const;
  // The update for the session called prefix + `session`.
  v1::SessionUpdate MakeSessionUpdate(const std::string& session,
                                      const Trip& trip) const;

 private:
  explicit HostedMap(client::Client server) : server_(std::move(server)) {}
  absl::Status CleanUp() const;

  client::Client server_;
  std::string name_;
  std::string prefix_;
  bool uploaded_ = false;
};

// Options that fail immediately if there is no server, and tolerate a later
// outage of up to `outage_timeout`.
client::NavigatorOptions MakeFailFastOptions(
    absl::Duration outage_timeout = absl::Seconds(30));

absl::Status ToStatus(const v1::Error& error);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_COMMON_HOSTED_MAP_H_

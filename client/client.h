#ifndef REPLAN_CLIENT_CLIENT_H_
#define REPLAN_CLIENT_CLIENT_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "client/connection.h"
#include "replan/v1/maps.pb.h"
#include "replan/v1/planner.pb.h"

namespace replan::client {

// The API's calls, blocking and without retries; Navigator has the stream.
// Thread-safe, and cheap to copy. Errors carry the server's code and message.
class Client {
 public:
  // Checks the credentials' files. The first call connects.
  static absl::StatusOr<Client> Open(const Connection& connection);

  absl::StatusOr<v1::CreateMapResponse> CreateMap(
      const v1::CreateMapRequest& request) const;
  absl::StatusOr<v1::MapInfo> GetMap(const std::string& name) const;
  absl::StatusOr<v1::GetMapResponse> GetMapWithLayout(
      const std::string& name) const;
  absl::Status DeleteMap(const std::string& name, bool force = false) const;
  // Returns the map's new revision.
  absl::StatusOr<uint64_t> UpdateCosts(
      const v1::UpdateCostsRequest& request) const;
  // Also returns how many cells or edges each change covers. An area that
  // misses every lane is accepted, and has a count of 0.
  absl::StatusOr<v1::UpdateCostsResponse> UpdateCostsWithCounts(
      const v1::UpdateCostsRequest& request) const;

  absl::StatusOr<v1::Route> Plan(const v1::PlanRequest& request) const;
  absl::Status StreamPlan(
      const v1::PlanRequest& request,
      const std::function<void(const v1::Route&)>& on_route) const;
  absl::StatusOr<v1::CostMatrixResponse> CostMatrix(
      const v1::CostMatrixRequest& request) const;

  absl::StatusOr<v1::Route> UpdateSession(
      const v1::SessionUpdate& update) const;
  absl::StatusOr<v1::GetSessionResponse> GetSession(
      const std::string& name) const;
  absl::Status DeleteSession(const std::string& name) const;

  // Each of these merges all pages into one response.
  absl::StatusOr<v1::ListMapsResponse> ListMaps() const;
  absl::StatusOr<v1::ListChangesResponse> ListChanges(
      const std::string& map,
      const std::optional<std::string>& layer = std::nullopt) const;
  // On all maps if `map` is empty.
  absl::StatusOr<v1::ListSessionsResponse> ListSessions(
      const std::string& map = "") const;

 private:
  class Stubs;
  explicit Client(std::shared_ptr<Stubs> stubs) : stubs_(std::move(stubs)) {}

  std::shared_ptr<Stubs> stubs_;
};

}  // namespace replan::client

#endif  // REPLAN_CLIENT_CLIENT_H_

#include "client/fleet/job_sites.h"

#include <algorithm>
#include <cmath>
#include <future>

#include "core/map/cell_encoding.h"
#include "proto/wire.h"

namespace replan::cli {
namespace {

constexpr size_t kCandidateSites = 4'096;
constexpr size_t kMaxHubAttempts = 8;

// In random order, without duplicates.
std::vector<Location> SampleOpenLocations(const Map& layout,
                                          std::mt19937_64& random) {
  const GridSpec* grid = layout.grid_spec();
  std::vector<uint32_t> open;
  const size_t candidate_count =
      grid ? grid->cells.size() : layout.counts().node_count;
  const auto weights =
      MakeCellWeightTable(grid ? grid->encoding : CellEncoding::kCost);
  for (uint32_t index = 0; index < candidate_count; ++index) {
    if (grid == nullptr ||
        IsOpen(weights[static_cast<uint8_t>(grid->cells[index])])) {
      open.push_back(index);
    }
  }
  std::vector<Location> sample;
  while (sample.size() < kCandidateSites && !open.empty()) {
    std::swap(open[random() % open.size()], open.back());
    const uint32_t index = open.back();
    open.pop_back();
    if (grid == nullptr) {
      sample.push_back({NodeRef{layout.graph_spec()->node_ids.GetName(index)}});
    } else {
      sample.push_back({Cell{static_cast<int32_t>(index % grid->width),
                             static_cast<int32_t>(index / grid->width)}});
    }
  }
  return sample;
}

// The candidates with a route from the hub, and one back.
absl::StatusOr<std::vector<Location>> FilterConnectedToHub(
    const Location& hub, const std::vector<Location>& candidates,
    const HostedMap& map, const std::optional<Vehicle>& vehicle) {
  v1::CostMatrixRequest request;
  request.set_map(map.name());
  if (vehicle) wire::ToProto(*vehicle, request.mutable_vehicle());
  wire::ToProto(hub, request.add_starts());
  wire::ToProto(candidates, request.mutable_goals());
  // Each searches the whole map, so they run concurrently.
  auto outward = std::async(std::launch::async, &client::Client::CostMatrix,
                            &map.server(), request);
  request.mutable_starts()->Swap(request.mutable_goals());
  REPLAN_ASSIGN_OR_RETURN(const auto back, map.server().CostMatrix(request));
  REPLAN_ASSIGN_OR_RETURN(const auto out, outward.get());
  std::vector<Location> joined;
  for (int i = 0; i < std::min(out.costs_size(), back.costs_size()); ++i) {
    if (std::isfinite(out.costs(i) + back.costs(i))) {
      joined.push_back(candidates.at(i));
    }
  }
  return joined;
}

}  // namespace

absl::StatusOr<std::vector<Location>> ChooseJobSites(
    const Map& layout, const HostedMap& map,
    const std::optional<Vehicle>& vehicle, std::mt19937_64& random) {
  const std::vector<Location> candidates = SampleOpenLocations(layout, random);
  std::vector<Location> sites;
  size_t open_hub_count = 0;
  for (size_t hub = 0;
       hub < candidates.size() && open_hub_count < kMaxHubAttempts &&
       sites.size() * 2 <= candidates.size();
       ++hub) {
    // A vehicle's radius may close most of the map's free cells.
    REPLAN_ASSIGN_OR_RETURN(
        const auto self,
        FilterConnectedToHub(candidates[hub], {candidates[hub]}, map, vehicle));
    if (self.empty()) continue;
    ++open_hub_count;
    REPLAN_ASSIGN_OR_RETURN(
        auto joined,
        FilterConnectedToHub(candidates[hub], candidates, map, vehicle));
    if (joined.size() > sites.size()) sites = std::move(joined);
  }
  if (sites.size() >= 2) return sites;
  return absl::FailedPreconditionError(
      "found no two mutually reachable locations for this vehicle");
}

}  // namespace replan::cli

#ifndef REPLAN_SERVER_MAPS_MAP_API_H_
#define REPLAN_SERVER_MAPS_MAP_API_H_

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "replan/v1/maps.pb.h"
#include "server/base/call.h"
#include "server/maps/change_paginator.h"
#include "server/maps/map_table.h"
#include "server/runtime.h"

namespace replan::server {

// Implements MapService independently of the transport. No call blocks.
class MapApi {
 public:
  // Reports, in any number of calls, the conflicts between a map's new layout
  // and the sessions in a shared store. Called on the journal's thread.
  using FindLayoutConflicts = std::function<void(
      const std::string& map,
      const std::function<void(MapObserver::Notes)>& report)>;

  MapApi(Runtime& runtime, MapTable& maps,
         FindLayoutConflicts find_layout_conflicts)
      : runtime_(runtime),
        maps_(maps),
        find_layout_conflicts_(std::move(find_layout_conflicts)),
        change_paginator_(runtime) {}

  void CreateMap(const v1::CreateMapRequest& request, const Call& call,
                 const Reply<v1::CreateMapResponse>& reply);
  void GetMap(const v1::GetMapRequest& request, const Call& call,
              const Reply<v1::GetMapResponse>& reply);
  void ListMaps(const v1::ListMapsRequest& request, const Call& call,
                const Reply<v1::ListMapsResponse>& reply);
  void DeleteMap(const v1::DeleteMapRequest& request, const Call& call,
                 const Reply<v1::DeleteMapResponse>& reply);
  void UpdateCosts(const v1::UpdateCostsRequest& request, const Call& call,
                   const Reply<v1::UpdateCostsResponse>& reply);
  // As UpdateCosts, but ABORTED unless the map's layout is `layout` at the
  // commit. A null `layout` matches any.
  void UpdateCostsOnLayout(const v1::UpdateCostsRequest& request,
                           std::shared_ptr<const Map> layout,
                           const Reply<v1::UpdateCostsResponse>& reply);
  void ListChanges(const v1::ListChangesRequest& request, const Call& call,
                   const Reply<v1::ListChangesResponse>& reply);

 private:
  void Import(const v1::CreateMapRequest& request, const Call& call,
              const Reply<v1::CreateMapResponse>& reply);
  void ReportCreation(const MapTable::CreateResult& created,
                      const Reply<v1::CreateMapResponse>& reply);
  // These need the maps to be current.
  absl::Status GetCurrentMap(const v1::GetMapRequest& request,
                             const Reply<v1::GetMapResponse>& reply);
  absl::StatusOr<v1::ListMapsResponse> ListCurrentMaps(
      const v1::ListMapsRequest& request);

  Runtime& runtime_;
  MapTable& maps_;
  const FindLayoutConflicts find_layout_conflicts_;
  ChangePaginator change_paginator_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_MAPS_MAP_API_H_

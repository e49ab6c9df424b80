#ifndef REPLAN_SERVER_VIEWER_VISUALIZED_SEARCH_H_
#define REPLAN_SERVER_VIEWER_VISUALIZED_SEARCH_H_

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "core/planner/live_map.h"
#include "server/runtime.h"
#include "server/viewer/viewer.pb.h"

namespace replan::server {

// Plans one trip for visualization, at background priority, and blocks until it
// ends. Stops at --max-search-seconds, or once `is_cancelled` returns true.
absl::StatusOr<viewer::SearchResponse> RunVisualizedSearch(
    Runtime& runtime, std::shared_ptr<LiveMap> map,
    const viewer::SearchRequest& request,
    const std::function<bool()>& is_cancelled);

}  // namespace replan::server

#endif  // REPLAN_SERVER_VIEWER_VISUALIZED_SEARCH_H_

#include "core/planner/layer_removal.h"

namespace replan {

std::vector<BlockingLayer> ListBlockingLayers(const LiveMap& map,
                                              const SessionCosts& costs) {
  ClosureSummaries summaries;
  map.SummarizeClosures(summaries);
  costs.layers().SummarizeClosures(summaries);
  std::vector<BlockingLayer> layers;
  for (const auto& [name, summary] : summaries) {
    if (summary.blocks)
      layers.push_back({name, summary.page_count, summary.opens});
  }
  return layers;
}

bool IsBlockingLayer(const LiveMap& map, const SessionCosts& costs,
                     const std::string& name) {
  return costs.layers().IsBlocking(name) || map.IsBlocking(name);
}

uint64_t GetClosureVersion(const LiveMap& map, const SessionCosts& costs) {
  return map.closure_version() + costs.layers().closure_version();
}

SessionCosts::Variant BuildCostsWithoutLayers(
    const LiveMap& map, const SessionCosts& costs,
    std::span<const std::string> names) {
  return costs.BuildVariant(*map.BuildBaseFieldWithoutLayers(names), names);
}

}  // namespace replan

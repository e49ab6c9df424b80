#ifndef REPLAN_CORE_COSTS_LAYERS_H_
#define REPLAN_CORE_COSTS_LAYERS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "core/base/page_rows.h"
#include "core/costs/change_coverage.h"
#include "core/costs/layer_effects.h"
#include "core/map/map.h"

namespace replan {

struct ClosureSummary {
  size_t page_count = 0;
  bool blocks = false;
  bool opens = false;
};
// By layer name.
using ClosureSummaries = std::map<std::string, ClosureSummary>;

class Layer;

// What the limits on layers count.
struct LayerUsage {
  size_t change_count = 0;
  size_t layer_count = 0;
  size_t page_count = 0;
};

// The layers of one map or session. A change is erased once it has no effect on
// any layout, so memory is proportional to the live state. Not thread-safe.
class Layers {
 public:
  Layers();
  Layers(Layers&&) noexcept;
  Layers& operator=(Layers&&) noexcept;
  ~Layers();

  // The checks that depend on the active changes: the result must be within the
  // limits, and a clear of a missing target must remove a dormant change.
  absl::Status CheckLimits(std::span<const Change> changes,
                           const ChangeCoverage& change_coverage) const;
  // Appends to `dirty` the elements whose costs must be recomputed.
  void Apply(std::span<const Change> changes,
             const ChangeCoverage& change_coverage, std::vector<Patch>& dirty);

  bool empty() const { return layers_.empty(); }
  // Appends every page that some layer has an effect on.
  void AddPages(std::vector<Patch>& dirty) const {
    for (const auto& [page, layer_pages] : page_index_)
      dirty.push_back(Patch::FromPage(page));
  }

  const std::map<std::string, std::unique_ptr<Layer>>& layers() const {
    return layers_;
  }
  // Null if there is none.
  const Layer* FindLayer(const std::string& name) const;
  const LayerUsage& usage() const { return usage_; }
  LayerUsage GetUsage(const std::string& name) const;
  // Increases whenever a blocked or open change gains or loses an element.
  uint64_t closure_version() const { return closure_version_; }
  // Whether that layer exists and blocks something.
  bool IsBlocking(const std::string& name) const;
  // Adds each layer that blocks or opens something to the entry for its name.
  void SummarizeClosures(ClosureSummaries& summaries) const;

  std::vector<Change> List(const Map& map) const;
  std::optional<absl::Time> GetNextExpiry() const;
  // Changes that clear the layers that have expired by `now`.
  std::vector<Change> ListExpiredChanges(absl::Time now) const;

 private:
  friend class LayerView;

  // Applies the changes to a copy of each layer that they name.
  LayerUsage SimulateUpdate(std::span<const Change> changes,
                            const ChangeCoverage& change_coverage) const;

  // None is empty between updates.
  std::map<std::string, std::unique_ptr<Layer>> layers_;
  LayerEffects::PageIndex page_index_;
  LayerUsage usage_;
  uint64_t closure_version_ = 0;
};

// What a field is composed from: the effects of some Layers, which must outlive
// it, other than those of the excluded layers.
class LayerView {
 public:
  explicit LayerView(const Layers& layers) : index_(layers.page_index_) {}
  // Appends the pages of the excluded layers to `dirty`.
  LayerView(const Layers& layers, std::span<const std::string> excluded_names,
            std::vector<Patch>& dirty);

  // Visits (part, effect) for every layer's effect on whole elements.
  template <typename Visit>
  void ForEachEffect(const Patch& patch, Visit visit) const {
    ForEachLayerPage(patch.page,
                     [&](const auto& layer_page, const auto& records) {
                       ForEachValue(layer_page.owners, patch,
                                    [&](const Patch& part, uint32_t owner) {
                                      if (owner != LayerEffects::kNoRecord)
                                        visit(part, records[owner].effect);
                                    });
                     });
  }
  // Visits (slot, interval, effect) for every effect on a part of an edge.
  template <typename Visit>
  void ForEachEdgePart(const Patch& patch, Visit visit) const {
    ForEachLayerPage(
        patch.page, [&](const auto& layer_page, const auto& records) {
          for (const auto& [slot, parts] : layer_page.parts) {
            if (!HasSlot(patch, slot)) continue;
            for (const LayerEffects::Part& part : parts) {
              visit(slot, part.interval, records[part.owner].effect);
            }
          }
        });
  }

 private:
  template <typename Visit>
  void ForEachLayerPage(uint32_t page, Visit visit) const {
    const auto found = index_.find(page);
    if (found == index_.end()) return;
    for (const LayerEffects::LayerPageRef& ref : found->second) {
      if (excluded_.empty() || !excluded_.contains(ref.effects)) {
        visit(*ref.layer_page, ref.effects->records());
      }
    }
  }

  const LayerEffects::PageIndex& index_;
  absl::flat_hash_set<const LayerEffects*> excluded_;
};

}  // namespace replan

#endif  // REPLAN_CORE_COSTS_LAYERS_H_

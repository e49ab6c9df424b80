#ifndef REPLAN_CORE_COSTS_LAYER_EFFECTS_H_
#define REPLAN_CORE_COSTS_LAYER_EFFECTS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "core/base/patch.h"
#include "core/costs/change_coverage.h"
#include "core/model/change.h"

namespace replan {

// Which effect one layer has on each element of the current layout. A record is
// freed once it owns nothing. A copy is in no PageIndex.
class LayerEffects {
 public:
  static constexpr uint32_t kNoRecord = 0;

  struct Record {
    Effect effect;
    uint64_t order = 0;
    // The elements and parts of edges that it owns; 0 if it is free.
    uint32_t live_count = 0;
    bool is_area = false;
    // Its target, if that is a rectangle.
    CellRect rect;
  };
  struct Part {
    EdgeInterval interval;
    uint32_t owner;
  };
  // The layer on one page.
  struct LayerPage {
    // Record indices.
    std::array<uint32_t, kPageSize> owners{};
    uint32_t owned_count = 0;
    // Its position in the PageIndex's list for the page.
    uint32_t index = 0;
    // By slot: the parts of an edge that areas own, disjoint and sorted. The
    // edge's owner is then not an area.
    std::map<uint32_t, std::vector<Part>> parts;
  };
  struct LayerPageRef {
    const LayerEffects* effects;
    LayerPage* layer_page;
  };
  // The LayerPages of all layers, by page.
  using PageIndex =
      absl::flat_hash_map<uint32_t, absl::InlinedVector<LayerPageRef, 1>>;
  // What a modification keeps up to date. Both are null for a copy.
  struct Outputs {
    PageIndex* page_index = nullptr;
    std::vector<Patch>* dirty = nullptr;
  };
  struct Applied {
    uint32_t record = kNoRecord;
    // Whether an area replaced an edge, step or node change.
    bool replaced_named_change = false;
  };

  Applied Apply(const Change& change, const CoverageView& coverage_view,
                uint64_t order, Outputs outputs);
  void Clear(Outputs outputs);

  const absl::node_hash_map<uint32_t, LayerPage>& layer_pages() const {
    return layer_pages_;
  }
  const std::vector<Record>& records() const { return records_; }
  size_t record_count() const { return record_count_; }
  // For the limit on pages: 16 parts of edges take about as much memory as one.
  size_t page_count() const { return layer_pages_.size() + part_count_ / 16; }
  bool blocks() const { return blocked_record_count_ > 0; }
  bool opens() const { return open_record_count_ > 0; }
  // Increases whenever a blocked or open change gains or loses an element.
  uint64_t closure_version() const { return closure_version_; }

 private:
  // These also accept kNoRecord, which represents a clear.
  uint32_t AddRecord(const Change& change, uint64_t order);
  void Acquire(uint32_t record, uint32_t count);
  void Release(uint32_t record, uint32_t count);

  // Null if there is none and `owner` needs none.
  LayerPage* GetLayerPage(uint32_t page, uint32_t owner, Outputs outputs);
  void FinishLayerPage(LayerPage& layer_page, const Patch& patch,
                       Outputs outputs);
  // These two return Applied::replaced_named_change.
  bool AssignElements(LayerPage& layer_page, const Patch& patch,
                      uint32_t owner);
  bool AssignPart(LayerPage& layer_page, const EdgePart& part, uint32_t owner);
  void AssignBorder(const Change& change, std::span<const Patch> patches,
                    uint64_t order, Outputs outputs);

  absl::node_hash_map<uint32_t, LayerPage> layer_pages_;
  std::vector<Record> records_;
  std::vector<uint32_t> free_records_;
  size_t record_count_ = 0;
  size_t part_count_ = 0;
  size_t blocked_record_count_ = 0;
  size_t open_record_count_ = 0;
  uint64_t closure_version_ = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_COSTS_LAYER_EFFECTS_H_

#include "core/costs/layer_effects.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "core/base/page_rows.h"

namespace replan {
namespace {

// Consecutive changes tend to affect the same few pages, so merge their patches
// to recompute each page once.
void AddDirty(const Patch& patch, std::vector<Patch>& dirty) {
  constexpr size_t kRecent = 6;
  const auto recent = std::span(dirty).last(std::min(dirty.size(), kRecent));
  const auto same = std::ranges::find(recent, patch.page, &Patch::page);
  if (same == recent.end()) {
    dirty.push_back(patch);
  } else {
    same->Add(patch);
  }
}

void RemoveSlots(Patch& patch, const Patch& removed) {
  for (size_t i = 0; i < patch.words.size(); ++i) {
    patch.words[i] &= ~removed.words[i];
  }
}

}  // namespace

LayerEffects::Applied LayerEffects::Apply(const Change& change,
                                          const CoverageView& coverage_view,
                                          uint64_t order, Outputs outputs) {
  const uint32_t owner = AddRecord(change, order);
  bool replaced = false;
  std::span<const EdgePart> parts = coverage_view.parts;
  for (const Patch& patch : coverage_view.patches) {
    LayerPage* layer_page = GetLayerPage(patch.page, owner, outputs);
    Patch whole = patch;
    for (; !parts.empty() && GetPageIndex(parts[0].edge) == patch.page;
         parts = parts.subspan(1)) {
      RemoveSlots(whole, Patch::FromElement(parts[0].edge));
      if (layer_page != nullptr)
        replaced |= AssignPart(*layer_page, parts[0], owner);
    }
    if (layer_page == nullptr) continue;
    replaced |= AssignElements(*layer_page, whole, owner);
    FinishLayerPage(*layer_page, patch, outputs);
  }
  if (!coverage_view.border_patches.empty()) {
    AssignBorder(change, coverage_view.border_patches, order, outputs);
  }
  Release(owner, 1);
  return {owner, replaced && std::holds_alternative<Area>(change.target)};
}

void LayerEffects::AssignBorder(const Change& change,
                                std::span<const Patch> patches, uint64_t order,
                                Outputs outputs) {
  const uint32_t owner = AddRecord(change, order);
  if (owner != kNoRecord && std::exchange(records_[owner].effect.open, false)) {
    --open_record_count_;
  }
  for (Patch patch : patches) {
    LayerPage* layer_page = GetLayerPage(patch.page, owner, outputs);
    if (layer_page == nullptr) continue;
    ForEachValue(layer_page->owners, patch,
                 [&](const Patch& part, uint32_t other) {
                   if (other != kNoRecord &&
                       records_[other].effect.kind == Effect::Kind::kBlocked) {
                     RemoveSlots(patch, part);
                   }
                 });
    AssignElements(*layer_page, patch, owner);
    FinishLayerPage(*layer_page, patch, outputs);
  }
  Release(owner, 1);
}

void LayerEffects::Clear(Outputs outputs) {
  for (auto next = layer_pages_.begin(); next != layer_pages_.end();) {
    auto& [page, layer_page] = *next++;
    const Patch patch = Patch::FromPage(page);
    AssignElements(layer_page, patch, kNoRecord);
    FinishLayerPage(layer_page, patch, outputs);
  }
}

// The record starts with a count of 1, which the caller releases.
uint32_t LayerEffects::AddRecord(const Change& change, uint64_t order) {
  if (change.effect.kind == Effect::Kind::kClear) return kNoRecord;
  if (free_records_.empty()) {
    records_.resize(std::max<size_t>(records_.size(), 1) + 1);
    free_records_.push_back(static_cast<uint32_t>(records_.size() - 1));
  }
  const uint32_t index = free_records_.back();
  free_records_.pop_back();
  const auto* rect = std::get_if<CellRect>(&change.target);
  records_[index] = {change.effect, order, 1,
                     std::holds_alternative<Area>(change.target),
                     rect != nullptr ? *rect : CellRect()};
  ++record_count_;
  if (change.effect.kind == Effect::Kind::kBlocked) ++blocked_record_count_;
  if (change.effect.open) ++open_record_count_;
  return index;
}

void LayerEffects::Acquire(uint32_t record, uint32_t count) {
  if (record != kNoRecord) records_[record].live_count += count;
}

void LayerEffects::Release(uint32_t record, uint32_t count) {
  if (record == kNoRecord) return;
  const Effect& effect = records_[record].effect;
  const bool blocked = effect.kind == Effect::Kind::kBlocked;
  if (blocked || effect.open) ++closure_version_;
  records_[record].live_count -= count;
  if (records_[record].live_count > 0) return;
  free_records_.push_back(record);
  --record_count_;
  if (blocked) --blocked_record_count_;
  if (effect.open) --open_record_count_;
}

LayerEffects::LayerPage* LayerEffects::GetLayerPage(uint32_t page,
                                                    uint32_t owner,
                                                    Outputs outputs) {
  if (owner == kNoRecord) {
    const auto found = layer_pages_.find(page);
    return found == layer_pages_.end() ? nullptr : &found->second;
  }
  const auto [entry, added] = layer_pages_.try_emplace(page);
  LayerPage& layer_page = entry->second;
  if (added && outputs.page_index != nullptr) {
    auto& refs = (*outputs.page_index)[page];
    layer_page.index = static_cast<uint32_t>(refs.size());
    refs.push_back({this, &layer_page});
  }
  return &layer_page;
}

void LayerEffects::FinishLayerPage(LayerPage& layer_page, const Patch& patch,
                                   Outputs outputs) {
  if (outputs.dirty != nullptr) AddDirty(patch, *outputs.dirty);
  if (layer_page.owned_count > 0 || !layer_page.parts.empty()) return;
  if (outputs.page_index != nullptr) {
    const auto entry = outputs.page_index->find(patch.page);
    auto& refs = entry->second;
    refs.back().layer_page->index = layer_page.index;
    refs[layer_page.index] = refs.back();
    refs.pop_back();
    if (refs.empty()) outputs.page_index->erase(entry);
  }
  layer_pages_.erase(patch.page);
}

bool LayerEffects::AssignElements(LayerPage& layer_page, const Patch& patch,
                                  uint32_t owner) {
  bool replaced = false;
  if (layer_page.owned_count > 0) {
    ForEachValue(layer_page.owners, patch,
                 [&](const Patch& part, uint32_t other) {
                   if (other == kNoRecord) return;
                   replaced |= !records_[other].is_area;
                   const uint32_t count = part.size();
                   Release(other, count);
                   layer_page.owned_count -= count;
                 });
  }
  std::erase_if(layer_page.parts, [&](const auto& entry) {
    if (!HasSlot(patch, entry.first)) return false;
    for (const Part& part : entry.second) Release(part.owner, 1);
    part_count_ -= entry.second.size();
    return true;
  });
  ForEachRow(patch, [&](uint32_t slot, uint32_t bits) {
    SetRow(&layer_page.owners[slot], bits, [owner](size_t) { return owner; });
  });
  if (owner != kNoRecord) {
    const uint32_t count = patch.size();
    Acquire(owner, count);
    layer_page.owned_count += count;
  }
  return replaced;
}

bool LayerEffects::AssignPart(LayerPage& layer_page, const EdgePart& part,
                              uint32_t owner) {
  const uint32_t slot = GetSlotIndex(part.edge);
  std::vector<Part>& parts = layer_page.parts[slot];
  const size_t old_part_count = parts.size();
  bool replaced = false;
  if (const uint32_t other = layer_page.owners[slot]; other != kNoRecord) {
    const bool blocks = owner != kNoRecord &&
                        records_[owner].effect.kind == Effect::Kind::kBlocked;
    const bool was_area = records_[other].is_area;
    replaced = !was_area && !blocks;
    if (was_area) parts.push_back({{}, other});
    if (replaced) Release(other, 1);
    if (was_area || replaced) {
      layer_page.owners[slot] = kNoRecord;
      --layer_page.owned_count;
    }
  }
  const auto [first, last] = part.interval;
  const auto begin = std::ranges::lower_bound(
      parts, first, {}, [](const Part& old) { return old.interval.last; });
  const auto end = std::ranges::upper_bound(
      parts, last, {}, [](const Part& old) { return old.interval.first; });
  absl::InlinedVector<Part, 3> added;
  if (begin != end && begin->interval.first < first) {
    added.push_back({{begin->interval.first, first - 1}, begin->owner});
  }
  if (owner != kNoRecord) added.push_back({part.interval, owner});
  if (begin != end && end[-1].interval.last > last) {
    added.push_back({{last + 1, end[-1].interval.last}, end[-1].owner});
  }
  for (const Part& kept : added) Acquire(kept.owner, 1);
  for (const Part& old : std::span(begin, end)) Release(old.owner, 1);
  parts.insert(parts.erase(begin, end), added.begin(), added.end());
  part_count_ += parts.size() - old_part_count;
  if (parts.empty()) layer_page.parts.erase(slot);
  return replaced;
}

}  // namespace replan

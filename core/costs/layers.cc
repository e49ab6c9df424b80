#include "core/costs/layers.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/costs/layer.h"
#include "core/model/limits.h"

namespace replan {
namespace {

LayerUsage GetLayerUsage(const Layer* layer) {
  if (layer == nullptr || layer->change_count() == 0) return {};
  return {layer->change_count(), 1, layer->effects().page_count()};
}

void ReplaceUsage(const LayerUsage& before, const LayerUsage& after,
                  LayerUsage& total) {
  total.change_count += after.change_count - before.change_count;
  total.layer_count += after.layer_count - before.layer_count;
  total.page_count += after.page_count - before.page_count;
}

// A count that already exceeds its limit is accepted unless it increases.
absl::Status CheckUsage(const LayerUsage& before, const LayerUsage& after) {
  struct Limit {
    size_t LayerUsage::*count;
    size_t max_count;
    const char* name;
  };
  static constexpr std::array<Limit, 3> kLimits = {
      {{&LayerUsage::change_count, limits::kActiveChanges, "changes"},
       {&LayerUsage::layer_count, limits::kLayers, "layers"},
       {&LayerUsage::page_count, limits::kLayerPages, "pages of changes"}}};
  for (const auto& [count, max_count, name] : kLimits) {
    if (after.*count > std::max(max_count, before.*count)) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the update would exceed the limit of ", max_count, " ",
                       name, " in force; clear some first"));
    }
  }
  return absl::OkStatus();
}

// Leaves one patch for each page, since composing one visits all of its layers.
void MergeDirtyPatches(std::vector<Patch>& dirty) {
  constexpr size_t kMinPatchCount = 32;
  if (dirty.size() < kMinPatchCount) return;
  std::ranges::sort(dirty, {}, &Patch::page);
  size_t count = 0;
  for (const Patch& patch : dirty) {
    if (count > 0 && dirty[count - 1].page == patch.page) {
      dirty[count - 1].Add(patch);
    } else {
      dirty[count++] = patch;
    }
  }
  dirty.resize(count);
}

}  // namespace

Layers::Layers() = default;
Layers::Layers(Layers&&) noexcept = default;
Layers& Layers::operator=(Layers&&) noexcept = default;
Layers::~Layers() = default;

const Layer* Layers::FindLayer(const std::string& name) const {
  const auto found = layers_.find(name);
  return found == layers_.end() ? nullptr : found->second.get();
}

LayerUsage Layers::GetUsage(const std::string& name) const {
  return GetLayerUsage(FindLayer(name));
}

absl::Status Layers::CheckLimits(std::span<const Change> changes,
                                 const ChangeCoverage& change_coverage) const {
  for (const auto& [index, status] : change_coverage.unresolved_clears()) {
    const Layer* layer = FindLayer(changes[index].layer);
    if (layer == nullptr ||
        !layer->HasUnresolvedTarget(changes[index].target)) {
      return AddErrorContext(status, "changes[", index, "]");
    }
  }
  LayerUsage bound = usage_;
  ReplaceUsage({},
               {changes.size(), changes.size(), change_coverage.patch_count()},
               bound);
  if (bound.layer_count > limits::kLayers) {
    absl::flat_hash_set<std::string> new_names;
    for (const Change& change : changes) {
      if (!layers_.contains(change.layer)) new_names.insert(change.layer);
    }
    bound.layer_count = usage_.layer_count + new_names.size();
  }
  // Clears are always accepted, though they can split a change.
  if (CheckUsage(usage_, bound).ok() ||
      std::ranges::all_of(changes, [](const Change& change) {
        return change.effect.kind == Effect::Kind::kClear;
      })) {
    return absl::OkStatus();
  }
  return CheckUsage(usage_, SimulateUpdate(changes, change_coverage));
}

LayerUsage Layers::SimulateUpdate(std::span<const Change> changes,
                                  const ChangeCoverage& change_coverage) const {
  // The indices of each layer's changes, from the last that clears it.
  std::map<std::string_view, std::vector<size_t>> indices_by_layer;
  const auto clears_layer = [&](size_t index) {
    return std::holds_alternative<std::monostate>(changes[index].target);
  };
  for (size_t i = 0; i < changes.size(); ++i) {
    std::vector<size_t>& indices = indices_by_layer[changes[i].layer];
    if (clears_layer(i)) indices.clear();
    indices.push_back(i);
  }
  LayerUsage usage = usage_;
  for (const auto& [name, indices] : indices_by_layer) {
    const Layer* layer = FindLayer(changes[indices[0]].layer);
    Layer copy =
        layer == nullptr || clears_layer(indices[0]) ? Layer() : *layer;
    for (const size_t i : indices) {
      copy.Apply(change_coverage.map(), changes[i], change_coverage[i], {});
    }
    copy.FinishUpdate();
    ReplaceUsage(GetLayerUsage(layer), GetLayerUsage(&copy), usage);
  }
  return usage;
}

void Layers::Apply(std::span<const Change> changes,
                   const ChangeCoverage& change_coverage,
                   std::vector<Patch>& dirty) {
  // Each run of changes to one layer takes one look-up.
  for (size_t i = 0; i < changes.size();) {
    const auto entry = layers_.try_emplace(changes[i].layer).first;
    if (entry->second == nullptr) entry->second = std::make_unique<Layer>();
    Layer& layer = *entry->second;
    const LayerUsage old_usage = GetLayerUsage(&layer);
    const uint64_t old_version = layer.effects().closure_version();
    for (; i < changes.size() && changes[i].layer == entry->first; ++i) {
      layer.Apply(change_coverage.map(), changes[i], change_coverage[i],
                  {&page_index_, &dirty});
    }
    layer.FinishUpdate();
    closure_version_ += layer.effects().closure_version() - old_version;
    ReplaceUsage(old_usage, GetLayerUsage(&layer), usage_);
    if (layer.change_count() == 0) layers_.erase(entry);
  }
  if (changes.size() > 1) MergeDirtyPatches(dirty);
}

bool Layers::IsBlocking(const std::string& name) const {
  const Layer* layer = FindLayer(name);
  return layer != nullptr && layer->effects().blocks();
}

void Layers::SummarizeClosures(ClosureSummaries& summaries) const {
  for (const auto& [name, layer] : layers_) {
    const LayerEffects& effects = layer->effects();
    if (!effects.blocks() && !effects.opens()) continue;
    ClosureSummary& summary = summaries[name];
    summary.page_count += effects.layer_pages().size();
    summary.blocks |= effects.blocks();
    summary.opens |= effects.opens();
  }
}

std::vector<Change> Layers::List(const Map& map) const {
  std::vector<Change> changes;
  changes.reserve(usage_.change_count);
  for (const auto& [name, layer] : layers_) {
    layer->ForEachChange(map, name, {},
                         [&](Layer::Position /*position*/, Change change) {
                           changes.push_back(std::move(change));
                           return true;
                         });
  }
  return changes;
}

std::optional<absl::Time> Layers::GetNextExpiry() const {
  std::optional<absl::Time> next;
  for (const auto& [name, layer] : layers_) {
    const std::optional<absl::Time>& expiry = layer->expires_at();
    if (expiry && (!next || *expiry < *next)) next = expiry;
  }
  return next;
}

std::vector<Change> Layers::ListExpiredChanges(absl::Time now) const {
  std::vector<Change> changes;
  for (const auto& [name, layer] : layers_) {
    const std::optional<absl::Time>& expiry = layer->expires_at();
    if (expiry && *expiry <= now) {
      changes.push_back({.layer = name, .effect = Effect::Clear()});
    }
  }
  return changes;
}

LayerView::LayerView(const Layers& layers,
                     std::span<const std::string> excluded_names,
                     std::vector<Patch>& dirty)
    : LayerView(layers) {
  for (const std::string& name : excluded_names) {
    const Layer* layer = layers.FindLayer(name);
    if (layer == nullptr) continue;
    excluded_.insert(&layer->effects());
    for (const auto& [page, layer_page] : layer->effects().layer_pages()) {
      dirty.push_back(Patch::FromPage(page));
    }
  }
  MergeDirtyPatches(dirty);
}

}  // namespace replan

// How layers combine into the costs of a graph.

#include <algorithm>
#include <utility>

#include "core/costs/graph_field.h"

namespace replan {

const GraphField::PageDetails& GraphField::GetDetails(uint32_t page) const {
  static const auto* const kNoDetails = new PageDetails();
  return details_[page] != nullptr ? *details_[page] : *kNoDetails;
}

std::span<const GraphField::PartOverride> GraphField::GetParts(
    uint32_t edge) const {
  const auto parts =
      std::ranges::equal_range(GetDetails(GetPageIndex(edge)).parts,
                               GetSlotIndex(edge), {}, &PartOverride::slot);
  return {parts.begin(), parts.end()};
}

double GraphField::GetPartCost(uint32_t edge, double from_fraction,
                               double to_fraction) const {
  const std::span<const PartOverride> parts = GetParts(edge);
  const auto driven = EdgeInterval::FromFractions(from_fraction, to_fraction);
  double given = parts.empty() ? overrides_[edge] : kNoOverride;
  for (const PartOverride& part : parts) {
    if (part.interval.Overlaps(driven)) given = std::max(given, part.cost);
  }
  const double cost = GetCostWithOverride(edge, given);
  return cost < kClosed ? cost * (to_fraction - from_fraction) : kClosed;
}

bool GraphField::IsStationOpen(uint32_t station) const {
  const uint32_t element = graph_->GetStationElement(station);
  return overrides_[element] != kClosed &&
         (!graph_->spec().station_locked[station] || IsOpened(element));
}

void GraphField::Compose(const LayerView& layers, std::span<const Patch> dirty,
                         const Field* underlying, Delta& delta) {
  for (const Patch& patch : dirty) {
    ComposePage(layers, patch, static_cast<const GraphField*>(underlying),
                delta);
  }
}

void GraphField::ComposePage(const LayerView& layers, const Patch& patch,
                             const GraphField* underlying, Delta& delta) {
  const auto get_override = [&](uint32_t slot, const Effect& effect) {
    const std::vector<GraphSpec::Edge>& edges = graph_->spec().edges;
    const uint32_t element = patch.GetElement(slot);
    return GetOverride(effect, element < edges.size() ? edges[element].cost : 0,
                       graph_->max_edge_cost());
  };
  const PageDetails& old_details = GetDetails(patch.page);
  PageDetails details{old_details.opened};
  std::vector<PartOverride>& parts = details.parts;
  // Overrides from changes that cover a whole edge. Only the patch's slots are
  // used.
  PagedArray<double>::Page given;
  patch.ForEachSlot([&](uint32_t slot) {
    const uint32_t element = patch.GetElement(slot);
    given[slot] = kNoOverride;
    details.opened[slot] =
        underlying != nullptr && underlying->IsOpened(element);
    if (underlying == nullptr) return;
    const std::span<const PartOverride> shared = underlying->GetParts(element);
    if (shared.empty()) given[slot] = underlying->overrides_[element];
    parts.insert(parts.end(), shared.begin(), shared.end());
  });
  layers.ForEachEffect(patch, [&](const Patch& covered, const Effect& effect) {
    covered.ForEachSlot([&](uint32_t slot) {
      given[slot] = std::max(given[slot], get_override(slot, effect));
      if (effect.open) details.opened[slot] = true;
    });
  });
  Patch partly_covered{patch.page};
  layers.ForEachEdgePart(
      patch, [&](uint32_t slot, EdgeInterval interval, const Effect& effect) {
        parts.push_back({slot, interval, get_override(slot, effect)});
        if (effect.open) details.opened[slot] = true;
      });
  for (const PartOverride& part : parts) partly_covered.Add(part.slot);
  partly_covered.ForEachSlot([&](uint32_t slot) {
    if (given[slot] != kNoOverride) parts.push_back({slot, {}, given[slot]});
  });
  for (const PartOverride& part : parts) {
    given[part.slot] = std::max(given[part.slot], part.cost);
  }
  for (const PartOverride& part : old_details.parts) {
    if (!HasSlot(patch, part.slot)) parts.push_back(part);
  }
  std::sort(parts.begin(), parts.end());

  // Written even if it is equal, since AppendChangedPages looks only at
  // `overrides_`.
  auto& page = overrides_.MutablePage(patch.page);
  bool changed = details != old_details;
  if (changed) {
    details_.Mutable(patch.page) =
        details == PageDetails()
            ? nullptr
            : std::make_shared<const PageDetails>(std::move(details));
  }
  patch.ForEachSlot([&](uint32_t slot) {
    changed |= std::exchange(page[slot], given[slot]) != given[slot];
  });
  const size_t delta_count = delta.size();
  Recompute(patch, delta);
  if (changed && delta.size() == delta_count) AddOverrideDelta(patch, delta);
}

void GraphField::AddOverrideDelta(const Patch& patch, Delta& delta) const {
  // A PageDelta must refer to a page of edges.
  const bool has_edges = patch.GetElement(0) < graph_->spec().edges.size();
  delta.push_back({Patch{has_edges ? patch.page : 0}});
}

void GraphField::AppendChangedPages(const Field& older,
                                    std::vector<Patch>& dirty) const {
  overrides_.ForEachUnsharedPage(AsGraph(older).overrides_, [&](uint32_t page) {
    dirty.push_back(Patch::FromPage(page));
  });
}

void GraphField::ApplyBaseDelta(const Field& base_field,
                                const Delta& base_delta, Delta& delta) {
  const GraphField& source = AsGraph(base_field);
  const PagedArray<double> old_overrides =
      std::exchange(overrides_, source.overrides_);
  details_ = source.details_;
  for (const PageDelta& page_delta : base_delta) {
    // This kind's cost can change even if the rounded base cost does not.
    Patch changed = page_delta.patch;
    const auto& before = old_overrides.page(changed.page);
    const auto& now = overrides_.page(changed.page);
    for (uint32_t slot = 0; slot < kPageSize; ++slot) {
      if (before[slot] != now[slot]) changed.Add(slot);
    }
    const size_t delta_count = delta.size();
    Recompute(changed, delta);
    if (delta.size() == delta_count) AddOverrideDelta(changed, delta);
  }
}

void GraphField::Diff(const Field& older, Delta& delta) const {
  const GraphField& other = AsGraph(older);
  costs_.Diff(other.costs_, delta);
  const auto add_page = [&](uint32_t page) {
    const Patch patch{page};
    if (patch.GetElement(0) >= graph_->spec().edges.size() ||
        costs_.page(page) == other.costs_.page(page)) {
      AddOverrideDelta(patch, delta);
    }
  };
  overrides_.ForEachUnsharedPage(other.overrides_, [&](uint32_t page) {
    if (overrides_.page(page) != other.overrides_.page(page)) add_page(page);
  });
  details_.ForEachUnsharedPage(other.details_, [&](uint32_t group) {
    Patch::FromPage(group).ForEachSlot([&](uint32_t slot) {
      const uint32_t page = group * kPageSize + slot;
      if (details_[page] != other.details_[page]) add_page(page);
    });
  });
}

}  // namespace replan

// How layers combine into the costs of a grid.

#include <algorithm>
#include <cmath>

#include "core/costs/grid_field.h"

namespace replan {

const CowPtr<GridField::Page>& GridField::GetEmptyOverrides() {
  static const auto* const kEmpty = new CowPtr<Page>(Page{});
  return *kEmpty;
}

void GridField::Compose(const LayerView& layers, std::span<const Patch> dirty,
                        const Field* underlying, Delta& delta) {
  const auto* shared = static_cast<const GridField*>(underlying);
  for (const Patch& patch : dirty) {
    if (patch.page < kStepPages) {
      ComposeCells(layers, patch, shared, delta);
    } else {
      ComposeSteps(layers, patch, shared, delta);
    }
  }
}

void GridField::ComposeCells(const LayerView& layers, const Patch& patch,
                             const GridField* underlying, Delta& delta) {
  const Page& own = grid_->weights().page(patch.page);
  const Page& shared = underlying != nullptr
                           ? underlying->covered_.page(patch.page)
                           : *GetEmptyOverrides();
  bool has_overrides = &shared != &*GetEmptyOverrides();
  // Overrides, and then weights. Only the patch's rows are used.
  Page page;
  ForEachRow(patch, [&](uint32_t slot, uint32_t /*bits*/) {
    std::copy_n(&shared[slot], kRowSize, &page[slot]);
  });
  layers.ForEachEffect(patch, [&](const Patch& part, const Effect& effect) {
    has_overrides = true;
    const double value = std::min(effect.value, grid_->max_cell_cost());
    const Weight opens = effect.open ? kOpensBit : 0;
    if (effect.kind != Effect::Kind::kFactor) {
      const Weight given = effect.kind == Effect::Kind::kCost
                               ? RoundToWeight(value * kUnitWeight) | opens
                               : kWall;
      return ForEachRow(part, [&](uint32_t slot, uint32_t bits) {
        Weight* row = &page[slot];
        SetRow(row, bits, [&](size_t i) { return MaxWeight(row[i], given); });
      });
    }
    // Keeps the product in range, also for the row's other cells.
    const auto max_base = static_cast<int32_t>(
        std::ceil(grid_->max_cell_cost() * kUnitWeight / std::max(value, 1.0)));
    ForEachRow(part, [&](uint32_t slot, uint32_t bits) {
      Weight* row = &page[slot];
      SetRow(row, bits, [&, from = &own[slot]](size_t i) {
        const auto base = static_cast<int32_t>(GetBaseWeight(from[i]));
        return MaxWeight(
            row[i], RoundToWeight(value * std::min(base, max_base)) | opens);
      });
    });
  });
  if (underlying == nullptr) {
    Page& covered = covered_.MutablePage(patch.page);
    ForEachRow(patch, [&](uint32_t slot, uint32_t bits) {
      SetRow(&covered[slot], bits,
             [from = &page[slot]](size_t i) { return from[i]; });
    });
    if (covered == *GetEmptyOverrides())
      covered_.SetPage(patch.page, GetEmptyOverrides());
  }
  if (!has_overrides) return Write(patch, own, delta);
  ForEachRow(patch, [&](uint32_t slot, uint32_t bits) {
    Weight* row = &page[slot];
    SetRow(row, bits, [row, from = &own[slot]](size_t i) {
      return ApplyOverride(from[i], row[i]);
    });
  });
  Write(patch, page, delta);
}

void GridField::ComposeSteps(const LayerView& layers, const Patch& patch,
                             const GridField* underlying, Delta& delta) {
  Steps::Page page;
  patch.ForEachSlot([&](uint32_t slot) {
    page[slot] =
        underlying == nullptr
            ? kNoOverride
            : underlying->GetStepOverride(GetSlotStepIndex(patch, slot));
  });
  const double max_cost = grid_->max_cell_cost() * grid_->resolution();
  layers.ForEachEffect(patch, [&](const Patch& part, const Effect& effect) {
    part.ForEachSlot([&](uint32_t slot) {
      const uint32_t step = GetSlotStepIndex(patch, slot);
      const double own =
          grid_->GetMapStepCost(step / kHeadings, step % kHeadings);
      page[slot] = std::max(page[slot], GetOverride(effect, own, max_cost));
    });
  });
  patch.ForEachSlot([&](uint32_t slot) {
    WriteStep(GetSlotStepIndex(patch, slot), page[slot], delta);
  });
}

void GridField::AppendChangedPages(const Field& older,
                                   std::vector<Patch>& dirty) const {
  covered_.ForEachUnsharedPage(AsGrid(older).covered_, [&](uint32_t page) {
    dirty.push_back(Patch::FromPage(page));
  });
  ForEachDifferingStep(AsGrid(older), [&](uint32_t step) {
    dirty.push_back(Patch::FromElement(step));
    dirty.back().page += kStepPages;
  });
}

}  // namespace replan

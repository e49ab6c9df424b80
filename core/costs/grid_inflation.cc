// Derives a vehicle kind's costs from a grid's base field.

#include "absl/container/btree_map.h"
#include "core/costs/grid_field.h"

namespace replan {
namespace {

// The side length, in cells, of the squares that inflation processes.
constexpr int kInflationBlock = 128;

}  // namespace

std::unique_ptr<Field> GridField::BuildForVehicleKind(
    const VehicleKind& kind) const {
  auto field = std::make_unique<GridField>(*this);
  field->inflation_ = std::make_shared<Inflation>(kind);
  // A diagonal past a closed cell comes nearer to an obstacle than its ends do.
  if (field->inflation_->has_radius() &&
      moves_ == Moves::kEightCuttingCorners) {
    field->moves_ = Moves::kEight;
  }
  Delta full_delta;
  shape_.ForEachPatch(shape_.bounds(), [&](const Patch& patch) {
    full_delta.push_back({patch});
  });
  Delta unused;
  field->ApplyBaseDelta(*this, full_delta, unused);
  field->graded_ = field->DetectGradedCosts();
  return field;
}

void GridField::ApplyBaseDelta(const Field& base_field, const Delta& base_delta,
                               Delta& delta) {
  // The dirty box of each block, so that overlaps are computed only once.
  absl::btree_map<std::pair<int, int>, Box> blocks;
  const auto block_end = [](int at) {
    return ((at + 1) | (kInflationBlock - 1)) - 1;
  };
  for (const PageDelta& page_delta : base_delta) {
    if (page_delta.step) continue;
    const Box box = shape_.GetBoundingBox(page_delta.patch)
                        .Dilate(inflation_->reach())
                        .Intersect(shape_.bounds());
    for (int y = box.y0; y <= box.y1; y = block_end(y) + 1) {
      for (int x = box.x0; x <= box.x1; x = block_end(x) + 1) {
        const Box part = box.Intersect({x, y, block_end(x), block_end(y)});
        Box& dirty = blocks.try_emplace({block_end(y), block_end(x)}, part)
                         .first->second;
        dirty = dirty.Union(part);
      }
    }
  }
  for (const auto& [block, box] : blocks)
    Inflate(AsGrid(base_field), box, delta);
  if (std::ranges::none_of(base_delta, &PageDelta::step)) return;
  ForEachDifferingStep(AsGrid(base_field), [&](uint32_t step) {
    WriteStep(step, AsGrid(base_field).GetStepOverride(step), delta);
  });
  steps_ = AsGrid(base_field).steps_;
}

void GridField::Inflate(const GridField& base_field, const Box& box,
                        Delta& delta) {
  inflation_->ForEachPage(
      shape_, base_field.weights_, box,
      [&](const Patch& patch, const Page& page) { Write(patch, page, delta); });
}

bool GridField::OpenEscape(const GridField& base_field, NodeId start,
                           Delta& delta) {
  if (inflation_ == nullptr) return false;
  const std::vector<NodeId> cells =
      inflation_->FindEscapeCells(shape_, base_field.weights_, start);
  for (const NodeId cell : cells) {
    Page page{};
    page[GetSlotIndex(cell)] =
        inflation_->GetEscapeWeight(base_field.weight(cell));
    Write(Patch::FromElement(cell), page, delta);
  }
  return !cells.empty();
}

}  // namespace replan

#include "core/costs/layer.h"

#include <algorithm>
#include <bit>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "core/base/page_rows.h"
#include "core/map/grid.h"

namespace replan {
namespace {

// Merges runs of cells, each one row high: along rows, then across rows with
// equal x and width.
std::vector<CellRect> JoinRuns(std::vector<CellRect> runs) {
  std::ranges::sort(
      runs, {}, [](const CellRect& run) { return std::pair(run.y, run.x); });
  std::vector<CellRect> rects;
  // The index of the last rectangle with each x and width.
  absl::flat_hash_map<std::pair<int32_t, uint32_t>, size_t> last_rects;
  for (size_t i = 0; i < runs.size();) {
    CellRect run = runs[i++];
    while (i < runs.size() && runs[i].y == run.y && runs[i].x == GetEndX(run)) {
      run.width += runs[i++].width;
    }
    const auto [last, added] = last_rects.try_emplace({run.x, run.width}, 0);
    if (!added && GetEndY(rects[last->second]) == run.y) {
      ++rects[last->second].height;
    } else {
      last->second = rects.size();
      rects.push_back(run);
    }
  }
  return rects;
}

}  // namespace

void Layer::Apply(const Map& map, const Change& change,
                  const CoverageView& coverage_view,
                  LayerEffects::Outputs outputs) {
  pieces_record_ = LayerEffects::kNoRecord;
  if (std::holds_alternative<std::monostate>(change.target)) {
    return Clear(outputs);
  }
  const auto* rect = std::get_if<CellRect>(&change.target);
  if (!log_ && (rect == nullptr || !IsWithinGrid(*rect, map.grid_spec()))) {
    StartLog(map);
  }
  const uint32_t record =
      effects_.Apply(change, coverage_view, ++last_order_, outputs).record;
  if (log_) {
    AppendToLog(map, change, coverage_view);
  } else if (record != LayerEffects::kNoRecord) {
    constexpr size_t kMinFreedCount = 64;
    if (ordered_records_.size() > 2 * change_count() + kMinFreedCount) {
      std::erase_if(ordered_records_,
                    [&](const auto& entry) { return !IsLive(entry); });
    }
    ordered_records_.emplace_back(last_order_, record);
  }
  if (change.expires_at) expires_at_ = change.expires_at;
  if (change_count() == 0) Clear(outputs);
}

void Layer::Clear(LayerEffects::Outputs outputs) {
  effects_.Clear(outputs);
  expires_at_.reset();
  log_.reset();
  compaction_size_ = kMinCompactionSize;
  ordered_records_.clear();
}

void Layer::StartLog(const Map& map) {
  ChangeLog log(map);
  ForEachChange(map, "", {}, [&](Position /*position*/, Change change) {
    log.Append({std::move(change.target), change.effect});
    return true;
  });
  log_ = std::move(log);
  ordered_records_ = {};
  pieces_ = {};
}

void Layer::AppendToLog(const Map& map, const Change& change,
                        const CoverageView& coverage_view) {
  const auto* step = std::get_if<Step>(&change.target);
  log_->Append({step != nullptr && !coverage_view.dormant
                    ? map.ResolveStep(*step)
                    : change.target,
                change.effect, coverage_view.dormant});
  if (change_count() < compaction_size_) return;
  log_->EraseObsoleteAreas();
  compaction_size_ = std::max(kMinCompactionSize, 2 * change_count());
}

bool Layer::IsLive(const std::pair<uint64_t, uint32_t>& ordered_record) const {
  const LayerEffects::Record& record =
      effects_.records()[ordered_record.second];
  return record.live_count > 0 && record.order == ordered_record.first;
}

const std::vector<CellRect>& Layer::GetPieces(const Map& map,
                                              uint32_t record) const {
  if (std::exchange(pieces_record_, record) == record) return pieces_;
  const CellRect& rect = effects_.records()[record].rect;
  const Box box{rect.x, rect.y, static_cast<int>(GetEndX(rect) - 1),
                static_cast<int>(GetEndY(rect) - 1)};
  if (std::cmp_equal(effects_.records()[record].live_count,
                     box.width() * box.height())) {
    pieces_.assign(1, rect);
    return pieces_;
  }
  const GridShape& shape = static_cast<const Grid&>(map).shape();
  std::vector<CellRect> runs;
  shape.ForEachPatch(box, [&](const Patch& patch) {
    const auto layer_page = effects_.layer_pages().find(patch.page);
    if (layer_page == effects_.layer_pages().end()) return;
    ForEachRow(patch, [&](uint32_t slot, uint32_t /*bits*/) {
      const uint32_t* owners = &layer_page->second.owners[slot];
      uint32_t owned =
          ComputeRowBits([&](size_t i) { return owners[i] == record; });
      while (owned != 0) {
        const auto first = static_cast<uint32_t>(std::countr_zero(owned));
        const auto width =
            static_cast<uint32_t>(std::countr_one(owned >> first));
        const Cell cell = shape.GetCell(patch.GetElement(slot + first));
        runs.push_back({cell.x, cell.y, width, 1});
        owned &= ~0U << (first + width);
      }
    });
  });
  pieces_ = JoinRuns(std::move(runs));
  return pieces_;
}

void Layer::ForEachChange(
    const Map& map, const std::string& name, Position start,
    absl::FunctionRef<bool(Position, Change)> visit) const {
  if (log_) {
    const auto& entries = log_->entries();
    for (auto next = entries.lower_bound(start); next != entries.end();
         ++next) {
      const auto& [position, entry] = *next;
      if (!visit(position, {name, entry.target, entry.effect, expires_at_,
                            entry.dormant})) {
        return;
      }
    }
    return;
  }
  for (auto next = std::ranges::lower_bound(ordered_records_,
                                            std::pair(start.first, 0U));
       next != ordered_records_.end(); ++next) {
    if (!IsLive(*next)) continue;
    const auto [order, record] = *next;
    const Effect& effect = effects_.records()[record].effect;
    const std::vector<CellRect>& pieces = GetPieces(map, record);
    for (size_t i = order == start.first ? start.second : 0; i < pieces.size();
         ++i) {
      if (!visit({order, i}, {name, pieces[i], effect, expires_at_})) return;
    }
  }
}

}  // namespace replan

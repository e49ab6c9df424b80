#include <variant>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/map/grid_frame.h"
#include "core/planner/live_map.h"

namespace replan {
namespace {

// Adds a note unless the change applies as stated. `coverage` is scratch space.
void NoteUnresolvedChange(const Map& map, const Change& change,
                          Coverage& coverage, std::vector<std::string>& notes) {
  if (std::holds_alternative<std::monostate>(change.target)) return;
  const auto add_note = [&](const auto&... parts) {
    if (change.effect.kind == Effect::Kind::kClear) return;
    notes.push_back(
        absl::StrCat("layer ", QuoteText(change.layer), ": ", parts...));
  };
  coverage.Clear();
  const absl::Status status = map.AddCoverage(change, true, coverage);
  if (!status.ok()) {
    add_note("a change is dormant: ", status.message());
    return;
  }
  if (coverage.patches.empty() && coverage.border_patches.empty()) {
    add_note("a change touches no edge");
    return;
  }
  const auto* rect = std::get_if<CellRect>(&change.target);
  if (rect != nullptr && !IsWithinGrid(*rect, map.grid_spec())) {
    const CellRect clipped = *ClipRect(*rect, map.grid_spec());
    add_note("only ", clipped.width, " x ", clipped.height,
             " cells of the rectangle at (", rect->x, ", ", rect->y,
             ") are on the map");
  } else if (change.effect.kind != Effect::Kind::kBlocked) {
    const absl::Status in_range = map.AddCoverage(change, false, coverage);
    if (!in_range.ok()) add_note("a cost is clamped: ", in_range.message());
  }
}

}  // namespace

void NoteUnresolvedChanges(const Map& map, std::span<const Change> changes,
                           std::vector<std::string>& notes) {
  Coverage coverage;
  for (const Change& change : changes) {
    NoteUnresolvedChange(map, change, coverage, notes);
  }
}

}  // namespace replan

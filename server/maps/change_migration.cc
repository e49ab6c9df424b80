#include "server/maps/change_migration.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/map/grid_frame.h"
#include "core/planner/reframe.h"
#include "proto/wire.h"

namespace replan::server {
namespace {

bool IsClosure(const Change& change) {
  return change.effect.kind == Effect::Kind::kBlocked;
}

// Equal for changes with the same layer, target and effect.
std::string MakeChangeKey(const Change& change) {
  v1::Change message;
  wire::ToProto({change.layer, change.target, change.effect}, absl::UnixEpoch(),
                &message);
  return message.SerializeAsString();
}

// Appends one layer's imported changes and those that clients have `added`, in
// an order in which neither lifts a closure of the other.
void MergeImportedLayer(const std::vector<Change>& imported,
                        const std::vector<Change>& added,
                        std::vector<Change>& merged) {
  // Closures go last if they can: a later change that contains one erases it.
  const auto final_closures =
      std::find_if_not(added.rbegin(), added.rend(), IsClosure).base();
  std::ranges::remove_copy_if(imported, std::back_inserter(merged), IsClosure);
  merged.insert(merged.end(), added.begin(), final_closures);
  std::ranges::copy_if(imported, std::back_inserter(merged), IsClosure);
  merged.insert(merged.end(), final_closures, added.end());
}

}  // namespace

std::vector<Change> MigrateChanges(const LiveMap& old,
                                   const ImportedChanges& old_imported,
                                   const ImportedMap& built,
                                   std::vector<std::string>& notes) {
  struct ImportedLayer {
    std::vector<Change> imported;
    std::vector<Change> added;
  };
  std::map<std::string, ImportedLayer> imported_layers;
  for (const Change& change : built.changes) {
    imported_layers[change.layer].imported.push_back(change);
  }
  absl::flat_hash_set<std::string> replaced_keys;
  for (const Change& change : old_imported) {
    replaced_keys.insert(MakeChangeKey(change));
  }
  std::vector<Change> kept = old.ListChanges().changes;
  std::erase_if(kept, [&](const Change& change) {
    return imported_layers.contains(change.layer) &&
           replaced_keys.contains(MakeChangeKey(change));
  });
  const std::optional<GridFrame> old_frame = GetGridFrame(*old.map());
  const std::optional<GridFrame> next_frame = GetGridFrame(*built.map);
  if (old_frame && next_frame && old_frame != next_frame) {
    notes.emplace_back(
        "the grid's origin, resolution or yaw has changed: changes keep their "
        "position in metres, but positions, goals and via points given as "
        "cells now refer to other locations");
    kept = ReframeChanges(*old_frame, *next_frame, std::move(kept), notes);
  }
  NoteUnresolvedChanges(*built.map, kept, notes);

  std::vector<Change> merged;
  merged.reserve(kept.size() + built.changes.size());
  for (Change& change : kept) {
    const auto layer = imported_layers.find(change.layer);
    if (layer == imported_layers.end()) {
      merged.push_back(std::move(change));
    } else {
      // The layer's expiry would also remove the new layout's imported changes.
      change.expires_at.reset();
      layer->second.added.push_back(std::move(change));
    }
  }
  for (const auto& [name, layer] : imported_layers) {
    MergeImportedLayer(layer.imported, layer.added, merged);
    if (layer.added.empty()) continue;
    notes.push_back(absl::StrCat(
        "layer ", QuoteText(name), ": ", layer.added.size(),
        " change(s) that did not come with the previous layout were kept, "
        "without a ttl; they lift no closure of the new layout"));
  }
  return merged;
}

}  // namespace replan::server

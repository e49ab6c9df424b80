// The operations that change the map: shared changes, expiry and replaces.

#include <algorithm>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/server/history_driver.h"

namespace replan::server_test::history {

void HistoryDriver::SetRevision(uint64_t revision) {
  RequireThat(revision > revision_, "the revision went from ", revision_,
              " to ", revision);
  revision_ = revision;
  for (auto& [name, session] : sessions_) session.checker.reset();
}

void HistoryDriver::UpdateCosts(const Changes& changes, Validity validity) {
  v1::UpdateCostsRequest request;
  *request.mutable_changes() = changes;
  const int replica = DrawReplica();
  log_.push_back({"", absl::StrCat("UpdateCosts@", replica, " ",
                                   request.ShortDebugString())});
  request.set_map(kMapName);
  const auto response = cluster_.api(replica).UpdateCosts(request);
  if (!CheckStatus(validity, response.status())) {
    log_.back().text += " (refused)";
    return CountEvent("refused map update");
  }
  AppendChanges(changes, layout(), /*is_private=*/false, shared_changes_);
  SetRevision(response->revision());
  RequireThat(response->matched_counts_size() == changes.size(),
              "matched_counts has ", response->matched_counts_size(), " items");
  for (int i = 0; i < changes.size(); ++i) {
    if (changes[i].target_case() == v1::Change::TARGET_NOT_SET) continue;
    const int expected = MatchTarget(layout(), changes[i]).count;
    RequireThat(std::cmp_equal(response->matched_counts(i), expected),
                "matched_counts[", i, "] is ", response->matched_counts(i),
                ", expected ", expected);
    if (expected == 0) CountEvent("change that matches nothing");
  }
  CountChanges(changes, /*is_private=*/false);
}

v1::ListChangesResponse HistoryDriver::ListChanges(int replica) {
  v1::ListChangesRequest request;
  request.set_map(kMapName);
  const auto response = cluster_.api(replica).ListChanges(request);
  CheckStatus(Validity::kValid, response.status());
  RequireThat(response->revision() >= revision_, "the listing has revision ",
              response->revision(), ", expected ", revision_);
  return *response;
}

void HistoryDriver::RunSharedChanges() {
  const Changes changes =
      generator_.GenerateChanges(/*is_private=*/false, DrawRoute());
  UpdateCosts(changes, ValidateChanges(layout(), shared_changes_, changes));
}

void HistoryDriver::RunRefusedMapUpdate() {
  Changes changes =
      generator_.GenerateChanges(/*is_private=*/false, DrawRoute());
  if (random_.DrawChance(60)) {
    *changes.Add() = generator_.GenerateInvalidChange();
    UpdateCosts(changes, Validity::kInvalid);
  } else {
    Layout request = random_.DrawItem(layouts_);
    request.set_replace(true);
    request.set_if_revision(revision_ - 1);
    log_.push_back({"", "replace with a stale if_revision (refused)"});
    const auto response = cluster_.api(DrawReplica()).CreateMap(request);
    RequireThat(absl::IsAborted(response.status()), "a stale if_revision gave ",
                response.status().ToString());
    CountEvent("refused replace");
  }
  CheckListings();
}

void HistoryDriver::RunDormantClear() {
  const v1::ListChangesResponse listing = ListChanges(DrawReplica());
  const auto dormant =
      std::ranges::find_if(listing.changes(), [](const v1::Change& change) {
        return change.dormant() && !change.clear();
      });
  if (dormant == listing.changes().end()) return RunSharedChanges();
  Changes changes;
  v1::Change& change = *changes.Add() = *dormant;
  change.clear_open();
  change.clear_ttl();
  change.set_clear(true);
  UpdateCosts(changes, Validity::kValid);
  CountEvent("clear of a dormant change");
}

void HistoryDriver::RunSharedExpiry() {
  const std::string layer = random_.DrawValue({"a", "b", "sensor"});
  v1::UpdateCostsRequest request;
  request.set_map(kMapName);
  v1::Change& change = *request.add_changes() =
      generator_.GenerateClosure(layer, DrawRoute());
  change.mutable_ttl()->set_nanos(std::chrono::nanoseconds(kShortTtl).count());
  log_.push_back(
      {"", "UpdateCosts, which expires: " + change.ShortDebugString()});
  CheckStatus(Validity::kValid,
              cluster_.api(DrawReplica()).UpdateCosts(request).status());
  if (random_.DrawChance(25)) RestartRandomReplica();

  // No event is read until the model has the state after the expiry.
  std::this_thread::sleep_for(kShortTtl);
  v1::ListChangesResponse listing;
  RequireThat(WaitUntil([&] {
                listing = ListChanges(DrawReplica());
                return std::ranges::count(listing.changes(), layer,
                                          &v1::Change::layer) == 0;
              }),
              "layer '", layer, "' did not expire");
  shared_changes_.push_back({MakeLayerClear(layer), {}, /*is_private=*/false});
  SetRevision(listing.revision());
  CountEvent("shared expiry");
}

// The result is the same whether or not the layer expires between the two
// updates. If the short ttl stays in force, a later operation finds the layer
// missing.
void HistoryDriver::RunRenewal() {
  const std::string name = DrawSessionName();
  const bool is_private = random_.DrawChance(50) && sessions_.contains(name) &&
                          GetChecker(name).FitsLayout();
  const v1::Change closure =
      generator_.GenerateClosure(is_private ? "q" : "c", DrawRoute());
  Changes first;
  *first.Add() = MakeLayerClear(closure.layer());
  (*first.Add() = closure)
      .mutable_ttl()
      ->set_nanos(std::chrono::nanoseconds(kShortTtl).count());
  Changes second;
  if (random_.DrawChance(30)) {
    *second.Add() = MakeLayerClear(closure.layer());
    *second.Add() = closure;
  } else {
    (*second.Add() = closure).mutable_ttl()->set_seconds(kLongTtlSeconds);
  }
  for (const Changes& changes : {first, second}) {
    if (is_private) {
      v1::SessionUpdate update;
      update.set_session(name);
      *update.mutable_changes() = changes;
      UpdateSessionAnywhere(update);
    } else {
      UpdateCosts(changes, Validity::kValid);
    }
  }
  CountEvent(is_private ? "private renewal" : "shared renewal");
}

void HistoryDriver::RunReplace() {
  const int index =
      random_.DrawChance(35)
          ? 0
          : random_.DrawInteger(1, static_cast<int>(layouts_.size()) - 1);
  Layout request = layouts_[index];
  request.set_replace(true);
  const int replica = DrawReplica();
  if (random_.DrawChance(30)) {
    // No ttl is about to expire, so the revision stays until the replace.
    request.set_if_revision(ListChanges(replica).revision());
  }
  log_.push_back(
      {"", absl::StrCat("replace@", replica, " with layout ", index, " ",
                        request.grid().origin().ShortDebugString())});
  const auto response = cluster_.api(replica).CreateMap(request);
  CheckStatus(Validity::kValid, response.status());
  if (index == 0 && layout_index_ != 0) CountEvent("rollback");
  if (GetDistance(ToVector(request.grid().origin()),
                  ToVector(layout().grid().origin())) > 0) {
    CountEvent("replace that shifts a grid");
  }
  layout_index_ = index;
  generator_.SetLayout(layout());
  SetRevision(response->map().revision());
  for (auto& [name, session] : sessions_) {
    session.view.may_get_error |= !GetChecker(name).FitsLayout();
    // The new layout may put the vehicle at its next via points.
    v1::Session& trip = session.model.trip;
    const int reached_count = SkipReachedVia(GetChecker(name).model(), trip, 0);
    if (reached_count == 0) continue;
    checked_session_ = name;
    AdoptPassedVia(ListSessions(replica).at(name), {0, reached_count}, trip);
    session.checker.reset();
  }
  if (random_.DrawChance(10)) RestartRandomReplica();
  if (random_.DrawChance(50)) CheckListings();
  CountEvent("replace");
}

}  // namespace replan::server_test::history

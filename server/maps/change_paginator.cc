#include "server/maps/change_paginator.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "core/base/status_macros.h"
#include "core/model/limits.h"
#include "proto/wire.h"
#include "server/base/names.h"
#include "server/limits.h"

namespace replan::server {

absl::StatusOr<v1::ListChangesResponse> ChangePaginator::ListPage(
    const v1::ListChangesRequest& request, MapWriter& writer) {
  REPLAN_ASSIGN_OR_RETURN(const auto live, writer.GetLive());
  constexpr char kKind = 'c';
  REPLAN_ASSIGN_OR_RETURN(
      const Page page,
      Page::Parse(kKind, request.page_size(), request.page_token()));
  uint64_t revision = live->revision();
  size_t index = 0;
  if (!page.cursor.empty()) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(page.cursor, ' ');
    if (!absl::SimpleAtoi(parts.first, &revision) ||
        !absl::SimpleAtoi(parts.second, &index)) {
      return InvalidArgument("page_token is damaged");
    }
  }
  OpenListing open = FindOrOpen(request, writer, live, revision);
  if (!page.cursor.empty() && open.listing->revision() != revision) {
    return absl::AbortedError(
        "the map has changed since the first page; start the listing again");
  }

  v1::ListChangesResponse response;
  response.set_revision(open.listing->revision());
  const absl::Time now = absl::Now();
  size_t bytes = 0;
  // In batches: a read blocks the map's updates, and large changes fill a page
  // long before page.size.
  constexpr size_t kBatchSize = 256;
  while (true) {
    const std::vector<Change> changes =
        live->ReadListing(*open.listing, index, kBatchSize);
    for (const Change& change : changes) {
      if (std::cmp_equal(response.changes_size(), page.size) ||
          bytes > limits::kPageBytes) {
        response.set_next_page_token(Page::EncodeToken(
            kKind, absl::StrCat(response.revision(), " ", index)));
        CacheListing(std::move(open));
        return response;
      }
      v1::Change& message = *response.add_changes();
      wire::ToProto(change, now, &message);
      bytes += message.ByteSizeLong();
      ++index;
    }
    if (changes.size() < kBatchSize) return response;
  }
}

ChangePaginator::OpenListing ChangePaginator::FindOrOpen(
    const v1::ListChangesRequest& request, MapWriter& writer,
    const std::shared_ptr<LiveMap>& live, uint64_t revision) {
  std::optional<std::string> layer;
  if (request.has_layer()) layer = request.layer();
  {
    const std::lock_guard lock(mutex_);
    for (const OpenListing& cached : cached_listings_) {
      if (cached.live.lock() == live && cached.layer == layer &&
          cached.listing->revision() == revision) {
        return cached;
      }
    }
  }
  const LayerUsage usage = layer ? live->GetUsage(*layer) : live->GetUsage();
  std::shared_ptr<void> reader_work = writer.AddReaderWork(usage.change_count);
  return {layer, live, live->OpenListing(layer), usage.change_count,
          std::move(reader_work)};
}

void ChangePaginator::CacheListing(OpenListing open) {
  open.expires_at = Clock::now() + std::chrono::minutes(1);
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(cached_listings_, [&](const OpenListing& cached) {
      return cached.listing == open.listing;
    });
    cached_listings_.push_back(std::move(open));
  }
  DropExcessListings();
}

void ChangePaginator::DropExcessListings() {
  constexpr size_t kMaxListingCount = 8;
  constexpr size_t kMaxChangeCount = 2 * limits::kActiveChanges;
  // Freed after the lock is released.
  std::vector<OpenListing> dropped;
  const std::lock_guard lock(mutex_);
  size_t change_count = 0;
  for (const OpenListing& cached : cached_listings_)
    change_count += cached.change_count;
  while (!cached_listings_.empty() &&
         (cached_listings_.size() > kMaxListingCount ||
          change_count > kMaxChangeCount ||
          cached_listings_.front().expires_at <= Clock::now())) {
    change_count -= cached_listings_.front().change_count;
    dropped.push_back(std::move(cached_listings_.front()));
    cached_listings_.pop_front();
  }
  if (cached_listings_.empty()) return;
  expiry_.Set(cached_listings_.front().expires_at,
              [this] { DropExcessListings(); });
}

}  // namespace replan::server

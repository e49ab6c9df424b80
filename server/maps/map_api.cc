#include "server/maps/map_api.h"

#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "proto/wire.h"
#include "server/base/names.h"
#include "server/limits.h"
#include "server/maps/map_source.h"

namespace replan::server {
namespace {

void DescribeMap(const ServedMap& map, const ServedMap::Layout& layout,
                 size_t sessions, v1::MapInfo* out) {
  out->set_name(map.name());
  if (!layout.live) return;
  const MapCounts counts = layout.live->map()->counts();
  out->set_revision(layout.live->revision());
  out->set_width(counts.width);
  out->set_height(counts.height);
  out->set_free_cells(counts.free_cells);
  out->set_blocked_cells(counts.blocked_cells);
  out->set_unknown_cells(counts.unknown_cells);
  out->set_node_count(counts.node_count);
  out->set_edge_count(counts.edge_count);
  out->set_prepared(layout.live->prepared());
  out->set_format(layout.format);
  out->set_session_count(sessions);
  if (const GridSpec* grid = layout.live->map()->grid_spec()) {
    out->set_resolution(grid->resolution);
    wire::ToProto(grid->origin, out->mutable_origin());
    out->set_yaw(grid->yaw);
  }
}

template <typename Request>
std::optional<uint64_t> GetIfRevision(const Request& request) {
  if (!request.has_if_revision()) return std::nullopt;
  return request.if_revision();
}

MapTable::Precondition GetPrecondition(const v1::CreateMapRequest& request) {
  return {request.name(), request.replace(), GetIfRevision(request)};
}

void ReplyToUpdate(const Reply<v1::UpdateCostsResponse>& reply,
                   const absl::StatusOr<MapWriter::UpdateResult>& result) {
  if (!result.ok()) return reply(result.status());
  v1::UpdateCostsResponse response;
  response.set_revision(result->revision);
  response.mutable_matched_counts()->Add(result->matched_counts.begin(),
                                         result->matched_counts.end());
  reply(std::move(response));
}

// A CreateMap response, pending while the map's sessions add their notes.
struct CreationReport {
  void Add(const std::vector<std::string>& notes) {
    const std::lock_guard lock(mutex);
    for (const std::string& note : notes) {
      if (++note_count <= limits::kNotes)
        response.add_notes(TruncateMessage(note));
    }
  }

  std::mutex mutex;
  v1::CreateMapResponse response;
  size_t note_count = 0;
};

}  // namespace

void MapApi::ReportCreation(const MapTable::CreateResult& created,
                            const Reply<v1::CreateMapResponse>& reply) {
  const auto report = MakeCompletionBarrier<CreationReport>(
      [this, reply](CreationReport& complete_report) {
        if (complete_report.note_count > limits::kNotes) {
          complete_report.response.add_notes(absl::StrCat(
              "and ", complete_report.note_count - limits::kNotes, " more"));
        }
        // Ordered after the position writes that sessions submitted when they
        // migrated to the layout.
        runtime_.journal.Submit(
            {.done = [reply, response = std::move(complete_report.response)](
                         const absl::Status&) { reply(response); }});
      });
  const ServedMap& map = *created.map;
  // The map is already stored, so a later store failure is ignored.
  const size_t sessions = maps_.CountSessions(map).value_or(0);
  DescribeMap(map, map.layout(), sessions, report->response.mutable_map());
  report->Add(created.notes);
  const auto add = [report](const auto& notes) { report->Add(notes); };
  if (runtime_.journal.replica() != nullptr)
    return find_layout_conflicts_(map.name(), add);
  for (const auto& weak : map.ListObservers()) {
    if (const auto observer = weak.lock()) observer->MigrateToLayout(add);
  }
}

void MapApi::CreateMap(const v1::CreateMapRequest& request, const Call& call,
                       const Reply<v1::CreateMapResponse>& reply) {
  runtime_.journal.WhenCurrent(
      reply,
      [this, &request, call, reply] {
        if (auto status = maps_.Check(GetPrecondition(request)); !status.ok()) {
          return reply(status);
        }
        runtime_.layout_workers.Post(
            request.name(),
            [this, &request, call, reply] { Import(request, call, reply); });
      },
      std::vector{request.name()});
}

void MapApi::Import(const v1::CreateMapRequest& request, const Call& call,
                    const Reply<v1::CreateMapResponse>& reply) {
  if (call.cancelled()) return reply(absl::CancelledError());
  absl::StatusOr<ImportedMap> built = BuildMap(request);
  if (!built.ok()) return reply(built.status());
  if (call.cancelled()) return reply(absl::CancelledError());
  maps_.Create(
      {.precondition = GetPrecondition(request),
       .built = *std::move(built),
       .source = runtime_.journal.durable() ? EncodeSource(request) : ""},
      [this, reply](const absl::StatusOr<MapTable::CreateResult>& created) {
        if (!created.ok()) return reply(created.status());
        ReportCreation(*created, reply);
      });
}

void MapApi::GetMap(const v1::GetMapRequest& request, const Call& /*call*/,
                    const Reply<v1::GetMapResponse>& reply) {
  runtime_.journal.WhenCurrent(
      reply,
      [this, &request, reply] {
        if (auto status = GetCurrentMap(request, reply); !status.ok())
          reply(status);
      },
      std::vector{request.name()});
}

// Calls `reply` unless it returns an error.
absl::Status MapApi::GetCurrentMap(const v1::GetMapRequest& request,
                                   const Reply<v1::GetMapResponse>& reply) {
  REPLAN_ASSIGN_OR_RETURN(const auto map, maps_.Find(request.name()));
  REPLAN_ASSIGN_OR_RETURN(const size_t sessions, maps_.CountSessions(*map));
  const auto describe = [&request, map, sessions, reply] {
    const ServedMap::Layout layout = map->layout();
    if (!layout.live) return reply(MakeNotFoundError("map", request.name()));
    v1::GetMapResponse response;
    DescribeMap(*map, layout, sessions, response.mutable_map());
    if (request.with_layout()) wire::ToProto(*layout.live->map(), &response);
    reply(std::move(response));
  };
  if (request.with_layout()) {
    runtime_.layout_workers.Post(request.name(), describe);
  } else {
    describe();
  }
  return absl::OkStatus();
}

void MapApi::ListMaps(const v1::ListMapsRequest& request, const Call& /*call*/,
                      const Reply<v1::ListMapsResponse>& reply) {
  runtime_.journal.WhenCurrent(
      reply, [this, &request, reply] { reply(ListCurrentMaps(request)); });
}

absl::StatusOr<v1::ListMapsResponse> MapApi::ListCurrentMaps(
    const v1::ListMapsRequest& request) {
  constexpr char kKind = 'm';
  REPLAN_ASSIGN_OR_RETURN(
      const Page page,
      Page::Parse(kKind, request.page_size(), request.page_token()));
  auto writers = maps_.ListAfter(page.cursor, page.size + 1);
  v1::ListMapsResponse response;
  if (writers.size() > page.size) {
    writers.pop_back();
    response.set_next_page_token(
        Page::EncodeToken(kKind, writers.back()->map()->name()));
  }
  for (const auto& writer : writers) {
    const ServedMap& map = *writer->map();
    REPLAN_ASSIGN_OR_RETURN(const size_t sessions, maps_.CountSessions(map));
    const ServedMap::Layout layout = map.layout();
    if (layout.live) DescribeMap(map, layout, sessions, response.add_maps());
  }
  return response;
}

void MapApi::DeleteMap(const v1::DeleteMapRequest& request,
                       const Call& /*call*/,
                       const Reply<v1::DeleteMapResponse>& reply) {
  maps_.Delete(request.name(), request.force(),
               [reply](const absl::Status& status) {
                 if (!status.ok()) return reply(status);
                 reply(v1::DeleteMapResponse());
               });
}

void MapApi::UpdateCosts(const v1::UpdateCostsRequest& request,
                         const Call& /*call*/,
                         const Reply<v1::UpdateCostsResponse>& reply) {
  UpdateCostsOnLayout(request, nullptr, reply);
}

void MapApi::UpdateCostsOnLayout(const v1::UpdateCostsRequest& request,
                                 std::shared_ptr<const Map> layout,
                                 const Reply<v1::UpdateCostsResponse>& reply) {
  // Converted here, since what follows may run on the journal's thread.
  const auto changes = std::make_shared<absl::StatusOr<std::vector<Change>>>(
      wire::FromProto(request.changes(), absl::Now()));
  const auto submit = [this, &request, changes, layout = std::move(layout),
                       reply] {
    const auto writer = maps_.FindWriter(request.map());
    if (!writer.ok()) return reply(writer.status());
    if (!changes->ok()) return reply(changes->status());
    (*writer)->Update({*std::move(*changes), GetIfRevision(request), layout},
                      std::bind_front(ReplyToUpdate, reply));
  };
  // The writer itself applies the map's backlog first.
  runtime_.journal.WhenCurrent(reply, submit, std::vector<std::string>());
}

void MapApi::ListChanges(const v1::ListChangesRequest& request,
                         const Call& /*call*/,
                         const Reply<v1::ListChangesResponse>& reply) {
  const auto list = [this, &request, reply] {
    const auto writer = maps_.FindWriter(request.map());
    if (!writer.ok()) return reply(writer.status());
    runtime_.listing_workers.Post(
        request.map(), [this, &request, reply, writer = *writer] {
          reply(change_paginator_.ListPage(request, *writer));
        });
  };
  runtime_.journal.WhenCurrent(reply, list, std::vector{request.map()});
}

}  // namespace replan::server

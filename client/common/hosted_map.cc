#include "client/common/hosted_map.h"

#include <random>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "client/common/output.h"
#include "client/common/terminal.h"
#include "proto/wire.h"

namespace replan::cli {

absl::StatusOr<v1::CreateMapResponse> UploadMap(
    const client::Client& server, const std::string& name,
    const MapSource& source, bool replace,
    std::optional<uint64_t> if_revision) {
  REPLAN_ASSIGN_OR_RETURN(std::vector<MapFile> files, source.ReadFiles());
  v1::CreateMapRequest request;
  request.set_name(name);
  request.set_replace(replace);
  if (if_revision) request.set_if_revision(*if_revision);
  request.set_moves(wire::ToProto(source.moves.value_or(Moves::kEight)));
  for (MapFile& file : files) {
    v1::MapFile& sent = *request.mutable_files()->add_files();
    sent.set_name(std::move(file.name));
    sent.set_content(std::move(file.content));
  }
  return server.CreateMap(request);
}

absl::StatusOr<std::unique_ptr<HostedMap>> HostedMap::Open(
    const Context& context, const MapSource& source,
    const std::string& purpose) {
  REPLAN_ASSIGN_OR_RETURN(auto server,
                          client::Client::Open(context.connection));
  const std::string unique =
      absl::StrFormat("%s-%08x", purpose, std::random_device()());
  CatchInterrupts();
  const bool upload = source.is_file();
  REPLAN_ASSIGN_OR_RETURN(std::string name, upload ? unique : source.GetName());
  REPLAN_RETURN_IF_ERROR(
      upload ? UploadMap(server, name, source).status()
             : source.AnnotateError(server.GetMap(name).status()));
  std::unique_ptr<HostedMap> hosted(new HostedMap(std::move(server)));
  hosted->name_ = std::move(name);
  hosted->prefix_ = unique + "-";
  hosted->uploaded_ = upload;
  REPLAN_RETURN_IF_ERROR(hosted->WaitUntilPrepared());
  return hosted;
}

HostedMap::~HostedMap() {
  if (const absl::Status status = CleanUp(); !status.ok()) {
    PrintNote(
        absl::StrCat("warning: what is named ", prefix_,
                     "... may be left on the server: ", status.message()));
  }
}

absl::Status HostedMap::CleanUp() const {
  if (uploaded_) return server_.DeleteMap(name_, true);
  REPLAN_ASSIGN_OR_RETURN(const auto sessions, server_.ListSessions(name_));
  for (const v1::Session& session : sessions.sessions()) {
    if (!absl::StartsWith(session.name(), prefix_)) continue;
    REPLAN_RETURN_IF_ERROR(server_.DeleteSession(session.name()));
  }
  REPLAN_ASSIGN_OR_RETURN(const auto listing, server_.ListChanges(name_));
  std::vector<Change> clears;
  for (const v1::Change& change : listing.changes()) {
    if (!absl::StartsWith(change.layer(), prefix_)) continue;
    clears.push_back({.layer = change.layer(), .effect = Effect::Clear()});
  }
  return clears.empty() ? absl::OkStatus() : Apply(clears).status();
}

absl::Status HostedMap::WaitUntilPrepared() const {
  ProgressBar progress;
  for (absl::Duration pause = absl::Milliseconds(1);;
       pause = std::min(pause * 2, absl::Milliseconds(50))) {
    REPLAN_ASSIGN_OR_RETURN(const v1::MapInfo info, server_.GetMap(name_));
    if (info.prepared()) return absl::OkStatus();
    REPLAN_RETURN_IF_ERROR(CheckInterrupt());
    if (progress.due()) progress.Show(0, "the server is preparing the map");
    absl::SleepFor(pause);
  }
}

absl::StatusOr<uint64_t> HostedMap::Apply(
    const std::vector<Change>& changes) const {
  v1::UpdateCostsRequest request;
  request.set_map(name_);
  wire::ToProto(changes, absl::Now(), request.mutable_changes());
  return server_.UpdateCosts(request);
}

v1::SessionUpdate HostedMap::MakeSessionUpdate(const std::string& session,
                                               const Trip& trip) const {
  v1::SessionUpdate update;
  wire::ToProto(trip, absl::Now(), &update);
  update.set_session(prefix_ + session);
  if (!trip.goals.empty()) update.set_map(name_);
  return update;
}

client::NavigatorOptions MakeFailFastOptions(absl::Duration outage_timeout) {
  return {.max_backoff = absl::Seconds(1),
          .give_up_after = outage_timeout,
          .wait_for_server = false};
}

absl::Status ToStatus(const v1::Error& error) {
  return {static_cast<absl::StatusCode>(error.code()), error.message()};
}

}  // namespace replan::cli

#include "client/common/map_source.h"

#include <algorithm>
#include <filesystem>
#include <span>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "client/client.h"
#include "client/common/output.h"
#include "core/model/limits.h"
#include "proto/wire.h"

namespace replan::cli {
namespace {

absl::StatusOr<ImportedMap> FetchMap(const Context& context,
                                     const std::string& name) {
  REPLAN_ASSIGN_OR_RETURN(const auto server,
                          client::Client::Open(context.connection));
  REPLAN_ASSIGN_OR_RETURN(const auto layout, server.GetMapWithLayout(name));
  REPLAN_ASSIGN_OR_RETURN(const auto listing, server.ListChanges(name));
  ImportedMap imported{.format = layout.map().format()};
  REPLAN_ASSIGN_OR_RETURN(imported.map, wire::MakeMap(layout));
  REPLAN_ASSIGN_OR_RETURN(imported.changes,
                          ParseListedChanges(listing, absl::Now()));
  std::erase_if(imported.changes,
                [](const Change& change) { return change.dormant; });
  return imported;
}

}  // namespace

bool MapSource::is_file() const {
  std::error_code ignored;
  return words.size() > 1 || absl::StrContains(words[0], '/') ||
         (absl::StrContains(words[0], '.') &&
          std::filesystem::is_regular_file(words[0], ignored));
}

std::string MapSource::GetTitle() const {
  return std::filesystem::path(words[0]).filename();
}

absl::StatusOr<std::string> MapSource::GetName() const {
  if (!moves) return words[0];
  return InvalidArgument("--moves is for a map file; ", QuoteText(words[0]),
                         " has the moves that it was created with");
}

absl::Status MapSource::AnnotateError(const absl::Status& status) const {
  if (!absl::StrContains(words[0], '.') ||
      !(absl::IsUnavailable(status) || absl::IsNotFound(status))) {
    return status;
  }
  return AddErrorContext(status, "there is no file ", QuoteText(words[0]),
                         ", so it was taken for a map on the server");
}

absl::StatusOr<std::vector<MapFile>> MapSource::ReadFiles() const {
  return ReadMapFiles(
      std::vector<std::filesystem::path>(words.begin(), words.end()));
}

void AddMapArgument(const Command& command, MapSource& source) {
  command
      .Option("MAP", "", "A map's files, or its name on the server",
              source.words)
      .Required()
      .Repeated();
  AddMovesFlag(command, source);
}

void AddMovesFlag(const Command& command, MapSource& source) {
  command.Option("--moves", "KIND", "Grid files: eight, four or cut-corners",
                 source.moves);
}

absl::StatusOr<std::vector<Change>> ParseListedChanges(
    const v1::ListChangesResponse& listing, absl::Time now) {
  REPLAN_ASSIGN_OR_RETURN(auto changes,
                          wire::FromProto(listing.changes(), now));
  for (int i = 0; i < listing.changes_size(); ++i) {
    changes[i].dormant = listing.changes(i).dormant();
  }
  return changes;
}

absl::StatusOr<ImportedMap> LoadMap(const Context& context,
                                    const MapSource& source) {
  if (source.is_file()) {
    REPLAN_ASSIGN_OR_RETURN(const auto files, source.ReadFiles());
    return ImportMap(files, source.moves.value_or(Moves::kEight));
  }
  REPLAN_ASSIGN_OR_RETURN(const std::string name, source.GetName());
  absl::StatusOr<ImportedMap> fetched = FetchMap(context, name);
  if (!fetched.ok()) return source.AnnotateError(fetched.status());
  return fetched;
}

absl::StatusOr<std::shared_ptr<LiveMap>> CreateLiveMap(
    const ImportedMap& imported) {
  for (const std::string& note : imported.notes) PrintNote("note: " + note);
  auto live = std::make_shared<LiveMap>(imported.map);
  for (std::span<const Change> rest = imported.changes; !rest.empty();) {
    const size_t count = std::min(rest.size(), limits::kChangesPerUpdate);
    REPLAN_RETURN_IF_ERROR(
        live->Replay(rest.first(count), live->revision() + 1));
    rest = rest.subspan(count);
  }
  return live;
}

}  // namespace replan::cli

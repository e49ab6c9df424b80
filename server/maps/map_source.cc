#include "server/maps/map_source.h"

#include <vector>

#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "proto/wire.h"
#include "proto/wire_map.h"
#include "server/base/log.h"

namespace replan::server {
namespace {

absl::StatusOr<ImportedMap> BuildMapByRules(const v1::CreateMapRequest& request,
                                            ImportRules rules) {
  REPLAN_ASSIGN_OR_RETURN(const Moves moves, wire::FromProto(request.moves()));
  ImportedMap built;
  switch (request.source_case()) {
    case v1::CreateMapRequest::kGrid: {
      built.format = "inline grid";
      REPLAN_ASSIGN_OR_RETURN(built.map,
                              wire::MakeMap(request.grid(), request.moves()));
      return built;
    }
    case v1::CreateMapRequest::kGraph: {
      built.format = "inline graph";
      REPLAN_ASSIGN_OR_RETURN(built.map, wire::MakeMap(request.graph(), rules));
      if (moves != Moves::kEight) {
        built.notes.emplace_back("moves was ignored: it applies only to grids");
      }
      return built;
    }
    case v1::CreateMapRequest::kFiles: {
      std::vector<MapFile> files;
      for (const v1::MapFile& file : request.files().files()) {
        files.push_back({file.name(), file.content()});
      }
      return ImportMap(files, moves, rules);
    }
    case v1::CreateMapRequest::SOURCE_NOT_SET:
      break;
  }
  return InvalidArgument("the map needs one of grid, graph and files");
}

}  // namespace

absl::StatusOr<ImportedMap> BuildMap(const v1::CreateMapRequest& request) {
  return BuildMapByRules(request, ImportRules::kCurrent);
}

// A source is always parsed by the rules that accepted it. An empty name
// denotes the current rules: sources of version 1 all have a name.
std::string EncodeSource(const v1::CreateMapRequest& request) {
  static_assert(v1::CreateMapRequest::kNameFieldNumber == 1);
  std::string source = request.SerializeAsString();
  // Field 1 with length 0. The last value of a field wins, so the request need
  // not be copied.
  source += {'\x0a', '\0'};
  return source;
}

absl::StatusOr<ImportedMap> BuildStoredMap(const std::string& name,
                                           const std::string& source) {
  v1::CreateMapRequest request;
  if (!request.ParseFromString(source)) {
    return absl::DataLossError("its source is damaged");
  }
  if (request.name().empty()) return BuildMap(request);
  REPLAN_ASSIGN_OR_RETURN(ImportedMap built,
                          BuildMapByRules(request, ImportRules::kVersion1));
  for (const std::string& note : built.notes) {
    Log(Severity::kWarning, "the stored map ", QuoteText(name), ": ", note);
  }
  return built;
}

}  // namespace replan::server

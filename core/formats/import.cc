#include "core/formats/import.h"

#include <algorithm>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/formats/keepout.h"
#include "core/formats/readers.h"

namespace replan {
namespace {

bool NameContains(const Source& source, const char* word) {
  return absl::StrContains(
      absl::AsciiStrToLower(ToAbsl(GetBaseName(source.name))), word);
}

// The lower-case words of the file's base name, which any character but a
// letter separates, as does a change from lower to upper case.
std::vector<std::string> SplitFileName(const Source& source) {
  std::vector<std::string> words;
  char previous = 0;
  for (const char c : GetBaseName(source.name)) {
    if (absl::ascii_isalpha(c)) {
      if (!absl::ascii_isalpha(previous) ||
          (absl::ascii_islower(previous) && absl::ascii_isupper(c))) {
        words.emplace_back();
      }
      words.back() += absl::ascii_tolower(c);
    }
    previous = c;
  }
  return words;
}

// Whether the file's name marks it as a mask, and as a speed mask. Of several
// ROS YAML files, the first with the lowest rank is the map.
std::pair<bool, bool> GetMaskRank(const Source& yaml, ImportRules rules) {
  if (rules == ImportRules::kVersion1) {
    return {NameContains(yaml, "keep") || NameContains(yaml, "mask"),
            NameContains(yaml, "speed")};
  }
  bool is_mask = NameContains(yaml, "keepout");
  bool is_speed_mask =
      NameContains(yaml, "speedlimit") || NameContains(yaml, "speedzone");
  for (const std::string& word : SplitFileName(yaml)) {
    is_mask |=
        word == "keep" || word.ends_with("mask") || word.ends_with("masks");
    is_speed_mask |= word.ends_with("speed") || word == "speeds";
  }
  return {is_mask, is_speed_mask};
}

// Assigns each file its role: the map, a mask, or a companion of those.
class Importer {
 public:
  Importer(std::vector<Source> sources, Moves moves, ImportRules rules)
      : sources_(std::move(sources)),
        moves_(moves),
        rules_(rules),
        used_(sources_.size()) {}

  absl::StatusOr<ImportedMap> Import() && {
    REPLAN_ASSIGN_OR_RETURN(const Source* const main, FindMain());
    REPLAN_ASSIGN_OR_RETURN(result_.map, ReadMain(MarkUsed(main)));
    for (const Source* mask : FindSources(Format::kRos)) {
      if (mask != main) REPLAN_RETURN_IF_ERROR(ReadMask(MarkUsed(mask)));
    }
    for (size_t i = 0; i < sources_.size(); ++i) {
      if (!used_[i]) notes_.Count("files that are not used", sources_[i].name);
    }
    result_.notes = std::move(notes_).Take();
    return std::move(result_);
  }

 private:
  using Format = Source::Format;

  std::vector<const Source*> FindSources(Format format) const {
    std::vector<const Source*> found;
    for (const Source& source : sources_) {
      if (source.format == format) found.push_back(&source);
    }
    return found;
  }

  const Source& MarkUsed(const Source* source) {
    used_[source - sources_.data()] = true;
    return *source;
  }

  absl::StatusOr<const Source*> FindMain() const {
    const Source* main = nullptr;
    for (const Source& source : sources_) {
      if (source.format == Format::kImage || source.format == Format::kRos ||
          source.format == Format::kDimacsCoordinates) {
        continue;
      }
      if (main != nullptr) {
        return InvalidArgument(QuoteText(main->name), " and ",
                               QuoteText(source.name),
                               " are two maps; give one at a time");
      }
      main = &source;
    }
    if (main != nullptr) return main;
    const std::vector<const Source*> yamls = FindSources(Format::kRos);
    if (!yamls.empty()) {
      return *std::ranges::min_element(yamls, {}, [this](const Source* yaml) {
        return GetMaskRank(*yaml, rules_);
      });
    }
    return sources_[0].AnnotateError(InvalidArgument(
        sources_[0].format == Format::kImage
            ? "an image needs the ROS YAML file that names it"
            : "coordinates need the DIMACS .gr file that they go with"));
  }

  MapOrError ReadMain(const Source& source) {
    switch (source.format) {
      case Format::kMovingAi:
        result_.format = "Moving AI";
        return BuildGrid(
            source, source.AnnotateError(ReadMovingAi(source.content, notes_)));
      case Format::kLif:
        result_.format = "VDMA LIF";
        return source.AnnotateError(
            ReadLif(source.document->root(), rules_, notes_));
      case Format::kGeoJson:
        result_.format = "Nav2 route GeoJSON";
        return source.AnnotateError(
            ReadGeoJson(source.document->root(), rules_, notes_));
      case Format::kRmf:
        result_.format = "Open-RMF nav graph";
        return source.AnnotateError(
            ReadRmf(source.document->root(), rules_, notes_));
      case Format::kOpenTcs:
        result_.format = "openTCS plant model";
        return source.AnnotateError(
            ReadOpenTcs(source.content, rules_, notes_));
      case Format::kCsv:
        result_.format = "CSV edge list";
        return source.AnnotateError(ReadCsv(source.content, rules_, notes_));
      case Format::kDimacsGraph: {
        result_.format = "DIMACS";
        const auto found = FindSources(Format::kDimacsCoordinates);
        return ReadDimacs(source, found.empty() ? nullptr : &MarkUsed(found[0]),
                          notes_);
      }
      default:
        result_.format = "ROS map_server";
        return BuildGrid(source, ReadRos(source, notes_));
    }
  }

  MapOrError BuildGrid(const Source& source,
                       absl::StatusOr<GridSpec> spec) const {
    REPLAN_RETURN_IF_ERROR(spec.status());
    spec->moves = moves_;
    return source.AnnotateError(MakeGrid(*std::move(spec)));
  }

  absl::StatusOr<GridSpec> ReadRos(const Source& yaml, Notes& notes) {
    REPLAN_ASSIGN_OR_RETURN(
        const std::string_view named,
        yaml.AnnotateError(yaml.document->root()["image"].GetText()));
    const Source* image = FindRosImage(yaml, sources_);
    if (image == nullptr) {
      const std::vector<const Source*> images = FindSources(Format::kImage);
      if (images.size() != 1 || FindSources(Format::kRos).size() != 1) {
        return yaml.AnnotateError(InvalidArgument(
            "its image ", QuoteText(named), " is not among the files"));
      }
      image = images[0];
      notes.Add(absl::StrCat(QuoteText(image->name), " is used in place of ",
                             QuoteText(named)));
    }
    return ReadRosMap(yaml, MarkUsed(image), notes);
  }

  absl::Status ReadMask(const Source& yaml) {
    if (NameContains(yaml, "speed") && !NameContains(yaml, "keep")) {
      return yaml.AnnotateError(InvalidArgument(
          "speed masks are not supported; if this is a keepout mask, "
          "put \"keepout\" in its name"));
    }
    std::string layer = "keepout";
    if (++mask_count_ > 1) absl::StrAppend(&layer, "-", mask_count_);
    notes_.Add(absl::StrCat(QuoteText(yaml.name),
                            " is laid over the map as the layer ",
                            QuoteText(layer)));
    Notes mask_notes;
    REPLAN_ASSIGN_OR_RETURN(const GridSpec mask, ReadRos(yaml, mask_notes));
    REPLAN_ASSIGN_OR_RETURN(const std::vector<Change> changes,
                            yaml.AnnotateError(MakeKeepoutChanges(
                                mask, *result_.map, layer, mask_notes)));
    for (const std::string& note : std::move(mask_notes).Take()) {
      notes_.Add(absl::StrCat(MakePrintable(yaml.name), ": ", note));
    }
    result_.changes.insert(result_.changes.end(), changes.begin(),
                           changes.end());
    return absl::OkStatus();
  }

  const std::vector<Source> sources_;
  const Moves moves_;
  const ImportRules rules_;
  std::vector<bool> used_;
  int mask_count_ = 0;
  Notes notes_;
  ImportedMap result_;
};

}  // namespace

absl::StatusOr<ImportedMap> ImportMap(std::span<const MapFile> files,
                                      Moves moves, ImportRules rules) {
  try {
    REPLAN_ASSIGN_OR_RETURN(std::vector<Source> sources, OpenSources(files));
    return Importer(std::move(sources), moves, rules).Import();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError(
        "out of memory while importing the map");
  }
}

}  // namespace replan

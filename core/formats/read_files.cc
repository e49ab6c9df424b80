#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/formats/file_limits.h"
#include "core/formats/gzip.h"
#include "core/formats/image.h"
#include "core/formats/import.h"
#include "core/formats/lines.h"
#include "core/formats/readers.h"

namespace replan {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::string> ReadBytes(const fs::path& path) {
  const auto failure = [] {
    const std::string cause = std::generic_category().message(errno);
    return errno == ENOENT ? absl::NotFoundError(cause)
                           : InvalidArgument(cause);
  };
  FILE* const file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return failure();
  const absl::Cleanup close = [file] { std::fclose(file); };
  std::string bytes;
  // A pipe has no size.
  std::error_code no_size;
  if (const uintmax_t size = fs::file_size(path, no_size); !no_size) {
    if (size > limits::kUnpackedBytes) return MakeUnpackedLimitError();
    bytes.reserve(size);
  }
  char chunk[1 << 16];
  while (std::feof(file) == 0) {
    const size_t size = std::fread(chunk, 1, sizeof chunk, file);
    if (std::ferror(file) != 0) return failure();
    if (bytes.size() + size > limits::kUnpackedBytes)
      return MakeUnpackedLimitError();
    bytes.append(chunk, size);
  }
  return bytes;
}

absl::StatusOr<MapFile> ReadFileWithPathName(const fs::path& path) {
  REPLAN_ASSIGN_OR_RETURN(MapFile file, ReadFile(path));
  file.name =
      IsUtf8(path.native()) ? path.string() : MakePrintable(path.native());
  return file;
}

// Saved maps often name a path on the machine that made them, or differ from
// their image in letter case.
std::optional<fs::path> FindOnDisk(const fs::path& directory,
                                   const std::string& named) {
  std::error_code error;
  const std::string_view base = GetBaseName(named);
  for (const fs::path& path : {directory / named, directory / base}) {
    if (fs::is_regular_file(path, error)) return path;
  }
  for (fs::directory_iterator entry(directory.empty() ? "." : directory, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    const fs::path name = entry->path().filename();
    if (EqualsIgnoringCase(name.native(), base) &&
        entry->is_regular_file(error)) {
      return directory / name;
    }
  }
  return std::nullopt;
}

// The image that `file` names, if it is a ROS YAML and the image is on disk.
// Errors in the file are left for ImportMap to report.
std::optional<fs::path> FindReferencedImage(const MapFile& file,
                                            const fs::path& path) {
  constexpr size_t kMaxRosYamlBytes = 1 << 16;
  if (file.content.size() > kMaxRosYamlBytes) return std::nullopt;
  const auto sources = OpenSources({&file, 1});
  if (!sources.ok() || sources->front().format != Source::Format::kRos) {
    return std::nullopt;
  }
  const Value image = sources->front().document->root()["image"];
  return FindOnDisk(path.parent_path(), NormalizeSlashes(image.text()));
}

}  // namespace

absl::StatusOr<MapFile> ReadFile(const fs::path& path) {
  absl::StatusOr<std::string> bytes = ReadBytes(path);
  REPLAN_RETURN_IF_ERROR(
      AddErrorContext(bytes.status(), MakePrintable(path.native())));
  return MapFile{path.filename().string(), *std::move(bytes)};
}

absl::StatusOr<std::vector<MapFile>> ReadMapFiles(
    std::span<const fs::path> paths) {
  std::vector<MapFile> files;
  for (const fs::path& path : paths) {
    REPLAN_ASSIGN_OR_RETURN(files.emplace_back(), ReadFileWithPathName(path));
  }
  std::vector<fs::path> read(paths.begin(), paths.end());
  for (size_t i = 0; i < paths.size(); ++i) {
    const std::optional<fs::path> path =
        FindReferencedImage(files[i], paths[i]);
    const auto same = [&path](const fs::path& other) {
      std::error_code error;
      return fs::equivalent(*path, other, error);
    };
    if (!path || std::any_of(read.begin(), read.end(), same)) continue;
    REPLAN_ASSIGN_OR_RETURN(MapFile image, ReadFileWithPathName(*path));
    // Otherwise an untrusted YAML could cause any local file to be uploaded.
    if (!IsImage(image.content)) {
      return AddErrorContext(DecodeImage(image.content).status(),
                             MakePrintable(image.name));
    }
    files.push_back(std::move(image));
    read.push_back(*path);
  }
  return files;
}

}  // namespace replan

#ifndef REPLAN_SERVER_STORE_STAGED_FILE_H_
#define REPLAN_SERVER_STORE_STAGED_FILE_H_

#include <array>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"

namespace replan::server {

// SQLite keeps part of a database in files with these suffixes.
inline constexpr std::array kSqliteSidecarSuffixes = {"-wal", "-shm",
                                                      "-journal"};

class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor();

  // `flags` are open(2)'s. The file must exist.
  static absl::StatusOr<FileDescriptor> Open(const std::string& path,
                                             int flags);

  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

// Copies from the offset of `source` to its end.
absl::Status CopyBytes(int source, int destination);

// A temporary database file with mode 0600. Unless it is committed, it and its
// sidecar files are removed on destruction, SIGINT, SIGTERM and SIGHUP. At most
// one may exist at a time, in a single-threaded process.
class StagedFile {
 public:
  // Creates an empty file in the directory of `destination`.
  static absl::StatusOr<std::unique_ptr<StagedFile>> Create(
      const std::filesystem::path& destination);
  ~StagedFile();
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  const std::string& path() const { return paths_[0]; }
  int descriptor() const { return file_.get(); }

  // Durably replaces the destination, and removes the destination's sidecar
  // files, which SQLite would otherwise apply to the new contents.
  absl::Status Commit();

 private:
  explicit StagedFile(std::filesystem::path destination)
      : destination_(std::move(destination)) {}
  static void HandleSignal(int signal);
  // Async-signal-safe.
  void RemoveFiles() const;

  const std::filesystem::path destination_;
  // The file, then its sidecar files.
  std::array<std::string, 1 + kSqliteSidecarSuffixes.size()> paths_;
  FileDescriptor file_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_STORE_STAGED_FILE_H_

#include "server/store/staged_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "core/base/status_macros.h"

namespace replan::server {
namespace {

std::atomic<const StagedFile*> current_staged_file = nullptr;

absl::Status SyncFile(int descriptor, const std::string& path) {
  if (fsync(descriptor) == 0) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, "cannot sync " + path);
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::StatusOr<FileDescriptor> FileDescriptor::Open(const std::string& path,
                                                    int flags) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot open " + path);
  return FileDescriptor(descriptor);
}

absl::Status CopyBytes(int source, int destination) {
  std::vector<char> buffer(size_t{1} << 18);
  while (true) {
    const ssize_t read_count = read(source, buffer.data(), buffer.size());
    if (read_count == 0) return absl::OkStatus();
    if (read_count < 0) return absl::ErrnoToStatus(errno, "cannot read");
    for (ssize_t offset = 0; offset < read_count;) {
      const ssize_t written_count =
          write(destination, buffer.data() + offset, read_count - offset);
      if (written_count < 0) return absl::ErrnoToStatus(errno, "cannot write");
      offset += written_count;
    }
  }
}

absl::StatusOr<std::unique_ptr<StagedFile>> StagedFile::Create(
    const std::filesystem::path& destination) {
  std::string path = destination.string() + ".partial-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    return absl::ErrnoToStatus(
        errno, "cannot create a file in " + destination.parent_path().string());
  }
  std::unique_ptr<StagedFile> staged(new StagedFile(destination));
  staged->file_ = FileDescriptor(descriptor);
  staged->paths_[0] = path;
  for (size_t i = 0; i < kSqliteSidecarSuffixes.size(); ++i) {
    staged->paths_[i + 1] = path + kSqliteSidecarSuffixes[i];
  }
  current_staged_file = staged.get();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that is ignored, as under nohup, stays so.
    if (std::signal(signal, HandleSignal) == SIG_IGN) {
      std::signal(signal, SIG_IGN);
    }
  }
  return staged;
}

StagedFile::~StagedFile() {
  RemoveFiles();
  current_staged_file = nullptr;
}

void StagedFile::HandleSignal(int signal) {
  if (const StagedFile* staged = current_staged_file) staged->RemoveFiles();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void StagedFile::RemoveFiles() const {
  for (const std::string& path : paths_) unlink(path.c_str());
}

absl::Status StagedFile::Commit() {
  const std::string directory_path = destination_.parent_path();
  REPLAN_ASSIGN_OR_RETURN(const auto directory,
                          FileDescriptor::Open(directory_path, O_RDONLY));
  REPLAN_RETURN_IF_ERROR(SyncFile(descriptor(), path()));
  for (const char* suffix : kSqliteSidecarSuffixes) {
    const std::string sidecar = destination_.string() + suffix;
    if (unlink(sidecar.c_str()) != 0 && errno != ENOENT) {
      return absl::ErrnoToStatus(errno, "cannot remove " + sidecar);
    }
  }
  // After a power cut, the new file must not appear beside the old log.
  REPLAN_RETURN_IF_ERROR(SyncFile(directory.get(), directory_path));
  if (std::rename(path().c_str(), destination_.c_str()) != 0) {
    return absl::ErrnoToStatus(errno,
                               "cannot replace " + destination_.string());
  }
  return SyncFile(directory.get(), directory_path);
}

}  // namespace replan::server

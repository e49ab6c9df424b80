#include "server/store/backup.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/base/status_macros.h"
#include "server/store/sqlite.h"
#include "server/store/sqlite_store.h"
#include "server/store/staged_file.h"
#include "server/store/store.h"

namespace replan::server {
namespace {

using Path = std::filesystem::path;

// Follows symbolic links, as SQLite does to name a database's sidecar files.
// The result is absolute, so SQLite cannot take it for a URI.
absl::StatusOr<Path> ResolvePath(const std::string& path) {
  std::error_code error;
  Path resolved = std::filesystem::absolute(path, error);
  if (!error) resolved = std::filesystem::weakly_canonical(resolved, error);
  if (!error) return resolved;
  return absl::ErrnoToStatus(error.value(), "cannot resolve the path " + path);
}

bool FileExists(const Path& path) { return access(path.c_str(), F_OK) == 0; }

absl::StatusOr<Path> GetSqliteStorePath(const Config& config) {
  REPLAN_ASSIGN_OR_RETURN(const StoreAddress address,
                          ParseStoreAddress(config));
  if (address.kind == StoreAddress::Kind::kPostgres) {
    return absl::FailedPreconditionError(
        "--store is PostgreSQL: back it up with pg_dump, and restore it with "
        "pg_restore");
  }
  if (address.kind == StoreAddress::Kind::kMemory) {
    return absl::FailedPreconditionError(
        "--store is memory, which keeps nothing to back up or restore; use "
        "--store=sqlite:PATH");
  }
  return ResolvePath(address.location);
}

absl::Status CheckDistinctFromStore(const Path& file, const Path& store) {
  std::error_code ignored;
  bool is_store =
      file == store || std::filesystem::equivalent(file, store, ignored);
  for (const char* suffix : kSqliteSidecarSuffixes) {
    is_store |= file == store.string() + suffix;
    // Replacing `file` removes its own sidecar files.
    is_store |= file.string() + suffix == store;
  }
  if (!is_store) return absl::OkStatus();
  return InvalidArgument("FILE ", file.string(), " conflicts with the store ",
                         store.string(), "; choose another name");
}

absl::Status CheckApplicationId(Sqlite& database) {
  REPLAN_ASSIGN_OR_RETURN(const int64_t application_id,
                          database.QueryInteger("PRAGMA application_id"));
  if (application_id == kSqliteApplicationId) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "it is empty, or another program's database");
}

// VACUUM INTO runs in one read transaction, which in WAL mode neither blocks a
// writer nor restarts at its commits. It accepts an empty file.
absl::Status WriteSnapshot(const Path& store, const StagedFile& snapshot) {
  REPLAN_ASSIGN_OR_RETURN(const auto database, Sqlite::Open(store));
  REPLAN_RETURN_IF_ERROR(CheckApplicationId(*database));
  return database->Run("VACUUM INTO ?", {std::string_view(snapshot.path())});
}

absl::Status VerifyBackup(const std::string& path) {
  REPLAN_ASSIGN_OR_RETURN(const auto database, Sqlite::Open(path));
  REPLAN_RETURN_IF_ERROR(CheckApplicationId(*database));
  REPLAN_ASSIGN_OR_RETURN(const int64_t version,
                          database->QueryInteger("PRAGMA user_version"));
  REPLAN_RETURN_IF_ERROR(CheckSchemaVersion(version));
  // SQLite reads the missing end of a last page as zeros.
  REPLAN_ASSIGN_OR_RETURN(
      const int64_t expected_size,
      database->QueryInteger("SELECT page_count * page_size FROM "
                             "pragma_page_count, pragma_page_size"));
  std::error_code ignored;
  const uintmax_t size = std::filesystem::file_size(path, ignored);
  if (std::cmp_not_equal(size, expected_size)) {
    return absl::DataLossError(absl::StrCat(
        "it has ", size, " bytes, but its header says ", expected_size));
  }
  std::string result;
  REPLAN_RETURN_IF_ERROR(database->Query(
      "PRAGMA integrity_check(1)", {},
      [&](const Sqlite::Row& row) { result = row.GetBytes(0); }));
  if (result == "ok") return absl::OkStatus();
  return absl::DataLossError("it is damaged: " + result);
}

// Takes the lock that a server holds on its store.
absl::StatusOr<FileDescriptor> LockDestination(const Path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) {
    return InvalidArgument(path.string(), " is not a regular file");
  }
  REPLAN_ASSIGN_OR_RETURN(auto file, FileDescriptor::Open(path, O_RDWR));
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) {
    return absl::ErrnoToStatus(errno, "cannot lock " + path.string());
  }
  return absl::FailedPreconditionError(
      absl::StrCat("a running server is using ", path.string()));
}

// Refuses another program's database. A damaged file is what a restore is for,
// but a locked one may be anyone's. Closing the connection checkpoints the log,
// so a store stays whole if the process dies between removing its log and
// replacing it.
absl::Status PrepareToReplace(const Path& path) {
  REPLAN_ASSIGN_OR_RETURN(const auto database, Sqlite::Open(path));
  const auto table_count =
      database->QueryInteger("SELECT count(*) FROM sqlite_schema");
  if (!table_count.ok()) {
    if (database->IsLastErrorCorruption()) return absl::OkStatus();
    return AddErrorContext(table_count.status(), "cannot read ", path.string());
  }
  if (*table_count == 0 || CheckApplicationId(*database).ok()) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      absl::StrCat(path.string(), " is another program's database"));
}

// Stages a file, has `fill` write it, and replaces `destination` with it.
absl::Status ReplaceDatabase(
    const Path& destination,
    absl::FunctionRef<absl::Status(const StagedFile&)> fill) {
  FileDescriptor lock;
  if (FileExists(destination)) {
    REPLAN_ASSIGN_OR_RETURN(lock, LockDestination(destination));
  }
  REPLAN_ASSIGN_OR_RETURN(const auto staged, StagedFile::Create(destination));
  REPLAN_RETURN_IF_ERROR(fill(*staged));
  // A server may have started on a destination that did not exist.
  if (lock.get() < 0 && FileExists(destination)) {
    REPLAN_ASSIGN_OR_RETURN(lock, LockDestination(destination));
  }
  if (lock.get() >= 0) REPLAN_RETURN_IF_ERROR(PrepareToReplace(destination));
  return staged->Commit();
}

absl::Status BackUpToStandardOutput(const Path& store) {
  if (isatty(STDOUT_FILENO) != 0) {
    return InvalidArgument(
        "standard output is a terminal; redirect it, and do not pass -t to "
        "docker exec or kubectl exec");
  }
  struct stat output {};
  const bool is_file =
      fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode);
  // The shell created it with its own umask.
  if (is_file && fchmod(STDOUT_FILENO, S_IRUSR | S_IWUSR) != 0) {
    return absl::ErrnoToStatus(errno, "cannot make standard output private");
  }
  // In a container, the store's directory may be the only writable one.
  const char* const temporary_directory = std::getenv("TMPDIR");
  REPLAN_ASSIGN_OR_RETURN(
      const Path staging_path,
      temporary_directory == nullptr || *temporary_directory == '\0'
          ? store
          : ResolvePath(temporary_directory / store.filename()));
  REPLAN_ASSIGN_OR_RETURN(const auto staged, StagedFile::Create(staging_path));
  REPLAN_RETURN_IF_ERROR(WriteSnapshot(store, *staged));
  // However the process ends, a stalled reader then leaves no file behind.
  unlink(staged->path().c_str());
  REPLAN_RETURN_IF_ERROR(AddErrorContext(
      CopyBytes(staged->descriptor(), STDOUT_FILENO), "standard output"));
  if (!is_file || fsync(STDOUT_FILENO) == 0) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, "cannot sync standard output");
}

absl::Status BackUpTo(const std::string& file, const Path& store) {
  if (access(store.c_str(), R_OK) != 0) {
    return absl::ErrnoToStatus(errno, "cannot read it");
  }
  if (file == "-") return BackUpToStandardOutput(store);
  REPLAN_ASSIGN_OR_RETURN(const Path destination, ResolvePath(file));
  REPLAN_RETURN_IF_ERROR(CheckDistinctFromStore(destination, store));
  return ReplaceDatabase(destination, [&](const StagedFile& staged) {
    return WriteSnapshot(store, staged);
  });
}

absl::StatusOr<FileDescriptor> OpenBackup(const std::string& file,
                                          const Path& store) {
  if (file == "-") {
    if (isatty(STDIN_FILENO) == 0) return FileDescriptor(dup(STDIN_FILENO));
    return InvalidArgument(
        "standard input is a terminal; redirect it from a backup");
  }
  REPLAN_ASSIGN_OR_RETURN(auto backup, FileDescriptor::Open(file, O_RDONLY));
  // A pipe, as from process substitution, has no path to resolve.
  const Path path = ResolvePath(file).value_or(file);
  REPLAN_RETURN_IF_ERROR(CheckDistinctFromStore(path, store));
  std::error_code error;
  const std::string log = path.string() + "-wal";
  if (std::filesystem::file_size(log, error) > 0 && !error) {
    return absl::FailedPreconditionError(absl::StrCat(
        file, " lacks the commits in ", log,
        "; run backup with --store=sqlite:", file, ", and restore the result"));
  }
  return backup;
}

// Otherwise a server that runs as its own user could not open what root
// restored. A store that does not exist takes its directory's owner.
absl::Status KeepStoreOwner(const Path& store, const StagedFile& staged) {
  if (geteuid() != 0) return absl::OkStatus();
  const Path model = FileExists(store) ? store : store.parent_path();
  struct stat status {};
  if (stat(model.c_str(), &status) == 0 &&
      fchown(staged.descriptor(), status.st_uid, status.st_gid) == 0) {
    return absl::OkStatus();
  }
  return absl::ErrnoToStatus(errno, "cannot keep its owner");
}

absl::Status RestoreFrom(const std::string& file, const Path& store) {
  REPLAN_ASSIGN_OR_RETURN(const auto backup, OpenBackup(file, store));
  std::error_code ignored;  // Staging the file then says what is wrong.
  std::filesystem::create_directories(store.parent_path(), ignored);
  return ReplaceDatabase(store, [&](const StagedFile& staged) {
    absl::Status status = CopyBytes(backup.get(), staged.descriptor());
    if (status.ok()) status = VerifyBackup(staged.path());
    REPLAN_RETURN_IF_ERROR(AddErrorContext(
        status, "the backup ", file == "-" ? "on standard input" : file));
    return KeepStoreOwner(store, staged);
  });
}

}  // namespace

absl::Status BackUpStore(const Config& config, const std::string& file) {
  REPLAN_ASSIGN_OR_RETURN(const Path store, GetSqliteStorePath(config));
  return AddErrorContext(BackUpTo(file, store), "cannot back up the store ",
                         store.string());
}

absl::Status RestoreStore(const Config& config, const std::string& file) {
  REPLAN_ASSIGN_OR_RETURN(const Path store, GetSqliteStorePath(config));
  return AddErrorContext(RestoreFrom(file, store), "cannot restore the store ",
                         store.string());
}

}  // namespace replan::server

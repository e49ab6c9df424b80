#include "server/store/store.h"

#include <cerrno>
#include <fstream>
#include <random>

#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "core/base/status_macros.h"
#include "server/store/postgres_store.h"
#include "server/store/sqlite_store.h"

namespace replan::server {
namespace {

class MemoryStore final : public Store {
 public:
  bool durable() const override { return false; }
  std::string description() const override { return "memory"; }

  // With no record of earlier runs, the clock keeps revisions from repeating:
  // no map changes a million times a second.
  absl::StatusOr<StoredState> Load() override {
    return StoredState{.highest_revision = static_cast<uint64_t>(
                           absl::ToUnixMicros(absl::Now()))};
  }

  absl::Status Commit(std::span<const Write> /*batch*/) override {
    return absl::OkStatus();
  }
};

}  // namespace

absl::StatusOr<StoreAddress> ParseStoreAddress(const Config& config) {
  using Kind = StoreAddress::Kind;
  std::string address = config.store;
  if (!config.store_file.empty()) {
    REPLAN_ASSIGN_OR_RETURN(address, ReadSecret(config.store_file));
  }
  if (address.starts_with("postgresql://") ||
      address.starts_with("postgres://")) {
    return StoreAddress{Kind::kPostgres, address};
  }
  if (address == "memory") return StoreAddress{Kind::kMemory};
  absl::string_view path = address;
  if (absl::ConsumePrefix(&path, "sqlite:") && !path.empty()) {
    return StoreAddress{Kind::kSqlite, std::string(path)};
  }
  // The error omits the address, which may contain a password.
  return InvalidArgument(
      "--store must be memory, sqlite:PATH or postgresql://...");
}

absl::StatusOr<std::unique_ptr<Store>> OpenStore(const Config& config) {
  REPLAN_ASSIGN_OR_RETURN(const StoreAddress address,
                          ParseStoreAddress(config));
  if (address.kind == StoreAddress::Kind::kPostgres) {
    return OpenPostgresStore(
        {address.location, config.store_password_file,
         std::chrono::duration_cast<std::chrono::milliseconds>(
             FromSeconds(config.store_timeout_seconds))});
  }
  if (address.kind == StoreAddress::Kind::kSqlite) {
    return OpenSqliteStore(address.location);
  }
  return std::make_unique<MemoryStore>();
}

absl::Status CheckSchemaVersion(int64_t version) {
  if (version <= kSchemaVersion) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("a newer server wrote it: its schema is version ", version,
                   ", and this server knows version ", kSchemaVersion));
}

uint64_t GenerateStamp() {
  thread_local std::mt19937_64 random = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return std::uniform_int_distribution<int64_t>(1)(random);
}

absl::StatusOr<std::string> ReadSecret(const std::string& path) {
  std::ifstream file(path);
  if (!file) return absl::ErrnoToStatus(errno, "cannot read " + path);
  std::string line;
  std::getline(file, line);
  if (line.ends_with('\r')) line.pop_back();
  if (line.empty())
    return InvalidArgument("the first line of ", path, " is empty");
  return line;
}

}  // namespace replan::server

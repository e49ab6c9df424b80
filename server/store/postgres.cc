#include "server/store/postgres.h"

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/status_macros.h"
#include "server/store/store.h"

namespace replan::server {
namespace {

using std::chrono::milliseconds;

constexpr int kBinaryFormat = 1;

void AppendInt32(uint32_t value, std::string& out) {
  value = htobe32(value);
  out.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

// libpq's own messages quote what it cannot parse, and would take part of an
// unescaped password for the host, the port or the database.
absl::Status CheckUri(const std::string& uri) {
  const size_t at = uri.rfind('@');
  const size_t authority = uri.find("//") + 2;
  PQconninfoOption* const options = PQconninfoParse(uri.c_str(), nullptr);
  const bool parses = options != nullptr;
  PQconninfoFree(options);
  if (parses &&
      (at == std::string::npos || uri.find_first_of("@/", authority) == at)) {
    return absl::OkStatus();
  }
  return InvalidArgument(
      "--store is not a valid PostgreSQL URI; check its parameters, and "
      "percent-encode any @, / or % in a name or password");
}

std::string CollapseWhitespace(std::string text) {
  std::ranges::replace_if(text, absl::ascii_isspace, ' ');
  absl::RemoveExtraAsciiWhitespace(&text);
  return text;
}

absl::Status GetResultStatus(const PGresult* result) {
  if (const ExecStatusType kind = PQresultStatus(result);
      kind == PGRES_COMMAND_OK || kind == PGRES_TUPLES_OK) {
    return absl::OkStatus();
  }
  const char* const state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  if (state == nullptr) {
    return absl::UnavailableError(
        CollapseWhitespace(PQresultErrorMessage(result)));
  }
  const std::string cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  constexpr std::string_view kLockNotAvailable = "55P03";
  constexpr std::string_view kDiskFull = "53100";
  if (state == kLockNotAvailable) return absl::AbortedError(cause);
  if (state == kDiskFull) return absl::ResourceExhaustedError(cause);
  return absl::UnavailableError(cause);
}

}  // namespace

milliseconds GetTransferTimeout(size_t bytes) {
  constexpr size_t kBytesPerMillisecond = 5'000;
  return milliseconds(bytes / kBytesPerMillisecond);
}

Postgres::Rows::Rows(PGresult* result) : result_(result, PQclear) {}

int Postgres::Rows::size() const { return PQntuples(result_.get()); }

int64_t Postgres::Rows::GetInteger(int row, int column) const {
  uint64_t value = 0;
  if (PQgetlength(result_.get(), row, column) != sizeof(value)) return 0;
  std::memcpy(&value, PQgetvalue(result_.get(), row, column), sizeof(value));
  return static_cast<int64_t>(be64toh(value));
}

std::string Postgres::Rows::GetBytes(int row, int column) const {
  return {PQgetvalue(result_.get(), row, column),
          static_cast<size_t>(PQgetlength(result_.get(), row, column))};
}

void Postgres::Array::Add(std::string_view element) {
  ++count_;
  AppendInt32(element.size(), elements_);
  elements_ += element;
}

// The dimensions, whether there are nulls, the type, the length and the first
// index, then each element after its size.
std::string Postgres::Array::Encode() const {
  std::string bytes;
  for (const uint32_t word :
       {1U, 0U, static_cast<uint32_t>(type_), count_, 1U}) {
    AppendInt32(word, bytes);
  }
  return bytes + elements_;
}

std::string Postgres::EncodeBigint(uint64_t value) {
  value = htobe64(value);
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

absl::StatusOr<std::unique_ptr<Postgres>> Postgres::Open(
    const Address& address) {
  REPLAN_RETURN_IF_ERROR(CheckUri(address.uri));
  std::string password;
  if (!address.password_file.empty()) {
    REPLAN_ASSIGN_OR_RETURN(password, ReadSecret(address.password_file));
  }
  const std::string seconds = absl::StrCat(
      std::chrono::ceil<std::chrono::seconds>(address.timeout).count());
  // The URI overrides what is before it, and is overridden by what follows,
  // unless that is empty. A standby would give stale routes.
  const std::array<const char*, 7> keys = {
      "connect_timeout", "fallback_application_name", "dbname", "password",
      "client_encoding", "target_session_attrs",      nullptr};
  const std::array<const char*, 7> values = {
      seconds.c_str(),  "replan-server", address.uri.c_str(),
      password.c_str(), "UTF8",          "primary",
      nullptr};

  std::unique_ptr<Postgres> database(new Postgres(address.timeout));
  PGconn* const connection = database->connection_ =
      PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/1);
  if (PQstatus(connection) != CONNECTION_OK ||
      PQsetnonblocking(connection, 1) != 0 ||
      PQenterPipelineMode(connection) != 1) {
    return database->MarkDisconnected(PQerrorMessage(connection));
  }
  // They would go to standard error, outside the log's format.
  PQsetNoticeProcessor(
      connection, [](void*, const char*) {}, nullptr);
  return database;
}

Postgres::~Postgres() { PQfinish(connection_); }

std::string Postgres::Describe() const {
  return absl::StrCat("postgresql://", PQuser(connection_), "@",
                      PQhost(connection_), ":", PQport(connection_), "/",
                      PQdb(connection_));
}

absl::Status Postgres::MarkDisconnected(const std::string& cause) {
  connection_status_.Update(absl::UnavailableError(CollapseWhitespace(cause)));
  return connection_status_;
}

absl::Status Postgres::Prepare(const char* sql) {
  if (prepared_.contains(sql)) return absl::OkStatus();
  std::string name = absl::StrCat("s", prepared_.size());
  if (PQsendPrepare(connection_, name.c_str(), sql, 0, nullptr) != 1 ||
      PQpipelineSync(connection_) != 1) {
    return MarkDisconnected(PQerrorMessage(connection_));
  }
  REPLAN_RETURN_IF_ERROR(CollectResults(1, 0).status());
  prepared_.emplace(sql, std::move(name));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Postgres::Rows>> Postgres::Run(
    std::span<const Statement> statements) {
  REPLAN_RETURN_IF_ERROR(connection_status_);
  for (const Statement& statement : statements) {
    REPLAN_RETURN_IF_ERROR(Prepare(statement.sql));
  }
  size_t bytes = 0;
  for (const Statement& statement : statements) {
    std::vector<const char*> values;
    std::vector<int> lengths;
    for (const std::string& parameter : statement.parameters) {
      values.push_back(parameter.data());
      lengths.push_back(static_cast<int>(parameter.size()));
      bytes += parameter.size();
    }
    const std::vector<int> formats(values.size(), kBinaryFormat);
    // Only a sync starts the server's idle-transaction timer, so without one a
    // client that hung here would keep its locks.
    if (PQsendQueryPrepared(connection_, prepared_[statement.sql].c_str(),
                            static_cast<int>(values.size()), values.data(),
                            lengths.data(), formats.data(),
                            kBinaryFormat) != 1 ||
        PQpipelineSync(connection_) != 1) {
      return MarkDisconnected(PQerrorMessage(connection_));
    }
  }
  return CollectResults(statements.size(), bytes);
}

absl::StatusOr<Postgres::Rows> Postgres::Run(Statement statement) {
  REPLAN_ASSIGN_OR_RETURN(std::vector<Rows> results,
                          Run(std::span(&statement, 1)));
  return std::move(results.front());
}

// Each command gives its result, a null, and then the result of its sync.
absl::StatusOr<std::vector<Postgres::Rows>> Postgres::CollectResults(
    size_t count, size_t bytes) {
  std::vector<Rows> results;
  absl::Status status;
  for (size_t synced = 0; synced < count;) {
    const absl::Status ready =
        WaitForResult(timeout_ + GetTransferTimeout(bytes));
    // An error received before the disconnection is probably its cause.
    if (!ready.ok())
      return status.ok() || absl::IsAborted(status) ? ready : status;
    PGresult* const result = PQgetResult(connection_);
    if (result == nullptr) continue;
    Rows rows(result);
    if (PQresultStatus(result) == PGRES_PIPELINE_SYNC) {
      ++synced;
    } else {
      status.Update(GetResultStatus(result));
      results.push_back(std::move(rows));
    }
  }
  TakeNotifications();
  REPLAN_RETURN_IF_ERROR(status);
  return results;
}

// Counts poll timeouts rather than reading the clock, so that a pause of this
// process does not count as a database timeout.
absl::Status Postgres::WaitForResult(milliseconds timeout) {
  constexpr milliseconds kSlice{100};
  for (milliseconds idle_time{0}; idle_time < timeout;) {
    const int unsent = PQflush(connection_);
    if (unsent < 0 || PQstatus(connection_) != CONNECTION_OK) {
      return MarkDisconnected(PQerrorMessage(connection_));
    }
    if (PQisBusy(connection_) == 0) return absl::OkStatus();
    pollfd socket{.fd = PQsocket(connection_), .events = POLLIN};
    if (unsent > 0) socket.events |= POLLOUT;
    if (poll(&socket, 1, kSlice.count()) <= 0) {
      idle_time += kSlice;
      continue;
    }
    idle_time = {};
    if (PQconsumeInput(connection_) != 1) {
      return MarkDisconnected(PQerrorMessage(connection_));
    }
  }
  return MarkDisconnected(
      absl::StrCat("no response within ", timeout.count(), " ms"));
}

void Postgres::TakeNotifications() {
  while (PGnotify* const notification = PQnotifies(connection_)) {
    notified_ |= notification->be_pid != PQbackendPID(connection_);
    PQfreemem(notification);
  }
}

bool Postgres::Wait(int wake, milliseconds limit) {
  if (connected() && !notified_) {
    std::array<pollfd, 2> sources = {
        pollfd{.fd = PQsocket(connection_), .events = POLLIN},
        pollfd{.fd = wake, .events = POLLIN}};
    poll(sources.data(), sources.size(), static_cast<int>(limit.count()));
    if (sources[0].revents != 0 && PQconsumeInput(connection_) != 1) {
      MarkDisconnected(PQerrorMessage(connection_)).IgnoreError();
    }
    TakeNotifications();
  }
  return std::exchange(notified_, false) || !connected();
}

}  // namespace replan::server

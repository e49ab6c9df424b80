#include "server/store/sqlite.h"

#include <sqlite3.h>

#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "core/base/status_macros.h"

namespace replan::server {
namespace {

int BindValue(sqlite3_stmt* statement, int index, const Sqlite::Value& value) {
  if (const auto* number = std::get_if<int64_t>(&value)) {
    return sqlite3_bind_int64(statement, index, *number);
  }
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    return sqlite3_bind_text64(statement, index, text->data(), text->size(),
                               SQLITE_STATIC, SQLITE_UTF8);
  }
  const std::string_view bytes = std::get<Sqlite::Blob>(value).bytes;
  return sqlite3_bind_blob64(statement, index, bytes.data(), bytes.size(),
                             SQLITE_STATIC);
}

}  // namespace

int64_t Sqlite::Row::GetInteger(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string Sqlite::Row::GetBytes(int column) const {
  const void* data = sqlite3_column_blob(statement_, column);
  if (data == nullptr) return "";
  return {static_cast<const char*>(data),
          static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

absl::StatusOr<std::unique_ptr<Sqlite>> Sqlite::Open(const std::string& path) {
  // Another process may be inspecting the file or backing it up.
  constexpr int kBusyMilliseconds = 5'000;
  std::unique_ptr<Sqlite> database(new Sqlite);
  REPLAN_RETURN_IF_ERROR(database->ToStatus(
      sqlite3_open_v2(path.c_str(), &database->connection_,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr)));
  sqlite3_busy_timeout(database->connection_, kBusyMilliseconds);
  return database;
}

Sqlite::~Sqlite() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

absl::Status Sqlite::RunScript(const std::string& sql) {
  return ToStatus(
      sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr));
}

absl::Status Sqlite::Run(const char* sql, std::initializer_list<Value> values) {
  return Query(sql, values, [](const Row&) {});
}

absl::Status Sqlite::Query(const char* sql, std::initializer_list<Value> values,
                           absl::FunctionRef<void(const Row&)> on_row) {
  sqlite3_stmt*& cached = statements_[sql];
  if (cached == nullptr) {
    REPLAN_RETURN_IF_ERROR(ToStatus(sqlite3_prepare_v3(
        connection_, sql, -1, SQLITE_PREPARE_PERSISTENT, &cached, nullptr)));
  }
  sqlite3_stmt* const statement = cached;
  const absl::Cleanup reset = [statement] {
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
  };
  int index = 0;
  for (const Value& value : values) {
    REPLAN_RETURN_IF_ERROR(ToStatus(BindValue(statement, ++index, value)));
  }
  int code = sqlite3_step(statement);
  for (; code == SQLITE_ROW; code = sqlite3_step(statement)) {
    on_row(Row(statement));
  }
  return ToStatus(code);
}

absl::StatusOr<int64_t> Sqlite::QueryInteger(const char* sql) {
  int64_t value = 0;
  REPLAN_RETURN_IF_ERROR(
      Query(sql, {}, [&](const Row& row) { value = row.GetInteger(0); }));
  return value;
}

absl::Status Sqlite::RunTransaction(absl::FunctionRef<absl::Status()> body) {
  absl::Status status = Run("BEGIN IMMEDIATE");
  if (status.ok()) status = body();
  if (status.ok()) status = Run("COMMIT");
  // After some errors SQLite has rolled back already.
  if (sqlite3_get_autocommit(connection_) == 0) Run("ROLLBACK").IgnoreError();
  return status;
}

bool Sqlite::IsLastErrorCorruption() const {
  const int code = sqlite3_errcode(connection_);
  return code == SQLITE_NOTADB || code == SQLITE_CORRUPT;
}

absl::Status Sqlite::ToStatus(int code) const {
  if (code == SQLITE_OK || code == SQLITE_DONE) return absl::OkStatus();
  std::string cause = sqlite3_errmsg(connection_);
  if (code == SQLITE_FULL) return absl::ResourceExhaustedError(cause);
  if (const int error = sqlite3_system_errno(connection_);
      code == SQLITE_IOERR && error != 0) {
    absl::StrAppend(&cause, " (", std::generic_category().message(error), ")");
  }
  return absl::UnavailableError(cause);
}

}  // namespace replan::server

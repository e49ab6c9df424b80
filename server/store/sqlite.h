#ifndef REPLAN_SERVER_STORE_SQLITE_H_
#define REPLAN_SERVER_STORE_SQLITE_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

struct sqlite3;
struct sqlite3_stmt;

namespace replan::server {

// One connection to an SQLite database. Not thread-safe.
class Sqlite {
 public:
  struct Blob {
    std::string_view bytes;
  };
  using Value = std::variant<int64_t, std::string_view, Blob>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    int64_t GetInteger(int column) const;
    // Text or a blob.
    std::string GetBytes(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  // The file must exist.
  static absl::StatusOr<std::unique_ptr<Sqlite>> Open(const std::string& path);
  ~Sqlite();
  Sqlite(const Sqlite&) = delete;
  Sqlite& operator=(const Sqlite&) = delete;

  // Any number of statements, run once.
  absl::Status RunScript(const std::string& sql);
  // One statement, prepared once. `sql` must be a literal.
  absl::Status Run(const char* sql, std::initializer_list<Value> values = {});
  absl::Status Query(const char* sql, std::initializer_list<Value> values,
                     absl::FunctionRef<void(const Row&)> on_row);
  absl::StatusOr<int64_t> QueryInteger(const char* sql);

  // Commits if `body` succeeds, and rolls back if either fails.
  absl::Status RunTransaction(absl::FunctionRef<absl::Status()> body);

  // Whether the last call failed because the file is damaged or no database.
  bool IsLastErrorCorruption() const;

 private:
  Sqlite() = default;
  absl::Status ToStatus(int code) const;

  sqlite3* connection_ = nullptr;
  absl::flat_hash_map<const void*, sqlite3_stmt*> statements_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_STORE_SQLITE_H_

#ifndef REPLAN_SERVER_STORE_POSTGRES_H_
#define REPLAN_SERVER_STORE_POSTGRES_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"

struct pg_conn;
struct pg_result;

namespace replan::server {

// One connection to a PostgreSQL primary. Every wait has a timeout. Values use
// the binary format, so each parameter and column must have exactly the type
// that it is used as: bigint, text or bytea. Not thread-safe.
class Postgres {
 public:
  struct Address {
    std::string uri;
    // Read at each connection. Optional.
    std::string password_file;
    // The connection is considered lost after this long without a response.
    std::chrono::milliseconds timeout{};
  };

  class Rows {
   public:
    explicit Rows(pg_result* result);
    int size() const;
    int64_t GetInteger(int row, int column) const;
    // Text or bytea. Empty for null.
    std::string GetBytes(int row, int column) const;

   private:
    std::unique_ptr<pg_result, void (*)(pg_result*)> result_;
  };

  // An array parameter of one dimension.
  class Array {
   public:
    // PostgreSQL's fixed ids for the elements' types.
    enum class ElementType : uint8_t { kBytea = 17, kBigint = 20, kText = 25 };

    explicit Array(ElementType type) : type_(type) {}
    void Add(std::string_view element);
    bool empty() const { return count_ == 0; }
    std::string Encode() const;

   private:
    ElementType type_;
    uint32_t count_ = 0;
    std::string elements_;
  };

  struct Statement {
    // A constant, which is prepared at its first use.
    const char* sql;
    std::vector<std::string> parameters;
  };

  static std::string EncodeBigint(uint64_t value);

  // No error quotes the address, which may hold a password.
  static absl::StatusOr<std::unique_ptr<Postgres>> Open(const Address& address);
  ~Postgres();
  Postgres(const Postgres&) = delete;
  Postgres& operator=(const Postgres&) = delete;

  // The address in use, without the password.
  std::string Describe() const;
  // Once false, every call fails, and a commit may or may not have happened.
  bool connected() const { return connection_status_.ok(); }

  // Pipelines `statements`, and returns each one's rows or else the first
  // error. A lock timeout is ABORTED.
  absl::StatusOr<std::vector<Rows>> Run(std::span<const Statement> statements);
  absl::StatusOr<Rows> Run(Statement statement);

  // Waits until `limit` has passed or the descriptor `wake` can be read.
  // Returns true, sooner, if another connection has notified this one or it is
  // lost.
  bool Wait(int wake, std::chrono::milliseconds limit);

 private:
  explicit Postgres(std::chrono::milliseconds timeout) : timeout_(timeout) {}

  absl::Status Prepare(const char* sql);
  // The results of the last `count` commands, which carried `bytes`.
  absl::StatusOr<std::vector<Rows>> CollectResults(size_t count, size_t bytes);
  absl::Status WaitForResult(std::chrono::milliseconds timeout);
  absl::Status MarkDisconnected(const std::string& cause);
  void TakeNotifications();

  const std::chrono::milliseconds timeout_;
  pg_conn* connection_ = nullptr;
  absl::Status connection_status_;
  bool notified_ = false;
  absl::flat_hash_map<const void*, std::string> prepared_;
};

// The additional timeout for a statement that transfers `bytes`.
std::chrono::milliseconds GetTransferTimeout(size_t bytes);

}  // namespace replan::server

#endif  // REPLAN_SERVER_STORE_POSTGRES_H_

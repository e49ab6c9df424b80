#ifndef REPLAN_TESTS_SERVER_HARNESS_H_
#define REPLAN_TESTS_SERVER_HARNESS_H_

#include <gmock/gmock.h>
#include <grpcpp/grpcpp.h>
#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/clock.h"
#include "replan/v1/maps.grpc.pb.h"
#include "replan/v1/planner.grpc.pb.h"
#include "tests/support/postgres_process.h"
#include "tests/support/server_process.h"

// What the server's tests share. They write messages in the text format.
namespace replan::server_test {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Code = absl::StatusCode;
using std::chrono::milliseconds;

// Long enough for any expected event, on a busy machine.
inline constexpr std::chrono::seconds kWaitTimeout{60};

inline constexpr const char* kLongStoreTimeout = "--store-timeout-seconds=30";
inline constexpr std::array kStores = {"Memory", "Sqlite", "Postgres"};

void ParseText(const std::string& text, google::protobuf::Message& message);

// A message, given as itself or as text.
template <typename Message>
class Text {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Text(Message message) : message_(std::move(message)) {}
  Text(const std::string& text) { ParseText(text, message_); }
  Text(const char* text) { ParseText(text, message_); }
  // NOLINTEND(google-explicit-constructor)
  const Message& operator*() const { return message_; }

 private:
  Message message_;
};

// "S>A 1, A>G 2" is two one-way edges with these ids, and their nodes.
v1::CreateMapRequest MakeGraphMap(const std::string& edges,
                                  const std::string& name = "m");
// "..#/..." is two rows, with a wall; four neighbours.
v1::CreateMapRequest MakeGridMap(const std::string& rows);
// A square of uneven costs, on which searches take a while.
v1::CreateMapRequest MakeRandomCostMap(int side);
// Options and locations for MakeRandomCostMap(1000) that keep a worker busy for
// seconds.
std::string MakeLongTrip();

inline constexpr const char* kShortcut = "S>A 1, A>G 1, S>G 5";

// A session on the map "m" from one node to another. More fields may follow.
std::string FormatNewSession(const std::string& name,
                             const std::string& from = "S",
                             const std::string& to = "G");

inline absl::Status ToStatus(const absl::Status& status) { return status; }
template <typename Value>
absl::Status ToStatus(const absl::StatusOr<Value>& result) {
  return result.status();
}
absl::Status ToStatus(const grpc::Status& status);
absl::Status ToStatus(const v1::SessionEvent& event);

MATCHER(Succeeds, "") {
  *result_listener << ToStatus(arg);
  return ToStatus(arg).ok();
}
MATCHER_P2(Fails, code, text, "") {
  *result_listener << ToStatus(arg);
  return ToStatus(arg).code() == code &&
         ::testing::Value(std::string(ToStatus(arg).message()),
                          HasSubstr(text));
}
// Of a route, or of anything with one.
MATCHER_P(Costs, cost, "") {
  v1::Route route;
  if constexpr (requires { arg.route(); }) {
    route = arg.route();
  } else {
    route = arg;
  }
  *result_listener << route.ShortDebugString();
  return route.outcome() == v1::OUTCOME_FOUND &&
         std::abs(route.cost() - cost) <= 1e-4 * cost;
}

// Waits until the condition holds, or kWaitTimeout has passed.
bool WaitUntil(const std::function<bool()>& condition);

class TemporaryDirectory {
 public:
  TemporaryDirectory();
  ~TemporaryDirectory() { std::filesystem::remove_all(path_); }
  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// A Navigate stream.
class Stream {
 public:
  // If `stalled`, reads nothing until Resume.
  Stream(v1::PlannerService::Stub& stub, const std::string& token,
         bool stalled);
  ~Stream();

  void Resume();
  bool Send(const Text<v1::SessionUpdate>& update);
  bool SendAll(const v1::NavigateRequest& request);
  std::optional<v1::SessionEvent> Poll(Clock::duration wait);
  // Fails the test if no event arrives within kWaitTimeout.
  v1::SessionEvent Next();
  v1::SessionEvent SendAndReceive(const Text<v1::SessionUpdate>& update);
  // Sends an invalid update as a barrier. Succeeds if its rejection is the next
  // event, and no other follows within 100 ms.
  ::testing::AssertionResult ExpectNoEvent();
  void HalfClose() { stream_->WritesDone(); }
  // Waits for the server to end it.
  absl::Status End();

 private:
  grpc::ClientContext context_;
  std::unique_ptr<
      grpc::ClientReaderWriter<v1::NavigateRequest, v1::NavigateResponse>>
      stream_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<v1::SessionEvent> events_;
  std::thread reader_;
};

// Every call of the API, on one connection. Thread-safe.
class Api {
 public:
  explicit Api(const std::string& address, std::string token = "",
               const std::shared_ptr<grpc::ChannelCredentials>& credentials =
                   grpc::InsecureChannelCredentials());

#define REPLAN_TEST_CALL(Method, stub)                                  \
  absl::StatusOr<v1::Method##Response> Method(                          \
      const Text<v1::Method##Request>& request) {                       \
    v1::Method##Response response;                                      \
    const grpc::Status status =                                         \
        (stub)->Method(MakeClientContext().get(), *request, &response); \
    if (!status.ok()) return ToStatus(status);                          \
    return response;                                                    \
  }
  REPLAN_TEST_CALL(CreateMap, maps_)
  REPLAN_TEST_CALL(GetMap, maps_)
  REPLAN_TEST_CALL(ListMaps, maps_)
  REPLAN_TEST_CALL(DeleteMap, maps_)
  REPLAN_TEST_CALL(UpdateCosts, maps_)
  REPLAN_TEST_CALL(ListChanges, maps_)
  REPLAN_TEST_CALL(Plan, planner_)
  REPLAN_TEST_CALL(CostMatrix, planner_)
  REPLAN_TEST_CALL(UpdateSession, planner_)
  REPLAN_TEST_CALL(GetSession, planner_)
  REPLAN_TEST_CALL(ListSessions, planner_)
  REPLAN_TEST_CALL(DeleteSession, planner_)
#undef REPLAN_TEST_CALL

  std::unique_ptr<Stream> Navigate(bool stalled = false) {
    return std::make_unique<Stream>(*planner_, token_, stalled);
  }
  // Whether gRPC's health service says that it is serving.
  bool IsServing(const std::string& service = "");

  // These are on the map "m", and fail the test if the call fails. Change
  // returns the revision.
  uint64_t Change(const std::string& change);
  v1::Route Route(const std::string& request =
                      R"(start { node: "S" } goals { node: "G" })");
  absl::StatusOr<v1::UpdateSessionResponse> Update(const std::string& update) {
    return UpdateSession("update {" + update + "}");
  }

  std::unique_ptr<grpc::ClientContext> MakeClientContext() const;
  v1::PlannerService::Stub& planner() { return *planner_; }
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

 private:
  const std::string token_;
  const std::shared_ptr<grpc::Channel> channel_;
  const std::unique_ptr<v1::MapService::Stub> maps_;
  const std::unique_ptr<v1::PlannerService::Stub> planner_;
};

// Starts a real server, and checks that it ends cleanly.
class ServerTest : public ::testing::Test {
 protected:
  // Throws if it does not start.
  void Start(const std::vector<std::string>& flags = {});
  void StartWith(const Text<v1::CreateMapRequest>& map,
                 const std::vector<std::string>& flags = {});
  // The flag for a store in `directory_`.
  std::string GetSqliteFlag() const {
    return "--store=sqlite:" + directory_ / "db";
  }
  // The flag for one of kStores. Starts PostgreSQL if needed.
  std::string GetStoreFlag(std::string_view store);
  void TearDown() override;

  // The status and the body.
  std::pair<int, std::string> HttpGet(const std::string& path) const;
  // The value of one series, such as `replan_sessions`. If the series is
  // absent, returns `if_absent`, or fails the test if that is unset.
  double GetMetric(const std::string& series,
                   std::optional<double> if_absent = std::nullopt) const;

  const TemporaryDirectory directory_;
  std::optional<PostgresProcess> postgres_;
  std::unique_ptr<ServerProcess> server_;
  std::unique_ptr<Api> api_;
};

}  // namespace replan::server_test

#endif  // REPLAN_TESTS_SERVER_HARNESS_H_

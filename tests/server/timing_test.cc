#include <atomic>
#include <future>

#include "tests/server/harness.h"

namespace replan::server_test {
namespace {

// One worker, and a map on which MakeLongTrip takes many seconds. The tests
// distinguish a prompt answer from one that waited for it, by a wide margin.
class Timing : public ServerTest {
 protected:
  static constexpr std::chrono::seconds kMaxLatency{2};
  static constexpr const char* kShortTrip =
      "start { cell {} } goals { cell { x: 3 } }";

  void Open(std::vector<std::string> flags = {}) {
    flags.emplace_back("--workers=1");
    StartWith(MakeRandomCostMap(1000), flags);
  }

  static std::string MakeLongPlan() {
    return "map: 'm' start { cell {} }" + MakeLongTrip();
  }
  static std::string MakeLongSession() {
    return "session: 'v' map: 'm' position { cell {} }" + MakeLongTrip();
  }
  static std::string MakeLongMatrix() {
    std::string matrix = "map: 'm'";
    for (int i = 0; i < 100; ++i) {
      absl::StrAppendFormat(
          &matrix, " starts { cell { x: %d } } goals { cell { x: %d y: 999 } }",
          i, i);
    }
    return matrix;
  }
  static std::string WithBudget(std::string request, int millis) {
    return request.insert(
        request.find("algorithm:"),
        absl::StrCat("time_budget { nanos: ", millis, "000000 } "));
  }

  // Returns once the search has begun.
  std::future<grpc::Status> StartLongPlan(grpc::ClientContext& context) {
    auto result = std::async(std::launch::async, [&] {
      v1::PlanResponse response;
      return api_->planner().Plan(
          &context, *Text<v1::PlanRequest>(MakeLongPlan()), &response);
    });
    EXPECT_TRUE(WaitUntilSearching());
    return result;
  }
  bool WaitUntilSearching() const {
    return WaitUntil(
        [&] { return GetMetric("replan_search_memory_bytes") > 0; });
  }
};

TEST_F(Timing, ALongPlanDelaysNoOtherAndCanBeCancelled) {
  Open();
  grpc::ClientContext context;
  auto long_plan = StartLongPlan(context);

  const Clock::time_point start = Clock::now();
  EXPECT_EQ(api_->Plan(WithBudget(MakeLongPlan(), 5)).value().route().outcome(),
            v1::OUTCOME_BUDGET_EXHAUSTED);
  EXPECT_EQ(api_->Route(kShortTrip).outcome(), v1::OUTCOME_FOUND);
  api_->Change("cells { x: 5 y: 5 } blocked: true");
  EXPECT_LT(Clock::now() - start, kMaxLatency);

  context.TryCancel();
  EXPECT_THAT(long_plan.get(), Fails(Code::kCancelled, ""));
  EXPECT_TRUE(WaitUntil([&] {
    return GetMetric(R"(replan_errors_total{code="CANCELLED",method="Plan"})",
                     /*if_absent=*/0) == 1 &&
           GetMetric("replan_search_memory_bytes") == 0;
  }));
}

TEST_F(Timing, AMatrixCountsAsSearchMemoryAndCanBeCancelled) {
  Open();
  grpc::ClientContext context;
  auto matrix = std::async(std::launch::async, [&] {
    v1::CostMatrixResponse response;
    return api_->planner().CostMatrix(
        &context, *Text<v1::CostMatrixRequest>(MakeLongMatrix()), &response);
  });
  EXPECT_TRUE(WaitUntilSearching());
  context.TryCancel();
  EXPECT_THAT(matrix.get(), Fails(Code::kCancelled, ""));
  EXPECT_TRUE(WaitUntil([&] {
    return GetMetric(
               R"(replan_errors_total{code="CANCELLED",method="CostMatrix"})",
               /*if_absent=*/0) == 1 &&
           GetMetric("replan_search_memory_bytes") == 0;
  }));
}

TEST_F(Timing, AGrpcDeadlineGetsAnAnswerRatherThanATimeOut) {
  Open();
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + milliseconds(1500));
  v1::PlanResponse response;
  EXPECT_THAT(api_->planner().Plan(
                  &context, *Text<v1::PlanRequest>(MakeLongPlan()), &response),
              Succeeds());
  EXPECT_EQ(response.route().outcome(), v1::OUTCOME_BUDGET_EXHAUSTED);
}

TEST_F(Timing, TheServersOwnLimitEndsASearch) {
  Open({"--max-search-seconds=0.05"});
  EXPECT_EQ(api_->Plan(MakeLongPlan()).value().route().outcome(),
            v1::OUTCOME_BUDGET_EXHAUSTED);
  EXPECT_EQ(api_->Update(MakeLongSession()).value().route().outcome(),
            v1::OUTCOME_BUDGET_EXHAUSTED);
  EXPECT_THAT(api_->CostMatrix(MakeLongMatrix()),
              Fails(Code::kResourceExhausted, "--max-search-seconds"));
}

TEST_F(Timing, ASessionsLongSearchIsEndedByABudgetOrDeletion) {
  Open();
  const auto stream = api_->Navigate();
  stream->Send(MakeLongSession() + " sequence: 1");
  ASSERT_TRUE(WaitUntilSearching());
  const Clock::time_point start = Clock::now();
  const auto event =
      stream->SendAndReceive(WithBudget(MakeLongSession(), 5) + " sequence: 2");
  EXPECT_EQ(event.sequence(), 2);
  EXPECT_EQ(event.route().outcome(), v1::OUTCOME_BUDGET_EXHAUSTED);

  stream->Send(MakeLongSession() + " sequence: 3");
  EXPECT_TRUE(stream->ExpectNoEvent());
  EXPECT_THAT(api_->DeleteSession("name: 'v'"), Succeeds());
  EXPECT_THAT(stream->Next(), Fails(Code::kNotFound, "deleted"));
  EXPECT_LT(Clock::now() - start, kMaxLatency);
}

TEST_F(Timing, ARouteIsNotSentThroughWhatClosedDuringItsSearch) {
  Open();
  const auto stream = api_->Navigate();
  stream->Send(
      R"(session: "v" map: "m" options { algorithm: ALGORITHM_DIJKSTRA }
      position { cell {} } via { cell { x: 999 y: 999 } } via { cell { x: 1 } }
      via { cell { x: 998 y: 999 } } goals { cell { x: 5 y: 5 } })");
  ASSERT_TRUE(WaitUntilSearching());
  const uint64_t revision = api_->Change("cells { x: 5 y: 5 } blocked: true");
  const v1::Route route = stream->Next().route();
  EXPECT_EQ(route.outcome(), v1::OUTCOME_GOAL_BLOCKED);
  EXPECT_EQ(route.map_revision(), revision);
}

TEST_F(Timing, ConstantChangesDoNotStarveAnAnswer) {
  StartWith(MakeRandomCostMap(300), {"--workers=1"});
  std::atomic<bool> answered = false;
  std::thread writer([&] {
    for (int i = 0; !answered; ++i) {
      api_->Change(absl::StrCat("cells { x: 299 y: 299 } cost: ", 1 + i % 50));
    }
  });
  const auto stream = api_->Navigate();
  const auto event =
      stream->SendAndReceive(R"(session: "v" map: "m" position { cell {} }
      goals { cell { x: 299 y: 299 } } options { algorithm: ALGORITHM_DIJKSTRA })");
  answered = true;
  writer.join();
  EXPECT_EQ(event.route().outcome(), v1::OUTCOME_FOUND);
}

TEST_F(Timing, OverloadShedsPlansButNotClosuresOrHealthChecks) {
  Open({"--max-pending=1"});
  grpc::ClientContext context;
  auto long_plan = StartLongPlan(context);
  EXPECT_THAT(api_->Plan(MakeLongPlan()),
              Fails(Code::kResourceExhausted, "--max-pending"));
  EXPECT_THAT(
      api_->UpdateCosts("map: 'm' changes { cells { x: 5 } blocked: true }"),
      Succeeds());
  EXPECT_TRUE(api_->IsServing());
  context.TryCancel();
  EXPECT_THAT(long_plan.get(), Fails(Code::kCancelled, ""));
  EXPECT_TRUE(WaitUntil([&] { return api_->GetMap("name: 'm'").ok(); }));
}

TEST_F(Timing, LargeRequestsAreShedPastTheCapOnTheirMemory) {
  Open({"--request-memory-mb=1"});
  grpc::ClientContext context;
  auto long_plan = StartLongPlan(context);
  v1::GetMapRequest large;
  large.set_name(std::string(1 << 20, 'x'));
  EXPECT_THAT(api_->GetMap(large),
              Fails(Code::kResourceExhausted, "--request-memory-mb"));
  EXPECT_THAT(api_->GetMap("name: 'm'"), Succeeds());
  context.TryCancel();
  EXPECT_THAT(long_plan.get(), Fails(Code::kCancelled, ""));
}

TEST_F(Timing, ABurstOfPlansStaysNearTheCapOnSearchMemory) {
  constexpr int kPlans = 24;
  StartWith(MakeRandomCostMap(300), {"--workers=1", "--search-memory-mb=1"});
  std::vector<std::future<v1::Route>> routes;
  routes.reserve(kPlans);
  for (int i = 0; i < kPlans; ++i) {
    routes.push_back(std::async(std::launch::async, [&] {
      return api_->Route(R"(start { cell {} } goals { cell { x: 299 y: 299 } }
                              options { algorithm: ALGORITHM_DIJKSTRA })");
    }));
  }
  double peak = 0;
  for (auto& route : routes) {
    while (route.wait_for(milliseconds(2)) != std::future_status::ready) {
      peak = std::max(peak, GetMetric("replan_search_memory_bytes"));
    }
    EXPECT_EQ(route.get().outcome(), v1::OUTCOME_FOUND);
  }
  // One search takes under 2 MiB, so all of them at once would take over 30.
  EXPECT_GT(peak, 0);
  EXPECT_LT(peak, 10 << 20);
}

TEST_F(Timing, AShutdownDoesNotWaitForALongPlan) {
  Open();
  grpc::ClientContext context;
  auto long_plan = StartLongPlan(context);
  EXPECT_EQ(server_->Stop(), 0);
  EXPECT_THAT(long_plan.get(), ::testing::Not(Succeeds()));
}

}  // namespace
}  // namespace replan::server_test

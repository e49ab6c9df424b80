#include "tests/server/harness.h"

namespace replan::server_test {
namespace {

using Limits = ServerTest;

TEST_F(Limits, AnUploadMayExceedGrpcsUsualLimit) {
  Start();
  EXPECT_THAT(api_->CreateMap(MakeRandomCostMap(2100)), Succeeds());
}

TEST_F(Limits, SessionsAndStreamsAreCounted) {
  StartWith(MakeGraphMap(kShortcut), {"--max-sessions=1", "--max-streams=1"});
  const auto stream = api_->Navigate();
  EXPECT_THAT(stream->SendAndReceive(FormatNewSession("a")), Costs(2));
  EXPECT_THAT(stream->SendAndReceive(FormatNewSession("b")),
              Fails(Code::kResourceExhausted, "--max-sessions"));
  EXPECT_THAT(api_->Navigate()->End(),
              Fails(Code::kResourceExhausted, "--max-streams"));

  v1::NavigateRequest flood;
  for (int i = 0; i <= 50'000; ++i) flood.add_updates();
  stream->SendAll(flood);
  EXPECT_THAT(stream->End(), Fails(Code::kResourceExhausted, "50000 updates"));
}

TEST_F(Limits, UnreadErrorsPauseAStreamAndNoneIsLost) {
  constexpr int kMessages = 60;
  constexpr int kUpdates = 1'000;
  Start();
  v1::NavigateRequest request;
  for (int i = 0; i < kUpdates; ++i)
    request.add_updates()->set_session("nobody");
  const auto stream = api_->Navigate(/*stalled=*/true);
  std::thread writer([&] {
    for (int i = 0; i < kMessages; ++i) stream->SendAll(request);
  });
  const auto refused = [&] {
    return GetMetric(R"(replan_requests_total{method="NavigateUpdate"})");
  };
  EXPECT_TRUE(WaitUntil([&] { return refused() > 16'000; }));
  std::this_thread::sleep_for(milliseconds(300));
  EXPECT_LT(refused(), kMessages * kUpdates / 2);
  stream->Resume();
  for (int i = 0; i < kMessages * kUpdates; ++i) stream->Next();
  writer.join();
  EXPECT_TRUE(stream->ExpectNoEvent());
}

TEST_F(Limits, AnEvictedSessionRebuildsTransparently) {
  StartWith(MakeRandomCostMap(400), {"--search-memory-mb=1"});
  const auto stream = api_->Navigate();
  const std::string goal = "goals { cell { x: 399 y: 399 } }";
  for (int i = 0; i < 8; ++i) {
    stream->SendAndReceive(
        absl::StrCat("session: 'v", i, "' map: 'm' position { cell {} }", goal,
                     "options { algorithm: ALGORITHM_D_STAR_LITE "
                     "heuristic: HEURISTIC_ZERO }"));
  }
  EXPECT_TRUE(WaitUntil([&] {
    return GetMetric("replan_evictions_total") > 0 &&
           GetMetric("replan_search_memory_bytes") <= 1 << 20;
  }));
  api_->Change("cells { y: 200 width: 390 } blocked: true");
  const double best = api_->Route("start { cell {} }" + goal).cost();
  for (int i = 0; i < 8; ++i) EXPECT_THAT(stream->Next(), Costs(best));
}

TEST_F(Limits, AnIdleSessionExpiresUnlessAStreamIsAttached) {
  StartWith(MakeGraphMap(kShortcut),
            {"--session-idle-seconds=0.1", GetSqliteFlag()});
  const auto stream = api_->Navigate();
  stream->SendAndReceive(FormatNewSession("parked"));
  ASSERT_THAT(api_->Update(FormatNewSession("gone")), Succeeds());
  EXPECT_TRUE(WaitUntil([&] { return GetMetric("replan_sessions") == 1; }));
  EXPECT_THAT(api_->GetSession("name: 'parked'"), Succeeds());
}

}  // namespace
}  // namespace replan::server_test

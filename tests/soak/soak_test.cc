// Clients that connect, stall, cancel and disappear, while a fleet keeps
// driving. Runs for two seconds, or for REPLAN_SOAK_SECONDS. A run of five
// minutes or more also checks the server's memory, and waits for it to detect
// the unresponsive clients.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <list>
#include <random>

#include "tests/server/harness.h"
#include "tests/soak/relay.h"

namespace replan::server_test {
namespace {

class Soak : public ServerTest {
 protected:
  static constexpr int kSide = 120;
  static constexpr int kFleetSize = 20;
  static constexpr int kRoundsPerSecond = 5;

  // A long-lived client. Members are destroyed in reverse order.
  struct TransientClient {
    int disconnect_round = 0;
    std::unique_ptr<Api> api;
    std::unique_ptr<Stream> stream;
    std::unique_ptr<Relay> relay;
  };

  std::string GenerateCell() {
    const auto x = random_() % kSide;
    return absl::StrFormat("{ cell { x: %d y: %d } }", x, random_() % kSide);
  }
  std::string GenerateTrip(const char* from) {
    const std::string start = GenerateCell();
    return absl::StrCat("map: 'm' ", from, start, " goals ", GenerateCell());
  }
  // Under a name that is never used again.
  std::string MakeTemporarySession() {
    return absl::StrCat("session: 'visitor-", round_, "' ",
                        GenerateTrip("position"),
                        " options { every_cell: true algorithm: ",
                        round_ % 3 == 0 ? "ALGORITHM_D_STAR_LITE" : "0", " }");
  }

  void DriveFleet(Stream& fleet) {
    fleet.Send(absl::StrCat("session: 'fleet-", round_ % kFleetSize,
                            "' sequence: ", round_ + 1, " ",
                            GenerateTrip("position")));
    api_->Change(absl::StrFormat(
        "layer: 'jam-%d' cells { x: %d y: %d width: 8 height: 8 } factor: 3 "
        "ttl { seconds: 2 }",
        round_, round_ * 37 % (kSide - 8), round_ * 53 % (kSide - 8)));
    for (bool answered = false; !answered;) {
      const v1::SessionEvent event = fleet.Next();
      ASSERT_FALSE(event.has_error()) << event.error().message();
      answered = event.sequence() == round_ + 1U;
    }
  }

  void RunTransientClient() {
    constexpr int kKinds = 8;
    constexpr int kStay = 10 * kRoundsPerSecond;
    // Longer than the server's keepalive takes.
    constexpr int kLongStay = 70 * kRoundsPerSecond;
    const int kind = round_ % kKinds;
    TransientClient transient_client{.disconnect_round = round_};
    if (kind < 3)
      transient_client.relay = std::make_unique<Relay>(server_->address());
    if (kind == 0) {  // Connects and sends nothing.
      transient_client.disconnect_round += kStay;
    } else {
      transient_client.api = std::make_unique<Api>(
          transient_client.relay ? transient_client.relay->address()
                                 : server_->address());
    }
    if (kind == 1 || kind == 2) {  // Is killed, or loses its network.
      transient_client.stream = transient_client.api->Navigate();
      EXPECT_TRUE(
          transient_client.stream->SendAndReceive(MakeTemporarySession())
              .has_route());
      transient_client.stream->Send(MakeTemporarySession());
      if (kind == 2) transient_client.disconnect_round += kLongStay;
    } else if (kind == 3) {  // Never reads.
      transient_client.stream =
          transient_client.api->Navigate(/*stalled=*/true);
      for (int i = 0; i < 5; ++i)
        transient_client.stream->Send(MakeTemporarySession());
      transient_client.disconnect_round += kStay;
    } else if (kind == 4) {
      Cancel(*transient_client.api);
    } else if (kind == 5) {
      RunAndDeleteSession(*transient_client.api);
    } else if (kind == 6) {
      ChurnMap(*transient_client.api);
    } else if (kind == 7) {
      CallReadMethods(*transient_client.api);
    }
    if (transient_client.relay) transient_client.relay->Freeze();
    transient_clients_.push_back(std::move(transient_client));
  }

  void Cancel(Api& api) {
    auto context = api.MakeClientContext();
    const auto reader = api.planner().StreamPlan(
        context.get(),
        *Text<v1::StreamPlanRequest>(
            "plan {" + GenerateTrip("start") +
            "options { algorithm: ALGORITHM_ARA_STAR epsilon: 9 } }"));
    v1::StreamPlanResponse first;
    EXPECT_TRUE(reader->Read(&first));
    context->TryCancel();

    std::string matrix = "map: 'm'";
    for (int i = 0; i < 200; ++i) {
      matrix += " starts" + GenerateCell();
      matrix += " goals" + GenerateCell();
    }
    grpc::ClientContext short_budget;
    short_budget.set_deadline(std::chrono::system_clock::now() +
                              milliseconds(5));
    v1::CostMatrixResponse costs;
    EXPECT_THAT(
        api.planner().CostMatrix(&short_budget,
                                 *Text<v1::CostMatrixRequest>(matrix), &costs),
        Fails(Code::kDeadlineExceeded, ""));
  }

  void RunAndDeleteSession(Api& api) {
    const auto stream = api.Navigate();
    EXPECT_TRUE(stream->SendAndReceive(MakeTemporarySession()).has_route());
    EXPECT_THAT(api.DeleteSession(absl::StrCat("name: 'visitor-", round_, "'")),
                Succeeds());
    stream->HalfClose();
    EXPECT_THAT(stream->End(), Succeeds());
  }

  void ChurnMap(Api& api) const {
    v1::CreateMapRequest map = MakeRandomCostMap(40);
    map.set_name(absl::StrCat("map-", round_));
    EXPECT_THAT(api.CreateMap(map), Succeeds());
    EXPECT_THAT(api.Update(absl::StrFormat(
                    "session: 'on-%s' map: '%s' position { cell {} } "
                    "goals { cell { x: 9 } } options { vehicle { radius: 1 } }",
                    map.name(), map.name())),
                Succeeds());
    map.set_replace(true);
    EXPECT_THAT(api.CreateMap(map), Succeeds());
    EXPECT_THAT(api.DeleteMap("force: true name: '" + map.name() + "'"),
                Succeeds());
  }

  void CallReadMethods(Api& api) const {
    EXPECT_THAT(api.ListChanges("map: 'm' page_size: 1"), Succeeds());
    EXPECT_THAT(api.ListSessions("page_size: 5"), Succeeds());
    EXPECT_THAT(api.GetMap(absl::StrCat("name: 'none-", round_, "'")),
                Fails(Code::kNotFound, "none"));
  }

  double GetResidentMebibytes() const {
    return GetMetric("process_resident_memory_bytes") / (1 << 20);
  }

  std::minstd_rand random_{1};
  int round_ = 0;
  std::list<TransientClient> transient_clients_;
};

TEST_F(Soak, TransientClientsLeakNoResources) {
  const char* expected = std::getenv("REPLAN_SOAK_SECONDS");
  const int seconds = expected != nullptr ? std::stoi(expected) : 2;
  const bool long_run = seconds >= 300;
  StartWith(MakeRandomCostMap(kSide),
            {GetSqliteFlag(), "--session-idle-seconds=1"});
  std::unique_ptr<Stream> fleet = api_->Navigate();

  std::vector<double> memory;
  const Clock::time_point start = Clock::now();
  for (; round_ < seconds * kRoundsPerSecond && !HasFailure(); ++round_) {
    std::this_thread::sleep_until(
        start + milliseconds(1000 / kRoundsPerSecond) * round_);
    DriveFleet(*fleet);
    RunTransientClient();
    transient_clients_.remove_if([this](const TransientClient& one) {
      return one.disconnect_round <= round_;
    });
    if (round_ % kRoundsPerSecond == 0)
      memory.push_back(GetResidentMebibytes());
    if (long_run && (round_ + 1) % (60 * kRoundsPerSecond) == 0) {
      std::cout << absl::StrFormat(
                       "%4d s: %.1f MiB, %g sessions, %g streams, %.0f s of "
                       "CPU\n",
                       (round_ + 1) / kRoundsPerSecond, GetResidentMebibytes(),
                       GetMetric("replan_sessions"),
                       GetMetric("replan_streams"),
                       GetMetric("process_cpu_seconds_total"))
                << std::flush;
    }
  }

  fleet.reset();
  transient_clients_.remove_if(
      [&](const TransientClient& one) { return !long_run || !one.relay; });
  EXPECT_TRUE(WaitUntil([&] { return GetMetric("replan_streams") == 0; }));
  EXPECT_TRUE(WaitUntil([&] {
    return GetMetric("replan_sessions") == 0 &&
           GetMetric("replan_search_memory_bytes") == 0 &&
           api_->ListChanges("map: 'm'").value().changes().empty();
  }));
  if (!long_run || HasFailure()) return;

  const auto median_of_quarter = [&](size_t quarter) {
    const size_t size = memory.size() / 4;
    const auto first = memory.begin() + (quarter - 1) * size;
    std::sort(first, first + size);
    return first[size / 2];
  };
  const double early = median_of_quarter(2);
  const double late = median_of_quarter(4);
  std::cout << absl::StrFormat(
      "Median of the second quarter %.1f MiB, of the last %.1f MiB\n", early,
      late);
  // The memory that the allocator retains varies by several percent.
  EXPECT_LE(late, early * 1.1);
}

}  // namespace
}  // namespace replan::server_test

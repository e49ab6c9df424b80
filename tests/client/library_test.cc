#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <map>

#include "client/client.h"
#include "client/navigator.h"
#include "client/places.h"
#include "tests/client/harness.h"

namespace replan::client_test {
namespace {

using client::AtCell;
using client::Navigator;

constexpr absl::Duration kWaitTimeout = absl::Minutes(1);

// On a free grid of 10 by 3 cells with four neighbours, called "hall".
class Library : public CliTestFixture {
 protected:
  void Start(const StringList& flags = {}) {
    StartServer(flags);
    v1::CreateMapRequest request;
    request.set_name("hall");
    request.set_moves(v1::MOVES_FOUR);
    v1::Grid& grid = *request.mutable_grid();
    grid.set_width(10);
    grid.set_height(3);
    grid.set_encoding(v1::CELL_ENCODING_COST);
    grid.set_cells(std::string(30, 1));
    Connect().CreateMap(request).value();
  }

  client::Client Connect() const {
    return client::Client::Open({address_}).value();
  }

  std::unique_ptr<Navigator> Navigate(client::NavigatorOptions options = {}) {
    options.max_backoff = absl::Milliseconds(200);
    return Navigator::Open({address_}, std::move(options)).value();
  }

  static v1::SessionUpdate MakeMoveUpdate(const std::string& session, int x,
                                          int y = 1) {
    v1::SessionUpdate update;
    update.set_session(session);
    *update.mutable_position() = AtCell(x, y);
    return update;
  }

  // From one end of a row to the other, for a cost of 9.
  static v1::SessionUpdate MakeTripUpdate(const std::string& session,
                                          int y = 1) {
    v1::SessionUpdate update = MakeMoveUpdate(session, 0, y);
    update.set_map("hall");
    *update.add_goals() = AtCell(9, y);
    return update;
  }

  static void Close(int x, int y, v1::Change* change) {
    change->mutable_cells()->set_x(x);
    change->mutable_cells()->set_y(y);
    change->set_blocked(true);
  }

  void CloseSharedCell(int x, int y) const {
    v1::UpdateCostsRequest request;
    request.set_map("hall");
    Close(x, y, request.add_changes());
    Connect().UpdateCosts(request).value();
  }

  // The next event of each of this many sessions.
  static std::map<std::string, v1::SessionEvent> CollectEvents(
      Navigator& navigator, size_t sessions) {
    std::map<std::string, v1::SessionEvent> events;
    while (events.size() < sessions) {
      const v1::SessionEvent event = navigator.Next(kWaitTimeout).value();
      events[event.session()] = event;
    }
    return events;
  }
};

TEST_F(Library, ErrorsKeepTheServersCodeAndCause) {
  Start();
  const absl::Status status = Connect().GetMap("yard").status();
  EXPECT_TRUE(absl::IsNotFound(status));
  EXPECT_THAT(status.ToString(), testing::HasSubstr("yard"));
}

TEST_F(Library, DrivesAndListsMoreSessionsThanOnePageHolds) {
  Start();
  std::atomic<int> routes = 0;
  const auto navigator = Navigate({.on_event = [&](const auto& event) {
    routes += event.route().cost() == 9 ? 1 : 0;
  }});
  for (int i = 0; i < 1'100; ++i)
    navigator->Send(MakeTripUpdate(std::to_string(i))).value();
  ASSERT_EQ(navigator->Flush(kWaitTimeout), absl::OkStatus());
  EXPECT_EQ(routes, 1'100);
  const auto listing = Connect().ListSessions("hall").value();
  EXPECT_EQ(listing.sessions_size(), 1'100);
  EXPECT_EQ(listing.next_page_token(), "");
}

TEST_F(Library, UnchangedWithoutARouteIsNoArrival) {
  Start();
  for (const int y : {0, 1, 2}) CloseSharedCell(5, y);
  const auto navigator = Navigate();
  navigator->Send(MakeTripUpdate("v")).value();
  EXPECT_FALSE(client::HasRoute(navigator->Next(kWaitTimeout).value()));
  navigator->Send(MakeMoveUpdate("v", 1)).value();
  const v1::SessionEvent blocked = navigator->Next(kWaitTimeout).value();
  ASSERT_TRUE(blocked.has_unchanged());
  EXPECT_FALSE(client::HasRoute(blocked));
  EXPECT_EQ(client::GetOutcome(blocked), v1::OUTCOME_NO_ROUTE);

  v1::SessionUpdate nearer = MakeMoveUpdate("v", 1);
  *nearer.add_goals() = AtCell(2, 1);
  navigator->Send(nearer).value();
  EXPECT_TRUE(client::HasRoute(navigator->Next(kWaitTimeout).value()));
  navigator->Send(MakeMoveUpdate("v", 2)).value();
  const v1::SessionEvent arrived = navigator->Next(kWaitTimeout).value();
  EXPECT_TRUE(client::HasRoute(arrived));
  EXPECT_EQ(arrived.unchanged().cost(), 0);
}

TEST_F(Library, OneSessionsErrorLeavesTheOthersRunning) {
  Start();
  const auto navigator = Navigate();
  ASSERT_TRUE(
      navigator->SendAll({MakeTripUpdate("lost", 99), MakeTripUpdate("fine")})
          .ok());
  auto events = CollectEvents(*navigator, 2);
  EXPECT_TRUE(events["lost"].has_error());
  EXPECT_EQ(events["fine"].route().cost(), 9);
  EXPECT_EQ(navigator->unanswered(), 0);

  CloseSharedCell(5, 1);
  const v1::SessionEvent pushed = navigator->Next(kWaitTimeout).value();
  EXPECT_EQ(pushed.reason(), v1::REASON_COSTS_CHANGED);
  EXPECT_EQ(pushed.route().cost(), 11);
}

TEST_F(Library, ResumesAndResendsAfterTheServerIsKilled) {
  Start(GetDurableStoreFlags());
  std::atomic<bool> connected = false;
  const auto navigator = Navigate(
      {.on_connection = [&](const auto& state) { connected = state.ok(); }});
  ASSERT_TRUE(
      navigator->SendAll({MakeTripUpdate("idle", 0), MakeTripUpdate("busy", 2)})
          .ok());
  CollectEvents(*navigator, 2);
  navigator->Send(MakeMoveUpdate("idle", 4, 0)).value();
  CollectEvents(*navigator, 1);

  // This closure goes out on the stream, but the server never reads it.
  kill(server_->pid(), SIGSTOP);
  ASSERT_EQ(waitpid(server_->pid(), nullptr, WUNTRACED), server_->pid());
  v1::SessionUpdate closure;
  closure.set_session("busy");
  Close(5, 2, closure.add_changes());
  const uint64_t sequence = navigator->Send(closure).value();
  EXPECT_FALSE(navigator->Flush(absl::Milliseconds(100)).ok());
  server_->Stop(SIGKILL);
  ASSERT_TRUE(WaitUntil([&] { return !connected; }));

  StartServer(GetDurableStoreFlags());
  std::map<std::string, v1::SessionEvent> events;
  while (events["busy"].sequence() != sequence || !events["idle"].has_route()) {
    const v1::SessionEvent event = navigator->Next(kWaitTimeout).value();
    events[event.session()] = event;
  }
  EXPECT_TRUE(connected);
  EXPECT_EQ(events["busy"].route().cost(), 11);
  EXPECT_EQ(events["idle"].route().cost(), 5);

  CloseSharedCell(7, 0);
  EXPECT_EQ(CollectEvents(*navigator, 1)["idle"].route().cost(), 7);
}

TEST_F(Library, ClosuresReachASessionWhoseResentPositionWasRefused) {
  Start(GetDurableStoreFlags());
  const auto navigator = Navigate();
  navigator->Send(MakeTripUpdate("a")).value();
  CollectEvents(*navigator, 1);
  server_->Stop(SIGKILL);
  navigator->Send(MakeMoveUpdate("a", 99)).value();
  StartServer(GetDurableStoreFlags());
  EXPECT_TRUE(navigator->Next(kWaitTimeout).value().has_error());
  EXPECT_EQ(navigator->Next(kWaitTimeout).value().route().cost(), 9);
  CloseSharedCell(5, 1);
  EXPECT_EQ(navigator->Next(kWaitTimeout).value().route().cost(), 11);
}

TEST_F(Library, ReportsASessionThatARestartedServerHasLost) {
  Start();
  const auto navigator = Navigate();
  navigator->Send(MakeTripUpdate("a")).value();
  CollectEvents(*navigator, 1);
  StartServer();
  EXPECT_TRUE(CollectEvents(*navigator, 1)["a"].has_error());
}

TEST_F(Library, AClientWorksAgainAfterAnOutage) {
  Start();
  const client::Client server = Connect();
  ASSERT_TRUE(server.ListMaps().ok());
  server_->Stop();
  EXPECT_TRUE(absl::IsUnavailable(server.ListMaps().status()));
  StartServer();
  EXPECT_TRUE(server.ListMaps().ok() || server.ListMaps().ok());
}

TEST_F(Library, StopsAfterTheOutageTimeout) {
  const auto navigator = Navigate({.give_up_after = absl::Milliseconds(100)});
  EXPECT_TRUE(absl::IsUnavailable(navigator->Next(kWaitTimeout).status()));
  EXPECT_TRUE(
      absl::IsUnavailable(navigator->Send(MakeTripUpdate("a")).status()));
}

TEST_F(Library, LimitsUnansweredUpdatesWithoutAServer) {
  const auto navigator = Navigate({.max_unanswered = 2});
  EXPECT_TRUE(
      navigator->SendAll({MakeTripUpdate("a"), MakeTripUpdate("b")}).ok());
  EXPECT_TRUE(
      absl::IsResourceExhausted(navigator->Send(MakeTripUpdate("c")).status()));
}

}  // namespace
}  // namespace replan::client_test

#include <sys/resource.h>

#include <cstdlib>
#include <fstream>
#include <random>

#include "server/store/sqlite.h"
#include "tests/server/harness.h"

namespace replan::server_test {
namespace {

class Store : public ServerTest {
 protected:
  void Restart(int signal = SIGKILL) {
    server_->Stop(signal);
    Start({GetSqliteFlag()});
  }
  // As a full disk does, this fails every write that would grow a file.
  void LimitFileSize(rlim_t bytes) const {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(server_->pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  }
  std::unique_ptr<server::Sqlite> OpenDatabase() const {
    return server::Sqlite::Open(directory_ / "db").value();
  }
  v1::GetSessionResponse GetSessionV() {
    return api_->GetSession("name: 'v'").value();
  }
};

TEST_F(Store, AClosedLaneStaysClosedAfterAKill) {
  StartWith(MakeGraphMap(kShortcut), {GetSqliteFlag()});
  const uint64_t revision = api_->Change(R"(edge: "A>G" blocked: true)");
  Restart();
  EXPECT_THAT(api_->Route(), Costs(5));
  EXPECT_EQ(api_->Route().map_revision(), revision);

  ASSERT_THAT(api_->DeleteMap("name: 'm'"), Succeeds());
  Restart();
  EXPECT_GT(api_->CreateMap(MakeGraphMap(kShortcut)).value().map().revision(),
            revision);
  EXPECT_THAT(api_->Route(), Costs(2));
}

TEST_F(Store, LayersKeepTheirExpiry) {
  StartWith(MakeGraphMap(kShortcut), {GetSqliteFlag()});
  api_->Change(R"(layer: "long" edge: "S>A" factor: 2 ttl { seconds: 1000 })");
  api_->Change(
      R"(layer: "short" edge: "A>G" blocked: true ttl { nanos: 200000000 })");
  server_->Stop(SIGKILL);
  std::this_thread::sleep_for(milliseconds(1100));
  Restart();
  EXPECT_TRUE(WaitUntil([&] { return api_->Route().cost() < 4; }));
  const auto listing = api_->ListChanges("map: 'm'").value();
  ASSERT_EQ(listing.changes_size(), 1);
  EXPECT_NEAR(listing.changes(0).ttl().seconds(), 969, 29);
}

TEST_F(Store, SessionsResumeByName) {
  StartWith(MakeGraphMap("S>A 1, A>B 1, B>G 1, B>C 2, C>G 2, A>G 1"),
            {GetSqliteFlag()});
  ASSERT_THAT(api_->Update(FormatNewSession("deleted")), Succeeds());
  ASSERT_THAT(api_->DeleteSession("name: 'deleted'"), Succeeds());
  ASSERT_THAT(api_->Update(FormatNewSession("v") +
                           R"(commitment { edges: ["S>A", "A>B"] }
                                                options { switch_margin: 0.5 })"),
              Succeeds());
  EXPECT_THAT(api_->Update(R"(session: "v" position { node: "A" }
                              changes { edge: "B>G" blocked: true })")
                  .value(),
              Costs(5));
  Restart();
  EXPECT_THAT(api_->GetSession("name: 'deleted'"), Fails(Code::kNotFound, ""));
  EXPECT_EQ(GetSessionV().session().options().switch_margin(), 0.5);
  const auto stream = api_->Navigate();
  EXPECT_THAT(stream->SendAndReceive("session: 'v'"), Costs(5));
  api_->Change(R"(edge: "C>G" cost: 3)");
  EXPECT_NEAR(stream->Next().unchanged().cost(), 6, 1e-3);
}

TEST_F(Store, PositionsAreWrittenSoonAndAtShutdown) {
  StartWith(MakeGraphMap(kShortcut), {GetSqliteFlag()});
  ASSERT_THAT(api_->Update(FormatNewSession("v")), Succeeds());
  const double commits = GetMetric("replan_store_commit_seconds_count");
  ASSERT_THAT(api_->Update("session: 'v' position { node: 'A' }"), Succeeds());
  ASSERT_TRUE(WaitUntil([&] {
    return GetMetric("replan_store_commit_seconds_count") > commits;
  }));
  Restart();
  EXPECT_EQ(GetSessionV().session().position().node(), "A");
  ASSERT_THAT(api_->Update("session: 'v' position { node: 'G' }"), Succeeds());
  Restart(SIGTERM);
  EXPECT_EQ(GetSessionV().session().position().node(), "G");
}

TEST_F(Store, AClearedPrivateLayerStaysClearedAfterAKill) {
  StartWith(MakeGridMap(".#./..."), {GetSqliteFlag()});
  ASSERT_THAT(
      api_->Update(
          R"(session: "v" map: "m" position { cell {} } goals { cell { x: 2 } }
      changes { layer: "door" cells { x: 1 } cost: 1 open: true })"),
      Succeeds());
  ASSERT_THAT(
      api_->Update("session: 'v' changes { layer: 'door' clear: true }"),
      Succeeds());
  Restart();
  EXPECT_THAT(GetSessionV(), Costs(4));
}

TEST_F(Store, APassedViaPointStaysPassedAfterAKill) {
  StartWith(MakeGraphMap("S>A 1, A>B 1, B>S 1, B>G 1"), {GetSqliteFlag()});
  ASSERT_THAT(api_->Update(FormatNewSession("v") + "via { node: 'A' }"),
              Succeeds());
  ASSERT_THAT(api_->Update("session: 'v' position { node: 'A' }"), Succeeds());
  Restart();
  EXPECT_THAT(api_->Update("session: 'v' position { node: 'B' }").value(),
              Costs(1));
}

TEST_F(Store, AReplacedLayoutAndItsStrandedSessionAreRestored) {
  StartWith(MakeGraphMap(kShortcut), {GetSqliteFlag()});
  api_->Change(R"(edge: "S>A" factor: 3)");
  ASSERT_THAT(api_->Update(FormatNewSession("v", "S", "A")), Succeeds());
  ASSERT_THAT(api_->Update("session: 'v' goals { node: 'G' }"), Succeeds());
  v1::CreateMapRequest smaller = MakeGraphMap("S>A 2");
  smaller.set_replace(true);
  ASSERT_THAT(api_->CreateMap(smaller), Succeeds());
  Restart();
  EXPECT_THAT(api_->GetSession("name: 'v'"),
              Fails(Code::kFailedPrecondition, "\"G\""));
  EXPECT_THAT(api_->Update("session: 'v' goals { node: 'A' }").value(),
              Costs(6));
}

TEST_F(Store, HistoryIsCompacted) {
  StartWith(MakeGridMap(std::string(200, '.')), {GetSqliteFlag()});
  ASSERT_THAT(api_->Update("session: 'v' map: 'm' position { cell {} } goals { "
                           "cell { x: 199 } }"),
              Succeeds());
  for (int round = 1; round <= 100; ++round) {
    std::string changes;
    for (int x = 0; x < 200; ++x) {
      absl::StrAppendFormat(&changes, " changes { cells { x: %d } cost: %d }",
                            x, round);
    }
    ASSERT_THAT(api_->UpdateCosts("map: 'm'" + changes), Succeeds());
    ASSERT_THAT(api_->Update("session: 'v'" + changes), Succeeds());
  }
  Restart();
  EXPECT_LT(
      OpenDatabase()->QueryInteger("SELECT count(*) FROM map_changes").value(),
      25);
  EXPECT_LT(OpenDatabase()
                ->QueryInteger("SELECT count(*) FROM session_changes")
                .value(),
            25);
  EXPECT_THAT(api_->Route("start { cell {} } goals { cell { x: 199 } }"),
              Costs(19'900));
  api_->Change("clear: true");
  EXPECT_THAT(GetSessionV(), Costs(19'900));
}

TEST_F(Store, AFileThatIsInUseNewerOrForeignIsRefused) {
  Start({GetSqliteFlag()});
  EXPECT_THAT(ServerProcess::Start({GetSqliteFlag()}),
              Fails(Code::kUnavailable, "another server"));
  server_->Stop();
  ASSERT_THAT(OpenDatabase()->RunScript("PRAGMA user_version = 99"),
              Succeeds());
  EXPECT_THAT(ServerProcess::Start({GetSqliteFlag()}),
              Fails(Code::kUnavailable, "version 99"));
  ASSERT_THAT(OpenDatabase()->RunScript("PRAGMA application_id = 1"),
              Succeeds());
  EXPECT_THAT(ServerProcess::Start({GetSqliteFlag()}),
              Fails(Code::kUnavailable, "another program"));
  std::ofstream(directory_ / "db") << std::string(200, 'x');
  EXPECT_THAT(ServerProcess::Start({GetSqliteFlag()}),
              Fails(Code::kUnavailable, "not a database"));
}

TEST_F(Store, AFullDiskRejectsWritesAtomicallyAndRecovers) {
  StartWith(MakeGraphMap(kShortcut), {GetSqliteFlag()});
  const auto stream = api_->Navigate();
  const uint64_t revision =
      stream->SendAndReceive(FormatNewSession("v")).route().map_revision();

  LimitFileSize(1);
  const auto refused =
      Fails(Code::kUnavailable, "the store cannot be written to");
  const std::string close = R"(changes { edge: "A>G" blocked: true })";
  EXPECT_THAT(api_->UpdateCosts("map: 'm'" + close), refused);
  EXPECT_THAT(stream->SendAndReceive("session: 'v'" + close), refused);
  EXPECT_THAT(stream->SendAndReceive(FormatNewSession("new")), refused);
  EXPECT_THAT(api_->CreateMap(MakeGraphMap(kShortcut, "new")), refused);
  EXPECT_THAT(api_->DeleteSession("name: 'v'"), refused);
  EXPECT_THAT(api_->DeleteMap("name: 'm' force: true"), refused);
  EXPECT_FALSE(api_->IsServing("writes"));
  EXPECT_TRUE(api_->IsServing("liveness"));
  EXPECT_EQ(HttpGet("/readyz").first, 200);
  EXPECT_EQ(api_->Route().map_revision(), revision);
  EXPECT_THAT(GetSessionV(), Costs(2));
  EXPECT_TRUE(stream->SendAndReceive("session: 'v' position { node: 'A' }")
                  .has_unchanged());

  LimitFileSize(RLIM_INFINITY);
  EXPECT_TRUE(WaitUntil([&] { return api_->IsServing("writes"); }));
  EXPECT_THAT(api_->Update(FormatNewSession("later")), Succeeds());
  EXPECT_EQ(api_->Change(R"(edge: "S>G" cost: 6)"), revision + 1);
  Restart(SIGTERM);
  EXPECT_THAT(GetSessionV(), Costs(1));
  EXPECT_EQ(api_->ListSessions("").value().sessions_size(), 2);
  EXPECT_EQ(api_->ListMaps("").value().maps_size(), 1);
}

// Each writer counts upwards in the cost of two cells at once: the even ones on
// the map, the odd ones in a session. REPLAN_KILLS sets the number of kills.
TEST_F(Store, KillsUnderLoadLoseNothingAcknowledged) {
  constexpr int kWriters = 4;
  const char* setting = std::getenv("REPLAN_KILLS");
  const int kills = setting != nullptr ? std::stoi(setting) : 5;
  StartWith(MakeGridMap("../##/../##/../##/.."), {GetSqliteFlag()});
  const auto ends = [](const char* start, int writer) {
    return absl::StrFormat(
        "%s { cell { y: %d } } goals { cell { x: 1 y: %d } }", start,
        2 * writer, 2 * writer);
  };
  const auto write = [&](int writer, int count) {
    std::string changes;
    for (int x = 0; x < 2; ++x) {
      absl::StrAppendFormat(&changes,
                            " changes { cells { x: %d y: %d } cost: %d }", x,
                            2 * writer, count);
    }
    if (writer % 2 == 0) return api_->UpdateCosts("map: 'm'" + changes).ok();
    return api_
        ->Update(absl::StrCat("session: '", writer, "' map: 'm' ",
                              ends("position", writer), changes))
        .ok();
  };
  const auto read = [&](int writer) {
    if (writer % 2 == 0) return api_->Route(ends("start", writer)).cost();
    return api_->GetSession(absl::StrCat("name: '", writer, "'"))
        .value()
        .route()
        .cost();
  };

  std::mt19937 random(7);
  std::array<int, kWriters> acknowledged{};
  for (int kill = 0; kill < kills; ++kill) {
    std::vector<std::thread> writers;
    for (int i = 0; i < kWriters; ++i) {
      ASSERT_TRUE(write(i, acknowledged[i] = 1 + kill));
      writers.emplace_back([&, i] {
        while (write(i, acknowledged[i] + 1)) ++acknowledged[i];
      });
    }
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 150'000));
    server_->Stop(SIGKILL);
    for (std::thread& writer : writers) writer.join();
    Start({GetSqliteFlag()});
    for (int i = 0; i < kWriters; ++i) {
      // The write in flight may have been committed, but only atomically.
      EXPECT_THAT(read(i) - acknowledged[i],
                  ::testing::AnyOf(::testing::DoubleNear(0, 0.1),
                                   ::testing::DoubleNear(1, 0.1)))
          << "kill " << kill << ", writer " << i;
    }
  }
}

}  // namespace
}  // namespace replan::server_test

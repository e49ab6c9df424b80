#include <fstream>
#include <latch>

#include "tests/server/replicas.h"
#include "tests/support/postgres_proxy.h"

// A replica whose database, or whose connection to it, fails.
namespace replan::server_test {
namespace {

using ::testing::Not;
using Fault = PostgresProxy::Fault;

constexpr const char* kShortStoreTimeout = "--store-timeout-seconds=2";
constexpr const char* kPlanToG =
    "map: 'm' start { node: 'S' } goals { node: 'G' }";

class ReplicaFaults : public ::testing::Test {
 protected:
  ReplicaFaults() { (void)healthy_.CreateMap(MakeGraphMap(kShortcut)).value(); }

  std::string GetProxyUri() const { return database_.GetUri(proxy_.port()); }
  static bool WaitForRecovery(Api& api) {
    return WaitUntil(
        [&] { return api.IsServing() && api.Plan(kPlanToG).ok(); });
  }
  // Sets the cost of S>A to 2, and waits until that has been compacted.
  bool ForceSnapshot() {
    std::string many = "map: 'm'";
    for (int i = 0; i < 5'000; ++i) many += " changes { edge: 'S>A' cost: 2 }";
    return healthy_.UpdateCosts(many).ok() && WaitUntil([&] {
             return database_.ExecuteSql(
                        "SELECT count(*) FROM replan_map_changes WHERE map = "
                        "'m'") == "1";
           });
  }

  PostgresProcess database_;
  PostgresProxy proxy_{database_.port()};
  Node healthy_{database_.GetUri()};
};

TEST_F(ReplicaFaults, MissedNotificationsLoseNothing) {
  proxy_.DropNotifications();
  Node deaf(GetProxyUri());
  const auto stream = deaf.Navigate();
  stream->SendAndReceive(FormatNewSession("v"));
  healthy_.Change("edge: 'A>G' blocked: true");
  EXPECT_THAT(stream->Next(), Costs(5));
  ASSERT_THAT(healthy_.Update("session: 'v' goals { node: 'A' }"), Succeeds());
  EXPECT_THAT(stream->Next(), Costs(1));

  // Each kind of call must catch up by itself.
  int cost = 10;
  const auto change = [&] {
    return healthy_.Change(absl::StrCat("edge: 'S>G' cost: ", ++cost));
  };
  uint64_t revision = change();
  EXPECT_EQ(deaf.Route().map_revision(), revision);
  revision = change();
  EXPECT_EQ(deaf.CostMatrix("map: 'm' starts { node: 'S' } goals { node: 'G' }")
                .value()
                .map_revision(),
            revision);
  revision = change();
  EXPECT_EQ(stream->SendAndReceive("session: 'v'").unchanged().map_revision(),
            revision);
  revision = change();
  EXPECT_EQ(deaf.GetSession("name: 'v'").value().route().map_revision(),
            revision);
  revision = change();
  EXPECT_EQ(deaf.ListChanges("map: 'm'").value().revision(), revision);
  revision = change();
  EXPECT_EQ(deaf.GetMap("name: 'm'").value().map().revision(), revision);
  ASSERT_THAT(healthy_.CreateMap(MakeGraphMap(kShortcut, "new")), Succeeds());
  EXPECT_THAT(deaf.UpdateCosts("map: 'new' changes { clear: true }"),
              Succeeds());
  EXPECT_GT(proxy_.dropped_notifications(), 0);
}

TEST_F(ReplicaFaults, ANetworkPartitionStopsRoutesUntilTheReplicaHasCaughtUp) {
  Node disconnected(GetProxyUri(), {kShortStoreTimeout});
  const auto stream = disconnected.Navigate();
  stream->SendAndReceive(FormatNewSession("v"));
  proxy_.Freeze();
  healthy_.Change("edge: 'A>G' blocked: true");
  const auto cut_off = Fails(Code::kUnavailable, "cut off from the database");
  EXPECT_THAT(disconnected.Plan(kPlanToG), cut_off);
  EXPECT_THAT(stream->End(), cut_off);
  EXPECT_TRUE(WaitUntil([&] { return !disconnected.IsServing(); }));
  EXPECT_TRUE(disconnected.IsServing("liveness"));
  EXPECT_THAT(disconnected.GetSession("name: 'v'"), cut_off);
  const auto late = disconnected.Navigate();
  late->Send("session: 'v'");
  EXPECT_THAT(late->End(), cut_off);

  proxy_.Unfreeze();
  ASSERT_TRUE(WaitForRecovery(disconnected));
  EXPECT_THAT(disconnected.Navigate()->SendAndReceive("session: 'v'"),
              Costs(5));

  // With no request to prompt it, and then it must still be able to stop.
  proxy_.Freeze();
  EXPECT_TRUE(WaitUntil([&] { return !disconnected.IsServing(); }));
}

TEST_F(ReplicaFaults, AnUnresponsiveWriterLosesTheLockAndItsWrite) {
  Node disconnected(GetProxyUri(), {kShortStoreTimeout});
  ASSERT_THAT(disconnected.Update(FormatNewSession("v")), Succeeds());
  proxy_.InjectFaultOn("held-up", Fault::kFreeze);
  std::jthread writer([&] {
    EXPECT_THAT(
        disconnected.Update("session: 'v' changes { layer: 'held-up' edge: "
                            "'S>A' blocked: true }"),
        Fails(Code::kUnavailable, "may or may not"));
  });
  ASSERT_TRUE(WaitUntil([&] { return proxy_.frozen(); }));
  EXPECT_THAT(healthy_.Update("session: 'v' goals { node: 'A' }").value(),
              Costs(1));
  writer.join();
  proxy_.Unfreeze();
  ASSERT_TRUE(WaitForRecovery(disconnected));
  EXPECT_THAT(disconnected.GetSession("name: 'v'").value(), Costs(1));
}

TEST_F(ReplicaFaults, ACommitWhoseResponseIsLostIsVisibleOnEveryReplica) {
  Node unsure(GetProxyUri());
  const uint64_t revision = unsure.Change("edge: 'S>G' cost: 6");
  proxy_.InjectFaultOn("unanswered", Fault::kDropResponse);
  EXPECT_THAT(
      unsure.UpdateCosts(
          "map: 'm' changes { layer: 'unanswered' edge: 'A>G' blocked: true }"),
      Fails(Code::kUnavailable, "may or may not"));
  ASSERT_TRUE(WaitForRecovery(unsure));
  EXPECT_THAT(unsure.Route(), Costs(6));
  EXPECT_THAT(healthy_.Route(), Costs(6));
  EXPECT_EQ(unsure.Change("clear: true"), revision + 2);
}

TEST_F(ReplicaFaults, ALaggingReplicaCatchesUpThroughCompactionAndDeletion) {
  healthy_.Change("layer: 'old' edge: 'A>G' blocked: true");
  ASSERT_THAT(healthy_.CreateMap(MakeGraphMap(kShortcut, "again")), Succeeds());
  Node lagging(GetProxyUri());
  const auto stream = lagging.Navigate();
  EXPECT_THAT(stream->SendAndReceive(FormatNewSession("v")), Costs(5));
  const auto other = lagging.Navigate();
  other->SendAndReceive(
      "session: 'w' map: 'again' position { node: 'S' } goals { node: 'G' }");

  proxy_.Freeze();
  healthy_.Change("layer: 'old' clear: true");
  ASSERT_TRUE(ForceSnapshot());
  const uint64_t revision = healthy_.Route().map_revision();
  ASSERT_THAT(healthy_.DeleteMap("name: 'again' force: true"), Succeeds());
  ASSERT_THAT(healthy_.CreateMap(MakeGraphMap(kShortcut, "again")), Succeeds());
  proxy_.Unfreeze();

  const auto push = stream->Next();
  EXPECT_THAT(push, Costs(3));
  EXPECT_EQ(push.route().map_revision(), revision);
  EXPECT_EQ(lagging.ListChanges("map: 'm'").value().changes_size(), 1);
  EXPECT_THAT(other->Next(), Fails(Code::kNotFound, "was deleted"));
}

TEST_F(ReplicaFaults, ASnapshotReplacesDormantLayersAndExpiries) {
  healthy_.Change("layer: 'cleared' edge: 'A>G' blocked: true");
  healthy_.Change(
      "layer: 'dormant' edge: 'A>G' factor: 2 ttl { seconds: 1000 }");
  healthy_.Change("layer: 'lasting' edge: 'S>G' cost: 6 ttl { seconds: 1000 }");
  v1::CreateMapRequest layout = MakeGraphMap("S>A 1, S>G 5");
  layout.set_replace(true);
  ASSERT_THAT(healthy_.CreateMap(layout), Succeeds());
  Node lagging(GetProxyUri());

  proxy_.Freeze();
  healthy_.Change("layer: 'cleared' clear: true");
  healthy_.Change("layer: 'lasting' clear: true");
  healthy_.Change("layer: 'lasting' edge: 'S>G' cost: 7");
  ASSERT_TRUE(ForceSnapshot());
  proxy_.Unfreeze();

  std::vector<std::string> layers;
  const auto listing = lagging.ListChanges("map: 'm'").value();
  for (const v1::Change& change : listing.changes()) {
    layers.push_back(absl::StrCat(change.layer(),
                                  change.dormant() ? " dormant" : "",
                                  change.has_ttl() ? " ttl" : ""));
  }
  EXPECT_THAT(layers, ElementsAre("", "dormant dormant ttl", "lasting"));
}

TEST_F(ReplicaFaults, ACorruptRecordDisconnectsItsReaderUntilItIsRepaired) {
  Node reader(GetProxyUri());
  proxy_.Freeze();
  const uint64_t revision = healthy_.Change("edge: 'A>G' blocked: true");
  const auto set_changes = [&](const char* value) {
    database_.ExecuteSql(
        absl::StrCat("UPDATE replan_map_changes SET changes = ", value,
                     " WHERE revision = ", revision));
  };
  set_changes(R"('\xff'::bytea || changes || '\xff'::bytea)");
  proxy_.Unfreeze();
  EXPECT_THAT(reader.Plan(kPlanToG),
              Fails(Code::kUnavailable, "the stored map \"m\""));
  set_changes("substring(changes FROM 2 FOR length(changes) - 2)");
  ASSERT_TRUE(WaitForRecovery(reader));
  EXPECT_THAT(reader.Route(), Costs(5));
}

TEST_F(ReplicaFaults, ADatabaseThatRefusesWritesChangesNothing) {
  ASSERT_THAT(healthy_.Update(FormatNewSession("v")), Succeeds());
  const uint64_t revision = healthy_.Route().map_revision();
  database_.ExecuteSql(R"(
      CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN RAISE disk_full USING MESSAGE = 'no room'; END $$;
      CREATE TRIGGER a BEFORE UPDATE ON replan_head EXECUTE FUNCTION no_room();
      CREATE TRIGGER b BEFORE INSERT ON replan_session_changes EXECUTE FUNCTION no_room())");
  const auto refused = Fails(Code::kResourceExhausted, "no room");
  const std::string close = " changes { edge: 'A>G' blocked: true }";
  EXPECT_THAT(healthy_.UpdateCosts("map: 'm'" + close), refused);
  EXPECT_THAT(healthy_.Update("session: 'v' position { node: 'A' }" + close),
              refused);
  EXPECT_TRUE(healthy_.IsServing());
  EXPECT_FALSE(healthy_.IsServing("writes"));
  EXPECT_THAT(healthy_.GetSession("name: 'v'").value(), Costs(2));

  database_.ExecuteSql(
      "SET client_min_messages = warning; DROP FUNCTION no_room CASCADE");
  ASSERT_TRUE(WaitForRecovery(healthy_));
  EXPECT_EQ(healthy_.Change("edge: 'S>G' cost: 6"), revision + 1);
}

TEST_F(ReplicaFaults, ANewerSchemaIsRefusedAtStartAndLater) {
  database_.ExecuteSql("UPDATE replan_head SET schema_version = 99");
  const auto newer = Fails(Code::kUnavailable, "version 99");
  EXPECT_THAT(ServerProcess::Start({"--store=" + database_.GetUri()}), newer);
  EXPECT_THAT(healthy_.Plan(kPlanToG), newer);
}

TEST(ReplicaStart, SeveralStartAtOnceOnAnEmptyDatabase) {
  constexpr int kNodes = 4;
  const PostgresProcess database;
  std::latch together(kNodes);
  std::atomic<int> created = 0;
  std::vector<std::jthread> threads(kNodes);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      together.arrive_and_wait();
      const auto server = ServerProcess::Start(
          {"--store=" + database.GetUri(), kLongStoreTimeout});
      ASSERT_THAT(server, Succeeds());
      Api api((*server)->address());
      if (api.CreateMap(MakeGraphMap(kShortcut)).ok()) ++created;
      EXPECT_THAT(api.Route(), Costs(2));
    });
  }
  threads.clear();
  EXPECT_EQ(created, 1);
}

TEST(ReplicaStart, ThePasswordMayComeFromAFileAndIsNeverShown) {
  const PostgresProcess database;
  const TemporaryDirectory directory;
  const std::string password = PostgresProcess::kPassword;
  const std::string host =
      absl::StrCat("@127.0.0.1:", database.port(), "/postgres");
  std::ofstream(directory / "password") << password << "\n";
  std::ofstream(directory / "uri") << database.GetUri() << "\n";
  const std::vector<std::vector<std::string>> ways = {
      {"--store-file=" + directory / "uri"},
      {"--store=postgres://replan" + host + "?password=" + password},
      {"--store=postgresql://replan" + host,
       "--store-password-file=" + directory / "password"}};
  for (std::vector<std::string> flags : ways) {
    flags.emplace_back("--log-level=info");
    const std::string log = ServerProcess::Start(flags).value()->log();
    EXPECT_THAT(log, HasSubstr("store=postgresql://replan" + host));
    EXPECT_THAT(log, Not(HasSubstr(password)));
  }

  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"postgresql://replan:hush" + host, "authentication failed"},
      {"postgresql://replan:hush%zz" + host, "percent-encode"},
      {"postgresql://replan:a@hush" + host, "percent-encode"},
      {"postgresql://replan:hush/a" + host, "percent-encode"},
      {"postgresq://replan:hush" + host, "--store must be"}};
  for (const auto& [uri, cause] : mistakes) {
    const auto server = ServerProcess::Start({"--store=" + uri});
    EXPECT_THAT(server, Fails(Code::kUnavailable, cause));
    EXPECT_THAT(std::string(server.status().message()), Not(HasSubstr("hush")));
  }
}

}  // namespace
}  // namespace replan::server_test

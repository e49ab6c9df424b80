#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/time/clock.h"
#include "server/store/sqlite.h"
#include "tests/server/replicas.h"
#include "tests/server/store_fixture.h"

// Stores of schema version 1, as data/README.md describes them.
namespace replan::server_test {
namespace {

constexpr int kVersion1SessionCount = 9;

class Migration : public StoreFixture {
 protected:
  void SetUp() override {
    const bool sqlite = UsesStore("Sqlite");
    const std::filesystem::path path =
        std::filesystem::path(__FILE__).parent_path() / "data" /
        (sqlite ? "version1_sqlite.sql" : "version1_postgres.sql");
    std::ostringstream dump;
    ASSERT_TRUE(dump << std::ifstream(path).rdbuf()) << path;
    if (sqlite) {
      std::ofstream(directory_ / "db").close();
    } else {
      postgres_.emplace();
    }
    RunSql(dump.str());
    for (const char* table : {"map_changes", "session_changes"}) {
      RunSql(absl::StrCat("UPDATE ", GetTableName(table), " SET written_at = ",
                          absl::ToUnixNanos(absl::Now() - absl::Hours(1))));
    }
  }

  static std::string GetTableName(const std::string& table) {
    return UsesStore("Sqlite") ? table : "replan_" + table;
  }
  void RunSql(const std::string& sql) {
    if (postgres_) {
      postgres_->ExecuteSql(sql);
    } else {
      ASSERT_THAT(
          server::Sqlite::Open(directory_ / "db").value()->RunScript(sql),
          Succeeds());
    }
  }
  int64_t ReadSchemaVersion() {
    if (postgres_) {
      return std::stoi(
          postgres_->ExecuteSql("SELECT schema_version FROM replan_head"));
    }
    return server::Sqlite::Open(directory_ / "db")
        .value()
        ->QueryInteger("PRAGMA user_version")
        .value();
  }

  // Runs `check` on the server that migrates, and on one that starts later.
  void CheckAcrossRestart(const std::function<void()>& check) {
    StartServer();
    check();
    KillAndRestart();
    check();
  }
};

INSTANTIATE_TEST_SUITE_P(, Migration, ::testing::Values("Sqlite", "Postgres"),
                         [](const auto& run) { return run.param; });

TEST_P(Migration, CostChangesKeepWhatTheyOpened) {
  CheckAcrossRestart([&] {
    // "..#../..#../..#..": `door` has cost 1 on the wall at (2, 1), `ramp` has
    // cost 2 on the first step, and `expired` blocked (3, 1).
    EXPECT_TRUE(WaitUntil([&] {
      return api_->ListChanges("map: 'grid'").value().changes_size() == 3;
    }));
    EXPECT_THAT(api_->Plan("map: 'grid' start { cell { y: 1 } } "
                           "goals { cell { x: 4 y: 1 } }")
                    .value(),
                Costs(5));
    const auto listing = api_->ListChanges("map: 'grid'").value();
    EXPECT_TRUE(listing.changes(0).open());
    EXPECT_FALSE(listing.changes(1).open());
    EXPECT_EQ(listing.changes(2).layer(), "spill");
    constexpr int64_t kRemainingSeconds = int64_t{90} * 365 * 86'400 - 3'600;
    EXPECT_NEAR(listing.changes(2).ttl().seconds(), kRemainingSeconds, 600);

    // The locked edges S>A and S>B: a shared step of cost 9 opens the first,
    // and a private edge of cost 2 the second.
    const auto plan =
        api_->Plan("map: 'graph' start { node: 'S' } goals { node: 'G' }");
    EXPECT_THAT(plan.value(), Costs(10));
    EXPECT_EQ(plan.value().route().map_revision(), 2);
    EXPECT_THAT(GetSession("opener"), Costs(3));
  });
  EXPECT_EQ(ReadSchemaVersion(), 2);
}

TEST_P(Migration, SessionsIncludeTheirLastUpdate) {
  CheckAcrossRestart([&] {
    EXPECT_EQ(api_->ListSessions("").value().sessions_size(),
              kVersion1SessionCount);
    EXPECT_EQ(GetSession("opener").session().options().switch_margin(), 0.25);

    // From x = 0 by 3 and 7 to 9, last reported at 4.
    const auto via = GetSession("via");
    EXPECT_THAT(via, Costs(5));
    ASSERT_EQ(via.session().via_size(), 1);
    EXPECT_EQ(via.session().via(0).cell().x(), 7);

    // Committed to ab, ba, ab, bg, and reported at 30% and 50% of ab.
    EXPECT_THAT(GetSession("committed"), Costs(3.5));

    // Blocked x (cost 1) in `renewed` and y (5) in `expired`. The change that
    // renewed the first layer names an edge that a replace then removed.
    EXPECT_THAT(GetSession("private"), Costs(5));
  });
}

// A(0, 0), B(10, 0), C(10, 10). Version 1 resolved the point (4, 0) to A.
TEST_P(Migration, PointsThatNowResolveToALaneLoad) {
  CheckAcrossRestart([&] {
    EXPECT_THAT(GetSession("point"), Costs(6));
    const auto committed = GetSession("committed_point");
    EXPECT_THAT(committed.route().edges(), ElementsAre("A>B", "B>C"));
    EXPECT_FALSE(committed.route().commitment_lifted());
    EXPECT_EQ(committed.session().position().point().x(), 4);
  });
  EXPECT_THAT(
      api_->Update("session: 'committed_point' position { point { x: 5 } }")
          .value(),
      Costs(15));
}

// From A to C. In one layer it blocked the node B with a ttl, cleared the only
// edge into B, and then blocked A>C without a ttl.
TEST_P(Migration, AnEmptiedLayerKeepsNoTtl) {
  CheckAcrossRestart([&] { EXPECT_THAT(GetSession("emptied"), Costs(20)); });
}

// Its goal is T, and it has a private factor of 3 on x.
TEST_P(Migration, AStrandedSessionRecoversWithItsLayout) {
  CheckAcrossRestart([&] {
    EXPECT_THAT(api_->GetSession("name: 'stranded'"),
                Fails(Code::kFailedPrecondition, "\"T\""));
  });
  v1::CreateMapRequest map = MakeGraphMap("S>G 1, G>T 1", "replaced");
  map.mutable_graph()->mutable_edges(0)->set_id("x");
  ReplaceMap(map);
  EXPECT_THAT(GetSession("stranded"), Costs(4));
}

// On a free 5 x 2 ROS map, it blocks the cell from (2, 0) to (3, 1) in metres.
TEST_P(Migration, PrivateCellsGetTheFrameOfTheirMap) {
  StartServer();
  v1::CreateMapRequest shifted = MakeGridMap("......../........");
  shifted.set_name("files");
  shifted.mutable_grid()->mutable_origin()->set_x(-3);
  ReplaceMap(shifted);
  KillAndRestart();
  EXPECT_THAT(GetSession("framed"), Costs(6));
}

TEST_P(Migration, AFailureLeavesVersion1) {
  const std::string update =
      absl::StrCat("UPDATE ", GetTableName("sessions"), " SET last_update = ");
  RunSql(update + "'damaged' WHERE name = 'point'");
  EXPECT_THAT(
      ServerProcess::Start({GetStoreFlag(GetParam()), kLongStoreTimeout}),
      Fails(Code::kUnavailable, "session \"point\""));
  EXPECT_EQ(ReadSchemaVersion(), 1);
  RunSql(update + "'' WHERE name = 'point'");
  StartServer();
  EXPECT_THAT(GetSession("via"), Costs(5));
}

// Adds histories of changes to the store before it is migrated.
class HistoryMigration : public Migration {
 protected:
  // One edge from S(0, 0) to G(10, 0), and one far from it.
  static v1::CreateMapRequest MakeLaneMap(bool locked) {
    v1::CreateMapRequest map = MakeGraphMap("S>G 10, X>Y 1");
    v1::Graph& graph = *map.mutable_graph();
    for (int i = 0; i < graph.nodes_size(); ++i) {
      graph.mutable_nodes(i)->mutable_point()->set_x(10 * i);
    }
    graph.mutable_edges(0)->set_locked(locked);
    return map;
  }
  static std::string FormatArea(int min_x, int max_x,
                                const std::string& level = "") {
    return absl::StrFormat(
        "area { corners { x: %1$d y: -1 } corners { x: %2$d y: -1 } "
        "corners { x: %2$d y: 1 } corners { x: %1$d y: 1 } level: '%3$s' } ",
        min_x, max_x, level);
  }
  static std::string FormatBlob(const google::protobuf::Message& message) {
    return "X'" + absl::BytesToHexString(message.SerializeAsString()) + "'";
  }
  // The columns `written_at`, one hour ago, and `changes`.
  static std::string FormatRecord(const std::vector<std::string>& changes) {
    v1::UpdateCostsRequest record;
    for (const std::string& change : changes) {
      ParseText(change, *record.add_changes());
    }
    return absl::StrCat(absl::ToUnixNanos(absl::Now() - absl::Hours(1)), ", ",
                        FormatBlob(record));
  }

  void InsertMap(const std::string& name, v1::CreateMapRequest map,
                 const std::vector<std::string>& changes) {
    map.set_name(name);
    RunSql(
        absl::StrFormat("INSERT INTO maps VALUES('%1$s', %2$s);"
                        "INSERT INTO map_changes VALUES('%1$s', 1, %3$s)",
                        name, FormatBlob(map), FormatRecord(changes)));
  }
  // A session from S to G, with the name of its map.
  void InsertSession(const std::string& map,
                     const std::vector<std::string>& changes) {
    const Text<v1::SessionUpdate> trip(
        "position { node: 'S' } goals { node: 'G' }");
    RunSql(absl::StrFormat(
        "INSERT INTO sessions VALUES('%1$s', '%1$s', %2$s, X'');"
        "INSERT INTO session_changes VALUES(NULL, '%1$s', %3$s)",
        map, FormatBlob(*trip), FormatRecord(changes)));
  }

  v1::Route PlanOnGraph(const std::string& map) {
    return api_
        ->Plan("map: '" + map + "' start { node: 'S' } goals { node: 'G' }")
        .value()
        .route();
  }
  v1::Route PlanOnGrid(const std::string& map, const std::string& fields = "") {
    return api_
        ->Plan("map: '" + map + "' start { cell {} } goals { cell { x: 2 } } " +
               fields)
        .value()
        .route();
  }
};

INSTANTIATE_TEST_SUITE_P(, HistoryMigration, ::testing::Values("Sqlite"),
                         [](const auto& run) { return run.param; });

TEST_P(HistoryMigration, AFactorKeepsALockedEdgeClosed) {
  const std::string cost = "layer: 'a' edge: 'S>G' cost: 7";
  const std::string factor = "layer: 'b' edge: 'S>G' factor: 3";
  InsertMap("shared", MakeLaneMap(true), {cost, factor});
  InsertMap("private_factor", MakeLaneMap(true), {cost});
  InsertSession("private_factor", {factor});
  InsertMap("private_cost", MakeLaneMap(true), {factor});
  InsertSession("private_cost", {cost});
  InsertMap("unlocked", MakeLaneMap(false), {cost, factor});
  InsertMap("cleared", MakeLaneMap(true),
            {cost, factor, "layer: 'b' node: 'G' clear: true"});
  CheckAcrossRestart([&] {
    EXPECT_EQ(PlanOnGraph("shared").outcome(), v1::OUTCOME_NO_ROUTE);
    for (const char* name : {"private_factor", "private_cost"}) {
      EXPECT_EQ(GetSession(name).route().outcome(), v1::OUTCOME_NO_ROUTE)
          << name;
    }
    EXPECT_THAT(PlanOnGraph("private_factor"), Costs(7));
    EXPECT_THAT(PlanOnGraph("unlocked"), Costs(30));
    EXPECT_THAT(PlanOnGraph("cleared"), Costs(7));
  });
  ASSERT_THAT(
      api_->UpdateCosts("map: 'shared' changes { layer: 'b' clear: true }"),
      Succeeds());
  EXPECT_THAT(PlanOnGraph("shared"), Costs(7));
}

TEST_P(HistoryMigration, AFactorKeepsWallsAndUnknownCellsClosed) {
  const std::string cost = "layer: 'a' cells { x: 1 } cost: 1";
  const std::string factor = "layer: 'b' cells { width: 3 } factor: 3";
  InsertMap("wall", MakeGridMap(".#."), {cost, factor});
  InsertMap(
      "step", MakeGridMap(".#."),
      {cost,
       "layer: 'b' step { from { cell {} } to { cell { x: 1 } } } factor: 3"});
  v1::CreateMapRequest unknown = MakeGridMap("...");
  unknown.mutable_grid()->set_encoding(v1::CELL_ENCODING_OCCUPANCY);
  unknown.mutable_grid()->set_cells(std::string{'\0', '\xff', '\0'});
  InsertMap("unknown", unknown, {cost, factor});
  CheckAcrossRestart([&] {
    for (const char* map : {"wall", "step", "unknown"}) {
      EXPECT_EQ(PlanOnGrid(map).outcome(), v1::OUTCOME_NO_ROUTE) << map;
    }
    EXPECT_THAT(
        PlanOnGrid("unknown", "options { vehicle { allow_unknown: true } }"),
        Costs(9.0357));
  });
}

TEST_P(HistoryMigration, AnAreaReplacesEffectsOnWholeEdges) {
  // Keeps the layer from becoming empty.
  const std::string other = "edge: 'X>Y' factor: 2";
  const std::string large = FormatArea(1, 9);
  const std::string small = FormatArea(4, 5);
  InsertMap("relocked", MakeLaneMap(true),
            {other, large + "cost: 7", small + "clear: true"});
  InsertMap("unblocked", MakeLaneMap(false),
            {other, large + "blocked: true", small + "clear: true"});
  InsertMap("repriced", MakeLaneMap(false),
            {large + "factor: 5", small + "cost: 7"});
  InsertMap("expiring", MakeLaneMap(false),
            {"layer: 'a' edge: 'S>G' cost: 7 ttl { seconds: 30 }",
             "layer: 'a' " + small + "blocked: true"});
  CheckAcrossRestart([&] {
    EXPECT_EQ(PlanOnGraph("relocked").outcome(), v1::OUTCOME_NO_ROUTE);
    EXPECT_THAT(PlanOnGraph("unblocked"), Costs(10));
    EXPECT_THAT(PlanOnGraph("repriced"), Costs(7));
    EXPECT_TRUE(WaitUntil([&] {
      return PlanOnGraph("expiring").outcome() == v1::OUTCOME_FOUND;
    }));
  });
  ASSERT_THAT(
      api_->UpdateCosts("map: 'repriced' changes { " + small + "clear: true }"),
      Succeeds());
  EXPECT_THAT(PlanOnGraph("repriced"), Costs(10));
}

TEST_P(HistoryMigration, AnAreaKeepsALiftThroughItsLevelClosed) {
  v1::CreateMapRequest lift = MakeGraphMap("S>M 1, M>G 1");
  for (v1::Node& node : *lift.mutable_graph()->mutable_nodes()) {
    node.mutable_point()->set_x(0);
    node.set_level(node.id());
  }
  InsertMap("lift", lift, {FormatArea(-1, 1, "M") + "blocked: true"});
  CheckAcrossRestart(
      [&] { EXPECT_EQ(PlanOnGraph("lift").outcome(), v1::OUTCOME_NO_ROUTE); });
}

class ReplicaMigration : public Migration {};

INSTANTIATE_TEST_SUITE_P(, ReplicaMigration, ::testing::Values("Postgres"),
                         [](const auto& run) { return run.param; });

TEST_P(ReplicaMigration, SimultaneousStartsMigrateOnce) {
  constexpr int kReplicaCount = 4;
  const std::string read_turn = "SELECT turn FROM replan_head";
  const int turn = std::stoi(postgres_->ExecuteSql(read_turn));
  // No expiry adds a turn.
  RunSql(absl::StrCat("UPDATE replan_map_changes SET written_at = ",
                      absl::ToUnixNanos(absl::Now() + absl::Hours(1))));
  std::vector<std::jthread> threads;
  threads.reserve(kReplicaCount);
  for (int i = 0; i < kReplicaCount; ++i) {
    threads.emplace_back([&] {
      Node replica(postgres_->GetUri());
      EXPECT_THAT(replica.GetSession("name: 'committed'").value(), Costs(3.5));
    });
  }
  threads.clear();
  EXPECT_EQ(std::stoi(postgres_->ExecuteSql(read_turn)), turn + 1);
}

}  // namespace
}  // namespace replan::server_test

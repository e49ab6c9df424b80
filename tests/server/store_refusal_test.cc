#include <sys/resource.h>

#include <csignal>

#include "server/store/sqlite.h"
#include "tests/server/harness.h"

// A store that can be read but not written, and one with a damaged map.
namespace replan::server_test {
namespace {

class StoreRefusal : public ServerTest,
                     public ::testing::WithParamInterface<std::string_view> {
 protected:
  std::vector<std::string> GetFlags() {
    return {GetStoreFlag(GetParam() == "FullSqlite" ? "Sqlite" : "Postgres"),
            kLongStoreTimeout};
  }

  void SetWritable(bool writable) {
    if (GetParam() == "FullSqlite") {
      const rlimit limit{writable ? RLIM_INFINITY : 1, RLIM_INFINITY};
      ASSERT_EQ(prlimit(server_->pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
    } else if (GetParam() == "ReadOnlyPostgres") {
      const std::string value = writable ? "off" : "on";
      postgres_->ExecuteSql(
          "ALTER SYSTEM SET default_transaction_read_only = " + value);
      postgres_->ExecuteSql("SELECT pg_reload_conf()");
      ASSERT_TRUE(WaitUntil([&] {
        return postgres_->ExecuteSql("SHOW default_transaction_read_only") ==
               value;
      }));
    } else if (writable) {
      postgres_->ExecuteSql(
          "SET client_min_messages = warning; DROP FUNCTION no_room CASCADE");
    } else {
      postgres_->ExecuteSql(R"(
          CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN RAISE disk_full; END $$;
          CREATE TRIGGER a BEFORE UPDATE ON replan_head
            EXECUTE FUNCTION no_room())");
    }
  }

  void RunSql(const std::string& sqlite, const std::string& postgres) {
    if (postgres_) {
      postgres_->ExecuteSql(postgres);
    } else {
      ASSERT_THAT(
          server::Sqlite::Open(directory_ / "db").value()->RunScript(sqlite),
          Succeeds());
    }
  }
};

std::string GetFaultName(
    const ::testing::TestParamInfo<std::string_view>& info) {
  return std::string(info.param);
}

INSTANTIATE_TEST_SUITE_P(, StoreRefusal,
                         ::testing::Values("FullSqlite", "FullPostgres",
                                           "ReadOnlyPostgres"),
                         GetFaultName);

TEST_P(StoreRefusal, ReadsContinueAndAnExpiredClosureWaitsForTheStore) {
  StartWith(MakeGraphMap(kShortcut), GetFlags());
  const auto stream = api_->Navigate();
  stream->SendAndReceive(FormatNewSession("v"));
  const uint64_t revision = api_->Change(
      "layer: 'spill' edge: 'A>G' blocked: true ttl { seconds: 4 }");
  ASSERT_THAT(stream->Next(), Costs(5));
  SetWritable(false);

  // The first write to fail is the expiry.
  ASSERT_TRUE(WaitUntil([&] { return !api_->IsServing("writes"); }));
  const absl::Status rejection =
      api_->UpdateCosts("map: 'm' changes { edge: 'S>G' cost: 6 }").status();
  EXPECT_THAT(std::string(rejection.message()),
              HasSubstr("the store cannot be written to"));
  EXPECT_TRUE(api_->IsServing());
  // It needs no token, so it omits the store's own message.
  EXPECT_THAT(HttpGet("/readyz"),
              ::testing::Pair(
                  200, absl::StrCat("read-only: the store cannot be written to",
                                    GetParam() == "FullPostgres"
                                        ? ": the disk is full\n"
                                        : "; the log has the cause\n")));
  EXPECT_THAT(api_->Route(), Costs(5));
  EXPECT_THAT(api_->GetSession("name: 'v'").value(), Costs(5));
  const auto listing = api_->ListChanges("map: 'm'").value();
  EXPECT_EQ(listing.changes_size(), 1);
  EXPECT_EQ(listing.revision(), revision);

  SetWritable(true);
  const v1::SessionEvent push = stream->Next();
  EXPECT_THAT(push, Costs(2));
  EXPECT_EQ(push.route().map_revision(), revision + 1);
  EXPECT_TRUE(api_->IsServing("writes"));
}

// Updates that arrive between the store's recovery and the expiry's retry.
class PendingExpiry : public StoreRefusal {
 protected:
  void SetUp() override {
    StartWith(MakeGraphMap("S>A 1, A>G 1, S>G 5, S>B 4, B>G 5"), GetFlags());
    api_->Change("layer: 'spill' edge: 'S>G' blocked: true ttl { seconds: 2 }");
    SetWritable(false);
    ASSERT_TRUE(WaitUntil([&] { return !api_->IsServing("writes"); }));
    failed_revision_ = api_->Route().map_revision();
    SetWritable(true);
  }

  uint64_t failed_revision_ = 0;
};
INSTANTIATE_TEST_SUITE_P(, PendingExpiry,
                         ::testing::Values("FullSqlite", "FullPostgres"),
                         GetFaultName);

TEST_P(PendingExpiry, ANewClosureOutlivesTheExpiredLayer) {
  const auto response = api_->UpdateCosts(
      "map: 'm' changes { layer: 'spill' edge: 'A>G' blocked: true }");
  ASSERT_THAT(response, Succeeds());
  EXPECT_THAT(response->matched_counts(), ElementsAre(1));
  const auto expect_only_new_closure = [&] {
    EXPECT_THAT(api_->Route(), Costs(5));
    const auto listing = api_->ListChanges("map: 'm'").value();
    ASSERT_EQ(listing.changes_size(), 1);
    EXPECT_FALSE(listing.changes(0).has_ttl());
  };
  expect_only_new_closure();
  server_->Stop(SIGKILL);
  Start(GetFlags());
  expect_only_new_closure();
}

TEST_P(PendingExpiry, ARenewalKeepsTheClosuresThatAreStillInForce) {
  const uint64_t revision = api_->Change(
      "layer: 'spill' edge: 'A>G' blocked: true ttl { seconds: 1000 }");
  // On a busy machine the retry may have removed the layer first.
  const bool was_in_force = revision == failed_revision_ + 1;
  EXPECT_THAT(api_->Route(), Costs(was_in_force ? 9 : 5));
}

using ReadOnlyDatabase = StoreRefusal;
INSTANTIATE_TEST_SUITE_P(, ReadOnlyDatabase,
                         ::testing::Values("ReadOnlyPostgres"), GetFaultName);

TEST_P(ReadOnlyDatabase, AReplicaStartsAndReconnects) {
  StartWith(MakeGraphMap(kShortcut), GetFlags());
  api_->Change("edge: 'A>G' blocked: true");
  SetWritable(false);
  Start(GetFlags());
  EXPECT_THAT(api_->Route(), Costs(5));
  postgres_->Stop();
  ASSERT_TRUE(WaitUntil([&] { return !api_->IsServing(); }));
  postgres_->Start();
  ASSERT_TRUE(WaitUntil([&] { return api_->IsServing(); }));
  EXPECT_THAT(api_->Route(), Costs(5));
}

using DamagedStore = StoreRefusal;
INSTANTIATE_TEST_SUITE_P(, DamagedStore,
                         ::testing::Values("FullSqlite", "FullPostgres"),
                         [](const auto& run) {
                           return run.index == 0 ? "Sqlite" : "Postgres";
                         });

TEST_P(DamagedStore, TheErrorNamesTheMapAndThePart) {
  StartWith(MakeGraphMap(kShortcut), GetFlags());
  ASSERT_THAT(api_->CreateMap(MakeGraphMap(kShortcut, "yard")), Succeeds());
  api_.reset();
  server_->Stop();
  RunSql(
      "UPDATE map_changes SET changes = x'ff' WHERE map = 'yard'",
      R"(UPDATE replan_map_changes SET changes = '\xff' WHERE map = 'yard')");
  EXPECT_THAT(ServerProcess::Start(GetFlags()),
              Fails(Code::kUnavailable,
                    "the stored map \"yard\": a record of changes is damaged"));
  RunSql("UPDATE maps SET source = x'ff' WHERE name = 'yard'",
         R"(UPDATE replan_maps SET source = '\xff' WHERE name = 'yard')");
  EXPECT_THAT(ServerProcess::Start(GetFlags()),
              Fails(Code::kUnavailable,
                    "the stored map \"yard\": its source is damaged"));
}

}  // namespace
}  // namespace replan::server_test

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "server/store/sqlite.h"
#include "tests/server/harness.h"

namespace replan::server_test {
namespace {

class Backup : public ServerTest {
 protected:
  // Runs a shell script in the test's directory. There `$server` is the
  // program, and the store is "db". An error has the script's standard error.
  absl::Status RunScript(const std::string& script) const {
    const std::string command = absl::StrFormat(
        "cd '%s' && umask 022 && unset TMPDIR REPLAN_STORE_FILE && "
        "export REPLAN_STORE=sqlite:db server='%s' && (%s) 2>stderr",
        directory_ / "", GetServerPath(), script);
    if (std::system(command.c_str()) == 0) return absl::OkStatus();
    return absl::UnknownError(ReadBytes("stderr"));
  }
  static auto FailsWithMessage(const std::string& text) {
    return Fails(Code::kUnknown, text);
  }

  std::string ReadBytes(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(directory_ / name).rdbuf();
    return bytes.str();
  }
  struct stat GetFileStatus(const std::string& name) const {
    struct stat status {};
    EXPECT_EQ(stat((directory_ / name).c_str(), &status), 0) << name;
    return status;
  }
  int CountPartialFiles() const {
    int count = 0;
    for (const auto& entry :
         std::filesystem::directory_iterator(directory_ / "")) {
      if (entry.path().string().find(".partial-") != std::string::npos) ++count;
    }
    return count;
  }

  // Leaves "copy", in which A>G is closed, and a killed server's store, in
  // whose log it is open again.
  void MakeBackupAndStaleLog() {
    StartWith(MakeGraphMap(kShortcut), {GetSqliteFlag()});
    api_->Change("edge: 'A>G' blocked: true");
    ASSERT_THAT(RunScript("$server backup copy"), Succeeds());
    api_->Change("clear: true");
    server_->Stop(SIGKILL);
    ASSERT_GT(GetFileStatus("db-wal").st_size, 0);
  }

 private:
  static std::string GetServerPath() {
    static const std::string kPath = [] {
      const auto server = ServerProcess::Start().value();
      return std::filesystem::read_symlink(
                 absl::StrCat("/proc/", server->pid(), "/exe"))
          .string();
    }();
    return kPath;
  }
};

// The writer counts upwards in the cost of a map's edge and then in that of a
// session's, so in a consistent copy the two are at most one apart.
TEST_F(Backup, CopiesOneSnapshotUnderWriteLoad) {
  StartWith(MakeGraphMap("S>A 1, B>G 1"), {GetSqliteFlag()});
  // Makes the copy span many commits.
  v1::CreateMapRequest large = MakeRandomCostMap(2'000);
  large.set_name("large");
  ASSERT_THAT(api_->CreateMap(large), Succeeds());
  std::atomic<int> acknowledged_count = 0;
  std::jthread writer([&](const std::stop_token& stop) {
    for (int count = 1; !stop.stop_requested(); ++count) {
      api_->Change(absl::StrCat("edge: 'S>A' cost: ", count));
      EXPECT_THAT(api_->Update(absl::StrCat(
                      FormatNewSession("v", "B", "G"),
                      "changes { edge: 'B>G' cost: ", count, " }")),
                  Succeeds());
      acknowledged_count = count;
    }
  });

  for (const char* script : {"$server backup copy", "$server backup - >copy",
                             "$server backup copy"}) {
    const int previous_count = acknowledged_count;
    ASSERT_TRUE(WaitUntil([&] { return acknowledged_count > previous_count; }));
    const int count_before = acknowledged_count;
    ASSERT_THAT(RunScript(absl::StrCat("touch copy; chmod 644 copy; ", script)),
                Succeeds());
    EXPECT_EQ(GetFileStatus("copy").st_mode & 0777, 0600) << script;
    EXPECT_EQ(CountPartialFiles(), 0);

    const auto server =
        ServerProcess::Start({"--store=sqlite:" + directory_ / "copy"}).value();
    Api copy(server->address());
    const double map_count =
        copy.Route("start { node: 'S' } goals { node: 'A' }").cost();
    const double session_count =
        copy.GetSession("name: 'v'").value().route().cost();
    EXPECT_GT(session_count, count_before - 0.4) << script;
    EXPECT_NEAR(map_count - session_count, 0.5, 0.9) << script;
    EXPECT_THAT(copy.GetMap("name: 'large'"), Succeeds());
  }
}

TEST_F(Backup, FindsTheStoreAsTheServerDoes) {
  StartWith(MakeGraphMap(kShortcut),
            {"--store=sqlite:" + directory_ / "replan/replan.db"});
  EXPECT_THAT(RunScript("$server backup copy"),
              FailsWithMessage("No such file"));
  EXPECT_FALSE(std::filesystem::exists(directory_ / "db"));
  for (const char* script :
       {"$server --store=sqlite:replan/replan.db backup copy",
        "$server backup copy --store sqlite:replan/replan.db",
        "echo sqlite:replan/replan.db >uri; $server backup copy "
        "--store-file=uri",
        "unset REPLAN_STORE; XDG_STATE_HOME=$PWD $server backup copy"}) {
    EXPECT_THAT(RunScript(absl::StrCat(script, " && rm copy")), Succeeds())
        << script;
  }
  for (const std::string command : {"$server backup", "$server restore"}) {
    EXPECT_THAT(RunScript(command), FailsWithMessage("FILE"));
    EXPECT_THAT(RunScript(command + " copy --store=memory"),
                FailsWithMessage("keeps nothing"));
    const absl::Status status =
        RunScript(command + " copy --store=postgresql://u:secret@/db");
    EXPECT_THAT(status, FailsWithMessage("pg_dump"));
    EXPECT_THAT(status, ::testing::Not(FailsWithMessage("secret")));
  }
}

TEST_F(Backup, NeverReplacesAStoreInUseOrAnotherDatabase) {
  StartWith(MakeGraphMap(kShortcut), {GetSqliteFlag()});
  const auto other =
      ServerProcess::Start({"--store=sqlite:" + directory_ / "other"}).value();
  std::filesystem::create_symlink("db", directory_ / "link");
  for (const std::string name : {"db", "./db-wal", "db-shm", "link"}) {
    EXPECT_THAT(RunScript("$server backup " + name),
                FailsWithMessage("conflicts with the store"));
  }
  EXPECT_THAT(RunScript("$server backup other"),
              FailsWithMessage("a running server"));
  EXPECT_THAT(RunScript("$server backup ."),
              FailsWithMessage("not a regular file"));
  std::ofstream(directory_ / "foreign").flush();
  ASSERT_THAT(server::Sqlite::Open(directory_ / "foreign")
                  .value()
                  ->RunScript("CREATE TABLE t (x)"),
              Succeeds());
  EXPECT_THAT(RunScript("$server backup foreign"),
              FailsWithMessage("another program"));
  EXPECT_THAT(RunScript("$server backup copy --store=sqlite:foreign"),
              FailsWithMessage("another program"));
  EXPECT_EQ(CountPartialFiles(), 0);
  api_->Change("edge: 'A>G' blocked: true");
  server_->Stop(SIGKILL);
  Start({GetSqliteFlag()});
  EXPECT_THAT(api_->Route(), Costs(5));
}

TEST_F(Backup, NeverReplacesALockedDatabase) {
  StartWith(MakeGraphMap(kShortcut), {GetSqliteFlag()});
  ASSERT_THAT(RunScript("$server backup copy"), Succeeds());
  std::ofstream(directory_ / "foreign").flush();
  const auto foreign = server::Sqlite::Open(directory_ / "foreign").value();
  ASSERT_THAT(
      foreign->RunScript("PRAGMA locking_mode = EXCLUSIVE; CREATE TABLE t (x)"),
      Succeeds());
  const ino_t inode = GetFileStatus("foreign").st_ino;
  for (const char* script : {"$server backup foreign",
                             "$server restore copy --store=sqlite:foreign"}) {
    EXPECT_THAT(RunScript(script), FailsWithMessage("database is locked"));
    EXPECT_EQ(GetFileStatus("foreign").st_ino, inode);
  }
}

TEST_F(Backup, AFailedWriteKeepsThePreviousBackup) {
  StartWith(MakeRandomCostMap(1'000), {GetSqliteFlag()});
  ASSERT_THAT(RunScript("$server backup copy"), Succeeds());
  const std::string previous = ReadBytes("copy");
  api_->Change("cells {} blocked: true");
  EXPECT_THAT(RunScript("ulimit -f 200; $server backup copy"),
              FailsWithMessage("cannot back up"));
  EXPECT_THAT(RunScript("$server backup - >/dev/full"),
              FailsWithMessage("No space"));
  EXPECT_TRUE(ReadBytes("copy") == previous);
  EXPECT_EQ(CountPartialFiles(), 0);
}

TEST_F(Backup, RestoreDiscardsAStaleLogAndIsRefusedWhileAServerRuns) {
  MakeBackupAndStaleLog();
  ASSERT_THAT(RunScript("$server restore copy"), Succeeds());
  EXPECT_EQ(GetFileStatus("db").st_mode & 0777, 0600);
  Start({GetSqliteFlag()});
  EXPECT_THAT(api_->Route(), Costs(5));
  EXPECT_THAT(RunScript("$server restore copy"),
              FailsWithMessage("a running server"));
  EXPECT_EQ(CountPartialFiles(), 0);
}

TEST_F(Backup, RestoreReplacesADamagedOrMissingStoreFromAPipe) {
  MakeBackupAndStaleLog();
  for (const std::string damage : {"rm db", "echo text >db"}) {
    ASSERT_THAT(RunScript(damage + "; cat copy | $server restore -"),
                Succeeds());
    Start({GetSqliteFlag()});
    EXPECT_THAT(api_->Route(), Costs(5)) << damage;
    api_->Change("clear: true");
    server_->Stop(SIGKILL);
  }
  server_.reset();
}

TEST_F(Backup, ABadOrInterruptedRestoreChangesNothing) {
  MakeBackupAndStaleLog();
  for (const std::string source :
       {"true", "echo text", "head -c -1 copy", "head -c -4096 copy",
        "(head -c -4096 copy; yes | head -c 4096)"}) {
    EXPECT_THAT(RunScript(source + " | $server restore -"),
                FailsWithMessage("the backup on standard input"))
        << source;
  }
  EXPECT_THAT(RunScript("$server restore db --store=sqlite:new"),
              FailsWithMessage("lacks the commits"));
  EXPECT_THAT(RunScript("mkfifo pipe; $server restore pipe & exec 3>pipe; "
                        "while ! ls db.partial-* >/dev/null && kill -0 $!; do "
                        "sleep 0.01; done; "
                        "kill $!; wait $!; test $? = 143"),
              Succeeds());
  ASSERT_THAT(server::Sqlite::Open(directory_ / "copy")
                  .value()
                  ->RunScript("PRAGMA user_version = 99"),
              Succeeds());
  EXPECT_THAT(RunScript("$server restore copy"),
              FailsWithMessage("version 99"));
  EXPECT_EQ(CountPartialFiles(), 0);
  Start({GetSqliteFlag()});
  EXPECT_THAT(api_->Route(), Costs(2));
}

TEST_F(Backup, RestoreAsRootKeepsTheOwnerOfTheStore) {
  constexpr uid_t kOwner = 12'345;
  MakeBackupAndStaleLog();
  server_.reset();
  if (chown((directory_ / "db").c_str(), kOwner, kOwner) != 0)
    GTEST_SKIP() << "needs root";
  ASSERT_THAT(RunScript("$server restore copy"), Succeeds());
  EXPECT_EQ(GetFileStatus("db").st_uid, kOwner);
}

TEST_F(Backup, AServerWhoseStoreRefusesWritesStaysReadyAndCanBeBackedUp) {
  StartWith(MakeGraphMap(kShortcut), {GetSqliteFlag()});
  const auto limit_file_size = [&](rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(server_->pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  };
  EXPECT_TRUE(api_->IsServing("writes"));
  limit_file_size(1);
  EXPECT_THAT(
      api_->UpdateCosts("map: 'm' changes { edge: 'A>G' blocked: true }"),
      Fails(Code::kUnavailable, "cannot be written to"));
  for (const char* service :
       {"", "replan.v1.MapService", "replan.v1.PlannerService"}) {
    EXPECT_TRUE(api_->IsServing(service)) << service;
  }
  EXPECT_FALSE(api_->IsServing("writes"));
  EXPECT_THAT(HttpGet("/readyz"),
              ::testing::Pair(
                  200, HasSubstr("read-only: the store cannot be written to")));
  EXPECT_THAT(HttpGet("/metrics").second,
              HasSubstr("\nreplan_store_healthy 0\n"));
  EXPECT_THAT(api_->Route(), Costs(2));
  EXPECT_THAT(RunScript("$server backup copy"), Succeeds());

  limit_file_size(RLIM_INFINITY);
  EXPECT_TRUE(WaitUntil([&] { return api_->IsServing("writes"); }));
  EXPECT_THAT(HttpGet("/readyz"),
              ::testing::Pair(200, ::testing::StartsWith("ok")));
}

}  // namespace
}  // namespace replan::server_test

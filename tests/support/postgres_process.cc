#include "tests/support/postgres_process.h"

#include <fcntl.h>
#include <grp.h>
#include <libpq-fe.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "absl/strings/str_cat.h"
#include "tests/support/posix.h"

namespace replan {
namespace {

// PostgreSQL refuses to run as root.
constexpr uid_t kNobody = 65534;

std::string FindPostgresProgram(const std::string& name) {
  std::error_code ignored;
  for (const auto& version :
       std::filesystem::directory_iterator("/usr/lib/postgresql", ignored)) {
    const std::filesystem::path directory = version.path() / "bin";
    if (std::filesystem::exists(directory / "postgres"))
      return directory / name;
  }
  throw std::runtime_error("PostgreSQL is missing; scripts/test installs it");
}

}  // namespace

PostgresProcess::PostgresProcess() {
  // Not under TMPDIR, which only root may be able to enter.
  std::string name = "/tmp/replan-postgres-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error(name);
  directory_ = name;
  if (geteuid() == 0 && chown(name.c_str(), kNobody, kNobody) != 0) {
    Fail("cannot change the owner of its directory");
  }
  const std::string password_file = directory_ / "password";
  std::ofstream(password_file) << kPassword;
  std::filesystem::permissions(password_file,
                               std::filesystem::perms::others_read,
                               std::filesystem::perm_options::add);
  reservation_ = BindLoopback(port_);
  const pid_t initdb =
      Spawn({FindPostgresProgram("initdb"), "--pgdata=data",
             "--username=replan", "--pwfile=password", "--auth=scram-sha-256",
             "--encoding=UTF8", "--no-locale", "--no-sync", "--wal-segsize=1"});
  if (WaitForExit(initdb) != 0) Fail("initdb failed");
  Start();
}

PostgresProcess::~PostgresProcess() {
  Stop();
  close(reservation_);
  std::filesystem::remove_all(directory_);
}

std::string PostgresProcess::GetUri(int port) const {
  return absl::StrCat("postgresql://replan:", kPassword,
                      "@127.0.0.1:", port != 0 ? port : port_,
                      "/postgres?sslmode=disable&gssencmode=disable");
}

std::string PostgresProcess::ExecuteSql(const std::string& sql) const {
  const std::unique_ptr<PGconn, void (*)(PGconn*)> connection(
      PQconnectdb(GetUri().c_str()), PQfinish);
  const std::unique_ptr<PGresult, void (*)(PGresult*)> result(
      PQexec(connection.get(), sql.c_str()), PQclear);
  if (const std::string error = PQerrorMessage(connection.get());
      !error.empty()) {
    throw std::runtime_error(sql + ": " + error);
  }
  return PQntuples(result.get()) > 0 ? PQgetvalue(result.get(), 0, 0) : "";
}

void PostgresProcess::Start() {
  // No test cuts the machine's power, so syncing would only take time.
  pid_ = Spawn({FindPostgresProgram("postgres"), "-D", "data", "-h",
                "127.0.0.1", "-p", absl::StrCat(port_),
                "--unix_socket_directories=", "--shared_buffers=16MB",
                "--fsync=off", "--dynamic_shared_memory_type=mmap"});
  while (PQping(GetUri().c_str()) != PQPING_OK) {
    if (waitpid(pid_, nullptr, WNOHANG) != 0) {
      pid_ = -1;
      Fail("it exited");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

void PostgresProcess::Stop(int signal) {
  if (pid_ <= 0) return;
  kill(pid_, signal);
  WaitForExit(pid_);
  pid_ = -1;
}

pid_t PostgresProcess::Spawn(std::vector<std::string> command) const {
  const std::vector<char*> argv = MakeNullTerminated(command);
  const int log = open((directory_ / "log").c_str(),
                       O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRWXU);
  const pid_t pid = fork();
  if (pid == 0) {
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    if (chdir(directory_.c_str()) == 0 &&
        (geteuid() != 0 || (setgroups(0, nullptr) == 0 &&
                            setgid(kNobody) == 0 && setuid(kNobody) == 0))) {
      // After setuid, which would clear it.
      prctl(PR_SET_PDEATHSIG, SIGQUIT);
      execv(argv[0], argv.data());
    }
    _exit(EXIT_FAILURE);
  }
  close(log);
  if (pid < 0) Fail("cannot fork");
  return pid;
}

void PostgresProcess::Fail(const std::string& what) const {
  std::ostringstream message;
  message << "PostgreSQL: " << what << "\n"
          << std::ifstream(directory_ / "log").rdbuf();
  throw std::runtime_error(message.str());
}

}  // namespace replan

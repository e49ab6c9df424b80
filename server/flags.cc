#include "server/flags.h"

#include <sched.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "server/base/memory_limit.h"

namespace replan::server {
namespace {

size_t CountUsableCores() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof(set), &set) == 0 ? CPU_COUNT(&set) : 1;
}

// Empty if the user has no state directory.
std::string GetDefaultStore() {
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && state[0] == '/') {
    return std::string("sqlite:") + state + "/replan/replan.db";
  }
  const char* home = std::getenv("HOME");
  if (home == nullptr || home[0] != '/') return "";
  return std::string("sqlite:") + home + "/.local/state/replan/replan.db";
}

void AddFlags(CLI::App& app, Config& config) {
  const CLI::Range count(size_t{1}, size_t{100'000'000});
  const CLI::Validator seconds(
      [](const std::string& text) {
        const double value = std::strtod(text.c_str(), nullptr);
        return value >= 0.001 && value <= 1e9 ? "" : "must be 0.001 to 1e9";
      },
      "");
  const char* group = "Options";
  const auto add = [&](const char* name, auto& value, const char* type,
                       const char* help) {
    return app.add_option(name, value, help)->type_name(type)->group(group);
  };

  add("--listen", config.listen, "HOST:PORT", "Address for gRPC");
  add("--http", config.http, "HOST:PORT",
      "Address for the viewer, /metrics and health, or \"off\"");
  add("--health", config.health, "HOST:PORT",
      "Address for gRPC health checks only, without TLS, or \"off\"");
  add("--workers", config.workers, "N", "Search threads")
      ->check(CLI::Range(1, 1024).description(""));
  add("--log-level", config.log_level, "", "The minimum severity to log")
      ->check(CLI::IsMember({"info", "warn", "error"}));

  group = "Storage";
  add("--store", config.store, "STORE",
      "\"sqlite:PATH\", \"postgresql://...\" to share with other replicas, or "
      "\"memory\" to keep nothing across restarts");
  add("--store-file", config.store_file, "FILE",
      "File with the value of --store, which it overrides");
  add("--store-password-file", config.store_password_file, "FILE",
      "File with PostgreSQL's password; read at each connection");
  add("--store-timeout-seconds", config.store_timeout_seconds, "S",
      "How long PostgreSQL may be silent before this replica stops serving")
      ->check(seconds)
      ->check(CLI::Range(0.5, 60.0).description(""));

  group = "Access";
  add("--token-file", config.token_file, "FILE",
      "Lines of \"read|drive|admin TOKEN\"; reloaded when it changes");
  add("--tls-cert", config.tls_cert, "FILE",
      "The server's PEM certificate chain; reloaded when it changes");
  add("--tls-key", config.tls_key, "FILE", "Its PEM private key");
  add("--tls-client-ca", config.tls_client_ca, "FILE",
      "Require client certificates that these authorities signed");
  app.add_flag("--behind-proxy", config.behind_proxy,
               "A mesh or proxy authenticates callers and encrypts traffic")
      ->group(group);
  add("--http-hosts", config.http_hosts, "NAME,...",
      "The viewer's host names, besides localhost and IP addresses")
      ->delimiter(',')
      ->take_all()
      ->default_str("");

  group = "Limits";
  const auto add_count = [&](const char* name, size_t& value,
                             const char* help) {
    return add(name, value, "N", help)->check(count.description(""));
  };
  add("--max-search-seconds", config.max_search_seconds, "S",
      "The time limit of one search")
      ->check(seconds);
  add("--session-idle-seconds", config.session_idle_seconds, "S",
      "Delete a session that has had no stream and no call for this long")
      ->check(seconds);
  add_count("--search-memory-mb", config.search_memory_mb,
            "The cap on search state, landmarks, hierarchies and vehicles' "
            "cost fields; a quarter of the memory by default");
  add_count("--request-memory-mb", config.request_memory_mb,
            "The cap on requests in progress; a quarter of the memory by "
            "default");
  add_count("--max-upload-mb", config.max_upload_mb, "The largest CreateMap")
      ->check(CLI::Range(1, 900).description(""));
  add_count("--max-maps", config.max_maps, "Maps");
  add_count("--max-sessions", config.max_sessions, "Sessions");
  add_count("--max-streams", config.max_streams, "Open Navigate streams");
  add_count("--max-pending", config.max_pending,
            "Other calls in progress, before more are shed");
}

void AddBackupCommands(CLI::App& app, Invocation& invocation) {
  app.require_subcommand(0, 1);
  const auto add_command = [&](const char* name, Invocation::Command command,
                               const char* summary, const char* file_help) {
    CLI::App* const subcommand = app.add_subcommand(name, summary);
    subcommand->fallthrough();
    subcommand->footer(
        "The store is the server's: --store, --store-file, their variables or "
        "the default.");
    subcommand->add_option("FILE", invocation.backup_file, file_help)
        ->type_name("")
        ->required();
    subcommand->callback(
        [&invocation, command] { invocation.command = command; });
  };
  add_command("backup", Invocation::Command::kBackup,
              "Copy an SQLite store, even while a server writes to it",
              "The file to write, or - for standard output");
  add_command(
      "restore", Invocation::Command::kRestore,
      "Replace an SQLite store with a backup; its server must be stopped",
      "The backup, or - for standard input");
}

}  // namespace

std::variant<Invocation, int> ParseFlags(int argc, char** argv) {
  Config config{.store = GetDefaultStore(),
                .workers = CountUsableCores(),
                .search_memory_mb = GetUsableMemoryBytes() / 4 / kMiB,
                .request_memory_mb = GetUsableMemoryBytes() / 4 / kMiB};
  Invocation invocation{std::move(config)};
  CLI::App app("Keeps the routes of a robot fleet up to date, over gRPC.",
               "replan-server");
  app.option_defaults()->always_capture_default()->take_last();
  AddFlags(app, invocation.config);
  for (CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr()) continue;
    option->envname("REPLAN_" + absl::AsciiStrToUpper(absl::StrReplaceAll(
                                    option->get_single_name(), {{"-", "_"}})));
  }
  AddBackupCommands(app, invocation);
  app.set_version_flag("--version", "replan-server " REPLAN_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    constexpr int kBadUsage = 2;
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  return invocation;
}

}  // namespace replan::server

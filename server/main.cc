#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <memory>

#include "core/base/status_macros.h"
#include "server/base/log.h"
#include "server/flags.h"
#include "server/net/access.h"
#include "server/net/admission_controller.h"
#include "server/net/grpc_port.h"
#include "server/net/http_port.h"
#include "server/service.h"
#include "server/store/backup.h"
#include "server/viewer/viewer.h"

namespace replan::server {
namespace {

// Before any thread starts, so that all of them inherit the mask.
sigset_t BlockStopSignals() {
  // Files are reloaded automatically, without SIGHUP.
  std::signal(SIGHUP, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// The usual soft limit, 1024, is too few for a connection per vehicle.
void RaiseOpenFileLimit() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

absl::Status Serve(const Config& config) {
  const sigset_t stop_signals = BlockStopSignals();
  RaiseOpenFileLimit();
  REPLAN_RETURN_IF_ERROR(CheckExposure(config));
  REPLAN_ASSIGN_OR_RETURN(const auto access, Access::Open(config.token_file));
  REPLAN_ASSIGN_OR_RETURN(const auto service, Service::Open(config));
  AdmissionController admission_controller(config, *access);
  REPLAN_ASSIGN_OR_RETURN(const auto grpc,
                          GrpcPort::Open(*service, admission_controller));
  std::string ports = "grpc=" + grpc->address().ToString();
  Viewer viewer(*service, admission_controller);
  std::unique_ptr<HttpPort> http;
  if (config.http != "off") {
    const HttpPort::Sources sources{
        .metrics =
            [&] {
              return service->RenderMetrics(
                  admission_controller.stream_count());
            },
        .readiness = [&] { return service->runtime().journal.readiness(); },
        .writability = [&] { return service->runtime().journal.health(); },
        .viewer = [&](HttpCall& call) { viewer.Serve(call); }};
    REPLAN_ASSIGN_OR_RETURN(http, HttpPort::Open(config, sources));
    ports += " http=" + http->address().ToString();
  }
  if (const auto& health = grpc->health_address()) {
    ports += " health=" + health->ToString();
  }
  Log(Severity::kInfo, "serving ", ports,
      " store=", service->runtime().journal.store_description(),
      " workers=", config.workers);
  // For the parent process, which may have requested port 0.
  std::cout << "ready " << ports << '\n' << std::flush;

  constexpr timespec kHalfSecond{.tv_nsec = 500'000'000};
  for (bool whole_second = false;
       sigtimedwait(&stop_signals, nullptr, &kHalfSecond) < 0;
       whole_second = !whole_second) {
    grpc->WakeCallbackThread();
    if (access->Reload()) admission_controller.RecheckStreams();
    if (whole_second) service->RunMaintenance();
    if (whole_second) viewer.RunMaintenance();
  }
  Log(Severity::kInfo, "shutting down");
  return absl::OkStatus();
}

absl::Status RunCommand(const Invocation& invocation) {
  // A failed write is reported where it happens.
  for (const int ignored : {SIGPIPE, SIGXFSZ}) std::signal(ignored, SIG_IGN);
  switch (invocation.command) {
    case Invocation::Command::kBackup:
      return BackUpStore(invocation.config, invocation.backup_file);
    case Invocation::Command::kRestore:
      return RestoreStore(invocation.config, invocation.backup_file);
    case Invocation::Command::kServe:
      break;
  }
  return Serve(invocation.config);
}

}  // namespace
}  // namespace replan::server

int main(int argc, char** argv) {
  namespace server = replan::server;
  const auto parsed = server::ParseFlags(argc, argv);
  if (const int* exit_code = std::get_if<int>(&parsed)) return *exit_code;
  const auto& invocation = std::get<server::Invocation>(parsed);
  server::StartLog(invocation.config.log_level);
  const absl::Status status = server::RunCommand(invocation);
  if (status.ok()) return EXIT_SUCCESS;
  server::Log(server::Severity::kError, status.message());
  return EXIT_FAILURE;
}

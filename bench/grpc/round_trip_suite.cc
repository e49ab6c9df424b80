#include <grpcpp/grpcpp.h>
#include <sys/prctl.h>

#include <array>
#include <csignal>
#include <iostream>
#include <memory>
#include <optional>
#include <string>

#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "bench/baseline.h"
#include "bench/grpc/processes.h"
#include "bench/grpc/suites.h"
#include "bench/measure.h"
#include "bench/table.h"
#include "proto/wire.h"
#include "replan/v1/planner.grpc.pb.h"

namespace replan::bench {
namespace {

// Answers each message with its session and sequence, on gRPC's own thread.
class EchoService final : public v1::PlannerService::CallbackService,
                          public grpc::ServerBidiReactor<v1::NavigateRequest,
                                                         v1::NavigateResponse> {
 public:
  void WaitForEnd() const { ended_.WaitForNotification(); }

 private:
  ServerBidiReactor* Navigate(grpc::CallbackServerContext*) override {
    response_.add_events();
    StartRead(&request_);
    return this;
  }
  void OnReadDone(bool ok) override {
    if (!ok || request_.updates().empty()) return Finish(grpc::Status::OK);
    response_.mutable_events(0)->set_session(request_.updates(0).session());
    response_.mutable_events(0)->set_sequence(request_.updates(0).sequence());
    StartWrite(&response_);
  }
  void OnWriteDone(bool ok) override {
    ok ? StartRead(&request_) : Finish(grpc::Status::OK);
  }
  void OnDone() override { ended_.Notify(); }

  v1::NavigateRequest request_;
  v1::NavigateResponse response_;
  absl::Notification ended_;
};

// One session that is sent two updates alternately.
class Exchange {
 public:
  struct Turn {
    Trip update;
    // The expected route cost; unset for an echo.
    std::optional<double> cost;
  };

  Exchange(const std::string& address, const std::string& session,
           const Trip& trip, const std::array<Turn, 2>& turns)
      : stub_(v1::PlannerService::NewStub(
            grpc::CreateChannel(address, grpc::InsecureChannelCredentials()))),
        stream_(stub_->Navigate(&context_)),
        turns_(turns) {
    const auto request_for = [&](const Trip& update) {
      v1::NavigateRequest request;
      wire::ToProto(update, absl::Now(), request.add_updates());
      request.mutable_updates(0)->set_session(session);
      return request;
    };
    requests_ = {request_for(turns[0].update), request_for(turns[1].update)};
    v1::NavigateRequest first = request_for(trip);
    first.mutable_updates(0)->set_map("room");
    RoundTrip(first);
  }

  ~Exchange() {
    stream_->WritesDone();
    while (stream_->Read(&response_)) {
    }
    stream_->Finish();
  }

  // Returns the duration of the next round trip, in microseconds.
  double Next() {
    const size_t turn = (sequence_ + 1) % 2;
    const double micros = RoundTrip(requests_[turn]);
    if (turns_[turn].cost) {
      const v1::SessionEvent& event = response_.events(0);
      const double cost =
          event.has_route() ? event.route().cost() : event.unchanged().cost();
      CheckOk(CheckGuarantee(Algorithm::kDefault, {Outcome::kFound, cost},
                             turns_[turn].cost));
    }
    return micros;
  }

 private:
  double RoundTrip(v1::NavigateRequest& request) {
    request.mutable_updates(0)->set_sequence(++sequence_);
    bool ok = false;
    const double micros = MeasureMicros(
        [&] { ok = stream_->Write(request) && stream_->Read(&response_); });
    if (!ok || response_.events_size() != 1 ||
        response_.events(0).sequence() != sequence_ ||
        response_.events(0).has_error()) {
      Fail("unexpected answer: " + response_.ShortDebugString());
    }
    return micros;
  }

  grpc::ClientContext context_;
  std::unique_ptr<v1::PlannerService::Stub> stub_;
  std::unique_ptr<
      grpc::ClientReaderWriter<v1::NavigateRequest, v1::NavigateResponse>>
      stream_;
  std::array<Turn, 2> turns_;
  std::array<v1::NavigateRequest, 2> requests_;
  v1::NavigateResponse response_;
  uint64_t sequence_ = 0;
};

constexpr int kRoomSide = 64;
constexpr CellRect kNearDoor{32, 30, 1, 4};

// Two halves, joined by a door in the middle and one at the side.
GridSpec MakeRoomGrid() {
  GridSpec room{kRoomSide, kRoomSide, std::string(kRoomSide * kRoomSide, 1),
                CellEncoding::kCost};
  for (int y = 4; y < kRoomSide; ++y) {
    const bool door = y >= kNearDoor.y && y < kNearDoor.y + 4;
    room.cells[y * kRoomSide + kNearDoor.x] = door ? 1 : 0;
  }
  return room;
}

}  // namespace

int ServeEcho() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // As replan-server does.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  EchoService service;
  int port = 0;
  const auto server =
      grpc::ServerBuilder()
          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(),
                            &port)
          .RegisterService(&service)
          .BuildAndStart();
  if (server == nullptr) Fail("the echo server cannot listen");
  std::cout << "127.0.0.1:" << port << '\n' << std::flush;
  service.WaitForEnd();
  server->Shutdown();
  return 0;
}

void MeasureRoundTrip(Run& run) {
  constexpr int kRounds = 40;
  constexpr int kTurnsPerRound = 100;
  const GridSpec room = MakeRoomGrid();
  const Location start{Cell{4, 31}};
  const Location goal{Cell{60, 36}};
  const Trip trip{.position = start, .goals = {goal}};

  const auto map = CheckOk(MakeGrid(room));
  const auto baseline = Baseline::Create(*map);
  const auto turn = [&](const Trip& update) {
    baseline->Apply(update.changes);
    return Exchange::Turn{update, baseline->Plan(*update.position, goal).cost};
  };
  const auto door = [&](Effect effect) {
    return turn({.position = start, .changes = {{"", kNearDoor, effect}}});
  };
  const std::array replans = {door(Effect::Blocked()), door(Effect::Clear())};
  const std::array moves = {turn({.position = Location{Cell{5, 31}}}),
                            turn({.position = start})};

  Program echo("replan-bench-grpc", {kEchoArgument});
  const Server memory(Store::kMemory);
  const Server sqlite(Store::kSqlite);
  for (const Server* server : {&memory, &sqlite}) {
    server->CreateMap("room", room);
    server->WaitUntilPrepared("room");
  }
  struct Row {
    const char* title;
    Exchange exchange;
    Samples times;
  };
  Row rows[] = {
      {"Bare echo",
       {echo.ReadLine(),
        "a",
        trip,
        {{{replans[0].update}, {replans[1].update}}}}},
      {"Replan, store in memory", {memory.address(), "a", trip, replans}},
      {"Position, store in memory", {memory.address(), "b", trip, moves}},
      {"Replan, SQLite", {sqlite.address(), "a", trip, replans}},
      {"Position, SQLite", {sqlite.address(), "b", trip, moves}}};
  // Round 0 warms up.
  for (int round = 0; round <= kRounds * run.repeat; ++round) {
    for (Row& row : rows) {
      for (int i = 0; i < kTurnsPerRound; ++i) {
        const double micros = row.exchange.Next();
        if (round > 0) row.times.Add(micros);
      }
    }
  }

  const Table table(
      "Microseconds per round trip on a stream, in alternating runs of 100. "
      "Each replan closes or opens a door on the route, on a 64 x 64 grid.",
      {{"Message", 26}, "Mean", "p50", "p99", "p50 over echo's"});
  const double echo_median = rows[0].times.Percentile(50);
  for (const Row& row : rows) {
    table.PrintRow({row.title, FormatNumber(row.times.Mean()),
                    FormatNumber(row.times.Percentile(50)),
                    FormatNumber(row.times.Percentile(99)),
                    FormatNumber(row.times.Percentile(50) / echo_median)});
  }
  run.Record("round-trip", "room", "echo", echo_median);
  run.Record("round-trip", "room", Algorithm::kDefault,
             rows[1].times.Percentile(50));
}

}  // namespace replan::bench

#include "tests/server/harness.h"

#include <grpcpp/generic/generic_stub.h>
#include <httplib.h>

#include <future>
#include <random>
#include <set>
#include <stdexcept>

#include "absl/strings/str_split.h"
#include "google/protobuf/text_format.h"
#include "grpc/health/v1/health.pb.h"

namespace replan::server_test {

void ParseText(const std::string& text, google::protobuf::Message& message) {
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) {
    throw std::invalid_argument("not a " + message.GetTypeName() + ": " + text);
  }
}

v1::CreateMapRequest MakeGraphMap(const std::string& edges,
                                  const std::string& name) {
  v1::CreateMapRequest request;
  request.set_name(name);
  std::set<std::string> nodes;
  for (const absl::string_view text : absl::StrSplit(edges, ", ")) {
    const std::vector<std::string> parts =
        absl::StrSplit(text, absl::ByAnyChar("> "));
    v1::Edge& edge = *request.mutable_graph()->add_edges();
    edge.set_from(parts[0]);
    edge.set_to(parts[1]);
    edge.set_cost(std::stod(parts[2]));
    for (const std::string& node : {parts[0], parts[1]}) {
      if (nodes.insert(node).second) {
        request.mutable_graph()->add_nodes()->set_id(node);
      }
    }
  }
  return request;
}

v1::CreateMapRequest MakeGridMap(const std::string& rows) {
  v1::CreateMapRequest request = *Text<v1::CreateMapRequest>(
      R"(name: "m" moves: MOVES_FOUR grid { encoding: CELL_ENCODING_COST })");
  v1::Grid& grid = *request.mutable_grid();
  for (const absl::string_view row : absl::StrSplit(rows, '/')) {
    grid.set_width(row.size());
    grid.set_height(grid.height() + 1);
    for (const char cell : row)
      grid.mutable_cells()->push_back(cell == '#' ? 0 : 1);
  }
  return request;
}

v1::CreateMapRequest MakeRandomCostMap(int side) {
  v1::CreateMapRequest request = MakeGridMap(".");
  request.clear_moves();
  v1::Grid& grid = *request.mutable_grid();
  grid.set_width(side);
  grid.set_height(side);
  grid.mutable_cells()->resize(side * side);
  std::minstd_rand random(1);
  for (char& cell : *grid.mutable_cells()) {
    cell = static_cast<char>(1 + random() % 9);
  }
  return request;
}

std::string MakeLongTrip() {
  std::string trip =
      "options { algorithm: ALGORITHM_DIJKSTRA } goals { cell {} }";
  for (int i = 0; i < 99; ++i) {
    absl::StrAppendFormat(&trip, " via { cell { x: %d y: %d } }",
                          i % 2 == 0 ? 999 - i : i, i % 2 == 0 ? 999 : 0);
  }
  return trip;
}

std::string FormatNewSession(const std::string& name, const std::string& from,
                             const std::string& to) {
  return absl::StrFormat(
      R"(session: "%s" map: "m" position { node: "%s" } goals { node: "%s" } )",
      name, from, to);
}

absl::Status ToStatus(const grpc::Status& status) {
  return {static_cast<Code>(status.error_code()), status.error_message()};
}

absl::Status ToStatus(const v1::SessionEvent& event) {
  return {static_cast<Code>(event.error().code()), event.error().message()};
}

bool WaitUntil(const std::function<bool()>& condition) {
  const Clock::time_point end = Clock::now() + kWaitTimeout;
  while (!condition()) {
    if (Clock::now() > end) return false;
    std::this_thread::sleep_for(milliseconds(10));
  }
  return true;
}

TemporaryDirectory::TemporaryDirectory() {
  std::string name = ::testing::TempDir() + "replan-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error(name);
  path_ = name;
}

Stream::Stream(v1::PlannerService::Stub& stub, const std::string& token,
               bool stalled) {
  if (!token.empty()) context_.AddMetadata("authorization", "Bearer " + token);
  stream_ = stub.Navigate(&context_);
  if (!stalled) Resume();
}

Stream::~Stream() {
  context_.TryCancel();
  if (reader_.joinable()) reader_.join();
}

void Stream::Resume() {
  reader_ = std::thread([this] {
    for (v1::NavigateResponse response; stream_->Read(&response);) {
      const std::lock_guard lock(mutex_);
      for (v1::SessionEvent& event : *response.mutable_events()) {
        events_.push_back(std::move(event));
      }
      arrived_.notify_one();
    }
  });
}

bool Stream::Send(const Text<v1::SessionUpdate>& update) {
  v1::NavigateRequest request;
  *request.add_updates() = *update;
  return SendAll(request);
}

bool Stream::SendAll(const v1::NavigateRequest& request) {
  return stream_->Write(request);
}

std::optional<v1::SessionEvent> Stream::Poll(Clock::duration wait) {
  std::unique_lock lock(mutex_);
  if (!arrived_.wait_for(lock, wait, [this] { return !events_.empty(); })) {
    return std::nullopt;
  }
  v1::SessionEvent event = std::move(events_.front());
  events_.pop_front();
  return event;
}

v1::SessionEvent Stream::Next() {
  if (auto event = Poll(kWaitTimeout)) return *std::move(event);
  throw std::runtime_error("no SessionEvent arrived within kWaitTimeout");
}

v1::SessionEvent Stream::SendAndReceive(const Text<v1::SessionUpdate>& update) {
  EXPECT_TRUE(Send(update));
  return Next();
}

::testing::AssertionResult Stream::ExpectNoEvent() {
  // The round trip flushes the events that are already queued, however slow the
  // machine is. It is not ordered after other sessions' searches, hence the
  // Poll.
  std::optional<v1::SessionEvent> event = SendAndReceive("session: 'barrier'");
  if (event->session() == "barrier") event = Poll(milliseconds(100));
  if (!event) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << event->ShortDebugString();
}

absl::Status Stream::End() {
  reader_.join();
  return ToStatus(stream_->Finish());
}

namespace {

std::shared_ptr<grpc::Channel> MakeDedicatedChannel(
    const std::string& address,
    const std::shared_ptr<grpc::ChannelCredentials>& credentials) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Limits how much data a stalled stream buffers.
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

}  // namespace

Api::Api(const std::string& address, std::string token,
         const std::shared_ptr<grpc::ChannelCredentials>& credentials)
    : token_(std::move(token)),
      channel_(MakeDedicatedChannel(address, credentials)),
      maps_(v1::MapService::NewStub(channel_)),
      planner_(v1::PlannerService::NewStub(channel_)) {}

std::unique_ptr<grpc::ClientContext> Api::MakeClientContext() const {
  auto context = std::make_unique<grpc::ClientContext>();
  context->set_deadline(std::chrono::system_clock::now() + kWaitTimeout);
  if (!token_.empty())
    context->AddMetadata("authorization", "Bearer " + token_);
  return context;
}

bool Api::IsServing(const std::string& service) {
  using grpc::health::v1::HealthCheckRequest;
  using grpc::health::v1::HealthCheckResponse;
  HealthCheckRequest request;
  request.set_service(service);
  HealthCheckResponse response;
  std::promise<void> done;
  const auto context = MakeClientContext();
  grpc::TemplatedGenericStub<HealthCheckRequest, HealthCheckResponse>(channel_)
      .UnaryCall(context.get(), "/grpc.health.v1.Health/Check", {}, &request,
                 &response, [&](const grpc::Status&) { done.set_value(); });
  done.get_future().wait();
  return response.status() == HealthCheckResponse::SERVING;
}

uint64_t Api::Change(const std::string& change) {
  return UpdateCosts(R"(map: "m" changes {)" + change + "}").value().revision();
}

v1::Route Api::Route(const std::string& request) {
  return Plan(R"(map: "m" )" + request).value().route();
}

void ServerTest::Start(const std::vector<std::string>& flags) {
  server_ = ServerProcess::Start(flags).value();
  api_ = std::make_unique<Api>(server_->address());
}

void ServerTest::StartWith(const Text<v1::CreateMapRequest>& map,
                           const std::vector<std::string>& flags) {
  Start(flags);
  (void)api_->CreateMap(map).value();
}

std::string ServerTest::GetStoreFlag(std::string_view store) {
  if (store == "Memory") return "--store=memory";
  if (store == "Sqlite") return GetSqliteFlag();
  if (!postgres_) postgres_.emplace();
  return "--store=" + postgres_->GetUri();
}

void ServerTest::TearDown() {
  api_.reset();
  if (server_) {
    EXPECT_EQ(server_->Stop(), 0);
  }
}

std::pair<int, std::string> ServerTest::HttpGet(const std::string& path) const {
  const auto result = httplib::Client(server_->http_address()).Get(path);
  if (!result) throw std::runtime_error("cannot get " + path);
  return {result->status, result->body};
}

double ServerTest::GetMetric(const std::string& series,
                             std::optional<double> if_absent) const {
  const std::string page = HttpGet("/metrics").second;
  const size_t line = page.find("\n" + series + " ");
  if (line == std::string::npos) {
    if (if_absent) return *if_absent;
    throw std::runtime_error("/metrics has no series " + series);
  }
  return std::stod(page.substr(line + series.size() + 2, 32));
}

}  // namespace replan::server_test

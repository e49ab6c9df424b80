#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "server/service.h"
#include "tests/fuzz/script.h"

namespace replan::fuzz {
namespace {

using google::protobuf::Message;
using server::EventStream;
using server::MapApi;
using server::PlannerApi;

// The client's end of a Navigate stream.
class LocalStream final : private EventStream::Transport {
 public:
  LocalStream() { stream_->Start(); }

  void Send(const v1::NavigateRequest& request, PlannerApi& api) {
    if (!stream_->BeginMessage()) return;
    api.Navigate(request, Clock::now(), *stream_);
    stream_->EndMessage();
  }
  void Close() { stream_->EndInput(); }

  // The next response. With `wait`, there is none only once the stream ends.
  std::optional<std::string> Receive(bool wait) {
    std::unique_lock lock(mutex_);
    if (wait) changed_.wait(lock, [this] { return written_ || ended_; });
    std::optional<std::string> response = std::exchange(written_, {});
    lock.unlock();
    if (response) stream_->OnWriteDone(true);
    return response;
  }

 private:
  void Read() override {}
  void Write(const std::string& response) override {
    const std::lock_guard lock(mutex_);
    written_ = response;
    changed_.notify_one();
  }
  void End(const absl::Status& /*status*/) override {
    const std::lock_guard lock(mutex_);
    ended_ = true;
    changed_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<std::string> written_;
  bool ended_ = false;
  const std::shared_ptr<EventStream> stream_ =
      std::make_shared<EventStream>(static_cast<Transport&>(*this));
};

class ScriptPlayer {
 public:
  explicit ScriptPlayer(std::string store) {
    config_.store = std::move(store);
    config_.max_search_seconds = 10;
  }

  ScriptResult Play(const Script& script) {
    Open();
    for (const auto& [method, request] : script) {
      if (!script_result_.check_status.ok()) break;
      line_ = method;
      if (request) {
        Dispatch(*request);
        ReceiveEvents(/*to_end=*/false);
      } else {
        StopService();
        Open();
      }
    }
    StopService();
    return script_result_;
  }

 private:
  void Require(bool holds, const std::string& failure_message) {
    if (holds) return;
    script_result_.check_status.Update(
        absl::InternalError(absl::StrCat(line_, ": ", failure_message)));
  }

  void Open() {
    auto service = server::Service::Open(config_);
    Require(service.ok(), service.status().ToString());
    if (!service.ok()) return;
    service_ = *std::move(service);
    stream_.emplace();
  }

  void StopService() {
    if (!service_) return;
    stream_->Close();
    ReceiveEvents(/*to_end=*/true);
    service_.reset();
  }

  void ReceiveEvents(bool to_end) {
    while (const auto bytes = stream_->Receive(to_end)) {
      v1::NavigateResponse response;
      Require(response.ParseFromString(*bytes), "a response does not parse");
      for (const v1::SessionEvent& event : response.events()) {
        if (!event.has_error()) continue;
        RecordStatus({static_cast<absl::StatusCode>(event.error().code()),
                      event.error().message()});
      }
    }
  }

  void RecordStatus(const absl::Status& status) {
    if (status.ok()) return;
    const std::string text = status.ToString();
    Require(!absl::IsInternal(status) && !absl::IsUnknown(status) &&
                !absl::IsUnavailable(status) && !status.message().empty() &&
                MakePrintable(text, SIZE_MAX) == text,
            text);
    script_result_.rejections.push_back(text);
  }

  // A second answer throws.
  template <typename Api, typename Request, typename Response>
  absl::StatusOr<Response> CallApi(
      Api& api,
      void (Api::*method)(const Request&, const server::Call&,
                          const server::Reply<Response>&),
      const Request& request) {
    const auto answer =
        std::make_shared<std::promise<absl::StatusOr<Response>>>();
    auto future = answer->get_future();
    (api.*method)(request, {}, [answer](absl::StatusOr<Response> result) {
      answer->set_value(std::move(result));
    });
    return future.get();
  }

  // Makes the call if `message` is its request, and then checks the answer.
  template <typename Api, typename Request, typename Response>
  void TryDispatch(const Message& message, Api& api,
                   void (Api::*method)(const Request&, const server::Call&,
                                       const server::Reply<Response>&)) {
    const auto* request = dynamic_cast<const Request*>(&message);
    if (request == nullptr) return;
    const absl::StatusOr<Response> response = CallApi(api, method, *request);
    RecordStatus(response.status());
    if (!response.ok()) return;
    Require(Response().ParseFromString(response->SerializeAsString()),
            "the response does not parse");
    Check(*request, *response);
  }

  void Dispatch(const Message& message) {
    MapApi& maps = service_->maps();
    PlannerApi& planner = service_->planner();
    TryDispatch(message, maps, &MapApi::CreateMap);
    TryDispatch(message, maps, &MapApi::GetMap);
    TryDispatch(message, maps, &MapApi::ListMaps);
    TryDispatch(message, maps, &MapApi::DeleteMap);
    TryDispatch(message, maps, &MapApi::UpdateCosts);
    TryDispatch(message, maps, &MapApi::ListChanges);
    TryDispatch(message, planner, &PlannerApi::Plan);
    TryDispatch(message, planner, &PlannerApi::CostMatrix);
    TryDispatch(message, planner, &PlannerApi::UpdateSession);
    TryDispatch(message, planner, &PlannerApi::GetSession);
    TryDispatch(message, planner, &PlannerApi::ListSessions);
    TryDispatch(message, planner, &PlannerApi::DeleteSession);
    if (const auto* plan =
            dynamic_cast<const v1::StreamPlanRequest*>(&message)) {
      StreamPlan(*plan);
    }
    if (const auto* batch =
            dynamic_cast<const v1::NavigateRequest*>(&message)) {
      for (const v1::SessionUpdate& update : batch->updates()) {
        private_changes_[update.session()].reset();
      }
      stream_->Send(*batch, planner);
    }
  }

  void StreamPlan(const v1::StreamPlanRequest& request) {
    std::vector<v1::Route> routes;
    const auto done = std::make_shared<std::promise<absl::Status>>();
    auto future = done->get_future();
    service_->planner().StreamPlan(
        request, {},
        [&](const auto& response) { routes.push_back(response.route()); },
        [done](const absl::Status& status) { done->set_value(status); });
    RecordStatus(future.get());
    for (const v1::Route& route : routes) Compare(route, request.plan());
  }

  void Check(const Message& /*request*/, const Message& /*response*/) {}

  void Check(const v1::CreateMapRequest& /*request*/,
             const v1::CreateMapResponse& /*response*/) {
    ClearPrivateChanges();
  }
  void Check(const v1::DeleteMapRequest& /*request*/,
             const v1::DeleteMapResponse& /*response*/) {
    ClearPrivateChanges();
  }
  void Check(const v1::DeleteSessionRequest& /*request*/,
             const v1::DeleteSessionResponse& /*response*/) {
    ClearPrivateChanges();
  }
  void ClearPrivateChanges() {
    for (auto& [name, changes] : private_changes_) changes.reset();
  }

  void Check(const v1::PlanRequest& request, const v1::PlanResponse& response) {
    Compare(response.route(), request);
  }

  void Check(const v1::UpdateSessionRequest& request,
             const v1::UpdateSessionResponse& /*response*/) {
    const v1::SessionUpdate& update = request.update();
    const auto [entry, is_new] =
        private_changes_.try_emplace(update.session(), v1::PlanRequest());
    std::optional<v1::PlanRequest>& known = entry->second;
    if (is_new) known->set_map(update.map());
    if (!known) return;
    known->mutable_changes()->MergeFrom(update.changes());
    if ((!update.map().empty() && update.map() != known->map()) ||
        std::ranges::any_of(update.changes(), &v1::Change::has_ttl)) {
      known.reset();
    }
    v1::GetSessionRequest read;
    read.set_name(update.session());
    TryDispatch(read, service_->planner(), &PlannerApi::GetSession);
  }

  void Check(const v1::GetSessionRequest& request,
             const v1::GetSessionResponse& response) {
    const v1::Session& session = response.session();
    std::optional<v1::PlanRequest> plan = private_changes_[request.name()];
    if (!plan || !session.commitment().edges().empty()) return;
    *plan->mutable_start() = session.position();
    *plan->mutable_goals() = session.goals();
    *plan->mutable_via() = session.via();
    *plan->mutable_options() = session.options();
    Compare(response.route(), *std::move(plan));
  }

  void Compare(const v1::Route& route, v1::PlanRequest plan) {
    v1::PlanOptions plain;
    plain.set_algorithm(v1::ALGORITHM_DIJKSTRA);
    plain.set_allow_escape(plan.options().allow_escape());
    if (plan.options().has_vehicle()) {
      *plain.mutable_vehicle() = plan.options().vehicle();
    }
    *plan.mutable_options() = plain;
    const auto answer = CallApi(service_->planner(), &PlannerApi::Plan, plan);
    if (!answer.ok()) return;
    const v1::Route& best = answer->route();
    if (best.map_revision() != route.map_revision() ||
        best.outcome() == v1::OUTCOME_BUDGET_EXHAUSTED ||
        route.outcome() == v1::OUTCOME_BUDGET_EXHAUSTED ||
        route.outcome() == v1::OUTCOME_PARTIAL) {
      return;
    }
    ++script_result_.routes_compared;
    const bool found = route.outcome() == v1::OUTCOME_FOUND;
    const double slack = 1e-3 + 2e-4 * best.cost();
    const bool too_cheap = route.algorithm() != v1::ALGORITHM_THETA_STAR &&
                           route.cost() < best.cost() - slack;
    const bool too_expensive =
        route.has_bound() &&
        route.cost() > route.bound() * (best.cost() + slack);
    if (found == (best.outcome() == v1::OUTCOME_FOUND) &&
        (!found || (std::isfinite(route.cost() + route.length()) &&
                    !too_cheap && !too_expensive))) {
      return;
    }
    Require(false, absl::StrCat("got ", route.ShortDebugString(),
                                "; Dijkstra got ", best.ShortDebugString()));
  }

  server::Config config_;
  std::unique_ptr<server::Service> service_;
  std::optional<LocalStream> stream_;
  // By session: its map and its changes, as a Plan; unset once not known.
  std::map<std::string, std::optional<v1::PlanRequest>> private_changes_;
  std::string line_ = "Start";
  ScriptResult script_result_;
};

}  // namespace

ScriptResult PlayScript(const Script& script) {
  if (std::ranges::all_of(script, [](auto& line) { return !!line.request; })) {
    return ScriptPlayer("memory").Play(script);
  }
  std::string directory =
      std::filesystem::temp_directory_path() / "replan-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) {
    return {absl::ErrnoToStatus(errno, "cannot create " + directory)};
  }
  ScriptResult script_result =
      ScriptPlayer("sqlite:" + directory + "/db").Play(script);
  std::filesystem::remove_all(directory);
  return script_result;
}

}  // namespace replan::fuzz

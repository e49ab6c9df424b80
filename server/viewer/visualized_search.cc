#include "server/viewer/visualized_search.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "core/base/status_macros.h"
#include "core/planner/planner.h"
#include "proto/wire.h"
#include "server/base/search_throttle.h"
#include "server/viewer/map_encoding.h"

namespace replan::server {
namespace {

constexpr uint64_t kMaxExpansions = 20'000'000;
constexpr size_t kMaxRecordedBytes = 2'000'000 * sizeof(uint32_t);
// Beyond this count, each new stage replaces the last.
constexpr int kMaxStages = 64;

class VisualizedSearch final : public Task {
 public:
  using Result = absl::StatusOr<viewer::SearchResponse>;

  VisualizedSearch(Runtime& runtime, std::shared_ptr<LiveMap> map, Trip trip,
                   bool record, TaskGroup group, Clock::time_point deadline)
      : runtime_(runtime),
        map_(std::move(map)),
        trip_(std::move(trip)),
        record_(record),
        group_(group),
        deadline_(deadline),
        memory_(runtime.memory),
        throttle_(runtime.memory) {}

  std::future<Result> Start() {
    std::future<Result> result = result_.get_future();
    Schedule();
    return result;
  }
  void Cancel() { cancelled_ = true; }

  void Step(Clock::time_point pause_at) override {
    if (cancelled_) return;
    if (!planner_) {
      auto planner = Planner::Create(map_, trip_);
      if (!planner.ok()) return result_.set_value(planner.status());
      planner_ = *std::move(planner);
      if (record_) planner_->RecordExpansions();
      planner_->StartAnswer(kNoDeadline);
    } else if (!throttle_.AdmitSlice(*planner_, *map_->map(), deadline_)) {
      memory_.Set(planner_->GetSearchStateBytes());
      return Schedule();
    }
    const Planner::Progress progress = planner_->Run(pause_at);
    memory_.Set(planner_->GetSearchStateBytes());
    AddExpanded();
    if (progress != Planner::Progress::kWorking) AddStage();
    if (progress == Planner::Progress::kWorking ||
        progress == Planner::Progress::kImproved) {
      return Schedule();
    }
    result_.set_value(std::move(response_));
  }

 private:
  void Schedule() {
    runtime_.scheduler.Submit(shared_from_this(),
                              {.since = Clock::now(),
                               .background = true,
                               .group = group_,
                               .not_before = throttle_.not_before()});
  }

  void AddExpanded() {
    const std::vector<NodeId> nodes = planner_->TakeExpandedNodes();
    if (response_.expanded().size() >= kMaxRecordedBytes) return;
    for (const NodeId node : nodes) {
      AppendPacked(EncodeExpansion(*map_->map(), node),
                   response_.mutable_expanded());
    }
  }

  void AddStage() {
    Route route{planner_->TakeSummary()};
    throttle_.ExplainAbort(route);
    work_.expansions += route.stats.expansions;
    work_.search_time += route.stats.search_time;
    route.stats = work_;
    if (response_.stages_size() == kMaxStages) {
      response_.mutable_stages()->RemoveLast();
    }
    viewer::SearchResponse::Stage& stage = *response_.add_stages();
    wire::ToProto(route, stage.mutable_route());
    const auto encoded_path = EncodePath(*map_->map(), planner_->taken_path());
    stage.mutable_way()->Add(encoded_path.begin(), encoded_path.end());
  }

  Runtime& runtime_;
  const std::shared_ptr<LiveMap> map_;
  const Trip trip_;
  const bool record_;
  const TaskGroup group_;
  const Clock::time_point deadline_;
  std::atomic<bool> cancelled_ = false;
  std::unique_ptr<Planner> planner_;
  SearchMemory::Share memory_;
  SearchThrottle throttle_;
  SearchStats work_;
  viewer::SearchResponse response_;
  std::promise<Result> result_;
};

}  // namespace

absl::StatusOr<viewer::SearchResponse> RunVisualizedSearch(
    Runtime& runtime, std::shared_ptr<LiveMap> map,
    const viewer::SearchRequest& request,
    const std::function<bool()>& is_cancelled) {
  REPLAN_ASSIGN_OR_RETURN(Trip trip,
                          wire::FromProto(request.plan(), absl::Now()));
  if (!trip.options) trip.options.emplace();
  uint64_t& expansion_limit = trip.options->max_expansions;
  if (expansion_limit == 0 || expansion_limit > kMaxExpansions)
    expansion_limit = kMaxExpansions;

  const Clock::time_point limit =
      Clock::now() + FromSeconds(runtime.config.max_search_seconds);
  const auto search = std::make_shared<VisualizedSearch>(
      runtime, std::move(map), std::move(trip), request.record(),
      GetTaskGroup(request.plan().map()), limit);
  auto result = search->Start();
  while (result.wait_for(std::chrono::milliseconds(50)) !=
         std::future_status::ready) {
    if (Clock::now() < limit && !is_cancelled()) continue;
    search->Cancel();
    return absl::ResourceExhaustedError(
        "the workers were too busy to finish within --max-search-seconds");
  }
  return result.get();
}

}  // namespace replan::server

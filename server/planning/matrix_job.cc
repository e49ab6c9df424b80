#include "server/planning/matrix_job.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/model/limits.h"
#include "core/planner/cost_matrix.h"
#include "proto/wire.h"
#include "server/base/search_throttle.h"

namespace replan::server {
namespace {

class MatrixJob final : public Task {
 public:
  MatrixJob(Runtime& runtime, std::shared_ptr<LiveMap> map,
            const v1::CostMatrixRequest& request, Call call,
            Reply<v1::CostMatrixResponse> reply)
      : runtime_(runtime),
        map_(std::move(map)),
        request_(request),
        call_(std::move(call)),
        reply_(std::move(reply)),
        memory_(runtime.memory),
        throttle_(runtime.memory) {}

  // With no deadline, since a partial matrix cannot be returned.
  void Schedule() {
    runtime_.scheduler.Submit(shared_from_this(),
                              {.since = call_.arrival,
                               .group = GetTaskGroup(request_.map()),
                               .not_before = throttle_.not_before()});
  }

  void Step(Clock::time_point pause_at) override {
    if (call_.cancelled()) return reply_(absl::CancelledError());
    const Clock::time_point start = Clock::now();
    const double limit = runtime_.config.max_search_seconds;
    const Clock::time_point deadline = call_.arrival + FromSeconds(limit);
    if (start > deadline) {
      return reply_(absl::ResourceExhaustedError(
          absl::StrCat("the matrix takes longer than the limit of ", limit,
                       " seconds (--max-search-seconds)")));
    }
    // Create rejects a larger matrix with a more specific error.
    const size_t entry_count = std::min<size_t>(
        static_cast<size_t>(request_.starts_size()) * request_.goals_size(),
        limits::kMatrixEntries);
    const absl::StatusOr<bool> admitted = throttle_.AdmitMatrixSlice(
        std::max(memory_.bytes(), entry_count * sizeof(double)), *map_->map(),
        deadline);
    if (!admitted.ok()) return reply_(admitted.status());
    if (!*admitted) return Schedule();
    if (!matrix_) {
      std::optional<Vehicle> vehicle;
      if (request_.has_vehicle()) vehicle = wire::FromProto(request_.vehicle());
      auto matrix =
          CostMatrix::Create(*map_, wire::FromProto(request_.starts()),
                             wire::FromProto(request_.goals()), vehicle);
      if (!matrix.ok()) return reply_(matrix.status());
      matrix_ = *std::move(matrix);
    }
    const bool done = matrix_->Run(pause_at);
    search_time_ += Clock::now() - start;
    memory_.Set(matrix_->GetSearchStateBytes());
    if (!done) return Schedule();

    v1::CostMatrixResponse response;
    response.mutable_costs()->Add(matrix_->costs().begin(),
                                  matrix_->costs().end());
    response.set_map_revision(matrix_->map_revision());
    response.set_searches(matrix_->searches());
    wire::ToProto(SearchStats{matrix_->expansions(), search_time_},
                  response.mutable_stats());
    reply_(std::move(response));
  }

 private:
  Runtime& runtime_;
  const std::shared_ptr<LiveMap> map_;
  const v1::CostMatrixRequest& request_;
  const Call call_;
  const Reply<v1::CostMatrixResponse> reply_;
  std::unique_ptr<CostMatrix> matrix_;
  std::chrono::nanoseconds search_time_{0};
  SearchMemory::Share memory_;
  SearchThrottle throttle_;
};

}  // namespace

void StartMatrix(Runtime& runtime, std::shared_ptr<LiveMap> map,
                 const v1::CostMatrixRequest& request, const Call& call,
                 Reply<v1::CostMatrixResponse> reply) {
  std::make_shared<MatrixJob>(runtime, std::move(map), request, call,
                              std::move(reply))
      ->Schedule();
}

}  // namespace replan::server

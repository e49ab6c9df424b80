// LPA* repairs a search from a fixed start. D* Lite repairs one from the goals,
// so that the start can move. Anytime D* does that with a falling weight.

#include "core/algorithms/algorithms.h"
#include "core/base/recycled.h"
#include "core/kernels/block_repair.h"
#include "core/kernels/epsilon.h"
#include "core/kernels/repair.h"

namespace replan {
namespace {

template <SearchSpace F, Direction kDirection, bool kAnytime,
          typename Kernel = Repair<F, kDirection, kAnytime>>
class Repairing final : public SearchBase<F> {
 public:
  explicit Repairing(const PlanOptions& options)
      : SearchBase<F>(options), epsilon_(options) {}

  SearchResult Run(Budget& budget) override {
    if (std::exchange(pass_is_over_, false)) PrepareNextPass().Rekey();
    if (!repair_->Run(budget)) return SearchResult::kInProgress;
    const Cost cost = repair_->cost();
    if (cost == kInfinite) return SearchResult::kNoPath;
    lower_ = cost;
    if constexpr (kAnytime) {
      if (epsilon_.value() != 1)
        lower_ = epsilon_.EndPass(cost, repair_->GetMinInconsistentCost());
    }
    pass_is_over_ = lower_ < cost;
    return pass_is_over_ ? SearchResult::kInterimPath : SearchResult::kPath;
  }

  Path path() override { return repair_->Trace(); }
  Cost ProveBound() override { return lower_; }

  size_t bytes() const override { return repair_.bytes(); }
  Direction direction() const override { return kDirection; }

 private:
  static constexpr bool kForward = kDirection == Direction::kForward;

  Kernel& PrepareNextPass() {
    if constexpr (kAnytime) repair_->SetEpsilon(epsilon_.value());
    return *repair_;
  }

  void OnQueryChanged(
      const typename SearchBase<F>::QueryDiff& query_diff) override {
    const auto strength = estimate_.strength();
    this->ConfigureEstimator(estimate_, kDirection);
    repair_.Acquire().Attach(this->field(), estimate_,
                             this->GetTargets(kDirection));
    pass_is_over_ = false;
    const bool sources_moved =
        kForward ? query_diff.start_moved : query_diff.goals_moved;
    if (query_diff.changes == nullptr || sources_moved) {
      epsilon_.Restart();
      PrepareNextPass().Restart(this->GetTargets(Reverse(kDirection)));
      return;
    }
    repair_->ApplyCostDelta(*query_diff.changes);
    if (!query_diff.changes->empty()) epsilon_.Restart();
    if (kAnytime || query_diff.goals_moved ||
        strength != estimate_.strength()) {
      PrepareNextPass().Rekey();
    } else if (query_diff.start_moved) {
      Estimator<F> to_start;
      to_start.SetTargets(this->field(), this->landmark_heuristic(),
                          this->heuristic(), this->GetTargets(kDirection),
                          Direction::kForward);
      // Rounding can make each of two estimates violate the triangle inequality
      // by 1.
      repair_->Shift(to_start(query_diff.last_start) + 2);
    }
  }

  Recycled<Kernel> repair_;
  Estimator<F> estimate_;
  Epsilon epsilon_;
  bool pass_is_over_ = false;
  Cost lower_ = 0;
};

// D* Lite on a grid: by blocks, except while some step has a cost of its own.
class GridDStarLite final : public Search {
 public:
  explicit GridDStarLite(const PlanOptions& options) : options_(options) {}

  void SetQuery(const Query& query, const Delta* changes) override {
    const bool by_cells =
        !static_cast<const GridField*>(query.field)->divides_into_blocks();
    if (search_ == nullptr || by_cells != by_cells_) {
      by_cells_ = by_cells;
      if (by_cells) {
        search_ = std::make_unique<
            SearchWithKernel<Repair<GridField, kBackward, false>>>(options_);
      } else {
        search_ = std::make_unique<SearchWithKernel<BlockRepair>>(options_);
      }
    }
    search_->SetQuery(query, changes);
  }
  SearchResult Run(Budget& budget) override { return search_->Run(budget); }
  Path path() override { return search_->path(); }
  Cost ProveBound() override { return search_->ProveBound(); }
  size_t bytes() const override { return search_ ? search_->bytes() : 0; }
  uint32_t expansion_size() const override {
    return by_cells_ ? 1 : BlockRepair::kExpansionSize;
  }
  Direction direction() const override { return kBackward; }

 private:
  static constexpr Direction kBackward = Direction::kBackward;
  template <typename Kernel>
  using SearchWithKernel = Repairing<GridField, kBackward, false, Kernel>;

  PlanOptions options_;
  bool by_cells_ = false;
  std::unique_ptr<Search> search_;
};

}  // namespace

template <typename F>
std::unique_ptr<Search> MakeRepairing(const PlanOptions& options) {
  if (options.algorithm == Algorithm::kLpaStar) {
    return std::make_unique<Repairing<F, Direction::kForward, false>>(options);
  }
  if (options.algorithm == Algorithm::kAnytimeDStar) {
    return std::make_unique<Repairing<F, Direction::kBackward, true>>(options);
  }
  if constexpr (std::is_same_v<F, GridField>) {
    return std::make_unique<GridDStarLite>(options);
  } else {
    return std::make_unique<Repairing<F, Direction::kBackward, false>>(options);
  }
}

template std::unique_ptr<Search> MakeRepairing<GridField>(const PlanOptions&);
template std::unique_ptr<Search> MakeRepairing<GraphField>(const PlanOptions&);

}  // namespace replan

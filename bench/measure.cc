#include "bench/measure.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/planner/catalog.h"

namespace replan::bench {
namespace {

constexpr double kCostTolerance = 1e-4;

bool MeetsGuarantee(OptimalityGuarantee guarantee, const RouteSummary& route,
                    std::optional<double> optimum) {
  if (route.outcome == Outcome::kPartial)
    return guarantee == OptimalityGuarantee::kRealTime;
  if (route.outcome == Outcome::kBudgetExhausted) return false;
  if (route.outcome != Outcome::kFound) return !optimum;
  if (!optimum) return false;
  if (guarantee == OptimalityGuarantee::kAnyAngle) return true;
  if (route.cost < *optimum * (1 - kCostTolerance)) return false;
  if (guarantee == OptimalityGuarantee::kAnyRoute ||
      guarantee == OptimalityGuarantee::kRealTime) {
    return true;
  }
  const double bound =
      guarantee == OptimalityGuarantee::kBounded ? route.bound.value_or(0) : 1;
  return route.cost <= *optimum * bound * (1 + kCostTolerance);
}

}  // namespace

double Samples::Mean() const {
  if (values_.empty()) return NAN;
  return std::reduce(values_.begin(), values_.end()) / values_.size();
}

double Samples::GeometricMean() const {
  Samples logarithms;
  for (const double value : values_) logarithms.Add(std::log(value));
  return std::exp(logarithms.Mean());
}

double Samples::Percentile(double percent) const {
  if (values_.empty()) return NAN;
  std::vector<double> sorted = values_;
  std::ranges::sort(sorted);
  const auto rank = static_cast<size_t>(std::ceil(percent * size() / 100));
  return sorted[std::max<size_t>(rank, 1) - 1];
}

void Fail(const std::string& message) {
  std::cout.flush();
  std::cerr << "error: " << message << '\n';
  std::_Exit(EXIT_FAILURE);
}

void CheckOk(const absl::Status& status) {
  if (!status.ok()) Fail(std::string(status.message()));
}

absl::Status CheckGuarantee(Algorithm algorithm, const RouteSummary& route,
                            std::optional<double> optimum) {
  const AlgorithmInfo& info = GetAlgorithmInfo(algorithm);
  if (MeetsGuarantee(info.guarantee, route, optimum)) return absl::OkStatus();
  return absl::InternalError(absl::StrCat(
      std::string(info.title), " gave outcome ",
      static_cast<int>(route.outcome), " and cost ", route.cost, ", but ",
      optimum ? absl::StrCat("the optimum is ", *optimum)
              : "there is no route"));
}

}  // namespace replan::bench

#ifndef REPLAN_BENCH_MEASURE_H_
#define REPLAN_BENCH_MEASURE_H_

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/clock.h"
#include "core/model/route.h"

namespace replan::bench {

// Returns how many microseconds the work took.
template <typename Work>
double MeasureMicros(Work&& work) {
  const Clock::time_point start = Clock::now();
  std::forward<Work>(work)();
  return std::chrono::duration<double, std::micro>(Clock::now() - start)
      .count();
}

// Each statistic is NaN while there are no values.
class Samples {
 public:
  void Add(double value) { values_.push_back(value); }
  size_t size() const { return values_.size(); }
  double Mean() const;
  double GeometricMean() const;
  // The smallest sample that `percent` of the samples do not exceed.
  double Percentile(double percent) const;

 private:
  std::vector<double> values_;
};

// A wrong answer invalidates the results, so these exit the program.
[[noreturn]] void Fail(const std::string& message);
void CheckOk(const absl::Status& status);
template <typename T>
T CheckOk(absl::StatusOr<T> result) {
  CheckOk(result.status());
  return *std::move(result);
}

// Checks a route planned without a budget against the guarantee of `algorithm`.
// The optimal cost is unset if there is no route.
absl::Status CheckGuarantee(Algorithm algorithm, const RouteSummary& route,
                            std::optional<double> optimum);

}  // namespace replan::bench

#endif  // REPLAN_BENCH_MEASURE_H_

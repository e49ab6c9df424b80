#ifndef REPLAN_CLIENT_COMMON_HISTOGRAM_H_
#define REPLAN_CLIENT_COMMON_HISTOGRAM_H_

#include <array>
#include <chrono>
#include <cstdint>
#include <string>

#include "client/common/output.h"

namespace replan::cli {

// Records any number of durations in fixed memory. Percentiles are within 1%.
class Histogram {
 public:
  void Add(std::chrono::nanoseconds time);

  uint64_t count() const { return count_; }
  // These are 0 while it is empty.
  std::chrono::nanoseconds Mean() const;
  std::chrono::nanoseconds Percentile(double percent) const;

  std::string ToText() const;
  Json ToJson() const;

 private:
  // Bucket i holds the times from kGrowth^i to kGrowth^(i + 1) nanoseconds.
  static constexpr double kGrowth = 1.015;
  std::array<uint64_t, 2200> buckets_{};
  uint64_t count_ = 0;
  std::chrono::nanoseconds sum_{0};
  std::chrono::nanoseconds max_time_{0};
};

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_COMMON_HISTOGRAM_H_

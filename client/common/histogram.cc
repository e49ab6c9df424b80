#include "client/common/histogram.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"

namespace replan::cli {

void Histogram::Add(std::chrono::nanoseconds time) {
  const auto bucket = static_cast<size_t>(
      std::log(std::max<int64_t>(time.count(), 1)) / std::log(kGrowth));
  ++buckets_[std::min(bucket, buckets_.size() - 1)];
  ++count_;
  sum_ += time;
  max_time_ = std::max(max_time_, time);
}

std::chrono::nanoseconds Histogram::Mean() const {
  return sum_ / std::max<int64_t>(count_, 1);
}

std::chrono::nanoseconds Histogram::Percentile(double percent) const {
  const double rank = percent / 100 * count_;
  size_t bucket = 0;
  for (uint64_t seen = buckets_[0]; seen < rank; seen += buckets_[bucket]) {
    ++bucket;
  }
  const std::chrono::nanoseconds middle(
      std::llround(std::pow(kGrowth, bucket + 0.5)));
  return std::min(middle, max_time_);
}

std::string Histogram::ToText() const {
  if (count_ == 0) return "-";
  return absl::StrCat("mean ", FormatElapsedTime(Mean()), ", p50 ",
                      FormatElapsedTime(Percentile(50)), ", p99 ",
                      FormatElapsedTime(Percentile(99)), ", max ",
                      FormatElapsedTime(max_time_));
}

Json Histogram::ToJson() const {
  if (count_ == 0) return nullptr;
  Json json;
  json["mean_us"] = ToMicroseconds(Mean());
  json["p50_us"] = ToMicroseconds(Percentile(50));
  json["p99_us"] = ToMicroseconds(Percentile(99));
  json["max_us"] = ToMicroseconds(max_time_);
  return json;
}

}  // namespace replan::cli

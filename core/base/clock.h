#ifndef REPLAN_CORE_BASE_CLOCK_H_
#define REPLAN_CORE_BASE_CLOCK_H_

#include <chrono>

namespace replan {

using Clock = std::chrono::steady_clock;

inline constexpr Clock::time_point kNoDeadline = Clock::time_point::max();

}  // namespace replan

#endif  // REPLAN_CORE_BASE_CLOCK_H_

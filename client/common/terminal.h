#ifndef REPLAN_CLIENT_COMMON_TERMINAL_H_
#define REPLAN_CLIENT_COMMON_TERMINAL_H_

#include <string>

#include "absl/status/status.h"
#include "core/base/clock.h"

namespace replan::cli {

struct Screen {
  bool interactive = false;
  bool colour = false;
  int columns = 100;
  int rows = 50;
};

// The properties of the terminal at `descriptor`; defaults for a file or a
// pipe.
Screen GetScreen(int descriptor);

// For commands with something to clean up: from now on the first SIGINT,
// SIGTERM or SIGPIPE only sets IsInterrupted.
void CatchInterrupts();
bool IsInterrupted();
// CANCELLED once interrupted.
absl::Status CheckInterrupt();

// A line on standard error that the destructor erases. If standard error is not
// a terminal, it prints a plain line every few seconds instead.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // Whether it is time to Show again.
  bool due() const { return Clock::now() >= next_; }
  void Show(double fraction, const std::string& detail);

 private:
  Screen screen_;
  Clock::duration interval_;
  Clock::time_point next_;
  bool shown_ = false;
};

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_COMMON_TERMINAL_H_

#include "client/common/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <string_view>

#include "absl/strings/str_format.h"

namespace replan::cli {
namespace {

constexpr char kEraseLine[] = "\r\x1b[K";

std::atomic<bool> interrupt_received = false;

std::string_view GetEnvironmentValue(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Screen GetScreen(int descriptor) {
  if (isatty(descriptor) == 0 || GetEnvironmentValue("TERM") == "dumb")
    return {};
  Screen screen{true, GetEnvironmentValue("NO_COLOR").empty(), 80, 24};
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    screen.columns = size.ws_col;
    screen.rows = size.ws_row;
  }
  return screen;
}

void CatchInterrupts() {
  struct sigaction action {};
  action.sa_handler = [](int) { interrupt_received = true; };
  sigaction(SIGPIPE, &action, nullptr);
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

bool IsInterrupted() { return interrupt_received; }

absl::Status CheckInterrupt() {
  return IsInterrupted() ? absl::CancelledError("interrupted")
                         : absl::OkStatus();
}

ProgressBar::ProgressBar()
    : screen_(GetScreen(STDERR_FILENO)),
      interval_(std::chrono::milliseconds(screen_.interactive ? 100 : 5'000)),
      next_(Clock::now() + interval_) {}

ProgressBar::~ProgressBar() {
  if (shown_) std::cerr << kEraseLine;
}

void ProgressBar::Show(double fraction, const std::string& detail) {
  next_ = Clock::now() + interval_;
  fraction = std::clamp(fraction, 0.0, 1.0);
  const std::string text =
      absl::StrFormat("%3.0f%% %s", fraction * 100, detail);
  if (!screen_.interactive) {
    std::cerr << text + "\n";
    return;
  }
  const int width = std::clamp(screen_.columns - 68, 10, 30);
  std::string bar(static_cast<size_t>(fraction * width), '=');
  bar.resize(width, ' ');
  // A line that wraps could not be erased.
  std::cerr << kEraseLine +
                   ("[" + bar + "] " + text).substr(0, screen_.columns - 1);
  shown_ = true;
}

}  // namespace replan::cli
